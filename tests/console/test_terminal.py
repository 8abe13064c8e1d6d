"""The installed command in a real pseudo-terminal."""

import base64
import re
import sys

import pytest

from tests.support.processes import run, start
from tests.support.receipts import HELD_TEXT
from tests.support.terminal import Terminal


def test_a_whole_triage_by_a_new_user(desk, inbox, medium, decisions, tmp_path):
    (tmp_path / "gitconfig").write_text("[user]\nemail = newcomer@example.com\n")
    with Terminal(env={"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}) as terminal:
        terminal.wait_for("The inbox is empty")
        (inbox / "refund.txt").write_text(HELD_TEXT)
        terminal.wait_for("Asks   refund the duplicate charge")
        terminal.wait_for(
            lambda: b"\x07" in terminal.output and terminal.screen.title == "(1 high) receipt-tui"
        )
        unwanted = medium("reindex")
        terminal.wait_for("reindex")

        terminal.press("a")
        terminal.press(terminal.wait_for(re.compile(r"Code (\d{3})"))[1], "enter")
        terminal.wait_for("newcomer@example.com")
        terminal.press("enter", "open sesame", "enter", "open sesame", "enter")
        terminal.wait_for("✓ Approved")

        terminal.wait_for("Asks   rebuild the index")
        terminal.press("y", "x")
        terminal.wait_for("Reason")
        terminal.press("not during the freeze", "enter")
        terminal.wait_for("Nothing needs you")

        with start("run", "--", sys.executable, "-c", "print('went on')", cwd=tmp_path) as agent:
            terminal.wait_for("agent waiting")
            terminal.wait_for("Asks")
            terminal.press("a")
            terminal.wait_for("Valid for")
            terminal.press("enter", "enter")
            terminal.wait_for("Nothing needs you")
            assert agent.communicate(timeout=30)[0] == "went on\n"
        terminal.press("q")
        assert terminal.exit_status() == 0

    assert b"\x1b]52;c;" + base64.b64encode(bytes(unwanted)) in terminal.output
    written = (inbox / "refund.txt").read_text()
    assert written.startswith(HELD_TEXT)
    assert all(label in written for label in ("newcomer@example.com", "Scope:", "Expires:"))
    assert run("verify", inbox / "refund.txt").returncode == 0
    assert "not during the freeze" in run("verify", unwanted).stdout + run("verify", unwanted).stderr


def test_pasted_text_decides_nothing(desk, signer, medium, decisions):
    medium("reindex")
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


def test_no_escape_sequence_of_a_receipt_reaches_the_terminal(desk, high):
    with Terminal() as terminal:
        terminal.wait_for("The inbox is empty")
        high("x\x1b]2;owned\x07\x9b\u202e", name="\x1b]2;owned\x07.json")
        terminal.wait_for(r"New at high risk: x\x1b]2;owned")
        terminal.wait_for("Asks")
        terminal.press("v")
        terminal.wait_for("Raw file")
    assert not any(each.encode() in terminal.output for each in ("\x1b]2;owned", "\x9b", "\u202e"))


def test_no_colour_is_sent_under_no_color(desk, high):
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
def test_a_crash_prints_no_receipt_and_no_key(desk, signer, high, tmp_path, broken, key):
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
