"""The ledger in a SQLite file: one append-only hash chain. storage/interfaces.py describes its methods."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from receipt_tui.errors import LedgerDamaged
from receipt_tui.storage.entries import (
    RESTORE_KEY,
    TEAM_CHAINS,
    Chain,
    Head,
    Identity,
    Kind,
    LedgerEntry,
    NewEntry,
    Versions,
    as_stored,
    plain_entry,
    require_unjudged,
)
from receipt_tui.storage.local.database import Database
from receipt_tui.storage.local.pipes import PipeWakeUps

if TYPE_CHECKING:
    from receipt_tui.storage.interfaces import Clock

_RECENT = 20
_EXPIRY = "json_extract(body, '$.expires_at')"
_PAGE = 2_000
_SELECT = "SELECT e.*, (SELECT hash FROM entries WHERE seq = e.seq - 1) FROM entries e WHERE"


def _to_the_second(moment: datetime) -> str:
    """Sorts before every stored time within that second."""
    return moment.astimezone(UTC).isoformat()[:19]


@lru_cache(maxsize=256)  # Reading a file finds its decision three times: by id, by digest and by place.
def _is_intact(entry: LedgerEntry) -> bool:
    return entry.hash == entry.expected_hash()


@cache
def _found_by_both_indexes(columns: tuple[str, ...], twinned: bool) -> str:
    """SQL for two lists of each chain's entries after ?1: those that an index finds, and those that its twin finds."""
    lists = (
        f"(SELECT json_group_array(seq) FROM entries {way} WHERE {by} = ?{number} AND seq > ?1)"
        for number, by in enumerate(columns, 2)
        # Format 1 has no twins, so there the entries themselves are read.
        for way in (f"INDEXED BY by_{by}_twin" if twinned else "NOT INDEXED", f"INDEXED BY by_{by}")
    )
    return f"SELECT {', '.join(lists)}"


@cache
def _tips_of(columns: tuple[str, ...]) -> str:
    tips = (f"(SELECT coalesce(max(seq), 0) FROM entries WHERE {by} = ?)" for by in columns)
    return f"SELECT {', '.join(tips)}"


