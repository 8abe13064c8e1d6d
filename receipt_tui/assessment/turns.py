"""Judges a turn receipt that the ledger backs. Its findings were made from the record when the turn ended."""

from collections.abc import Collection

from receipt_tui.assessment.assessment import Assessment
from receipt_tui.assessment.rules.codes import problem, worst_first
from receipt_tui.receipt.receipt import Action, Item, Receipt, Turn
from receipt_tui.receipt.terms import Risk
from receipt_tui.text.visible import first_line


def assess_turn(receipt: Receipt, turn: Turn, prompted: bool, proven: Collection[str]) -> Assessment:
    """`prompted` says that a person has written to the agent since, and `proven` which checks passed later."""
    requests, questions, blockers = (
        ([], [], []) if prompted else (receipt.intended, receipt.open_questions, receipt.blockers)
    )
    problems = [
        problem(each.code, each.text, each.line) for each in turn.findings if each.settled_by not in proven
    ]
    problems += [problem("blocker", f"blocked: {each.text}", each.line) for each in blockers]
    problems += [problem("open-question", f"open question: {each.text}", each.line) for each in questions]
    risk, reason = _rating(receipt, turn, requests)
    statements: list[Action | Item] = [*requests, *questions, *blockers, *turn.high_risk_acts]
    key = Item(text=statements[0].text, line=statements[0].line) if statements else None
    return Assessment(risk, reason, tuple(requests), worst_first(problems), bool(blockers), key)


def _rating(receipt: Receipt, turn: Turn, requests: list[Action]) -> tuple[Risk, str]:
    if turn.high_risk_acts:
        return "high", f"it did something high-risk, {turn.high_risk_acts[0].text}"
    if requests and turn.request_is_high_risk:
        return "high", "it asks to do something that is hard to undo or leaves the team"
    if receipt.performed:
        return "medium", f"it ran `{first_line(receipt.performed[-1].text, 60)}`"
    if receipt.changed or receipt.commit:
        return (
            "medium" if receipt.pushed else "low",
            f"it changed files{', and pushed' if receipt.pushed else ' here'}",
        )
    return "medium" if requests else "low", "it changed nothing"
