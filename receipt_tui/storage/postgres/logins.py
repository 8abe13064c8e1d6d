"""What the database's owner does: making the tables, and making and removing logins."""

import re
import secrets
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.errors import BadInput, Refused
from receipt_tui.storage.postgres.addresses import BOARDS, OUTSIDE
from receipt_tui.storage.postgres.connection import Connection
from receipt_tui.storage.postgres.membership import FOUNDING_LOGIN, LOGIN_NAME
from receipt_tui.storage.postgres.server import FORMAT_VERSION
from receipt_tui.storage.postgres.wire import AGENT_KINDS, COLUMNS, LEASE_SECONDS, Posted

# psycopg comes after `connection`, which explains a missing extra.
# isort: split
from psycopg import errors
from psycopg.sql import SQL, Composed, Identifier, Literal

BLOCK_BYTES = 256
"""A login's meter counts these: see schema.sql."""
_OUR_FOLDERS = (FOUNDING_LOGIN, BOARDS, OUTSIDE, "runs", "turns")
# Each lets any login write to the disk, or use up what all connections share.
UNMETERED_FUNCTIONS = (
    "^(lo_(creat|create|from_bytea|put)|lowrite|pg_logical_emit_message|pg_(try_)?advisory_.*)$"
)
# A superuser may set these, and so may an owner to whom one, or a managed service, has granted it.
_CONFINEMENTS = (
    "ALTER ROLE {role} SET temp_file_limit = '256MB'",
    # Any role may connect to the server's other databases and write there. This fails those logins.
    "ALTER ROLE {role} SET session_preload_libraries = "
    "'this login is for one database. If that was restored, run receipt-tui fleet restored';"
    "ALTER ROLE {role} IN DATABASE {here} SET session_preload_libraries = 'plpgsql'",
)


class Login(NamedTuple):
    name: str
    operator: bool
    invited_at: datetime
    removed_at: datetime | None
    used_bytes: int
    quota_bytes: int | None
    last_wrote_at: datetime | None
    locked_out: str | None
    """A key of `LOCK_OUTS`."""


