"""What keeps the inbox in step with the world outside it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from receipt_tui.storage.store import Store

_STOP_SECONDS = 15


class SyncNews(NamedTuple):
    source: str
    text: str
    fault: bool = False


Tell = Callable[[SyncNews], object]


class Syncer(Protocol):
    """A fault that a later try may get past is passed to `tell`, and not raised."""

    def once(self, tell: Tell) -> None: ...

    def follow(self, stop: threading.Event, tell: Tell) -> None:
        """Runs in a thread of its own until `stop` is set."""


def syncers(store: Store) -> Sequence[Syncer]:
    from receipt_tui.adapters.boards.board_sync import board_syncs
    from receipt_tui.adapters.fleet_sync import FleetSyncer

    fleet = [FleetSyncer(store)] if store.fleet else []
    return [*fleet, *board_syncs(store)]


@contextmanager
def following(each: Sequence[Syncer], tell: Tell, crashed: Callable[[Exception], object]) -> Iterator[None]:
    """Runs them all until the block ends, and then gives each a moment to finish."""
    stop = threading.Event()

    def follow(syncer: Syncer) -> None:
        try:
            syncer.follow(stop, tell)
        except Exception as error:
            crashed(error)

    threads = [threading.Thread(target=follow, args=[syncer], name="sync", daemon=True) for syncer in each]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(_STOP_SECONDS)
