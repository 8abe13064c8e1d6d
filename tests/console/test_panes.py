import json
import shutil
from pathlib import Path

import pytest

from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Call, Edit, Request
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from tests.support.console import console
from tests.support.receipts import HELD_TEXT

FIXTURES = Path(__file__).parents[1] / "fixtures" / "receipts"
TRICKY = "[/etc/app] [prod] [bold \x1b]2;owned\x07 a\u202eb\u200bc"
SPELLED_OUT = r"[/etc/app] [prod] [bold \x1b]2;owned\x07 a\u202eb\u200bc"


@pytest.mark.parametrize("size", [(160, 45), (80, 24)])
async def test_the_four_answers_are_on_screen_without_a_key(store, high, size):
    high("Drop the carts table", open_items=["is the export done?"], approved_by="the release manager")
    async with console(store, size=size) as operator:
        await operator.sees("Asks   Drop the carts table")
        for words in (
            "HIGH",
            "1 check passed (the agent says)",
            "1 open question",
            "unsigned approval claim",
            "restore the snapshot",
        ):
            assert words in operator.text
        assert ("Held for a decision" in operator.text) == (size[0] >= 120)
        await operator.press("2")
        await operator.sees("CLAIM the release manager")


async def test_what_is_missing_or_unknown_is_said(store, inbox):
    (inbox / "a.md").write_text("# Tidy up\n\nStatus: blocked\n\n## Weather\n\nDrizzle all day.\n")
    async with console(store) as operator:
        assert "no rollback given" in operator.pane("rollback")
        assert "no checks reported" in operator.pane("evidence")
        assert "Weather: Drizzle all day." in operator.pane("evidence")


async def test_zoom_and_scrolling(store, high):
    high("many", changed=[f"file-{number}.sql" for number in range(200)])
    async with console(store) as operator:
        await operator.press("3", "z")
        await operator.until(lambda: "BLOCKER" not in operator.text)
        assert "file-199" not in operator.text
        await operator.press("G")
        await operator.sees("file-199")
        await operator.press("escape")
        await operator.sees("BLOCKER")


async def test_a_reading_leads_to_its_source_line_and_a_log_opens(store, inbox):
    padding = "".join(f"  - step {number}: passed\n" for number in range(80))
    (inbox / "a.txt").write_text(
        f"Task: OPS-7\nStatus: blocked\nValidation:\n{padding}Evidence:\n  - log: run.log\nRollback: go back\n"
    )
    (inbox / "run.log").write_text("pool 6 reconnected\n")
    async with console(store) as operator:
        await operator.press("3", "j", "enter")
        await operator.sees("86 │ Rollback: go back")
        assert operator.app.screen.scroller.current.line == 86
        await operator.press("escape", "o")
        await operator.sees("1 │ pool 6 reconnected")
        await operator.press("escape", "p")
        await operator.until(lambda: "confirmed" in operator.pane("evidence"))


async def test_a_tool_call_is_shown_in_full_with_its_agent_and_policy(store):
    call = Call(
        "Edit",
        {"file_path": "/srv/app.conf", "replace_all": True, "reason": "tune it"},
        edits=(Edit("/srv/app.conf", "@@ -1 +1 @@\n-workers 2\n+workers 64"),),
        rule="outside-project",
        policy_version="v7",
    )
    async with console(store) as operator:
        with gate.Waiter(store, Request("Tune the app", "edit app.conf", "write", call=call), 600) as waiter:
            waiter.poll()
            await operator.sees("agent waiting, 9m left")
            await operator.is_told("Agent waiting: Tune the app")
            await operator.is_on("Tune the app")
            for words in (
                "EDIT /srv/app.conf",
                "- workers 2",
                "+ workers 64",
                "replace_all: true",
                "reason: tune it",
            ):
                assert words in operator.pane("boundaries")
            assert "Rule outside-project" in operator.pane("evidence")
            assert "Version v7" in operator.pane("evidence")
        await operator.is_told("Agent gave up or died: Tune the app")
        await operator.filter("status:abandoned")
        await operator.until(lambda: ": gave up" in operator.pane("evidence"))


