"""What the forms say that a decision is about."""

from collections.abc import Iterator, Sequence

from receipt_tui.console.content.lines import RISK_TONES, RISK_WORDS, span
from receipt_tui.console.content.origins import WOULD_DO, gate_section
from receipt_tui.console.content.panes import claim_text, held_text, problem_paragraph, question_text
from receipt_tui.console.content.paragraphs import Paragraph, section
from receipt_tui.console.content.records import decision_text
from receipt_tui.console.content.summary import title_of
from receipt_tui.receipt.terms import Verdict
from receipt_tui.review.approval_terms import Replacement, obstacles
from receipt_tui.review.cases import Case
from receipt_tui.review.gist import project_of
from receipt_tui.review.quorum import quorum_of
from receipt_tui.text.durations import utc_now

_LONGEST_TITLE = 200
_MOST_EFFECT_LINES = 8


def title_paragraph(case: Case) -> Paragraph:
    risk, receipt = case.assessment.risk, case.receipt
    title = span(title_of(case)).text[:_LONGEST_TITLE]
    task = f"{receipt.task_id} " if receipt.task_id and receipt.task_id not in title else ""
    project = f" ({name})" if (name := project_of(receipt)) else ""
    sender = f", from {login}" if (login := case.sender) else ""
    return Paragraph(f"{RISK_WORDS[risk]:4}", task + title + project + sender, RISK_TONES[risk], "strong")


def allowed_text(case: Case, replacement: Replacement | None = None) -> Iterator[Paragraph]:
    """Exactly what an approval allows, and what stands against it."""
    yield title_paragraph(case)
    if replacement:
        yield from section("In place of the held call", held_text(case), "dim")[:-1]
        rating = f"policy rates it {replacement.risk} risk"
        yield Paragraph("", f"Exactly this runs, and {rating}", tone="found warn")
        yield Paragraph(" NEW", replacement.text, "warn strong", "strong", literal=True)
        yield from _effect_text(list(replacement.would_do), "")
    elif case.assessment.held_actions:
        yield from held_text(case)
        yield from _effect_text((gate_section(case, WOULD_DO) or "").splitlines(), ", in the Boundaries pane")
    else:
        yield Paragraph("    ", "nothing is held, so this approves the receipt as a whole", tone="found")
    yield from posting_text(case, "approved")
    if taker := case.history.taken_by:
        yield Paragraph("    ", f"taken by {taker}", tone="found warn")
    yield from (
        Paragraph("    ", each.describe(), tone="accent") for each in case.history.remarks[-3:] if each.text
    )
    if case.state in ("missed", "abandoned"):
        yield Paragraph(
            "    ", "nobody is waiting now, but a retry would use this approval", tone="found warn"
        )
    if quorum := quorum_of(case, utc_now()):
        yield Paragraph("    ", f"approvals: {quorum.describe()}", tone="found warn")
    yield from (problem_paragraph(each) for each in case.assessment.problems if each.severity == "control")
    yield from question_text(case.receipt)
    for obstacle in obstacles(case):
        if obstacle.kind != "question":
            yield Paragraph("✗   ", str(obstacle), "bad strong", "bad")
    yield from (Paragraph("■   ", f"blocker: {item.text}", "bad") for item in case.receipt.blockers)


def _effect_text(lines: list[str], where_the_rest_is: str) -> Iterator[Paragraph]:
    """An approval is bound to these commits or files, so their start must be seen before signing."""
    if len(lines) > _MOST_EFFECT_LINES:
        rest = len(lines) - _MOST_EFFECT_LINES + 1
        lines[_MOST_EFFECT_LINES - 1 :] = [f"… and {rest:,} more lines{where_the_rest_is}"]
    if lines:
        yield Paragraph("Does", "\n".join(lines), tone="found")


def background_text(case: Case) -> Iterator[Paragraph]:
    rollback = case.receipt.rollback
    yield Paragraph("Why ", case.assessment.risk_reason, tone="found")
    if rollback and rollback.how:
        yield Paragraph("Undo", rollback.how)
    else:
        yield Paragraph("Undo", "no rollback given", tone="found")
    yield from claim_text(case.receipt)
    yield from approval_text(case)


def approval_text(case: Case) -> Iterator[Paragraph]:
    for approval in case.history.live(utc_now()):
        yield from decision_text(approval, case.history, utc_now())
    if case.state == "stale":
        yield from decision_text(case.earlier[-1], None, utc_now())


def refusal_text(case: Case, verdict: Verdict = "rejected") -> Iterator[Paragraph]:
    yield title_paragraph(case)
    yield from posting_text(case, verdict)
    if case.history.waiting:
        yield Paragraph("    ", "an agent is waiting on it, and will be told no", tone="found warn")


def asking_text(case: Case) -> Iterator[Paragraph]:
    yield title_paragraph(case)
    yield from question_text(case.receipt)
    if not case.receipt.open_questions and case.assessment.key:
        yield Paragraph("    ", case.assessment.key.text)
    yield from posting_text(case, "answered")
    if case.history.waiting:
        yield Paragraph("    ", "an agent is waiting for this", tone="found warn")


def posting_text(case: Case, verdict: Verdict) -> Iterator[Paragraph]:
    if verdict == "dismissed" and case.state == "approved":
        verdict = "revoked"
    if posts := case.board and case.board.will_post(verdict):
        if verdict == "approved" and quorum_of(case, utc_now()):
            posts += " Nothing is posted until enough people have approved."
        yield Paragraph("    ", posts, tone="found warn")


def problem_text(case: Case) -> Iterator[Paragraph]:
    yield from refusal_text(case)
    yield from map(problem_paragraph, case.assessment.problems)


def left_out_text(left_out: Sequence[tuple[str, str]]) -> list[Paragraph]:
    paragraphs = (Paragraph("–", f"{title}: {why}") for title, why in left_out)
    return section(f"Left out: {len(left_out):,}", paragraphs, "warn strong")
