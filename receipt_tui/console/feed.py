"""From snapshots to what the screen lists. Whatever costs time per row happens in this thread."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from receipt_tui.console.arrangement import Arrangement, Grouping, arrange, what_became_of
from receipt_tui.console.first_screen import FirstScreen, Prefetch
from receipt_tui.console.news import News, NewsTracker
from receipt_tui.queue.query import Haystack, Query
from receipt_tui.queue.rows import Row
from receipt_tui.queue.snapshot import Snapshot, position_of
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.console.board_watch import BoardWatch
    from receipt_tui.queue.following import Follower

_CHUNK = 1_000
_SCREENFUL = 100
# Less urgent work waits this long after a delivery, so that it is drawn first.
_PAINT_SECONDS = 0.03
_FIRST_SCREEN_SECONDS = 1
_DEAD_AGENT_SECONDS = 3


class ListingRequest(NamedTuple):
    """What the operator wants listed."""

    query: Query = Query()
    snoozes: Mapping[str, float] = {}
    only_snoozed: bool = False
    grouping: Grouping = "risk"


class Listing(NamedTuple):
    snapshot: Snapshot = Snapshot()
    request: ListingRequest = ListingRequest()
    arranged: Arrangement = Arrangement()
    hidden_high: int = 0
    snoozed: Sequence[Row] = ()
    complete: bool = True
    """False for the first screenful of a long search."""
    cursor: Row | None = None
    """Where the cursor was when this was made."""
    cursor_now: Row | None = None
    """What has become of that row, whether it is listed or not."""

    @property
    def rows(self) -> Sequence[Row]:
        return self.arranged.rows


class _Candidates:
    def __init__(self, rows: Sequence[Row] = (), snoozed: Sequence[Row] = ()) -> None:
        self.rows, self.snoozed = rows, snoozed

    @cached_property
    def chunks(self) -> list[Haystack]:
        return [Haystack(self.rows[start : start + _CHUNK]) for start in range(0, len(self.rows), _CHUNK)]


Delivery = Listing | News | FirstScreen | Exception


class Feed:
    """Follows the inbox while it is open. A newer snapshot or request replaces one that still waits."""

    def __init__(self, store: Store, first: Prefetch | None = None) -> None:
        self.cursor: Row | None = None
        self.drawn = threading.Event()
        """The console sets it once its first panes are on the screen."""
        self._snapshot, self._request, self._last = Snapshot(), ListingRequest(), Listing()
        self._searched, self._candidates = (self._snapshot, self._request), _Candidates()
        self._crash: Exception | None = None
        self._due, self._stopped = threading.Event(), threading.Event()
        self._store, self._first = store, first
        self._early_screens: Iterator[FirstScreen] = first.screens() if first else iter(())
        self._replacing = threading.Lock()
        self._follower: Follower | None = None
        self._boards: BoardWatch | None = None
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        if not self._first:
            self._follow_inbox()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self.drawn.set()
        self._due.set()
        with self._starting:
            if self._follower:
                self._follower.stop()
            if self._boards:
                self._boards.stop()

    def first_screen(self) -> tuple[FirstScreen, Listing] | None:
        """Waits for what another process is working out, if one is. Call it once, before `connect`."""
        if not (first := next(self._early_screens, None)):
            return None
        self._snapshot = first.snapshot
        listing = self._list(first.snapshot, self._request, lambda _: None)
        return (first, listing) if listing else None

    def connect(self, deliver: Callable[[Delivery], object]) -> None:
        """`deliver` is called from the feed's thread."""
        self._due.set()
        threading.Thread(target=self._run, args=(deliver,), name="feed", daemon=True).start()
        threading.Thread(target=self._take_early_screens, args=(deliver,), name="early", daemon=True).start()

    def ask(self, request: ListingRequest) -> None:
        self._request = request
        self._due.set()

    def _follow_inbox(self) -> None:
        from receipt_tui.queue.following import Follower

        with self._starting:
            if not self._stopped.is_set():
                self._follower = Follower(self._store, self._take_snapshot, self._take_crash)
                self._follower.start()
                threading.Thread(target=self._finish_abandoned_turns, name="turns", daemon=True).start()
                if self._store.settings.boards and not self._store.read_only:
                    from receipt_tui.console.board_watch import BoardWatch

                    self._boards = BoardWatch(self._store, self.drawn, self._due.set, self._take_crash)

    def _with_board_faults(self, snapshot: Snapshot) -> Snapshot:
        faults = [fault for fault in list(self._boards.faults.values()) if fault] if self._boards else []
        if not faults or snapshot.error:
            return snapshot
        return snapshot._replace(error="; ".join(faults))

    def _finish_abandoned_turns(self) -> None:
        """An agent that dies can't write its turn's receipt, so the console does."""
        self.drawn.wait()
        from receipt_tui.gate.turns.opening import finish_abandoned

        while not self._stopped.is_set():
            finish_abandoned(self._store)
            self._stopped.wait(_DEAD_AGENT_SECONDS)

    def _take_early_screens(self, deliver: Callable[[Delivery], object]) -> None:
        for screen in self._early_screens:
            with self._replacing:
                if self._first:  # Otherwise the follower has overtaken it.
                    deliver(screen)
                    self._snapshot = screen.snapshot
                    self._due.set()

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        with self._replacing:
            if self._first and self._snapshot.rows and _is_behind(snapshot, self._snapshot):
                return  # The follower has not yet caught up with the first screen.
            self._snapshot, self._first = snapshot, None
        self._due.set()
        if snapshot.rows and (snapshot.loaded or snapshot.unread):
            # The first screen is drawn sooner if this thread waits before it reads on and starts the watch.
            self.drawn.wait(_FIRST_SCREEN_SECONDS)
            self.drawn.set()

    def _take_crash(self, error: Exception) -> None:
        self._crash = error
        self._due.set()

    def _run(self, deliver: Callable[[Delivery], object]) -> None:
        tracker = NewsTracker()
        try:
            if self._first:
                self.drawn.wait(_FIRST_SCREEN_SECONDS if self._snapshot.rows else 0)
                self._follow_inbox()
            while self._due.wait() and not self._stopped.is_set():
                self._due.clear()
                if self._crash:
                    raise self._crash
                snapshot = self._snapshot
                if listing := self._list(snapshot, self._request, deliver):
                    listing = listing._replace(snapshot=self._with_board_faults(snapshot))
                    self._last = listing
                    deliver(listing)
                    self._due.wait(_PAINT_SECONDS)
                if news := tracker.since_last(snapshot):
                    deliver(news)
        except Exception as error:
            deliver(error)

    def _list(
        self, snapshot: Snapshot, request: ListingRequest, deliver: Callable[[Listing], object]
    ) -> Listing | None:
        """Returns None when the operator has changed the request in the meantime."""
        if snapshot is not self._searched[0] or not _same_candidates(request, self._searched[1]):
            self._searched, self._candidates = (snapshot, request), _candidates(snapshot, request)
        snoozed = self._candidates.snoozed
        rows = self._search(snapshot, request, deliver) if request.query.terms else self._candidates.rows
        if rows is None:
            return None
        accounted_for = _high(rows) + (0 if request.only_snoozed else _high(snoozed))
        hidden_high = _high(snapshot.rows) - accounted_for
        arranged, cursor = arrange(rows, request.grouping), self.cursor
        cursor_now = _follow(cursor, snapshot.rows)
        return Listing(snapshot, request, arranged, hidden_high, snoozed, True, cursor, cursor_now)

    def _search(
        self, snapshot: Snapshot, request: ListingRequest, deliver: Callable[[Listing], object]
    ) -> list[Row] | None:
        last, snoozed = self._last, self._candidates.snoozed
        rows: list[Row] = []
        preview_due = request.query != last.request.query and request.grouping == "risk"
        for chunk in self._candidates.chunks:
            if request is not self._request:
                return None
            if preview_due and len(rows) >= _SCREENFUL:
                preview_due = False
                first = arrange(rows.copy(), request.grouping)
                deliver(Listing(snapshot, request, first, last.hidden_high, snoozed, False))
                self._due.wait(_PAINT_SECONDS)
            rows += request.query.select(chunk)
        return rows


def _is_behind(new: Snapshot, old: Snapshot) -> bool:
    return not (new.loaded or new.error) and (old.loaded or not new.unread or new.unread > old.unread)


def is_snoozed(row: Row, request: ListingRequest) -> bool:
    return row.digest in request.snoozes and row.is_open and not row.waiting


def _high(rows: Sequence[Row]) -> int:
    return Snapshot(rows).needs_you_count("high")


def _candidates(snapshot: Snapshot, request: ListingRequest) -> _Candidates:
    rows = snapshot.rows if request.query.reaches_settled else snapshot.rows[: snapshot.open_count()]
    snoozes = request.snoozes
    asleep = [row for row in rows if row.digest in snoozes and is_snoozed(row, request)] if snoozes else []
    if request.only_snoozed:
        rows = asleep
    elif asleep:
        rows = list(rows)
        for row in reversed(asleep):
            del rows[position_of(rows, row)]
    return _Candidates(rows, asleep)


def _same_candidates(new: ListingRequest, old: ListingRequest) -> bool:
    return new.query.reaches_settled == old.query.reaches_settled and new._replace(query=old.query) == old


def _follow(cursor: Row | None, rows: Sequence[Row]) -> Row | None:
    return what_became_of([cursor], rows)[0] if cursor else None