async def test_an_outcome_stands_beside_what_was_intended(store, signer, medium):
    path = medium("reindex")
    deciding.approve(store, signer, open_case(store, path), Terms())
    permit = gate.wait(store, gate.pin(store, path), 5)
    async with console(store) as operator:
        await operator.filter("status:used")
        await operator.until(
            lambda: "intended rebuild the index\nhappened outcome unknown" in operator.pane("evidence")
        )
        gate.record_outcome(store, permit, exit_code=3)
        await operator.until(lambda: "happened exit 3" in operator.pane("evidence"))
        assert "Runtime evidence" in operator.pane("evidence")


async def test_a_stale_receipt_shows_its_diff_and_its_timeline(store, signer, inbox):
    path = inbox / "a.txt"
    path.write_text(HELD_TEXT)
    (inbox / "earlier.txt").write_text("Task: OPS-7\nSummary: Look into it\nHandoff time: 2024-01-01\n")
    deciding.approve(store, signer, open_case(store, path), Terms())
    path.write_text(path.read_text().replace("12 passed", "13 passed"))
    async with console(store) as operator:
        await operator.sees("changed since the decision")
        await operator.press("d")
        await operator.sees("-   - make test: 12 passed")
        assert "+   - make test: 13 passed" in operator.text
        await operator.press("escape", "T")
        await operator.sees("2 receipts")
        assert operator.text.index("Look into it") < operator.text.index("approved   oncall@example.com")


async def test_the_trace_screen_names_the_seam_and_what_it_lost(store, inbox):
    shutil.copytree(FIXTURES / "trace", inbox / "trace")
    trace_id = json.loads((inbox / "trace" / "1-intake.json").read_text())["trace_id"]
    async with console(store) as operator:
        await operator.sees(f"trace {trace_id}")
        await operator.press("c")
        await operator.sees("✗ LOST")
        assert "seam failed: " in operator.lines[0]


async def test_outside_text_is_only_ever_text(store, signer, inbox, high):
    token = "ghp_" + "a1B2c3D4e5" * 4
    async with console(store, signer, size=(200, 45)) as operator:
        high(TRICKY, name="[red]\x1b[2J.json", open_items=[TRICKY], changed=[f"key {token}"], task_id="[/x]")
        await operator.is_told(SPELLED_OUT)
        await operator.is_on(TRICKY)
        await operator.sees(r"[red]\x1b[2J.json")
        for keys in ([], ["a"], ["x"], ["b"], ["r"], ["m"], ["n"], ["T"], ["t", "F"], ["/"], ["v"]):
            await operator.press(*keys)
            await operator.sees("[prod]")
            assert not {"\x1b", "\x07", "\u202e", "\u200b"} & set(operator.text)
            assert token not in operator.text
            await operator.press("escape")
        await operator.press("Y")
        assert SPELLED_OUT in operator.app.clipboard
        await operator.press("m", "enter", "enter")
        await operator.sees(f"Dismissed: {SPELLED_OUT}")
        await operator.press("H")
        await operator.sees("1 decision")
        assert SPELLED_OUT in operator.text


async def test_of_a_huge_receipt_only_what_is_in_view_is_wrapped(store, medium):
    medium(
        "huge", summary="word " * 200_000, changed=[{"text": f"file-{number}"} for number in range(10_000)]
    )
    async with console(store) as operator:
        await operator.press("3", "G")
        await operator.sees("file-9999")
        await operator.press("v")
        await operator.sees('"receipt_tui": 1')
        await operator.press("G")
        await operator.sees("file-9999")
        views = [*operator.app.triage.panes.views, operator.app.screen.scroller]
        assert all(len(view._wrapped) < 200 for view in views)


@pytest.mark.parametrize("size", [(20, 6), (40, 12)])
async def test_a_tiny_terminal_breaks_nothing(store, signer, high, size):
    high("one", open_items=["why?"])
    async with console(store, signer, size=size) as operator:
        for key in "axrHT?:v2z":
            await operator.press(key, "down", "escape")
        await operator.pilot.resize_terminal(160, 45)
        await operator.sees("Held for a decision")
