"""The ledger's SQLite file: its schema, connections and transactions."""

import os
import sqlite3
from _thread import _local  # It is `threading.local`, and a hook needs nothing else from that module.
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from receipt_tui.errors import LedgerDamaged, ReceiptError, StorageError
from receipt_tui.storage.files import create_file
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.storage.locks import LOCK_SECONDS, held_lock

FORMAT_VERSION = 2
_LOG_BYTES = 1_000_000
"""How long the write-ahead log may grow. A hook that opens the ledger alone has to read all of it first."""
_FORMAT_1 = """
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    digest TEXT,
    location TEXT,
    key TEXT,
    body TEXT NOT NULL,
    signature TEXT,
    span TEXT,
    hash TEXT NOT NULL
);
CREATE INDEX by_digest ON entries (digest) WHERE digest IS NOT NULL;
CREATE INDEX by_location ON entries (location) WHERE location IS NOT NULL;
CREATE INDEX by_key ON entries (key) WHERE key IS NOT NULL;
CREATE INDEX by_expiry ON entries (key, json_extract(body, '$.expires_at')) WHERE kind = 'decision';
-- So that a gate knows of an edit anywhere without reading the whole chain.
CREATE TABLE altered (seq INTEGER);
CREATE TRIGGER on_edit AFTER UPDATE ON entries BEGIN INSERT INTO altered VALUES (old.seq); END;
CREATE TRIGGER on_removal AFTER DELETE ON entries BEGIN INSERT INTO altered VALUES (old.seq); END;
CREATE TABLE contents (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE uncopied (seq INTEGER PRIMARY KEY, path TEXT NOT NULL);
"""
_TO_FORMAT_2 = (
    # Decisions up to this entry were signed before a decision had to name its ledger.
    "CREATE TABLE format_1 AS SELECT coalesce(max(seq), 0) AS last_seq FROM entries",
    # A damaged index can leave out a rejection, and no hash would show that. Comparing it with a twin does.
    "CREATE INDEX by_digest_twin ON entries (digest) WHERE digest IS NOT NULL",
    "CREATE INDEX by_key_twin ON entries (key) WHERE key IS NOT NULL",
    "PRAGMA user_version = 2",
)
_ERRORS = (sqlite3.Error, UnicodeDecodeError)
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class _Connection(sqlite3.Connection):
    format_when_opened = 0
    process = 0
    file = (0, 0)
    """The device and the inode."""
    lasting_rows: dict[str, list[Any]]
    is_file_checked = False


class _OfThread(_local):
    connection: _Connection | None = None