class SqliteLedger:
    def __init__(self, home: Path, inbox: Path, clock: "Clock", more_tables: str = "") -> None:
        self._database, self._wake_ups = Database(home, more_tables), PipeWakeUps(home)
        self.inbox, self._clock = inbox, clock
        self._query = self._database.query
        self.path, self.signers_file = self._database.path, self._database.signers_file
        self.close = self._database.close

    def damaged(self, cause: str) -> LedgerDamaged:
        return self._database.damaged(cause)

    def one_operation(self) -> AbstractContextManager[None]:
        return self._database.one_operation()

    def create_if_missing(self) -> None:
        self._database.create_if_missing()

    def identity(self) -> Identity:
        """The first entry has a random id, so its hash tells this ledger from any other."""
        first = "SELECT substr(hash, 1, 32), (SELECT {}) FROM entries WHERE seq = 1"
        if self._database.format > 1:
            found = self._database.query_once(first.format("last_seq FROM format_1"))
        else:
            found = self._query(first.format("coalesce(max(seq), 0) FROM entries"))
        return Identity(*found[0]) if found else Identity("", 0)

    def address_of(self, location: str) -> tuple[str | None, str]:
        return None, as_stored(os.path.relpath(location, self.inbox))

    def agent_at(self, location: str) -> str | None:
        return None

    def catch_up(self) -> None:
        """There is nothing to take in, since every process reads the same file."""

    def checkpoint(self) -> Head:
        return self.head()

    def passed(self, checkpoint: Head) -> bool:
        return self.reaches(checkpoint)

    def versions(self, *chains: Chain) -> Versions:
        if not chains:
            return {}
        columns, values = zip(*chains, strict=True)
        found = self._query(_tips_of(columns), *values)
        return dict(zip(chains, found[0], strict=True)) if found else dict.fromkeys(chains, 0)

    def add_if_unchanged(
        self, new: NewEntry, seen: Versions, until: datetime | None = None
    ) -> LedgerEntry | None:
        with self._database.transaction():
            if self.versions(*seen) != seen or (until and self._clock.now() >= until):
                return None
            entry = self._insert(new)
        return self._announced(entry)

    def note(self, new: NewEntry) -> LedgerEntry:
        require_unjudged(new)
        with self._database.transaction():
            entry = self._insert(new)
        return self._announced(entry)

    def _insert(self, new: NewEntry) -> LedgerEntry:
        head, location = self.require_whole_since(), new.location and as_stored(new.location)
        fields = new.id, new.kind, new.digest, location, new.key, new.body, new.signature, new.span
        entry = LedgerEntry(head.seq + 1, *fields, "", head.hash or None)
        entry = entry._replace(hash=entry.expected_hash())
        self._query("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *entry[:-1])
        if new.content is not None:
            self._query("INSERT OR IGNORE INTO contents VALUES (?, ?)", new.digest, new.content)
        if new.span and new.copy_to:
            self._query("INSERT INTO uncopied VALUES (?, ?)", entry.seq, os.fsencode(new.copy_to))
        return entry

    def _announced(self, entry: LedgerEntry) -> LedgerEntry:
        if entry.digest:
            self._wake_ups.wake(entry.digest)
        return entry

    def back_up(self, folder: Path) -> None:
        copy = SqliteLedger(folder, self.inbox, self._clock)
        self._database.copy_to(copy.path)
        copy.note(plain_entry("restore", self._clock.now(), {}, RESTORE_KEY))
        copy.close()

    def head(self) -> Head:
        last = self._query("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1")
        return Head(*last[0]) if last else Head(0, "")

    def reaches(self, head: Head) -> bool:
        return not head.seq or self._query("SELECT hash FROM entries WHERE seq = ?", head.seq) == [
            (head.hash,)
        ]

    def require_whole_since(self, seq: int | None = None) -> Head:
        found = self._query(
            "SELECT (SELECT seq FROM sqlite_sequence WHERE name = 'entries'), (SELECT max(seq) FROM entries), "
            "(SELECT hash FROM entries ORDER BY seq DESC LIMIT 1), "
            "(SELECT count(*) FROM entries WHERE seq > ?), (SELECT seq FROM altered LIMIT 1)",
            seq,
        )
        issued, last, last_hash, later, altered = found[0] if found else (None, None, None, 0, None)
        if altered is not None:
            raise self.damaged(f"entry {altered} has been edited or removed")
        if issued != last or (seq is not None and later != (last or 0) - seq):
            raise self.damaged("entries have been removed")
        return Head(last or 0, last_hash or "")

    def require_nothing_hidden(self, digest: str, since: int) -> None:
        columns, values = zip(Chain("digest", digest), *TEAM_CHAINS, strict=True)
        for found in self._query(_found_by_both_indexes(columns, self._database.format > 1), since, *values):
            for one, other in zip(found[::2], found[1::2], strict=True):
                if one != other and (hidden := set(json.loads(one)) ^ set(json.loads(other))):
                    raise self.damaged(f"an index has lost entry {min(hidden)}")

    def about(self, digest: str, location: str | None = None) -> list[LedgerEntry]:
        return self._checked("digest = ?", digest)

    def last_about(self, digest: str, location: str) -> str | None:
        return next(
            (entry.id for entry in reversed(self.about(digest, location)) if self._is_shared(entry)), None
        )

    def _is_shared(self, entry: LedgerEntry) -> bool:
        return True

    def at(self, location: str) -> list[LedgerEntry]:
        here = "location = ?1 AND kind IN ('decision', 'archive')"
        # Not `seq IN (...)`, for which SQLite would build a table each time.
        oldest = f"SELECT seq FROM entries WHERE {here} ORDER BY seq DESC LIMIT 1 OFFSET {_RECENT - 1}"
        condition = f"{here} AND (seq >= coalesce(({oldest}), 0) OR kind = 'archive' OR {_EXPIRY} >= ?2)"
        return self._checked(condition, as_stored(location), _to_the_second(self._clock.now()))

    def keyed(self, key: str) -> list[LedgerEntry]:
        return self._checked("key = ?", key)

    def last_keyed(self, key: str, kind: Kind) -> LedgerEntry | None:
        # Without the `+`, SQLite plans the query anew each time, in case the index on decisions fits that kind.
        found = self._checked("seq = (SELECT max(seq) FROM entries WHERE key = ? AND +kind = ?)", key, kind)
        return found[0] if found else None

    def unexpired(self, now: datetime, key: str | None) -> list[LedgerEntry]:
        found = f"SELECT seq FROM entries INDEXED BY by_expiry WHERE kind = 'decision' AND key IS ? AND {_EXPIRY} >= ?"
        return self._checked(f"seq IN ({found})", key, _to_the_second(now))

    def with_ids(self, ids: Collection[str]) -> list[LedgerEntry]:
        if (
            len(ids) == 1
        ):  # Most decided files have one copy. This spares SQLite a temporary table and a sort.
            return self._checked("id = ?", *ids)
        return self._checked("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids))) if ids else []

    def newest(self, kind: Kind) -> Iterator[LedgerEntry]:
        before = self.head().seq + 1
        while page := self._checked("kind = ? AND seq < ?", kind, before, order="DESC LIMIT 200"):
            yield from page
            before = page[-1].seq

    def newest_keyed(self, key: str) -> Iterator[LedgerEntry]:
        """Newest first. Most callers want only the last few, so the pages start small."""
        before, size = 2**63 - 1, 4
        while page := self._checked("key = ? AND seq < ?", key, before, order=f"DESC LIMIT {size}"):
            yield from page
            before, size = page[-1].seq, min(size * 4, _PAGE)

    def everything(self) -> Iterator[LedgerEntry]:
        after = -(2**63)
        while page := self._query(f"{_SELECT} seq > ? ORDER BY seq LIMIT {_PAGE}", after):
            yield from map(LedgerEntry._make, page)
            after = page[-1][0]

    def structural_faults(self) -> list[str]:
        return [fault for (fault,) in self._query("PRAGMA integrity_check") if fault != "ok"]

    def touched_since(self, seq: int) -> list[tuple[str, str | None]]:
        return self._query(
            "SELECT digest, location FROM entries NOT INDEXED WHERE seq > ? AND digest IS NOT NULL", seq
        )

    def content(self, digest: str) -> bytes | None:
        found = self._query("SELECT CAST(data AS BLOB) FROM contents WHERE digest = ?", digest)
        return found[0][0] if found else None

    def owing(self) -> list[Path]:
        return [Path(os.fsdecode(file)) for (file,) in self._query("SELECT DISTINCT path FROM uncopied")]

    def owed_copies(self, path: Path | None = None) -> list[LedgerEntry]:
        owed = "SELECT seq FROM uncopied WHERE path = coalesce(?, path)"
        return [
            entry
            for (seq,) in self._query(f"{owed} ORDER BY seq", path and os.fsencode(path))
            for entry in self._checked("seq = ?", seq)
        ]

    def settle_copy(self, entry: LedgerEntry) -> None:
        with self._database.transaction(durable=False):
            self._query("DELETE FROM uncopied WHERE seq = ?", entry.seq)

    def _checked(self, condition: str, *values: object, order: str = "") -> list[LedgerEntry]:
        entries = [
            LedgerEntry._make(row)
            for row in self._query(f"{_SELECT} {condition} ORDER BY seq {order}", *values)
        ]
        for entry in entries:
            if not _is_intact(entry):
                raise self.damaged(f"entry {entry.seq} or the one before it has been changed")
        return entries
