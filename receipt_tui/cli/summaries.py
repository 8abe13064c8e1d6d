"""A case or a decision, as lines of text and as JSON."""

from collections.abc import Iterable, Iterator
from datetime import UTC
from typing import Any

from receipt_tui.assessment.brief import brief
from receipt_tui.cli.output import short_path
from receipt_tui.receipt.receipt import Action, Evidence, Item
from receipt_tui.review.cases import Case
from receipt_tui.review.gist import key_of, needs_you, project_of
from receipt_tui.review.quorum import quorum_of
from receipt_tui.text.durations import format_duration, utc_now
from receipt_tui.trust.decisions import clock
from receipt_tui.trust.history import History, Signed


def decision_json(signed: Signed, history: History | None = None) -> dict[str, Any]:
    record = {**signed.decision.model_dump(mode="json"), "verified": signed.verified}
    if history and signed.decision.verdict == "approved":
        record |= {"status": history.status(signed, utc_now()), "uses_left": history.uses_left(signed)}
    return record | {"statement": signed.statement, "signature": signed.signature}


def case_json(case: Case) -> dict[str, Any]:
    """`receipt` is the whole reading, with the source line of each item."""
    receipt, assessment, history = case.receipt, case.assessment, case.history
    read, key, quorum = receipt.model_dump(mode="json"), key_of(case), quorum_of(case, utc_now())
    as_read = (
        "title",
        "task_id",
        "trace_id",
        "dialect",
        "owner",
        "status",
        "summary",
        "handed_off_at",
        "evidence",
        "rollback",
        "branch",
        "priority",
    )
    return {
        "path": str(case.reference),
        **{name: read[name] for name in as_read},
        "risk": assessment.risk,
        "risk_reason": assessment.risk_reason,
        "state": case.state,
        "needs_you": needs_you(case),
        "key_text": key and key.text,
        "key_line": key and key.line,
        "project": project_of(receipt),
        "due": receipt.due and receipt.due.astimezone(UTC).isoformat(),
        "blocked": assessment.blocked,
        "done": assessment.done,
        "digest": case.digest,
        "blockers": _texts(receipt.blockers),
        "open_questions": _texts(receipt.open_questions),
        "next_actions": _texts(receipt.next_actions),
        "boundaries": _boundaries(case),
        "changed": _texts(receipt.changed),
        "held_actions": [action.model_dump(mode="json") for action in assessment.held_actions],
        "claimed_approvals": read["claimed_approvals"],
        "problems": [vars(problem) for problem in assessment.problems],
        "decisions": [decision_json(signed, history) for signed in history.decisions],
        "earlier_decisions": [decision_json(signed) for signed in case.earlier],
        "uses": [use.model_dump(mode="json") for use in history.uses],
        "outcomes": [outcome.model_dump(mode="json") for outcome in history.outcomes],
        "approvals": quorum and quorum.describe(),
        "url": case.board and case.board.url,
        "post": (case.board and case.board.status) or None,
        "recorded": history.recorded,
        "sender": case.sender,
        "taken_by": history.taken_by,
        "remarks": [remark.model_dump(mode="json") for remark in history.remarks],
        "waiting": len(history.waiting),
        "receipt": read,
    }


