"""The other machines' receipts, as files in `inbox/AGENT/PATH`. The queue reads them like any others."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import Busy, StorageError
from receipt_tui.storage.entries import as_stored
from receipt_tui.storage.files import DIFF_SUFFIX, writing
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.inbox.archive_folder import ArchiveFolder
from receipt_tui.storage.inbox.own_files import write_own_file
from receipt_tui.storage.locks import locked, turn_at
from receipt_tui.storage.postgres.fleet_ledger import FleetLedger
from receipt_tui.storage.postgres.wire import FILE_CHAIN

_WRITERS = 8
_BATCH_FILES = 500
_BATCH_BYTES = 16 * 2**20


class _Version(NamedTuple):
    agent: str
    path: str
    size: int
    first: int
    last: int


class Mirror:
    def __init__(self, ledger: FleetLedger, home: Path) -> None:
        self._ledger, self._database, self._places = ledger, ledger.database, ledger.places
        self._home, self._archive = home, ArchiveFolder(ledger.archive, ledger.inbox, home)

    def sender_of(self, file: Path, digest: str) -> str | None:
        """The login that the database names for exactly this content."""
        place = self._places.mirrored(as_stored(file))
        sent = "SELECT author FROM files WHERE agent = ? AND path = ? AND digest = ?"
        found = place and self._database.query(sent, *place.file, digest)
        return found[0][0] if found else None

    def update(self, patience: float) -> list[str]:
        """Says what went wrong with any file. It is tried again at the next `restore_missing`."""
        faults: list[str] = []
        if self._versions("due", 1) or self._versions("leaving", 1):
            with suppress(Busy), locked(home_folder(self._ledger.folder) / "mirror.lock", patience):
                while batch := list(_within_size(self._versions("due", _BATCH_FILES))):
                    faults += self._write(batch)
                while batch := self._versions("leaving", _BATCH_FILES):
                    self._retire(batch)
        return faults

    def restore_missing(self) -> None:
        """Deleting a mirrored file must not take open work out of the queue."""
        inbox = self._ledger.inbox
        gone = [place for place in self._mirrored() if not os.path.lexists(f"{inbox}/{place[0]}/{place[1]}")]
        if gone := [place for place in gone if self._is_foreign(*place)]:
            with self._database.transaction(durable=False):
                for place in gone:
                    self._database.query(
                        "UPDATE files SET state = 'due' WHERE agent = ? AND path = ?", *place
                    )

    def _mirrored(self) -> Iterator[tuple[str, str]]:
        """In batches, since all at once would leave a console with 100,000 files a tenth larger."""
        query = (
            "SELECT agent, path FROM files WHERE (agent, path) > (?, ?) AND state = 'mirrored' AND last > 0 "
            "ORDER BY agent, path LIMIT ?"
        )
        after = "", ""
        while batch := self._database.query(query, *after, _BATCH_FILES):
            yield from batch
            after = batch[-1]

    def _versions(self, state: str, most: int) -> list[_Version]:
        query = (
            "SELECT agent, path, size, first, last FROM files "
            "WHERE state IN ('due', 'leaving') AND state = ? AND last > 0 LIMIT ?"
        )
        return [_Version(*row) for row in self._database.query(query, state, most)]

    def _is_foreign(self, agent: str, path: str) -> bool:
        sent = "SELECT 1 FROM sent WHERE path = ?"
        return agent != self._places.own_agent or not self._database.query(sent, path)

    def _write(self, batch: list[_Version]) -> list[str]:
        foreign = [each for each in batch if self._is_foreign(each.agent, each.path)]
        fetched = self._ledger.server.file_bytes(
            [(each.agent, FILE_CHAIN + each.path, each.first, each.last) for each in foreign]
        )
        files = {
            self._places.file_for(agent, chain.removeprefix(FILE_CHAIN)): version
            for (agent, chain), version in fetched.items()
        }
        own = "SELECT 1 FROM sent WHERE location = ?"
        faults = {
            file: f"can't mirror {file}: a receipt of this machine's own has that name"
            for file in files
            if self._database.query(own, as_stored(file))
        }
        # A diff comes before the receipt that names it. Threads let the disk flush many files at once.
        with ThreadPoolExecutor(_WRITERS) as pool:
            for is_diff in (True, False):
                due = [
                    file for file in files if (file.suffix == DIFF_SUFFIX) is is_diff and file not in faults
                ]
                outcomes = pool.map(lambda file: self._write_file(file, *files[file]), due)
                faults |= {file: fault for file, fault in zip(due, outcomes, strict=True) if fault}
        with self._database.transaction(durable=False):
            for file in files.keys() - faults.keys():
                self._ledger.owe_copies_again(file)
            self._settle(batch, "due", "mirrored")
        return list(faults.values())

    def _write_file(self, file: Path, data: bytes, at: float) -> str | None:
        """Says why not, when it can't."""
        # A decision may be on its way into the version that is there.
        turn = turn_at(self._home, file) if os.path.lexists(file) else nullcontext()
        try:
            with turn, writing(file):
                write_own_file(file, data, self._ledger.inbox, replace=True)
                # A receipt that gives no time of its own is as old as its arrival.
                os.utime(file, (at, at), follow_symlinks=False)
        except StorageError as error:
            return str(error)
        return None

    def _retire(self, batch: list[_Version]) -> None:
        for each in batch:
            if each.path.endswith(DIFF_SUFFIX):
                continue  # It goes with its receipt.
            file = self._places.file_for(each.agent, each.path)
            # This machine's own file stays if it has changed since it was sent.
            sent = self._database.query(
                "SELECT coalesce(stamp, 0) FROM sent WHERE location = ?", as_stored(file)
            )
            if file.is_relative_to(self._ledger.inbox):
                with suppress(StorageError):
                    self._archive.take_in(file, sent[0][0] if sent else None)
        with self._database.transaction(durable=False):
            self._settle(batch, "leaving", "archived")

    def _settle(self, batch: list[_Version], before: str, after: str) -> None:
        """Unless a newer version has come meanwhile."""
        for each in batch:
            self._database.query(
                "UPDATE files SET state = ? WHERE agent = ? AND path = ? AND last = ? AND state = ?",
                *(after, each.agent, each.path, each.last, before),
            )


def _within_size(versions: list[_Version]) -> Iterator[_Version]:
    total = 0
    for version in versions:
        if total > _BATCH_BYTES:
            return
        total += version.size
        yield version
