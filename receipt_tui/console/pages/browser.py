"""A page with a list above, and the details of the item at its cursor below."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from textual.app import ComposeResult

from receipt_tui.console.content.lines import Line, Span, span
from receipt_tui.console.content.paragraphs import Paragraph, TextBlock
from receipt_tui.console.pages.base import Page, title_line
from receipt_tui.console.widgets.canvas import Bar, Scroller
from receipt_tui.console.widgets.item_list import ItemList
from receipt_tui.console.widgets.text_view import TextView
from receipt_tui.errors import ReceiptError

T = TypeVar("T")


class Browser(Page, Generic[T]):
    heading = ""
    when_empty = ""

    def __init__(self, subject: str = "") -> None:
        super().__init__()
        self.subject = subject
        self.list = ItemList(self.line_of, self.heads, lambda: [[self._empty]], self.show_detail, id="items")
        self._title = Bar(lambda width: title_line(self.heading, self.subject, width))
        self.detail = TextView(id="detail", classes="pane")
        self._empty = Span("reading…", "dim")

    def read(self) -> Sequence[T]:
        """Called in a thread."""
        raise NotImplementedError

    def heads(self, width: int) -> Line:
        raise NotImplementedError

    def line_of(self, item: T, width: int) -> Line:
        raise NotImplementedError

    def detail_of(self, item: T) -> Iterable[Paragraph]:
        raise NotImplementedError

    def cursor_in(self, items: Sequence[T]) -> int:
        return 0

    def compose(self) -> ComposeResult:
        yield from (self._title, self.list, self.detail, self.footer)

    def on_mount(self) -> None:
        self.load()

    @property
    def scroller(self) -> Scroller:
        return self.list if self.list.active else self.detail

    def hints(self) -> Iterable[tuple[str, str]]:
        return ("back", "back"), ("next_pane", "list or details")

    def own_actions(self) -> Mapping[str, Callable[[], object]]:
        return {"next_pane": self.switch_half, "previous_pane": self.switch_half}

    def switch_half(self) -> None:
        self.list.active = not self.list.active
        self.detail.set_class(not self.list.active, "active")
        self.list.redraw()

    def load(self) -> None:
        self.run_worker(self._load(), exclusive=True)

    def show_detail(self) -> None:
        item = self.list.current
        self.detail.show(TextBlock(() if item is None else self.detail_of(item)))
        self.footer.redraw()

    async def _load(self) -> None:
        try:
            items, self._empty = await asyncio.to_thread(self.read), Span(self.when_empty, "dim")
        except ReceiptError as error:
            items, self._empty = (), span(str(error), "bad")
        self.list.show(items, self.cursor_in(items))
        self.show_detail()
        self._title.redraw()
