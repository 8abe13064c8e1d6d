"""Which file on this machine is which agent's receipt. Between machines a receipt is an agent and a path."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from receipt_tui.storage.entries import as_stored
from receipt_tui.storage.local.database import Database
from receipt_tui.storage.postgres.wire import is_safe_path
from receipt_tui.text.hashing import sha256_of

OUTSIDE = "elsewhere"
"""The folder under which a file from outside the inbox travels."""
BOARDS = "boards"
"""Each operator fetches cards and pull requests from their boards, and all share the decisions on them."""
TABLES = """
-- The latest version of each file on the server: the pieces from `first` to `last` of its chain.
-- `sha256` is of all its bytes, and `digest` of the bytes less our copies.
CREATE TABLE files (
    agent TEXT, path TEXT, sha256 TEXT, digest TEXT, machine TEXT,
    size INTEGER, first INTEGER, last INTEGER, author TEXT,
    -- `due` to be mirrored, `mirrored`, `leaving` for the archive, or `archived`.
    state TEXT NOT NULL,
    PRIMARY KEY (agent, path)
) WITHOUT ROWID;
CREATE INDEX by_state ON files (state) WHERE state IN ('due', 'leaving');
-- The files that this machine has sent. A stamp of 0 says that one must go again.
CREATE TABLE sent (location TEXT PRIMARY KEY, file BLOB NOT NULL, path TEXT NOT NULL, stamp INTEGER);
CREATE TABLE unprobed (file BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX by_path ON sent (path);
CREATE INDEX maybe_lost ON sent (stamp) WHERE stamp = 0;
"""


class Places:
    def __init__(self, database: Database, inbox: Path, archive: Path, own_agent: str, mirrors: bool) -> None:
        self._database, self._query, self._inbox, self._mirrors = database, database.query, inbox, mirrors
        self.own_agent = own_agent
        # The archive has a folder for each day, and below that the inbox's own.
        self._top = re.compile(f"{re.escape(as_stored(inbox))}/|{re.escape(as_stored(archive))}/[^/]+/")

    def file_for(self, agent: str, path: str) -> Path:
        if agent == self.own_agent:
            if sent := self._query("SELECT file FROM sent WHERE path = ?", path):
                return Path(os.fsdecode(sent[0][0]))
            if not self._mirrors:
                return self._inbox / path
        return self._inbox / agent / path

    def location_for(self, agent: str, path: str) -> tuple[str, Path]:
        """The location here, and its file. The path may end in `#N`."""
        name, part = _without_part(path)
        file = self.file_for(agent, name)
        return as_stored(file) + part, file

    def mirrored(self, location: str) -> "Place | None":
        """None for a file of this machine's own."""
        top = self._top.match(location)
        agent, _, path = location[top.end() :].partition("/") if top else ("", "", "")
        if not (self._mirrors and agent and path and self.is_mirror_folder(agent)):
            return None
        own = self._query("SELECT 1 FROM sent WHERE location = ?", _without_part(location)[0])
        return None if own else Place(agent, path)

    def is_mirror_folder(self, name: str) -> bool:
        has_files = "SELECT 1 FROM files WHERE agent = ? LIMIT 1"
        return self._mirrors and (name == BOARDS or bool(self._query(has_files, name)))

    def place_of(self, location: str) -> "Place":
        if mirrored := self.mirrored(location):
            return mirrored
        file, part = _without_part(location)
        sent = self._query("SELECT path FROM sent WHERE location = ?", file)
        return Place(self.own_agent, (sent[0][0] if sent else self._path_within_inbox(file)) + part)

    def settled_place_of(self, location: str) -> "Place":
        """The same, and a file of this machine's own is found there from now on, though it isn't sent yet."""
        place, file = self.place_of(location), _without_part(location)[0]
        if not self.mirrored(location) and as_stored(self.file_for(*place.file)) != file:
            with self._database.transaction(durable=False):
                self._query(
                    "INSERT OR IGNORE INTO sent VALUES (?, ?, ?, NULL)",
                    file,
                    file.encode(),
                    place.file.path,
                )
        return place

    def _path_within_inbox(self, file: str) -> str:
        inside = file.removeprefix(f"{as_stored(self._inbox)}/")
        if is_safe_path(inside):
            return inside
        folder, _, name = file.rpartition("/")
        return f"{OUTSIDE}/{sha256_of(folder.encode())[:8]}/{name[-200:]}"


class Place(NamedTuple):
    agent: str
    path: str

    @property
    def file(self) -> "Place":
        return Place(self.agent, _without_part(self.path)[0])


def _without_part(location: str) -> tuple[str, str]:
    file, _, number = location.rpartition("#")
    return (file, f"#{number}") if file and number.isdecimal() else (location, "")
