"""The state of one receipt, from its content and its trail."""

from datetime import datetime

from receipt_tui.core.assessment import Assessment
from receipt_tui.core.terms import State
from receipt_tui.core.trail import Trail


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


def undecided_state(assessment: Assessment, trail: Trail, decided_earlier: bool) -> State:
    if decided_earlier and not trail.decisions:
        return "stale"
    if trail.holds and trail.holds[-1].live_call and not trail.waiting:
        return "abandoned"
    if assessment.held_actions or trail.waiting:
        return "held"
    return "review" if assessment.needs_human or trail.decisions else "done"
