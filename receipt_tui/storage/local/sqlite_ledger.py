"""The ledger: an append-only, hash-chained list of entries, and the only authority."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from receipt_tui.storage.local import pipes
from receipt_tui.storage.local.database import Database

Kind = Literal["decision", "signer", "hold", "release", "use", "outcome", "call", "archive", "restore"]
SIGNERS_KEY = "signers"
STANDING_KEY = "standing"
_RESTORE_KEY = "restore"
_RECENT = 20
_EXPIRY = "json_extract(body, '$.expires_at')"
_PAGE = 2_000
_SELECT = "SELECT e.*, (SELECT hash FROM entries WHERE seq = e.seq - 1) FROM entries e WHERE"


class LedgerEntry(NamedTuple):
    seq: int
    id: str
    kind: Kind
    digest: str | None
    location: str | None
    """The receipt's path, with `#N` for a log's later receipts. It only links history."""
    key: str | None
    """Groups entries across receipts: the signers, the standing approvals, one call's retries, one run."""
    body: str
    """The record as JSON; for a signed one, exactly what was signed."""
    signature: str | None
    span: str | None
    """The exact text of its copy in the receipt."""
    hash: str
    previous: str | None

    def expected_hash(self) -> str:
        fields = [self.previous, *self[:-2]]
        return hashlib.sha256(json.dumps(fields, default=repr).encode()).hexdigest()


class Head(NamedTuple):
    seq: int
    hash: str

    def __str__(self) -> str:
        return f"{self.seq}:{self.hash}"


def new_id() -> str:
    return f"rt-{os.urandom(12).hex()}"


def as_stored(path: str | Path) -> str:
    """SQLite takes only valid Unicode, and a file name need not be."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _to_the_second(moment: datetime) -> str:
    """Sorts before every stored time within that second."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"