class Owner:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def fleet_id(self) -> str | None:
        """None for a database that has no fleet yet."""
        if self._connection.run("SELECT to_regnamespace('receipt_tui')") == [(None,)]:
            return None
        return str(self._connection.run("SELECT id FROM receipt_tui.fleet")[0][0])

    def found(self, history: Callable[[], tuple[str, int, Iterable[Posted]]]) -> str:
        """All or nothing. `history` is called once the tables stand, for its last hash, its length and rows."""
        schema = SQL(Path(__file__).with_name("schema.sql").read_text()).format(
            agent_kinds=list(AGENT_KINDS),
            founding_login=FOUNDING_LOGIN,
            lease=timedelta(seconds=LEASE_SECONDS),
        )
        with self._connection.transaction() as database:
            database.execute(schema)
            database.execute(
                "INSERT INTO logins (name, role, operator) VALUES (%s, session_user, true)", [FOUNDING_LOGIN]
            )
            _close_unmetered_ways(database)
            last_hash, moved, rows = history()
            fleet = secrets.token_hex(4) + last_hash.ljust(24, "0")[:24]
            database.execute("INSERT INTO fleet VALUES (%s, %s, era(0), %s)", [fleet, FORMAT_VERSION, moved])
            copy_in(database, rows)
            database.execute("ANALYZE entries")
        return fleet

    def invite(self, name: str, operator: bool, quota_bytes: int, connections: int) -> str:
        """The new login's URL. A name that was removed may be invited again, and keeps its history."""
        if not re.fullmatch(LOGIN_NAME, name):
            raise BadInput(f"'{name}' can't name a login: use up to 48 letters, digits and . _ - + @")
        if name.lower() in _OUR_FOLDERS:
            raise BadInput(f"'{name}' is a name that receipt-tui uses itself: choose another")
        password = secrets.token_hex(24)
        with self._connection.transaction() as database:
            mark = _require_ownership(database)
            earlier = "SELECT name, removed_at FROM receipt_tui.logins WHERE lower(name) = lower(%s)"
            if (row := database.execute(earlier, [name]).fetchone()) and (row[0] != name or not row[1]):
                raise Refused(
                    f"{row[0]} has a login already; to change its password, remove it and invite it again"
                )
            role, here = f"rt_{mark}_{name}", database.info.dbname
            # Hashed here, so that the password is in no log of the server's.
            secret = database.pgconn.encrypt_password(
                password.encode(), role.encode(), b"scram-sha-256"
            ).decode()
            statements = [
                "CREATE ROLE {role} LOGIN PASSWORD {secret} CONNECTION LIMIT {connections}",
                # So that the owner's functions may end its transactions.
                "GRANT {role} TO CURRENT_USER",
            ]
            if not operator:
                statements.append("CREATE SEQUENCE IF NOT EXISTS {meter}")
                statements.append("ALTER SEQUENCE {meter} MAXVALUE {blocks}")
            meter = Identifier("receipt_tui", f"meter_{name}")
            values = {"secret": secret, "connections": connections, "blocks": quota_bytes // BLOCK_BYTES}
            for statement in statements:
                database.execute(SQL(statement).format(meter=meter, role=Identifier(role), **values))
            _confine(database, role)
            database.execute(
                "INSERT INTO receipt_tui.logins (name, role, operator, meter) VALUES (%s, %s, %s, %s) "
                "ON CONFLICT (name) DO UPDATE SET operator = excluded.operator, meter = excluded.meter, "
                "removed_at = NULL",
                [name, role, operator, None if operator else meter.as_string()],
            )
        return self._connection.address.for_login(role, password, here)

    def remove(self, name: str) -> str | None:
        """Its connections end, its entries stay, and whatever else it stored goes. Says what could not."""
        if name == FOUNDING_LOGIN:
            raise Refused(f"{name} is the database's owner, which can't be removed")
        with self._connection.transaction() as database:
            role, _ = _role_and_meter(database, name)
            # It may hold a lock on its own role, so it is also cut off first.
            _disconnect(database, role)
            database.execute(
                "UPDATE receipt_tui.logins SET removed_at = now(), strain = 0, locked_out = NULL WHERE name = %s",
                [name],
            )
            database.execute(SQL("ALTER ROLE {0} NOLOGIN; DROP OWNED BY {0}").format(Identifier(role)))
            dropped = _if_allowed(database, SQL("DROP ROLE {}").format(Identifier(role)))
            database.execute("SELECT pg_stat_clear_snapshot()")
            _disconnect(database, role)
        advice = f'there, run DROP OWNED BY "{role}"; DROP ROLE "{role}"'
        return None if dropped else f"its role still owns something in another database: {advice}"

    def set_quota(self, name: str, quota_bytes: int) -> None:
        with self._connection.transaction() as database:
            _, meter = _role_and_meter(database, name)
            if not meter:
                raise Refused(f"{name} is an operator, and has no quota")
            (used,) = database.execute("SELECT pg_sequence_last_value(%s::regclass)", [meter]).fetchall()[0]
            blocks = max(quota_bytes // BLOCK_BYTES, used or 0)
            database.execute(SQL("ALTER SEQUENCE {} MAXVALUE {}").format(SQL(meter), Literal(blocks)))

    def restored(self) -> None:
        """Starts a new era. A dump may also lack the database's own rights and settings, so they are set again."""
        with self._connection.transaction() as database:
            _require_ownership(database)
            _close_unmetered_ways(database)
            invited = "SELECT role FROM receipt_tui.logins WHERE name != %s AND removed_at IS NULL"
            for (role,) in database.execute(invited, [FOUNDING_LOGIN]).fetchall():
                _confine(database, role)
            database.execute("UPDATE receipt_tui.fleet SET restores = restores + 1")

    def logins(self) -> list[Login]:
        return [Login(*row) for row in self._connection.run("SELECT * FROM receipt_tui.usage()")]


def copy_in(database: Any, rows: Iterable[Posted]) -> None:
    """In bulk and unchecked, which only the owner can."""
    with database.cursor().copy(f"COPY receipt_tui.entries ({', '.join(COLUMNS)}, data) FROM STDIN") as copy:
        for row in rows:
            copy.write_row([*row[: len(COLUMNS)], row.data])


def _role_and_meter(database: Any, name: str) -> tuple[str, str | None]:
    _require_ownership(database)
    present = "SELECT role, meter FROM receipt_tui.logins WHERE name = %s AND removed_at IS NULL"
    if not (row := database.execute(present, [name]).fetchone()):
        raise BadInput(f"there is no login {name}; see `receipt-tui fleet list`")
    return row[0], row[1]


def _require_ownership(database: Any) -> str:
    """Returns the mark that starts the names of this fleet's roles."""
    asked = "SELECT left(id, 8), has_table_privilege('receipt_tui.logins', 'INSERT') FROM receipt_tui.fleet"
    mark, owns = database.execute(asked).fetchone()
    if not owns:
        raise Refused("only the database's owner can do that: set RECEIPT_TUI_DATABASE to the owner's URL")
    return str(mark)


def _disconnect(database: Any, role: str) -> None:
    database.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", [role])


def _close_unmetered_ways(database: Any) -> None:
    """Only a superuser can take the functions away. For any other owner, `patrol` watches what is left."""
    name = Identifier(database.info.dbname)
    database.execute(SQL("REVOKE TEMPORARY, CREATE ON DATABASE {} FROM PUBLIC").format(name))
    if database.execute("SELECT to_regnamespace('public')").fetchone()[0]:
        database.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    listed = "SELECT oid::regprocedure::text FROM pg_proc WHERE proname ~ %s"
    functions = SQL(", ").join(SQL(name) for (name,) in database.execute(listed, [UNMETERED_FUNCTIONS]))
    _if_allowed(database, SQL("REVOKE EXECUTE ON FUNCTION {} FROM PUBLIC").format(functions))


def _confine(database: Any, role: str) -> None:
    """Lets the role into this database and, as far as the owner can, into no other."""
    names = {"role": Identifier(role), "here": Identifier(database.info.dbname)}
    if not database.execute(
        "SELECT has_database_privilege(%s, current_database(), 'CONNECT')", [role]
    ).fetchone()[0]:
        database.execute(SQL("GRANT CONNECT ON DATABASE {here} TO {role}").format(**names))
    for statement in _CONFINEMENTS:
        _if_allowed(database, SQL(statement).format(**names))


def _if_allowed(database: Any, statement: Composed) -> bool:
    """Owners' rights differ from one service to the next, so the server is asked by trying."""
    try:
        with database.transaction():
            database.execute(statement)
    except (errors.InsufficientPrivilege, errors.InvalidParameterValue, errors.DependentObjectsStillExist):
        return False
    return True
