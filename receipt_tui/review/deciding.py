"""Signing decisions. Each takes the case as it was shown, and checks again that it still is so."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from receipt_tui.errors import BadInput, Conflict, Refused
from receipt_tui.receipt.terms import Verdict
from receipt_tui.review.approval_terms import (
    Terms,
    answers_for,
    classes_for,
    scope_for,
    seconds_for,
    unmet,
)
from receipt_tui.review.cases import Case, open_case, recall_case, require_readable
from receipt_tui.review.documents import document_holding
from receipt_tui.review.histories import Histories, utc_now
from receipt_tui.review.operators import Signer
from receipt_tui.review.write_back import append_with_copy, finish_copy
from receipt_tui.storage.inbox.copy_text import copy_of_decision
from receipt_tui.storage.local.sqlite_ledger import STANDING_KEY, LedgerEntry, as_stored, new_id
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.authority import requirement
from receipt_tui.trust.decisions import Decision
from receipt_tui.trust.history import History, Signed
from receipt_tui.trust.signatures import signing_key
from receipt_tui.trust.states import settled_state


@dataclass(frozen=True)
class Recorded:
    """The decision stands. `notices` are things that the operator must be told."""

    decision: Decision
    ledger_only: str | None = None
    """Why the receipt has no copy of it."""
    notices: tuple[str, ...] = ()


def check_approval(case: Case, terms: Terms) -> None:
    """Raises what `approve` would for these terms, before anyone is asked for a passphrase."""
    require_readable(case)
    scope_for(case, terms)
    answers_for(case, terms)
    if (open_points := unmet(case, terms)) and not (terms.override or "").strip():
        listed = "; ".join(map(str, open_points))
        raise Refused(f"{case.reference} has {listed}. Answer each question, or override with a reason")


def approve(store: Store, signer: Signer, case: Case, terms: Terms) -> Recorded:
    check_approval(case, terms)
    taken_on = [mask_secrets(str(obstacle)) for obstacle in unmet(case, terms)]
    draft = _draft(
        signer,
        case,
        "approved",
        terms.note,
        scope=scope_for(case, terms),
        classes=classes_for(case, terms),
        answers=answers_for(case, terms),
        override=terms.override if taken_on else None,
        taken_on=taken_on,
    )
    decision = draft.model_copy(
        update={"expires_at": draft.decided_at + timedelta(seconds=seconds_for(case, terms))}
    )
    return _record(store, signer, case, decision)


def reject(
    store: Store, signer: Signer, case: Case, reason: str, answers: Mapping[int, str] | None = None
) -> Recorded:
    """The reason and any answers reach the agent."""
    if not reason.strip():
        raise BadInput("a rejection needs a reason: it is what the agent will read")
    answered = answers_for(case, Terms(answers=answers or {}))
    return _record(store, signer, case, _draft(signer, case, "rejected", reason, answers=answered))


def send_back(store: Store, signer: Signer, case: Case) -> Recorded:
    """Reject with the receipt's own problems as the reason."""
    problems = [problem.message for problem in case.assessment.problems]
    if not problems:
        raise Refused(f"{case.reference} has no problems to send back: reject it with a reason")
    return reject(store, signer, case, mask_secrets("Sent back to fix: " + "; ".join(problems)))


def revoke(store: Store, signer: Signer, case: Case, note: str | None = None) -> Recorded:
    """Withdraws the live approvals, those of the file's earlier versions too."""
    if _outstanding(Histories(store).of(case.digest)):
        return _record(store, signer, case, _draft(signer, case, "revoked", note))
    if earlier := _revoke_earlier(store, signer, case, note):
        return earlier[-1]
    raise Refused(f"{case.reference} has no live approval to revoke; `receipt-tui log` lists them all")


def dismiss(store: Store, signer: Signer, case: Case, note: str | None = None) -> Recorded:
    return _record(store, signer, case, _draft(signer, case, "dismissed", note))


