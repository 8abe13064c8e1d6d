"""Filters, marks and snoozes."""

import re
import time
from datetime import UTC, datetime

from receipt_tui.console.arrangement import GROUPINGS
from receipt_tui.console.content.lines import clock
from receipt_tui.console.content.paragraphs import Paragraph
from receipt_tui.console.feed import is_snoozed
from receipt_tui.console.forms.prompts import Option, Picker, Prompt
from receipt_tui.console.pages.filter_bar import FilterBar
from receipt_tui.console.pages.triage import Triage
from receipt_tui.console.selection import MOST_MARKS
from receipt_tui.console.terminal.layouts import plain_width
from receipt_tui.queue import preferences
from receipt_tui.text.brevity import counted
from receipt_tui.text.durations import parse_duration

_STATUSES = (
    "",
    "status:held",
    "status:waiting",
    "status:blocked",
    "status:review",
    "status:stale,unreadable,missed,abandoned",
    "status:approved",
    "status:used,expired,revoked,rejected,answered,dismissed",
    "status:done,superseded",
)


async def edit_filter(triage: Triage) -> None:
    def closed() -> None:
        triage.filter_bar = None
        triage.tell("")
        triage.header.redraw()

    if not triage.filter_bar:
        triage.leave_panes()
        triage.filter_bar = FilterBar(triage.selection, triage.tell, closed)
        await triage.mount(triage.filter_bar, after=triage.header)
        triage.set_focus(triage.filter_bar.field)


async def status(triage: Triage) -> None:
    selection = triage.selection
    current, rest = _split_off("status", selection.filter)
    index = _STATUSES.index(current) if current in _STATUSES else -1
    selection.set_filter(f"{_STATUSES[(index + 1) % len(_STATUSES)]} {rest}")


async def waiting(triage: Triage) -> None:
    selection = triage.selection
    selection.set_filter("" if selection.filter == "status:waiting" else "status:waiting")


async def task(triage: Triage) -> None:
    selection = triage.selection
    current, rest = _split_off("task", selection.filter)
    if current or not selection.shown:
        selection.set_filter(rest)
        return
    row = selection.shown.row
    # The grammar has no way to write a quote, so the longest stretch without one stands for the whole.
    name = max((row.task_id or row.title or row.name).split('"'), key=len)
    selection.set_filter(f'task:"{name}" {rest}' if re.search(r"[\s,]", name) else f"task:{name} {rest}")


async def group(triage: Triage) -> None:
    grouping = GROUPINGS[(GROUPINGS.index(triage.selection.request.grouping) + 1) % len(GROUPINGS)]
    triage.selection.group_by(grouping)
    triage.tell(f"Sorted by {grouping}", "accent")


async def filters(triage: Triage) -> None:
    saved = preferences.saved_filters(triage.console.store.home)
    if not saved:
        triage.tell(
            f"No filter is saved yet: set one, then press {triage.console.keymap.key_of('save_filter')}"
        )
        return
    options = [Option(name, name, query) for name, query in saved.items()]
    picker = Picker(
        "Saved filters", options, lambda name: preferences.forget_filter(triage.console.store, name)
    )
    await triage.console.ask(picker, lambda name: triage.selection.set_filter(saved[name]))


async def save_filter(triage: Triage) -> None:
    query = triage.selection.filter

    def save(name: str) -> None:
        preferences.save_filter(triage.console.store, name, query)
        triage.tell(
            f"✓ Saved as {name}: {triage.console.keymap.key_of('filters')} lists saved filters", "good"
        )

    await triage.console.ask(Prompt("Save", Paragraph("/", query, "accent"), "Name", query, str), save)


async def mark(triage: Triage) -> None:
    marks, queue = triage.selection.marks, triage.queue
    if row := queue.current:
        if not marks.pop(row.key, None):
            marks[row.key] = row
        queue.move(1)


async def mark_all(triage: Triage) -> None:
    selection = triage.selection
    rows = selection.listing.rows
    selection.marks = {row.key: row for row in rows[:MOST_MARKS]}
    if len(rows) > MOST_MARKS:
        triage.tell(f"Marked the first {MOST_MARKS:,} of {len(rows):,}")
    triage.queue.redraw()


async def snooze(triage: Triage) -> None:
    selection = triage.selection
    rows = list(selection.marks.values()) or ([selection.shown.row] if selection.shown else [])
    digests = [row.digest for row in rows if not row.waiting]
    what = rows[0].title if len(rows) == 1 else counted(len(digests), "receipt")

    def done(message: str) -> None:
        selection.set_snoozes(preferences.snoozes(triage.console.store.home))
        triage.clear_marks()
        triage.tell(message, "good")

    def put_to_sleep(seconds: float) -> None:
        preferences.snooze(triage.console.store, digests, seconds)
        done(f"✓ Snoozed until {clock(datetime.fromtimestamp(time.time() + seconds, UTC))}: {what}")

    if all(is_snoozed(row, selection.request) for row in rows):
        preferences.wake(triage.console.store, digests)
        done(f"✓ Back in the queue: {what}")
    else:
        about = Paragraph("", f"{what}\nComes back sooner if it changes or an agent starts to wait on it.")
        await triage.console.ask(Prompt("Snooze", about, "For", "1h", _duration), put_to_sleep)


async def snoozed(triage: Triage) -> None:
    selection = triage.selection
    selection.list_snoozed(not selection.request.only_snoozed)


def _duration(typed: str) -> float:
    return parse_duration(plain_width(typed))


def _split_off(field: str, text: str) -> tuple[str, str]:
    """The filter's term for that field, and the rest."""
    terms = re.findall(r'(?:"[^"]*"?|[^\s"])+', text)
    own = [term for term in terms if term.casefold().startswith(f"{field}:")]
    return " ".join(own), " ".join(term for term in terms if term not in own)
