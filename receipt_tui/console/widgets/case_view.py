"""The summary and the panes of the receipt at the cursor."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

from textual import on
from textual.message import Message

from receipt_tui.console.content.lines import WIDE, Line, Span, joined, span, spread
from receipt_tui.console.content.paragraphs import Paragraph, TextBlock
from receipt_tui.console.content.row_lines import countdown
from receipt_tui.console.selection import Selection
from receipt_tui.console.widgets.canvas import Canvas
from receipt_tui.console.widgets.pane_views import PANES, Panes
from receipt_tui.errors import ReceiptError
from receipt_tui.queue.rows import Row
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.console.content.shown import Shown

# An ordinary receipt is read well within this, and is then drawn in the same frame as the cursor.
_PATIENCE_SECONDS = 0.03
_THREADS = 3


class _Read(Message, bubble=False):
    def __init__(self, reading: "Future[Shown]") -> None:
        super().__init__()
        self.reading = reading


class CaseView(Canvas):
    """Draws the summary and fills the panes. Reading is done in threads, so a large receipt never holds up a key."""

    def __init__(
        self, store: Store, selection: Selection, panes: Panes, changed: Callable[[], object]
    ) -> None:
        super().__init__(id="summary")
        self._store, self._selection, self._panes, self._changed = store, selection, panes, changed
        self._pool = ThreadPoolExecutor(_THREADS, "reader")
        self._row: Row | None = None
        self._reading: Future[Shown] | None = None

    def follow(self, row: Row | None, again: bool = False) -> None:
        if row == self._row and not again:
            return
        before, self._row = self._row, row
        if self._reading:
            self._reading.cancel()
        self._reading = reading = self._pool.submit(self._read, row) if row else None
        if reading and before and wait([reading], _PATIENCE_SECONDS).done:
            self._show(reading)
            return
        if not (row and before and row.key == before.key):
            self._clear("reading…" if row else "")
        if reading:
            reading.add_done_callback(lambda done: self.post_message(_Read(done)))

    def draw(self, width: int, height: int) -> list[Line]:
        row, shown = self._row, self._selection.shown
        if not row:
            return [[Span("─" * width, "frame")]]
        receipt = shown.case.receipt if shown else None
        title = [
            Span("─ ", "frame"),
            span((receipt.title if receipt else row.title) or row.name, "strong"),
            Span(" "),
        ]
        trace = span(f"trace {row.trace_id}", "accent") if row.trace_id else None
        file = span(row.name, "dim") if width >= WIDE else None
        about = joined([countdown(row, time.time(), width < WIDE), trace, span(row.owner, "dim"), file])
        ending = [Span(" "), *about, Span(" ─", "frame")] if about else []
        return [spread(title, ending, width, "─", "frame"), *(shown.summary if shown else ())]

    @on(_Read)
    def _finish_reading(self, message: _Read) -> None:
        if message.reading is self._reading:
            self._show(message.reading)

    def on_unmount(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _read(self, row: Row) -> "Shown":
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
        self._panes.show(shown.panes, keep_place=bool(before and before.row.key == shown.row.key))
        self.redraw()
        self._changed()

    def _clear(self, message: str) -> None:
        self._selection.shown = None
        self._panes.show(
            [TextBlock([Paragraph("", message, tone="found")]), *[TextBlock()] * (len(PANES) - 1)]
        )
        self.redraw()
        self._changed()
