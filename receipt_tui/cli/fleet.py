"""`fleet`: many machines on one PostgreSQL database."""

import re

import click

from receipt_tui.cli.options import json_option, pass_store, pass_store_as_it_is
from receipt_tui.cli.output import emit, emit_all, emit_json, say
from receipt_tui.cli.unlocking import unlocked_signer
from receipt_tui.errors import BadInput, Refused
from receipt_tui.review import operators
from receipt_tui.review.histories import Histories
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import format_duration

_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}
EXAMPLES = """\b
Examples:
  export RECEIPT_TUI_DATABASE=postgresql://owner:PASSWORD@db.example.com/receipts
  receipt-tui fleet init
  receipt-tui fleet invite ci > ci.env
"""


def _size(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,5}) ?([KMGT])(?:I?B)?", text.strip().upper())):
        raise ValueError("write a size such as 500MB or 2GB")
    return int(match[1]) * _UNITS[match[2]]


def _size_text(size: int) -> str:
    letter = next((letter for letter, unit in reversed(_UNITS.items()) if size >= unit), "K")
    return f"{size / _UNITS[letter]:.4g} {letter}B"


@click.group(epilog=EXAMPLES)
def fleet_command() -> None:
    """Share the ledger and the receipts between machines, through PostgreSQL."""


@fleet_command.command("init", epilog="Example: receipt-tui fleet init")
@pass_store_as_it_is
def init_fleet(store: Store) -> None:
    """Make the tables and roles, and move this home's history in. Run it once, with the owner's URL."""
    from receipt_tui.shift.fleet_checkups import open_ways
    from receipt_tui.shift.founding import found_fleet

    moved = found_fleet(store)
    store = Store(store.inbox, store.home)
    assert store.fleet
    say(*store.fleet.exchange())
    address, histories = store.fleet.ledger.server.connection.address, Histories(store)
    entries = "entry" if moved == 1 else "entries"
    if moved is None:
        emit(f"{address} has a fleet already, and this home belongs to it")
    else:
        emit(f"made a fleet in {address}, and moved {moved:,} ledger {entries} into it")
        say("Keep the database set for this home: nothing can be decided here without it.")
    if ways := open_ways(store.fleet.ledger.server.connection):
        say(f"warning: {ways}")
    if not histories.roster.members:
        return say("Next: `receipt-tui init --identity YOU` makes the first signer; then invite the agents.")
    if histories.unpublished_rules:
        _publish(store)
    return say("Next: `receipt-tui fleet invite NAME` makes a login for an agent.")


@fleet_command.command(epilog="Example: receipt-tui fleet invite ci > ci.env")
@click.argument("name")
@click.option("--operator", is_flag=True, help="A person's login, which sees every agent's receipts.")
@click.option(
    "--quota",
    type=_size,
    default="2GB",
    show_default=True,
    metavar="SIZE",
    help="What an agent may store in all.",
)
@click.option(
    "--connections",
    type=click.IntRange(1, 100_000),
    default=20,
    show_default=True,
    metavar="N",
    help="How many connections it may have open. Each waiting process takes one.",
)
@pass_store
def invite(store: Store, name: str, operator: bool, quota: int, connections: int) -> None:
    """Make a login, and print the environment that its machine needs. The password is shown only now."""
    from receipt_tui.shift.founding import founder_in, owner_of

    store.require_writable()
    owner, founder = owner_of(store), founder_in(Histories(store).roster)
    assert store.membership
    if not (founder or operator):
        raise Refused(
            "an agent's machine pins the first signer's key, and there is no signer yet: "
            "run `receipt-tui init --identity YOU` first"
        )
    url = owner.invite(name, operator, quota, connections)
    click.echo(f"RECEIPT_TUI_DATABASE={url}")  # `emit` would mask the password.
    click.echo(
        f"RECEIPT_TUI_FLEET={store.membership._replace(operator=operator, login=name, founder=founder)}"
    )


