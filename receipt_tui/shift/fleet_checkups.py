"""Checks a home's place in its fleet: the connection, its encryption, the login's rights and the pinned key."""

import os
from itertools import compress

from receipt_tui.review.histories import Histories
from receipt_tui.shift.diagnosis import Diagnosis
from receipt_tui.shift.founding import founder_in
from receipt_tui.storage.postgres.connection import Connection
from receipt_tui.storage.postgres.fleet_link import Fleet
from receipt_tui.storage.postgres.logins import UNMETERED_FUNCTIONS, Owner
from receipt_tui.storage.store import Store

# Of every role, so that the owner's `doctor` speaks of its agents too.
_OPEN_WAYS = """
SELECT has_database_privilege('public', current_database(), 'TEMPORARY, CREATE')
        OR EXISTS (SELECT FROM pg_namespace WHERE has_schema_privilege('public', oid, 'CREATE')
            AND nspname !~ '^pg_(toast_)?temp'),
    EXISTS (SELECT FROM pg_proc WHERE proname ~ %s AND has_function_privilege('public', oid, 'EXECUTE')),
    current_setting('temp_file_limit') = '-1' AND NOT has_parameter_privilege(nspowner, 'temp_file_limit', 'SET'),
    NOT has_parameter_privilege(nspowner, 'session_preload_libraries', 'SET') AND EXISTS (SELECT FROM pg_database
        WHERE datallowconn AND datname <> current_database() AND has_database_privilege('public', oid, 'CONNECT'))
FROM pg_namespace WHERE nspname = 'receipt_tui'
"""
_POWERS = """
SELECT (SELECT rolsuper OR rolcreaterole OR rolbypassrls FROM pg_roles WHERE rolname = session_user)
    OR has_table_privilege('receipt_tui.entries', 'DELETE, TRUNCATE, TRIGGER')
    OR has_any_column_privilege('receipt_tui.entries', 'INSERT, UPDATE')
    OR has_any_column_privilege('receipt_tui.logins', 'INSERT, UPDATE')
    OR has_any_column_privilege('receipt_tui.fleet', 'INSERT, UPDATE')
    OR NOT row_security_active('receipt_tui.entries')
"""
_WAYS = (
    "make tables",
    "write large objects, take advisory locks",
    "write temporary files",
    "connect to other databases",
)


def open_ways(connection: Connection) -> str | None:
    """How an agent's login could still write past its quota, or stall the others."""
    (found,) = connection.run(_OPEN_WAYS, [UNMETERED_FUNCTIONS])
    if not (ways := ", ".join(compress(_WAYS, found))):
        return None
    return (
        f"this server lets an agent's login {ways}. Keep a console or `sync` running, which stops some abuse "
        "of that. docs/fleet.md says what remains, and how a superuser closes it"
    )


def database(store: Store) -> Diagnosis:
    fleet = _fleet_of(store)
    fleet.ledger.catch_up()
    connection, mine = fleet.ledger.server.connection, fleet.membership
    ((version, durable),) = connection.run(
        "SELECT current_setting('server_version'), current_setting('fsync')"
    )
    role = "an operator" if mine.operator else "an agent"
    detail = f"{connection.address}, PostgreSQL {version.split()[0]}, as {mine.login}, {role}"
    if durable != "on":
        return "warning", f"{detail}; fsync is off, so a power cut can lose decisions"
    return "ok", detail


def _encryption(store: Store) -> Diagnosis:
    connection = _fleet_of(store).ledger.server.connection
    mode = connection.address.options.get("sslmode") or os.environ.get("PGSSLMODE")
    if connection.encrypted and mode == "verify-full":
        return "ok", "encrypted, and the server's certificate is checked"
    if connection.address.on_this_machine:
        return (
            "ok",
            f"{'encrypted' if connection.encrypted else 'not encrypted'}; the server is on this machine",
        )
    if connection.encrypted:
        return (
            "warning",
            "encrypted, but the server's name is not checked: add sslmode=verify-full to the URL",
        )
    return "warning", "not encrypted, so receipts cross the network in the clear: use sslmode=verify-full"


def _rights(store: Store) -> Diagnosis:
    fleet = _fleet_of(store)
    connection = fleet.ledger.server.connection
    ((alters,),) = connection.run(_POWERS)
    if alters and not fleet.membership.operator:
        return (
            "failed",
            "this agent's login can alter the ledger or read others': remove it and invite it again",
        )
    if alters:
        return (
            "warning",
            "this login owns the ledger; for daily work, use one from `fleet invite NAME --operator`",
        )
    mine = next(login for login in Owner(connection).logins() if login.name == fleet.membership.login)
    detail = "reads every receipt and adds entries; alters none"
    if mine.quota_bytes:
        share = mine.used_bytes / mine.quota_bytes
        detail = f"reads and adds to its own receipts only; {share:.0%} of its quota is used"
        if share >= 0.9:
            return "warning", f"{detail}: see `receipt-tui fleet quota`"
    return ("warning", ways) if (ways := open_ways(connection)) else ("ok", detail)


def _pinned_key(store: Store) -> Diagnosis:
    histories, pinned = Histories(store), _fleet_of(store).membership.founder
    if not (founder := founder_in(histories.roster)):
        if pinned:
            return "failed", f"the database has no signers that start from {pinned}, so no approval counts"
        return "warning", "there is no signer yet: run `receipt-tui init --identity YOU`"
    if histories.unpublished_rules:
        return (
            "warning",
            f"{store.policy_file} has approval rules that the fleet lacks: see `receipt-tui fleet rules`",
        )
    active = sum(member.active for member in histories.roster.members)
    return (
        "ok",
        f"{founder}, from which {active} enrolled {'key descends' if active == 1 else 'keys descend'}",
    )


def _fleet_of(store: Store) -> Fleet:
    assert store.fleet
    return store.fleet


FURTHER_CHECKS = {"tls": _encryption, "rights": _rights, "pinned key": _pinned_key}
"""Once the database has answered."""
