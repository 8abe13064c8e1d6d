"""The three panes. What the product worked out has the tone `found`; the rest is the agent's own word."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from receipt_tui.assessment.assessment import Problem
from receipt_tui.console.content.code import call_text
from receipt_tui.console.content.lines import clock
from receipt_tui.console.content.paragraphs import GAP, Paragraph, section
from receipt_tui.console.content.records import decision_text, hold_paragraph, runtime_text
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Evidence, Item, NoteItem, Receipt
from receipt_tui.review.cases import Case
from receipt_tui.workspace.findings import Finding

_RESULTS = {"pass": ("✓", "good"), "fail": ("✗", "bad"), "unclear": ("?", "warn"), "skipped": ("–", "dim")}
_VERDICTS = {"confirmed": ("✓", "good"), "contradicted": ("✗", "bad"), "not checkable": ("–", "dim")}
_SEVERITIES = {
    "control": ("‼", "bad"),
    "error": ("✗", "bad"),
    "review": ("!", "warn"),
    "advice": ("·", "dim"),
}
# These only repeat a question, check or blocker that stands in the same pane in its own words.
_REPEATS = {"open-question", "card-open-items", "check-failed", "card-check-not-passed", "blocker"}
_LATEST_HOLDS = 5


def evidence_pane(case: Case, findings: Sequence[Finding] = ()) -> Iterator[Paragraph]:
    receipt = case.receipt
    problems = [each for each in case.assessment.problems if each.code not in _REPEATS]
    yield from section("Claims checked against the disk", map(_finding, findings), "found strong")
    yield from section("Runtime evidence, recorded by the gate", runtime_text(case.history), "found strong")
    yield from section(
        "Problems found",
        (problem_paragraph(each) for each in problems if each.severity != "advice"),
        "found strong",
    )
    yield from section("Open questions", question_text(receipt), "warn strong")
    yield from section("Blockers", _items("■", receipt.blockers, "bad"), "bad strong")
    if case.unreadable:
        return
    holds = (hold_paragraph(case.history, hold) for hold in case.history.holds[-_LATEST_HOLDS:])
    yield from section("Agent at the gate", holds, "found strong")
    policy = "Why the gate held it" if case.history.held_by_gate else "Policy, as the agent tells it"
    yield from section(policy, _policy(receipt))
    checks = sorted(receipt.evidence, key=lambda check: (check.result != "fail", check.result == "pass"))
    yield from section("Checks, as the agent reports them", map(_check, checks)) or _missing(
        "no checks reported"
    )
    yield from section(
        "Logs and sources",
        (
            Paragraph("↗", item.text, "accent", line=item.line, attachment=number)
            for number, item in enumerate(receipt.attachments)
        ),
    )
    yield from section("The agent says", _account(receipt))
    if note := receipt.note:
        yield from section("Facts", _note_items(note.facts))
        yield from section("Answered", _note_items(note.answered))
    yield from section(
        "Would be better with",
        (problem_paragraph(each) for each in problems if each.severity == "advice"),
        "found strong",
    )
    for other in receipt.sections:
        yield from section(other.label, [Paragraph("", other.text, line=other.line)])


def boundaries_pane(case: Case, now: datetime) -> Iterator[Paragraph]:
    receipt, history = case.receipt, case.history
    yield from section("Held for a decision", held_text(case), "warn strong") or _missing("nothing is held")
    yield from section("Approval claimed, not signed: it opens nothing", claim_text(receipt), "bad strong")
    decisions = [(each, None) for each in case.earlier] + [(each, history) for each in history.decisions]
    yield from section(
        "Signed decisions",
        (paragraph for signed, its in reversed(decisions) for paragraph in decision_text(signed, its, now)),
        "found strong",
    )
    yield from section("Already done", (action_paragraph("DID ", each, "bad") for each in receipt.performed))
    yield from section("Limits", _limits(receipt)) or (
        [] if receipt.call else _missing("no boundaries given")
    )
    yield from section("Risks that the agent names", _items("!", receipt.risks, "warn"))


def rollback_pane(case: Case) -> Iterator[Paragraph]:
    receipt, rollback = case.receipt, case.receipt.rollback
    if rollback and rollback.how:
        who = Paragraph("Who", rollback.who or "nobody named", tone="" if rollback.who else "found")
        undo = [Paragraph("How", rollback.how, "accent strong"), who]
        yield from section("To undo", (paragraph._replace(line=rollback.line) for paragraph in undo))
    else:
        yield from _missing("no rollback given")
    yield from section("To retry or resume", _items("→", receipt.resume, "accent"))
    yield from section("Changed", _items("±", receipt.changed))
    yield from section("Artifacts", _items("·", receipt.artifacts))
    yield from section("Systems and links touched", _items("·", receipt.links))
    yield from section("Where", _whereabouts(case))


def held_text(case: Case) -> Iterator[Paragraph]:
    held, call = case.assessment.held_actions, case.receipt.call
    for action in held:
        if call and action.text == call.command and not (action.destination or action.amount):
            continue
        yield action_paragraph(f"HELD {action.id[:8]}" if len(held) > 1 else "HELD", action, "warn strong")
    if call:
        yield from call_text(call)


def action_paragraph(tag: str, action: Action, tag_tone: str) -> Paragraph:
    details = {
        "": action.action_class,
        "to ": action.destination,
        "amount ": action.amount,
        "from ": action.source,
        "into ": action.sink,
        "data ": action.data_class,
        "result ": action.result,
        "confirmation ": action.confirmation,
        "rule ": action.rule,
    }
    return Paragraph(tag, action.text + _bracketed(details), tag_tone, line=action.line)


def question_text(receipt: Receipt) -> Iterator[Paragraph]:
    for number, item in enumerate(receipt.open_questions, 1):
        yield Paragraph(f"?{number}", item.text, "warn strong", line=item.line)


def claim_text(receipt: Receipt) -> Iterator[Paragraph]:
    return map(_claim, receipt.claimed_approvals)


def problem_paragraph(problem: Problem) -> Paragraph:
    mark, tone = _SEVERITIES[problem.severity]
    text = f"control failure: {problem.message}" if problem.severity == "control" else problem.message
    return Paragraph(mark, text, f"{tone} strong", "found", problem.line)


def _missing(what: str) -> list[Paragraph]:
    return [Paragraph("", what, tone="found"), GAP]


def _items(tag: str, items: Iterable[Item], tag_tone: str = "dim") -> Iterator[Paragraph]:
    return (Paragraph(tag, item.text, tag_tone, line=item.line) for item in items)


def _note_items(items: list[NoteItem] | None) -> Iterator[Paragraph]:
    for item in items or ():
        value = f": {item.value}" if item.value and item.value != item.text else ""
        yield Paragraph("·", item.text + value + _bracketed({"source ": item.source}), line=item.line)


def _bracketed(details: dict[str, str | None]) -> str:
    given = ", ".join(label + value for label, value in details.items() if value)
    return f" ({given})" if given else ""


def _check(check: Evidence) -> Paragraph:
    mark, tone = _RESULTS[check.result]
    said = f" → {check.detail or check.result}" if check.detail or check.result != "pass" else ""
    details = {"by ": check.checked_by, "": "not new" if check.preexisting else None}
    text = check.check + said + _bracketed(details)
    return Paragraph(mark, text, f"{tone} strong", "bad" if check.result == "fail" else "", check.line)


def _finding(finding: Finding) -> Paragraph:
    mark, tone = _VERDICTS[finding.verdict]
    return Paragraph(mark, f"{finding.verdict}: {finding.claim} ({finding.why})", f"{tone} strong", "found")


def _claim(approval: ClaimedApproval) -> Paragraph:
    by = approval.by if approval.by and approval.by not in approval.text else None
    return Paragraph("CLAIM", approval.text + _bracketed({"by ": by}), "bad strong", line=approval.line)


def _account(receipt: Receipt) -> Iterator[Paragraph]:
    summary = receipt.summary if receipt.summary != receipt.title else None
    fields = {"summary": summary, "status": receipt.status}
    fields |= {
        "declared_risk": receipt.declared_risk,
        "risk_reason": None if receipt.call else receipt.risk_reason,
    }
    tags = {"summary": "", "status": "Status", "declared_risk": "Risk  ", "risk_reason": "Why   "}
    return (
        Paragraph(tags[name], text, line=receipt.lines.get(name)) for name, text in fields.items() if text
    )


def _limits(receipt: Receipt) -> Iterator[Paragraph]:
    yield from _items("NOT  ", receipt.unsafe_actions, "bad strong")
    yield from _items("LIMIT", receipt.boundaries, "accent")
    yield from _items("SCOPE", receipt.scope, "accent")
    yield from _items("NEXT ", receipt.next_actions, "good")
    yield from _items("LEFT ", receipt.not_done)


def _policy(receipt: Receipt) -> Iterator[Paragraph]:
    call = receipt.call
    fields = {
        "Rule   ": call and call.rule,
        "Why    ": call and receipt.risk_reason,
        "Version": receipt.policy_version,
        "Tool   ": call and " in ".join(filter(None, (call.tool, call.host))),
    }
    return (Paragraph(tag, text) for tag, text in fields.items() if text)


def _whereabouts(case: Case) -> Iterator[Paragraph]:
    receipt = case.receipt
    pushed = {True: "pushed", False: "not pushed", None: None}[receipt.pushed]
    fields = {
        "workspace": receipt.workspace,
        "commit": receipt.commit and receipt.commit + _bracketed({"": pushed}),
        "branch": receipt.branch,
        "task_id": receipt.task_id,
        "trace_id": receipt.trace_id,
        "run_id": receipt.run_id,
        "owner": receipt.owner,
    }
    for name, text in fields.items():
        if text:
            yield Paragraph(f"{name.removesuffix('_id').capitalize():9}", text, line=receipt.lines.get(name))
    yield Paragraph("Handed in", clock(case.at), line=receipt.lines.get("handed_off_at"))
    yield Paragraph("File     ", case.path.name, literal=True)
    yield Paragraph("Digest   ", f"{case.digest[:12]} · read as {receipt.dialect}", tone="found")
