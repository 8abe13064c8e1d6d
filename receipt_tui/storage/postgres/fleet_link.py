"""A home's place in a fleet. While anything here waits, a thread keeps the replica in step with the database."""

import select
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from receipt_tui.errors import ReceiptError
from receipt_tui.storage.clock import server_clock
from receipt_tui.storage.inbox.own_files import make_own_folder
from receipt_tui.storage.local.pipes import PipeListener, PipeWakeUps
from receipt_tui.storage.postgres.fleet_ledger import FleetLedger
from receipt_tui.storage.postgres.membership import Membership
from receipt_tui.storage.postgres.wire import LEASE_SECONDS

if TYPE_CHECKING:
    from receipt_tui.storage.postgres.mirror import Mirror
    from receipt_tui.storage.postgres.outbox import Outbox

# A notification is only a hint, and a pooler delivers none.
_GATE_POLL_SECONDS = 1.0
_CONSOLE_POLL_SECONDS = 0.4
_LEAST_POLL_SECONDS = 0.01
_RENEWAL_SECONDS = LEASE_SECONDS / 3
_PATROL_SECONDS = 5
_GAP_PER_COST = 50
_RESTORE_GAP_PER_COST = 600
"""It looks at every mirrored file, even in a console that is idle."""

T = TypeVar("T")


class Fleet:
    """It is also the fleet's `WakeUps`: the local pipes, and the leases of agents on other machines."""

    def __init__(
        self, url: str, membership: Membership, home: Path, inbox: Path, archive: Path, read_only: bool
    ) -> None:
        self.membership, self._home = membership, home
        self.ledger = FleetLedger(
            url, membership.replica_folder(home, inbox), inbox, archive, membership, server_clock(url)
        )
        self._pipes = PipeWakeUps(self.ledger.folder)
        self._waiting: dict[str, str | None] = {}
        self._changing = threading.Lock()
        self._thread: threading.Thread | None = None
        self._due: dict[str, float] = {}
        self._unsent: list[str] = []
        self._locked_out: list[str] = []
        self._sends_files = not read_only
        self.trouble: str | None = None
        """Why this home is out of step, while something here waits."""

    @cached_property
    def outbox(self) -> "Outbox":
        from receipt_tui.storage.postgres.outbox import Outbox

        return Outbox(self.ledger, self._home)

    @cached_property
    def mirror(self) -> "Mirror":
        from receipt_tui.storage.postgres.mirror import Mirror

        return Mirror(self.ledger, self._home)

    def exchange(self, thorough: bool = False) -> list[str]:
        """Brings the inbox in step, both ways. Says what went wrong with single files."""
        self.ledger.catch_up()
        faults = self.outbox.send_all(self.outbox.changed()) if self._sends_files else []
        if self.membership.operator:
            make_own_folder(self.ledger.inbox, self.ledger.inbox)
            if thorough:
                self.mirror.restore_missing()
            faults += self.mirror.update(patience=600)
        return faults

    def listen(self, digest: str | None, name: str) -> PipeListener:
        if not digest and self.membership.operator:
            make_own_folder(self.ledger.inbox, self.ledger.inbox)
        listener = self._pipes.listen(digest, name)
        listener.on_close = lambda: self._leave(name)
        with self._changing:
            self._waiting[name] = digest
            if not digest:
                self.ledger.hints.wake()
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._follow, name="fleet", daemon=True)
                self._thread.start()
        return listener

    def _leave(self, name: str) -> None:
        with self._changing:
            self._waiting.pop(name, None)

    def is_listening(self, digest: str, name: str) -> bool:
        leased = "SELECT 1 FROM leases WHERE digest = ? AND hold = ?"
        return self._pipes.is_listening(digest, name) or bool(
            self.ledger.database.query(leased, digest, name)
        )

    def listeners(self) -> Counter[str]:
        elsewhere: Counter[str] = Counter(
            digest for (digest,) in self.ledger.database.query("SELECT digest FROM leases")
        )
        return self._pipes.listeners() | elsewhere

    def _follow(self) -> None:
        hints = self.ledger.hints
        # A hold comes with its first lease, and a console that has just started has better things to do.
        self._due = dict.fromkeys(["renew", "restore"], time.monotonic() + _RENEWAL_SECONDS)
        while waiting := self._still_waiting():
            started, watches_all, socket = time.monotonic(), None in waiting.values(), None
            try:
                socket = self._step([name for name, digest in waiting.items() if digest], watches_all)
            except ReceiptError as error:
                self._report(str(error))
            except Exception as error:  # The queue would otherwise go stale without a word.
                self._report_bug(error)
            poller = select.poll()
            for descriptor in (hints.fileno(), *([socket] if socket else [])):
                poller.register(descriptor, select.POLLIN)
            pause = _RENEWAL_SECONDS if socket else _GATE_POLL_SECONDS
            poller.poll(1000 * (_CONSOLE_POLL_SECONDS if watches_all else pause))
            # Anybody may notify, and a failing server must not be met with a flood of new connections.
            least = _CONSOLE_POLL_SECONDS if self.trouble else _LEAST_POLL_SECONDS
            time.sleep(max(0, started + least - time.monotonic()))
            hints.clear()

    def _still_waiting(self) -> dict[str, str | None]:
        with self._changing:
            if not self._waiting:
                self._thread = None
            return dict(self._waiting)

    def _step(self, holds: list[str], watches_all: bool) -> int | None:
        """Returns the socket on which a notification would come."""
        ledger, server, faults = self.ledger, self.ledger.server, []
        if not ledger.news:
            ledger.catch_up()
        assert ledger.news
        socket = server.connection.listen(ledger.news.channel) if holds else None
        ledger.catch_up()
        if holds:
            self.outbox.send_lost()
            self._every(_RENEWAL_SECONDS, "renew", lambda: server.renew(ledger.places.own_agent, holds))
        if watches_all:
            faults = self._tend_inbox()
        self._report(faults[0] if faults else None)
        return socket

    def _tend_inbox(self) -> list[str]:
        if self._sends_files and (changed := self._every(1, "scan", self.outbox.changed)) is not None:
            self._unsent = self.outbox.send_all(changed)
        if not self.membership.operator:
            return self._unsent
        self._every(60, "restore", self.mirror.restore_missing, _RESTORE_GAP_PER_COST)
        if (locked_out := self._every(_PATROL_SECONDS, "patrol", self.ledger.server.patrol)) is not None:
            self._locked_out = locked_out
        return self._unsent + self.mirror.update(patience=0) + self._locked_out

    def _every(
        self, seconds: float, name: str, work: Callable[[], T], gap_per_cost: int = _GAP_PER_COST
    ) -> T | None:
        """More seldom for work that has been costly."""
        if time.monotonic() < self._due.get(name, 0):
            return None
        before, result = time.thread_time(), work()
        self._due[name] = time.monotonic() + max(seconds, (time.thread_time() - before) * gap_per_cost)
        return result

    def _report_bug(self, error: Exception) -> None:
        from receipt_tui.storage.debug_log import log_bug

        trouble = f"an internal error ({type(error).__name__}) while following the database: see debug.log in the home"
        if trouble != self.trouble:
            log_bug(error, self._home)
        self._report(trouble)

    def _report(self, trouble: str | None) -> None:
        if trouble != self.trouble:
            self.trouble = trouble
            self._pipes.wake("")


join = lru_cache(maxsize=8)(Fleet)
"""The stores of one process share a connection and a thread."""
