"""`verify`, `hold` and `wait`."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import click

from receipt_tui.cli.options import (
    RECEIPT_FILE,
    class_option,
    duration_option,
    json_option,
    owner_option,
    pass_store_as_it_is,
)
from receipt_tui.cli.output import emit, emit_json, say, short_path
from receipt_tui.errors import Changed, Denied
from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Attempt, Request
from receipt_tui.receipt.terms import ActionClass
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import Decision

_PIN_HELP = "Refuse unless the receipt has this digest, as `hold --json` gives it."


def _attempt_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("file", type=RECEIPT_FILE),
        click.option("--action", metavar="ID", help="The held action to take. Default: all of them."),
        click.option("--destination", metavar="D", help="Where it will go. Default: as held."),
        click.option("--amount", metavar="A", help="How much. Default: as held."),
        click.option("--digest", metavar="D", help=_PIN_HELP),
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command(epilog="Example: receipt-tui verify inbox/refund.txt --amount '18.00 EUR'")
@_attempt_options
@pass_store_as_it_is
def verify_command(store: Store, file: str, digest: str | None, as_json: bool, **attempt: Any) -> None:
    """Exit 0 only while a signed approval covers the receipt. Uses nothing up."""
    try:
        approvals = gate.verify(store, _pinned(store, file, digest), Attempt(**attempt))
    except Denied as denial:
        _denied(file, denial, as_json)
    _approved([approval.decision for approval in approvals], as_json)


@click.command(
    epilog="Example: receipt-tui hold --task 'FIN-88 Refund' --action 'refund the charge' --class spend"
)
@click.option(
    "--task", required=True, metavar="TEXT", help="What the work is about. It may start with a task id."
)
@click.option("--action", required=True, metavar="TEXT", help="What will be done once approved.")
@class_option
@click.option("--destination", metavar="D", help="Where it goes. The gate enforces it.")
@click.option("--amount", metavar="A", help="How much, as in '18.00 EUR'. The gate enforces it.")
@click.option("--rollback", metavar="TEXT", help="How to undo it.")
@owner_option
@json_option
@pass_store_as_it_is
def hold_command(store: Store, action_class: ActionClass | None, as_json: bool, **request: Any) -> None:
    """Write a held receipt and print its path."""
    ticket = gate.hold(store, Request(action_class=action_class, **request))
    if as_json:
        emit_json({"path": str(ticket.reference), "digest": ticket.digest})
    else:
        # Byte for byte, since a script will pass it on. Only our own characters follow the inbox's path.
        sys.stdout.buffer.write(os.fsencode(ticket.reference.path) + b"\n")


@click.command(epilog='Example: receipt-tui wait "$receipt" --timeout 30m && ./refund.sh')
@_attempt_options
@duration_option("--timeout", default="10m", help="How long to wait.")
@pass_store_as_it_is
def wait_command(
    store: Store, file: str, digest: str | None, timeout: float, as_json: bool, **attempt: Any
) -> None:
    """Block for a decision. Exit 0: approved, and a use is spent. 1: rejected or changed. 3: timed out."""
    give_up_on_signals()
    try:
        ticket = _pinned(store, file, digest)
        _require_held(store, ticket, attempt["action"])
        if lack := gate.lack_of_signers(store):
            say(f"receipt-tui: {lack}")
        permit = gate.wait(store, ticket, timeout, Attempt(**attempt))
    except Denied as denial:
        _denied(file, denial, as_json)
    _approved(list(permit.decisions), as_json)


def give_up_on_signals() -> None:
    """Turns them into an interrupt, so that the ledger shows an agent that gave up and not one that died."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def _pinned(store: Store, file: str, digest: str | None) -> gate.Ticket:
    ticket = gate.pin(store, file)
    if digest is not None and digest.lower() != ticket.digest:
        raise Changed(f"it has changed: its digest is now {ticket.digest}")
    return ticket


def _require_held(store: Store, ticket: gate.Ticket, action: str | None) -> None:
    """No approval could ever name an action that the receipt doesn't hold."""
    if action is not None:
        from receipt_tui.review.cases import open_case

        held = [each.id for each in open_case(store, ticket.reference).assessment.held_actions]
        if action not in held:
            raise Denied(f"it holds no action '{action}', only: {', '.join(held) or 'none'}")


def _approved(decisions: list[Decision], as_json: bool) -> None:
    if as_json:
        emit_json(
            {"approved": True, "decisions": [decision.model_dump(mode="json") for decision in decisions]}
        )
        return
    for decision in decisions:
        emit(
            decision.describe(), *(f"Answer to '{each.question}': {each.answer}" for each in decision.answers)
        )


def _denied(file: str, denial: Denied, as_json: bool) -> NoReturn:
    if as_json:
        emit_json({"approved": False, "reason": str(denial)})
    raise type(denial)(f"{short_path(file)}: not approved: {denial}")
