"""Writing an agent's request down as a held receipt."""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import BadInput, Changed, StorageError, Unreadable
from receipt_tui.receipt.amounts import parse_amount
from receipt_tui.receipt.bindings import Binding
from receipt_tui.receipt.calls import Request
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.receipt.receipt import Action, Receipt, Rollback
from receipt_tui.review.documents import Document, Reference, document_holding
from receipt_tui.storage.files import diff_path
from receipt_tui.storage.inbox.own_files import write_own_file
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import for_file_name
from receipt_tui.text.hashing import digest_of, sha256_of
from receipt_tui.text.indented_json import indented_json
from receipt_tui.text.secrets import mask_secrets

_HELD_NAME = re.compile(r"\d{8}-\d{6}-[a-z0-9-]+-sha-([0-9a-f]{16})\.json")


class Ticket(NamedTuple):
    """A receipt, pinned to the content that the gate wrote or first saw."""

    reference: Reference
    digest: str


def hold(store: Store, request: Request) -> Ticket:
    # These load slowly, and a gate that only waits or verifies doesn't need them.
    from receipt_tui.gate.held_context import in_context
    from receipt_tui.workspace.diff_files import stored_form

    store.require_writable()
    receipt, patch = in_context(store, _receipt_for(request, store.clock.now()))
    diff, receipt.diff_sha256 = stored_form(patch) if patch else (b"", None)
    data = _readable_bytes(receipt)
    words = for_file_name(40, mask_secrets(receipt.title[:200]))
    digest = sha256_of(data)
    path = store.inbox / f"{receipt.handed_off_at:%Y%m%d-%H%M%S}-{words or 'held'}-sha-{digest[:16]}.json"
    if diff:
        write_own_file(diff_path(path), diff, store.inbox)
    if not write_own_file(path, data, store.inbox):
        raise StorageError(f"can't write {path}: it exists")
    return Ticket(Reference(path), digest)


def withdraw(path: Path) -> None:
    """Removes a held receipt that nobody has waited on."""
    for file in (path, diff_path(path)):
        file.unlink(missing_ok=True)


def _readable_bytes(receipt: Receipt) -> bytes:
    """Refuses at once what the reader would refuse, or the agent would wait on a row that nobody can approve."""
    try:
        text = indented_json(receipt.model_dump(mode="json", exclude_defaults=True)) + "\n"
    except (ValueError, RecursionError):
        raise BadInput("the call's arguments are nested too deeply, or can't be written as JSON") from None
    if len(text) > MAX_BYTES // 2:
        raise BadInput(
            f"the request has {len(text):,} bytes; a human can't be shown more than {MAX_BYTES // 2:,}"
        )
    if receipt.call:
        from receipt_tui.reading.reader import read_receipts

        try:
            read_receipts(text, "held.json", {})
        except Unreadable as error:
            raise BadInput(f"the call can't be shown to a human: {error}") from None
    return text.encode()


def require_as_held(ticket: Ticket) -> None:
    """The name carries the digest, so that a script's path pins the text between its `hold` and its `wait`."""
    named = _HELD_NAME.fullmatch(ticket.reference.path.name)
    if named and not ticket.digest.startswith(named[1]):
        raise Changed(f"{ticket.reference} has changed since it was held: hold the action again")


def bindings_in(document: Document) -> list[Binding]:
    """The files and commits that the held command depends on. A receipt that has none is not parsed."""
    if document.read_as != "json" or '"bound_to"' not in document.text:
        return []
    return [binding for part in document.readings.parts for binding in part.receipt.bound_to]


def changed_state(document: Document) -> str | None:
    """Names the first of those that is no longer as the operator is shown it."""
    if not (bindings := bindings_in(document)):
        return None
    from receipt_tui.workspace.previews.digests import first_change

    return first_change(bindings)


def require_same_state(ticket: Ticket, judged: Document) -> None:
    """The last check before a use is spent."""
    document = document_holding(judged.store, judged.path, ticket.digest, judged)
    if changed := changed_state(document) if document else str(ticket.reference):
        raise Changed(
            f"{changed} changed after the request was made, so the approval does not apply: ask again"
        )


def retry_key(store: Store, request: Request) -> str:
    """The same for each try of one call, and for no other."""
    call = request.call
    # A call that its host can replay stays the same call under a new policy.
    same = (
        [call.host, call.run_id, call.call_id, call.tool, call.arguments]
        if call and call.call_id
        else request
    )
    return digest_of(str(store.inbox), same)


def _receipt_for(request: Request, now: datetime) -> Receipt:
    if not request.task.strip() or not request.action.strip():
        raise BadInput("a held receipt needs a task and an action")
    if request.amount:
        parse_amount(request.amount)
    call = request.call
    action = Action(
        id="1",
        text=request.action,
        action_class=request.action_class,
        destination=request.destination,
        amount=request.amount,
        tool=call.tool if call else None,
    )
    task_id = re.match(r"[A-Z][A-Z0-9]*-\d+\b", request.task)
    return Receipt(
        receipt_tui=1,
        id=os.urandom(16).hex(),
        title=request.task,
        task_id=task_id[0] if task_id else None,
        run_id=call.run_id if call else None,
        owner=request.owner,
        handed_off_at=now,
        risk_reason=request.reason,
        policy_version=call.policy_version if call else None,
        workspace=call.cwd if call else None,
        intended=[action],
        rollback=Rollback(how=request.rollback) if request.rollback else None,
        call=call,
    )
