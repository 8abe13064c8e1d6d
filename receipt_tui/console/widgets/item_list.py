"""A list with a cursor and one line an item. Its cost doesn't depend on its length."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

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
    ) -> None:
        """`moved` is called when the operator has moved the cursor."""
        super().__init__(id=id)
        self.items: Sequence[T] = ()
        self.index = 0
        self.active = True
        self._top = 0
        self._line_of, self._heads, self._empty, self._moved = line_of, heads, empty, moved

    @property
    def current(self) -> T | None:
        return self.items[self.index] if self.items else None

    def show(self, items: Sequence[T], index: int = 0) -> None:
        """The cursor keeps its line on the screen, unless the top is in view."""
        index = max(0, min(index, len(items) - 1))
        if self._top:
            self._top += index - self.index
        self.items, self.index = items, index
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
        if not self.items:
            return [*lines, (), *([Span("   "), *line] for line in self._empty())]
        room = max(1, height - len(lines))
        self._top = max(0, self.index - room + 1, min(self._top, self.index, len(self.items) - room))
        for index, item in enumerate(self.items[self._top : self._top + room], self._top):
            line = self._line_of(item, width)
            tone = "cursor" if self.active else "resting"
            lines.append(over(tone, fit(line, width)) if index == self.index else line)
        return lines

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        index = self._top + place.y - bool(self._heads) if place else -1
        if self._top <= index < len(self.items):
            self.move(index - self.index)
            self.clicked("open" if event.chain == 2 else "picked")
