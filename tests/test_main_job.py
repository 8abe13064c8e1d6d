"""The main job in a real pseudo-terminal. scripts/check-package runs it on installed copies too."""

import base64
import re
import sys
from pathlib import Path

from tests.support.processes import run, start
from tests.support.receipts import HELD_TEXT, write_native
from tests.support.terminal import Terminal


def test_a_whole_triage_by_a_new_user(inbox, tmp_path):
    (tmp_path / "gitconfig").write_text("[user]\nemail = newcomer@example.com\n")
    with Terminal(cwd=tmp_path, env={"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}) as terminal:
        terminal.wait_for("The inbox is empty")
        (inbox / "refund.txt").write_text(HELD_TEXT)
        terminal.wait_for("Asks   refund the duplicate charge")
        terminal.wait_for(
            lambda: b"\x07" in terminal.output and terminal.screen.title == "(1 high) receipt-tui"
        )
        unwanted = write_native(inbox, "reindex")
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


def test_the_demo_agent_goes_on_when_approved_and_answered_and_nothing_is_left(tmp_path):
    (tmp_path / "scratch").mkdir()
    with Terminal("demo", cwd=tmp_path, env={"TMPDIR": str(tmp_path / "scratch")}) as terminal:
        terminal.wait_for("agent waiting")
        copied = {path.name for path in tmp_path.glob("scratch/*/inbox/*")}
        assert copied > {path.name for path in (Path(__file__).parents[1] / "inbox").glob("*")}
        terminal.press("w")
        terminal.wait_for("Asks   git push -u origin discounts")
        terminal.press("a")
        terminal.wait_for("ctrl+e edit")
        terminal.press("enter", "enter")
        terminal.wait_for("Should discounts stack?")
        terminal.press("D")
        terminal.wait_for("for discount in discounts")
        terminal.press("escape")
        terminal.wait_for("Open questions")
        terminal.press("r")
        terminal.wait_for("enter answer")
        terminal.press("No", "enter")
        terminal.wait_for(lambda: len(list(tmp_path.glob("scratch/*/inbox/turns/*.json"))) == 2)
        terminal.press("q")
        assert terminal.exit_status() == 0
    assert b"Should discounts stack?': No" in terminal.output
    assert [path.name for path in tmp_path.rglob("*")] == ["scratch"]
