"""The base of everything that the console draws. No text here ever meets the markup parser."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from receipt_tui.console.content.lines import Line, fit
from receipt_tui.console.themes import style_of


class Invoked(Message):
    """A click stands for this action."""

    def __init__(self, action: str) -> None:
        super().__init__()
        self.action = action


class Canvas(Widget):
    """Subclasses say what the visible lines are, and only those that differ are repainted."""

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self._drawn: Sequence[Line] = ()
        self._drawn_for = (0, 0)

    def draw(self, width: int, height: int) -> Sequence[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self._drawn_for
        if not width:
            return
        before, self._drawn = self._drawn, self.draw(width, height)
        changed = [y for y, (old, new) in enumerate(zip_longest(before, self._drawn)) if old != new]
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        size = self.size
        if size != self._drawn_for:
            self._drawn_for = size
            self._drawn = self.draw(*size) if size.area else ()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width, theme = self._drawn_for[0], self.app.theme
        line = fit(self._drawn[y] if y < len(self._drawn) else (), width)
        return Strip([Segment(text, style_of(theme, tone)) for text, tone, _ in line if text], width)

    def on_click(self, event: events.Click) -> None:
        if not (place := event.get_content_offset(self)) or place.y >= len(self._drawn):
            return
        edge = 0
        for piece in self._drawn[place.y]:
            edge += cell_len(piece.text)
            if place.x < edge:
                if piece.action:
                    self.clicked(piece.action)
                return

    def clicked(self, action: str) -> None:
        self.post_message(Invoked(action))


class Bar(Canvas):
    """A few lines from a function of the width."""

    def __init__(
        self, lines: Callable[[int], Sequence[Line]], id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._lines = lines

    def draw(self, width: int, height: int) -> Sequence[Line]:
        return self._lines(width)


class Scroller(Canvas):
    """Something that the movement keys and the wheel move through."""

    def move(self, lines: int) -> None:
        raise NotImplementedError

    def jump(self, to_end: bool) -> None:
        raise NotImplementedError

    def navigate(self, action: str) -> bool:
        """False when the action is not a movement."""
        page = max(1, self.size.height - 1)
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
        if action in steps:
            self.move(steps[action])
        elif action in ("top", "bottom"):
            self.jump(to_end=action == "bottom")
        else:
            return False
        return True

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.move(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.move(-1)
