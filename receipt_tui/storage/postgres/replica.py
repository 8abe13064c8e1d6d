"""A home's copy of what its login may see. It is a local ledger, so every query is written once, for SQLite.

Nothing from the database gets in unchecked. An entry that fails a check becomes a `fault` on its own chain.
"""

import json
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from receipt_tui.errors import LedgerDamaged, Refused
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.storage.entries import (
    RESTORE_KEY,
    SIGNERS_KEY,
    LedgerEntry,
    NewEntry,
    as_stored,
    plain_entry,
)
from receipt_tui.storage.files import DIFF_SUFFIX
from receipt_tui.storage.local.sqlite_ledger import SqliteLedger
from receipt_tui.storage.postgres import addresses
from receipt_tui.storage.postgres.addresses import Place, Places
from receipt_tui.storage.postgres.membership import FOUNDING_LOGIN, Membership
from receipt_tui.storage.postgres.wire import FILE, MOVED, TEAM, Posted, flaw_in, is_true_span
from receipt_tui.text.hashing import sha256_of

if TYPE_CHECKING:
    from receipt_tui.storage.interfaces import Clock

_TABLES = """
CREATE TABLE state (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO state VALUES ('machine', 'm' || lower(hex(randomblob(8))));
-- Every row that has come from the server, faulty ones too.
CREATE TABLE links (
    agent TEXT, chain TEXT, n INTEGER, hash TEXT, key TEXT, PRIMARY KEY (agent, chain, n)
) WITHOUT ROWID;
CREATE INDEX links_by_key ON links (agent, key) WHERE key IS NOT NULL;
-- Where each entry belongs on the server. One that is not `there` is waiting to be sent, or was lost.
CREATE TABLE origins (
    id TEXT PRIMARY KEY, agent TEXT, chain TEXT, path TEXT, key TEXT, author TEXT, there INTEGER
) WITHOUT ROWID;
CREATE INDEX unsent ON origins (author) WHERE NOT there;
CREATE TABLE leases (digest TEXT, hold TEXT, PRIMARY KEY (digest, hold)) WITHOUT ROWID;
"""


