"""Queue rows, as lines."""

from shlex import quote
from typing import NamedTuple

from receipt_tui.console.content.lines import RISK_TONES, RISK_WORDS, WIDE, Line, Span, cell, span
from receipt_tui.console.feed import Listing
from receipt_tui.queue.rows import Row
from receipt_tui.receipt.terms import counted
from receipt_tui.text.durations import format_duration

_STATE_TONES = {
    "held": "warn",
    "review": "accent",
    "stale": "warn strong",
    "unreadable": "bad",
    "approved": "good",
    "rejected": "bad",
}
_FIXED = 3 + 5 + 11 + 5


class Columns(NamedTuple):
    task: int
    title: int
    owner: int
    blocker: int

    @classmethod
    def within(cls, width: int) -> "Columns":
        task, owner = (0, 0) if width < 70 else (9, 0) if width < WIDE else (13, 16)
        rest = max(0, width - _FIXED - task - owner)
        return cls(task, rest // 2 + 2, owner, rest - rest // 2 - 2)


def column_heads(width: int) -> Line:
    heads = zip(("TASK", "TITLE", "AGENT", "BLOCKER"), Columns.within(width), strict=True)
    return [Span("   RISK STATE       AGE ", "dim"), *(cell(head, size, "dim") for head, size in heads)]


def row_line(row: Row, width: int, now: float, at_cursor: bool, marked: bool) -> Line:
    columns = Columns.within(width)
    urgent = countdown(row, now, short=columns.blocker < 30)
    reason = urgent or Span(row.reason, "bad" if row.control_failure or row.seam else "dim")
    title = row.title.removeprefix(f"{row.task_id} ") if len(row.task_id) < columns.task else row.title
    return [
        Span(("▶" if at_cursor else " ") + ("● " if marked else "  "), "accent"),
        cell(RISK_WORDS[row.risk], 5, RISK_TONES[row.risk]),
        cell(row.state, 11, _STATE_TONES.get(row.state, "dim")),
        Span(f"{_age(now - row.at):>4} ", "dim"),
        cell(row.task_id, columns.task),
        cell(title or row.name, columns.title, "strong" if at_cursor or marked else ""),
        cell(row.owner, columns.owner, "dim"),
        cell(reason.text, columns.blocker, reason.tone),
    ]


def countdown(row: Row, now: float, short: bool = False) -> Span | None:
    if row.waiting:
        who = "" if short else "agent " if row.waiting == 1 else f"{row.waiting} agents "
        return Span(f"{who}waiting, {format_duration(row.deadline - now)} left", "warn strong")
    if row.expires:
        return Span(f"expires in {format_duration(row.expires - now)}", "good")
    return None


def empty_lines(listing: Listing, inbox: str, back_key: str) -> list[Line]:
    """What stands in the place of a queue with no rows."""
    snapshot, request = listing.snapshot, listing.request
    if snapshot.error and not snapshot.rows:
        return [[Span("The queue can't be shown until that is put right.", "dim")]]
    if not snapshot.loaded:
        return [[Span("Reading the inbox…", "dim")]]
    if request.query.terms or request.only_snoozed:
        return [[Span("Nothing matches. ", "strong"), span(f"{back_key} shows the whole queue.", "dim")]]
    if snapshot.rows:
        settled = counted(len(snapshot.rows) - snapshot.open_count(), "receipt")
        return [[Span("Nothing needs you. ", "good strong"), Span(f"{settled} settled.", "dim")]]
    return [
        [
            Span("The inbox is empty. ", "strong"),
            Span("To send a receipt, save JSON, YAML, Markdown or text in"),
        ],
        [span(f"  {inbox}", "accent")],
        [Span("or make a command wait for your approval, from another terminal:")],
        [span(f"  receipt-tui run --inbox {quote(inbox)} -- echo hello", "accent")],
    ]


def _age(seconds: float) -> str:
    """Seconds are not shown, so that an idle screen needs no redrawing."""
    if seconds < 60:
        return "now"
    return format_duration(seconds) if seconds < 1_000 * 86_400 else "old"
