"""The tier: the highest of what the producer declared and what its actions imply."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from receipt_tui.assessment.rules.flows import Flow
from receipt_tui.assessment.rules.held_actions import Actions
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES, RISKS, Risk
from receipt_tui.text.folding import folded
from receipt_tui.text.secrets import mask_secrets

_SPELLINGS: dict[Risk, str] = {
    "high": r"\b(?:high(?:est)?|critical|severe|human approval|alt[oa]|hoch|élevée?)\b|高",
    "medium": r"\b(?:med(?:ium)?|moderate|auto then verify|m[eé]di[oa]|mittel|moyen(?:ne)?)\b|中",
    "low": r"\b(?:low|auto|minimal|none|baj[oa]|baix[oa]|niedrig|gering|faible)\b|低",
}
_LONGEST_QUOTE = 80


class Rating(NamedTuple):
    risk: Risk
    reason: str


def declared_tier(receipt: Receipt) -> Risk | None:
    """What follows a bracket, comma or dash is the reason, whose words don't count."""
    if not receipt.declared_risk:
        return None
    tier = re.split(r"[(,;.—]| - ", folded(receipt.declared_risk).lstrip("("), maxsplit=1)[0]
    tier = " ".join(re.split(r"[\s_-]+", tier))
    return next((risk for risk, pattern in _SPELLINGS.items() if re.search(pattern, tier)), None)


def rate(receipt: Receipt, actions: Actions, flow: Flow | None) -> Rating:
    ratings = list(_implied(receipt, actions, flow))
    if declared := declared_tier(receipt):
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
        if action.action_class in HIGH_RISK_CLASSES:
            yield Rating("high", f"{action.action_class}: {_quote(action.text)}")
        elif action.action_class == "read":
            yield Rating("low", "only reads")
        else:
            yield Rating("medium", f"{action.action_class or 'unrated'}: {_quote(action.text)}")
    if actions.told:
        yield Rating("high", f"{actions.told.action_class}: {_quote(actions.told.clause)}")
    if receipt.pushed:
        yield Rating("medium", "a pushed commit")


def _quote(text: str) -> str:
    # Cutting comes after masking: half a secret would no longer be known for one.
    line = mask_secrets(text).strip().partition("\n")[0]
    return line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 1]}…"
