"""The person at the keyboard: setting up their identity, unlocking their key, and changing the signers."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from receipt_tui.errors import BadInput, Conflict, Refused
from receipt_tui.review.histories import Histories
from receipt_tui.storage.accounts import Profile, read_profile, store_key, write_profile
from receipt_tui.storage.allowed_signers import write_allowed_signers
from receipt_tui.storage.entries import RULES_KEY, SIGNERS_KEY, TEAM_CHAINS, NewEntry, new_id
from receipt_tui.storage.locks import turn_at
from receipt_tui.storage.settings import path_named
from receipt_tui.storage.store import Store
from receipt_tui.trust import keys
from receipt_tui.trust.decisions import RulesChange, SignerChange
from receipt_tui.trust.roster import ADMIN, Member, Roster, require_plain_name
from receipt_tui.trust.signatures import signing_key


@dataclass(frozen=True)
class Operator:
    identity: str
    key_file: keys.KeyFile
    enrolled: bool
    roles: tuple[str, ...] = ()

    @property
    def needs_passphrase(self) -> bool:
        return self.key_file.encrypted

    @property
    def how_to_enrol(self) -> str:
        return f"ask an administrator to run: receipt-tui signers add {self.identity} '{self.key_file.public_key}'"


@dataclass(frozen=True)
class Signer:
    """An operator whose key is unlocked. The console keeps one in memory for its run."""

    identity: str
    key: keys.Key


def current_operator(store: Store) -> Operator | None:
    """Whoever holds the key that `RECEIPT_TUI_KEY` names, or else this account's; None before any set-up."""
    named = os.environ.get("RECEIPT_TUI_KEY")
    profile = Profile("NAME", path_named(named, "RECEIPT_TUI_KEY")) if named else read_profile(store.home)
    if not profile:
        return None
    file = keys.inspect_key(profile.key)
    member = _roster(store).holder_of(file.public_key)
    if member and member.active:
        return Operator(member.identity, file, True, member.roles)
    return Operator(profile.identity, file, False)


def suggested_identity() -> str:
    """git's e-mail address, asked for outside any repository, since an agent may have written its settings."""
    with suppress(OSError):
        found = subprocess.run(["git", "config", "user.email"], cwd="/", capture_output=True, text=True)
        return found.stdout.strip()
    return ""


def key_needs_passphrase(key: Path) -> bool:
    return keys.inspect_key(path_named(key, "the key")).encrypted


def require_no_operator(store: Store) -> None:
    if read_profile(store.home) and (operator := current_operator(store)) and operator.enrolled:
        raise Refused(
            f"this account already signs as {operator.identity}; `receipt-tui signers` enrols others"
        )


def set_up(store: Store, identity: str, passphrase: str | None = None, key: Path | None = None) -> Signer:
    """Makes a key unless one is named. Only the very first signer is enrolled by this, as an administrator."""
    store.require_writable()
    require_plain_name(identity)
    require_no_operator(store)
    if not key:
        if not passphrase:
            raise BadInput("the key needs a passphrase, or an agent could approve its own work")
        key = store_key(store.home, keys.new_key(passphrase))
    key = path_named(key, "the key").absolute()
    signer = Signer(identity, keys.open_key(keys.inspect_key(key), passphrase))
    roster = _roster(store)
    if (holder := roster.holder_of(signer.key.public_key)) and holder.identity != identity:
        raise Refused(f"the key {key} is enrolled as {holder.identity}, not {identity}")
    write_profile(store.home, Profile(identity, key))
    if not roster.members:
        _change(store, signer, "add", identity, signer.key.public_key, [ADMIN])
    return signer


def set_up_throwaway(store: Store, identity: str) -> Signer:
    """With a key that has no passphrase, for a sandbox."""
    return set_up(store, identity, key=store_key(store.home, keys.new_key(None)))


