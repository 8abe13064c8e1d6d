"""Sending this machine's receipts to the database, from which operators mirror them.

A file travels without its copies of decisions. Each side writes those into its own file, from the ledger.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from receipt_tui.errors import OutOfTouch, StorageError, Unreadable
from receipt_tui.reading.syntax.decode import decode_text
from receipt_tui.reading.syntax.file_names import is_skipped_folder
from receipt_tui.storage.entries import as_stored, new_id
from receipt_tui.storage.files import read_file, stamp_of
from receipt_tui.storage.inbox.copies import Encoding, record_ids, without_spans
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.postgres.fleet_ledger import FleetLedger
from receipt_tui.storage.postgres.wire import FILE, FILE_CHAIN, Posted

DIFF = ".diff"
_UNREADABLE = "\0{cause}, on the machine of its agent"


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

    def _last_sent(self, location: str) -> str | None:
        sent = self._database.query("SELECT sha256 FROM sent WHERE location = ?", location)
        return sent[0][0] if sent else None

    def _send(self, file: Path, location: str) -> None:
        (stamp, content), places = self._read(file), self._ledger.places
        if not self._ledger.news:
            self._ledger.catch_up()
        sha256 = hashlib.sha256(content).hexdigest()
        sent = self._last_sent(location)
        for path in _names_for(places.place_of(location).path):
            self._ledger.fetch_chains(places.own_agent, [FILE_CHAIN + path])
            taken = self._database.query(
                "SELECT 1 FROM sent WHERE path = ? AND location != ?", path, location
            )
            # Two machines of one login may each write a `handoff.md`, and neither may hide the other's.
            if not taken and self._latest(path)[0] in (None, sha256, sent):
                self._remember(file, path, sent, None)
                if self._put_diff(file, path) and self._put(path, content):
                    return self._remember(file, path, sha256, stamp)
        return None

    def _read(self, file: Path) -> tuple[int, bytes]:
        stamp = stamp_of(file.lstat())
        try:
            data = read_file(file, self._inbox).data
        except Unreadable as error:
            return stamp, _UNREADABLE.format(cause=error).encode()  # The operator must hear of it too.
        with suppress(Unreadable):
            raw = decode_text(data)
            copies = self._ledger.with_ids(record_ids(raw))
            here = [
                each for each in copies if each.span and (each.location or "").startswith(as_stored(file))
            ]
            text, found = without_spans(raw, {each.id: each.span or "" for each in here})
            return stamp, Encoding.of(data).file_bytes(text) if found else data
        return stamp, data

    def _latest(self, path: str) -> tuple[str | None, int, int]:
        """The hash and size of the server's version, and the number of its last piece."""
        query = "SELECT sha256, size, last FROM files WHERE agent = ? AND path = ? AND last > 0"
        return next(iter(self._database.query(query, self._ledger.places.own_agent, path)), (None, 0, -1))

    def _put_diff(self, file: Path, path: str) -> bool:
        try:
            diff = read_file(file.with_name(file.name + DIFF), self._inbox).data
        except (FileNotFoundError, Unreadable):
            return True
        self._ledger.fetch_chains(self._ledger.places.own_agent, [FILE_CHAIN + path + DIFF])
        self._remember(file.with_name(file.name + DIFF), path + DIFF, None, None)
        return self._put(path + DIFF, diff)

    def _put(self, path: str, content: bytes) -> bool:
        """False when another machine wrote to that path first. Of a file that has grown, only the end is sent."""
        agent, chain, id = self._ledger.places.own_agent, FILE_CHAIN + path, new_id()
        tip, (before, size, last) = self._ledger.tip(agent, chain)[0], self._latest(path)
        sha256 = hashlib.sha256(content).hexdigest()
        if sha256 == before:
            return True
        grew = last == tip and hashlib.sha256(content[:size]).hexdigest() == before
        start = size if grew else 0
        body = json.dumps({"id": id, "start": start, "sha256": sha256})
        piece = Posted(agent, chain, tip + 1, id, FILE, path, None, body, None, None, data=content[start:])
        return self._ledger.post(piece._replace(author=self._ledger.membership.login)) or (
            self._latest(path)[0] == sha256
        )

    def _remember(self, file: Path, path: str, sha256: str | None, stamp: int | None) -> None:
        with self._database.transaction(durable=False):
            values = as_stored(file), os.fsencode(file), path, sha256, stamp
            self._database.query("INSERT OR REPLACE INTO sent VALUES (?, ?, ?, ?, ?)", *values)


def _names_for(path: str) -> Iterator[str]:
    yield path
    wanted = PurePosixPath(path)
    while True:
        yield str(wanted.with_stem(f"{wanted.stem[:200]}-{os.urandom(3).hex()}"))
