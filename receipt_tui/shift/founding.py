"""Founding a fleet: a home's history moves into the database, and its first signer's key becomes the pin."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile

from receipt_tui.errors import BadInput, Refused
from receipt_tui.review.histories import Histories
from receipt_tui.storage.allowed_signers import allowed_signers_differs
from receipt_tui.storage.entries import RESTORE_KEY, SIGNERS_KEY, Head, LedgerEntry, plain_entry
from receipt_tui.storage.files import replace_file
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.storage.postgres.connection import Connection
from receipt_tui.storage.postgres.logins import Owner
from receipt_tui.storage.postgres.membership import FOUNDING_LOGIN, Membership, membership_file
from receipt_tui.storage.postgres.wire import MOVED, TEAM, TEAM_CHAIN, Posted
from receipt_tui.storage.store import Store
from receipt_tui.trust.keys import fingerprint
from receipt_tui.trust.roster import Roster


def owner_of(store: Store) -> Owner:
    if not store.database:
        raise BadInput(
            "set RECEIPT_TUI_DATABASE, or `database` in config.toml, to the URL of the database's owner"
        )
    return Owner(Connection(store.database))


def founder_in(roster: Roster) -> str:
    """The fingerprint of the first key that was enrolled; empty if there is none."""
    first = min(roster.members, key=lambda member: member.added_seq, default=None)
    return fingerprint(first.public_key) if first else ""


def found_fleet(store: Store) -> int | None:
    """Returns how many entries moved in; None when the database had a fleet already, which this home joins."""
    store.require_writable()
    owner, local, moved = owner_of(store), store.alone(), None
    roster = Histories(local).roster

    def history() -> tuple[str, int, Iterable[Posted]]:
        nonlocal moved
        head = _sealed(local)
        moved = head.seq
        return head.hash, head.seq, chain(_linked(_moved(local, head)), _linked(_signers(local, head)))

    if not (fleet := owner.fleet_id()):
        if store.membership:
            raise Refused(
                f"this home belongs to the fleet {store.membership.fleet}, and the database is empty. Restore it, "
                f"or to start again, unset RECEIPT_TUI_FLEET and move {membership_file(store.home).parent} away"
            )
        if roster.members and allowed_signers_differs(local.signers_file, roster):
            raise Refused(
                f"{local.signers_file} was edited by hand, which other machines wouldn't know: "
                "make the same change with `receipt-tui signers`"
            )
        fleet = owner.found(history)
    if not store.membership:
        folder = home_folder(store.home, "fleet")
        joined = Membership(True, FOUNDING_LOGIN, fleet, founder_in(roster))
        replace_file(membership_file(store.home), f"{joined}\n".encode(), mode=shared_mode(folder))
    return moved


def _sealed(local: Store) -> Head:
    """Voids the approvals in the home's own ledger, or each could be spent both there and in the fleet."""
    if not local.upkeep.require_whole_since(0 if local.feed.head().seq else None).seq:
        return Head(0, "")
    mark = local.ledger.note(plain_entry("restore", local.clock.now(), {"moved": True}, RESTORE_KEY))
    return Head(mark.seq - 1, mark.previous or "")


def _entries(local: Store, head: Head) -> Iterator[LedgerEntry]:
    for entry in takewhile(lambda entry: entry.seq <= head.seq, local.upkeep.everything()):
        if entry.hash != entry.expected_hash():
            raise local.ledger.damaged(f"entry {entry.seq} has been changed")
        yield entry


def _moved(local: Store, head: Head) -> Iterator[Posted]:
    for entry in _entries(local, head):
        content = local.ledger.content(entry.digest or "") if entry.kind == "decision" else None
        yield Posted(
            MOVED, "moved", 0, entry.id, "moved", None, None, json.dumps(entry), None, None, data=content
        )


def _signers(local: Store, head: Head) -> Iterator[Posted]:
    for entry in local.ledger.keyed(SIGNERS_KEY):
        if entry.seq <= head.seq:
            yield Posted(
                TEAM, TEAM_CHAIN, 0, entry.id, "signer", None, entry.key, entry.body, entry.signature, None
            )


def _linked(rows: Iterable[Posted]) -> Iterator[Posted]:
    previous = None
    for n, row in enumerate(rows, 1):
        previous = row._replace(n=n).hash_after(previous)
        yield row._replace(n=n, hash=previous)
