"""The state of one receipt, from its content and its trail."""

from datetime import datetime

from receipt_tui.receipt.terms import State
from receipt_tui.trust.history import Trail


def settled_state(trail: Trail, now: datetime) -> State | None:
    """None while it still needs a decision, as when one of two people has approved."""
    if trail.decisions and not trail.approvals:
        return trail.decisions[-1].decision.verdict
    if approved_until(trail, now):
        return "approved"
    statuses = [(approval, trail.status(approval, now)) for approval in trail.approvals]
    lapsed = [status for _, status in statuses if status in ("used", "expired")]
    counted = [approval for approval, status in statuses if status != "void"]
    if lapsed and statuses[-1][1] != "void" and (trail.quorums(counted) or "used" in lapsed):
        return "used" if lapsed[-1] == "used" else "expired"
    return None


def approved_until(trail: Trail, now: datetime) -> datetime | None:
    """When too few approvals will be live, if enough are now."""
    longest_first = sorted(trail.live(now), key=lambda each: each.decision.expires_at or now, reverse=True)
    return max(
        (chosen[-1].decision.expires_at or now for chosen in trail.quorums(longest_first)), default=None
    )