class Database:
    def __init__(self, home: Path, more_tables: str = "") -> None:
        self.home, self._more_tables = home, more_tables
        self.path = home / "ledger.sqlite3"
        self._file, self._log = str(self.path), f"{self.path}-wal"
        self.signers_file = home / "allowed_signers"
        self._local = _OfThread()

    def damaged(self, cause: str) -> LedgerDamaged:
        return LedgerDamaged(
            f"the ledger {self.path} is damaged ({cause}), so the gate is closed. "
            f"To restore it: stop every console and gate, move {self.path.name} and its -wal and -shm files "
            "away, copy in the one that `receipt-tui audit --backup` made, and run `receipt-tui audit`. "
            f"Without a backup, move {self.signers_file.name} away too and start again with `receipt-tui init`"
        )

    def copy_to(self, path: Path) -> None:
        """One consistent state, even while others write."""
        try:
            source = self._connection()
            if not source:
                raise StorageError(f"there is no ledger at {self.path} yet")
            create_file(path, b"", mode=0o600)
            with closing(sqlite3.connect(path)) as target:
                source.backup(target)
        except sqlite3.Error as error:
            raise StorageError(f"can't copy the ledger to {path}: {error}") from error

    def close(self) -> None:
        """This thread's connection. The last one to close folds the -wal file into the ledger."""
        if connection := self._local.connection:
            connection.close()
        self._local = _OfThread()

    def query(self, sql: str, *values: object) -> list[Any]:
        """Nothing is found, and nothing is made, in a home that has no ledger yet."""
        connection = self._connection()
        return self._run(connection, sql, values) if connection else []

    @contextmanager
    def one_operation(self) -> Iterator[None]:
        """Its reads share one look at whether the file has been replaced. Each write still looks for itself."""
        if not (connection := self._connection()):
            yield
            return
        connection.is_file_checked = True
        try:
            yield
        finally:
            connection.is_file_checked = False

    def query_once(self, sql: str) -> list[Any]:
        """For rows that never change once they are in a file."""
        if not (connection := self._connection()):
            return []
        if not connection.lasting_rows.get(sql):
            connection.lasting_rows[sql] = self._run(connection, sql)
        return connection.lasting_rows[sql]

    def _run(self, connection: _Connection, sql: str, values: tuple[object, ...] = ()) -> list[Any]:
        try:
            return connection.execute(sql, values).fetchall()
        except _ERRORS as error:
            raise self._explained(error) from error

    @property
    def format(self) -> int:
        """0 where there is no ledger yet. An older format is looked up each time, as any writer moves it on."""
        if (connection := self._connection()) and connection.format_when_opened == FORMAT_VERSION:
            return FORMAT_VERSION
        return next((version for (version,) in self.query("PRAGMA user_version")), 0)

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[None]:
        """Holds the one write lock, so only SQL belongs in it.

        Bookkeeping that may be repeated after a power cut need not be `durable`.
        """
        while not (connection := self._connection(to_write=True)):
            self.create_if_missing()
        self._checkpoint_if_due(connection)
        if not durable:
            self._run(connection, "PRAGMA synchronous = NORMAL")
        try:
            self._run(connection, "BEGIN IMMEDIATE")
            with connection:  # It rolls back after an error.
                # The first write migrates, so reading changes nothing and a kill leaves format 1 whole.
                for statement in _TO_FORMAT_2 if self.format == 1 else ():
                    self.query(statement)
                yield
                self.query("COMMIT")
        finally:
            if not durable:
                self._run(connection, "PRAGMA synchronous = FULL")

    def _checkpoint_if_due(self, connection: _Connection) -> None:
        """Checkpoints only while nobody can commit.

        Up to SQLite 3.51.2, a commit that resets the log just as a checkpoint starts can lose later writes
        (the WAL-reset bug). Automatic checkpoints run without the write lock, so they are turned off.
        """
        with suppress(FileNotFoundError, sqlite3.OperationalError):  # The next writer tries again.
            if os.stat(self._log).st_size > _LOG_BYTES:
                # A connection can't checkpoint inside its own transaction.
                with closing(self._open()) as other:
                    self._run(connection, "BEGIN IMMEDIATE")
                    with connection:
                        other.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def _file_now(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._file)
        except FileNotFoundError:
            if os.path.exists(self.signers_file):
                raise self.damaged("it is missing, though signers are enrolled") from None
            return None
        except OSError as error:
            raise StorageError(f"can't open the ledger {self.path}: {error.strerror}") from error
        return status.st_dev, status.st_ino

    def _connection(self, to_write: bool = False) -> _Connection | None:
        """One per thread, opened anew after a fork or when the file has been restored."""
        connection = self._local.connection
        if connection and connection.process == os.getpid():
            is_checked = connection.in_transaction or (connection.is_file_checked and not to_write)
            if is_checked or connection.file == self._file_now():
                return connection
        self._local.connection = connection = None
        if file := self._file_now():
            try:
                self._local.connection = connection = self._open()
            except _ERRORS as error:
                raise self._explained(error) from error
            connection.process, connection.file, connection.lasting_rows = os.getpid(), file, {}
        return connection

    def _open(self) -> _Connection:
        # Only these three characters mean something in SQLite's URIs. `as_uri` would make each hook load urllib.
        escaped = str(self.path.absolute()).replace("%", "%25").replace("?", "%3F").replace("#", "%23")
        uri = f"file://{escaped}?mode=rw"
        connection = sqlite3.connect(
            uri, uri=True, timeout=LOCK_SECONDS, isolation_level=None, factory=_Connection
        )
        version = connection.format_when_opened = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise StorageError(f"the ledger {self.path} has format {version}: upgrade receipt-tui to open it")
        if version < 1:
            raise self.damaged("it is empty or not a ledger")
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; "
            f"PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {_LOG_BYTES}"
        )
        return connection

    def create_if_missing(self) -> None:
        """The file appears with its schema in it, so a ledger without one is always a damaged ledger."""
        if self._file_now():
            return
        blank = sqlite3.connect(":memory:")
        blank.executescript(_FORMAT_1 + ";".join([*_TO_FORMAT_2, self._more_tables]))
        image = bytearray(blank.serialize())
        blank.close()
        # Header bytes 18 and 19 select write-ahead logging. Switching later would race other first writers.
        image[18:20] = b"\x02\x02"
        create_file(self.path, bytes(image), mode=shared_mode(home_folder(self.home)))

    def _explained(self, error: Exception) -> ReceiptError:
        if isinstance(error, UnicodeDecodeError):  # SQLite's own message quoted the damage.
            return self.damaged("its schema can't be read")
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in _SIGNS_OF_DAMAGE:
            return self.damaged(str(error))
        if code == sqlite3.SQLITE_BUSY:
            return held_lock(Path(f"{self.path}-shm"), LOCK_SECONDS)
        # SQLite says no more than this when there is no room for its -shm file.
        advice = "; see whether the disk is full" if code == sqlite3.SQLITE_IOERR else ""
        return StorageError(f"can't use the ledger {self.path}: {error}{advice}")
