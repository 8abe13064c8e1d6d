"""The queue's rows, cached in TinyDB so that a start reads only the files that changed.

TinyDB rewrites a whole file on each change, so the rows are split over several, and each file holds its rows
as one document of columns, which loads several times faster than a document per row.
"""

import hashlib
import os
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tinydb.table import Document

from receipt_tui.core.errors import StorageError
from receipt_tui.core.rows import Row
from receipt_tui.core.terms import RISKS, STATES
from receipt_tui.store.home import home_folder
from receipt_tui.store.ledger import Head
from receipt_tui.store.tiny import locked, open_table

FORMAT_VERSION = 1
SHARDS = 16
_REPEATING = ("owner", "status", "risk", "state", "own_state", "headline")


class Basis(NamedTuple):
    """What rows were worked out from, besides their files."""

    reader: str
    """Changes with the program and the team's labels."""
    trust: str
    """Changes with the signers and the approval rules."""
    head: Head


def shard_of(file: str) -> int:
    return zlib.crc32(os.fsencode(file)) % SHARDS


class Index:
    def __init__(self, home: Path, inbox: Path) -> None:
        self._home = home
        self._name = hashlib.sha256(os.fsencode(inbox)).hexdigest()[:16]

    def load(self, shard: int) -> tuple[Basis, list[Row]] | None:
        """None when the shard is missing or damaged."""
        try:
            (document,) = open_table(self._file(shard), "rows").all()
            if document["version"] != FORMAT_VERSION or document["check"] != _check(document["columns"]):
                return None
            basis = Basis(document["reader"], document["trust"], Head(*document["head"]))
            return basis, _rows(document["columns"])
        except (StorageError, ValueError, KeyError, TypeError, AttributeError):
            return None

    def save(self, shard: int, basis: Basis, rows: list[Row]) -> None:
        columns = {name: [row[position] for row in rows] for position, name in enumerate(Row._fields)}
        document = {
            "version": FORMAT_VERSION,
            **basis._asdict(),
            "check": _check(columns),
            "columns": columns,
        }
        with locked(home_folder(self._home, "index", self._name)):
            # Or TinyDB would first parse the old shard, which may be damaged.
            with suppress(FileNotFoundError):
                self._file(shard).unlink()
            open_table(self._file(shard), "rows").insert(Document(document, doc_id=1))

    def _file(self, shard: int) -> Path:
        return self._home / "index" / self._name / f"{shard}.json"


def _check(columns: dict[str, list[Any]]) -> int:
    """Covers what decides whether a row is in the queue and where, since damage there could hide one."""
    deciding = (column for name in ("risk", "state", "own_state") for column in columns[name])
    return zlib.crc32("".join(deciding).encode())


def _rows(columns: dict[str, list[Any]]) -> list[Row]:
    if not set(columns["risk"]) <= set(RISKS) or not set(columns["state"]) <= set(STATES):
        raise ValueError("unknown risk or state")
    ordered: list[Iterable[Any]] = [
        map(sys.intern, columns[name]) if name in _REPEATING else columns[name] for name in Row._fields
    ]
    return list(map(Row._make, zip(*ordered, strict=True)))
