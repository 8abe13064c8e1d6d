"""The handoff card's own checker. Pipelines count its problems, so their number is part of each rule."""

from collections.abc import Iterator

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.receipt.receipt import Receipt

_KEYS = (
    "task",
    "claimed_result",
    "risk_tier",
    "risk_reason",
    "evidence",
    "changed",
    "rollback",
    "open_items",
    "approved_by",
)
_TIERS = ("auto", "auto-then-verify", "human-approval")


def card_problems(card: Receipt, approved: bool) -> Iterator[Problem]:
    for key in _KEYS:
        if key == "approved_by" and approved:
            continue
        if key in card.lines:
            yield from _key_problems(card, key, card.lines[key])
        else:
            yield problem("card-key-missing", f"{key} is missing: add it")


def _key_problems(card: Receipt, key: str, line: int) -> Iterator[Problem]:
    match key:
        # Every receipt has a title, if only its file's name. One that the card gave has a line.
        case "task" if "title" not in card.lines:
            yield problem("card-blank", "task is blank: say what was asked for", line)
        case "claimed_result" if _is_blank(card.summary):
            yield problem("card-blank", "claimed_result is blank: say what came of the work", line)
        case "risk_reason" if _is_blank(card.risk_reason):
            yield problem("card-blank", "risk_reason is blank: say why this tier applies", line)
        case "approved_by" if not card.claimed_approvals:
            yield problem(
                "card-blank", "approved_by is blank: name the person or rule, or sign an approval", line
            )
        case "risk_tier" if _hyphenated(card.declared_risk or "") not in _TIERS:
            yield problem(
                "card-tier", f"risk_tier is '{card.declared_risk or ''}': use {', '.join(_TIERS)}", line
            )
        case "evidence" if not card.evidence:
            yield problem(
                "card-no-evidence", "evidence is empty: add a check, who ran it and its result", line
            )
        case "evidence":
            yield from _evidence_problems(card)
        case "rollback":
            way_back = {
                "how": card.rollback and card.rollback.how,
                "who": card.rollback and card.rollback.who,
            }
            if blank := [name for name, value in way_back.items() if not value or _is_blank(value)]:
                yield problem("card-rollback", f"rollback is incomplete: add {' and '.join(blank)}", line)
        case "open_items" if card.open_questions:
            items = "; ".join(item.text for item in card.open_questions)
            yield problem("card-open-items", f"open_items remain: {items}", line)


def _evidence_problems(card: Receipt) -> Iterator[Problem]:
    for item in card.evidence:
        if item.result != "pass":
            message = f"evidence '{item.check}' did not pass: {item.detail or item.result}"
            yield problem("card-check-not-passed", message, item.line)
        if not item.is_independent:
            message = (
                f"evidence '{item.check}' has no independent checker: name a script, person or other run"
            )
            yield problem("card-checker", message, item.line)


def _hyphenated(name: str) -> str:
    return "-".join(name.lower().replace("_", " ").replace("-", " ").split())


def _is_blank(text: str | None) -> bool:
    return not (text and text.strip())