@fleet_command.command("list", epilog="Example: receipt-tui fleet list --json")
@json_option
@pass_store
def list_logins(store: Store, as_json: bool) -> None:
    """List the logins, and how much of its quota each has used."""
    from receipt_tui.shift.founding import owner_of
    from receipt_tui.storage.postgres.server import LOCK_OUTS

    logins, now = owner_of(store).logins(), store.clock.now()
    if as_json:
        times = ("invited_at", "removed_at", "last_wrote_at")
        fields = [login._asdict() for login in logins]
        return emit_json(
            [each | {name: each[name] and each[name].isoformat() for name in times} for each in fields]
        )
    width = max(len("NAME"), *(len(login.name) for login in logins))
    lines = [f"{'NAME':<{width}}  {'ROLE':<8}  {'LAST WROTE':<10}  STORED"]
    for login in logins:
        role = "removed" if login.removed_at else "operator" if login.operator else "agent"
        wrote = login.last_wrote_at and f"{format_duration((now - login.last_wrote_at).total_seconds())} ago"
        stored = login.quota_bytes and f"{_size_text(login.used_bytes)} of {_size_text(login.quota_bytes)}"
        if login.locked_out:
            stored = f"{stored}; locked out: {LOCK_OUTS[login.locked_out].format(login=login.name)}"
        lines.append(f"{login.name:<{width}}  {role:<8}  {wrote or 'never':<10}  {stored or ''}".rstrip())
    return emit_all(lines)


@fleet_command.command(epilog="Example: receipt-tui fleet remove ci")
@click.argument("name")
@pass_store
def remove(store: Store, name: str) -> None:
    """Remove a login and end its connections. Its receipts and their history stay."""
    from receipt_tui.shift.founding import owner_of

    store.require_writable()
    owner = owner_of(store)
    was_operator = any(login.operator for login in owner.logins() if login.name == name)
    left = owner.remove(name)
    emit(f"removed {name}")
    if left:
        say(f"warning: {left}")
    if was_operator:
        say("Their key still signs, through any other login: `receipt-tui signers remove` ends that.")


@fleet_command.command(epilog="Example: receipt-tui fleet quota ci 10GB")
@click.argument("name")
@click.argument("size", type=_size)
@pass_store
def quota(store: Store, name: str, size: int) -> None:
    """Set how much an agent may store in all."""
    from receipt_tui.shift.founding import owner_of

    store.require_writable()
    owner_of(store).set_quota(name, size)
    emit(f"{name} may store {_size_text(size)}")


@fleet_command.command(epilog="Example: receipt-tui fleet rules --publish")
@click.option("--publish", is_flag=True, help="Replace them with those of this home's policy.toml.")
@pass_store
def rules(store: Store, publish: bool) -> None:
    """Show the approval rules that every gate of the fleet enforces."""
    if not store.fleet:
        raise BadInput("this home is in no fleet, so the rules in its policy.toml are the only ones")
    if publish:
        _publish(store)
    published = Histories(store).published_rules
    for table in published.approval if published else ():
        emit("[[approval]]  " + ", ".join(f"{name} = {value}" for name, value in table.items()))
    if not (published and published.approval):
        say("The fleet has no approval rules: any signer may approve anything, alone.")


@fleet_command.command(epilog="Example: receipt-tui fleet checkpoint")
@click.option("--anyway", is_flag=True, help="Sign despite findings, as after a failover that lost entries.")
@pass_store
def checkpoint(store: Store, anyway: bool) -> None:
    """Audit the ledger and sign its head, so that every later audit shows whether entries were removed."""
    from receipt_tui.shift.audit import audit, parse_head
    from receipt_tui.shift.checkpoints import sign_checkpoint

    if not store.fleet:
        raise BadInput("this home is in no fleet: keep the head that `receipt-tui audit` prints instead")
    signer = unlocked_signer(store, about="Signing a checkpoint of the fleet's ledger")
    result = audit(store)
    say(*(f"- {finding}" for finding in result.findings))
    if result.findings and not anyway:
        raise Refused("the audit has findings, so nothing was signed; if you can explain them, add --anyway")
    sign_checkpoint(store, signer, parse_head(result.head))
    emit(f"signed the head {result.head}")


@fleet_command.command(epilog="Example: receipt-tui fleet restored")
@pass_store_as_it_is
def restored(store: Store) -> None:
    """Run this after restoring the database. It voids every approval, and sets the logins' limits again."""
    from receipt_tui.shift.founding import owner_of

    store.require_writable()
    owner_of(store).restored()
    emit("every earlier approval is void")


def _publish(store: Store) -> None:
    operators.publish_rules(
        store, unlocked_signer(store, about=f"Publishing the rules of {store.policy_file}")
    )
    emit(f"published the approval rules of {store.policy_file}")
