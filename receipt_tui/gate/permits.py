"""Checking approvals at the gate, spending them, and recording what came of it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.errors import BadInput, Changed, Denied, Unreadable
from receipt_tui.gate.holding import Ticket, require_same_state
from receipt_tui.receipt.calls import Attempt, Request
from receipt_tui.review.documents import (
    Document,
    Reference,
    document_holding,
    locate,
    read_document,
)
from receipt_tui.review.histories import Histories
from receipt_tui.storage.entries import STANDING_KEY, Chain, NewEntry, Versions, new_id
from receipt_tui.storage.interfaces import Ledger
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.coverage import covering, stands_for
from receipt_tui.trust.decisions import Decision, Outcome, Use
from receipt_tui.trust.history import History, Signed

_LONGEST_FACT = 4_000


@dataclass(frozen=True)
class Permit:
    """A use has been spent, and the action may run once."""

    ticket: Ticket
    use_id: str
    decisions: tuple[Decision, ...]
    standing: bool = False
    """A standing approval of an earlier call covered it, so it has no receipt of its own."""

    @property
    def replacement(self) -> str | None:
        """What the approvers want run in place of the held call. They all signed the same text."""
        scope = self.decisions[0].scope
        return scope.replacement if scope else None

    def remarks(self) -> list[str]:
        """What the approvers said to the agent."""
        return list(dict.fromkeys(remark for decision in self.decisions for remark in decision.remarks()))


def pin(store: Store, name: str | Path) -> Ticket:
    """The receipt as it is now."""
    reference = locate(store, name)
    try:
        document = read_document(store, reference.path)
        # The ledger knows a whole file's digest only if it is one readable receipt, which spares parsing it.
        if reference.part <= 1 and store.ledger.about(document.digest):
            return Ticket(reference, document.digest)
        index = document.index_of(reference.part)
        return Ticket(
            Reference(reference.path, index + 1 if len(document.digests) > 1 else 0), document.digests[index]
        )
    except FileNotFoundError:
        raise BadInput(f"{reference.path}: no such file") from None
    except Unreadable as error:
        raise Unreadable(f"{reference.path}: {error}") from None


def verify(store: Store, ticket: Ticket, attempt: Attempt) -> list[Signed]:
    """The approvals that cover the attempt, or `Denied`. Uses nothing up."""
    store.feed.catch_up()
    document, history = read_pinned(store, ticket)
    if not history.decisions and any(
        entry.kind == "decision" for entry in store.ledger.at(ticket.reference.location)
    ):
        raise Denied("the receipt is stale: it has changed since it was decided on")
    approvals = covering_now(store, history, attempt)
    require_same_state(ticket, document)
    return approvals


def read_pinned(store: Store, ticket: Ticket) -> tuple[Document, History]:
    """Raises `Changed` unless the file still holds what was pinned."""
    # First, since the copy of a lost entry reads as an edit, and the receipt would get the blame.
    store.upkeep.require_whole_since()
    entries = store.ledger.about(ticket.digest, str(ticket.reference.path))
    document = document_holding(store, ticket.reference.path, ticket.digest, known=entries)
    if not document:
        raise Changed(f"{ticket.reference} changed or vanished after the gate took it up")
    return document, Histories(store).told_by(entries, document.read_as, document.path)


def covering_now(store: Store, history: History, attempt: Attempt) -> list[Signed]:
    """Before it says yes, it makes sure that no later rejection, use or change of signers went unseen."""
    approvals = covering(history, attempt, store.clock.now())
    first = min(approvals, key=lambda approval: approval.seq)
    store.upkeep.require_nothing_hidden(first.decision.digest, since=first.seq)
    return approvals


class Coverage(NamedTuple):
    """Approvals that would let an attempt through, as long as the ledger stays as it was `seen`."""

    ticket: Ticket
    attempt: Attempt
    approvals: list[Signed]
    seen: Versions
    standing: bool = False
    others: "tuple[Coverage, ...]" = ()
    """The standing approvals that cover the call's other steps. Each has a use spent too."""


