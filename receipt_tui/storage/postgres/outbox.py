"""Sending this machine's receipts to the database, from which operators mirror them.

Each side writes the copies of decisions into its own file, so a file that has only gained one isn't sent again.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from receipt_tui.errors import OutOfTouch, StorageError, Unreadable
from receipt_tui.reading.syntax.decode import decode_text
from receipt_tui.reading.syntax.file_names import is_skipped_folder
from receipt_tui.storage.entries import as_stored, new_id
from receipt_tui.storage.files import DIFF_SUFFIX, diff_path, read_file, stamp_of
from receipt_tui.storage.inbox.copies import Encoding, record_ids, without_spans
from receipt_tui.storage.inbox.own_files import write_own_file
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.locks import turn_at
from receipt_tui.storage.postgres.fleet_ledger import FleetLedger
from receipt_tui.storage.postgres.wire import FILE, FILE_CHAIN, Posted
from receipt_tui.text.hashing import sha256_of

_UNREADABLE = "Task: A file that can't be sent\nStatus: blocked\nBlocked: on the agent's machine, {cause}\n"


class _Latest(NamedTuple):
    """The version of a file that the server has."""

    digest: str | None = None
    sha256: str | None = None
    machine: str | None = None
    size: int = 0
    first: int = 0
    last: int = -1


class Unsent(NamedTuple):
    files: list[Path]
    faults: list[str]
    """Folders that can't be listed."""


