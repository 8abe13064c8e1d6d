"""All that happened in one task, oldest first: its receipts, and the waits, decisions and outcomes on them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from receipt_tui.console.content.code import numbered_text
from receipt_tui.console.content.lines import WIDE, Line, Span, cell, clock, span
from receipt_tui.console.content.paragraphs import Paragraph
from receipt_tui.console.content.records import (
    VERDICT_TONES,
    decision_text,
    hold_paragraph,
    outcome_paragraph,
)
from receipt_tui.console.content.summary import summary_lines
from receipt_tui.console.pages.browser import Browser
from receipt_tui.console.pages.text import TextPage
from receipt_tui.errors import BadInput
from receipt_tui.queue.context import case_of_row
from receipt_tui.queue.rows import Row
from receipt_tui.review.cases import Case
from receipt_tui.text.brevity import counted
from receipt_tui.text.durations import utc_now

_LATEST = 300


class Event(NamedTuple):
    at: datetime | None
    """None for a log's earlier entries, which stand before their receipt."""
    what: Span
    who: str
    text: str
    details: list[Paragraph]
    case: Case


class TimelinePage(Browser[Event]):
    heading = "Timeline"
    when_empty = "Its files have gone."

    def __init__(self, row: Row, rows: Sequence[Row]) -> None:
        super().__init__(row.task_id or row.title)
        self._row, self._rows = row, rows

    def read(self) -> Sequence[Event]:
        own = self._row
        family = sorted((row for row in self._rows if _same_task(row, own)), key=lambda row: row.at)
        events: list[Event] = []
        for row in family[-_LATEST:]:
            with suppress(BadInput):  # It has just been deleted.
                events += _events(case_of_row(self.console.store, row, self._rows))
        latest = f", the latest {_LATEST} shown" if len(family) > _LATEST else ""
        self.subject = f"{own.task_id or own.title} · {counted(len(family), 'receipt')}{latest}"
        return sorted(events, key=lambda event: event.at or event.case.at)

    def cursor_in(self, items: Sequence[Event]) -> int:
        return max((at for at, event in enumerate(items) if event.case.digest == self._row.digest), default=0)

    def heads(self, width: int) -> Line:
        return _columns("WHEN", Span("EVENT", "dim"), "WHO", Span("WHAT", "dim"), width)

    def line_of(self, item: Event, width: int) -> Line:
        return _columns(clock(item.at) if item.at else "earlier", item.what, item.who, span(item.text), width)

    def detail_of(self, item: Event) -> Iterable[Paragraph]:
        return *item.details, Paragraph(" File  ", item.case.path.name, literal=True)

    def hints(self) -> Iterable[tuple[str, str]]:
        return ("open", "raw file"), *super().hints()

    def own_actions(self) -> Mapping[str, Callable[[], object]]:
        return {**super().own_actions(), "open": self._open_file, "raw": self._open_file}

    async def _open_file(self) -> None:
        if event := self.list.current:
            case = event.case
            await self.app.push_screen(TextPage("Raw file", str(case.path), lambda: numbered_text(case.raw)))


def _same_task(row: Row, own: Row) -> bool:
    if own.task_id:
        # "3" or "#12" is a task only within its own project, so it takes the same title as well.
        return row.task_id == own.task_id and bool(
            own.task_id.strip("#0123456789.- ") or row.title == own.title
        )
    return row.trace_id == own.trace_id if own.trace_id else row.title == own.title and not row.task_id


def _columns(when: str, what: Span, who: str, text: Span, width: int) -> Line:
    by = cell(who, 26 if width >= WIDE else 12, "dim")
    return [Span(" "), cell(when, 17, "dim"), cell(what.text, 11, what.tone), by, text]


def _events(case: Case) -> Iterator[Event]:
    receipt, history, owner = case.receipt, case.history, case.receipt.owner or ""
    for entry in receipt.history:
        yield Event(None, Span("logged", "dim"), owner, entry.label, [Paragraph("", entry.text)], case)
    summary = [
        Paragraph(label.text[:-1], "".join(each.text for each in rest))
        for label, *rest in summary_lines(case)
    ]
    text = " · ".join(filter(None, (receipt.title, receipt.status, f"now {case.state}")))
    yield Event(case.at, Span("handed in", "accent"), owner, text, summary, case)
    for hold in history.holds:
        waited = hold_paragraph(history, hold)
        yield Event(hold.at, Span("waited", "warn"), owner, waited.text, [waited], case)
    for signed in (*case.earlier, *history.decisions):
        decision = signed.decision
        details = list(decision_text(signed, history if decision.digest == case.digest else None, utc_now()))
        what = Span(decision.verdict, VERDICT_TONES[decision.verdict])
        text = decision.note or (decision.scope.describe() if decision.scope else decision.title)
        yield Event(decision.decided_at, what, decision.identity, text, details, case)
    for use in history.uses:
        outcome = outcome_paragraph(history, use)
        yield Event(use.at, Span("ran", outcome.tag_tone), "the gate", outcome.text, [outcome], case)
