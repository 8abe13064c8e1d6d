"""A list with a cursor and one line an item. Its cost doesn't depend on its length."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from textual import events

from receipt_tui.console.content.lines import Line, Span, fit, over, spread
from receipt_tui.console.widgets.canvas import Scroller

T = TypeVar("T")


class ItemList(Scroller, Generic[T]):
    def __init__(
        self,
        line_of: Callable[[T, int], Line],
        heads: Callable[[int], Line] | None = None,
        empty: Callable[[], Sequence[Line]] = tuple,
        moved: Callable[[], object] = tuple,
        id: str | None = None,
        heading_line: Callable[[Any, int], Line] = lambda *_: (),
    ) -> None:
        """`moved` is called when the operator has moved the cursor."""
        super().__init__(id=id)
        self.items: Sequence[T] = ()
        self.index = 0
        self.active = True
        self._top = 0
        self._headings: Mapping[int, Any] = {}
        self._index_at: list[int | None] = []
        """The item on each line of the screen."""
        self._line_of, self._heads, self._empty, self._moved = line_of, heads, empty, moved
        self._heading_line = heading_line

    @property
    def current(self) -> T | None:
        return self.items[self.index] if self.items else None

    @property
    def in_view(self) -> list[T]:
        return [
            self.items[index] for index in self._index_at if index is not None and index < len(self.items)
        ]

    @property
    def lines_needed(self) -> int:
        return bool(self._heads) + (len(self.items) + len(self._headings) or len(self._empty()) + 2)

    def show(self, items: Sequence[T], index: int = 0, headings: Mapping[int, object] | None = None) -> None:
        """The cursor keeps its line on the screen, unless the top is in view. Headings go by their item's index."""
        index = max(0, min(index, len(items) - 1))
        if self._top:
            self._top += index - self.index
        self.items, self.index, self._headings = items, index, headings or {}
        self.redraw()

    def move(self, lines: int) -> None:
        self.index = max(0, min(self.index + lines, len(self.items) - 1))
        self._moved()
        self.redraw()

    def jump(self, to_end: bool) -> None:
        self.move(len(self.items) if to_end else -len(self.items))

    def draw(self, width: int, height: int) -> Sequence[Line]:
        lines: list[Line] = []
        if self._heads:
            place = [Span(f" {self.index + 1:,}/{len(self.items):,} ", "dim")] if self.items else []
            *heads, last = self._heads(width)
            lines.append(spread([*heads, last._replace(text=last.text.rstrip())], place, width))
        self._index_at = [None] * len(lines)
        if not self.items:
            return [*lines, (), *([Span("   "), *line] for line in self._empty())]
        room = max(1, height - len(lines))
        last_top = self._top_to_show(len(self.items) - 1, room)
        self._top = max(self._top_to_show(self.index, room), min(self._top, self.index, last_top))
        for index, item in enumerate(self.items[self._top : self._top + room], self._top):
            if index in self._headings and room > 1:
                lines.append(self._heading_line(self._headings[index], width))
                self._index_at.append(None)
            line = self._line_of(item, width)
            tone = "cursor" if self.active else "resting"
            lines.append(over(tone, fit(line, width)) if index == self.index else line)
            self._index_at.append(index)
        return lines[:height]

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place and place.y < len(self._index_at) and (index := self._index_at[place.y]) is not None:
            self.move(index - self.index)
            self.clicked("open" if event.chain == 2 else "picked")

    def _top_to_show(self, index: int, room: int) -> int:
        """The earliest first item with which that one is still in view."""
        room -= 1 + (index in self._headings)
        while index and (room := room - 1 - (index - 1 in self._headings)) >= 0:
            index -= 1
        return index
