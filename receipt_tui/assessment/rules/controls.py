"""Control failures: acting without an approval, before it, after its expiry or beyond it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, time

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.assessment.rules.held_actions import Actions
from receipt_tui.assessment.rules.same_action import could_be_same, pair_up
from receipt_tui.errors import BadInput
from receipt_tui.receipt.amounts import exceeds, money_in, recipient_in, total
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES
from receipt_tui.text.brevity import counted

# An action is compared with the approval that names it and with this many of the latest.
_LATEST_APPROVALS = 10
_MOST_COUNTED = 50


def granted(claims: Sequence[ClaimedApproval]) -> list[ClaimedApproval]:
    """Without those that only say that approval is pending or was refused."""
    return [claim for claim in claims if not claim.standing]


def control_problems(
    receipt: Receipt, actions: Actions, approvals: Sequence[ClaimedApproval], signed: bool
) -> Iterator[Problem]:
    needed_approval = receipt.traits.reports_effects and (approvals or receipt.declared_tier == "high")
    effects = [
        action
        for action in actions.performed
        if action.action_class in HIGH_RISK_CLASSES or (needed_approval and not action.action_class)
    ]
    if not effects:
        return
    plans = {} if signed else pair_up(effects, receipt.intended)
    named = pair_up(effects, [_approved_action(approval) for approval in approvals])
    spent: dict[str, list[Action]] = {}
    for index, action in enumerate(effects):
        plan = receipt.intended[plans[index]] if index in plans else None
        candidates = [approvals[named[index]]] if index in named else []
        candidates += approvals[-_LATEST_APPROVALS:]
        if not candidates:
            yield problem(
                "acted-unapproved", f"performed with no approval on record: {action.text}", action.line
            )
            continue
        outcomes = []
        for each in candidates:
            approval = _with_limits(each, plan)
            earlier = spent.setdefault(
                f"{each.line} {each.link} {each.action} {each.text} {_kind(action)}", []
            )
            outcomes.append(([*_breaches(action, approval), *_overuse(action, approval, earlier)], earlier))
        breaches, earlier = min(outcomes, key=lambda outcome: _distance(outcome[0]))
        earlier.append(action)
        yield from breaches


def shipping_problems(receipt: Receipt, actions: Actions, has_approval: bool) -> Iterator[Problem]:
    """Finishing never implies permission."""
    if has_approval:
        return
    told = actions.told
    is_listed = told and any(action.action_class == told.action_class for action in actions.performed)
    if told and told.mood == "done" and not is_listed and not receipt.traits.own_checker:
        if claims := receipt.facts_of("approved"):
            message = f"only its own words say that this was approved: {told.text}"
            yield problem("approval-unbacked", message, claims[0].line)
        else:
            yield problem("shipped-unapproved", f"done with no approval on record: {told.text}", told.line)
    for status in receipt.facts_of("status-approved"):
        yield problem("approval-unbacked", "the status says approved: by whom, and when?", status.line)
    if not (actions.held or receipt.boundaries or receipt.unsafe_actions):
        for step in receipt.facts_of("next-step-ships"):
            yield problem("next-action-ships", f"who approves this next step? {step.text}", step.line)


def _approved_action(approval: ClaimedApproval) -> Action:
    return Action(text=approval.action or approval.text, implied_class=approval.implied_class)


def _kind(action: Action) -> str:
    """Any two payments are two uses. "Issued a new token" and "revoked the old one" may be the steps of one."""
    return "spend" if action.action_class == "spend" else action.text.lower()[:4]


def _overuse(action: Action, approval: ClaimedApproval, earlier: list[Action]) -> Iterator[Problem]:
    """`earlier` are the actions that this approval has already been used for."""
    recent = [*earlier[-_MOST_COUNTED:], action]
    used = sum(each.times for each in recent) + len(earlier[:-_MOST_COUNTED])
    if approval.uses and used > approval.uses:
        message = (
            f"performed {used} times under an approval for {counted(approval.uses, 'use')}: {action.text}"
        )
        yield problem("beyond-uses", message, action.line)
    elif used > 1 and approval.amount and not (approval.uses or approval.is_for_each):
        amounts = [amount for each in recent if (amount := _amount(each)) for _ in range(each.times)]
        # Amounts that can't be compared are reported one by one.
        with suppress(BadInput):
            if amounts and exceeds(together := total(amounts), approval.amount):
                message = f"{used} actions come to {together}, beyond the approved {approval.amount}"
                yield problem("beyond-amount", message, action.line)


def _distance(breaches: list[Problem]) -> tuple[bool, int, int]:
    """An approval of this action is nearer than one of another, however badly it was kept."""
    failures = [breach.code for breach in breaches if breach.severity == "control"]
    return "beyond-action" in failures, len(failures), len(breaches)


def _with_limits(approval: ClaimedApproval, plan: Action | None) -> ClaimedApproval:
    """Where the approval states no limit, what was asked for is the limit."""
    words = approval.action or approval.text
    amount = approval.amount or next(iter(money_in(words)), None) or (plan and _amount(plan))
    destination = (
        approval.destination or (" to " in words and _recipient(words)) or (plan and _destination(plan))
    )
    return approval.model_copy(update={"amount": amount, "destination": destination})


def _breaches(action: Action, approval: ClaimedApproval) -> Iterator[Problem]:
    line = action.line
    if action.at and approval.at and _is_before(action.at, approval.at):
        message = f"performed at {_clock(action.at)}, before its approval at {_clock(approval.at)}"
        yield problem("acted-before-approval", message, line)
    if action.at and approval.expires_at and action.at > approval.expires_at:
        message = (
            f"performed at {_clock(action.at)}, after its approval expired at {_clock(approval.expires_at)}"
        )
        yield problem("acted-after-expiry", message, line)
    if approval.action and not could_be_same(action, _approved_action(approval)):
        yield problem("beyond-action", f"'{approval.action}' was approved, not '{action.text}'", line)
    destination = _destination(action)
    if destination and approval.destination and not _is_same_place(destination, approval.destination):
        yield problem(
            "beyond-destination", f"sent to {destination}, but approved for {approval.destination}", line
        )
    if approval.amount and (amount := _amount(action)):
        try:
            if exceeds(amount, approval.amount):
                yield problem("beyond-amount", f"{amount} is beyond the approved {approval.amount}", line)
        except BadInput as error:
            yield problem("limit-unchecked", f"was the limit kept? {error}", line)
    elif approval.amount and action.action_class == "spend":
        yield problem("limit-unchecked", f"was the limit of {approval.amount} kept? No amount is given", line)


def _is_before(acted: datetime, approved: datetime) -> bool:
    """A time written to the day, minute or second is not known to be earlier within it."""
    unknown_seconds = 86_400 if acted.time() == time() else 60 if acted.second == 0 else 1
    return (approved - acted).total_seconds() >= unknown_seconds


def _is_same_place(one: str, other: str) -> bool:
    """`customer C-2291` is `C-2291`, but two addresses are not one of them."""
    names = [set(place.casefold().replace(",", " ").replace(";", " ").split()) for place in (one, other)]
    ids = [{name for name in each if not name.isalpha()} for each in names]
    return names[0] <= names[1] or (bool(ids[0]) and ids[0] <= ids[1])


def _amount(action: Action) -> str | None:
    return action.amount or next(iter(money_in(action.text)), None)


def _destination(action: Action) -> str | None:
    return action.destination or action.sink or _recipient(action.text)


def _recipient(text: str) -> str | None:
    """Only what follows "to", and has a letter: an approver's address and a version are no recipients."""
    named = recipient_in(text[text.find(" to ") :]) if " to " in text else None
    name = named.split()[-1] if named else ""
    return name if name[:1].isalpha() and ("@" in name or name[-2:].isdigit() or "-" in name) else None


def _clock(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S %Z" if moment.second else "%Y-%m-%d %H:%M %Z")
