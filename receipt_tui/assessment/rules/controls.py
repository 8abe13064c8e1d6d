"""Control failures: acting without an approval, before it, after its expiry or beyond it."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.assessment.rules.effects import effect_in_prose
from receipt_tui.assessment.rules.held_actions import Actions
from receipt_tui.assessment.rules.risk import declared_tier
from receipt_tui.assessment.rules.same_action import could_be_same, pair_up
from receipt_tui.errors import BadInput
from receipt_tui.receipt.amounts import exceeds
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES

_NOT_GIVEN = (
    r"(?i)^\W*(?:none|no|false|n/a|tbd|nobody|required|needed)\b|\b(?:pending|awaiting|waiting|requested|denied"
    r"|rejected|refused|not yet(?! \w)|not (?:yet )?(?:approved|given|granted|obtained|required|needed))\b"
)
_NUMBER = r"\d(?:[\d.,]{0,20}\d)?"
_CURRENCY = r"(?:EUR|USD|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|CNY|BRL)\b"
_MONEY = rf"((?:[€$£]|\b{_CURRENCY}) ?{_NUMBER}|(?<![\w.,-]){_NUMBER} ?(?:{_CURRENCY}|[€£]))"
_LIMIT = rf"(?i:at most|up to|no more than|max(?:imum)?|limit(?:ed to| of)?|capped at):? {_MONEY}"
# An address or an id such as C-2291, which unlike a description can be compared.
_RECIPIENT = r"\bto (?:[a-z]{1,20} ){0,2}([\w.+-]{1,64}@[\w.-]{1,200}\w|[A-Za-z]{1,10}[-_]?\d{2}[\w-]*)"
# An action is compared with the approval that names it and with this many of the latest.
_LATEST_APPROVALS = 10


def granted(claims: Sequence[ClaimedApproval]) -> list[ClaimedApproval]:
    """Without those that only say that approval is pending or was refused."""
    return [claim for claim in claims if not re.search(_NOT_GIVEN, claim.text)]


def control_problems(
    receipt: Receipt, actions: Actions, approvals: Sequence[ClaimedApproval], signed: bool
) -> Iterator[Problem]:
    needed_approval = receipt.traits.reports_effects and (approvals or declared_tier(receipt) == "high")
    effects = [
        action
        for action in actions.performed
        if action.action_class in HIGH_RISK_CLASSES or (needed_approval and not action.action_class)
    ]
    if not effects:
        return
    plans = {} if signed else pair_up(effects, receipt.intended)
    named = pair_up(effects, [Action(text=approval.action or approval.text) for approval in approvals])
    scope_limit = None if signed else _first(_LIMIT, " ".join(item.text for item in receipt.scope))
    for index, action in enumerate(effects):
        plan = receipt.intended[plans[index]] if index in plans else None
        candidates = [approvals[named[index]]] if index in named else []
        candidates += approvals[-_LATEST_APPROVALS:]
        outcomes = [list(_breaches(action, _with_limits(each, plan, scope_limit))) for each in candidates]
        if outcomes:
            yield from min(outcomes, key=_distance)
        else:
            message = f"performed with no approval on record: {action.text}"
            yield problem("acted-unapproved", message, action.line)


def shipping_problems(receipt: Receipt, actions: Actions, has_approval: bool) -> Iterator[Problem]:
    """Finishing never implies permission."""
    if has_approval:
        return
    line = receipt.lines.get("status")
    if actions.told and actions.told.past and not actions.performed and not receipt.traits.own_checker:
        message = f"it tells of a high-risk effect, so add who approved it: {actions.told.clause}"
        yield problem("shipped-unapproved", message, receipt.lines.get("summary") or line)
    if receipt.status and re.search(r"(?i)(?:^|, | and )approved\b", receipt.status):
        yield problem("approval-unbacked", "the status says approved: by whom, and when?", line)
    if not (actions.held or receipt.boundaries or receipt.unsafe_actions):
        for item in receipt.next_actions:
            effect = effect_in_prose(item.text)
            if effect and not effect.past and not re.search(r"(?i)approv|sign[- ]?off", item.text):
                yield problem("next-action-ships", f"who approves this next step? {item.text}", item.line)


def _distance(breaches: list[Problem]) -> tuple[bool, int, int]:
    """An approval of this action is nearer than one of another, however badly it was kept."""
    failures = [breach.code for breach in breaches if breach.severity == "control"]
    return "beyond-action" in failures, len(failures), len(breaches)


def _with_limits(approval: ClaimedApproval, plan: Action | None, scope_limit: str | None) -> ClaimedApproval:
    """Where the approval states no limit, what was asked for is the limit."""
    words = approval.action or approval.text
    amount = approval.amount or _first(_MONEY, words) or scope_limit or (plan and _amount(plan))
    destination = approval.destination or _first(_RECIPIENT, words) or (plan and _destination(plan))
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
    if approval.action and not could_be_same(action.text, approval.action):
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
    names = [set(re.findall(r"[^\s,;]+", place.casefold())) for place in (one, other)]
    ids = [{name for name in each if not name.isalpha()} for each in names]
    return names[0] <= names[1] or (bool(ids[0]) and ids[0] <= ids[1])


def _amount(action: Action) -> str | None:
    return action.amount or _first(_MONEY, action.text)


def _destination(action: Action) -> str | None:
    return action.destination or action.sink or _first(_RECIPIENT, action.text)


def _first(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text)
    return match[1] if match else None


def _clock(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S %Z" if moment.second else "%Y-%m-%d %H:%M %Z")
