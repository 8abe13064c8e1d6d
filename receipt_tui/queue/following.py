"""Keeping a queue live, from a thread of its own."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from receipt_tui.errors import ReceiptError, StorageError
from receipt_tui.queue.inbox_notices import InboxNotices
from receipt_tui.queue.queue import Queue
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.review.in_step import write_back_some
from receipt_tui.storage.entries import new_id
from receipt_tui.storage.inbox.scan import counts_as_receipt
from receipt_tui.storage.inbox.watch import Watch
from receipt_tui.storage.interfaces import Listener
from receipt_tui.storage.local.pipes import PipeListener
from receipt_tui.storage.store import Store

_TICK_SECONDS = 1.0
_PROGRESS_SECONDS = 0.15
_EVENT_DELAY_SECONDS = 0.12
_SAVE_SECONDS = 30
_LEAST_SCAN_GAP = 2.0
# Scans are spaced by their own cost: they are rare while file events arrive, more frequent once a scan has
# found a change that raised no event, and most frequent when folders have changed.
_ROUTINE_GAP_PER_COST = 600
_EVENTLESS_GAP_PER_COST = 30
_PROMPTED_GAP_PER_COST = 4


class Follower:
    """Calls `publish` from its thread with each new snapshot, and `crashed` if that thread ends on a bug."""

    def __init__(
        self,
        store: Store,
        publish: Callable[[Snapshot], None],
        crashed: Callable[[Exception], None] | None = None,
        before_looking: Callable[[], None] = lambda: None,
    ) -> None:
        self._before_looking = before_looking
        self.snapshot = Snapshot()
        self._store, self._publish, self._crashed = store, publish, crashed
        self._queue = Queue(store)
        self._notices = InboxNotices(store)
        self._hints: SimpleQueue[str] = SimpleQueue()
        self._listener = _listener_for(store)
        self._watch: Watch | None = None
        self._watched: dict[str, int] = {}
        self._stopping = self._events_missed = self._scan_wanted = False
        self._scan_cost = 0.0
        self._scanned_at = self._saved_at = self._published_at = float("-inf")
        self._published: object = None
        self._thread = threading.Thread(target=self._run, name="queue", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Saves the index. Don't call it from `publish`."""
        if self._stopping:
            return
        self._stopping = True
        self._listener.wake()
        if self._thread.is_alive():
            self._thread.join()
        self._listener.close()

    def _run(self) -> None:
        try:
            while not self._stopping:
                try:
                    self._step()
                    pause = 0.0 if self._queue.backlog else _TICK_SECONDS
                    if self._queue.probes.under_way or self.snapshot.connecting:
                        pause = min(pause, _PROGRESS_SECONDS)
                    if self._scan_wanted:
                        pause = min(pause, self._next_scan() - time.monotonic())
                except ReceiptError as error:
                    self._announce(str(error))
                    pause = _TICK_SECONDS
                self._listener.wait(pause)
            self._queue.save()
        except Exception as error:
            if not self._crashed:
                raise
            self._crashed(error)
        finally:
            self._queue.close()
            if self._watch:
                self._watch.stop()

    def _step(self) -> None:
        queue = self._queue
        if queue.open():
            self._announce()
        self._before_looking()
        queue.read_now(self._hinted_files())
        queue.follow_ledger()
        if self._store.fleet:
            write_back_some(self._store)
        queue.look_in_on_agents()
        if scanned := time.monotonic() >= self._next_scan():
            self._scan()
        if queue.backlog:
            queue.read_some()
        else:
            queue.probes.apply(queue.table)
        queue.settle()
        if not queue.backlog or time.monotonic() > self._published_at + _PROGRESS_SECONDS:
            self._announce()
        if not queue.backlog:  # It looks at every row, so the news goes out first.
            queue.probes.start_next(queue.table)
        if scanned and queue.last_scan.folders != self._watched:
            self._watch_anew(queue.last_scan.folders)
        if not queue.backlog and time.monotonic() > self._saved_at + _SAVE_SECONDS:
            queue.save()
            queue.repair()
            self._saved_at = time.monotonic()

    def _announce(self, error: str | None = None) -> None:
        fleet = self._store.fleet
        error = error or (fleet.trouble if fleet else None)
        connecting, notice = bool(fleet and not fleet.ledger.news and not error), self._notices.current()
        summary = self._queue.summary(), error, notice, connecting
        if summary != self._published:
            self._published, self._published_at = summary, time.monotonic()
            self.snapshot = self._queue.snapshot(error)._replace(notice=notice, connecting=connecting)
            self._publish(self.snapshot)

    def _next_scan(self) -> float:
        if self._scan_wanted:
            return self._scanned_at + self._scan_cost * _PROMPTED_GAP_PER_COST
        eventless = self._events_missed or not (self._watch and self._watch.alive)
        gap = self._scan_cost * (_EVENTLESS_GAP_PER_COST if eventless else _ROUTINE_GAP_PER_COST)
        return self._scanned_at + max(_LEAST_SCAN_GAP, gap)

    def _scan(self) -> None:
        routine = self.snapshot.loaded and not self._scan_wanted
        self._scan_wanted, started = False, time.thread_time()
        news = self._queue.scan()
        self._events_missed |= routine and bool(news) and not news <= self._hinted_soon()
        self._scanned_at, self._scan_cost = time.monotonic(), time.thread_time() - started
        if not self._queue.last_scan.folders:
            self._scan_cost = 0  # The inbox is missing, and no event will say when it is back.

    def _watch_anew(self, folders: dict[str, int]) -> None:
        if self._watch:
            self._watch.stop()
        paths = [self._store.inbox / folder for folder in folders]
        self._watched = dict(folders)
        self._watch = Watch(paths, self._hint, started=self._want_scan) if paths else None

    def _hinted_soon(self) -> set[str]:
        """Events come a little after the change, so a scan can overtake them."""
        time.sleep(_EVENT_DELAY_SECONDS)
        files = self._hinted_files()
        self._queue.mark(files)
        return set(files)

    def _hint(self, paths: list[str]) -> None:
        for path in paths:
            self._hints.put(path)
        self._listener.wake()

    def _want_scan(self) -> None:
        """A change between a scan and the start of its watch raises no event, so another scan is due."""
        self._scan_wanted = True
        self._listener.wake()

    def _hinted_files(self) -> list[str]:
        files: dict[str, None] = {}
        inbox = str(self._store.inbox)
        with suppress(Empty):
            while True:
                path = self._hints.get_nowait()
                name = path.removeprefix(inbox).lstrip(os.sep)
                if name in self._watched:
                    # A folder that is made anew can get its old inode back, but not its old watch.
                    self._watched[name], self._scan_wanted = 0, True
                elif os.path.isdir(path) and not os.path.islink(path):
                    self._scan_wanted = True
                elif counts_as_receipt(name):
                    files[name] = None
        return list(files)


def _listener_for(store: Store) -> Listener:
    if not store.read_only or store.home.is_dir():
        with suppress(StorageError):
            return store.wake_ups.listen(None, new_id())
    return PipeListener()
