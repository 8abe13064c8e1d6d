"""What the rest of the program asks of storage. tests/storage/test_contract.py holds each backend to it."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Protocol

from receipt_tui.errors import LedgerDamaged
from receipt_tui.storage.entries import Chain, Head, Identity, Kind, LedgerEntry, NewEntry, Versions


class Clock(Protocol):
    def now(self) -> datetime:
        """The time by which decisions are dated and approvals expire."""


class Ledger(Protocol):
    """Entries come oldest first, each checked against its hash.

    To grant or spend: take `versions`, read and judge, then `add_if_unchanged`, and start again if that
    returns None. No lock is held while the caller judges.
    """

    def versions(self, *chains: Chain) -> Versions: ...

    def add_if_unchanged(
        self, new: NewEntry, seen: Versions, until: datetime | None = None
    ) -> LedgerEntry | None:
        """Adds nothing if one of the chains has grown, or if the clock has reached `until`."""

    def note(self, new: NewEntry) -> LedgerEntry:
        """Adds a fact that grants and spends nothing. It refuses `JUDGED_KINDS`."""

    def one_operation(self) -> AbstractContextManager[None]:
        """Makes a short run of reads cheaper. They still see what others add meanwhile."""

    def identity(self) -> Identity: ...

    def address_of(self, location: str) -> tuple[str | None, str]:
        """The agent whose receipt lies there, if this is a fleet, and its path within that agent's inbox."""

    def agent_at(self, location: str) -> str | None:
        """That agent alone."""

    def about(self, digest: str, location: str | None = None) -> list[LedgerEntry]:
        """The entries about a digest. In a fleet, only those of the agent whose receipt lies at `location`."""

    def last_about(self, digest: str, location: str) -> str | None:
        """The id of the latest of those entries that every machine can see."""

    def keyed(self, key: str) -> list[LedgerEntry]: ...

    def last_keyed(self, key: str, kind: Kind) -> LedgerEntry | None: ...

    def at(self, location: str) -> list[LedgerEntry]:
        """At that location: the latest decisions, older approvals that have not expired, and every archiving."""

    def unexpired(self, now: datetime, key: str | None) -> list[LedgerEntry]:
        """The approvals with that key, or with none."""

    def with_ids(self, ids: Collection[str]) -> list[LedgerEntry]: ...

    def newest(self, kind: Kind) -> Iterator[LedgerEntry]:
        """Newest first, read as far as the caller goes."""

    def content(self, digest: str) -> bytes | None: ...

    def damaged(self, cause: str) -> LedgerDamaged:
        """The error to raise, which says how to restore this ledger."""


class Feed(Protocol):
    """Following the ledger as it grows."""

    def catch_up(self) -> None:
        """Takes in what other machines have added. Raises `OutOfTouch`."""

    def head(self) -> Head: ...

    def reaches(self, head: Head) -> bool:
        """Whether the ledger still passes through a head that was noted earlier."""

    def touched_since(self, seq: int) -> list[tuple[str, str | None]]:
        """The digest and location of each later entry about a receipt."""


class Upkeep(Protocol):
    """Making the ledger, proving it whole and backing it up."""

    def create_if_missing(self) -> None: ...

    def require_whole_since(self, seq: int | None = None) -> Head:
        """Refuses a ledger in which an entry was edited or removed, at a cost that doesn't grow with it.

        With `seq`, it also counts the later entries.
        """

    def require_nothing_hidden(self, digest: str, since: int) -> None:
        """Refuses a ledger whose index leaves out an entry that could void an approval. No hash shows that."""

    def everything(self) -> Iterator[LedgerEntry]:
        """In order and unchecked, for the audit."""

    def structural_faults(self) -> list[str]:
        """What the database itself finds wrong."""

    def checkpoint(self) -> Head:
        """A head to keep somewhere safe. In a fleet it holds on every operator's machine."""

    def passed(self, checkpoint: Head) -> bool:
        """Whether everything up to the checkpoint is still there, unchanged."""

    def back_up(self, folder: Path) -> None:
        """The backup ends in an entry that voids its approvals, since they may be used after it is made."""


class OwedCopies(Protocol):
    """The entries whose copies have not reached their receipts yet."""

    def owing(self) -> list[Path]: ...

    def owed_copies(self, path: Path | None = None) -> list[LedgerEntry]: ...

    def settle_copy(self, entry: LedgerEntry) -> None: ...


class Listener(Protocol):
    """One process's wait. A wake-up is a hint that can be lost, so whoever waits also polls."""

    def fileno(self) -> int:
        """Readable after a wake-up, until `clear`."""

    def wait(self, seconds: float) -> None: ...

    def clear(self) -> None: ...

    def wake(self) -> None: ...

    def close(self) -> None: ...


class WakeUps(Protocol):
    """Waking those who wait, and telling whether they are still there."""

    def listen(self, digest: str | None, name: str) -> Listener:
        """It wakes at each new entry about that receipt or, for None, about any receipt."""

    def is_listening(self, digest: str, name: str) -> bool: ...

    def listeners(self) -> Counter[str]:
        """How many live processes wait on each digest."""
