"""The main screen: the queue above, and the receipt at its cursor below."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual import events, on
from textual.app import ComposeResult
from textual.message import Message

from receipt_tui.console import availability, garbage
from receipt_tui.console.actions import ACTIONS
from receipt_tui.console.alerts import Alerts, window_title
from receipt_tui.console.content.header import banner_lines, header_line
from receipt_tui.console.content.lines import Line
from receipt_tui.console.content.row_lines import (
    Columns,
    column_heads,
    countdown,
    empty_lines,
    heading_line,
    row_line,
)
from receipt_tui.console.feed import Delivery, Listing
from receipt_tui.console.first_screen import FirstScreen
from receipt_tui.console.keyed import KeyedApp
from receipt_tui.console.news import News
from receipt_tui.console.pages.base import Page
from receipt_tui.console.selection import Selection
from receipt_tui.console.widgets.canvas import Bar, Invoked, Scroller
from receipt_tui.console.widgets.case_view import SUMMARY_LINES, CaseView
from receipt_tui.console.widgets.item_list import ItemList
from receipt_tui.console.widgets.pane_views import Panes
from receipt_tui.errors import ReceiptError
from receipt_tui.queue import preferences
from receipt_tui.queue.rows import Row

if TYPE_CHECKING:
    from receipt_tui.console.pages.filter_bar import FilterBar

_LEAST_QUEUE_LINES = 3
_AGEING_SECONDS = 10


class _Delivered(Message, bubble=False):
    def __init__(self, delivery: Delivery) -> None:
        super().__init__()
        self.delivery = delivery

    def can_replace(self, message: Message) -> bool:
        """Textual asks the older message whether the newer may replace it."""
        newer = message.delivery if isinstance(message, _Delivered) else None
        return isinstance(self.delivery, Listing) and isinstance(newer, Listing)


class Triage(Page):
    def __init__(self, app: KeyedApp) -> None:
        super().__init__()
        self.selection = selection = Selection(app.feed)
        self._identity = ""
        self.header = Bar(self._header_lines, id="header")
        self.bars.append(self.header)
        self._columns = Columns()
        self.queue = ItemList(
            self._row_line,
            lambda width: column_heads(self._columns, width),
            self._empty_lines,
            self._cursor_moved,
            "queue",
            partial(heading_line, keymap=app.keymap),
        )
        self.panes = Panes(app.size.width)
        self.case_view = CaseView(app.store, selection, self.panes, self._case_changed, app.feed.drawn)
        self.filter_bar: FilterBar | None = None
        self._banner = Bar(lambda width: banner_lines(selection.listing.snapshot, width), id="banner")
        self._alerts = Alerts(app)
        self._cursor_at_rest = True
        self._aged_at = 0.0
        self._tallest_panes = 0
        """The most lines that a receipt's panes have needed. It never falls, so the cursor keys shake nothing."""

    def compose(self) -> ComposeResult:
        yield from (self.header, self._banner, self.queue, self.case_view, self.panes, self.footer)

    @on(events.Mount)
    async def _start(self) -> None:
        try:
            self._identity = preferences.own_identity(self.console.store.home)
            self.selection.set_snoozes(preferences.snoozes(self.console.store.home))
        except ReceiptError as error:
            self.console.toast(str(error), severity="error")
        # Waiting here spares laying out and drawing an empty screen first.
        if prepared := await asyncio.to_thread(self.console.feed.first_screen):
            self.case_view.prepared, listing = prepared
            self._show(listing)
        self.console.feed.connect(lambda delivery: self.post_message(_Delivered(delivery)))

    @property
    def scroller(self) -> Scroller:
        return self.panes.current if self.panes.entered else self.queue

    def hints(self) -> Iterable[tuple[str, str]]:
        return availability.hints(self.selection, self.panes.entered)

    def why_not(self, action: str) -> str | None:
        return availability.why_not(self.console, self.selection, action)

    async def action_invoke(self, name: str) -> None:
        if ACTIONS[name].needs in ("receipt", "marks"):
            await self.case_view.catch_up()
        await super().action_invoke(name)

    async def press(self, event: events.Key) -> bool:
        if self.filter_bar:
            self.set_focus(self.filter_bar.field)
        bound = await super().press(event)
        if self.filter_bar and not event.is_printable:
            self.filter_bar.apply()
        return bound

    def paste(self, text: str) -> None:
        if self.filter_bar:
            self.filter_bar.field.paste(text)
            self.filter_bar.apply()
        else:
            super().paste(text)

    def enter_pane(self, index: int, entered: bool = True, zoomed: bool = False) -> None:
        self.panes.select(index, entered, zoomed)
        self.queue.display, self.queue.active, self.panes.display = not zoomed, not entered, True
        self._share_height()
        self.queue.redraw()
        self.footer.redraw()

    def zoom_queue(self, zoomed: bool) -> None:
        self.panes.display = not zoomed
        self._share_height()

    def leave_panes(self) -> None:
        if self.panes.entered:
            self.enter_pane(self.panes.index, entered=False)

    def clear_marks(self) -> None:
        self.selection.clear_marks()
        self.queue.redraw()
        self.header.redraw()

    def after_signing(self) -> None:
        self.clear_marks()
        self.leave_panes()
        self._follow_cursor(again=True)

    def tick(self) -> None:
        super().tick()
        self.selection.end_due_snoozes()
        now = time.time()
        # Ages are in whole minutes, so only a countdown needs drawing every second.
        if abs(now - self._aged_at) >= _AGEING_SECONDS or any(
            countdown(row, now) for row in self.queue.in_view
        ):
            self._aged_at = now
            self.queue.redraw()
            self.case_view.redraw()

    def on_invoked(self, message: Invoked) -> None:
        if message.action == "picked":
            self.leave_panes()

    @on(_Delivered)
    def _receive(self, message: _Delivered) -> None:
        match message.delivery:
            case Exception() as error:
                raise error
            case News() as news:
                self._alerts.add(news)
                self._wake(news.waiting)
            case FirstScreen() as prepared:
                self.case_view.prepared = prepared
            case Listing() as listing:
                self._show(listing)

    def _show(self, listing: Listing) -> None:
        before = self.selection.listing
        index = self._cursor_in(listing)
        if index is None:
            self.console.feed.ask(self.selection.request)
            return
        snapshot, was = listing.snapshot, self.queue.current
        self.selection.show(listing)
        self._columns = Columns.needed_by(listing)
        self.queue.show(listing.rows, index, listing.arranged.headings)
        now = self.queue.current
        if was and now and was.key == now.key and was.digest != now.digest and self.app.screen is not self:
            self.console.tell(f"{was.title}: it has just changed, so look at it again")
        self._follow_cursor(again=snapshot.error != before.snapshot.error)
        self._case_changed()
        for bar in (self.header, self._banner):
            bar.redraw()
        self.console.set_window_title(window_title(snapshot))
        if snapshot.loaded and not before.snapshot.loaded:
            self._cursor_at_rest = False
            garbage.exempt_survivors()

    def _cursor_in(self, listing: Listing) -> int | None:
        """The index for the cursor. None means that its row has moved in the order, and the feed must find it."""
        row = self.queue.current
        if not row or self._cursor_at_rest:
            return 0
        if (index := listing.arranged.index_of(row)) is not None:
            return index
        if listing.request.query != self.selection.listing.request.query or not listing.complete:
            return 0
        if listing.cursor != row:
            return None
        index = listing.arranged.index_of(listing.cursor_now) if listing.cursor_now else None
        if index is None:
            self._say_why_gone(row, listing.cursor_now)
        return listing.arranged.position_of(row) if index is None else index

    def _say_why_gone(self, row: Row, now: Row | None) -> None:
        if row.digest in self.console.decided_here or (now and now.digest in self.selection.request.snoozes):
            return
        if not now or now.state != row.state:
            self.console.tell(f"{row.title}: {now.reason or now.state if now else 'its file has gone'}")

    def _cursor_moved(self) -> None:
        self._cursor_at_rest = False
        self._follow_cursor()

    def _follow_cursor(self, again: bool = False) -> None:
        self.console.feed.cursor = self.queue.current
        self.case_view.follow(self.queue.current, again)

    def go_back(self) -> None:
        if self.panes.entered:
            self.leave_panes()
        elif not self.panes.display:
            self.zoom_queue(False)
        elif self.selection.marks:
            self.clear_marks()
        elif self.selection.request.only_snoozed:
            self.selection.list_snoozed(False)
        else:
            self.selection.set_filter("")

    def _wake(self, rows: list[Row]) -> None:
        store = self.console.store
        if digests := {row.digest for row in rows} & self.selection.request.snoozes.keys():
            with suppress(ReceiptError):  # It is listed while its agent waits, whatever is stored.
                preferences.wake(store, digests)
                self.selection.set_snoozes(preferences.snoozes(store.home))

    def on_resize(self) -> None:
        self._tallest_panes = 0
        self._share_height()

    def _share_height(self) -> None:
        """The queue gets the lines that it needs, up to its fair share or to what the panes leave over."""
        width, height = self.app.size
        banner = len(banner_lines(self.selection.listing.snapshot, width))
        self._banner.styles.height, self._banner.display = banner, bool(banner)
        room = height - len(self.bars) - SUMMARY_LINES - banner
        share, wanted = room * 2 // 5, max(_LEAST_QUEUE_LINES, self.queue.lines_needed)
        if wanted > share and self._tallest_panes < room - share:
            self._tallest_panes = max(self._tallest_panes, self.panes.lines_needed(width, room))
        lines = min(wanted, max(share, room - self._tallest_panes, _LEAST_QUEUE_LINES))
        self.queue.styles.height = lines if self.panes.display else "1fr"

    def _case_changed(self) -> None:
        self.footer.redraw()
        self._share_height()
        snapshot = self.selection.listing.snapshot
        filled = self.case_view.layout_shown or not self.selection.listing.rows
        if filled and (snapshot.loaded or snapshot.unread) and not self.console.feed.drawn.is_set():
            self.call_after_refresh(self.console.feed.drawn.set)

    def _header_lines(self, width: int) -> list[Line]:
        app = self.console
        return [
            header_line(
                self.selection, app.store, app.signer.identity if app.signer else self._identity, width
            )
        ]

    def _row_line(self, row: Row, width: int) -> Line:
        columns = self._columns.within(width)
        return row_line(row, columns, time.time(), row is self.queue.current, row.key in self.selection.marks)

    def _empty_lines(self) -> list[Line]:
        app = self.console
        return empty_lines(self.selection.listing, str(app.store.inbox), app.keymap.key_of("back"))
