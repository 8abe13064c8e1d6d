"""The state of one receipt, from its content and its history."""

from datetime import datetime

from receipt_tui.receipt.terms import State
from receipt_tui.trust.history import History


def settled_state(history: History, now: datetime) -> State | None:
    """None while it still needs a decision, as when one of two people has approved."""
    if history.has_unseen_rewrite:
        return None
    if history.decisions and not history.approvals:
        return history.decisions[-1].decision.verdict
    if approved_until(history, now):
        return "approved"
    statuses = [(approval, history.status(approval, now)) for approval in history.approvals]
    lapsed = [status for _, status in statuses if status in ("used", "expired")]
    counted = [approval for approval, status in statuses if status != "void"]
    if lapsed and statuses[-1][1] != "void" and (history.quorums(counted) or "used" in lapsed):
        return "used" if lapsed[-1] == "used" else "expired"
    return None


def approved_until(history: History, now: datetime) -> datetime | None:
    """The time at which too few approvals will be left. None if there are too few already."""
    longest_first = sorted(history.live(now), key=lambda each: each.decision.expires_at or now, reverse=True)
    return max(
        (chosen[-1].decision.expires_at or now for chosen in history.quorums(longest_first)), default=None
    )
