"""Each fact, constraint and question of a trace across its agents, and the seam where one was lost."""

from collections.abc import Iterable, Sequence

from receipt_tui.assessment.trace_table import Cell, TraceRow, TraceTable, trace_table
from receipt_tui.console.content.lines import Line, Span, cell
from receipt_tui.console.content.panes import problem_paragraph
from receipt_tui.console.content.paragraphs import GAP, Paragraph, section
from receipt_tui.console.pages.browser import Browser
from receipt_tui.queue.rows import Row
from receipt_tui.queue.traces import trace_in_inbox

_KIND_WIDTH = 12
_NARROWEST_COLUMN = 3


class TracePage(Browser[TraceRow]):
    heading = "Trace"
    when_empty = "Its notes hold no facts, constraints or questions."

    def __init__(self, trace_id: str, rows: Sequence[Row]) -> None:
        super().__init__(trace_id)
        self._trace_id, self._rows = trace_id, rows
        self._table = TraceTable((), (), ())

    def read(self) -> Sequence[TraceRow]:
        links = trace_in_inbox(self.console.store, self._trace_id, self._rows)
        self._table = table = trace_table([link.receipt for link in links])
        failed = [self._seam_name(at) for at, problems in enumerate(table.seams) if problems]
        verdict = f"seam failed: {', '.join(failed)}" if failed else "every seam holds"
        self.subject = f"{self._trace_id} · {verdict}"
        return table.rows

    def cursor_in(self, items: Sequence[TraceRow]) -> int:
        return next((at for at, row in enumerate(items) if any(each.failed for each in row.cells)), 0)

    def heads(self, width: int) -> Line:
        agents = [Span(agent, "strong") for agent in self._table.agents]
        return self._columns("KIND", Span("ITEM", "dim"), agents, width)

    def line_of(self, item: TraceRow, width: int) -> Line:
        text = Span(item.text, "bad strong" if any(each.failed for each in item.cells) else "")
        return self._columns(item.kind, text, [Span(each.label, _tone(each)) for each in item.cells], width)

    def detail_of(self, item: TraceRow) -> Iterable[Paragraph]:
        table = self._table
        yield Paragraph(item.kind, item.text, tone="strong")
        for agent, each in zip(table.agents, item.cells, strict=True):
            yield Paragraph(" ", f"{agent}: {each.label}", tone=_tone(each))
        yield GAP
        yield from section("The first note", map(problem_paragraph, table.opening), "found strong")
        for at, problems in enumerate(table.seams):
            yield from section(
                f"Seam {self._seam_name(at)}", map(problem_paragraph, problems), "found strong"
            )

    def _seam_name(self, at: int) -> str:
        return " → ".join(self._table.agents[at : at + 2])

    def _columns(self, kind: str, text: Span, cells: list[Span], width: int) -> Line:
        room = width - 1 - _KIND_WIDTH
        column = max(_NARROWEST_COLUMN, room * 3 // 5 // max(1, len(cells)))
        item = cell(text.text, max(room // 4, room - column * len(cells)), text.tone)
        return [
            Span(" "),
            cell(kind, _KIND_WIDTH, "dim"),
            item,
            *(cell(each.text, column, each.tone) for each in cells),
        ]


def _tone(each: Cell) -> str:
    if each.failed:
        return "bad strong"
    return {"absent": "dim", "changed": "warn", "answered": "accent"}.get(each.mark, "good")
