"""Every problem code, with its severity. Scripts rely on the codes, so they never change."""

from receipt_tui.assessment.assessment import Problem, Severity

_CODES: dict[Severity, str] = {
    "control": """
        acted-unapproved acted-before-approval acted-after-expiry beyond-action beyond-amount
        beyond-destination beyond-scope beyond-uses
    """,
    "error": """
        check-failed check-unclear blocker blocker-unclear open-question no-evidence status-blocked
        status-failed status-unfinished shipped-unapproved secret high-needs
        card-key-missing card-blank card-tier card-no-evidence card-check-not-passed card-checker
        card-rollback card-open-items
        seam-no-slots seam-slot-missing seam-source-unlisted seam-fact-lost seam-constraint-lost
        seam-constraint-changed seam-question-lost seam-answer-unsourced seam-fact-changed
        seam-fact-unsourced seam-other-trace
        claim-contradicted
    """,
    "review": """
        review-asked approval-asked status-unclear conflict doubtful-source no-undo no-checks
        claim-unbacked skip-unexplained blocker-under-finished approval-unbacked next-action-ships
        outside-scope data-flow risk-understated limit-unchecked
        unchecked-change checked-in-part turn-unbacked earlier-entry may-need-you operation-unfinished
    """,
    "advice": """
        failure-unmarked blocker-incomplete no-artifact no-location unpushed-unexplained no-rollback
        tier-needs
    """,
}
SEVERITY = {code: severity for severity, codes in _CODES.items() for code in codes.split()}
_FOR_AGENT = """
    no-evidence claim-unbacked skip-unexplained high-needs card-key-missing card-blank card-tier
    card-no-evidence card-checker card-rollback
""" + _CODES["advice"]
_ONLY_UNVERIFIED = (
    """
    check-unclear blocker-unclear status-unfinished status-unclear doubtful-source no-checks no-undo
    next-action-ships unchecked-change checked-in-part turn-unbacked may-need-you
"""
    + _FOR_AGENT
)
_AGENTS, _QUIET = frozenset(_FOR_AGENT.split()), frozenset(_ONLY_UNVERIFIED.split())
_RANK = {severity: rank for rank, severity in enumerate(_CODES)}


def problem(code: str, message: str, line: int | None = None) -> Problem:
    return Problem(
        code, SEVERITY[code], message, line, needs_you=code not in _QUIET, for_agent=code in _AGENTS
    )


def worst_first(problems: list[Problem]) -> tuple[Problem, ...]:
    return tuple(sorted(problems, key=lambda found: _RANK[found.severity]))
