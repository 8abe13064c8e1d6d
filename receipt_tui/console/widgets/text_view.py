"""Shows a block. Only what is in view is wrapped, so its length doesn't matter."""

from collections.abc import Iterator, Sequence
from itertools import islice

from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from receipt_tui.console.content.lines import Line, Span, fit, over
from receipt_tui.console.content.paragraphs import GAP, Paragraph, TextBlock
from receipt_tui.console.widgets.canvas import Scroller

Place = tuple[int, int]
"""A piece of the block, and a line of it as it is wrapped."""

_MOST_WRAPPED = 500


class TextView(Scroller):
    class Seen(Message):
        """More of the block has been on the screen."""

    def __init__(
        self, block: TextBlock | None = None, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.block = block or TextBlock()
        self.has_cursor = False
        self._top = self._cursor = self._below = self._unseen = (0, 0)
        self._width, self._height = 80, 1
        self._wrapped: dict[int, list[list[Span]]] = {}
        self._more = ""

    @property
    def current(self) -> Paragraph | None:
        return self.block.pieces[self._cursor[0]] if self.has_cursor and self.block.pieces else None

    @property
    def at_end(self) -> bool:
        return self._below[0] >= len(self.block.pieces)

    @property
    def pieces_seen(self) -> int:
        """How many have been on the screen in full, with no gap from the top."""
        return self._unseen[0]

    def show(self, block: TextBlock, keep_place: bool = False) -> None:
        self.block, self._wrapped, self._unseen = block, {}, (0, 0)
        last = max(0, len(block.pieces) - 1) if keep_place else 0
        self._top, self._cursor = (min(self._top[0], last), 0), (min(self._cursor[0], last), 0)
        self.redraw()

    def go_to(self, piece: int) -> None:
        self._cursor = (piece, 0)
        self._top = self._step(self._cursor, -3)
        self.redraw()

    def show_unseen(self) -> None:
        self._top = self._unseen
        self.redraw()

    def move(self, lines: int) -> None:
        if not self.has_cursor or abs(lines) > 1:
            self._top = self._step(self._top, lines)
        if self.has_cursor and self.block.pieces:
            self._cursor = self._step(self._cursor, lines)
            if self.current == GAP:
                self._cursor = self._step(self._cursor, 1 if lines > 0 else -1)
        self.redraw()

    def jump(self, to_end: bool) -> None:
        self._top = self._cursor = self._last_place() if to_end else (0, 0)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self.block.height(width, viewport.height)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        self._wrap_to(width)
        self._height = height
        if self.has_cursor:
            self._top = min(max(self._top, self._step(self._cursor, 1 - height)), self._cursor)
        places = list(islice(self._places(self._top), height + 1))
        if len(places) < height and self._top > (0, 0):
            self._top = self._step(self._last_place(), 1 - height)
            places = list(self._places(self._top))
        self._below = places.pop() if len(places) > height else (len(self.block.pieces), 0)
        if not self.has_cursor:
            self._cursor = self._top
        self._say_if_more()
        return [self._line_at(place, width) for place in places]

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = super().render_lines(crop)
        if self._top <= self._unseen < self._below:
            self._unseen = self._below
            self.post_message(self.Seen())
        return strips

    def point_at(self, y: int) -> None:
        self.has_cursor, self._cursor = True, self._step(self._top, y)
        self.redraw()

    def _line_at(self, place: Place, width: int) -> Line:
        line = self._lines_of(place[0])[place[1]]
        return over("cursor", fit(line, width)) if self.has_cursor and place == self._cursor else line

    def _say_if_more(self) -> None:
        more = "↑" * (self._top > (0, 0)) + "↓" * (not self.at_end)
        if more != self._more:
            self._more = more
            self.border_subtitle = Content(f"{more} more") if more else None

    def _wrap_to(self, width: int) -> None:
        if width != self._width:
            self._width, self._wrapped = width, {}
            self._top, self._cursor = (self._top[0], 0), (self._cursor[0], 0)
            self._unseen = (self._unseen[0], 0)

    def _lines_of(self, piece: int) -> list[list[Span]]:
        if piece not in self._wrapped:
            if len(self._wrapped) > _MOST_WRAPPED:
                self._wrapped.clear()
            self._wrapped[piece] = self.block.lines(piece, self._width)
        return self._wrapped[piece]

    def _places(self, start: Place) -> Iterator[Place]:
        for piece in range(start[0], len(self.block.pieces)):
            for line in range(start[1] if piece == start[0] else 0, len(self._lines_of(piece))):
                yield piece, line

    def _last_place(self) -> Place:
        piece = len(self.block.pieces) - 1
        return (piece, len(self._lines_of(piece)) - 1) if piece >= 0 else (0, 0)

    def _step(self, place: Place, lines: int) -> Place:
        if lines >= 0:
            return max(islice(self._places(place), lines + 1), default=place)
        piece, line = place[0], place[1] + lines
        while line < 0 and piece > 0:
            piece -= 1
            line += len(self._lines_of(piece))
        return piece, max(0, line)
