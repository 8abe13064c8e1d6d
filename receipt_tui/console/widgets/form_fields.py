"""What a form is filled in with. Each field takes its keys at once, in the order that they were typed."""

import re
from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input, SelectionList

from receipt_tui.console.content.lines import Line, Span, span
from receipt_tui.console.terminal.layouts import plain_width
from receipt_tui.console.widgets.canvas import Canvas
from receipt_tui.errors import BadInput

_LONGEST_TEXT = 4_000
_MOST_TICKS_IN_VIEW = 4
# Controls, line breaks and what reorders text. Joiners and wide spaces belong to the scripts that use them.
NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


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

    @property
    def figures(self) -> str:
        """The text of a field that takes a number, a duration or an amount."""
        return plain_width(self.text)

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character is not None and not NOT_TEXT.match(character)

    def paste(self, text: str) -> None:
        """Raises `BadInput` rather than keep a part of the text."""
        text = text.strip("\r\n")
        if len(self.value) + len(text) > _LONGEST_TEXT:
            raise BadInput(f"That is too long: a field holds {_LONGEST_TEXT:,} characters")
        self.replace(NOT_TEXT.sub(" ", text), *self.selection)


class Choice(Canvas, can_focus=True):
    """One of a few options, chosen with space or the left and right arrows."""

    BINDINGS = [Binding("space,right", "step(1)"), Binding("left", "step(-1)")]

    def __init__(self, *options: str) -> None:
        super().__init__(classes="field")
        self.index = 0
        self._options = options

    def action_step(self, step: int) -> None:
        self.choose((self.index + step) % len(self._options))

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


class Remark(Canvas):
    """A line of text in a field's place."""

    def __init__(self, text: str) -> None:
        super().__init__(classes="field")
        self._text = text

    def draw(self, width: int, height: int) -> Sequence[Line]:
        return [[span(self._text, "dim")]]


class Ticks(SelectionList[int]):
    """Any of several options, all ticked at first. The arrows leave the field at its first and last option."""

    BINDINGS = [Binding("space", "tick")]

    def __init__(self, options: Sequence[str]) -> None:
        ticked = ((Content(span(text).text), index, True) for index, text in enumerate(options))
        super().__init__(*ticked, classes="field", compact=True)
        self.styles.height = min(len(options), _MOST_TICKS_IN_VIEW)

    @property
    def unticked(self) -> set[int]:
        return set(range(self.option_count)) - set(self.selected)

    def action_tick(self) -> None:
        # The stock action goes through a message, which the next key could overtake.
        self.toggle(self.highlighted or 0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return (action, self.highlighted) not in (("cursor_up", 0), ("cursor_down", self.option_count - 1))


Field = TextField | Choice | Ticks
