"""The queue's rows, cached in TinyDB so that a start reads only the files that changed.

TinyDB rewrites a whole file on each change, so the rows are split over several, and each file holds its rows
as one document of columns, which loads several times faster than a document per row.
"""

import hashlib
import os
import zlib
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.errors import StorageError
from receipt_tui.queue.rows import Row
from receipt_tui.storage.entries import Head
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.locks import locked
from receipt_tui.storage.tiny import AtomicStorage, Tables, open_table

FORMAT_VERSION = 2
SHARDS = 16


class Basis(NamedTuple):
    """What rows were worked out from, besides their files."""

    reader: str
    """Changes with the program and the team's labels."""
    trust: str
    """Changes with the signers and the approval rules."""
    head: Head


def shard_of(file: str) -> int:
    return zlib.crc32(os.fsencode(file)) % SHARDS


class _ShardStorage(AtomicStorage):
    """Starts with a checksum of the rest, since damage that still parses could hide a row."""

    def __init__(self, path: Path, start_empty: bool = False) -> None:
        super().__init__(path)
        self._start_empty = start_empty

    def read(self) -> Tables | None:
        return None if self._start_empty else super().read()

    def encode(self, tables: Tables) -> bytes:
        return _with_checksum(super().encode(tables)[1:])

    def decode(self, data: bytes) -> Any:
        if _with_checksum(data[len(_with_checksum(b"")) :]) != data:
            raise ValueError("wrong checksum")
        return super().decode(data)


def _with_checksum(rest: bytes) -> bytes:
    return b'{"crc32":{"1":{"of_the_rest":"%08x"}},%b' % (zlib.crc32(rest), rest)


class Index:
    def __init__(self, home: Path, inbox: Path) -> None:
        self._home = home
        self._name = hashlib.sha256(os.fsencode(inbox)).hexdigest()[:16]

    def exists(self) -> bool:
        return self._file(0).exists()

    def load(self, shard: int, reader: str) -> tuple[Basis, list[Row]] | None:
        """None when the shard is missing or damaged, or another `reader` made its rows."""
        try:
            (document,) = open_table(self._file(shard), "rows", _ShardStorage).all()
        except (StorageError, ValueError):
            return None
        if (document["version"], document["reader"]) != (FORMAT_VERSION, reader):
            return None
        basis = Basis(reader, document["trust"], Head(*document["head"]))
        return basis, Row.from_columns(document["columns"])

    def save(self, shard: int, basis: Basis, rows: list[Row]) -> None:
        columns = Row.to_columns(rows)
        with locked(home_folder(self._home, "index", self._name) / ".lock"):
            table = open_table(self._file(shard), "rows", partial(_ShardStorage, start_empty=True))
            table.insert({"version": FORMAT_VERSION, **basis._asdict(), "columns": columns})

    def _file(self, shard: int) -> Path:
        return self._home / "index" / self._name / f"{shard}.json"
