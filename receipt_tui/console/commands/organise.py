"""Filters, marks and snoozes."""

import re
import time
from datetime import UTC, datetime

from receipt_tui.console.app import ConsoleApp
from receipt_tui.console.content.lines import clock
from receipt_tui.console.content.sheet import Entry
from receipt_tui.console.feed import is_snoozed
from receipt_tui.console.forms.prompts import Option, Picker, Prompt
from receipt_tui.console.pages.filter_bar import FilterBar
from receipt_tui.queue import preferences
from receipt_tui.receipt.terms import counted
from receipt_tui.text.durations import parse_duration

MOST_MARKS = 1_000
_STATUSES = (
    "",
    "status:held",
    "status:waiting",
    "status:blocked",
    "status:review",
    "status:stale,unreadable",
    "status:approved",
    "status:used,expired,revoked,rejected,dismissed",
    "status:done,superseded,abandoned",
)


async def filter(app: ConsoleApp) -> None:
    if not app.triage.filter_bar:
        await FilterBar(app.triage).open()


async def status(app: ConsoleApp) -> None:
    selection = app.triage.selection
    current, rest = _split_off("status", selection.filter)
    index = _STATUSES.index(current) if current in _STATUSES else -1
    selection.set_filter(f"{_STATUSES[(index + 1) % len(_STATUSES)]} {rest}")


async def waiting(app: ConsoleApp) -> None:
    selection = app.triage.selection
    selection.set_filter("" if selection.filter == "status:waiting" else "status:waiting")


async def task(app: ConsoleApp) -> None:
    selection = app.triage.selection
    current, rest = _split_off("task", selection.filter)
    if current or not selection.shown:
        selection.set_filter(rest)
        return
    row = selection.shown.row
    # The grammar has no way to write a quote, so the longest stretch without one stands for the whole.
    name = max((row.task_id or row.title or row.name).split('"'), key=len)
    selection.set_filter(f'task:"{name}" {rest}' if re.search(r"[\s,]", name) else f"task:{name} {rest}")


async def filters(app: ConsoleApp) -> None:
    saved = preferences.saved_filters(app.store)
    if not saved:
        app.triage.tell(f"No filter is saved yet: set one, then press {app.keymap.key_of('save_filter')}")
        return
    options = [Option(name, name, query) for name, query in saved.items()]
    picker = Picker("Saved filters", options, lambda name: preferences.forget_filter(app.store, name))
    await app.ask(picker, lambda name: app.triage.selection.set_filter(saved[name]))


async def save_filter(app: ConsoleApp) -> None:
    query = app.triage.selection.filter

    def save(name: str) -> None:
        preferences.save_filter(app.store, name, query)
        app.triage.tell(f"✓ Saved as {name}: {app.keymap.key_of('filters')} lists saved filters", "good")

    await app.ask(Prompt("Save", Entry("/", query, "accent"), "Name", query, str), save)


async def mark(app: ConsoleApp) -> None:
    marks, queue = app.triage.selection.marks, app.triage.queue
    if row := queue.current:
        if not marks.pop(row.key, None):
            marks[row.key] = row
        queue.move(1)


async def mark_all(app: ConsoleApp) -> None:
    selection = app.triage.selection
    rows = selection.listing.rows
    selection.marks = {row.key: row for row in rows[:MOST_MARKS]}
    if len(rows) > MOST_MARKS:
        app.triage.tell(f"Marked the first {MOST_MARKS:,} of {len(rows):,}")
    app.triage.queue.redraw()


async def snooze(app: ConsoleApp) -> None:
    triage, selection = app.triage, app.triage.selection
    rows = list(selection.marks.values()) or ([selection.shown.row] if selection.shown else [])
    digests = [row.digest for row in rows if not row.waiting]
    what = rows[0].title if len(rows) == 1 else counted(len(digests), "receipt")

    def done(message: str) -> None:
        selection.set_snoozes(preferences.snoozes(app.store))
        triage.clear_marks()
        triage.tell(message, "good")

    def put_to_sleep(seconds: float) -> None:
        preferences.snooze(app.store, digests, seconds)
        done(f"✓ Snoozed until {clock(datetime.fromtimestamp(time.time() + seconds, UTC))}: {what}")

    if all(is_snoozed(row, selection.wish) for row in rows):
        preferences.wake(app.store, digests)
        done(f"✓ Back in the queue: {what}")
    else:
        about = Entry("", f"{what}\nComes back sooner if it changes or an agent starts to wait on it.")
        await app.ask(Prompt("Snooze", about, "For", "1h", parse_duration), put_to_sleep)


async def snoozed(app: ConsoleApp) -> None:
    selection = app.triage.selection
    selection.list_snoozed(not selection.wish.only_snoozed)


def _split_off(field: str, text: str) -> tuple[str, str]:
    """The filter's term for that field, and the rest."""
    terms = re.findall(r'(?:"[^"]*"?|[^\s"])+', text)
    own = [term for term in terms if term.casefold().startswith(f"{field}:")]
    return " ".join(own), " ".join(term for term in terms if term not in own)
