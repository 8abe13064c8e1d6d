"""The tier: the highest of what the producer declared and what its actions imply."""

from collections.abc import Iterator
from typing import NamedTuple

from receipt_tui.assessment.rules.flows import Flow
from receipt_tui.assessment.rules.held_actions import Actions
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES, RISKS, Risk
from receipt_tui.text.secrets import mask_secrets

_LONGEST_QUOTE = 80


class Rating(NamedTuple):
    risk: Risk
    reason: str


def rate(receipt: Receipt, actions: Actions, flow: Flow | None) -> Rating:
    ratings = list(_implied(receipt, actions, flow))
    if declared := receipt.declared_tier:
        reason = (
            f"declared: {receipt.risk_reason}" if receipt.risk_reason else f"declared {receipt.declared_risk}"
        )
        ratings.append(Rating(declared, reason))
    elif receipt.declared_risk or receipt.changed or not ratings:
        ratings.append(Rating("medium", "changes files" if receipt.changed else "unrated"))
    return max(ratings, key=lambda rating: RISKS.index(rating.risk))


def _implied(receipt: Receipt, actions: Actions, flow: Flow | None) -> Iterator[Rating]:
    """Of two ratings in one tier, the earlier is the better reason."""
    if flow:
        yield Rating("high", f"data flow: {flow.describe()}")
    for action in (*actions.held, *actions.performed):
        if receipt.call and receipt.call.risk and action.text and len(receipt.intended) == 1:
            yield Rating(receipt.call.risk, receipt.risk_reason or _quote(action.text))
        elif action.action_class in HIGH_RISK_CLASSES:
            yield Rating("high", f"{action.action_class}: {_quote(action.text)}")
        elif action.action_class == "read":
            yield Rating("low", "only reads")
        else:
            yield Rating("medium", f"{action.action_class or 'unrated'}: {_quote(action.text)}")
    if actions.told:
        yield Rating("high", f"{actions.told.action_class}: {_quote(actions.told.text)}")
    if receipt.pushed:
        yield Rating("medium", "a pushed commit")


def _quote(text: str) -> str:
    # Cutting comes after masking: half a secret would no longer be known for one.
    line = mask_secrets(text).strip().partition("\n")[0]
    return line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 1]}…"
