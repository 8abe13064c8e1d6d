"""Judges one receipt: its risk, what it holds, and what is wrong with it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from receipt_tui.assessment.assessment import Assessment, Problem
from receipt_tui.assessment.attention import key_statement
from receipt_tui.assessment.rules import completeness, controls, needs
from receipt_tui.assessment.rules.card import card_problems
from receipt_tui.assessment.rules.codes import problem, worst_first
from receipt_tui.assessment.rules.flows import sensitive_flow
from receipt_tui.assessment.rules.held_actions import Actions, actions_of, is_request, numbered
from receipt_tui.assessment.rules.risk import rate
from receipt_tui.assessment.rules.scope import scope_problems
from receipt_tui.assessment.seams import note_problems
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Receipt
from receipt_tui.receipt.terms import Risk


def assess(
    receipt: Receipt, text: str, *, approved: bool = False, signed: Sequence[ClaimedApproval] = ()
) -> Assessment:
    """`text` is the receipt's source, and `approved` says that this very content has a signed approval.

    `signed` are the verified approvals of this file and its earlier versions. They outrank what it claims.
    """
    actions = actions_of(receipt)
    flow = sensitive_flow([*actions.performed, *actions.held])
    if flow:
        actions = actions.sending(flow.sent)
    risk, reason = rate(receipt, actions, flow)
    problems = list(completeness.secret_problems(text))
    if flow:
        problems.append(problem("data-flow", f"may this data leave? {flow.describe()}", flow.sent.line))
    if receipt.traits.recorded:
        # Policy let these calls through, so only the tier brings the log to a human.
        advice = [
            replace(found, severity="advice", needs_you=False) if found.code == "secret" else found
            for found in problems
        ]
        return Assessment(risk, reason, problems=worst_first(advice))

    problems += _work_problems(receipt, actions, risk, approved, signed)
    if receipt.traits.own_checker:
        problems = [*card_problems(receipt, approved), *(replace(found, listed=False) for found in problems)]
    held = actions.held or (_whole_task(receipt, actions) if risk == "high" else [])
    blocked = bool(receipt.blockers) or "blocked" in receipt.progress
    if not any(found.needs_you for found in problems) and not (held or blocked or risk == "high"):
        problems += completeness.weak_doubts(receipt)
    key = key_statement(receipt, actions, problems)
    return Assessment(risk, reason, numbered(held), worst_first(problems), blocked, key, receipt.urgency)


def _whole_task(receipt: Receipt, actions: Actions) -> list[Action]:
    """A high-risk receipt that names no action and has performed none holds its task."""
    told = actions.told
    # A card's claimed result is what its pipeline waits to have approved, whatever its tense.
    told_as_done = told and told.mood == "done" and not receipt.traits.own_checker
    if told_as_done or any(action.action_class != "read" for action in actions.performed):
        return []
    # A free-form file that only mentions what comes next has asked for nothing.
    is_the_task = told and told.mood == "planned" and told.line == receipt.lines.get("title")
    is_a_report = receipt.evidence or receipt.changed or "finished" in receipt.progress
    if receipt.traits.free_form and receipt.declared_tier != "high" and (is_a_report or not is_the_task):
        return []
    action_class = told.action_class if told else None
    return [Action(text=receipt.title, action_class=action_class, line=receipt.lines.get("title"))]


def _work_problems(
    receipt: Receipt,
    actions: Actions,
    risk: Risk,
    approved: bool,
    signed: Sequence[ClaimedApproval],
) -> Iterator[Problem]:
    yield from completeness.blocker_problems(receipt)
    if not receipt.traits.own_checker:
        yield from completeness.question_problems(receipt)
    if is_request(receipt):
        return
    if not receipt.traits.own_checker:
        yield from completeness.check_problems(receipt, risk)
    if receipt.traits.has_slots:
        yield from note_problems(receipt)
    yield from completeness.status_problems(receipt, approved or bool(actions.held))
    yield from completeness.evidence_doubts(receipt)

    approvals = signed or controls.granted(receipt.claimed_approvals)
    yield from controls.control_problems(receipt, actions, approvals, signed=bool(signed))
    yield from controls.shipping_problems(receipt, actions, has_approval=approved or bool(approvals))
    yield from scope_problems(receipt, actions.performed)
    if risk == "high" and receipt.declared_tier in ("low", "medium"):
        message = f"declared {receipt.declared_risk}, but its actions are high risk: which is right?"
        yield problem("risk-understated", message, receipt.lines.get("declared_risk"))

    yield from needs.undo_problems(receipt, actions, risk)
    yield from needs.location_problems(receipt, actions)
    yield from needs.tier_problems(receipt, actions, risk, approvals, approved)
