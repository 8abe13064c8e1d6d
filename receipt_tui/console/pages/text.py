"""A page of text: a raw file, a log, a diff or the help."""

import asyncio
from collections.abc import Callable, Iterable

from textual.app import ComposeResult

from receipt_tui.console.content.paragraphs import Paragraph, TextBlock
from receipt_tui.console.pages.base import Page, title_line
from receipt_tui.console.widgets.canvas import Bar, Scroller
from receipt_tui.console.widgets.text_view import TextView
from receipt_tui.errors import ReceiptError


class TextPage(Page):
    def __init__(
        self,
        heading: str,
        subject: str,
        paragraphs: Callable[[], Iterable[Paragraph]],
        line: int | None = None,
    ) -> None:
        """`paragraphs` is called in a thread. With a `line`, the page opens with a cursor on it."""
        super().__init__()
        self._title = Bar(lambda width: title_line(heading, subject, width))
        self._view = TextView(TextBlock([Paragraph("", "reading…", tone="dim")]), classes="pane")
        self._text, self._line = paragraphs, line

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
        block = await asyncio.to_thread(self._read)
        self._view.show(block)
        if self._line:
            self._view.has_cursor = True
            self._view.go_to(
                next((at for at, piece in enumerate(block.pieces) if piece.line == self._line), 0)
            )

    def _read(self) -> TextBlock:
        try:
            return TextBlock(self._text())
        except ReceiptError as error:
            return TextBlock([Paragraph("✗", str(error), "bad strong")])
