"""What a form is filled in with. Each field takes its keys at once, in the order that they were typed."""

from collections.abc import Sequence

from textual import events
from textual.widgets import Input

from receipt_tui.console.content.lines import Line, Span, span
from receipt_tui.console.widgets.canvas import Canvas
from receipt_tui.console.widgets.item_list import ItemList

_LONGEST_TEXT = 4_000
_MOST_TICKS_IN_VIEW = 4


class TextField(Input):
    def __init__(self, hint: str = "", value: str = "", secret: bool = False) -> None:
        super().__init__(
            span(value).text,
            span(hint).text,
            password=secret,
            select_on_focus=False,
            compact=True,
            classes="field",
        )
        self.cursor_blink = False
        self.cursor_position = len(self.value)

    @property
    def text(self) -> str:
        return self.value.strip()

    async def press(self, event: events.Key) -> bool:
        if event.is_printable and event.character:
            self.paste(event.character)
        elif bound := self.screen.active_bindings.get(event.key):
            return bound.node is self and await self.app.run_action(bound.binding.action, self)
        return event.is_printable

    def paste(self, text: str) -> None:
        room = max(0, _LONGEST_TEXT - len(self.value))
        printable = "".join(each if each.isprintable() else " " for each in text.strip("\r\n")[:room])
        self.replace(printable, *self.selection)


class Choice(Canvas, can_focus=True):
    """One of a few options, chosen with space or the left and right arrows."""

    def __init__(self, *options: str) -> None:
        super().__init__(classes="field")
        self.index = 0
        self._options = options

    async def press(self, event: events.Key) -> bool:
        if step := {"space": 1, "right": 1, "left": -1}.get(event.key, 0):
            self.choose((self.index + step) % len(self._options))
        return bool(step)

    def choose(self, index: int) -> None:
        self.index = index
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Line]:
        return [[self._option(index) for index in range(len(self._options))]]

    def clicked(self, action: str) -> None:
        self.choose(int(action))
        super().clicked("edited")

    def _option(self, index: int) -> Span:
        mark, tone = ("●", "accent strong") if index == self.index else ("○", "dim")
        return Span(f"{mark} {self._options[index]}  ", tone, str(index))


class Ticks(ItemList[int], can_focus=True):
    """Any of several options, all ticked at first. Space or a click changes one."""

    def __init__(self, options: Sequence[str]) -> None:
        super().__init__(self._option)
        self.add_class("field")
        self.styles.height = min(len(options), _MOST_TICKS_IN_VIEW)
        self.items, self.active = range(len(options)), False
        self.unticked: set[int] = set()
        self._options = options

    async def press(self, event: events.Key) -> bool:
        if event.key == "space":
            self._toggle()
            return True
        at_edge = (event.key, self.index) in (("up", 0), ("down", len(self.items) - 1))
        return event.key in ("up", "down") and not at_edge and self.navigate(event.key)

    def clicked(self, action: str) -> None:
        self._toggle()
        super().clicked("edited")

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.active = _has_focus
        self.redraw()

    def _toggle(self) -> None:
        self.unticked ^= {self.index}
        self.redraw()

    def _option(self, index: int, width: int) -> Line:
        if index in self.unticked:
            return [Span("[ ] ", "dim"), span(self._options[index], "dim")]
        return [Span("[x] ", "accent strong"), span(self._options[index])]


Field = TextField | Choice | Ticks
