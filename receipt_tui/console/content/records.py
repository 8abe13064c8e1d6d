"""What the ledger recorded: signed decisions, and what the gate saw."""

from collections.abc import Iterator
from datetime import datetime

from receipt_tui.console.content.lines import clock
from receipt_tui.console.content.paragraphs import Paragraph
from receipt_tui.text.brevity import counted
from receipt_tui.trust.decisions import Hold, Use
from receipt_tui.trust.history import History, Signed

VERDICT_TONES = {
    "approved": "good",
    "rejected": "bad",
    "revoked": "warn",
    "dismissed": "dim",
    "answered": "good",
}


def decision_text(signed: Signed, history: History | None, now: datetime) -> Iterator[Paragraph]:
    """Without its history, a decision is on an earlier version of the receipt."""
    decision = signed.decision
    said = f"by {decision.identity} at {clock(decision.decided_at)}"
    yield Paragraph(
        decision.verdict.upper(),
        said if history else f"{said}, on an earlier version",
        f"{VERDICT_TONES[decision.verdict]} strong",
    )
    if not signed.verified:
        yield Paragraph("  ✗", "its signature is not from an enrolled key", "bad", "bad")
    if decision.scope:
        yield Paragraph("  scope", decision.scope.describe())
    if history and decision.expires_at:
        status = history.status(signed, now)
        yield Paragraph(f"  {status}", _validity(signed, history, decision.expires_at), tone="found")
    if decision.note:
        yield Paragraph("  note", decision.note)
    for answer in decision.answers:
        yield Paragraph("  answer", f"{answer.question} → {answer.answer}")
    if decision.override:
        yield Paragraph("  took on", f"{'; '.join(decision.taken_on)} → {decision.override}", "warn")


def uses_left(signed: Signed, history: History) -> str:
    left = history.uses_left(signed)
    return "any number of uses" if left is None else f"{counted(left, 'use')} left"


def runtime_text(history: History) -> Iterator[Paragraph]:
    """Each use of an approval: what was intended, and under it what happened."""
    approvals = {signed.decision.id: signed for signed in history.decisions}
    for use in history.uses:
        scopes = [approvals[id].scope for id in use.decision_ids[:1] if id in approvals]
        actions = [each.text for scope in scopes for each in scope.actions if use.action in (None, each.id)]
        yield Paragraph("intended", "; ".join(actions) or "the receipt as a whole")
        yield outcome_paragraph(history, use)


def outcome_paragraph(history: History, use: Use) -> Paragraph:
    limits = "".join(f" · {limit}" for limit in (use.destination, use.amount) if limit)
    if not (outcome := history.outcome_of(use)):
        return Paragraph(
            "happened", f"outcome unknown: let through at {clock(use.at)}{limits}", "warn", "warn"
        )
    tone = "bad" if outcome.exit_code or outcome.error else "good"
    return Paragraph("happened", f"{outcome.describe()}{limits} · at {clock(outcome.at)}", f"{tone} strong")


def hold_paragraph(history: History, hold: Hold) -> Paragraph:
    if hold in history.waiting:
        return Paragraph(
            "WAITING", f"since {clock(hold.at)}, until {clock(hold.deadline)}", "warn strong", "found"
        )
    return Paragraph("ENDED", f"waited from {clock(hold.at)}: {history.how_it_ended(hold)}", tone="found")


def _validity(signed: Signed, history: History, expires_at: datetime) -> str:
    return history.objection(signed) or f"expiry {clock(expires_at)} · {uses_left(signed, history)}"
