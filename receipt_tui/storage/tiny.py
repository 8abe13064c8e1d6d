"""TinyDB, made safe for several processes: whole-file replacement, and a lock around each change."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tinydb import TinyDB
from tinydb.storages import Storage
from tinydb.table import Table

from receipt_tui.errors import StorageError
from receipt_tui.storage.files import replace_file
from receipt_tui.storage.home import shared_mode

Tables = dict[str, dict[str, Any]]


class AtomicStorage(Storage):
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Tables | None:
        try:
            tables = self.decode(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise StorageError(f"can't read {self._path}: {error}") from None
        if not isinstance(tables, dict):
            raise StorageError(f"can't read {self._path}: it holds no tables")
        return tables

    def write(self, data: Tables) -> None:
        replace_file(self._path, self.encode(data), mode=shared_mode(self._path.parent))

    def encode(self, tables: Tables) -> bytes:
        return json.dumps(tables, separators=(",", ":")).encode()

    def decode(self, data: bytes) -> Any:
        return json.loads(data)


def open_table(path: Path, name: str, storage: Callable[[Path], Storage] = AtomicStorage) -> Table:
    """With no query cache, since other processes write the file too. Change it only under a lock."""
    return TinyDB(path, storage=storage).table(name, cache_size=0)
