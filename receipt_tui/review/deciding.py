"""Signing decisions. Each takes the case as it was shown, and checks again that it still is so."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from receipt_tui.errors import BadInput, Conflict, Refused
from receipt_tui.receipt.terms import Verdict
from receipt_tui.review.approval_terms import (
    Terms,
    answers_for,
    classes_for,
    risk_for,
    scope_for,
    seconds_for,
    unmet,
)
from receipt_tui.review.board_items import note_signing
from receipt_tui.review.cases import Case, open_case, recall_case, require_readable
from receipt_tui.review.documents import document_holding
from receipt_tui.review.histories import Histories
from receipt_tui.review.operators import Signer
from receipt_tui.review.quorum import quorum_of
from receipt_tui.review.write_back import add_with_copy
from receipt_tui.storage.entries import (
    STANDING_KEY,
    TEAM_CHAINS,
    Chain,
    LedgerEntry,
    NewEntry,
    as_stored,
    new_id,
)
from receipt_tui.storage.inbox.copy_text import copy_of_decision
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.authority import requirement
from receipt_tui.trust.decisions import Decision
from receipt_tui.trust.decisions import clock as clock_time
from receipt_tui.trust.history import History, Signed
from receipt_tui.trust.signatures import signing_key
from receipt_tui.trust.states import settled_state

_NO = ("rejected", "revoked")
_UNREADABLE = "the file can't be read"


@dataclass(frozen=True)
class Recorded:
    """The decision stands. `notices` are things that the operator must be told."""

    decision: Decision
    ledger_only: str | None = None
    """Why the receipt has no copy of it."""
    notices: tuple[str, ...] = ()


def check_approval(case: Case, terms: Terms) -> None:
    """Raises what `approve` would for these terms, before anyone is asked for a passphrase."""
    _fields_of_approval(case, terms)


def _fields_of_approval(case: Case, terms: Terms) -> dict[str, Any]:
    require_readable(case)
    scope, answers, open_points = scope_for(case, terms), answers_for(case, terms), unmet(case, terms)
    if open_points and not (terms.override or "").strip():
        listed = "; ".join(map(str, open_points))
        raise Refused(f"{case.reference} has {listed}. Answer each question, or override with a reason")
    return {
        "risk": risk_for(case, terms),
        "scope": scope,
        "classes": classes_for(case, terms),
        "answers": answers,
        "override": terms.override if open_points else None,
        "taken_on": [mask_secrets(str(obstacle)) for obstacle in open_points],
    }


def approve(store: Store, signer: Signer, case: Case, terms: Terms) -> Recorded:
    fields = _fields_of_approval(case, terms)
    return _record(store, signer, case, "approved", terms.note, seconds_for(case, terms), **fields)


def reject(
    store: Store, signer: Signer, case: Case, reason: str, answers: Mapping[int, str] | None = None
) -> Recorded:
    """The reason and any answers reach the agent."""
    if not reason.strip():
        raise BadInput("a rejection needs a reason: it is what the agent will read")
    answered = answers_for(case, Terms(answers=answers or {}))
    return _record(store, signer, case, "rejected", reason, answers=answered)


def answer(
    store: Store, signer: Signer, case: Case, answers: Mapping[int, str], note: str | None = None
) -> Recorded:
    """Tells the agent what it asked. It allows no action, and refuses none."""
    answered = answers_for(require_readable(case), Terms(answers=answers))
    if not answered and not (note or "").strip():
        raise BadInput("an answer needs some words: they are what the agent will read")
    if case.history.held_by_gate:
        raise Refused(f"{case.reference} is a held call, not a question: approve or reject it")
    return _record(store, signer, case, "answered", note, answers=answered)


def send_back(store: Store, signer: Signer, case: Case) -> Recorded:
    """Reject with the receipt's own problems as the reason."""
    problems = [problem.message for problem in case.assessment.problems]
    if not problems:
        raise Refused(f"{case.reference} has no problems to send back: reject it with a reason")
    return reject(store, signer, case, mask_secrets("Sent back to fix: " + "; ".join(problems)))


