"""What all screens share, and how a page turns keys into the registry's actions."""

import time
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from textual import events
from textual.screen import Screen

from receipt_tui.console.actions import ACTIONS
from receipt_tui.console.content.lines import WIDE, Line, Span, fit, over, span, spread, width_of
from receipt_tui.console.widgets.canvas import Bar, Invoked, Scroller
from receipt_tui.errors import ReceiptError

if TYPE_CHECKING:
    from receipt_tui.console.app import ConsoleApp

T = TypeVar("T")

PASTE_IGNORED = "Pasted text was ignored: it is not a key press"
_NOTICE_SECONDS = 6
_LONGEST_TYPED_BURST = 3


class KeyedScreen(Screen[T], Generic[T], inherit_bindings=False):
    @property
    def console(self) -> "ConsoleApp":
        return cast("ConsoleApp", self.app)

    async def press(self, event: events.Key) -> None:
        raise NotImplementedError

    def paste(self, text: str) -> None:
        raise NotImplementedError

    def tell(self, text: str, tone: str = "warn") -> None:
        """A passing word in answer to a key."""
        raise NotImplementedError


class Page(KeyedScreen[None]):
    """A subclass supplies `scroller` and `hints`, and handles its own actions in `perform`."""

    def __init__(self) -> None:
        super().__init__()
        self.footer = Bar(self._footer_lines, id="footer")
        self._notice: Span | None = None
        self._notice_ends = 0.0

    @property
    def scroller(self) -> Scroller:
        raise NotImplementedError

    def hints(self) -> Iterable[tuple[str, str]]:
        """Actions for the footer, each with its label, the most useful first."""
        raise NotImplementedError

    def why_not(self, action: str) -> str | None:
        if action in ("next_receipt", "previous_receipt") or ACTIONS[action].group not in ("Move", "General"):
            return f"That works in the queue: {self.console.keymap.key_of('back')} goes back"
        return None

    async def perform(self, action: str) -> None:
        if action in ("back", "quit"):
            self.dismiss()
        elif ACTIONS[action].group != "Move":
            module = import_module(f"receipt_tui.console.commands.{ACTIONS[action].group.lower()}")
            await getattr(module, action)(self.console)

    async def invoke(self, action: str) -> None:
        if self.app.screen is not self:  # The second click of a double one.
            return
        try:
            if reason := self.why_not(action):
                self.tell(reason)
            elif not self.scroller.navigate(action):
                await self.perform(action)
        except ReceiptError as error:
            self.console.toast(str(error), severity="error")
        self.footer.redraw()

    async def press(self, event: events.Key) -> None:
        key = event.character if event.is_printable and event.key != "space" else event.key
        action = "quit" if key == "ctrl+c" else self.console.keymap.action_for(key or "")
        keystrokes = self.console.keystrokes
        if keystrokes.burst >= _LONGEST_TYPED_BURST and not (action and ACTIONS[action].group == "Move"):
            self.tell(PASTE_IGNORED)
        elif action and not (action == "quit" and key != "ctrl+c" and await keystrokes.more_follow()):
            if not keystrokes.burst:
                self._notice = None
            await self.invoke(action)

    def paste(self, text: str) -> None:
        self.tell(PASTE_IGNORED)

    def tell(self, text: str, tone: str = "warn") -> None:
        notice = span(text, tone)
        self._notice, self._notice_ends = notice if text else None, time.monotonic() + _NOTICE_SECONDS
        if width_of([notice]) >= self.size.width and tone == "warn":
            self.console.toast(text, severity="warning")
        self.footer.redraw()

    def on_mount(self) -> None:
        self.set_interval(1, self.tick)

    def tick(self) -> None:
        """Once a second, for what changes with the clock alone."""
        if self._notice and time.monotonic() > self._notice_ends:
            self._notice = None
            self.footer.redraw()

    def on_invoked(self, message: Invoked) -> None:
        message.stop()
        if message.action in ACTIONS:
            self.app.call_later(self.invoke, message.action)

    def _footer_lines(self, width: int) -> list[Line]:
        if self._notice:
            return [over("bar", fit([Span(" "), self._notice], width))]
        always = self._hint("palette", "actions") * (width >= WIDE) + self._hint("help", "help")
        line: list[Span] = []
        for action, label in self.hints():
            hint = self._hint(action, label)
            if width_of([*line, *hint, *always]) > width:
                break
            line += hint
        return [over("bar", spread(line, always, width))]

    def _hint(self, action: str, label: str) -> list[Span]:
        disabled = self.why_not(action)
        return [
            span(f" {self.console.keymap.key_of(action)} ", "dim" if disabled else "accent strong", action),
            Span(f"{label} ", "dim" if disabled else "", action),
        ]


def title_line(title: str, subject: str, width: int) -> list[Line]:
    return [over("bar", fit([Span(f" {title} ", "chosen"), Span(" "), span(subject)], width))]
