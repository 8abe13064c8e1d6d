"""The gate: an agent waits here, and goes on only with a use of a signed approval. Every error denies."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

from receipt_tui.errors import Changed, Denied, ReceiptError, Rejected, TimedOut
from receipt_tui.gate.holding import Ticket, hold, require_as_held, retry_key
from receipt_tui.gate.permits import (
    Cover,
    Permit,
    covering_now,
    permit_of,
    pin,
    pinned_history,
    record_outcome,
    spend,
    standing_cover,
    verify,
)
from receipt_tui.receipt.calls import Attempt, Request
from receipt_tui.review.documents import Reference, document_holding
from receipt_tui.review.histories import Histories, utc_now
from receipt_tui.storage.files import stamp_of
from receipt_tui.storage.local.pipes import Bell
from receipt_tui.storage.local.sqlite_ledger import new_id
from receipt_tui.storage.store import Store
from receipt_tui.trust.coverage import Undecided
from receipt_tui.trust.decisions import Hold, Release
from receipt_tui.trust.states import settled_state

__all__ = [
    "Permit",
    "Ticket",
    "Waiter",
    "ask",
    "hold",
    "permit_of",
    "pin",
    "record_outcome",
    "verify",
    "wait",
]

# Decisions ring a bell. This is only for edits to the receipt, and for standing approvals given elsewhere.
_LOOK_SECONDS = 1.0
_RELEASES: dict[type[Denied], str] = {Rejected: "rejected", Changed: "changed", TimedOut: "timed out"}

T = TypeVar("T")


class Waiter:
    """One agent's wait, as a context manager. While it is open, the console shows the agent as waiting.

    Give it a ticket, or a request: that is written as a held receipt, unless an earlier try of the same call
    left one or a standing approval covers it.
    """

    def __init__(
        self, store: Store, subject: Ticket | Request, timeout: float, attempt: Attempt | None = None
    ) -> None:
        store.require_writable()
        self._store, self._attempt = store, attempt or Attempt()
        self._request = subject if isinstance(subject, Request) else None
        self._key = retry_key(store, self._request) if self._request else None
        self._ends = time.monotonic() + timeout
        self._hold_id: str | None = None
        self._bell: Bell | None = None
        self._seen: object = None
        self.ticket = None if isinstance(subject, Request) else subject
        """For a request, set by the first `poll` that has to wait."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def poll(self) -> Permit | None:
        """Spends a use if it can, None if it must go on waiting, `Denied` if the wait is over."""
        permit = self._look(
            lambda cover: spend(self._store, cover, None if cover.standing else self._hold_id, self._key)
        )
        if permit:
            self.close("covered" if permit.standing else None)
        return permit

    def wait(self) -> Permit:
        """Blocks until a use is spent. Raises `Rejected`, `Changed`, `TimedOut` or another `ReceiptError`."""
        return self._block(self.poll)

    async def wait_async(self) -> Permit:
        return await self._block_async(self.poll)

    def peek(self) -> bool:
        """Like `poll`, but spends nothing: for a caller that isn't about to act. It must still claim before it does."""
        covered = bool(self._look(bool))
        if covered:
            self.close("approved")
        return covered

    def watch(self) -> None:
        """Blocks until a use could be spent."""
        self._block(self.peek)

    async def watch_async(self) -> None:
        await self._block_async(self.peek)

    def _block(self, look: Callable[[], T | None]) -> T:
        while not (found := look()):
            assert self._bell
            self._bell.wait(self._pause())
        return found

    async def _block_async(self, look: Callable[[], T | None]) -> T:
        """Looks on the event loop itself, so that no use is spent after the task has been cancelled."""
        import asyncio

        loop, rung = asyncio.get_running_loop(), asyncio.Event()
        while not (found := look()):
            bell = self._bell
            assert bell
            loop.add_reader(bell.fileno(), rung.set)
            timer = loop.call_later(self._pause(), rung.set)
            try:
                await rung.wait()
            finally:
                timer.cancel()
                loop.remove_reader(bell.fileno())
            rung.clear()
            bell.clear()
        return found

    def _look(self, take: Callable[[Cover], T]) -> T | None:
        try:
            if self._bell and time.monotonic() >= self._ends:
                raise TimedOut(f"nobody decided on {self._pinned.reference} in time")
            if self._nothing_new():
                return None
            with self._store.ledger.transaction():
                if cover := self._cover():
                    return take(cover)
                if not self._hold_id:
                    self._announce()
        except Denied as denial:
            self.close(_RELEASES.get(type(denial), "gave up"))
            raise
        return None

    def close(self, why: str | None = "gave up") -> None:
        hold_id, bell, self._hold_id, self._bell = self._hold_id, self._bell, None, None
        # A retry notes that it read the rejection, so that the next one is a new request.
        if why and self.ticket and (hold_id or (why == "rejected" and self._key)):
            release = Release.model_validate(
                {"id": new_id(), "at": utc_now(), "hold_id": hold_id, "why": why}
            )
            with suppress(ReceiptError):  # Without its bell it shows as dead, which is as good.
                self._store.ledger.append(release.id, "release", release.as_json(), digest=self.ticket.digest)
        if bell:
            bell.close()

    @property
    def _pinned(self) -> Ticket:
        assert self.ticket
        return self.ticket

    def _pause(self) -> float:
        return max(0, min(_LOOK_SECONDS, self._ends - time.monotonic()))

    def _nothing_new(self) -> bool:
        """Spares an idle gate the write lock and the signatures."""
        if not self._bell:
            return False
        seen, self._seen = self._seen, None
        with suppress(OSError):
            self._seen = self._store.ledger.head(), stamp_of(self._pinned.reference.path.lstat())
        return seen is not None and seen == self._seen

    def _cover(self) -> Cover | None:
        request, key = self._request, self._key
        if request and key:
            if (
                request.call
                and request.call.call_id
                and any(e.kind == "use" for e in self._store.ledger.keyed(key))
            ):
                raise Denied("this very call has already been let through once")
            self.ticket = self.ticket or self._earlier_try(key)
        if self.ticket:
            require_as_held(self.ticket)
            with suppress(Undecided):
                approvals = covering_now(self._store, pinned_history(self._store, self.ticket), self._attempt)
                return Cover(self.ticket, self._attempt, approvals)
        return standing_cover(self._store, request) if request else None

    def _earlier_try(self, key: str) -> Ticket | None:
        """Found in the ledger, not by its name, so an agent can't offer a receipt of its own making."""
        entry = self._store.ledger.last_keyed(key, "hold")
        if not entry or not entry.digest or not entry.location:
            return None
        ticket, history = (
            Ticket(Reference(Path(entry.location)), entry.digest),
            Histories(self._store).of(entry.digest),
        )
        told = any(release.why == "rejected" for release in history.releases)
        replayable = self._request and self._request.call and self._request.call.call_id
        over = (told and not replayable) or settled_state(history, utc_now()) in ("used", "expired")
        return (
            ticket
            if not over and document_holding(self._store, ticket.reference.path, ticket.digest)
            else None
        )

    def _announce(self) -> None:
        if not self.ticket and self._request:
            self.ticket = hold(self._store, self._request)
        (reference, digest), now = self._pinned, utc_now()
        deadline = now + timedelta(seconds=self._ends - time.monotonic())
        record = Hold(id=new_id(), at=now, deadline=deadline, live_call=self._request is not None)
        self._bell = Bell(self._store.home, digest, record.id)
        self._store.ledger.append(
            record.id, "hold", record.as_json(), digest=digest, location=reference.location, key=self._key
        )
        self._hold_id = record.id


def wait(store: Store, subject: Ticket | Request, timeout: float, attempt: Attempt | None = None) -> Permit:
    with Waiter(store, subject, timeout, attempt) as waiter:
        return waiter.wait()


def ask(store: Store, request: Request, timeout: float) -> Permit:
    """Hold a call and wait for it."""
    return wait(store, request, timeout)