def _draft(signer: Signer, case: Case, verdict: Verdict, note: str | None, **more: Any) -> Decision:
    receipt = case.receipt
    return Decision(
        id=new_id(),
        verdict=verdict,
        identity=signer.identity,
        decided_at=utc_now(),
        note=(note or "").strip() or None,
        digest=case.digest,
        read_as=case.document.read_as if case.document else None,
        location=as_stored(case.reference.location),
        title=mask_secrets(receipt.title),
        task_id=receipt.task_id,
        owner=receipt.owner,
        risk=case.assessment.risk,
        asked_at=case.at,
        **more,
    ).as_stored()


def _record(store: Store, signer: Signer, case: Case, decision: Decision) -> Recorded:
    store.require_writable()
    statement, approves = decision.as_json(), decision.verdict == "approved"
    # Before the lock is taken: a hardware key waits for a touch.
    signature = signer.key.sign(statement)

    def append(span: str | None) -> LedgerEntry:
        key = STANDING_KEY if decision.scope and decision.scope.standing else None
        return store.ledger.append(
            decision.id,
            "decision",
            statement,
            digest=case.digest,
            location=decision.location,
            key=key,
            signature=signature,
            span=span,
        )

    with store.ledger.transaction():
        histories = Histories(store)
        member = histories.roster.holder_of(signing_key(statement, signature))
        if not member or not member.active or member.identity != signer.identity:
            raise Refused(f"{signer.identity} is not an enrolled signer with this key")
        needed = requirement(histories.rules, decision.risk, decision.classes) if approves else None
        if needed and (objection := needed.objection(decision, member.roles)):
            raise Refused(objection)
        notices = _check_still_as_shown(store, histories.of(case.digest), case, decision)
        store.ledger.keep_content(case.digest, case.content)
        if case.unreadable:
            entry = append(None)
        else:
            entry = append_with_copy(
                store, case.path, case.digest, copy_of_decision(decision, statement, signature), append
            )
    ledger_only = finish_copy(store, case.path, entry)
    if approves and histories.rules and not settled_state(history := histories.of(case.digest), utc_now()):
        notices.append(
            f"policy wants {history.people_needed(history.approvals)} different people to approve this"
        )
    notices += [
        "the approval of an earlier version is revoked" for _ in _revoke_earlier(store, signer, case, None)
    ]
    return Recorded(decision, ledger_only, tuple(notices))


def _check_still_as_shown(store: Store, history: History, case: Case, decision: Decision) -> list[str]:
    """Saying no is always safe, so it goes through and the operator is told. Anything else is refused."""
    seen = max((each.seq for each in case.history.decisions), default=0)
    meanwhile = [each.decision for each in history.decisions if each.seq > seen]
    notices = [f"{other.identity} {other.verdict} it meanwhile" for other in meanwhile]
    if decision.verdict in ("rejected", "revoked"):
        return notices + (
            ["an approval was already used"] if len(history.uses) > len(case.history.uses) else []
        )

    if not _is_unchanged(store, case):
        raise Conflict(f"{case.reference} changed after it was shown: look at it again")
    seconding = decision.verdict == "approved" and not settled_state(history, utc_now())
    others_approved = all(
        other.verdict == "approved" and other.identity != decision.identity for other in meanwhile
    )
    if meanwhile and not (seconding and others_approved):
        raise Conflict(f"{notices[-1]}, so yours was not recorded: look at {case.reference} again")
    return notices


def _is_unchanged(store: Store, case: Case) -> bool:
    if not case.unreadable:
        return document_holding(store, case.path, case.digest) is not None
    try:
        return open_case(store, case.reference).digest == case.digest
    except BadInput:
        return False


def _outstanding(history: History) -> list[Signed]:
    """Void ones count: a change of policy could bring them back."""
    now = utc_now()
    return [approval for approval in history.approvals if history.status(approval, now) in ("live", "void")]


def _revoke_earlier(store: Store, signer: Signer, case: Case, note: str | None) -> list[Recorded]:
    """Or an agent could get past a decision on this version by putting an approved one back."""
    recorded, now = [], utc_now()
    unexpired = (each.decision for each in case.earlier if (each.decision.expires_at or now) > now)
    for digest in dict.fromkeys(decision.digest for decision in unexpired):
        if outstanding := _outstanding(Histories(store).of(digest)):
            then = recall_case(store, outstanding[-1])
            revocation = _draft(signer, then, "revoked", note or "the receipt has changed since")
            recorded.append(_record(store, signer, then, revocation))
    return recorded