def spend(
    ledger: Ledger, now: datetime, coverage: Coverage, hold_id: str | None, key: str | None, use_id: str
) -> Permit | None:
    """None when the ledger has moved on or an approval has expired. The caller must then judge again."""
    if not all(spend(ledger, now, other, None, None, new_id()) for other in coverage.others):
        return None
    decisions = tuple(approval.decision for approval in coverage.approvals)
    use, body = Use(
        id=use_id,
        at=now,
        decision_ids=[decision.id for decision in decisions],
        hold_id=hold_id,
        standing=coverage.standing,
        action=coverage.attempt.action,
        destination=coverage.attempt.destination,
        amount=coverage.attempt.amount,
    ).as_stored()
    new = NewEntry(use.id, "use", body, coverage.ticket.digest, key=key)
    until = min(decision.expires_at or now for decision in decisions)
    if not ledger.add_if_unchanged(new, coverage.seen, until):
        return None
    return Permit(coverage.ticket, use.id, decisions, coverage.standing)


def standing_coverage(store: Store, request: Request, seen: Versions) -> Coverage | None:
    """Each held step needs a standing approval. They need not all have the same one."""
    call = request.call
    if not call or not call.held_steps:
        return None
    store.upkeep.require_whole_since()
    histories, attempt = Histories(store), Attempt(destination=request.destination, amount=request.amount)
    standing = store.ledger.unexpired(store.clock.now(), STANDING_KEY)
    uncovered = set(call.held_steps)
    found: dict[str, Coverage] = {}
    for decision in (histories.record(Decision, entry) for entry in standing):
        steps = {step for step in uncovered if stands_for(decision, call, step, histories.rules)}
        if not steps or decision.digest in found:
            continue
        versions = {**seen, **store.ledger.versions(Chain("digest", decision.digest))}
        history = histories.of(decision.digest)
        granting = [
            each
            for each in history.decisions
            if each.decision.verdict != "approved"
            or all(stands_for(each.decision, call, step, histories.rules) for step in steps)
        ]
        try:
            approvals = covering_now(store, history._replace(decisions=tuple(granting)), attempt)
        except Denied:
            continue
        found[decision.digest] = Coverage(_ticket_of(decision), attempt, approvals, versions, standing=True)
        if not (uncovered := uncovered - steps):
            first, *others = found.values()
            return first._replace(others=tuple(others))
    return None


def permit_of(store: Store, use_id: str) -> Permit:
    """For a host that learns the outcome in another process than the one that waited."""
    entries = [entry for entry in store.ledger.with_ids([use_id]) if entry.kind == "use"]
    if not entries:
        raise BadInput(f"the ledger has no use {use_id}")
    histories = Histories(store)
    use = histories.record(Use, entries[0])
    decisions = tuple(histories.record(Decision, entry) for entry in store.ledger.with_ids(use.decision_ids))
    return Permit(_ticket_of(decisions[0]), use.id, decisions, use.standing)


def _ticket_of(decision: Decision) -> Ticket:
    return Ticket(Reference.at(decision.location), decision.digest)


def record_outcome(store: Store, permit: Permit, **facts: Any) -> str | None:
    """`facts` are the fields of `Outcome`. Says why the receipt has no copy of it, when it has none."""
    from receipt_tui.review.write_back import add_with_copy
    from receipt_tui.storage.inbox.copy_text import copy_of_outcome

    store.require_writable()
    texts = {
        name: mask_secrets(text)[:_LONGEST_FACT] for name, text in facts.items() if isinstance(text, str)
    }
    outcome, body = Outcome(
        id=new_id(), at=store.clock.now(), use_id=permit.use_id, **facts | texts
    ).as_stored()
    reference, digest = permit.ticket
    new = NewEntry(outcome.id, "outcome", body, digest, reference.location)
    if permit.standing:
        store.ledger.note(new)
        return None
    return add_with_copy(store, reference.path, new, copy_of_outcome(outcome), store.ledger.note)
