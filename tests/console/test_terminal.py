"""The installed command in a real pseudo-terminal."""

import re
import signal
import sys
import termios

import pytest

from tests.support.processes import PROGRAM, until
from tests.support.terminal import Terminal


def test_pasted_text_decides_nothing(store, signer, medium, decisions):
    medium("reindex", changed=[{"text": "search.db"}])  # With no rollback, so that it could be sent back.
    with Terminal() as terminal:
        terminal.wait_for("Asks")
        for text in ("a\r\r", "m\r\r\r", "xno thanks\rq", "b\r", "quick, a note\r\r"):
            for paste in (terminal.paste, terminal.send):
                terminal.press("j")
                terminal.wait_until_gone("Pasted text was ignored")
                terminal.press("")
                paste(text)
                terminal.wait_for("Pasted text was ignored")

        terminal.press("x")
        terminal.wait_for("Reason")
        terminal.press("")
        terminal.paste("one\r\rtwo ")
        terminal.press("three\r")
        terminal.wait_for("came too soon, or with pasted text")
        terminal.press("\r four")
        terminal.wait_for("three four")
        assert not decisions()

        terminal.press("enter")
        terminal.wait_for("✓ Rejected")
    assert [each.note for each in decisions()] == ["one  two three four"]


def test_after_a_first_start_a_key_acts_on_the_receipt_that_is_shown(store, signer, high, medium, decisions):
    for number in range(90):
        medium(f"job {number}")
    high("purge")
    with Terminal() as terminal:
        terminal.wait_for("Asks   purge")
        terminal.press("x")
        terminal.wait_for("Reason")
        terminal.press("no", "enter")
        terminal.wait_for("✓ Rejected")
    assert [each.title for each in decisions()] == ["purge"]


def test_no_escape_sequence_of_a_receipt_reaches_the_terminal(store, high):
    with Terminal() as terminal:
        terminal.wait_for("The inbox is empty")
        high("x\x1b]2;owned\x07\x9b\u202e", name="\x1b]2;owned\x07.json")
        terminal.wait_for(r"New at high risk: x\x1b]2;owned")
        terminal.wait_for("Asks")
        terminal.press("v")
        terminal.wait_for("Raw file")
    assert not any(each.encode() in terminal.output for each in ("\x1b]2;owned", "\x9b", "\u202e"))


def test_no_colour_is_sent_under_no_color(store, high):
    high("purge")
    with Terminal(env={"NO_COLOR": "1"}, size=(80, 24)) as terminal:
        terminal.wait_for("Asks")
        assert terminal.screen.buffer[2][5].reverse
        terminal.press("a")
        terminal.wait_for("▸Code")
    assert not re.search(rb"\x1b\[(?:\d+;)*(?:3[0-8]|4[0-8]|9[0-7]|10[0-7])[;m]", terminal.output)


@pytest.mark.parametrize(
    ("broken", "key"),
    [("content.shown.summary_lines", ""), ("feed._follow", ""), ("commands.decide.ApprovalForm", "a")],
)
def test_a_crash_prints_no_receipt_and_no_key(store, signer, high, tmp_path, broken, key):
    high("classified wording")
    module, _, name = broken.rpartition(".")
    (tmp_path / "broken.py").write_text(
        f"import receipt_tui.console.{module} as module\n"
        "from receipt_tui.cli.main import main\n"
        "def fail(*arguments):\n"
        "    raise KeyError(arguments, 'classified ' + 'wording')\n"
        f"module.{name} = fail\n"
        "main()\n"
    )
    with Terminal(tmp_path / "broken.py", command=sys.executable) as terminal:
        if key:
            terminal.wait_for("Asks")
            terminal.press(key)
        assert terminal.exit_status() == 70
    report = terminal.output.rpartition(b"\x1b[?1049l")[2]
    assert b"internal error (KeyError)" in report
    assert b"classified wording" not in report


