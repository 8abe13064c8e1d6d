"""The three panes. What the product worked out has the tone `found`; the rest is the agent's own word."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from receipt_tui.assessment.assessment import Problem
from receipt_tui.console.content.code import call_text
from receipt_tui.console.content.lines import clock
from receipt_tui.console.content.origins import TASK, WOULD_DO, gate_section, is_recorded, is_recorded_check
from receipt_tui.console.content.paragraphs import GAP, Paragraph, section
from receipt_tui.console.content.records import decision_text, hold_paragraph, runtime_text
from receipt_tui.console.content.summary import REPEATS
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Evidence, Item, NoteItem, Receipt, Section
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
_LATEST_HOLDS = 5
_SHORT_TASK, _SHORT_HASH = 40, 12
# A longer account would push the checks off the screen, so its rest comes after them.
_OPENING_LINES, _OPENING_CHARACTERS = 6, 400


def evidence_pane(case: Case, findings: Sequence[Finding] = ()) -> Iterator[Paragraph]:
    receipt, recorded = case.receipt, is_recorded(case)
    problems = [each for each in case.assessment.problems if each.code not in REPEATS and not each.for_agent]
    # Without a summary, the first section that no field stands for is the nearest thing to an account.
    lead = (
        receipt.sections[0]
        if receipt.traits.free_form and receipt.sections and not _summary(receipt)
        else None
    )
    opening, rest = _account(receipt, lead)
    others = [
        paragraph
        for other in receipt.sections
        if other is not lead and not _is_shown_elsewhere(case, other)
        for paragraph in section(
            other.label,
            [Paragraph("", other.text, tone="found" * recorded, line=other.line)],
            "found strong" if recorded else "dim strong",
        )
    ]
    remarks = (
        Paragraph(clock(each.at), each.describe(), "dim", "accent") for each in case.history.remarks[::-1]
    )
    yield from section("Operators, latest first", remarks, "accent strong")
    yield from section("Claims checked against the disk", map(_finding, findings), "found strong")
    yield from section("The agent says", opening)
    yield from section("Open questions", question_text(receipt), "warn strong")
    yield from section("Blockers", _items("■", receipt.blockers, "bad"), "bad strong")
    yield from section("Problems found", map(problem_paragraph, problems), "found strong")
    yield from section("Runtime evidence, recorded by the gate", runtime_text(case.history), "found strong")
    if case.unreadable:
        return
    yield from _checks(case)
    yield from others if recorded else ()
    holds = (hold_paragraph(case.history, hold) for hold in case.history.holds[-_LATEST_HOLDS:])
    yield from section("Agent at the gate", holds, "found strong")
    policy = "Why the gate held it" if case.history.held_by_gate else "Policy, as the agent tells it"
    yield from section(policy, _policy(receipt))
    yield from section("The agent goes on", rest)
    yield from section(
        "Logs and sources",
        (
            Paragraph("↗", item.text, "accent", line=item.line, attachment=number)
            for number, item in enumerate(receipt.attachments)
        ),
    )
    if note := receipt.note:
        yield from section("Facts", _note_items(note.facts))
        yield from section("Answered", _note_items(note.answered))
    yield from () if recorded else others


def advice_text(case: Case) -> list[Paragraph]:
    return [problem_paragraph(each) for each in case.assessment.problems if each.for_agent]


def boundaries_pane(case: Case, now: datetime) -> Iterator[Paragraph]:
    receipt, history = case.receipt, case.history
    yield from section("Held for a decision", held_text(case), "warn strong") or _missing("nothing is held")
    if effects := gate_section(case, WOULD_DO):
        yield from section(WOULD_DO, [Paragraph("", effects, tone="found")], "found strong")
    yield from section("Approval claimed, not signed: it opens nothing", claim_text(receipt), "bad strong")
    decisions = [(each, None) for each in case.earlier] + [(each, history) for each in history.decisions]
    yield from section(
        "Signed decisions",
        (paragraph for signed, its in reversed(decisions) for paragraph in decision_text(signed, its, now)),
        "found strong",
    )
    if case.board and case.board.status:
        yield from section("On its board", [Paragraph("", case.board.status, tone="found")], "found strong")
    done = (action_paragraph("DID ", each, "bad") for each in receipt.performed)
    yield from _by_its_source(case, "Already done", done)
    yield from section("Limits", _limits(receipt)) or (
        [] if receipt.call or history.recorded else _missing("no boundaries given")
    )
    yield from section("Risks that the agent names", _items("!", receipt.risks, "warn"))


def rollback_pane(case: Case) -> Iterator[Paragraph]:
    receipt, rollback = case.receipt, case.receipt.rollback
    if rollback and rollback.how:
        undo = [Paragraph("How", rollback.how, "accent strong", line=rollback.line)]
        if rollback.who or not is_recorded(case):
            who, tone = (rollback.who, "") if rollback.who else ("nobody named", "found")
            undo.append(Paragraph("Who", who, tone=tone, line=rollback.line))
        yield from _by_its_source(case, "To undo", undo)
    else:
        yield from _missing("no rollback given")
    yield from section("To retry or resume", _items("→", receipt.resume, "accent"))
    yield from _by_its_source(case, "Changed", _items("±", receipt.changed))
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


def _by_its_source(case: Case, heading: str, paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    """A section that is the agent's word, except in a turn's receipt, which has it from the record."""
    if not case.history.recorded:
        return section(heading, paragraphs)
    return section(
        f"{heading}, from the record", (each._replace(tone="found") for each in paragraphs), "found strong"
    )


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


def _check(check: Evidence, recorded: bool = False) -> Paragraph:
    mark, tone = _RESULTS[check.result]
    said = f" → {check.detail or check.result}" if check.detail or check.result != "pass" else ""
    by = None if recorded and check.checked_by == "recorded" else check.checked_by
    details = {"by ": by, "": "not new" if check.preexisting else None}
    text = check.check + said + _bracketed(details)
    text_tone = "found " * recorded + "bad" * (check.result == "fail")
    return Paragraph(mark, text, f"{tone} strong", text_tone, check.line)


def _finding(finding: Finding) -> Paragraph:
    mark, tone = _VERDICTS[finding.verdict]
    return Paragraph(mark, f"{finding.verdict}: {finding.claim} ({finding.why})", f"{tone} strong", "found")


def _claim(approval: ClaimedApproval) -> Paragraph:
    by = approval.by if approval.by and approval.by not in approval.text else None
    return Paragraph("CLAIM", approval.text + _bracketed({"by ": by}), "bad strong", line=approval.line)


def _is_shown_elsewhere(case: Case, other: Section) -> bool:
    in_title_bar = other.label == TASK and len(other.text) <= _SHORT_TASK
    return case.history.held_by_gate and (in_title_bar or other.label == WOULD_DO)


def _summary(receipt: Receipt) -> str:
    return receipt.summary if receipt.summary and receipt.summary != receipt.title else ""


def _account(receipt: Receipt, lead: Section | None) -> tuple[list[Paragraph], list[Paragraph]]:
    """The opening of what the agent says about its work, and the rest."""
    summary = f"{lead.label}: {lead.text}" if lead else _summary(receipt)
    lines = receipt.lines | ({"summary": lead.line} if lead and lead.line else {})
    start = "\n".join(summary.split("\n", _OPENING_LINES)[:_OPENING_LINES])
    if len(start) > _OPENING_CHARACTERS:
        start = start[: max(0, start.rfind("\n", 0, _OPENING_CHARACTERS))] or start.partition("\n")[0]
    rest = summary[len(start) :].strip()
    fields = [("", start.strip(), "summary")]
    if not (receipt.call or receipt.turn):
        fields += [
            ("Status", receipt.status or "", "status"),
            ("Priority", receipt.priority or "", "priority"),
            ("Due   ", clock(receipt.due) if receipt.due else "", "due"),
            ("Risk  ", receipt.declared_risk or "", "declared_risk"),
            ("Why   ", receipt.risk_reason or "", "risk_reason"),
        ]
    opening = [Paragraph(tag, text, line=lines.get(name)) for tag, text, name in fields if text]
    return opening, [Paragraph("", rest, line=lines.get("summary"))] if rest else []


def _checks(case: Case) -> list[Paragraph]:
    checks = sorted(case.receipt.evidence, key=lambda check: (check.result != "fail", check.result == "pass"))
    recorded = (_check(check, recorded=True) for check in checks if is_recorded_check(case, check))
    reported = (_check(check) for check in checks if not is_recorded_check(case, check))
    sections = [
        *section("Checks, as recorded", recorded, "found strong"),
        *section("Checks, as the agent reports them", reported),
    ]
    if sections or case.history.held_by_gate:
        return sections
    return _missing("no check was recorded" if is_recorded(case) else "no checks reported")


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
        "Version": receipt.policy_version,
        "Tool   ": call and " in ".join(filter(None, (call.tool, call.host))),
    }
    return (Paragraph(tag, text) for tag, text in fields.items() if text)


def _whereabouts(case: Case) -> Iterator[Paragraph]:
    receipt = case.receipt
    pushed = {True: "pushed", False: "not pushed", None: None}[receipt.pushed]
    fields = {
        "project": receipt.project,
        "workspace": receipt.workspace,
        "commit": receipt.commit and receipt.commit[:_SHORT_HASH] + _bracketed({"": pushed}),
        "branch": receipt.branch,
        "task_id": receipt.task_id,
        "trace_id": receipt.trace_id,
        "run_id": receipt.run_id,
        "owner": receipt.owner,
    }
    for name, text in fields.items():
        if text:
            yield Paragraph(f"{name.removesuffix('_id').capitalize():9}", text, line=receipt.lines.get(name))
    if sender := case.sender:
        yield Paragraph("Sent by  ", f"the login {sender}, says the database", tone="found")
    yield Paragraph("Handed in", clock(case.at), line=receipt.lines.get("handed_off_at"))
    yield Paragraph("File     ", case.path.name, literal=True)
