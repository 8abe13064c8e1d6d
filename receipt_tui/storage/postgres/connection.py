"""One connection to the database, made when it is needed and made again when it breaks."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from receipt_tui.errors import BadInput, OutOfTouch, ReceiptError, StorageError
from receipt_tui.storage.postgres.watchdog import Deadline

try:
    import psycopg
    from psycopg import errors
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise BadInput(
        'a database needs the postgres extra: run pip install ".[postgres]" in the checkout'
    ) from None

ANSWER_SECONDS = 20
_DEFAULTS = {"connect_timeout": "5", "application_name": "receipt-tui", "client_encoding": "UTF8"}
# The connection, the server's resources, an administrator's action, a lock, and a standby that can't write.
_PASSING_TROUBLE = ("08", "53", "55", "57", "25006")
_NOT_PASSED_ON = ("user", "password", "passfile", "sslcert", "sslkey", "sslpassword")


class ChainBehind(StorageError):
    """The server lacks an entry that this home has seen there."""


class ChainBlocked(OutOfTouch):
    """Somebody's open transaction sits on the chain."""


class Address:
    """A database's URL. As text it is only the host and the database, so that no message can hold a password."""

    def __init__(self, url: str) -> None:
        self._url = url.strip()
        scheme, _, rest = self._url.partition("://")
        login, at, self._place = rest.partition("?")[0].rpartition("@")
        try:
            self.given = {name: str(value) for name, value in conninfo_to_dict(self._url).items()}
            # A bare @, / or ? in a password makes the rest of it the host's name, which errors would print.
            clear = not ({"@", "/"} & set(login)) and (at or "@" not in rest or "/" in self._place)
        except psycopg.Error:
            clear = False
        if not clear or scheme not in ("postgresql", "postgres"):
            raise BadInput(
                "the database's URL can't be read. Write postgresql://USER:PASSWORD@HOST/DATABASE, "
                "without quotes, and percent-encode any @ / ? or % in the password"
            )

    def __str__(self) -> str:
        return unquote(self._place)

    @property
    def on_this_machine(self) -> bool:
        hosts = self.given.get("hostaddr") or self.given.get("host") or os.environ.get("PGHOST", "")
        return all(
            host in ("", "localhost", "127.0.0.1", "::1") or host[0] == "/" for host in hosts.split(",")
        )

    @property
    def options(self) -> dict[str, Any]:
        safe = {}
        if not self.on_this_machine and "PGSSLMODE" not in os.environ:
            safe["sslmode"] = "require"  # libpq alone would fall back to plain text without a word.
        if "," in self.given.get("host", ""):
            safe["target_session_attrs"] = "read-write"
        return _DEFAULTS | safe | self.given

    def for_login(self, role: str, password: str, database: str) -> str:
        pairs = self._url.partition("?")[2].split("&")
        query = "&".join(pair for pair in pairs if pair and pair.partition("=")[0] not in _NOT_PASSED_ON)
        place = f"{self._place.partition('/')[0]}/{quote(database, safe='')}"
        return f"postgresql://{quote(role, safe='')}:{password}@{place}" + (query and f"?{query}")