def require_operator(store: Store) -> Operator:
    operator = current_operator(store)
    if not operator:
        raise BadInput("nobody is set up to sign here: run `receipt-tui init --identity YOU`")
    if not operator.enrolled:
        raise Refused(f"the key {operator.key_file.path} is not enrolled; {operator.how_to_enrol}")
    return operator


def unlock(store: Store, passphrase: str | None = None) -> Signer:
    """Takes a moment when there is a passphrase. Raises `WrongPassphrase`."""
    operator = require_operator(store)
    return Signer(operator.identity, keys.open_key(operator.key_file, passphrase))


def list_signers(store: Store) -> tuple[Member, ...]:
    return _roster(store).members


def add_signer(
    store: Store, admin: Signer, identity: str, public_key: str, roles: Sequence[str] = ()
) -> None:
    """`public_key` is a `.pub` file or its line. Adding an enrolled key again sets its roles."""
    key = (
        keys.inspect_key(Path(public_key)).public_key
        if os.path.exists(public_key)
        else keys.parse_public_key(public_key)
    )
    named_roles = [require_plain_name(role, "a role") for role in roles]
    _change(store, admin, "add", require_plain_name(identity), key, named_roles)


def remove_signer(store: Store, admin: Signer, identity: str, key_fingerprint: str | None = None) -> None:
    """Their approvals stop opening the gate, and stay verifiable as history."""
    theirs = [
        member.public_key
        for member in list_signers(store)
        if member.identity == identity
        and member.removed_seq is None
        and key_fingerprint in (None, keys.fingerprint(member.public_key))
    ]
    if not theirs:
        raise BadInput(f"{identity} has no such key enrolled; see `receipt-tui signers list`")
    # The key that signs the removals goes last.
    for key in sorted(theirs, key=lambda key: key == admin.key.public_key):
        _change(store, admin, "remove", identity, key, [])


def publish_rules(store: Store, admin: Signer) -> None:
    """Makes the approval rules of this home's policy.toml those of every gate in its fleet."""
    store.require_writable()
    assert store.fleet
    seen, histories = store.ledger.versions(*TEAM_CHAINS), Histories(store)
    histories.roster.require_administrator(admin.identity, admin.key.public_key)
    record = RulesChange(
        id=new_id(),
        approval=store.policy_table().get("approval", []) if histories.rules else [],
        identity=admin.identity,
        at=store.clock.now(),
        follows=histories.published_rules.id if histories.published_rules else None,
        fleet=store.fleet.membership.fleet,
    )
    statement = record.as_json()
    entry = NewEntry(record.id, "rules", statement, key=RULES_KEY, signature=admin.key.sign(statement))
    if not store.ledger.add_if_unchanged(entry, seen):
        raise Conflict("the signers or the rules changed meanwhile: look at them and try again")


def _change(
    store: Store, admin: Signer, change: Literal["add", "remove"], identity: str, key: str, roles: list[str]
) -> None:
    store.require_writable()
    record = SignerChange(
        id=new_id(),
        change=change,
        signer=identity,
        public_key=key,
        roles=roles,
        identity=admin.identity,
        at=store.clock.now(),
        follows=_roster(store).last_change,
        fleet=store.fleet.membership.fleet if store.fleet else None,
    )
    statement = record.as_json()
    signature = admin.key.sign(statement)
    entry = NewEntry(record.id, "signer", statement, key=SIGNERS_KEY, signature=signature)
    store.upkeep.create_if_missing()
    with turn_at(store.home, store.signers_file):
        seen, before = store.ledger.versions(*TEAM_CHAINS), _roster(store)
        if (author := before.holder_of(admin.key.public_key)) and not author.active:
            raise Refused(f"{admin.identity} is missing from {store.signers_file}: restore that file")
        after = before.after(record, signing_key(statement, signature), max(seen.values()) + 1)
        # The file comes first, since a key that is only in the file counts for nothing.
        write_allowed_signers(store.signers_file, after)
        if not store.ledger.add_if_unchanged(entry, seen):
            raise Conflict("the signers changed meanwhile: look at them and try again")


def _roster(store: Store) -> Roster:
    return Histories(store).roster
