"""The application: themes, the terminal itself, and the one path that every key takes."""

import os
from collections.abc import Callable
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, TypeVar

from textual import events
from textual.app import App
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.worker import WorkerFailed

from receipt_tui.console.actions import Keymap
from receipt_tui.console.content.lines import span
from receipt_tui.console.feed import Feed
from receipt_tui.console.keystrokes import Keystrokes
from receipt_tui.console.pages.base import KeyedScreen
from receipt_tui.console.pages.triage import Triage
from receipt_tui.console.themes import COLOURLESS, THEME_NAMES, textual_theme
from receipt_tui.errors import BadInput, ReceiptError
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.console.forms.form import Form
    from receipt_tui.review.operators import Signer

T = TypeVar("T")

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_TOAST_SECONDS = {"information": 5, "warning": 8, "error": 15}
_LONGEST_TOAST_LINE = 400


class ConsoleApp(App[None], inherit_bindings=False):
    CSS_PATH = "console.tcss"
    TITLE = "receipt-tui"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, store: Store, feed: Feed, keymap: Keymap, signer: "Signer | None" = None) -> None:
        theme, colourless = store.settings.theme or "dark", "NO_COLOR" in os.environ
        if theme not in THEME_NAMES:
            raise BadInput(
                f"{store.home / 'config.toml'}: the theme is {' or '.join(THEME_NAMES)}, not '{theme}'"
            )
        super().__init__(ansi_color=colourless or None)
        for name in THEME_NAMES:
            self.register_theme(textual_theme(name))
        self.theme = COLOURLESS if colourless else theme
        self.store, self.feed, self.keymap, self.signer = store, feed, keymap, signer
        self.keystrokes = Keystrokes()
        self.signing = False
        self.crash: BaseException | None = None
        self._window_title = ""

    def get_default_screen(self) -> Triage:
        self.triage = Triage(self)
        return self.triage

    @property
    def screen_in_front(self) -> KeyedScreen[Any]:
        assert isinstance(self.screen, KeyedScreen)
        return self.screen

    async def ask(self, form: "Form[T]", use: Callable[[T], object]) -> None:
        """Opens the form. Unless it is cancelled, `use`, which may be async, gets its result."""

        async def closed(result: T | None) -> None:
            try:
                if result is not None and isawaitable(used := use(result)):
                    await used
            except ReceiptError as error:
                self.toast(str(error), severity="error")

        await self.push_screen(form, closed)

    def toast(self, *lines: str, severity: SeverityLevel = "information") -> None:
        message = "\n".join(span(line).text[:_LONGEST_TOAST_LINE] for line in lines)
        self.notify(message, severity=severity, timeout=_TOAST_SECONDS[severity], markup=False)

    def set_window_title(self, title: str) -> None:
        if title != self._window_title:
            self._write(f"{'' if self._window_title else _SAVE_TITLE}\x1b]2;{title}\x1b\\")
            self._window_title = title

    def leave(self) -> None:
        self._write(_RESTORE_TITLE)
        self.exit()

    def post_message(self, message: Message) -> bool:
        if isinstance(message, events.Key):
            self.keystrokes.arrived(message.time)
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        """Each key is finished with before the next: Textual's bubbling could hand it to a screen that has gone."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            return
        screen = self.screen_in_front
        if isinstance(event, events.Paste):
            screen.paste(event.text)
        else:
            self.keystrokes.take()
            await screen.press(event)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report prints local variables, which hold receipts and keys."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        self._write(_RESTORE_TITLE)
        self.panic()

    def _write(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)
