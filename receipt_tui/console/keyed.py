"""The application and its screens, as far as every page needs them: the one path that each key takes."""

import asyncio
import os
import signal
from collections.abc import Callable
from inspect import isawaitable
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.worker import WorkerFailed

from receipt_tui.console.actions import Keymap
from receipt_tui.console.content.lines import span
from receipt_tui.console.feed import Feed
from receipt_tui.console.terminal.driver import TerminalDriver, stop_job
from receipt_tui.console.terminal.keystrokes import Keystrokes
from receipt_tui.console.themes import COLOURLESS, THEME_NAMES, textual_theme
from receipt_tui.errors import BadInput, ReceiptError
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.review.operators import Signer

T = TypeVar("T")

PASTE_IGNORED = "Pasted text was ignored: it is not a key press"
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_TOAST_SECONDS = {"information": 5, "warning": 8, "error": 15}
_LONGEST_TOAST_LINE = 400


class KeyedScreen(Screen[T], Generic[T], inherit_bindings=False):
    @property
    def console(self) -> "KeyedApp":
        return cast("KeyedApp", self.app)

    async def press(self, event: events.Key) -> bool:
        """Types the key into the field that has the focus, or runs its binding. False when it has none."""
        if event.character and self.focused and self.focused.check_consume_key(event.key, event.character):
            self.paste(event.character)
            return True
        return await self.app._check_bindings(event.key, True) or await self.app._check_bindings(event.key)

    def paste(self, text: str) -> None:
        raise NotImplementedError

    def tell(self, text: str, tone: str = "warn") -> None:
        """Shows a short message in answer to a key."""
        raise NotImplementedError

    def after_signing(self) -> None:
        """Called on every open screen when the operator's decisions have been recorded."""


class KeyedApp(App[None], inherit_bindings=False):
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
        self.theme = self._styled_for = COLOURLESS if colourless else theme
        self.stylesheet.set_variables(self.get_css_variables())
        self.store, self.feed, self.keymap, self.signer = store, feed, keymap, signer
        self.keystrokes = Keystrokes()
        self.signing = False
        self.decided_here: set[str] = set()
        """The digests of the latest decision. Their rows leave the queue without a message."""
        self.crash: BaseException | None = None
        self._window_title = ""

    @property
    def screens(self) -> list[KeyedScreen[object]]:
        return cast("list[KeyedScreen[object]]", self.screen_stack)

    def tell(self, text: str, tone: str = "warn") -> None:
        self.screens[-1].tell(text, tone)

    async def ask(self, form: Screen[T | None], use: Callable[[T], object]) -> None:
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

    def leave(self, status: int = 0) -> None:
        self._write(_RESTORE_TITLE)
        self.exit(return_code=status)

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse every style a second time at the start, for a theme that has not changed."""
        if self.theme != self._styled_for:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def get_driver_class(self) -> type[Driver]:
        return TerminalDriver

    def on_load(self) -> None:
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
                asyncio.get_running_loop().add_signal_handler(number, self.leave, 128 + number)

    def suspend_job(self) -> None:
        if self.signing:  # Stopped in the middle of a write, it would hold up every agent.
            self.tell("A decision is being signed: finish or cancel that first")
        elif not self.is_headless:
            title, self._window_title = self._window_title, ""
            self._write(_RESTORE_TITLE)
            with self.suspend():
                stop_job()
            self.set_window_title(title)

    def post_message(self, message: Message) -> bool:
        if isinstance(message, events.Key):
            self.keystrokes.arrived(message.time)
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        """Handles each key to its end before the next. Textual's bubbling could hand it to a closed screen."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            return
        screen = self.screens[-1]
        try:
            if isinstance(event, events.Paste):
                screen.paste(event.text)
                return
            self.keystrokes.take()
            if self.keystrokes.is_pasted:
                return
            if self.keymap.actions.get(event.key) == "suspend" and not event.is_printable:
                self.suspend_job()  # It works in a form too.
            else:
                await screen.press(event)
        except ReceiptError as error:
            screen.tell(str(error))

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report prints local variables, which hold receipts and keys."""
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        self._write(_RESTORE_TITLE)
        self.panic()

    def _write(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)
