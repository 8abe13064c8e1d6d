"""The installed command in a real pseudo-terminal."""

import re
import sys

import pytest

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
