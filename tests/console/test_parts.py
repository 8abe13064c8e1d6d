"""The actions, the imports, wrapping and the feed, each on its own."""

import gc
import inspect
import queue
import re
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from receipt_tui.console.actions import ACTIONS
from receipt_tui.console.content.lines import wrap
from receipt_tui.console.feed import Feed, Listing, ListingRequest
from receipt_tui.console.pages.base import Page
from receipt_tui.console.pages.triage import Triage
from receipt_tui.queue.query import parse_query
from receipt_tui.text.visible import one_line
from tests.support.console import console


async def test_help_lists_every_action_and_each_one_runs(store, signer, high):
    high("one", open_items=["why?"])
    async with console(store, signer, size=(160, 90)) as operator:
        await operator.press("?")
        await operator.sees("Symbols")
        assert all(action.help in operator.text for action in ACTIONS.values())
        await operator.press("escape")
        await operator.pilot.resize_terminal(120, 24)  # It is far quicker to draw.
        for action in sorted(ACTIONS.keys() - {"quit"}):
            await operator.press(ACTIONS[action].keys.split()[0], "escape")
            await operator.until(lambda: operator.app.screen is operator.app.triage)
        assert not operator.toasts


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_each_action_names_a_handler_that_takes_its_page(action):
    page, *arguments = inspect.signature(action.function()).parameters.values()
    assert page.annotation is (Page if action.needs == "page" else Triage)
    assert len(arguments) == (action.argument is not None)


def test_the_console_has_no_import_cycle():
    graph = grimp.build_graph("receipt_tui", cache_dir=None)
    modules = graph.find_descendants("receipt_tui.console")
    TopologicalSorter({each: graph.find_modules_directly_imported_by(each) for each in modules}).prepare()


def test_the_console_does_not_take_the_ledger_from_the_store():
    files = list(Path(inspect.getfile(Feed)).parent.rglob("*.py"))
    assert files
    assert not [file.name for file in files if re.search(r"\.ledger\b", file.read_text())]


async def test_the_console_as_a_library_leaves_garbage_collection_alone(store, high):
    high("one")
    before = gc.get_threshold(), gc.get_freeze_count()
    async with console(store):
        assert (gc.get_threshold(), gc.get_freeze_count()) == before


@given(st.text(st.sampled_from("ab  日本é\u0301🙂"), max_size=80), st.integers(2, 20), st.booleans())
def test_wrapping_hides_nothing(text, width, at_spaces):
    text = one_line(text)
    lines = wrap(text, width, at_spaces)
    assert all(cell_len(line) <= width for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert at_spaces or "".join(lines) == text


def test_typing_on_finds_what_a_fresh_search_would(store, high, medium):
    for title in ("refund", "reindex", "purge", "re"):
        high(title)
        medium(f"{title} again")
    deliveries = queue.SimpleQueue()
    with Feed(store) as feed:
        feed.connect(deliveries.put)
        for text in (
            "r",
            "re",
            "ref",
            "ref,",
            "ref,p",
            "re",
            "re -r",
            "re -ref",
            "re -refu risk:m",
            "status:held re",
        ):
            feed.ask(request := ListingRequest(parse_query(text)))
            listing = deliveries.get(timeout=30)
            while not (
                isinstance(listing, Listing) and listing.request is request and listing.snapshot.loaded
            ):
                listing = deliveries.get(timeout=30)
            assert (listing.rows, listing.hidden_high) == listing.snapshot.view(request.query)
