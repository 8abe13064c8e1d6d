"""The four answers above the panes: what is asked, why it is risky, what is unproven, how to undo it."""

from receipt_tui.console.content.lines import RISK_TONES, Line, Span, joined, span
from receipt_tui.receipt.terms import counted
from receipt_tui.review.cases import Case


def summary_lines(case: Case) -> list[Line]:
    risk = case.assessment.risk
    answers = {
        "Asks": _asked(case),
        "Risk": [Span(f"{risk.upper()} ", RISK_TONES[risk]), span(case.assessment.risk_reason, "found")],
        "Proof": _proof(case),
        "Undo": _undo(case),
    }
    return [[Span(f" {label:6} ", "dim"), *answer] for label, answer in answers.items()]


def _asked(case: Case) -> Line:
    held, receipt = case.assessment.held_actions, case.receipt
    if case.unreadable:
        return [Span("unknown, since the file can't be read", "found")]
    if held:
        first = held[0]
        count = Span(f"{len(held):,} actions: " if len(held) > 1 else "", "warn strong")
        limits = [span(f"to {first.destination}") if first.destination else None, span(first.amount or "")]
        return [count, *joined([span("; ".join(each.text[:500] for each in held[:4]), "strong"), *limits])]
    if receipt.blockers:
        return [Span("no action held; blocked: ", "found"), span(receipt.blockers[0].text, "strong")]
    if receipt.open_questions:
        return [Span("no action held; asks: ", "found"), span(receipt.open_questions[0].text, "strong")]
    if receipt.performed and case.assessment.risk == "high":
        return [Span("no action held; already did: ", "found"), span(receipt.performed[-1].text, "strong")]
    return [Span("no action held" + ("; wants a review" if case.state == "review" else ""), "found")]


def _proof(case: Case) -> Line:
    receipt, assessment = case.receipt, case.assessment
    results = [check.result for check in receipt.evidence]
    problems = [problem for problem in assessment.problems if problem.severity != "advice"]
    counts = [
        (len(receipt.open_questions), "open question", "warn strong"),
        (results.count("fail"), "failed check", "bad strong"),
        (results.count("unclear"), "unclear check", "warn"),
    ]
    flags = [Span(counted(count, what), tone) for count, what, tone in counts if count]
    if receipt.claimed_approvals:
        flags.append(Span("unsigned approval claim", "bad strong"))
    if case.state == "stale":
        flags.insert(0, Span("changed since the decision", "warn strong"))
    if not problems:
        passed = f"{results.count('pass')} of {counted(len(results), 'check')} passed, the agent says"
        verdict = Span("DONE", "good strong") if results or not assessment.held_actions else None
        return joined([verdict, *flags, Span(passed if results else "no checks reported", "found")])
    if assessment.control_failure:
        verdict = Span(" CONTROL FAILURE ", "alarm")
    else:
        verdict = Span("DONE", "warn strong") if assessment.done else Span("NOT DONE", "bad strong")
    worst = span(f"{counted(len(problems), 'problem')}: {problems[0].message}", "found")
    return joined([verdict, *flags, worst])


def _undo(case: Case) -> Line:
    rollback = case.receipt.rollback
    if not rollback or not rollback.how:
        return [Span("no rollback given", "found" if case.assessment.risk == "low" else "found warn")]
    return joined([span(rollback.how), span(rollback.who or "", "dim")])
