"""The queue: the inbox's rows, kept true to the files, the ledger and the clock. One thread at a time uses it."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from receipt_tui.errors import StorageError
from receipt_tui.queue.index import SHARDS, Basis, Index, shard_of
from receipt_tui.queue.row_probes import RowProbes
from receipt_tui.queue.row_table import RowTable
from receipt_tui.queue.rows import Row
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.queue.workers import Workers
from receipt_tui.storage.entries import TEAM_CHAINS, Head
from receipt_tui.storage.files import stamp_of
from receipt_tui.storage.inbox.scan import Scan, scan_inbox, some_files
from receipt_tui.storage.store import Store

Rows = dict[str, tuple[Row, ...]]

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_BATCH = 20
_WORKERS_BATCH = 100
_WORTH_WORKERS = 1_500
_WORTH_WORKERS_BYTES = 1_000_000
"""Fewer files are worth them too, when they are this long in all."""
_FEWEST_BATCHES = 20
_WORTH_SCANNING_ASIDE = 3_000
_MOST_ENTRIES_BEHIND = 2_000


class Queue:
    def __init__(self, store: Store, loose: bool = False) -> None:
        """A `loose` queue is of a folder that is not an inbox: it skips subfolders and is not indexed."""
        self.store = store
        self.table = RowTable()
        self.last_scan = Scan()
        self.probes = RowProbes(store, self.read_now)
        self._loose = loose
        self._index = Index(store.home, store.inbox)
        self._reader = _short_hash(
            (sorted(_source_stamps(_PACKAGE)), store.settings.labels, store.settings.boards)
        )
        self._trust, self._head = "", Head(0, "")
        self._saved: dict[int, Basis] = {}
        self._unread: dict[str, None] = {}
        self._workers: Workers[Rows] | None = None
        # A large inbox is first scanned by another process, while this one loads the index and its modules.
        self._glimpsed = [] if loose else some_files(store.inbox, _WORTH_SCANNING_ASIDE)
        large = len(self._glimpsed) == _WORTH_SCANNING_ASIDE
        self._scanner = Workers(scan_inbox, [store.inbox]) if large else None
        self._touched_while_unread: set[str] = set()
        self._opened = self._scanned = self._loaded = False

    def snapshot(self, error: str | None = None) -> Snapshot:
        table = self.table
        self._loaded = self._loaded or (self._scanned and not self.backlog)
        waiting = sum(row.waiting for row in table.awaited.values())
        skipped, error = self.last_scan.skipped, error or self.last_scan.error
        return Snapshot(
            table.ordered.copy(),
            waiting,
            table.lapsed,
            skipped,
            self._loaded,
            self.backlog,
            error,
            missed=table.missed,
        )

    def summary(self) -> object:
        """A cheap value that changes whenever the snapshot would."""
        return (
            self._opened,
            self._scanned,
            self.table.version,
            self.backlog,
            self.last_scan.skipped,
            self.last_scan.error,
        )

    @property
    def backlog(self) -> int:
        """The number of files left to read and seams left to check."""
        return len(self._unread) + len(self.table.seams_due)

    def refresh(self, progress: Callable[[int, int], None] | None = None) -> Snapshot:
        """Bring every row up to date, for a command. `progress` gets the files done and the files to do."""
        self._glimpsed = []  # Nothing is shown before all is read.
        try:
            self.open()
            self.repair()
            self.follow_ledger()
            self.scan()
            self.settle()
            total = 0
            while self.backlog:
                total = max(total, self.backlog)
                self.read_some(in_background=False)
                self.settle()
                if progress:
                    progress(max(0, total - self.backlog), total)
            if not self._loose:
                self.probes.catch_up(self.table)
                self.settle()
        finally:
            self.close()
        self.save()
        return self.snapshot()

    def open(self) -> bool:
        """Load the index, and note which of its rows the ledger has overtaken. False when that is done already."""
        if self._opened:
            return False
        feed = self.store.feed
        self._head, self._trust = feed.head(), _trust_version(self.store)
        runs: list[list[Row]] = []
        for shard in () if self._loose else range(SHARDS):
            found = self._index.load(shard, self._reader)
            if found and feed.reaches(found[0].head):
                self._saved[shard] = found[0]
                runs.append(found[1])
        self.table = RowTable(runs)
        self.table.lapse(time.time())
        for basis in set(self._saved.values()):
            behind = {shard for shard, other in self._saved.items() if other == basis}
            overtaken = self._overtaken(basis.head, basis.trust == self._trust)
            self.mark(file for file in overtaken if shard_of(file) in behind)
        self.mark(row.file for row in self.table.awaited.values())
        if self._scanner and not any(runs):
            self.read_now(self._glimpsed)
        self._opened, self._glimpsed = True, []
        return True

    def mark(self, files: Iterable[str]) -> None:
        """Add files to the backlog."""
        self._unread.update(dict.fromkeys(files))

    def scan(self) -> set[str]:
        """Compare the inbox with the rows. Returns the new and deleted files that no event had told of."""
        scanned, self._scanner = self._scanner and self._scanner.take(), None
        self.last_scan = scan = scanned or scan_inbox(self.store.inbox, subfolders=not self._loose)
        known, found = self.table.by_file, zip(scan.files, scan.stamps, strict=True)
        unseen = known.copy()
        changed = [file for file, stamp in found if not (row := unseen.pop(file, None)) or row.stamp != stamp]
        del scan.files[:], scan.stamps[:]  # The rows hold the same values, so this frees memory.
        gone = set(unseen)
        news = gone.union(file for file in changed if file not in known and file not in self._unread)
        self.mark(changed)
        self.table.put(dict.fromkeys(gone, ()))
        self._scanned = True
        return news

    def follow_ledger(self) -> None:
        feed = self.store.feed
        head, trust = feed.head(), _trust_version(self.store)
        if (head, trust) == (self._head, self._trust):
            return
        if feed.reaches(self._head):
            self.read_now(self._overtaken(self._head, trust == self._trust))
        else:
            self.mark(self.table.by_file)  # The ledger has been restored from a backup.
        self._head, self._trust = head, trust

    def look_in_on_agents(self) -> None:
        """Re-read the rows of agents that have died or timed out, since neither writes to the ledger."""
        if self.table.awaited:
            alive, now = self.store.wake_ups.listeners(), time.time()
            rows = self.table.awaited.values()
            self.read_now(
                {row.file for row in rows if alive[row.digest] < row.waiting or row.deadline <= now}
            )

    def read_now(self, files: Iterable[str]) -> None:
        """Read one batch of these files at once. The rest join the backlog."""
        urgent = list(files)
        self.mark(urgent)
        if urgent:
            self._read(urgent[:_BATCH])

    def read_a_few(self) -> None:
        """Whichever files come first, without a scan."""
        self._read(some_files(self.store.inbox, _BATCH))

    def read_some(self, *, in_background: bool = True) -> None:
        """Read a part of the backlog, small enough for the caller to stay responsive.

        Workers give way to other programs only `in_background`. A command has someone waiting for it.
        """
        if self._workers and self._workers.finished:
            self._workers = None
            self._read(list(islice(self._unread, _BATCH)))
        elif self._workers:
            self._accept(self._workers.take(seconds=0.01 if in_background else None) or {})
        elif len(self._unread) >= _WORTH_WORKERS or self._backlog_bytes() > _WORTH_WORKERS_BYTES:
            self._start_workers(in_background)
        elif self._unread:
            self._read(list(islice(self._unread, _BATCH)))

    def settle(self) -> None:
        """Apply the clock, and what the rows mean for each other."""
        self.table.lapse(time.time())
        if self._scanned and not self._unread:
            self.table.relate(self._seam_between)

    def save(self) -> None:
        """The index is only a cache, so a home that can't be written just makes the next start slower."""
        if self.store.read_only or self._loose or not self._opened:
            return
        basis = Basis(self._reader, self._trust, self._head)
        due = {shard_of(file) for file in self.table.changed_files} | {
            shard
            for shard, saved in self._saved.items()
            if saved.trust != basis.trust or saved.head.seq < basis.head.seq - _MOST_ENTRIES_BEHIND
        }
        shards: dict[int, list[Row]] = {shard: [] for shard in due}
        # The next start relies on each shard being in queue order.
        for row in self.table.ordered if due else ():
            if (shard := shard_of(row.file)) in due and row.file not in self._unread:
                shards[shard].append(row)
        with suppress(StorageError):
            for shard, kept in shards.items():
                self._index.save(shard, basis, kept)
                self._saved[shard] = basis
            self.table.changed_files.clear()

    def repair(self) -> None:
        if self.store.owed.owing():
            from receipt_tui.review.write_back import repair

            repair(self.store)

    def close(self) -> None:
        if self._workers:
            self._workers.stop()
        self._workers = self._scanner = None

    def _backlog_bytes(self) -> float:
        """Estimated from the next few files. A handful is never worth workers."""
        if len(self._unread) <= 5 * _BATCH:
            return 0
        sample = 0
        for file in islice(self._unread, _BATCH):
            with suppress(OSError):
                sample += os.lstat(self.store.inbox / file).st_size
        return sample / _BATCH * len(self._unread)

    def _start_workers(self, in_background: bool) -> None:
        """A console reads a first batch itself, so that it has something to show while they start."""
        files, own = list(self._unread), _BATCH if in_background else 0
        size = min(_WORKERS_BATCH, len(files) // _FEWEST_BATCHES + 1)
        batches = [files[at : at + size] for at in range(own, len(files), size)]
        self._touched_while_unread.clear()
        work = partial(_read_rows, self.store)
        self._workers = Workers(work, batches) if in_background else Workers(work, batches, niceness=0)
        self._read(files[:own])

    def _read(self, files: list[str]) -> None:
        self.table.put(_read_rows(self.store, files))
        for file in files:
            self._unread.pop(file, None)

    def _accept(self, found: Rows) -> None:
        """Take a worker's rows, unless the file or its history changed meanwhile. Those stay in the backlog."""
        current = {
            file: rows
            for file, rows in found.items()
            if file in self._unread and not any(row.digest in self._touched_while_unread for row in rows)
        }
        self.table.put(current)
        for file in current:
            del self._unread[file]

    def _overtaken(self, head: Head, same_trust: bool) -> set[str]:
        """The files whose rows may have changed with the ledger, the signers or the approval rules."""
        if same_trust:
            return self._files_touched_since(head.seq)
        has_rules = "approval" in self.store.policy_table()
        counted = (
            row for row in self.table.ordered if row.signers_note or (has_rules and row.state == "held")
        )
        return self._files_touched_since(0) | {row.file for row in counted}

    def _files_touched_since(self, seq: int) -> set[str]:
        touched = self.store.feed.touched_since(seq)
        if not touched:
            return set()
        digests, inbox = {digest for digest, _ in touched}, f"{self.store.inbox}{os.sep}"
        if self._workers:
            self._touched_while_unread |= digests
        named = {location.removeprefix(inbox) for _, location in touched if location}
        named |= {name.rpartition("#")[0] for name in named}
        return {row.file for row in self.table.ordered if row.digest in digests} | (
            named & self.table.by_file.keys()
        )

    def _seam_between(self, before: Row, after: Row) -> str:
        from receipt_tui.queue.chains import seam_failure

        return seam_failure(self.store, before, after)


def _read_rows(store: Store, files: list[str]) -> Rows:
    """The reader is slow to load, and a process that leaves every file to its workers needs none."""
    if not files:
        return {}
    from receipt_tui.queue.row_building import read_rows

    return read_rows(store, files)


def _source_stamps(folder: str) -> Iterator[tuple[str, int]]:
    """Covers every code and data file, since a checkout changes how rows are made without a new version."""
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.path, stamp_of(entry.stat())
        elif entry.name != "__pycache__":
            yield from _source_stamps(entry.path)


def _trust_version(store: Store) -> str:
    signers = b""
    with suppress(FileNotFoundError):
        signers = store.signers_file.read_bytes()
    team = list(store.ledger.versions(*TEAM_CHAINS).values()), store.ledger.identity().name
    return _short_hash((signers, team, store.policy_table().get("approval")))


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
