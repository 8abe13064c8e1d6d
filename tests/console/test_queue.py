import time

import pytest

from receipt_tui.console.actions import Keymap
from receipt_tui.errors import BadInput
from receipt_tui.gate.gate import Waiter, pin
from receipt_tui.queue import preferences
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from tests.support.console import console


async def test_an_empty_inbox_says_how_to_send_a_receipt(store, high):
    async with console(store) as operator:
        await operator.sees("receipt-tui run --inbox")
        high("first")
        await operator.is_on("first")
        assert "The inbox is empty" not in operator.text


async def test_the_cursor_starts_on_top_and_then_stays_on_its_receipt(store, high, medium):
    medium("later")
    path = high("mine", day=5)
    high("oldest", day=2)
    async with console(store) as operator:
        assert operator.selected == "oldest"
        await operator.press("j")
        high("older still", day=1)
        await operator.lists("older still", "oldest", "mine", "later")
        assert operator.selected == "mine"

        high("mine", day=1, name=path.name, claimed_result="edited")
        await operator.lists("mine", "older still", "oldest", "later")
        await operator.sees("edited")

        path.rename(path.with_name("renamed.json"))
        await operator.sees("renamed.json")
        assert operator.selected == "mine"

        path.with_name("renamed.json").unlink()
        await operator.sees("mine: its file has gone")
        await operator.is_on("oldest")


async def test_a_half_written_file_names_its_cause_and_mends(store, inbox, high):
    (inbox / "a.json").write_text('{"task": "cut o')
    (inbox / "a.png").write_bytes(b"\x89PNG")
    async with console(store) as operator:
        await operator.sees("unreadable")
        assert "1 skipped" in operator.lines[0]
        await operator.press("a")
        await operator.sees("It can't be read")
        high("whole", name="a.json")
        await operator.is_on("whole")


async def test_the_filter_follows_each_key_and_counts_the_high_risk_that_it_hides(store, high, medium):
    high("refund")
    high("purge")
    medium("reindex")
    async with console(store) as operator:
        await operator.press("/", "r", "e", "i")
        await operator.lists("reindex")
        await operator.sees("2 high hidden")
        await operator.press("backspace", "f")
        await operator.lists("refund")
        await operator.press("escape")
        await operator.lists("purge", "refund", "reindex")

        await operator.filter("colour:red")
        await operator.sees("no filter is called 'colour:'")


async def test_keys_for_status_and_task(store, signer, high, medium):
    high("one", task_id="OPS-1")
    high("two", task_id="OPS-2")
    deciding.approve(store, signer, open_case(store, medium("settled")), Terms())
    async with console(store) as operator:
        await operator.press("t")
        await operator.lists("one")
        await operator.press("t")
        await operator.lists("one", "two")
        await operator.press(*"ssssss")
        await operator.lists("settled")
        await operator.sees("expires in 59m")


async def test_saved_filters_outlive_the_run(store, high, medium):
    high("refund")
    medium("reindex")
    async with console(store) as operator:
        await operator.filter("risk:medium")
        await operator.press("F")
        await operator.type("calm")
        await operator.press("enter")
        await operator.sees("Saved as calm")
    async with console(store) as operator:
        await operator.press("f", "enter")
        await operator.lists("reindex")
        await operator.press("f", "ctrl+d")
    assert preferences.saved_filters(store.home) == {}


async def test_a_snooze_ends_on_a_change_a_waiting_agent_or_the_clock(store, medium):
    medium("edited", day=1)
    awaited = medium("awaited", day=2)
    medium("brief", day=3)
    async with console(store) as operator:
        await operator.press("space", "space", "n", "enter")
        await operator.lists("brief")
        await operator.sees("2 snoozed")
        await operator.press("N")
        await operator.lists("edited", "awaited")
        await operator.press("escape")

        medium("edited", day=1, summary="more")
        await operator.lists("edited", "brief")
        with Waiter(store, pin(store, awaited), 60) as waiter:
            waiter.poll()
            await operator.lists("awaited", "edited", "brief")
            await operator.until(
                lambda: open_case(store, awaited).digest not in preferences.snoozes(store.home)
            )

        await operator.press("G", "n")
        await operator.type("2s")
        await operator.press("enter")
        await operator.lists("edited", "awaited")
        await operator.lists("edited", "awaited", "brief")


async def test_expiry_shows_as_it_happens(store, signer, medium):
    path = medium("short")
    async with console(store) as operator:
        deciding.approve(store, signer, open_case(store, path), Terms(seconds=2))
        await operator.sees("1 expired unused")
        await operator.is_told("1 approval expired unused")


async def test_a_burst_of_high_risk_is_one_alert_that_leaves_the_focus_alone(
    store, high, medium, monkeypatch
):
    high("old news")
    bells = []
    async with console(store) as operator:
        monkeypatch.setattr(operator.app, "bell", lambda: bells.append(time.monotonic()))
        await operator.press("x")
        focused = operator.app.focused
        medium("calm")
        await operator.lists("old news", "calm")
        assert not bells

        for number in range(30):
            high(f"new {number}")
        await operator.is_told("at high risk")
        await operator.until(lambda: len(operator.titles) == 32)
        assert 1 <= len(bells) <= 2
        assert "old news" not in operator.toasts
        assert operator.app.focused is focused


async def test_keys_can_be_remapped(store, high):
    high("one")
    store.home.mkdir()
    (store.home / "config.toml").write_text('theme = "light"\n[keys]\nreject = "a"\n')
    async with console(Store()) as operator:
        assert not operator.app.current_theme.dark
        await operator.sees(":approve approve  a reject")
        await operator.press("x", "a")
        await operator.sees("Reason")
        await operator.press("escape", ":")
        await operator.type("approve")
        await operator.press("enter")
        await operator.sees("Valid for")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"aprove": "a"}, "no action 'aprove'"),
        ({"approve": "ctl-a"}, "not a key"),
        ({"raw": "r", "log": "r"}, "both"),
    ],
)
def test_a_wrong_key_setting_is_named(keys, cause):
    with pytest.raises(BadInput, match=cause):
        Keymap(keys)


async def test_the_mouse_picks_rows_tabs_and_buttons(store, signer, medium, decisions):
    medium("first", day=1)
    medium("second", day=2, rollback={"how": "put it back"})
    async with console(store, signer, size=(80, 24)) as operator:
        await operator.click_on("second")
        await operator.is_on("second")
        await operator.click_on("3 Rollback")
        await operator.sees("To undo")
        await operator.click_on("dismiss")
        await operator.until(lambda: getattr(operator.app.screen, "is_drawn", False))
        await operator.click_on("Dismiss   ")
        await operator.lists("first")
    assert [(each.verdict, each.title) for each in decisions()] == [("dismissed", "second")]


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [("ledger.sqlite3", "not a database" * 200, "damaged"), ("policy.toml", "[[approval", "policy.toml")],
)
async def test_trouble_in_the_home_is_a_banner(store, high, file, content, said):
    high("one")
    store.home.mkdir()
    (store.home / file).write_text(content)
    async with console(store) as operator:
        await operator.sees(said)
        await operator.press("a", "H")
        await operator.sees("History")
        await operator.press("escape")
        (store.home / file).unlink()
        await operator.is_on("one")
        assert "out of date" not in operator.text
