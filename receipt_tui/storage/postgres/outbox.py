"""Sending this machine's receipts to the database, from which operators mirror them.

Each side writes the copies of decisions into its own file, so a file that has only gained one isn't sent again.
"""

import hashlib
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
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.postgres.fleet_ledger import FleetLedger
from receipt_tui.storage.postgres.wire import FILE, FILE_CHAIN, Posted

_UNREADABLE = "Task: A file that can't be sent\nStatus: blocked\nBlocked: on the agent's machine, {cause}\n"


class _Latest(NamedTuple):
    """The version of a file that the server has."""

    digest: str | None = None
    sha256: str | None = None
    size: int = 0
    last: int = -1


class Outbox:
    def __init__(self, ledger: FleetLedger) -> None:
        self._ledger, self._database, self._inbox = ledger, ledger.database, ledger.inbox

    def send_changed(self) -> list[str]:
        """Every receipt of this machine's own that has changed. Says what went wrong with any of them."""
        stamps = dict(self._database.query("SELECT location, stamp FROM sent"))
        faults = []
        for folder in self._own_folders(stamps):
            scan = scan_inbox(folder, subfolders=folder != self._inbox)
            faults += [scan.error] if scan.error else []
            for name, stamp in zip(scan.files, scan.stamps, strict=True):
                try:
                    if stamps.get(as_stored(f"{folder}/{name}")) != stamp:
                        self.send(folder / name)
                except OutOfTouch:
                    raise
                except StorageError as error:
                    faults.append(f"can't send {folder / name}: {error}")
        return faults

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
        for location, file in self._database.query("SELECT location, file FROM sent WHERE stamp = 0"):
            self.send(Path(os.fsdecode(file)))
            with self._database.transaction(durable=False):
                self._database.query(
                    "UPDATE sent SET stamp = NULL WHERE location = ? AND stamp = 0", location
                )

    def send(self, file: Path) -> None:
        """With the diff that lies beside it. A mirrored file is another machine's to send."""
        location = as_stored(file)
        if self._ledger.places.mirrored(location):
            return
        try:
            self._send(file, location)
        except FileNotFoundError:
            pass
        except OutOfTouch:
            self._remember(
                file, self._ledger.places.place_of(location).path, self._last_sent(location), stamp=0
            )
            raise

    def unprobed(self) -> list[Path]:
        """The files that were sent, and whose claims are still to be checked against this machine's disk."""
        return [Path(os.fsdecode(file)) for (file,) in self._database.query("SELECT file FROM unprobed")]

    def set_probed(self, file: Path, probed: bool) -> None:
        change = (
            "DELETE FROM unprobed WHERE file = ?" if probed else "INSERT OR IGNORE INTO unprobed VALUES (?)"
        )
        with self._database.transaction(durable=False):
            self._database.query(change, os.fsencode(file))

    def _last_sent(self, location: str) -> str | None:
        sent = self._database.query("SELECT digest FROM sent WHERE location = ?", location)
        return sent[0][0] if sent else None

    def _send(self, file: Path, location: str) -> None:
        stamp, places = stamp_of(file.lstat()), self._ledger.places
        try:
            data = read_file(file, self._inbox).data
        except Unreadable as error:
            data = _UNREADABLE.format(cause=error).encode()  # The operator must hear of it too.
        if not self._ledger.news:
            self._ledger.catch_up()
        digest, sent = _sha256(self._without_copies(data)), self._last_sent(location)
        for path in _names_for(places.place_of(location).path):
            self._ledger.fetch_chains(places.own_agent, [FILE_CHAIN + path])
            taken = self._database.query(
                "SELECT 1 FROM sent WHERE path = ? AND location != ?", path, location
            )
            # Two machines of one login may each write a `handoff.md`, and neither may hide the other's.
            if not taken and self._latest(path).digest in (None, digest, sent):
                self._remember(file, path, sent, None)
                if self._put_diff(diff_path(file), path + DIFF_SUFFIX) and self._put(path, data, digest):
                    self._remember(file, path, digest, stamp)
                    if digest != sent:
                        self.set_probed(file, False)
                    return

    def _without_copies(self, data: bytes) -> bytes:
        with suppress(Unreadable):
            raw = decode_text(data)
            copies = self._ledger.with_ids(record_ids(raw))
            text, found = without_spans(raw, {each.id: each.span for each in copies if each.span})
            if found:
                return Encoding.of(data).file_bytes(text)
        return data

    def _latest(self, path: str) -> _Latest:
        query = "SELECT digest, sha256, size, last FROM files WHERE agent = ? AND path = ? AND last > 0"
        found = self._database.query(query, self._ledger.places.own_agent, path)
        return _Latest(*found[0]) if found else _Latest()

    def _put_diff(self, file: Path, path: str) -> bool:
        try:
            diff = read_file(file, self._inbox).data
        except (FileNotFoundError, Unreadable):
            return True
        self._ledger.fetch_chains(self._ledger.places.own_agent, [FILE_CHAIN + path])
        self._remember(file, path, None, None)
        return self._put(path, diff, _sha256(diff))

    def _put(self, path: str, data: bytes, digest: str) -> bool:
        """False when another machine wrote to that path first. Of a file that has grown, only the end is sent."""
        agent, chain, id = self._ledger.places.own_agent, FILE_CHAIN + path, new_id()
        tip, latest = self._ledger.tip(agent, chain)[0], self._latest(path)
        if digest == latest.digest:
            return True
        start = latest.size if latest.last == tip and _sha256(data[: latest.size]) == latest.sha256 else 0
        body = json.dumps({"id": id, "start": start, "sha256": _sha256(data), "digest": digest})
        piece = Posted(agent, chain, tip + 1, id, FILE, path, None, body, None, None)
        piece = piece._replace(author=self._ledger.membership.login, data=data[start:])
        return self._ledger.post(piece) or self._latest(path).digest == digest

    def _remember(self, file: Path, path: str, digest: str | None, stamp: int | None) -> None:
        with self._database.transaction(durable=False):
            values = as_stored(file), os.fsencode(file), path, digest, stamp
            self._database.query("INSERT OR REPLACE INTO sent VALUES (?, ?, ?, ?, ?)", *values)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _names_for(path: str) -> Iterator[str]:
    yield path
    wanted = PurePosixPath(path)
    while True:
        yield str(wanted.with_stem(f"{wanted.stem[:200]}-{os.urandom(3).hex()}"))
