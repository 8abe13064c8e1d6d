"""Follows the queue, and tells each channel what is due."""

import threading
import time
from collections.abc import Callable, Sequence
from math import inf
from typing import NoReturn

from receipt_tui.gate.turns.opening import finish_abandoned
from receipt_tui.queue.following import Follower
from receipt_tui.queue.query import Query
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.shift.channels import Channel
from receipt_tui.shift.notifying import Outlook, announce
from receipt_tui.storage.store import Store

# Lets a file be finished and a burst be gathered before anyone is woken.
_GATHER_SECONDS = 1
_LOOK_SECONDS = 15


class Notifier:
    def __init__(
        self, store: Store, urls: Sequence[str], wanted: Query, overdue: float, warn: Callable[[str], None]
    ) -> None:
        self._channels = [Channel(url, number, str(store.inbox)) for number, url in enumerate(urls, 1)]
        self._store, self._wanted, self._overdue, self._warn = store, wanted, overdue, warn
        store.require_writable()

    def announce(self, snapshot: Snapshot) -> Outlook:
        store, rows, outlooks = self._store, snapshot.view(self._wanted).rows, []
        for channel in self._channels:
            outlooks.append(
                announce(store.home, f"{store.inbox}\0{channel.url}", rows, self._overdue, channel.send)
            )
            if not outlooks[-1].sent:
                self._warn(f"{channel.name} did not take the message; it will be sent again")
        return Outlook(all(each.sent for each in outlooks), min(each.next_due for each in outlooks))

    def follow(self) -> NoReturn:
        store, changed, crashes = self._store, threading.Event(), list[Exception]()
        finish_abandoned(store)
        follower = Follower(store, lambda _: changed.set(), crashes.append, lambda: finish_abandoned(store))
        follower.start()
        longest_pause, next_due = min(_LOOK_SECONDS, max(self._overdue, _GATHER_SECONDS)), inf
        try:
            while not crashes:
                if changed.wait(min(longest_pause, next_due - time.time())):
                    time.sleep(_GATHER_SECONDS)
                changed.clear()
                snapshot, next_due = follower.snapshot, inf
                if snapshot.error:
                    self._warn(snapshot.error)
                if snapshot.loaded and not snapshot.unread:
                    next_due = self.announce(snapshot).next_due
            raise crashes[0]
        finally:
            follower.stop()
