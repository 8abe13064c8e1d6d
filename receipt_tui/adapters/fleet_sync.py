"""The database's part of `sync`."""

import threading
import time
from contextlib import closing, suppress

from receipt_tui.adapters.syncing import SyncNews, Tell
from receipt_tui.errors import StorageError
from receipt_tui.review.in_step import bring_in_step, report_workspaces, write_back_some
from receipt_tui.storage.entries import new_id
from receipt_tui.storage.store import Store

_SOURCE = "database"
_PROBE_SECONDS = 10


class FleetSyncer:
    def __init__(self, store: Store) -> None:
        self._store = store

    def once(self, tell: Tell) -> None:
        try:
            faults = bring_in_step(self._store, thorough=True)
            report_workspaces(self._store)
        except StorageError as error:
            faults = [str(error)]
        for fault in faults:
            tell(SyncNews(_SOURCE, fault, fault=True))

    def follow(self, stop: threading.Event, tell: Tell) -> None:
        """While something listens, the fleet's own thread sends and mirrors."""
        fleet, told, probe_at = self._store.fleet, None, 0.0
        assert fleet
        with closing(fleet.listen(None, new_id())) as listener:
            while not stop.is_set():
                write_back_some(self._store)
                if time.monotonic() > probe_at:
                    # The fleet's thread meets the same trouble, and tells of it.
                    with suppress(StorageError):
                        report_workspaces(self._store)
                    probe_at = time.monotonic() + _PROBE_SECONDS
                if fleet.trouble != told:
                    told = fleet.trouble
                    tell(SyncNews(_SOURCE, told or "in step again", fault=bool(told)))
                listener.wait(0.5)
