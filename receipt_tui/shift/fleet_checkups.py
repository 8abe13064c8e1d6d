"""Checks a home's place in its fleet: the connection, its encryption, the login's rights and the pinned key."""

import os

from receipt_tui.review.histories import Histories
from receipt_tui.shift.diagnosis import Diagnosis
from receipt_tui.shift.founding import founder_in
from receipt_tui.storage.postgres.connection import Connection
from receipt_tui.storage.postgres.fleet_link import Fleet
from receipt_tui.storage.postgres.logins import UNMETERED_FUNCTIONS, Owner
from receipt_tui.storage.store import Store

# Of the group that every invited login is in, so that the owner's `doctor` speaks of its agents too.
_OPEN_WAYS = """
SELECT has_database_privilege(members, current_database(), 'TEMPORARY, CREATE')
        OR EXISTS (SELECT FROM pg_namespace WHERE has_schema_privilege(members, oid, 'CREATE')
            AND nspname !~ '^pg_(toast_)?temp'),
    EXISTS (SELECT FROM pg_proc WHERE proname ~ %s AND has_function_privilege(members, oid, 'EXECUTE')),
    NOT (SELECT rolsuper FROM pg_roles JOIN pg_namespace ON nspowner = pg_roles.oid WHERE nspname = 'receipt_tui')
FROM (SELECT 'rt_' || left(id, 8) AS members FROM receipt_tui.fleet) fleet
"""
_POWERS = """
SELECT (SELECT rolsuper OR rolcreaterole OR rolbypassrls FROM pg_roles WHERE rolname = session_user)
    OR has_table_privilege('receipt_tui.entries', 'INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
    OR has_any_column_privilege('receipt_tui.entries', 'UPDATE')
    OR has_any_column_privilege('receipt_tui.logins', 'INSERT, UPDATE')
    OR has_any_column_privilege('receipt_tui.fleet', 'INSERT, UPDATE')
    OR NOT row_security_active('receipt_tui.entries'),
    has_column_privilege('receipt_tui.entries', 'body', 'INSERT')
"""


def open_ways(connection: Connection) -> list[str]:
    """How an agent's login could still write past its quota."""
    ((makes_tables, has_functions, unconfined),) = connection.run(_OPEN_WAYS, [UNMETERED_FUNCTIONS])
    ways = {
        "make tables of its own": makes_tables,
        "use large objects or advisory locks": has_functions,
        "write temporary files, or connect to other databases, unless the server's settings forbid it": unconfined,
    }
    return [f"an agent's login can {way}; see docs/fleet.md" for way, is_open in ways.items() if is_open]


def database(store: Store) -> Diagnosis:
    assert store.fleet
    store.feed.catch_up()
    connection, mine = store.fleet.ledger.server.connection, store.fleet.membership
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
    ((alters, adds),) = connection.run(_POWERS)
    if not adds:
        return "failed", "this login can't add entries: remove it and invite it again"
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
    if ways := open_ways(connection):
        return "warning", ways[0]
    mine = next(login for login in Owner(connection).logins() if login.name == fleet.membership.login)
    if not mine.quota_bytes:
        return "ok", "reads every receipt and adds entries; alters none"
    share = mine.used_bytes / mine.quota_bytes
    detail = f"reads and adds to its own receipts only; {share:.0%} of its quota is used"
    return ("ok", detail) if share < 0.9 else ("warning", f"{detail}: see `receipt-tui fleet quota`")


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
