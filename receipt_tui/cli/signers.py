"""`init` and `signers`."""

from pathlib import Path

import click

from receipt_tui.cli.options import json_option, pass_store, pass_store_as_it_is
from receipt_tui.cli.output import emit, emit_json, say
from receipt_tui.cli.unlocking import ask_passphrase, unlocked_signer
from receipt_tui.errors import Refused
from receipt_tui.review import operators
from receipt_tui.storage.store import Store
from receipt_tui.trust.keys import fingerprint
from receipt_tui.trust.roster import require_plain_name


@click.command(epilog="Example: receipt-tui init --identity oncall@example.com")
@click.option(
    "--identity", required=True, metavar="ID", help="The name on your decisions, such as an e-mail address."
)
@click.option(
    "--key",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An OpenSSH private key, or the .pub file of one in ssh-agent. Default: make one.",
)
@json_option
@pass_store_as_it_is
def init_command(store: Store, identity: str, key: Path | None, as_json: bool) -> None:
    """Set up the operator. The first one is enrolled as an administrator."""
    store.require_writable()
    if store.database and not store.membership:
        store = store.alone()  # `fleet init` will move this signer in.
    store.feed.catch_up()
    require_plain_name(identity)
    operators.require_no_operator(store)
    passphrase = None
    if not key:
        passphrase = ask_passphrase("Passphrase for your new key", twice=True)
    elif operators.key_needs_passphrase(key):
        passphrase = ask_passphrase("Passphrase for that key")
    operators.set_up(store, identity, passphrase, key)

    operator = operators.current_operator(store)
    assert operator
    file = operator.key_file
    if as_json:
        emit_json(
            {
                "identity": identity,
                "enrolled": operator.enrolled,
                "key": str(file.path),
                "public_key": file.public_key,
            }
        )
    elif operator.enrolled:
        emit(f"{identity} signs with {file.path} ({fingerprint(file.public_key)})")
    if file.in_agent and not file.public_key.startswith("sk-"):
        say(
            "Any agent that can reach your ssh-agent can sign as you, unless you load the key with `ssh-add -c`."
        )
    elif not file.encrypted and not file.in_agent:
        say("This key has no passphrase: any agent that can read it can approve its own work.")
    if not operator.enrolled:
        raise Refused(f"your key is ready, but signers are enrolled already; {operator.how_to_enrol}")


@click.group(epilog="Example: receipt-tui signers add dba@example.com dba.pub --role database")
def signers_command() -> None:
    """List the signers, or change them with an administrator's signature."""


@signers_command.command("list", epilog="Example: receipt-tui signers list --json")
@json_option
@pass_store
def list_signers(store: Store, as_json: bool) -> None:
    """List the signers, the removed ones too."""
    members = operators.list_signers(store)
    records = [
        {
            "identity": member.identity,
            "roles": list(member.roles),
            "active": member.active,
            "removed_at": member.removed_at and member.removed_at.isoformat(),
            "fingerprint": fingerprint(member.public_key),
            "public_key": member.public_key,
        }
        for member in members
    ]
    if as_json:
        return emit_json(records)
    for member in members:
        status = "active" if member.active else "removed" if member.removed_at else "not in allowed_signers"
        emit(f"{member.identity}  {status}  {fingerprint(member.public_key)}  {','.join(member.roles)}")
    return None


@signers_command.command(
    "add", epilog="Example: receipt-tui signers add dba@example.com dba.pub --role database"
)
@click.argument("identity")
@click.argument("public_key")
@click.option(
    "--role", "roles", multiple=True, help="A role that policy can ask for. `admin` may change the signers."
)
@pass_store
def add_signer(store: Store, identity: str, public_key: str, roles: tuple[str, ...]) -> None:
    """Enrol a key, given as a .pub file or its line. For an enrolled key, this sets its roles."""
    operators.add_signer(
        store, unlocked_signer(store, about=f"Enrolling {identity}"), identity, public_key, roles
    )
    emit(f"enrolled {identity}")


@signers_command.command("remove", epilog="Example: receipt-tui signers remove dba@example.com")
@click.argument("identity")
@click.option("--fingerprint", help="Only this key of theirs.")
@pass_store
def remove_signer(store: Store, identity: str, fingerprint: str | None) -> None:
    """Their approvals stop opening the gate, and stay verifiable as history."""
    operators.remove_signer(
        store, unlocked_signer(store, about=f"Removing {identity}"), identity, fingerprint
    )
    emit(f"removed {identity}")