def as_kitty(text):
    return f"\x1b[0;;{':'.join(str(ord(each)) for each in text)}u"


def test_typed_text_is_signed_as_meant_and_stray_sequences_are_not(store, signer, medium, decisions):
    medium("reindex")
    words = ["本番では\u3000実行しないで", "می\u200cخواهم", "नहीं", "👩\u200d💻", "żółć@"]
    strays = [
        b"\x1b[?62;4c",
        b"\x1b]11;rgb:00/00/00\x1b\\",
        b"\x1b[99999999u",
        b"\x1b[1:2;;u",
        b"\x1b[12;34;56;7y",
    ]
    with Terminal() as terminal:
        terminal.wait_for("Asks")
        terminal.press(b"\xff\xfe", *strays, "ч")  # The key that is x in a Latin layout.
        terminal.wait_for("Reason")
        terminal.press(*words, *strays, as_kitty("".join(words)), "\x1b[49;2;33u", "end")
        terminal.wait_for(lambda: b"!end" in terminal.output)  # pyte stops drawing at a joiner.
        terminal.press("enter")
        terminal.wait_for("✓ Rejected")
    assert [each.note for each in decisions()] == ["".join(words * 2) + "!end"]
    assert not re.search(rb"\x1b\[>\d+u", terminal.output)


def test_full_width_keys_and_digits_approve(store, signer, high, decisions):
    high("purge")
    with Terminal() as terminal:
        terminal.wait_for("Asks")
        terminal.press("あ")
        terminal.wait_for("switch to Latin letters")
        terminal.press("ａ")
        code = terminal.wait_for(re.compile(r"Code (\d{3})"))[1]
        wide = "".join(chr(ord("０") + int(digit)) for digit in code)
        terminal.press(wide)
        terminal.wait_for(wide)
        terminal.press("enter")
        terminal.wait_for("✓ Approved")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_restores_the_screen(store, high, number):
    high("purge")
    with Terminal() as terminal:
        terminal.wait_for("Asks")
        terminal.press("a")
        terminal.wait_for("Code")
        terminal.process.kill(number)
        while terminal.read():
            pass
        assert termios.tcgetattr(terminal.process.child_fd)[3] & termios.ECHO
        assert terminal.exit_status() == 128 + number
    ending = terminal.output.rpartition(b"Code")[2]
    assert all(each in ending for each in (b"\x1b[?1049l", b"\x1b[?25h", b"\x1b[?1003l", b"\x1b[?2004l"))


@pytest.mark.parametrize("resume", [["fg\r"], ["bg\r", "sleep 0.3; fg\r"]])
def test_ctrl_z_suspends_and_fg_resumes(store, signer, medium, decisions, resume):
    medium("reindex")
    with Terminal("--norc", "-i", command="bash", env={"HISTFILE": ""}) as terminal:
        terminal.press(f"sh -c '{PROGRAM}; echo ended with $?'\r")
        terminal.wait_for("Asks")
        terminal.press("x")
        terminal.wait_for("Reason")
        terminal.press("before", "\x1a")
        terminal.wait_for("Stopped")
        assert terminal.output.rfind(b"\x1b[?1049l") > terminal.output.rfind(b"\x1b[?1049h")
        terminal.press(*resume)
        terminal.wait_for(lambda: terminal.output.rfind(b"\x1b[?1049l") < terminal.output.rfind(b"Reason"))
        terminal.press(" and after")
        terminal.wait_for("before and after")
        terminal.press("enter")
        terminal.wait_for("✓ Rejected")
        terminal.press("q")
        terminal.wait_for("ended with 0")
    assert [each.note for each in decisions()] == ["before and after"]


def test_it_exits_when_its_terminal_closes_without_a_signal(store, high):
    high("purge")
    with Terminal("-c", f"trap '' HUP; exec {PROGRAM}", command="sh") as terminal:
        terminal.wait_for("Asks")
        terminal.process.ptyproc.fileobj.close()
        until(lambda: not terminal.process.isalive())
