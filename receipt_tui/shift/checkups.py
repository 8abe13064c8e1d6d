"""Checks the set-up, and changes nothing."""

import os
import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import BadInput, ReceiptError
from receipt_tui.gate.disk import current_policy
from receipt_tui.review import operators
from receipt_tui.review.histories import Histories
from receipt_tui.shift.diagnosis import Diagnosis as Diagnosis
from receipt_tui.shift.diagnosis import Status
from receipt_tui.storage.store import Store

_LEFT_OUT = "this home belongs to a fleet, but no database is set, so nothing can be decided or waited on"
_NO_SIGNER_YET = (
    "none yet: your first decision in the console makes a key, as does `receipt-tui init --identity YOU`"
)


class Checkup(NamedTuple):
    subject: str
    status: Status
    detail: str


def check_set_up(store: Store) -> list[Checkup]:
    checks = {"home": _home, "ledger": _ledger, "signer": _signer, "inbox": _inbox, "policy": _policy}
    return [*_fleet(store), *(examine(subject, partial(check, store)) for subject, check in checks.items())]


def _fleet(store: Store) -> list[Checkup]:
    """First, since the other checks look at what it fetches."""
    if not store.database:
        return [Checkup("database", "failed", _LEFT_OUT)] if store.membership else []
    try:
        from receipt_tui.shift import fleet_checkups
    except BadInput as missing_extra:
        return [Checkup("database", "failed", str(missing_extra))]
    reached = examine("database", partial(fleet_checkups.database, store))
    further = {} if reached.status == "failed" else fleet_checkups.FURTHER_CHECKS
    return [reached, *(examine(subject, partial(check, store)) for subject, check in further.items())]


def examine(subject: str, check: Callable[[], Diagnosis]) -> Checkup:
    """An error is that check's answer, and the other checks still run."""
    try:
        return Checkup(subject, *check())
    except (ReceiptError, OSError) as error:
        return Checkup(subject, "failed", str(error))


def _home(store: Store) -> Diagnosis:
    if store.home.is_relative_to(store.inbox):
        return "failed", f"{store.home} is inside the inbox, which agents write: move one of them"
    if store.home.exists() and store.home.stat().st_mode & stat.S_IWOTH:
        return "failed", f"every account can write {store.home}: run chmod o-w on it"
    return _writable_folder(store.home)


def _ledger(store: Store) -> Diagnosis:
    if faults := store.upkeep.structural_faults():
        raise store.ledger.damaged(faults[0])
    head = store.upkeep.require_whole_since(0 if store.feed.head().seq else None)
    return "ok", f"{head.seq:,} entries, none missing; `receipt-tui audit` verifies each one"


def _signer(store: Store) -> Diagnosis:
    if not operators.current_operator(store):
        if any(member.active for member in operators.list_signers(store)):
            return "ok", "this account signs nothing; others are enrolled"
        if not operators.list_signers(store):
            return "warning", _NO_SIGNER_YET
    operator = operators.require_operator(store)
    if operator.needs_passphrase:
        return "ok", f"{operator.identity}, whose key has a passphrase"
    return "warning", (
        f"{operator.identity}: no passphrase is asked for {operator.key_file.path}, "
        "so an agent under this account may be able to sign with it"
    )


def _inbox(store: Store) -> Diagnosis:
    return _writable_folder(store.inbox)


def _policy(store: Store) -> Diagnosis:
    policy, approval_rules = current_policy(store), Histories(store).rules
    if not store.policy_file.exists():
        return "ok", f"{policy.version}, since there is no {store.policy_file}"
    return (
        "ok",
        f"version {policy.version}; rules for calls: {len(policy.rules)}, for approvals: {len(approval_rules)}",
    )


def _writable_folder(folder: Path) -> Diagnosis:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        return "failed", f"{nearest} is not a folder that this account can read and write"
    return "ok", str(folder) if nearest == folder else f"{folder}, which is made when it is first needed"
