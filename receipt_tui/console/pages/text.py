"""A page of text: a raw file, a log, a diff or the help."""

import asyncio
from collections.abc import Callable, Iterable

from textual.app import ComposeResult

from receipt_tui.console.content.sheet import Entry, Sheet
from receipt_tui.console.pages.base import Page, title_line
from receipt_tui.console.widgets.canvas import Bar, Scroller
from receipt_tui.console.widgets.sheet_view import SheetView
from receipt_tui.errors import ReceiptError


class TextPage(Page):
    def __init__(
        self, heading: str, subject: str, entries: Callable[[], Iterable[Entry]], line: int | None = None
    ) -> None:
        """`entries` is called in a thread. With a `line`, the page opens with a cursor on it."""
        super().__init__()
        self._title = Bar(lambda width: title_line(heading, subject, width))
        self._view = SheetView(Sheet([Entry("", "reading…", tone="dim")]), classes="pane")
        self._entries, self._line = entries, line

    def compose(self) -> ComposeResult:
        yield from (self._title, self._view, self.footer)

    def on_mount(self) -> None:
        self.run_worker(self._load())

    @property
    def scroller(self) -> Scroller:
        return self._view

    def hints(self) -> Iterable[tuple[str, str]]:
        return ("back", "back"), ("down", "down"), ("page_down", "page"), ("top", "top"), ("bottom", "bottom")

    async def _load(self) -> None:
        sheet = await asyncio.to_thread(self._read)
        self._view.show(sheet)
        if self._line:
            self._view.has_cursor = True
            self._view.go_to(
                next((at for at, piece in enumerate(sheet.pieces) if piece.line == self._line), 0)
            )

    def _read(self) -> Sheet:
        try:
            return Sheet(self._entries())
        except ReceiptError as error:
            return Sheet([Entry("✗", str(error), "bad strong")])
