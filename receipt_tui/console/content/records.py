"""What the ledger recorded: signed decisions, and what the gate saw."""

from collections.abc import Iterator
from datetime import datetime

from receipt_tui.console.content.lines import clock
from receipt_tui.console.content.sheet import Entry
from receipt_tui.receipt.terms import counted
from receipt_tui.trust.decisions import Hold, Use
from receipt_tui.trust.history import Signed, Trail

VERDICT_TONES = {"approved": "good", "rejected": "bad", "revoked": "warn", "dismissed": "dim"}


def decision_entries(signed: Signed, trail: Trail | None, now: datetime) -> Iterator[Entry]:
    """Without its trail, a decision is on an earlier version of the receipt."""
    decision = signed.decision
    said = f"by {decision.identity} at {clock(decision.decided_at)}"
    yield Entry(
        decision.verdict.upper(),
        said if trail else f"{said}, on an earlier version",
        f"{VERDICT_TONES[decision.verdict]} strong",
    )
    if not signed.verified:
        yield Entry("  ✗", "its signature is not from an enrolled key", "bad", "bad")
    if decision.scope:
        yield Entry("  scope", decision.scope.describe())
    if trail and decision.expires_at:
        status = trail.status(signed, now)
        yield Entry(f"  {status}", _validity(signed, trail, decision.expires_at), tone="found")
    if decision.note:
        yield Entry("  note", decision.note)
    for answer in decision.answers:
        yield Entry("  answer", f"{answer.question} → {answer.answer}")
    if decision.override:
        yield Entry("  took on", f"{'; '.join(decision.taken_on)} → {decision.override}", "warn")


def uses_left(signed: Signed, trail: Trail) -> str:
    left = trail.uses_left(signed)
    return "any number of uses" if left is None else f"{counted(left, 'use')} left"


def runtime_entries(trail: Trail) -> Iterator[Entry]:
    """Each outcome under what was intended."""
    approvals = {signed.decision.id: signed for signed in trail.decisions}
    for use in trail.uses:
        scopes = [approvals[id].scope for id in use.decision_ids[:1] if id in approvals]
        actions = [each.text for scope in scopes for each in scope.actions if use.action in (None, each.id)]
        yield Entry("intended", "; ".join(actions) or "the receipt as a whole")
        yield outcome_entry(trail, use)


def outcome_entry(trail: Trail, use: Use) -> Entry:
    limits = "".join(f" · {limit}" for limit in (use.destination, use.amount) if limit)
    if not (outcome := trail.outcome_of(use)):
        return Entry("happened", f"outcome unknown: let through at {clock(use.at)}{limits}", "warn", "warn")
    tone = "bad" if outcome.exit_code or outcome.error else "good"
    return Entry("happened", f"{outcome.describe()}{limits} · at {clock(outcome.at)}", f"{tone} strong")


def hold_entry(trail: Trail, hold: Hold) -> Entry:
    if hold in trail.waiting:
        return Entry(
            "WAITING", f"since {clock(hold.at)}, until {clock(hold.deadline)}", "warn strong", "found"
        )
    return Entry("ENDED", f"waited from {clock(hold.at)}: {trail.how_it_ended(hold)}", tone="found")


def _validity(signed: Signed, trail: Trail, expires_at: datetime) -> str:
    return trail.objection(signed) or f"expiry {clock(expires_at)} · {uses_left(signed, trail)}"
