"""The summary and the panes of the receipt at the cursor."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event
from typing import TYPE_CHECKING

from textual import on
from textual.message import Message

from receipt_tui.console.content.layout import Layout
from receipt_tui.console.content.lines import WIDE, Line, Span, folded_once, joined, span, spread, width_of
from receipt_tui.console.content.paragraphs import Paragraph, TextBlock
from receipt_tui.console.content.row_lines import countdown
from receipt_tui.console.first_screen import FirstScreen
from receipt_tui.console.selection import Selection
from receipt_tui.console.widgets.canvas import Canvas
from receipt_tui.console.widgets.pane_views import PANES, Panes
from receipt_tui.errors import ReceiptError
from receipt_tui.queue.rows import Row
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.console.content.shown import Shown

SUMMARY_LINES = 6
# An ordinary receipt is read well within this, and is then drawn in the same frame as the cursor.
_PATIENCE_SECONDS = 0.03
_KEY_WAITS_SECONDS = 3
_THREADS = 3


class _Read(Message, bubble=False):
    def __init__(self, reading: "Future[Shown]") -> None:
        super().__init__()
        self.reading = reading


class CaseView(Canvas):
    """Draws the summary and fills the panes. Reading is done in threads, so a large receipt never holds up a key."""

    def __init__(
        self, store: Store, selection: Selection, panes: Panes, changed: Callable[[], object], drawn: Event
    ) -> None:
        super().__init__(id="summary")
        self._store, self._selection, self._panes, self._changed = store, selection, panes, changed
        self._pool = ThreadPoolExecutor(_THREADS, "reader")
        self._row: Row | None = None
        self._reading: Future[Shown] | None = None
        self._first_drawn = drawn
        self.prepared: FirstScreen | None = None
        """Stands in for the first receipt until this process has read it too."""
        self.layout_shown: Layout | None = None

    def follow(self, row: Row | None, again: bool = False) -> None:
        if row == self._row and not again:
            return
        before, self._row = self._row, row
        if self._reading:
            self._reading.cancel()
        prepared = self.prepared if self.prepared and self.prepared.snapshot.rows[0] == row else None
        self.prepared = None
        self._reading = reading = self._pool.submit(self._read, row, bool(prepared)) if row else None
        if reading and before and not prepared and wait([reading], _PATIENCE_SECONDS).done:
            self._show(reading)
            return
        if prepared:
            self._selection.shown = None  # No key may act on the receipt that was here before.
            self._lay_out(prepared.layout)
        elif not (row and before and row.key == before.key):
            self._clear("reading…" if row else "")
        if reading:
            reading.add_done_callback(lambda done: self.post_message(_Read(done)))

    async def catch_up(self) -> None:
        """A key that needs the receipt at the cursor waits a moment for it to be read."""
        if (reading := self._reading) and not self._selection.shown:
            await asyncio.to_thread(wait, [reading], _KEY_WAITS_SECONDS)
            if reading is self._reading and reading.done():
                self._show(reading)

    def draw(self, width: int, height: int) -> list[Line]:
        row, shown = self._row, self.layout_shown
        if not row:
            return [[Span("─" * width, "frame")]]
        title = [
            Span("─ ", "frame"),
            span(shown.title if shown else row.title or row.name, "strong"),
            Span(" "),
        ]
        where = joined([span(row.project, "accent strong"), span(row.branch, "accent")])
        trace = span(f"trace {row.trace_id}", "accent") if row.trace_id else None
        more = joined([trace, span(row.agent, "dim"), countdown(row, time.time(), width < WIDE)])
        about = [*where, Span(" · " if where and more else "", "dim"), *more]
        if width_of([*title, *about]) + 3 > width:
            about = where
        ending = [Span(" "), *about, Span(" ─", "frame")] if width_of(about) else []
        answers = _with_one_folded(shown.summary, width) if shown else []
        return [spread(title, ending, width, "─", "frame"), *answers]

    @on(_Read)
    def _finish_reading(self, message: _Read) -> None:
        if message.reading is self._reading:
            self._show(message.reading)

    def on_unmount(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _read(self, row: Row, after_drawing: bool) -> "Shown":
        if after_drawing:
            self._first_drawn.wait(1)
        # Imported here, so that the queue is on screen before the models and the readers are imported.
        from receipt_tui.console.content.shown import read_shown

        return read_shown(self._store, row, self._selection.listing.snapshot.rows, self._selection.probed)

    def _show(self, reading: "Future[Shown]") -> None:
        try:
            shown = reading.result()
        except ReceiptError as error:
            self._clear(str(error))
            return
        before, self._selection.shown = self._selection.shown, shown
        self._lay_out(
            shown.layout, keep_place=before.row.key == shown.row.key if before else bool(self.layout_shown)
        )

    def _lay_out(self, layout: Layout, keep_place: bool = False) -> None:
        self.layout_shown = layout
        self._panes.show(layout.panes, keep_place)
        if not keep_place:
            self._panes.suggest(layout.first_pane)
        self.redraw()
        self._changed()

    def _clear(self, message: str) -> None:
        self._selection.shown = self.layout_shown = None
        self._panes.show(
            [TextBlock([Paragraph("", message, tone="found")]), *[TextBlock()] * (len(PANES) - 1)]
        )
        self.redraw()
        self._changed()


def _with_one_folded(answers: list[Line], width: int) -> list[Line]:
    """There is one spare line, for the first answer that is too long."""
    for at, line in enumerate(answers):
        if width_of(line) > width:
            return [*answers[:at], *folded_once(line, width, width_of(line[:1])), *answers[at + 1 :]]
    return answers
