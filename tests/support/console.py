"""The console in process, driven through Textual's pilot."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from textual import events

from receipt_tui.console.actions import Keymap
from receipt_tui.console.app import ConsoleApp
from receipt_tui.console.feed import Feed
from receipt_tui.console.forms.form import Form


class Operator:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def toasts(self):
        return "\n".join(notification.message for notification in self.app._notifications)

    @property
    def selected(self):
        """The title of the receipt in the panes."""
        shown = self.app.triage.selection.shown
        return shown and shown.case.receipt.title

    @property
    def titles(self):
        return [row.title for row in self.app.triage.queue.items]

    def pane(self, name):
        """All of its text, however far it would have to be scrolled."""
        pieces = self.app.triage.query_one(f"#{name}").block.pieces
        return "\n".join(f"{piece.tag.strip()} {piece.text}".strip() for piece in pieces)

    async def until(self, condition, seconds=8):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert not self.app.crash, repr(self.app.crash)
            assert time.monotonic() < deadline, f"it never came true:\n{self.text}\n{self.toasts}"
            await asyncio.sleep(0.01)
        return value

    async def sees(self, text):
        await self.until(lambda: text in self.text)

    async def is_told(self, text):
        await self.until(lambda: text in self.toasts)

    async def is_on(self, title):
        await self.until(lambda: self.selected == title)

    async def lists(self, *titles):
        await self.until(lambda: self.titles == list(titles))

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.until(lambda: not isinstance(self.app.screen, Form) or self.app.screen.is_drawn)

    async def type(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def type_code(self):
        await self.type((await self.until(lambda: re.search(r"Code (\d+)", self.text)))[1])

    async def filter(self, query):
        await self.press("/", "ctrl+u")
        await self.type(query)
        await self.press("enter")

    async def click_on(self, text, times=1):
        await self.sees(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        x = line.index(text)
        for _ in range(times):
            for kind in (events.MouseDown, events.MouseUp):
                self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await self.pilot.pause()


@asynccontextmanager
async def console(store, signer=None, size=(160, 45)):
    """Yields once the inbox has been read and the first receipt is in the panes."""
    with Feed(store) as feed:
        app = ConsoleApp(store, feed, Keymap(store.settings.keys), signer)
        async with app.run_test(size=size, notifications=True) as pilot:
            operator, selection = Operator(pilot), app.triage.selection
            await operator.until(
                lambda: selection.listing.snapshot.loaded or selection.listing.snapshot.error
            )
            await operator.until(lambda: selection.shown or not selection.listing.rows)
            yield operator
    assert not app.crash, repr(app.crash)