def revoke(store: Store, signer: Signer, case: Case, note: str | None = None) -> Recorded:
    """Withdraws the live approvals, those of the file's earlier versions too."""
    if _outstanding(Histories(store).of(case.digest, at=case.path), store.clock.now()):
        return _record(store, signer, case, "revoked", note)
    if earlier := _revoke_earlier(store, signer, case, note):
        return earlier[-1]
    raise Refused(f"{case.reference} has no live approval to revoke; `receipt-tui log` lists them all")


def dismiss(store: Store, signer: Signer, case: Case, note: str | None = None) -> Recorded:
    return _record(store, signer, case, "dismissed", note)


def _draft(
    store: Store, histories: Histories, case: Case, seconds: float | None, fields: dict[str, Any]
) -> Decision:
    receipt, location, now = case.receipt, as_stored(case.reference.location), store.clock.now()
    agent, path = store.ledger.address_of(location)
    return Decision(
        id=new_id(),
        # These five keep it from counting in another ledger, for another agent, or after a later rejection.
        ledger=histories.identity.name,
        agent=agent,
        path=path,
        follows=store.ledger.last_about(case.digest, location),
        rules=histories.published_rules.id if histories.published_rules else None,
        decided_at=now,
        expires_at=None if seconds is None else now + timedelta(seconds=seconds),
        digest=case.digest,
        read_as=case.document.read_as if case.document else None,
        location=location,
        title=mask_secrets(receipt.title),
        task_id=receipt.task_id,
        owner=receipt.owner,
        asked_at=case.at,
        **{"risk": case.assessment.risk, **fields},
    )


def _record(
    store: Store,
    signer: Signer,
    case: Case,
    verdict: Verdict,
    note: str | None,
    seconds: float | None = None,
    **fields: Any,
) -> Recorded:
    """`seconds` is how long an approval lasts. `fields` are those of `Decision`."""
    store.require_writable()
    store.catch_up()
    histories = Histories(store)
    fields |= {"verdict": verdict, "identity": signer.identity, "note": (note or "").strip() or None}
    decision, statement = _draft(store, histories, case, seconds, fields).as_stored()
    signature = signer.key.sign(statement)
    if case.board:
        note_signing(store.home, case.path, decision)
    key = STANDING_KEY if decision.scope and decision.scope.standing else None
    new = NewEntry(
        decision.id,
        "decision",
        statement,
        case.digest,
        decision.location,
        key,
        signature,
        content=case.content,
    )

    judged: History | None = None

    def add(new: NewEntry) -> LedgerEntry:
        nonlocal judged
        entry, judged = _judge_and_add(store, case, decision, new)
        return entry

    if case.unreadable:
        add(new)
        ledger_only: str | None = _UNREADABLE
    else:
        copy = copy_of_decision(decision, statement, signature)
        with store.ledger.one_operation():
            ledger_only = add_with_copy(store, case.path, new, copy, add, case.document)
    # What was judged is what the decision follows. Only counting a quorum takes the decision itself too.
    history = judged if judged and not judged.rules else histories.of(case.digest, at=case.path)
    notices = _notices(history, case, decision, store.clock.now())
    notices += [
        "the approval of an earlier version is revoked" for _ in _revoke_earlier(store, signer, case, None)
    ]
    return Recorded(decision, ledger_only, tuple(notices))


def _judge_and_add(
    store: Store, case: Case, decision: Decision, new: NewEntry
) -> tuple[LedgerEntry, History | None]:
    """Returns the entry and the history that it was judged by.

    Saying no is always safe, so it is not judged by what has happened to the receipt since it was shown.
    An entry with a span shows that the file has just been found unchanged.
    """
    says_no = decision.verdict in _NO
    if not (says_no or new.span or _is_unchanged(store, case)):
        raise Conflict(f"{case.reference} changed after it was shown: look at it again")
    chains = TEAM_CHAINS if says_no else (*TEAM_CHAINS, Chain("digest", case.digest))
    while True:
        seen, histories = store.ledger.versions(*chains), Histories(store)
        _require_authority(histories, decision, signing_key(new.body, new.signature or ""))
        history = None if says_no else histories.of(case.digest, at=case.path)
        if history:
            _require_no_rival(history, case, decision, store.clock.now())
        if entry := store.ledger.add_if_unchanged(new, seen):
            return entry, history


