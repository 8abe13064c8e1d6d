"""The ledger of a fleet. It reads from the home's replica, and adds by compare-and-swap on the server."""

import json
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from receipt_tui.errors import BadInput, OutOfTouch, ReceiptError, StorageError
from receipt_tui.storage.clock import ServerClock
from receipt_tui.storage.entries import (
    TEAM_CHAINS,
    Chain,
    Head,
    Identity,
    Kind,
    LedgerEntry,
    NewEntry,
    Versions,
    as_stored,
    require_unjudged,
)
from receipt_tui.storage.local.pipes import PipeListener
from receipt_tui.storage.postgres.membership import Membership
from receipt_tui.storage.postgres.replica import Replica
from receipt_tui.storage.postgres.wire import (
    FILE_CHAIN,
    LEASE_SECONDS,
    PAGE,
    TEAM,
    TEAM_CHAIN,
    TEAM_KINDS,
    Cursor,
    Guard,
    Posted,
)
from receipt_tui.text.hashing import sha256_of

if TYPE_CHECKING:
    from receipt_tui.storage.postgres.server import News, Server

_TEAM_KEYS = {chain.value for chain in TEAM_CHAINS}
_MOST_TRIES = 200


class FleetLedger(Replica):
    def __init__(
        self, url: str, folder: Path, inbox: Path, archive: Path, membership: Membership, clock: ServerClock
    ) -> None:
        super().__init__(folder, inbox, archive, membership, clock)
        self._url, self._server_clock = url, clock
        self._fetched: set[tuple[str, str]] = set()
        self._sending = threading.Lock()
        self.news: News | None = None
        """The last that this process heard from the server."""

    @cached_property
    def hints(self) -> PipeListener:
        """Wakes when the server may have news: at a notification, and on a new connection."""
        return PipeListener()

    @cached_property
    def server(self) -> "Server":
        from receipt_tui.storage.postgres.connection import Connection
        from receipt_tui.storage.postgres.server import Server

        return Server(Connection(self._url, self.hints.wake))

    def identity(self) -> Identity:
        era, moved = self.recalled("era"), self.recalled("moved") or 0
        last = self._query("SELECT hash FROM entries WHERE seq = ?", moved)
        inherits = (
            last and last[0][0].startswith(self.membership.fleet[8:]) and era == self.recalled("founded_in")
        )
        return Identity(f"{self.membership.fleet}/{era}", moved if inherits else 0)

    def address_of(self, location: str) -> tuple[str | None, str]:
        return self.places.place_of(as_stored(location))

    def agent_at(self, location: str) -> str | None:
        return self.address_of(location)[0]

    def catch_up(self) -> None:
        cursor = Cursor(self.recalled("snapshot"), self.recalled("last_seq") or 0)
        news = self._checked_news(self.server.news(cursor, self.recalled("leases_mark") or ""))
        if news.era != self.recalled("era") or news.last_seq < cursor.last_seq:
            self._start_again(news, cursor.snapshot)
            if cursor.snapshot:
                self.catch_up()
                return
        if self.news and self.news.era != news.era:
            self._fetched.clear()  # Another process may have started again for us.
        if news.leases is not None:
            # After an outage, agents get the time of one lease to say that they are still there.
            settled = time.monotonic() > self.server.connection.reconnected_at + LEASE_SECONDS
            self.take_leases(news.leases, news.leases_mark if settled else None)
        self._fetch(news.seqs)
        # The cursor also moves past other agents' entries, or the server would sift them again at each look.
        if news.seqs or news.last_seq != cursor.last_seq or not cursor.snapshot:
            with self._database.transaction(durable=False):
                if self.recalled("era") == news.era:
                    self.remember(snapshot=news.snapshot, last_seq=news.last_seq)
        self.news = news
        self._send_unsent()

    def _checked_news(self, news: "News") -> "News":
        mine, database = self.membership, f"the database {self.server.connection.address}"
        if news.id != mine.fleet:
            raise BadInput(f"{database} holds the fleet {news.id}, and this home belongs to {mine.fleet}")
        if (news.login, news.operator) != (mine.login, mine.operator):
            raise BadInput(
                f"{database} knows this login as {news.login}, not as {mine.login}: "
                "use the two lines of one `receipt-tui fleet invite` together"
            )
        self._server_clock.set(news.now)
        return news

    def _start_again(self, news: "News", snapshot: str | None) -> None:
        """On the first contact, and when the server may have lost rows."""
        with self._database.transaction():
            if self.recalled("snapshot") != snapshot or (not snapshot and self.recalled("era") == news.era):
                return  # Another process got there first.
            self.forget_server()
            self.remember(
                era=news.era, founded_in=news.founded_in, moved=news.moved, agent=self.places.own_agent
            )
        self._fetched.clear()
        self._wake_ups.wake("")

    def _fetch(self, seqs: Sequence[int]) -> None:
        """With what must come first: the start of each chain, and the enrolment of whoever signed."""
        for start in range(0, len(seqs), PAGE):
            wanted = seqs[start : start + PAGE]
            page = self.server.entries(wanted)
            tips = self.gaps_before(page)
            if tips or any(row.signature for row in page):
                tips.append((TEAM, TEAM_CHAIN, self.tip(TEAM, TEAM_CHAIN)[0]))
            earlier = {seq for seq in self.server.seqs_after(tips) if seq < wanted[-1]}.difference(wanted)
            for rows in self.server.pages(sorted([*earlier, *wanted])) if earlier else [page]:
                self.take(rows)

    def fetch_chains(self, agent: str, chains: Iterable[str]) -> None:
        self._fetch_whole((agent, chain) for chain in chains)

    def _fetch_whole(self, chains: Iterable[tuple[str, str]]) -> None:
        self._fetch(self.server.seqs_after([(*chain, self.tip(*chain)[0]) for chain in chains]))

    def _fetch_once(self, column: Literal["chain", "key", "id"], values: Collection[str]) -> None:
        """An agent's machine starts without its login's past, and asks for the parts that it comes to need."""
        if self.membership.operator or not (
            wanted := [v for v in values if (column, v) not in self._fetched]
        ):
            return
        if not self.news:
            self.catch_up()
        if column == "chain":
            self.fetch_chains(self.membership.login, wanted)
        else:
            self._fetch(self.server.seqs_with(self.membership.login, column, wanted))
        self._fetched.update((column, value) for value in wanted)

    def versions(self, *chains: Chain) -> Versions:
        self._fetch_once("chain", [chain.value for chain in chains if chain.by == "digest"])
        self._fetch_once("key", {chain.value for chain in chains if chain.by == "key"} - _TEAM_KEYS)
        return super().versions(*chains)

    def about(self, digest: str, location: str | None = None) -> list[LedgerEntry]:
        self._fetch_once("chain", [digest])
        return super().about(digest, location)

    def last_keyed(self, key: str, kind: Kind) -> LedgerEntry | None:
        self._fetch_once("key", {key} - _TEAM_KEYS)
        return super().last_keyed(key, kind)

    def with_ids(self, ids: Collection[str]) -> list[LedgerEntry]:
        found = super().with_ids(ids)
        if missing := set(ids) - {entry.id for entry in found}:
            self._fetch_once("id", missing)
            return super().with_ids(ids)
        return found

    def add_if_unchanged(
        self, new: NewEntry, seen: Versions, until: datetime | None = None
    ) -> LedgerEntry | None:
        if not self.post(self._row_for(new), seen, until):
            return None
        if not (kept := super().with_ids([new.id])):
            raise StorageError(f"the {new.kind} {new.id} was recorded as a fault: see `receipt-tui audit`")
        return kept[0]

    def note(self, new: NewEntry) -> LedgerEntry:
        """In an outage it is kept here, and sent when the server is back."""
        require_unjudged(new)
        row = self._row_for(new)
        if new.kind == "archive":
            return self._note_archiving(new, row)
        try:
            self.post(row)
        except OutOfTouch:
            # An operator's replica must begin with the founding home's history.
            if self.membership.operator and not self.head().seq:
                raise
            if not super().with_ids([new.id]):
                self.keep_unsent(row)
        return super().with_ids([new.id])[0]

    def _note_archiving(self, new: NewEntry, row: Posted) -> LedgerEntry:
        """Other consoles follow an operator's, but only for the version that this one has seen."""
        tip, file = self.tip(row.agent, row.chain)[0], self._file_of(row)
        current = self._query("SELECT 1 FROM files WHERE agent = ? AND path = ? AND state != 'due'", *file)
        with suppress(OutOfTouch):
            if self.membership.operator and current and self.post(row._replace(n=tip + 1)):
                return super().with_ids([new.id])[0]
        return super().note(new)

    def _row_for(self, new: NewEntry) -> Posted:
        agent, path = self.places.settled_place_of(as_stored(new.location)) if new.location else (None, None)
        if new.kind in TEAM_KINDS:
            agent, chain = TEAM, TEAM_CHAIN
        elif new.kind == "archive" and path:
            chain = FILE_CHAIN + self.places.place_of(as_stored(new.location or "")).file.path
        else:
            chain = new.digest or f"key:{new.key}"
        fields = new.id, new.kind, path, new.key, new.body, new.signature, new.span
        whose = self.places.own_agent if agent is None else agent
        return Posted(whose, chain, 0, *fields, author=self.membership.login, data=new.content)

    def post(self, row: Posted, seen: Versions | None = None, until: datetime | None = None) -> bool:
        """Puts the row at the end of its chain, unless what was `seen` has changed. With an `n`, only there."""
        from receipt_tui.storage.postgres.connection import ChainBehind

        if not self.news:
            self.catch_up()
        era, seen = self.recalled("era"), seen or {}
        for _ in range(_MOST_TRIES):
            # The tips come first: whatever arrives after them also fails the check of the versions.
            (tip, previous), guards = self.tip(row.agent, row.chain), self._guards(row.agent, seen)
            moved_on = super().versions(*seen) != seen or row.n not in (0, tip + 1)
            if moved_on or (seen and era != self.recalled("era")) or (until and self._clock.now() >= until):
                return False
            placed = row._replace(n=tip + 1, size=len(row.data or b""))
            placed = placed._replace(hash=placed.hash_after(previous))
            try:
                if self.server.add(placed, self.recalled("era"), guards, until, self.membership.operator):
                    self._tell_agent(placed)
                    self.take([placed])
                    return True
            except OutOfTouch as error:
                if row.signature:
                    raise OutOfTouch(
                        f"{error}. The {row.kind} may or may not be recorded: look again"
                    ) from None
                raise
            except ChainBehind:
                assert self.news
                self._start_again(self.news, self.recalled("snapshot"))
            self.catch_up()
            self.fetch_chains(row.agent, [row.chain])
            # The first try may have been committed although its answer never came.
            if self.has_link(placed) or self.is_on_server(row.id):
                # A use lets an action run now, so whatever has come since must be judged first.
                stale = super().versions(*seen) != seen or bool(until and self._clock.now() >= until)
                return not (row.kind == "use" and stale)
        raise StorageError(f"the {row.kind} can't be added: its chain keeps changing, or its id is taken")

    def _guards(self, agent: str, seen: Versions) -> list[Guard]:
        guards = set()
        for by, value in seen:
            if by == "key" and value not in _TEAM_KEYS:
                guards.add(Guard(agent, None, value, self.count_keyed(agent, value)))
            else:
                chain = (agent, value) if by == "digest" else (TEAM, TEAM_CHAIN)
                guards.add(Guard(*chain, None, self.tip(*chain)[0]))
        return list(guards)

    def _tell_agent(self, row: Posted) -> None:
        if row.kind == "decision":
            with suppress(ReceiptError):  # Whoever waits also polls.
                self.server.notify(row.agent)

    def _send_unsent(self) -> None:
        if not self._sending.acquire(blocking=False):
            return
        try:
            unsent = self.unsent()
            self._fetch_whole({(row.agent, row.chain) for row in unsent})
            for row in unsent:
                if not self.is_on_server(row.id):
                    self.post(row)
        except OutOfTouch:
            raise
        except StorageError:
            pass  # A full quota must not keep this home from reading. `audit` names what is unsent.
        finally:
            self._sending.release()

    def checkpoint(self) -> Head:
        return Head(seq := self.server.settled_seq(), self.server.fingerprint(seq))

    def passed(self, checkpoint: Head) -> bool:
        # The founding home's own heads still count.
        founders = checkpoint.seq <= (self.recalled("moved") or 0) and self.reaches(checkpoint)
        return founders or self.server.fingerprint(checkpoint.seq) == checkpoint.hash

    def differences(self) -> list[str]:
        """Reads the whole database again, and compares it with what this home has seen."""
        self._fetch_whole(self._query("SELECT DISTINCT agent, chain FROM origins WHERE NOT there"))
        hashes = {link[:3]: link[3] for link in self._query("SELECT agent, chain, n, hash FROM links")}
        findings = [json.loads(entry.body)["finding"] for entry in self.newest("fault")][::-1]
        previous: dict[tuple[str, str], str] = {}
        for page in self.server.pages(self.server.every_seq()):
            for row in page:
                seen, before = hashes.pop(row[:3], None), previous.get(row[:2])
                previous[row[:2]] = row.hash
                altered = row.kind == "decision" and sha256_of(row.data or b"") != row.chain
                if seen not in (None, row.hash) or row.hash != row.hash_after(before) or altered:
                    findings.append(f"{row.name} has been changed in the database")
        findings += (f"{Posted.name_of(*link)} has been removed from the database" for link in hashes)
        lost = self._query("SELECT kind, id, author FROM origins JOIN entries USING (id) WHERE NOT there")
        return findings + [f"the database lacks {author}'s {kind} {id}" for kind, id, author in lost]
