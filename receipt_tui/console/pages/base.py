"""What all pages share: the bindings of the registry's actions, and the footer that lists them."""

import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from inspect import isawaitable

from textual import events
from textual.binding import Binding, BindingsMap

from receipt_tui.console.actions import ACTIONS, GROUPS
from receipt_tui.console.content.lines import WIDE, Line, Span, fit, over, span, spread, width_of
from receipt_tui.console.keyed import PASTE_IGNORED, KeyedScreen
from receipt_tui.console.terminal.layouts import latin_key
from receipt_tui.console.widgets.canvas import Bar, Invoked, Scroller
from receipt_tui.errors import ReceiptError

_NOTICE_SECONDS = 6
_LONGEST_TYPED_BURST = 3


class Page(KeyedScreen[None], inherit_bindings=False):
    """A subclass supplies `scroller` and `hints`."""

    def __init__(self) -> None:
        super().__init__()
        self.footer = Bar(self._footer_lines, id="footer")
        self.bars = [self.footer]
        """Redrawn after every action."""
        self._notice: Span | None = None
        self._notice_ends = 0.0
        keys = self.console.keymap.actions.items()
        chosen = (Binding("comma" if key == "," else key, f"key({action!r})") for key, action in keys)
        self._bindings = BindingsMap([("ctrl+c", "invoke('quit')"), *chosen])

    @property
    def scroller(self) -> Scroller:
        raise NotImplementedError

    def hints(self) -> Iterable[tuple[str, str]]:
        """Actions for the footer, each with its label, the most useful first."""
        raise NotImplementedError

    def own_actions(self) -> Mapping[str, Callable[[], object]]:
        """The actions that this page handles itself, in place of the registry's handlers."""
        return {}

    def why_not(self, action: str) -> str | None:
        if ACTIONS[action].needs == "page" or action in self.own_actions():
            return None
        return f"That works in the queue: {self.console.keymap.key_of('back')} goes back"

    def go_back(self) -> None:
        self.dismiss()

    async def press(self, event: events.Key) -> bool:
        if await super().press(event):
            return True
        foreign = event.character if event.character and not event.character.isascii() else ""
        if action := foreign and self.console.keymap.action_of(latin_key(foreign)):
            await self.action_key(action)
        elif self.console.keystrokes.burst >= _LONGEST_TYPED_BURST:
            self.tell(PASTE_IGNORED)
        elif foreign:
            self.tell(f"{foreign} is not a key here: switch to Latin letters, except in a form")
        return bool(action)

    async def action_key(self, action: str) -> None:
        """A key that is held down repeats as fast as a paste, so a burst may still move the cursor."""
        keystrokes = self.console.keystrokes
        if keystrokes.burst >= _LONGEST_TYPED_BURST and ACTIONS[action] not in GROUPS["Move"]:
            self.tell(PASTE_IGNORED)
        elif action == "quit" and await keystrokes.more_follow():
            keystrokes.is_pasted = True
            self.tell(PASTE_IGNORED)
        else:
            if not keystrokes.burst:
                self._notice = None
            await self.action_invoke(action)

    async def action_invoke(self, name: str) -> None:
        if self.app.screen is not self:  # The first click of a double click has opened another screen.
            return
        action = ACTIONS[name]
        arguments = () if action.argument is None else (action.argument,)
        try:
            if reason := self.why_not(name):
                self.tell(reason)
            else:
                handler = self.own_actions().get(name) or partial(action.function(), self, *arguments)
                if isawaitable(result := handler()):
                    await result
        except ReceiptError as error:
            self.console.toast(str(error), severity="error")
        for bar in self.bars:
            bar.redraw()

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
            self.app.call_later(self.action_invoke, message.action)

    def _footer_lines(self, width: int) -> list[Line]:
        if self._notice:
            return [over("bar", fit([Span(" "), self._notice], width))]
        always = self._hint("palette", "actions") * (width >= WIDE) + self._hint("help", "help")
        line: list[Span] = []
        for action, label in dict(self.hints()).items():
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