def _require_authority(histories: Histories, decision: Decision, signed_with: str | None) -> None:
    member = histories.roster.require_signer(decision.identity, signed_with)
    if decision.verdict == "approved":
        if histories.unpublished_rules:
            raise Refused(
                "this home's policy.toml has approval rules that the fleet's gates don't know: an administrator "
                "publishes them with `receipt-tui fleet rules --publish`, or you take them out of the file"
            )
        needed = requirement(histories.rules, decision.risk, decision.classes)
        if objection := needed.objection(decision, member.roles):
            raise Refused(objection)


def _require_no_rival(history: History, case: Case, decision: Decision, now: datetime) -> None:
    """Only a second approval that policy asks for may follow a decision that its operator has not seen."""
    meanwhile = _decided_meanwhile(history, case, decision)
    seconding = decision.verdict == "approved" and not settled_state(history, now)
    others_approved = all(
        other.verdict == "approved" and other.identity != decision.identity for other in meanwhile
    )
    if meanwhile and not (seconding and others_approved):
        raise Conflict(f"{_news(meanwhile[-1])}, so yours was not recorded: look at {case.reference} again")


def _notices(history: History, case: Case, decision: Decision, now: datetime) -> list[str]:
    notices = [_news(other) for other in _decided_meanwhile(history, case, decision)]
    if decision.verdict in _NO and len(history.uses) > len(case.history.uses):
        notices.append("an approval was already used")
    if decision.verdict == "approved" and history.rules and not settled_state(history, now):
        quorum = quorum_of(replace(case, history=history, state="held"), now)
        wanted = f"policy wants {history.people_needed(history.approvals)} different people to approve this"
        notices.append(f"{wanted}: {quorum.describe()}" if quorum else wanted)
    elif decision.expires_at and (ended := _unanswered_wait(history, decision)):
        notices.append(
            f"nobody is waiting on it now (the agent {ended}), so nothing runs yet; "
            f"a retry before {clock_time(decision.expires_at)} would use this approval"
        )
    return notices


def _unanswered_wait(history: History, decision: Decision) -> str | None:
    """How the last wait ended, if it was over before this decision and no other has begun."""
    if history.waiting or not history.holds or any(decision.id in use.decision_ids for use in history.uses):
        return None
    ended = history.how_it_ended(history.holds[-1])
    return ended if ended in ("timed out", "gave up", "died") else None


def _decided_meanwhile(history: History, case: Case, decision: Decision) -> list[Decision]:
    """The decisions that came after the case was shown, and before this one."""
    shown = {each.decision.id for each in case.history.decisions}
    earlier = takewhile(lambda each: each.decision.id != decision.id, history.decisions)
    return [each.decision for each in earlier if each.decision.id not in shown]


def _news(other: Decision) -> str:
    return f"{other.identity} {other.verdict} it meanwhile"


def _is_unchanged(store: Store, case: Case) -> bool:
    if not case.unreadable:
        return document_holding(store, case.path, case.digest) is not None
    try:
        return open_case(store, case.reference).digest == case.digest
    except BadInput:
        return False


def _outstanding(history: History, now: datetime) -> list[Signed]:
    """Void approvals count too, since a change of policy could bring them back."""
    return [approval for approval in history.approvals if history.status(approval, now) in ("live", "void")]


def _revoke_earlier(store: Store, signer: Signer, case: Case, note: str | None) -> list[Recorded]:
    """Without this, an agent could get past a decision by putting an approved version of the file back."""
    recorded, now = [], store.clock.now()
    unexpired = (each.decision for each in case.earlier if (each.decision.expires_at or now) > now)
    for digest in dict.fromkeys(decision.digest for decision in unexpired):
        if outstanding := _outstanding(Histories(store).of(digest, at=case.path), now):
            then = recall_case(store, outstanding[-1])
            recorded.append(_record(store, signer, then, "revoked", note or "the receipt has changed since"))
    return recorded