class Ledger:
    def __init__(self, home: Path) -> None:
        self._database = Database(home)
        self._query = self._database.query
        self.path = self._database.path
        self.damaged = self._database.damaged
        self.close = self._database.close

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """What is read in it can't change, and what is appended stands when it ends. It may be nested."""
        outermost = not self._database.in_transaction
        with self._database.transaction(durable):
            before = self.head().seq if outermost else 0
            yield
            touched = {digest for digest, _ in self.touched_since(before)} if outermost else set()
        if touched:
            pipes.ring(self._database.home, touched)

    def append(
        self,
        id: str,
        kind: Kind,
        body: str,
        *,
        digest: str | None = None,
        location: str | None = None,
        key: str | None = None,
        signature: str | None = None,
        span: str | None = None,
    ) -> LedgerEntry:
        with self.transaction():
            head = self.require_whole_since()
            location = location and as_stored(location)
            entry = LedgerEntry(
                head.seq + 1, id, kind, digest, location, key, body, signature, span, "", head.hash or None
            )
            entry = entry._replace(hash=entry.expected_hash())
            self._query("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *entry[:-1])
        return entry

    def log_call(self, run_id: str, facts: dict[str, Any]) -> None:
        """A tool call that went through without being held."""
        self._note("call", {"run_id": run_id, **facts})

    def back_up(self, folder: Path) -> None:
        """The copy ends in a mark that voids its approvals, since it can't know what became of them."""
        copy = Ledger(folder)
        self._database.copy_to(copy.path)
        copy._note("restore", {}, _RESTORE_KEY)
        copy.close()

    def restored_seq(self) -> int:
        mark = self.last_keyed(_RESTORE_KEY, "restore")
        return mark.seq if mark else 0

    def _note(self, kind: Kind, facts: dict[str, Any], key: str | None = None) -> None:
        record = {"version": 1, "id": new_id(), "at": datetime.now(UTC).isoformat(), **facts}
        self.append(record["id"], kind, json.dumps(record), key=key)

    def head(self) -> Head:
        last = self._query("SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1")
        return Head(*last[0]) if last else Head(0, "")

    def reaches(self, head: Head) -> bool:
        """Whether the chain passes through a head that was noted earlier."""
        return not head.seq or self._query("SELECT hash FROM entries WHERE seq = ?", head.seq) == [
            (head.hash,)
        ]

    def require_whole_since(self, seq: int | None = None) -> Head:
        """Refuses a ledger in which an entry was edited or removed, at a cost that doesn't grow with it.

        With `seq`, it also counts the later entries. Only `audit` follows the whole chain.
        """
        found = self._query(
            "SELECT (SELECT seq FROM sqlite_sequence WHERE name = 'entries'), last.seq, last.hash, "
            "(SELECT count(*) FROM entries WHERE seq > coalesce(?, last.seq)), "
            "(SELECT seq FROM altered LIMIT 1) "
            "FROM (SELECT 1) LEFT JOIN (SELECT seq, hash FROM entries ORDER BY seq DESC LIMIT 1) last",
            seq,
        )
        issued, last, last_hash, later, altered = found[0] if found else (None, None, None, 0, None)
        if altered is not None:
            raise self.damaged(f"entry {altered} has been edited or removed")
        if issued != last or (seq is not None and later != (last or 0) - seq):
            raise self.damaged("entries have been removed")
        return Head(last or 0, last_hash or "")

    def require_nothing_hidden(self, digest: str, since: int) -> None:
        """A damaged index can leave an entry out, which no hash shows. Reads past it, from `since` on."""
        hidden = self._query(
            "SELECT seq FROM entries NOT INDEXED WHERE seq > ?1 AND (digest = ?2 OR key IN (?3, ?4)) "
            "EXCEPT SELECT seq FROM entries WHERE digest = ?2 "
            "EXCEPT SELECT seq FROM entries WHERE key IN (?3, ?4)",
            since,
            digest,
            SIGNERS_KEY,
            _RESTORE_KEY,
        )
        if hidden:
            raise self.damaged(f"an index has lost entry {hidden[0][0]}")

    def about(self, digest: str) -> list[LedgerEntry]:
        return self._checked("digest = ?", digest)

    def at(self, location: str) -> list[LedgerEntry]:
        """The latest decisions and archivings there, and older approvals that have not expired."""
        here = "location = ?1 AND kind IN ('decision', 'archive')"
        recent = f"SELECT seq FROM entries WHERE {here} ORDER BY seq DESC LIMIT {_RECENT}"
        condition = f"{here} AND (seq IN ({recent}) OR kind = 'archive' OR {_EXPIRY} >= ?2)"
        return self._checked(condition, as_stored(location), _to_the_second(datetime.now(UTC)))

    def keyed(self, key: str) -> list[LedgerEntry]:
        return self._checked("key = ?", key)

    def last_keyed(self, key: str, kind: Kind) -> LedgerEntry | None:
        found = self._checked("seq = (SELECT max(seq) FROM entries WHERE key = ? AND kind = ?)", key, kind)
        return found[0] if found else None

    def unexpired(self, now: datetime, key: str | None) -> list[LedgerEntry]:
        """The approvals with that key, or with none."""
        found = f"SELECT seq FROM entries INDEXED BY by_expiry WHERE kind = 'decision' AND key IS ? AND {_EXPIRY} >= ?"
        return self._checked(f"seq IN ({found})", key, _to_the_second(now))

    def with_ids(self, ids: Collection[str]) -> list[LedgerEntry]:
        return self._checked("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids))) if ids else []

    def newest(self, kind: Kind) -> Iterator[LedgerEntry]:
        """Newest first, read as far as the caller goes."""
        before = self.head().seq + 1
        while page := self._checked("kind = ? AND seq < ?", kind, before, order="DESC LIMIT 200"):
            yield from page
            before = page[-1].seq

    def everything(self) -> Iterator[LedgerEntry]:
        """In order and unchecked, for the audit."""
        after = -(2**63)
        while page := self._query(f"{_SELECT} seq > ? ORDER BY seq LIMIT {_PAGE}", after):
            yield from map(LedgerEntry._make, page)
            after = page[-1][0]

    def structural_faults(self) -> list[str]:
        """What SQLite finds wrong, such as an index that has lost a row."""
        return [fault for (fault,) in self._query("PRAGMA integrity_check") if fault != "ok"]

    def touched_since(self, seq: int) -> list[tuple[str, str | None]]:
        """The digest and location of each later entry about a receipt."""
        return self._query(
            "SELECT digest, location FROM entries NOT INDEXED WHERE seq > ? AND digest IS NOT NULL", seq
        )

    def keep_content(self, digest: str, data: bytes) -> None:
        self._query("INSERT OR IGNORE INTO contents VALUES (?, ?)", digest, data)

    def content(self, digest: str) -> bytes | None:
        found = self._query("SELECT CAST(data AS BLOB) FROM contents WHERE digest = ?", digest)
        return found[0][0] if found else None

    def owe_copy(self, entry: LedgerEntry, path: Path) -> None:
        self._query("INSERT INTO uncopied VALUES (?, ?)", entry.seq, os.fsencode(path))

    def owes_copies(self) -> bool:
        return bool(self._query("SELECT 1 FROM uncopied LIMIT 1"))

    def owed_copies(self, path: Path | None = None) -> list[tuple[LedgerEntry, Path]]:
        """The entries whose copies have not reached their files yet, oldest first."""
        owed = self._query(
            "SELECT seq, path FROM uncopied WHERE path = coalesce(?, path) ORDER BY seq",
            path and os.fsencode(path),
        )
        return [
            (entry, Path(os.fsdecode(file))) for seq, file in owed for entry in self._checked("seq = ?", seq)
        ]

    def settle_copy(self, entry: LedgerEntry) -> None:
        self._query("DELETE FROM uncopied WHERE seq = ?", entry.seq)

    def _checked(self, condition: str, *values: object, order: str = "") -> list[LedgerEntry]:
        entries = [
            LedgerEntry._make(row)
            for row in self._query(f"{_SELECT} {condition} ORDER BY seq {order}", *values)
        ]
        for entry in entries:
            if entry.hash != entry.expected_hash():
                raise self.damaged(f"entry {entry.seq} or the one before it has been changed")
        return entries