class Connection:
    """Threads take turns at it. Each statement commits by itself, which suits a pooler in transaction mode."""

    def __init__(self, url: str, notified: Callable[[], None] = lambda: None) -> None:
        self.address, self._notified = Address(url), notified
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._open: psycopg.Connection[Any] | None = None
        self._turn, self._process = threading.RLock(), os.getpid()
        self._warning: str | None = None
        self._listening = self._direct = self._lost_one = False
        self.reconnected_at = float("-inf")

    def run(
        self, statement: str, values: Sequence[object] = (), seconds: float = ANSWER_SECONDS
    ) -> list[tuple[Any, ...]]:
        """The statement may be sent twice, so a second run must do no harm."""
        if self._process != os.getpid():
            self._start_afresh()
        with self._turn:
            if self._open:
                try:
                    return self._run(statement, values, seconds)
                except OutOfTouch as error:
                    # A connection that was idle over a restart only learns of it now.
                    if self._open or isinstance(error, _Silent):
                        raise
            return self._run(statement, values, seconds)

    def run_durably(self, statement: str, values: Sequence[object]) -> list[tuple[Any, ...]]:
        """When the wait for a synchronous standby is cancelled, the server reports success and only warns."""
        with self._turn:
            self._warning = None
            rows = self.run(statement, values)
            if self._warning:
                raise StorageError(f"the database {self.address} may lose what it just took: {self._warning}")
            return rows

    @contextmanager
    def transaction(self) -> Iterator["psycopg.Connection[Any]"]:
        """For an administrator's changes, which may take any time."""
        with self._turn, self._explaining(), (connection := self._connected()).transaction():
            yield connection

    def listen(self, channel: str) -> int | None:
        """The socket that a notification makes readable. None behind a pooler, which would deliver none."""
        with self._turn:
            if not self._listening:
                ((backend,),) = self.run("SELECT pg_backend_pid()")
                # A pooler makes up the process id that it gives when one connects.
                self._direct = backend == self._connected().info.backend_pid
                if self._direct:
                    self._run(psycopg.sql.SQL("LISTEN {}").format(psycopg.sql.Identifier(channel)), (), 5)
                self._listening = True
            return self._connected().fileno() if self._direct else None

    @property
    def encrypted(self) -> bool:
        with self._turn, self._explaining():
            return self._connected().pgconn.ssl_in_use

    def close(self) -> None:
        with self._turn:
            if self._open:
                self._open.close()
            self._open, self._listening, self._lost_one = None, False, True

    def _run(self, statement: Any, values: Sequence[object], seconds: float) -> list[tuple[Any, ...]]:
        with self._explaining():
            connection = self._connected()
            deadline = Deadline(connection.fileno(), seconds)
            try:
                with deadline:
                    cursor = connection.execute(statement, values or None)
            except psycopg.OperationalError:
                if not deadline.ran_out:
                    raise
                self.close()
                raise _Silent(f"the database {self.address} didn't answer within {seconds:g} s") from None
            return cursor.fetchall() if cursor.pgresult and cursor.pgresult.nfields else []

    def _connected(self) -> "psycopg.Connection[Any]":
        if not self._open:
            self._open = psycopg.connect(autocommit=True, prepare_threshold=None, **self.address.options)
            if self._lost_one:
                self.reconnected_at = time.monotonic()
                self._notified()  # Whoever listened must do so again.
            self._open.add_notify_handler(lambda _: self._notified())
            self._open.add_notice_handler(self._hear)
        return self._open

    def _hear(self, notice: errors.Diagnostic) -> None:
        # A server that crashes warns too, in another class, and then says nothing of success.
        if (notice.sqlstate or "").startswith("01"):
            self._warning = notice.message_primary

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            if self._open and self._open.closed:
                self.close()
            raise self._explained(error) from None

    def _explained(self, error: psycopg.Error) -> ReceiptError:
        cause = error.diag.message_primary or " ".join(str(error).partition("\n")[0].split())
        state, database = error.sqlstate or "", f"the database {self.address}"
        if isinstance(error, errors.SequenceGeneratorLimitExceeded):
            return StorageError(
                f"this login has used up its quota in {database}: see `receipt-tui fleet quota`"
            )
        if isinstance(error, errors.InvalidSchemaName | errors.UndefinedTable):
            return BadInput(f"{database} has no fleet: its owner makes one with `receipt-tui fleet init`")
        if isinstance(error, errors.LockNotAvailable):
            return ChainBlocked(f"an open transaction in {database} blocks this receipt")
        if isinstance(error, errors.NoDataFound):
            return ChainBehind(f"{database} has lost entries that this home saw there")
        if state.startswith(_PASSING_TROUBLE) or (not state and isinstance(error, psycopg.OperationalError)):
            if not isinstance(error, errors.QueryCanceled):
                self.close()  # With several hosts, the next connection may find the primary.
            advice = "; for plain text, add ?sslmode=disable" if "does not support SSL" in cause else ""
            return OutOfTouch(
                f"out of touch with {database}: {cause.removeprefix('connection failed: ')}{advice}"
            )
        return StorageError(f"{database} refused: {cause}")


class _Silent(OutOfTouch):
    """No answer came in time."""
