"""Checking approvals at the gate, spending them, and recording what came of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.errors import BadInput, Changed, Denied, Unreadable
from receipt_tui.gate.holding import Ticket
from receipt_tui.receipt.calls import Attempt, Request
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES
from receipt_tui.review.documents import Reference, document_holding, locate, read_document, reference_at
from receipt_tui.review.histories import Histories, utc_now
from receipt_tui.storage.local.sqlite_ledger import STANDING_KEY, LedgerEntry, new_id
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.authority import ApprovalRule, requirement
from receipt_tui.trust.coverage import covering, grant_covers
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

    def remarks(self) -> list[str]:
        """What the approvers said to the agent."""
        return [remark for decision in self.decisions for remark in decision.remarks()]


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
    history = pinned_history(store, ticket)
    if not history.decisions and any(
        entry.kind == "decision" for entry in store.ledger.at(ticket.reference.location)
    ):
        raise Denied("the receipt is stale: it has changed since it was decided on")
    return covering_now(store, history, attempt)


def pinned_history(store: Store, ticket: Ticket) -> History:
    """Raises `Changed` unless the file still holds what was pinned."""
    # First, since the copy of a lost entry reads as an edit, and the receipt would get the blame.
    store.ledger.require_whole_since()
    document = document_holding(store, ticket.reference.path, ticket.digest)
    if not document:
        raise Changed(f"{ticket.reference} changed or vanished after the gate took it up")
    return Histories(store).of(ticket.digest, document.read_as)


def covering_now(store: Store, history: History, attempt: Attempt) -> list[Signed]:
    """Before it says yes, it makes sure that no later rejection, use or change of signers went unseen."""
    approvals = covering(history, attempt, utc_now())
    first = min(approvals, key=lambda approval: approval.seq)
    store.ledger.require_nothing_hidden(first.decision.digest, since=first.seq)
    return approvals


class Cover(NamedTuple):
    """Approvals that would let an attempt through now."""

    ticket: Ticket
    attempt: Attempt
    approvals: list[Signed]
    standing: bool = False


def spend(store: Store, cover: Cover, hold_id: str | None, key: str | None) -> Permit:
    """In the same transaction as the check that found the cover."""
    decisions = tuple(approval.decision for approval in cover.approvals)
    use = Use(
        id=new_id(),
        at=utc_now(),
        decision_ids=[decision.id for decision in decisions],
        hold_id=hold_id,
        standing=cover.standing,
        **asdict(cover.attempt),
    ).as_stored()
    store.ledger.append(use.id, "use", use.as_json(), digest=cover.ticket.digest, key=key)
    return Permit(cover.ticket, use.id, decisions, cover.standing)


def standing_cover(store: Store, request: Request) -> Cover | None:
    if not request.call or not request.call.simple_words:
        return None
    store.ledger.require_whole_since()
    histories, attempt = Histories(store), Attempt(destination=request.destination, amount=request.amount)
    granted = [histories.record(Decision, entry) for entry in store.ledger.unexpired(utc_now(), STANDING_KEY)]
    for decision in granted:
        if not _grants(decision, request, histories.rules):
            continue
        history = histories.of(decision.digest)
        granting = [
            each
            for each in history.decisions
            if each.decision.verdict != "approved" or _grants(each.decision, request, histories.rules)
        ]
        try:
            approvals = covering_now(store, replace(history, decisions=tuple(granting)), attempt)
        except Denied:
            continue
        return Cover(_ticket_of(decision), attempt, approvals, standing=True)
    return None


def _grants(decision: Decision, request: Request, rules: Sequence[ApprovalRule]) -> bool:
    scope = decision.scope
    if not (scope and scope.standing and request.call and grant_covers(scope.standing, request.call)):
        return False
    # The prefix `git` granted on `git fetch` must not carry `git push` past the rules for its class.
    asked = request.action_class
    if asked in HIGH_RISK_CLASSES:
        return asked in decision.classes
    needed = requirement(rules, "low" if asked == "read" else "medium", [asked] if asked else [])
    return set(needed.rules) <= set(requirement(rules, decision.risk, decision.classes).rules)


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
    file, part = reference_at(decision.location)
    return Ticket(Reference(Path(file), part if part > 1 else 0), decision.digest)


def record_outcome(store: Store, permit: Permit, **facts: Any) -> str | None:
    """`facts` are the fields of `Outcome`. Says why the receipt has no copy of it, when it has none."""
    from receipt_tui.review.write_back import append_with_copy, finish_copy
    from receipt_tui.storage.inbox.copy_text import copy_of_outcome

    store.require_writable()
    texts = {
        name: mask_secrets(text)[:_LONGEST_FACT] for name, text in facts.items() if isinstance(text, str)
    }
    outcome = Outcome(id=new_id(), at=utc_now(), use_id=permit.use_id, **facts | texts).as_stored()
    reference, digest = permit.ticket

    def append(span: str | None) -> LedgerEntry:
        return store.ledger.append(
            outcome.id, "outcome", outcome.as_json(), digest=digest, location=reference.location, span=span
        )

    if permit.standing:
        append(None)
        return None
    with store.ledger.transaction():
        entry = append_with_copy(store, reference.path, digest, copy_of_outcome(outcome), append)
    return finish_copy(store, reference.path, entry)
