"""Queue rows, as lines."""

from collections.abc import Iterable
from shlex import quote
from typing import NamedTuple

from rich.cells import cell_len

from receipt_tui.console.actions import Keymap
from receipt_tui.console.arrangement import Heading
from receipt_tui.console.content.lines import (
    RISK_TONES,
    RISK_WORDS,
    WIDE,
    Line,
    Span,
    cell,
    cells,
    fit,
    joined,
    span,
)
from receipt_tui.console.feed import Listing
from receipt_tui.queue.rows import Row
from receipt_tui.text.brevity import counted
from receipt_tui.text.durations import format_duration

_STATE_TONES = {
    "held": "warn",
    "missed": "bad strong",
    "review": "accent",
    "stale": "warn strong",
    "unreadable": "bad",
    "approved": "good",
    "answered": "good",
    "rejected": "bad",
}
_CURSOR, _RISK, _AGE = 3, 5, 5
_ROWS_MEASURED = 60
_LONGEST_ID = 14


class Columns(NamedTuple):
    """Widths, each with its gap. Those of the listing say what its first rows need."""

    state: int = 8
    age: int = _AGE
    sender: int = 0
    project: int = 0
    agent: int = 0
    task: int = 0
    reason: int = 0

    @classmethod
    def needed_by(cls, listing: Listing) -> "Columns":
        """A column that is mostly empty in the first rows of each part of the queue is left out."""
        starts = [0, *(at for at, heading in listing.arranged.headings.items() if not heading.group)]
        rows = [row for start in starts for row in listing.rows[start : start + _ROWS_MEASURED]]
        grouping = listing.request.grouping
        return cls(
            state=max(8, _widest(map(_state, rows))),
            sender=_widest((row.sender for row in rows), "FROM"),
            project=0 if grouping == "project" else _if_common(rows, "project"),
            agent=0 if grouping == "agent" else _if_common(rows, "agent"),
            task=max(24, _widest(" ".join(_task_parts(row)) for row in rows)),
        )

    def within(self, width: int) -> "Columns":
        wide = width >= WIDE
        sender = min(self.sender, 17 if wide else 9)
        project = min(self.project, 17 if wide else 10)
        agent = min(self.agent, 17 if wide else 0)
        age = _AGE if wide or not (project or sender) else 0
        rest = max(0, width - _CURSOR - _RISK - self.state - age - sender - project - agent)
        task = min(self.task + 1, rest * 9 // 20)
        return Columns(self.state, age, sender, project, agent, task, rest - task)


def column_heads(needed: Columns, width: int) -> Line:
    heads = zip(
        ("STATE", " AGE", "FROM", "PROJECT", "AGENT", "TASK", "ASK OR BLOCKER"),
        needed.within(width),
        strict=True,
    )
    return [Span("   RISK ", "dim"), *(cell(head, size, "dim") for head, size in heads)]


def row_line(row: Row, columns: Columns, now: float, at_cursor: bool, marked: bool) -> Line:
    priority, task_id, title = _task_parts(row)
    unverified = row.is_open and not row.needs_you
    tone = "strong" if at_cursor or marked else "dim" if unverified else ""
    task = [span(priority, "bad strong"), span(task_id, "dim"), span(title, tone)]
    return [
        Span(("▶" if at_cursor else " ") + ("● " if marked else "  "), "accent"),
        cell(RISK_WORDS[row.risk], _RISK, RISK_TONES[row.risk] if row.needs_you else "dim"),
        cell(_state(row), columns.state, "dim" if unverified else _STATE_TONES.get(row.state, "dim")),
        cell(f"{_age(now - row.at):>4}", columns.age, "dim"),
        cell(row.sender, columns.sender, "found"),
        cell(row.project, columns.project, "accent"),
        cell(row.agent, columns.agent, "dim"),
        *cells(joined(task, " "), columns.task),
        *cells(_reason(row, now, short=columns.reason < 40), columns.reason),
    ]


def heading_line(heading: Heading, width: int, keymap: Keymap) -> Line:
    section = "" if heading.section == "needs you" else heading.section.capitalize()
    name = joined([Span(section, "strong"), span(heading.group, "accent strong")])
    line = [Span("── ", "frame"), *name, Span(f" ({heading.size:,}) ", "strong")]
    if heading.section == "unverified" and not heading.group:
        hint = f"nothing is asked of you · {keymap.key_of('dismiss_unverified')} dismisses them all "
        line.append(Span(hint, "dim", "dismiss_unverified"))
    return fit(line, width, "─", "frame")


def countdown(row: Row, now: float, short: bool = False) -> Span | None:
    if row.waiting:
        who = "" if short else "agent waiting, " if row.waiting == 1 else f"{row.waiting} agents waiting, "
        return Span(f"{who}{format_duration(row.deadline - now)} left", "warn strong")
    if row.expires and not row.is_open:
        return Span(f"expires in {format_duration(row.expires - now)}", "good")
    if row.due and row.needs_you:
        left = format_duration(abs(row.due - now))
        return Span(f"due in {left}" if row.due > now else f"{left} overdue", "warn strong")
    return None


def empty_lines(listing: Listing, inbox: str, back_key: str) -> list[Line]:
    """What stands in the place of a queue with no rows."""
    snapshot, request = listing.snapshot, listing.request
    if snapshot.error and not snapshot.rows:
        return [[Span("The queue can't be shown until that is put right.", "dim")]]
    if not snapshot.loaded:
        return [[Span("Reading the inbox…", "dim")]]
    if snapshot.connecting:
        return [[Span("Asking the fleet's database…", "dim")]]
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


def _task_parts(row: Row) -> tuple[str, str, str]:
    """An urgent priority, the task's id and the title, none of which repeats another."""
    title = row.title or row.name
    priority = row.priority[:8] if row.urgency > 0 and row.priority not in title else ""
    task_id = "" if row.task_id in title or len(row.task_id) > _LONGEST_ID else row.task_id
    return priority, task_id, title


def _reason(row: Row, now: float, short: bool) -> Line:
    """What the product found is in italics, and the agent's own words are plain."""
    text = row.key_text if row.waiting and not (row.seam or row.control_failure) else row.reason
    tone = "bad" if row.control_failure or row.seam else "" if text == row.key_text else "found"
    clock, signers = countdown(row, now, short), row.signers_note
    repeats = (clock and text == row.title) or (signers and signers in text)
    said = None if repeats else span(text, tone if row.needs_you else f"{tone} dim")
    return joined(
        [clock, span(row.taken, "accent strong"), span(signers, "warn"), said, span(row.note, "accent")]
    )


def _state(row: Row) -> str:
    return "unverified" if row.state == "review" and not row.needs_you else row.state


def _if_common(rows: list[Row], field: str) -> int:
    """A waiting agent's row always says whose it is."""
    filled = [row for row in rows if getattr(row, field)]
    is_common = len(filled) * 6 >= len(rows) or any(row.waiting for row in filled)
    return _widest((getattr(row, field) for row in filled), field) if is_common else 0


def _widest(texts: Iterable[str], head: str = "") -> int:
    widest = max((cell_len(text[:WIDE]) for text in texts), default=0)
    return widest and max(widest, len(head)) + 1
