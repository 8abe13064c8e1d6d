"""The gate: an agent waits here, and goes on only with a use of a signed approval. Every error denies."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

from receipt_tui.errors import Answered, Changed, Denied, OutOfTouch, ReceiptError, Rejected, TimedOut
from receipt_tui.gate import holding
from receipt_tui.gate.holding import Ticket, require_as_held, retry_key
from receipt_tui.gate.permits import (
    Coverage,
    Permit,
    covering_now,
    permit_of,
    pin,
    read_pinned,
    record_outcome,
    spend,
    standing_coverage,
    verify,
)
from receipt_tui.receipt.calls import Attempt, Request
from receipt_tui.review.documents import Reference, document_holding
from receipt_tui.review.histories import Histories
from receipt_tui.review.in_step import send
from receipt_tui.storage.entries import STANDING_KEY, TEAM_CHAINS, Chain, NewEntry, Versions, new_id
from receipt_tui.storage.files import stamp_of
from receipt_tui.storage.interfaces import Listener
from receipt_tui.storage.store import Store
from receipt_tui.trust.coverage import Undecided
from receipt_tui.trust.decisions import Hold, Release
from receipt_tui.trust.states import settled_state

__all__ = [
    "Permit",
    "Ticket",
    "Waiter",
    "hold",
    "lack_of_signers",
    "permit_of",
    "pin",
    "record_outcome",
    "verify",
    "wait",
]

# A decision wakes the gate. Polling finds edits to the receipt, standing approvals and lost wake-ups.
_LOOK_SECONDS = 1.0
_RELEASES: dict[type[Denied], str] = {
    Rejected: "rejected",
    Answered: "answered",
    Changed: "changed",
    TimedOut: "timed out",
}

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
        self._store = store
        self._request = subject if isinstance(subject, Request) else None
        call = self._request.call if self._request else None
        self._attempt = attempt or Attempt(editable=bool(call and call.editable))
        self._key = retry_key(store, self._request) if self._request else None
        self._ends = time.monotonic() + timeout
        self._hold_id: str | None = None
        # The same for each try, so that a use whose answer never came back is not spent again.
        self._use_id = new_id()
        self._listener: Listener | None = None
        self._last_look: object = None
        self.ticket = None if isinstance(subject, Request) else subject
        """For a request, set by the first `poll` that has to wait."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def poll(self) -> Permit | None:
        """Spends a use if it can, None if it must go on waiting, `Denied` if the wait is over."""
        permit = self._look(self._spend)
        if permit:
            self._use_id = new_id()
            self.close("covered" if permit.standing else None)
        return permit

    def _spend(self, coverage: Coverage) -> Permit | None:
        hold_id = None if coverage.standing else self._hold_id
        return spend(self._store.ledger, self._store.clock.now(), coverage, hold_id, self._key, self._use_id)

    def wait(self) -> Permit:
        """Blocks until a use is spent. Raises `Rejected`, `Changed`, `TimedOut` or another `ReceiptError`."""
        return self._block(self.poll)

    async def wait_async(self) -> Permit:
        return await self._block_async(self.poll)

    def peek(self) -> bool:
        """Like `poll`, but spends nothing. The caller must still spend a use before it acts."""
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
            assert self._listener
            self._listener.wait(self._pause())
        return found

    async def _block_async(self, look: Callable[[], T | None]) -> T:
        """Looks on the event loop itself, so that no use is spent after the task has been cancelled."""
        import asyncio

        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        while not (found := look()):
            listener = self._listener
            assert listener
            loop.add_reader(listener.fileno(), woken.set)
            timer = loop.call_later(self._pause(), woken.set)
            try:
                await woken.wait()
            finally:
                timer.cancel()
                loop.remove_reader(listener.fileno())
            woken.clear()
            listener.clear()
        return found

    def _look(self, take: Callable[[Coverage], T | None]) -> T | None:
        """Reads and judges with no lock held. `take` returns None when it lost a race for the ledger."""
        try:
            if not self._listener:
                self._start()
            with self._store.ledger.one_operation():
                return self._judge(take)
        except Denied as denial:
            self.close(_RELEASES.get(type(denial), "gave up"))
            raise
        except OutOfTouch:
            if not self._hold_id:
                raise
            self._last_look = None
            return None  # An agent that waits goes on waiting.

    def _judge(self, take: Callable[[Coverage], T | None]) -> T | None:
        while True:
            if self._listener and time.monotonic() >= self._ends:
                trouble = self._store.fleet and self._store.fleet.trouble
                late = f"nobody decided on {self._pinned.reference} in time"
                raise TimedOut(trouble or "; ".join(filter(None, [late, lack_of_signers(self._store)])))
            seen = self._store.ledger.versions(*self._chains())
            if self._nothing_new(seen):
                return None
            if self._take_up_earlier_try():
                continue
            if coverage := self._coverage(seen):
                if taken := take(coverage):
                    return taken
                self._last_look = None
            elif self._hold_id or self._announce(seen):
                return None

    def _start(self) -> None:
        self._store.catch_up()
        fleet = self._store.fleet
        if fleet and self.ticket and (theirs := fleet.ledger.places.mirrored(self.ticket.reference.location)):
            raise Denied(f"it is a receipt of {theirs.agent}'s, and only that login's gate can wait on it")

    def close(self, why: str | None = "gave up") -> None:
        hold_id, listener, self._hold_id, self._listener = self._hold_id, self._listener, None, None
        # A retry notes that it read the rejection, so that the next one is a new request.
        if why and self.ticket and (hold_id or (why == "rejected" and self._key)):
            # If this fails, the agent shows as dead once its listener is closed, which is close enough.
            with suppress(ReceiptError):
                release = Release.model_validate(
                    {"id": new_id(), "at": self._store.clock.now(), "hold_id": hold_id, "why": why}
                )
                self._store.ledger.note(
                    NewEntry(release.id, "release", release.as_json(), self.ticket.digest)
                )
        if listener:
            listener.close()
        self._write_back()

    def _write_back(self) -> None:
        """In a fleet, nobody else can write a decision into a file on this machine."""
        if self._store.fleet and self.ticket:
            from receipt_tui.review.write_back import repair

            repair(self._store, [self.ticket.reference.path])

    @property
    def _pinned(self) -> Ticket:
        assert self.ticket
        return self.ticket

    def _pause(self) -> float:
        return max(0, min(_LOOK_SECONDS, self._ends - time.monotonic()))

    def _chains(self) -> list[Chain]:
        """Everything in the ledger that the verdict depends on."""
        chains = list(TEAM_CHAINS)
        if self._key:
            chains += Chain("key", self._key), Chain("key", STANDING_KEY)
        if self.ticket:
            chains.append(Chain("digest", self.ticket.digest))
        return chains

    def _nothing_new(self, seen: Versions) -> bool:
        """Spares an idle gate from reading the receipt and checking the signatures again."""
        if not self._listener:
            return False
        files = self._pinned.reference.path, self._store.policy_file, self._store.signers_file
        before, self._last_look = self._last_look, (seen, [_stamp_or_none(file) for file in files])
        return before == self._last_look

    def _take_up_earlier_try(self) -> bool:
        if self.ticket or not self._key:
            return False
        self.ticket = self._earlier_try(self._key)
        return self.ticket is not None

    def _coverage(self, seen: Versions) -> Coverage | None:
        request, key = self._request, self._key
        replayable = request and request.call and request.call.call_id
        earlier_use = key and replayable and self._store.ledger.last_keyed(key, "use")
        if earlier_use and earlier_use.id != self._use_id:
            raise Denied("this very call has already been let through once")
        if self.ticket:
            require_as_held(self.ticket)
            with suppress(Undecided):
                document, history = read_pinned(self._store, self.ticket)
                others = tuple(use for use in history.uses if use.id != self._use_id)
                approvals = covering_now(self._store, history._replace(uses=others), self._attempt)
                holding.require_same_state(self.ticket, document)
                return Coverage(self.ticket, self._attempt, approvals, seen)
        return standing_coverage(self._store, request, seen) if request else None

    def _earlier_try(self, key: str) -> Ticket | None:
        """Found in the ledger, not by its name, so an agent can't offer a receipt of its own making."""
        entry = self._store.ledger.last_keyed(key, "hold")
        if not entry or not entry.digest or not entry.location:
            return None
        ticket, history = (
            Ticket(Reference(Path(entry.location)), entry.digest),
            Histories(self._store).of(entry.digest),
        )
        state = settled_state(history, self._store.clock.now())
        # Dismissing a missed call says that it was seen, and doesn't refuse the next try.
        told = state == "dismissed" or any(release.why == "rejected" for release in history.releases)
        replayable = self._request and self._request.call and self._request.call.call_id
        over = (told and not replayable) or state in ("used", "expired")
        # A job that is run again gets a new container. One that still waits elsewhere is another job.
        fleet, path = self._store.fleet, ticket.reference.path
        if fleet and not (over or path.exists()) and history.has_stopped_waiting(self._store.clock.now()):
            fleet.outbox.fetch_back(path)
        document = None if over else document_holding(self._store, ticket.reference.path, ticket.digest)
        return ticket if document and not holding.changed_state(document) else None

    def _announce(self, seen: Versions) -> bool:
        """Records that an agent waits. False when another try of the same call wrote its receipt first."""
        written = holding.hold(self._store, self._request) if self._request and not self.ticket else None
        (reference, digest), now = written or self._pinned, self._store.clock.now()
        deadline = now + timedelta(seconds=self._ends - time.monotonic())
        record = Hold(id=new_id(), at=now, deadline=deadline, live_call=self._request is not None)
        new = NewEntry(record.id, "hold", record.as_json(), digest, reference.location, self._key)
        # The hold wakes its own listener, so a decision that came just before it is not missed.
        self._listener = self._store.wake_ups.listen(digest, record.id)
        if not self._store.ledger.add_if_unchanged(new, seen if written else {}):
            self.close(None)
            holding.withdraw(reference.path)
            return False
        self.ticket, self._hold_id = Ticket(reference, digest), record.id
        send(self._store, reference.path)
        self._write_back()  # Now, so that what it imports doesn't delay the agent later.
        return True


def _stamp_or_none(file: Path) -> int | None:
    with suppress(OSError):
        return stamp_of(file.lstat())
    return None


def hold(store: Store, request: Request) -> Ticket:
    """Writes the request down as a held receipt, for `wait` to take up."""
    ticket = holding.hold(store, request)
    send(store, ticket.reference.path)
    return ticket


def lack_of_signers(store: Store) -> str | None:
    """The wait goes on all the same, since an operator's first decision enrols them."""
    if any(member.active for member in Histories(store).roster.members):
        return None
    return f"nobody can approve it yet, as {store.home} has no signers: run `receipt-tui init`, or open the console"


def wait(store: Store, subject: Ticket | Request, timeout: float, attempt: Attempt | None = None) -> Permit:
    with Waiter(store, subject, timeout, attempt) as waiter:
        return waiter.wait()