class Outbox:
    def __init__(self, ledger: FleetLedger, home: Path) -> None:
        self._home = home
        self._ledger, self._database, self._inbox = ledger, ledger.database, ledger.inbox

    def changed(self) -> Unsent:
        """The receipts of this machine's own that have changed since they were sent."""
        stamps = dict(self._database.query("SELECT location, stamp FROM sent"))
        faults, changed = [], list[Path]()
        for folder in self._own_folders(stamps):
            scan = scan_inbox(folder, subfolders=folder != self._inbox)
            faults += [scan.error] if scan.error else []
            found = zip(scan.files, scan.stamps, strict=True)
            changed += (
                folder / name for name, stamp in found if stamps.get(as_stored(f"{folder}/{name}")) != stamp
            )
        return Unsent(changed, faults)

    def send_all(self, found: Unsent) -> list[str]:
        """Says what went wrong with any of them."""
        changed, faults = found.files, list(found.faults)
        self._look_up(self._ledger.places.place_of(as_stored(file)).path for file in changed)
        for file in changed:
            try:
                self.send(file, looked_up=True)
            except OutOfTouch:
                raise
            except StorageError as error:
                faults.append(f"can't send {file}: {error}")
        return faults

    def _look_up(self, paths: Iterable[str]) -> None:
        """Learns what the server has under those paths."""
        if chains := [FILE_CHAIN + path for path in paths]:
            if not self._ledger.news:
                self._ledger.catch_up()
            self._ledger.fetch_chains(self._ledger.places.own_agent, chains)

    def _own_folders(self, sent: Iterable[str]) -> Iterator[Path]:
        """The inbox and the folders in it, less those that hold nothing but mirrored files."""
        yield self._inbox
        inbox = f"{as_stored(self._inbox)}/"
        with_own = {location.removeprefix(inbox).partition("/")[0] for location in sent}
        with suppress(OSError), os.scandir(self._inbox) as entries:
            folders = [each.name for each in entries if each.is_dir(follow_symlinks=False)]
            for name in filter(lambda name: not is_skipped_folder(name), folders):
                if name in with_own or not self._ledger.places.is_mirror_folder(as_stored(name)):
                    yield self._inbox / name

    def send_lost(self) -> None:
        """The files that an outage held up, or that a failover may have lost. Their stamp is 0."""
        # The latest first, and only so many that a waiting agent's lease doesn't run out meanwhile.
        latest = "SELECT location, file FROM sent WHERE stamp = 0 ORDER BY rowid DESC LIMIT 20"
        for location, file in self._database.query(latest):
            self.send(Path(os.fsdecode(file)))
            with self._database.transaction(durable=False):
                self._database.query(
                    "UPDATE sent SET stamp = NULL WHERE location = ? AND stamp = 0", location
                )

    def send(self, file: Path, looked_up: bool = False) -> None:
        """With the diff that lies beside it. A mirrored file is another machine's to send."""
        location = as_stored(file)
        if self._ledger.places.mirrored(location):
            return
        try:
            # Or a `sync` and a gate could send two versions in the wrong order.
            with turn_at(self._home, file):
                self._send(file, location, looked_up)
        except FileNotFoundError:
            pass
        except OutOfTouch:
            self._remember(file, self._ledger.places.place_of(location).path, stamp=0)
            raise

    def fetch_back(self, file: Path) -> None:
        """A receipt that another machine of this login sent, with its diff, if it is not here."""
        agent, path = self._ledger.places.place_of(as_stored(file))
        for here, there in [(diff_path(file), path + DIFF_SUFFIX), (file, path)]:
            self._look_up([there])
            latest = self._latest(there)
            if latest.digest and here.is_relative_to(self._inbox):
                pieces = agent, FILE_CHAIN + there, latest.first, latest.last
                for data, _ in self._ledger.server.file_bytes([pieces]).values():
                    write_own_file(here, data, self._inbox)
        with self._database.transaction(durable=False):
            self._ledger.owe_copies_again(file)

    def unprobed(self) -> list[Path]:
        """The files that were sent, and whose claims are still to be checked against this machine's disk."""
        return [Path(os.fsdecode(file)) for (file,) in self._database.query("SELECT file FROM unprobed")]

    def mark_probed(self, file: Path) -> None:
        with self._database.transaction(durable=False):
            self._database.query("DELETE FROM unprobed WHERE file = ?", os.fsencode(file))

    def _send(self, file: Path, location: str, looked_up: bool) -> None:
        stamp, wanted = stamp_of(file.lstat()), self._ledger.places.place_of(location).path
        try:
            data = read_file(file, self._inbox).data
        except Unreadable as error:
            data = _UNREADABLE.format(cause=error).encode()  # The operator must hear of it too.
        digest = sha256_of(self._without_copies(data))
        for path in _names_for(wanted):
            self._look_up([] if looked_up and path == wanted else [path])
            taken = self._database.query(
                "SELECT 1 FROM sent WHERE path = ? AND location != ?", path, location
            )
            latest = self._latest(path)
            # Two machines of one login may each write a `handoff.md`, and neither may hide the other's.
            if not taken and (latest.digest in (None, digest) or latest.machine == self._machine):
                if self._ledger.membership.operator:
                    self._remember(file, path, None)  # Or a console here would mirror it.
                if self._put_diff(diff_path(file), path + DIFF_SUFFIX) and self._put(path, data, digest):
                    self._remember(file, path, stamp, unprobed=digest != latest.digest)
                    return

    @property
    def _machine(self) -> str:
        return str(self._ledger.recalled("machine"))

    def _without_copies(self, data: bytes) -> bytes:
        with suppress(Unreadable):
            raw = decode_text(data)
            copies = self._ledger.with_ids(record_ids(raw))
            text, found = without_spans(raw, {each.id: each.span for each in copies if each.span})
            if found:
                return Encoding.of(data).file_bytes(text)
        return data

    def _latest(self, path: str) -> _Latest:
        query = "SELECT digest, sha256, machine, size, first, last FROM files WHERE agent = ? AND path = ? AND last > 0"
        found = self._database.query(query, self._ledger.places.own_agent, path)
        return _Latest(*found[0]) if found else _Latest()

    def _put_diff(self, file: Path, path: str) -> bool:
        try:
            diff = read_file(file, self._inbox).data
        except (FileNotFoundError, Unreadable):
            return True
        self._look_up([path])
        self._remember(file, path, None)
        return self._put(path, diff, sha256_of(diff))

    def _put(self, path: str, data: bytes, digest: str) -> bool:
        """False when another machine wrote to that path first. Of a file that has grown, only the end is sent."""
        agent, chain, id = self._ledger.places.own_agent, FILE_CHAIN + path, new_id()
        tip, latest = self._ledger.tip(agent, chain)[0], self._latest(path)
        if digest == latest.digest:
            return True
        start = latest.size if latest.last == tip and sha256_of(data[: latest.size]) == latest.sha256 else 0
        body = json.dumps(
            {"id": id, "start": start, "sha256": sha256_of(data), "digest": digest, "machine": self._machine}
        )
        piece = Posted(agent, chain, tip + 1, id, FILE, path, None, body, None, None)
        piece = piece._replace(author=self._ledger.membership.login, data=data[start:])
        return self._ledger.post(piece) or self._latest(path).digest == digest

    def _remember(self, file: Path, path: str, stamp: int | None, unprobed: bool = False) -> None:
        with self._database.transaction(durable=False):
            values = as_stored(file), os.fsencode(file), path, stamp
            self._database.query("INSERT OR REPLACE INTO sent VALUES (?, ?, ?, ?)", *values)
            if unprobed:
                self._database.query("INSERT OR IGNORE INTO unprobed VALUES (?)", os.fsencode(file))


def _names_for(path: str) -> Iterator[str]:
    yield path
    wanted = PurePosixPath(path)
    while True:
        yield str(wanted.with_stem(f"{wanted.stem[:200]}-{os.urandom(3).hex()}"))
