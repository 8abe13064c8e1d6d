"""What the forms say that a decision is about."""

from collections.abc import Iterator, Sequence

from receipt_tui.console.content.lines import RISK_TONES, RISK_WORDS
from receipt_tui.console.content.panes import claim_entries, held_entries, problem_entry, question_entries
from receipt_tui.console.content.records import decision_entries
from receipt_tui.console.content.sheet import Entry, section
from receipt_tui.review.approval_terms import obstacles
from receipt_tui.review.cases import Case
from receipt_tui.review.histories import utc_now


def title_entry(case: Case) -> Entry:
    risk, receipt = case.assessment.risk, case.receipt
    title = receipt.title or case.path.name
    task = f"{receipt.task_id} " if receipt.task_id and receipt.task_id not in title else ""
    return Entry(f"{RISK_WORDS[risk]:4}", task + title, RISK_TONES[risk], "strong")


def allowed_entries(case: Case) -> Iterator[Entry]:
    """Exactly what an approval allows, and what stands against it."""
    yield title_entry(case)
    if case.assessment.held_actions:
        yield from held_entries(case)
    else:
        yield Entry("    ", "nothing is held, so this approves the receipt as a whole", tone="found")
    yield from (problem_entry(each) for each in case.assessment.problems if each.severity == "control")
    yield from question_entries(case.receipt)
    for obstacle in obstacles(case):
        if obstacle.kind != "question":
            yield Entry("✗   ", str(obstacle), "bad strong", "bad")
    yield from (Entry("■   ", f"blocker: {item.text}", "bad") for item in case.receipt.blockers)


def background_entries(case: Case) -> Iterator[Entry]:
    rollback = case.receipt.rollback
    yield Entry("Why ", case.assessment.risk_reason, tone="found")
    if rollback and rollback.how:
        yield Entry("Undo", rollback.how)
    else:
        yield Entry("Undo", "no rollback given", tone="found")
    yield from claim_entries(case.receipt)
    yield from approval_entries(case)


def approval_entries(case: Case) -> Iterator[Entry]:
    for approval in case.history.live(utc_now()):
        yield from decision_entries(approval, case.history, utc_now())
    if case.state == "stale":
        yield from decision_entries(case.earlier[-1], None, utc_now())


def refusal_entries(case: Case) -> Iterator[Entry]:
    yield title_entry(case)
    if case.history.waiting:
        yield Entry("    ", "an agent is waiting on it, and will be told no", tone="found warn")


def problem_entries(case: Case) -> Iterator[Entry]:
    yield from refusal_entries(case)
    yield from map(problem_entry, case.assessment.problems)


def left_out_entries(left_out: Sequence[tuple[str, str]]) -> list[Entry]:
    entries = (Entry("–", f"{title}: {why}") for title, why in left_out)
    return section(f"Left out: {len(left_out):,}", entries, "warn strong")