def case_lines(case: Case) -> Iterator[str]:
    receipt, assessment = case.receipt, case.assessment
    yield receipt.title
    verdict = "the receipt is complete" if assessment.done else "the receipt has problems"
    yield f"{assessment.risk.upper()}: {assessment.risk_reason} · {case.state} · {verdict}"
    if (key := key_of(case)) and key.text != receipt.title:
        yield f"“{key.text}”" + (f" (line {key.line})" if key.line else "")
    if quorum := quorum_of(case, now := utc_now()):
        yield f"Approvals: {quorum.describe()}"
    if case.board:
        yield " · ".join(filter(None, (case.board.url or case.board.place, case.board.status)))
    if waiting := case.history.waiting:
        left = min(hold.deadline for hold in waiting) - now
        yield f"An agent is waiting, {format_duration(left.total_seconds())} left"
    facts = {
        "sent by": case.sender,
        "taken by": case.history.taken_by,
        "project": project_of(receipt),
        "branch": receipt.branch,
        "task": receipt.task_id,
        "priority": receipt.priority,
        "due": receipt.due and clock(receipt.due),
        "owner": receipt.owner,
        "status": receipt.status,
        "handed off": receipt.handed_off_at and clock(receipt.handed_off_at),
        "trace": receipt.trace_id,
        "file": short_path(case.reference),
    }
    yield " · ".join(f"{label} {value}" for label, value in facts.items() if value)
    rollback = receipt.rollback
    undo = (
        [f"{label}: {text}" for label, text in (("how", rollback.how), ("who", rollback.who)) if text]
        if rollback
        else []
    )
    is_ours = case.history.held_by_gate or case.history.recorded
    recorded = [check for check in receipt.evidence if receipt.turn and check.checked_by == "recorded"]
    sections: dict[str, Iterable[str]] = {
        "Operators' notes": (
            f"{clock(each.at)} · {each.describe()}" for each in case.history.remarks if each.text
        ),
        "Summary": [receipt.summary] if receipt.summary and receipt.summary != receipt.title else [],
        "Held": (f"[{action.id}] {_action(action)}" for action in assessment.held_actions),
        "Tool call": _call(case),
        **{section.label: [section.text] for section in receipt.sections if is_ours},
        "Performed, as recorded": (
            f"{each.text}: {each.result}" for each in receipt.performed if receipt.turn
        ),
        "Performed, by its own account": (_action(each) for each in receipt.performed if not receipt.turn),
        "Blockers": _texts(receipt.blockers),
        "Open questions": (f"{number}. {item.text}" for number, item in enumerate(receipt.open_questions, 1)),
        "Checks, as recorded": (f"{check.check}: {check.detail}" for check in recorded),
        "Checks, by its own account" if receipt.turn else "Evidence": [
            _evidence(check) for check in receipt.evidence if check not in recorded
        ]
        or ["no evidence given"] * (not is_ours),
        "Boundaries": _boundaries(case),
        "Next": _texts(receipt.next_actions),
        "Rollback": undo or ["no rollback given"],
        "Changed": _texts(receipt.changed),
        "Claimed approvals (unsigned: they open nothing)": (
            claim.text for claim in receipt.claimed_approvals
        ),
        "Problems": (f"{problem.severity}: {problem.message}" for problem in assessment.problems),
        "Decisions on earlier versions": (signed.decision.describe() for signed in case.earlier),
        "Decisions": (
            each.decision.describe() + " · NOT VERIFIED" * (not each.verified)
            for each in case.history.decisions
        ),
        "Runtime evidence": _runtime(case.history),
    }
    for heading, items in sections.items():
        if lines := [f"  {line}" for item in items for line in item.split("\n")]:
            yield from ("", heading, *lines)


def brief_lines(case: Case) -> list[str]:
    """What the operators answered belongs in the next agent's brief."""
    said = [
        f"- {signed.decision.identity} ({signed.decision.verdict}): {remark}"
        for signed in case.history.decisions
        for remark in signed.decision.remarks()
        if signed.verified
    ]
    return [*brief(case.receipt), *(["", "From the operator:", *said] if said else [])]


def _texts(items: Iterable[Item]) -> list[str]:
    return [item.text for item in items]


def _boundaries(case: Case) -> list[str]:
    held_lines = {action.line for action in case.assessment.held_actions} - {None}
    unsafe = [item for item in case.receipt.unsafe_actions if item.line not in held_lines]
    return _texts([*case.receipt.boundaries, *unsafe])


def _action(action: Action) -> str:
    limits = [action.action_class, action.destination and f"to {action.destination}", action.amount]
    return action.text + (f" ({', '.join(filter(None, limits))})" if any(limits) else "")


def _evidence(check: Evidence) -> str:
    notes = [
        check.detail,
        check.checked_by and f"checked by {check.checked_by}",
        check.preexisting and "already failing",
    ]
    return " · ".join([f"{check.result:<7} {check.check}", *(note for note in notes if note)])


def _call(case: Case) -> Iterator[str]:
    if call := case.receipt.call:
        yield (
            call.tool
            + (f" in {call.cwd}" if call.cwd else "")
            + (f" · rule {call.rule} · policy {call.policy_version}" if call.rule else "")
        )
        yield from (f"{name}: {value}" for name, value in call.arguments.items() if value != call.command)
        yield from (f"{edit.path}\n{edit.diff}" for edit in call.edits)


def _runtime(history: History) -> Iterator[str]:
    for use in history.uses:
        outcome = history.outcome_of(use)
        yield f"{clock(use.at)} · {outcome.describe() if outcome else 'outcome unknown'}"
