"""The split queue, its groups and marks, and how the screen is shared."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipt_tui.console.arrangement import GROUPINGS, arrange
from receipt_tui.errors import TimedOut
from receipt_tui.gate import gate
from receipt_tui.queue.rows import queue_order
from receipt_tui.receipt.calls import Call, Request
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from tests.support.console import console
from tests.support.rows import row


@pytest.fixture
def unverified(medium):
    return lambda title, **more: medium(title, intended=[], changed=[{"text": "app.py"}], **more)


async def test_the_unverified_follow_under_their_heading_quietly_and_go_together(
    store, signer, medium, unverified, decisions, monkeypatch
):
    medium("reindex", day=20)
    async with console(store, signer, size=(80, 24)) as operator:
        bells = []
        monkeypatch.setattr(operator.app, "bell", lambda: bells.append(1))
        await operator.press("M")
        await operator.sees("Nothing is listed under Unverified")
        for title in ("bump a", "bump b", "tidy"):
            unverified(title)
        await operator.lists("reindex", "bump a", "bump b", "tidy")
        await operator.sees("1 med · 3 unverified")
        await operator.until(lambda: "── Unverified (3)" in operator.lines[3] and "tidy" in operator.text)
        await operator.click_on("bump b")
        await operator.is_on("bump b")
        await operator.sees("Asks   nothing")

        await operator.filter("-tidy")
        await operator.lists("reindex", "bump a", "bump b")
        await operator.press("M")
        await operator.sees("Dismiss 2 receipts")
        await operator.press("enter", "enter")
        await operator.sees("✓ Dismissed 2 receipts")
        await operator.press("escape")
        await operator.lists("reindex", "tidy")
        assert not bells and not operator.toasts
    assert [each.title for each in decisions()] == ["bump a", "bump b"]


async def test_bulk_approval_leaves_out_a_request_read_from_prose(store, signer, medium, decisions):
    medium("labelled")
    medium("prose", intended=[{"text": "May I rebuild it?", "action_class": "exec", "from_prose": True}])
    async with console(store, signer) as operator:
        await operator.press("*", "a")
        await operator.sees("prose: its request was read from a sentence")
        await operator.press("enter", "enter")
        await operator.lists("prose")
    assert [each.title for each in decisions()] == ["labelled"]


async def test_the_key_statement_is_quoted_and_enter_goes_to_its_line(store, inbox):
    notes = "".join(f"Looked at part {number}.\n\n" for number in range(40))
    (inbox / "a.md").write_text(f"# Sync\n\n{notes}## Blockers\n\n- The vault token has expired\n")
    async with console(store) as operator:
        assert "The vault token has expired" in operator.lines[2]
        await operator.sees("Asks   blocked: The vault token has expired")
        await operator.press("enter")
        await operator.sees("85 │ - The vault token has expired")
        assert operator.app.screen.scroller.current.line == 85


async def test_the_agents_account_comes_first_and_advice_is_behind_a_key(store, signer, high, decisions):
    high("purge", open_items=["when?"])
    async with console(store, signer) as operator:
        assert operator.pane("evidence").startswith("The agent says\nMigration rehearsed on a copy")
        assert "approved_by is blank" not in operator.text
        await operator.press("i")
        await operator.sees("approved_by is blank")
        await operator.press("escape", "b", "enter")
        await operator.sees("✓ Rejected")
    assert "approved_by is blank" in decisions()[0].note


async def test_w_lists_only_waiting_agents(store, medium):
    medium("wordy", status="waiting for approval")
    with gate.Waiter(store, gate.pin(store, medium("awaited")), 60) as waiter:
        waiter.poll()
        async with console(store) as operator:
            await operator.press("w")
            await operator.lists("awaited")
            await operator.filter("－ｓｔａｔｕｓ：ｗａｉｔｉｎｇ")
            await operator.lists("wordy")


async def test_marks_go_with_their_rows(store, signer, medium, decisions):
    paths = {title: medium(title) for title in ("decided", "deleted", "hidden", "kept", "unmarked")}
    async with console(store, signer) as operator:
        await operator.press(*["space"] * 4)
        await operator.sees("4 marked")
        paths["deleted"].unlink()
        deciding.dismiss(store, signer, open_case(store, paths["decided"]))
        await operator.sees("2 marked")
        medium("deleted")
        medium("kept", day=1)
        await operator.lists("kept", "deleted", "hidden", "unmarked")
        await operator.until(lambda: [line[1] for line in operator.lines[2:6]] == ["●", " ", "●", " "])
        await operator.filter("-kept")
        await operator.sees("1 marked")
        await operator.press("m", "enter", "enter")
        await operator.sees("✓ Dismissed: hidden")
    assert [each.title for each in decisions()] == ["decided", "hidden"]


async def test_rows_group_by_project_agent_and_deadline(store, medium):
    medium("one", day=1, project="shop", branch="fix-tax", owner="bo", due="2999-01-02T00:00:00Z")
    medium("two", day=2, project="api", owner="bo")
    medium("three", day=3, project="shop", owner="al", due="2999-01-01T00:00:00Z")
    async with console(store, size=(80, 24)) as operator:
        assert re.search(r"─ one ─+ shop · fix-tax", operator.text)
        await operator.press("j", "S")
        await operator.lists("one", "three", "two")
        await operator.sees("── shop (2)")
        await operator.press("S")
        await operator.sees("── bo (2)")
        await operator.press("S")
        await operator.lists("three", "one", "two")
        await operator.sees("── No deadline (1)")
        assert operator.selected == "two"


ROWS = st.builds(
    dict,
    state=st.sampled_from(["held", "review", "done"]),
    own_need=st.booleans(),
    risk=st.sampled_from(["high", "low"]),
    project=st.sampled_from(["", "a", "b"]),
    agent=st.sampled_from(["", "x"]),
    due=st.sampled_from([0, 5, 9]),
)


@given(st.lists(ROWS, max_size=12), st.sampled_from(GROUPINGS))
def test_every_row_is_found_in_its_group_and_those_that_need_you_stay_first(fields, by):
    rows = sorted((row(str(number), **each) for number, each in enumerate(fields)), key=queue_order)
    arranged = arrange(rows, by)
    assert [arranged.rows[arranged.index_of(each)] for each in rows] == rows
    assert [each.needs_you for each in arranged.rows] == [each.needs_you for each in rows]


async def test_the_queue_and_the_panes_share_the_height_and_the_queue_zooms(store, medium):
    medium("a00", day=1)
    async with console(store) as operator:
        queue = operator.app.triage.queue
        await operator.until(lambda: queue.size.height == 3)
        medium("a01", day=2, changed=[{"text": f"file {number}"} for number in range(99)])
        for number in range(2, 60):
            medium(f"a{number:02}")
        await operator.until(lambda: len(operator.titles) == 60 and queue.size.height > 22)
        await operator.press("j")
        await operator.until(lambda: queue.size.height == 14)
        await operator.press("z")
        await operator.sees("a35")
        await operator.until(lambda: "1 Evidence" not in operator.text and "Asks" in operator.text)
        await operator.press("escape")
        await operator.sees("1 Evidence")


async def test_the_cursor_stays_in_view_among_headings(store, medium):
    for number in range(12):
        medium(f"job {number:02}", project=f"p{number // 2}")
    async with console(store, size=(80, 24)) as operator:
        await operator.press("S")
        await operator.sees("── p0 (2)")
        for key in "j" * 11 + "k" * 11:
            await operator.press(key)
            await operator.until(lambda: re.search(f"▶.*{operator.selected}", operator.text))


async def test_the_form_shows_only_the_fields_that_apply(store, signer, medium):
    medium("reindex", day=2)
    medium("refund", day=1, intended=[{"text": "pay it back", "action_class": "spend"}])
    async with console(store, signer) as operator:
        await operator.press("a")
        assert "Max amount" in operator.text
        await operator.press("escape", "j", "a")
        assert not re.search("Destination|Max amount|Conditions|Standing|Take on", operator.text)
        await operator.press("ctrl+o")
        await operator.sees("Conditions")


async def test_a_link_is_shown_and_then_opened_or_copied(store, inbox, tmp_path, monkeypatch):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part; mv {opened}.part {opened}\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    summary = "See [it](https://example.com/pull/7), file:///etc/hosts and https://example.com/a_(b)?x=$(id)."
    receipt = {"receipt_tui": 1, "title": "Fix", "summary": summary, "blockers": [{"text": "review"}]}
    (inbox / "a.json").write_text(json.dumps(receipt))
    async with console(store) as operator:
        await operator.press("U", "enter")
        await operator.until(lambda: operator.app.clipboard == "https://example.com/pull/7")
        await operator.press("O", "down", "down")
        assert not opened.exists()
        await operator.press("enter")
        await operator.until(opened.exists)
    assert opened.read_text() == "https://example.com/a_(b)?x=$(id)\n"


async def test_a_missed_call_stays_and_its_form_says_that_nobody_waits(store, signer):
    request = Request("make deploy", "make deploy", "exec", call=Call("Bash", command="make deploy"))
    with pytest.raises(TimedOut):
        gate.wait(store, request, 0.01)
    async with console(store, signer, size=(80, 24)) as operator:
        assert "1 missed" in operator.lines[0]
        await operator.sees("Asks   missed: make deploy")
        await operator.press("a")
        await operator.sees("nobody is waiting now, but a retry would use")


async def test_a_banner_tells_of_agents_in_another_inbox_and_of_an_inbox_that_has_gone(
    store, medium, tmp_path
):
    medium("mine")
    other = Store(tmp_path / "other")
    with gate.Waiter(other, Request("deploy", "deploy", "exec"), 60) as waiter:
        waiter.poll()
        async with console(store, size=(80, 24)) as operator:
            await operator.sees("1 agent waits in another inbox")
            assert "Asks   rebuild the index" in operator.text
            store.inbox.rename(tmp_path / "moved")
            await operator.until(lambda: "moved or removed" in " ".join(operator.text.split()))


async def test_a_request_for_review_is_not_shown_as_asking_nothing(store, inbox):
    (inbox / "a.md").write_text("# Retries\n\nStatus: ready for review\n\n## Tests\n\n- pytest: 1 failed\n")
    async with console(store) as operator:
        await operator.sees("Asks   a review; it says: pytest")


async def test_one_mark_on_the_receipt_on_show_opens_its_whole_form(store, signer, high):
    high("purge")
    async with console(store, signer) as operator:
        await operator.press("space", "a")
        await operator.sees("high risk: type")
