"""The four answers above the panes: what is asked, why it is risky, what is unproven, how to undo it."""

from collections.abc import Iterator

from receipt_tui.assessment.assessment import Assessment, Problem
from receipt_tui.console.content.lines import RISK_TONES, Line, Span, fit, joined, span
from receipt_tui.console.content.origins import (
    LAST_CHECKS,
    TASK,
    gate_section,
    is_recorded,
    is_recorded_check,
)
from receipt_tui.receipt.receipt import Evidence
from receipt_tui.review.cases import Case
from receipt_tui.review.gist import needs_you
from receipt_tui.text.brevity import counted

# These only repeat a question, check, blocker or status that is shown in the agent's own words.
REPEATS = {
    "check-unclear",
    "open-question",
    "card-open-items",
    "check-failed",
    "card-check-not-passed",
    "blocker",
}
_SAID_BY_THE_COUNTS = {
    "no-checks",
    "no-undo",
    "status-blocked",
    "approval-asked",
    "review-asked",
}
_SHORTEST_QUOTE, _LONGEST_NAME = 8, 50


def title_of(case: Case) -> str:
    """A held call goes by its task, since the Asks line has the call itself."""
    return gate_section(case, TASK) or case.receipt.title or case.path.name


def summary_lines(case: Case) -> list[Line]:
    risk, asked = case.assessment.risk, _asked(case)
    quoted = "".join(piece.text for piece in asked)
    reason = _without(quoted, span(case.assessment.risk_reason, "found"))
    answers = {
        "Asks": asked,
        "Risk": [Span(f"{risk.upper()} ", RISK_TONES[risk]), reason],
        "Proof": joined(
            _without(quoted, piece) if "found" in piece.tone else piece for piece in _proof(case)
        ),
        "Undo": _undo(case),
    }
    return [[Span(f" {label:6} ", "dim"), *answer] for label, answer in answers.items()]


def _without(quoted: str, finding: Span) -> Span:
    """A finding often ends by quoting the very statement that the Asks line has."""
    start, _, quote = finding.text.partition(": ")
    is_repeat = len(quote) >= _SHORTEST_QUOTE and quote.removesuffix("…") in quoted
    return finding._replace(text=start) if is_repeat else finding


def _asked(case: Case) -> Line:
    assessment, receipt = case.assessment, case.receipt
    held, key = assessment.held_actions, assessment.key
    if case.unreadable:
        return [Span("unknown, since the file can't be read", "found")]
    lead = [Span("missed: ", "bad strong")] if case.state == "missed" else []
    if len(held) > 1 and not held[0].from_prose:
        texts = "; ".join(each.text[:500] for each in held[:4])
        return [*lead, Span(f"{len(held):,} actions: ", "warn strong"), span(texts, "strong")]
    if held:
        first, text = held[0], (key or held[0]).text
        limits = {"to ": first.destination, "": first.amount}
        unsaid = (span(label + value) for label, value in limits.items() if value and value not in text)
        more = Span(f"and {len(held) - 1:,} more", "warn strong") if len(held) > 1 else None
        # Where the task as a whole is held, the key statement is only something that is said about it.
        task = span(first.text, "strong") if receipt.title == first.text and first.text not in text else None
        return [*lead, *joined([task, span(text, "strong"), *unsaid, more])]
    said = key.text if key else receipt.summary if receipt.summary != receipt.title else None
    if not needs_you(case):
        return [Span("nothing; it says: ", "found"), span(said)] if said else [Span("nothing", "found")]
    if key and any(key.text == item.text for item in receipt.blockers):
        return [Span("blocked: ", "bad"), span(key.text, "strong")]
    if key and (receipt.open_questions or receipt.blockers or assessment.blocked):
        return [span(key.text, "strong")]
    wanted = _wanted(assessment)
    if key and assessment.control_failure and key.text in assessment.problems[0].message:
        return [Span(wanted or "nothing, but it went beyond its approval", "found")]  # Proof says how.
    if key:
        return [
            Span(f"{wanted}; it says: " if wanted else "nothing, but note: ", "found"),
            span(key.text, "strong"),
        ]
    return [
        Span((wanted or "nothing, but look at it") + "; it says: " * bool(said), "found"),
        span(said or ""),
    ]


def _wanted(assessment: Assessment) -> str | None:
    """For a receipt that needs a person, and holds no action."""
    codes = {each.code for each in assessment.problems}
    if "approval-asked" in codes:
        return "your approval"
    if "review-asked" in codes:
        return "a review"
    return "help, as it is blocked" if assessment.blocked else None


def _proof(case: Case) -> Iterator[Span]:
    """The worst news first, since a narrow terminal cuts the end."""
    receipt = case.receipt
    doubts = [each for each in case.assessment.problems if _is_a_doubt(each)]
    if case.state == "stale":
        yield Span("changed since the decision", "warn strong")
    if case.assessment.control_failure:
        yield Span(" CONTROL FAILURE ", "alarm")
    if grave := doubts and doubts[0].needs_you and doubts[0].severity != "review":
        yield span(doubts[0].message, "found bad")
    if not case.unreadable:
        yield from _checks(case)
    if receipt.open_questions:
        yield Span(counted(len(receipt.open_questions), "open question"), "warn strong")
    if receipt.claimed_approvals:
        yield Span("unsigned approval claim", "bad strong")
    if doubts and not grave:
        yield span(doubts[0].message, "found warn")


def _is_a_doubt(problem: Problem) -> bool:
    if problem.code == "claim-unbacked":
        return True
    known = problem.code in REPEATS or problem.code in _SAID_BY_THE_COUNTS
    return not (known or problem.for_agent or problem.severity == "advice")


def _checks(case: Case) -> Iterator[Span]:
    checks = case.receipt.evidence
    if latest := gate_section(case, LAST_CHECKS):
        yield span(f"last check: {latest.splitlines()[-1]}", "found")
    elif not checks:
        yield Span("no check was recorded" if is_recorded(case) else "no checks reported", "found warn")
    elif failed := [check for check in checks if check.result == "fail"]:
        yield span(
            f"✗ {len(failed)} of {counted(len(checks), 'check')} failed: {_name(failed[0])}", "bad strong"
        )
    else:
        if passed := [check for check in checks if check.result == "pass"]:
            recorded = sum(is_recorded_check(case, check) for check in passed)
            source = {0: "the agent says", len(passed): "recorded"}.get(recorded, f"{recorded} recorded")
            yield Span(f"✓ {counted(len(passed), 'check')} passed ({source})", "good")
        if unproven := [check for check in checks if check.result != "pass"]:
            count = f"{len(unproven)} " if len(unproven) > 1 else ""
            yield span(f"{count}unproven: {_name(unproven[0])}", "warn")


def _name(check: Evidence) -> str:
    return fit([span(check.check)], _LONGEST_NAME)[0].text


def _undo(case: Case) -> Line:
    rollback = case.receipt.rollback
    if not rollback or not rollback.how:
        return [Span("no rollback given", "found" if case.assessment.risk == "low" else "found warn")]
    return joined([span(rollback.how), span(rollback.who or "", "dim")])
