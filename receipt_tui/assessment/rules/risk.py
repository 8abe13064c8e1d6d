"""The tier: the highest of what the producer declared and what its actions imply."""

from collections.abc import Iterator
from typing import NamedTuple

from receipt_tui.assessment.rules.flows import Flow
from receipt_tui.assessment.rules.held_actions import Actions
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES, RISKS, ActionClass, Risk
from receipt_tui.text.brevity import cut_to
from receipt_tui.text.secrets import mask_secrets

_LONGEST_QUOTE = 80
_BY_DEFAULT = "by default, as nothing in it tells the risk"
_DOES: dict[ActionClass | None, str] = {
    "read": "it only reads",
    "write": "it changes files",
    "exec": "it runs a command",
    "destructive": "it deletes or overwrites something",
    "external-send": "it publishes, deploys or sends something",
    "spend": "it moves money",
    "permission-changing": "it changes access",
    None: "the effect of this is unknown",
}


class Rating(NamedTuple):
    risk: Risk
    reason: str


def rate(receipt: Receipt, actions: Actions, flow: Flow | None) -> Rating:
    ratings = list(_implied(receipt, actions, flow))
    if declared := receipt.declared_tier:
        reason = f"the agent says: {receipt.risk_reason}" if receipt.risk_reason else "the agent says so"
        ratings.append(Rating(declared, reason))
    elif receipt.declared_risk or receipt.changed or not ratings:
        ratings.append(Rating("medium", _DOES["write"] if receipt.changed else _BY_DEFAULT))
    return max(ratings, key=lambda rating: RISKS.index(rating.risk))


def _implied(receipt: Receipt, actions: Actions, flow: Flow | None) -> Iterator[Rating]:
    """Of two ratings in one tier, the earlier is the better reason."""
    if flow:
        yield Rating("high", f"private data may leave: {flow.describe()}")
    for action in (*actions.held, *actions.performed):
        if receipt.call and receipt.call.risk and action.text and len(receipt.intended) == 1:
            yield Rating(receipt.call.risk, receipt.risk_reason or _quote(action.text))
        elif action.policy_risk and receipt.traits.recorded:
            yield Rating(action.policy_risk, _reason(action.action_class, action.text))
        elif action.action_class in HIGH_RISK_CLASSES:
            yield Rating("high", _reason(action.action_class, action.text))
        elif action.action_class == "read":
            yield Rating("low", _DOES["read"])
        else:
            yield Rating("medium", _reason(action.action_class, action.text))
    if actions.told:
        yield Rating("high", _reason(actions.told.action_class, actions.told.text))
    if receipt.pushed:
        yield Rating("medium", "it pushed a commit")


def _reason(action_class: ActionClass | None, text: str) -> str:
    return f"{_DOES[action_class]}: {_quote(text)}"


def _quote(text: str) -> str:
    return cut_to(_LONGEST_QUOTE, mask_secrets(text).strip().partition("\n")[0])