class Replica(SqliteLedger):
    def __init__(
        self, folder: Path, inbox: Path, archive: Path, membership: Membership, clock: "Clock"
    ) -> None:
        super().__init__(folder, inbox, clock, more_tables=_TABLES + addresses.TABLES)
        self.membership, self.folder, self.archive = membership, folder, archive
        self.database = self._database

    def damaged(self, cause: str) -> LedgerDamaged:
        return LedgerDamaged(
            f"this home's copy of the fleet's ledger is damaged ({cause}), so the gate is closed. "
            f"Move {self.folder} away, and the next command fetches it again"
        )

    @cached_property
    def places(self) -> Places:
        # An operator may change to another login, and the files of this inbox stay the first one's.
        own_agent = self.recalled("agent") or self.membership.login
        return Places(self._database, self.inbox, self.archive, own_agent, mirrors=self.membership.operator)

    def recalled(self, name: str) -> Any:
        found = self._query("SELECT value FROM state WHERE name = ?", name)
        return found[0][0] if found else None

    def remember(self, **values: object) -> None:
        """Within a transaction."""
        for name, value in values.items():
            self._query("INSERT OR REPLACE INTO state VALUES (?, ?)", name, value)

    def about(self, digest: str, location: str | None = None) -> list[LedgerEntry]:
        mirrored = location and self.places.mirrored(as_stored(location))
        agent = mirrored.agent if mirrored else self.places.own_agent
        whose = f"coalesce((SELECT agent FROM origins WHERE id = e.id), '{FOUNDING_LOGIN}')"
        return self._checked(f"digest = ? AND {whose} = ?", digest, agent)

    def _is_shared(self, entry: LedgerEntry) -> bool:
        only_here = "SELECT 1 FROM origins WHERE id = ? AND NOT there"
        return entry.kind not in ("fault", "back") and not self._query(only_here, entry.id)

    def tip(self, agent: str, chain: str) -> tuple[int, str | None]:
        """The number and hash of the chain's last row."""
        last = "SELECT n, hash FROM links WHERE agent = ? AND chain = ? ORDER BY n DESC LIMIT 1"
        return next(iter(self._query(last, agent, chain)), (0, None))

    def has_link(self, row: Posted) -> bool:
        there = "SELECT hash FROM links WHERE agent = ? AND chain = ? AND n = ?"
        return self._query(there, row.agent, row.chain, row.n) == [(row.hash,)]

    def count_keyed(self, agent: str, key: str) -> int:
        found = self._query("SELECT count(*) FROM links WHERE agent = ? AND key = ?", agent, key)
        return found[0][0] if found else 0

    def gaps_before(self, rows: Iterable[Posted]) -> list[tuple[str, str, int]]:
        """The tips of the chains that lack something before these rows."""
        reached: dict[tuple[str, str], int] = {}
        gaps = {}
        for row in rows:
            chain = row.agent, row.chain
            if chain not in reached:
                reached[chain] = self.tip(*chain)[0]
            if row.n > reached[chain] + 1:
                gaps[chain] = (*chain, self.tip(*chain)[0])
            reached[chain] = max(reached[chain], row.n)
        return list(gaps.values())

    def take(self, rows: Sequence[Posted]) -> None:
        """Rows that are here already are passed over, so processes may fetch the same ones."""
        flaws = ((row, flaw_in(row)) for row in rows if row.agent != MOVED)
        judged = [(row, flaw, not flaw and is_true_span(row)) for row, flaw in flaws]
        touched = set()
        with self._database.transaction(durable=False):
            for row in rows:
                if row.agent == MOVED:
                    self._take_moved(row)
            for row, flaw, true_span in judged:
                tip, previous = self.tip(row.agent, row.chain)
                if row.n <= tip:
                    continue
                if row.n != tip + 1 or row.hash != row.hash_after(previous):
                    flaw = "it, or the one before it, has been changed or removed"
                self._link(row)
                if flaw := flaw or self._take_sound(row if true_span else row._replace(span=None)):
                    self._note_fault(row, flaw)
                touched.add(row.digest or "")
        for digest in touched:
            self._wake_ups.wake(digest)

    def keep_unsent(self, row: Posted) -> None:
        with self._database.transaction():
            self._keep(row, there=False)
        self._wake_ups.wake(row.digest or "")

    def unsent(self) -> list[Posted]:
        """What this login wrote, or the team signed, that the server doesn't have."""
        rows = self._query(
            "SELECT o.agent, o.chain, 0, id, e.kind, o.path, o.key, e.body, e.signature, e.span, '', o.author, 0, "
            "(SELECT CAST(data AS BLOB) FROM contents c WHERE c.digest = e.digest AND e.kind = 'decision') "
            "FROM origins o INDEXED BY unsent JOIN entries e USING (id) "
            "WHERE NOT there AND (o.author = ? OR (o.agent = ? AND ?)) ORDER BY seq",
            self.membership.login,
            TEAM,
            self.membership.operator,
        )
        return [Posted(*row) for row in rows]

    def is_on_server(self, id: str) -> bool:
        return bool(self._query("SELECT 1 FROM origins WHERE id = ? AND there", id))

    def forget_server(self) -> None:
        """Within a transaction, once the server has lost rows. The entries stay, as they did happen."""
        if 0 < self.head().seq >= (self.recalled("moved") or 0):
            # So that a gate which has just judged an approval of the old era judges it again.
            self._insert(plain_entry("back", self._clock.now(), {}, RESTORE_KEY))
        self._query("DELETE FROM links WHERE agent != ?", MOVED)
        self._query("UPDATE origins SET there = 0 WHERE chain IS NOT NULL")
        self._query("UPDATE files SET last = -1")
        self._query("UPDATE sent SET stamp = 0 WHERE stamp IS NOT NULL")
        self._query("DELETE FROM state WHERE name NOT IN ('agent', 'machine')")

    def take_leases(self, leases: Iterable[Sequence[str]], mark: str | None) -> None:
        """Without a mark the list may be incomplete, so nobody is taken for dead."""
        live = {(digest, hold) for digest, hold in leases}
        with self._database.transaction(durable=False):
            before = set(self._query("SELECT digest, hold FROM leases"))
            live |= set() if mark else before
            for lapsed in before - live:
                self._query("DELETE FROM leases WHERE digest = ? AND hold = ?", *lapsed)
            for digest, hold in live - before:
                self._query("INSERT INTO leases VALUES (?, ?)", digest, hold)
                # The queue reads a receipt again only for an entry, and may have taken this agent for dead.
                if self._query("SELECT 1 FROM entries WHERE id = ?", hold):
                    self._insert(plain_entry("back", self._clock.now(), {})._replace(digest=digest))
            self.remember(leases_mark=mark)
        if live != before:
            self._wake_ups.wake("")

    def _link(self, row: Posted) -> None:
        self._query(
            "INSERT INTO links VALUES (?, ?, ?, ?, ?)", row.agent, row.chain, row.n, row.hash, row.key
        )

    def _take_sound(self, row: Posted) -> str | None:
        """Says why not, when the row doesn't fit what is here."""
        if row.kind == FILE:
            return self._take_piece(row)
        if known := self._query(
            "SELECT agent FROM entries LEFT JOIN origins USING (id) WHERE id = ?", row.id
        ):
            # The founding home's signers are in its history too, which agents can't read.
            if known[0][0] != row.agent and not (row.agent == TEAM and known[0][0] is None):
                return "it repeats the id of another entry"
            self._query("UPDATE origins SET there = 1 WHERE id = ?", row.id)
        elif row.agent == TEAM and (objection := self._objection_to_change(row)):
            return objection
        else:
            self._keep(row, there=True)
        if row.kind == "archive":
            self._set_state(row, "leaving")
        return None

    def _set_state(self, row: Posted, state: str, unless: str = "") -> None:
        """Of the file that the row is about, and of its diff."""
        change = "UPDATE files SET state = ?3 WHERE agent = ?1 AND path IN (?2, ?2 || ?4) AND state != ?5"
        self._query(change, *self._file_of(row), state, DIFF_SUFFIX, unless)

    def _file_of(self, row: Posted) -> Place:
        return Place(row.agent, row.path or "").file

    def _keep(self, row: Posted, there: bool) -> None:
        location, file = self.places.location_for(row.agent, row.path) if row.path else (None, None)
        # Another agent's try of the same call is not a try of this one's.
        foreign = row.key and row.kind in ("hold", "use") and row.agent != self.places.own_agent
        key = f"{row.agent}/{row.key}" if foreign else row.key
        content = row.data if row.data is not None and sha256_of(row.data) == row.digest else None
        kind: Any = row.kind
        self._insert(
            NewEntry(
                row.id, kind, row.body, row.digest, location, key, row.signature, row.span, content, file
            )
        )
        origin = row.id, row.agent, row.chain, row.path, row.key, row.author, there
        self._query("INSERT INTO origins VALUES (?, ?, ?, ?, ?, ?, ?)", *origin)
        if row.kind == "signer":
            self._list_signers()
        elif row.kind == "hold":  # An agent may ask again about a receipt that has been archived.
            self._set_state(row, "due", unless="mirrored")

    def owe_copies_again(self, file: Path) -> None:
        """Within a transaction, for a file that has arrived without its copies."""
        self._query(
            "INSERT OR IGNORE INTO uncopied SELECT seq, ?2 FROM entries "
            "WHERE (location = ?1 OR location BETWEEN ?1 || '#0' AND ?1 || '#:') AND span IS NOT NULL",
            as_stored(file),
            os.fsencode(file),
        )

    def _take_piece(self, row: Posted) -> str | None:
        """A piece starts a file anew, or continues the piece just before it."""
        body, file = json.loads(row.body), (row.agent, row.path)
        before = self._query("SELECT first, size, last FROM files WHERE agent = ? AND path = ?", *file)
        continues = bool(before) and before[0][1:] == (body["start"], row.n - 1)
        if (body["start"] and not continues) or body["start"] + row.size > MAX_BYTES:
            return "it doesn't continue its file, or makes it too large"
        first = before[0][0] if body["start"] else row.n
        latest = (
            body["sha256"],
            body["digest"],
            body["machine"],
            body["start"] + row.size,
            first,
            row.n,
            row.author,
        )
        self._query("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'due')", *file, *latest)
        return None

    def _note_fault(self, row: Posted, flaw: str) -> None:
        fault = plain_entry("fault", self._clock.now(), {"finding": f"{row.name}, by {row.author}: {flaw}"})
        self._insert(fault._replace(digest=row.digest))
        self._query("INSERT INTO origins (id, agent, there) VALUES (?, ?, 1)", fault.id, row.agent)

    def _objection_to_change(self, row: Posted) -> str | None:
        from receipt_tui.storage.postgres.team_changes import require_allowed

        try:
            require_allowed(self, row.kind, row.body, row.signature, self.membership)
        except Refused as refusal:
            return str(refusal)
        return None

    def _list_signers(self) -> None:
        from receipt_tui.storage.allowed_signers import enrolled, write_allowed_signers

        write_allowed_signers(self.folder / "allowed_signers", enrolled(self))

    def _take_moved(self, row: Posted) -> None:
        """The founding home's entries keep their numbers and hashes, so its chain goes on here."""
        if row.n <= self.tip(MOVED, row.chain)[0]:
            return
        try:
            said = LedgerEntry(*json.loads(row.body))
            objection = said.key == SIGNERS_KEY and self._objection_to_change(
                row._replace(kind=said.kind, body=said.body, signature=said.signature)
            )
            fields = said.id, said.kind, said.body, said.digest, said.location, said.key, said.signature
            whole = not objection and self._insert(NewEntry(*fields, said.span, row.data)) == said
        except (ValueError, TypeError):
            whole = False
        if not whole:
            raise LedgerDamaged(f"entry {row.n} of the history that moved into the database has been changed")
        self._link(row)
        if said.key == SIGNERS_KEY:
            self._list_signers()
