"""What to show first: the agent's one statement that matters."""

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.held_actions import Actions
from receipt_tui.receipt.dialect_traits import MERGE
from receipt_tui.receipt.receipt import Action, Fact, Item, Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES


def key_statement(receipt: Receipt, actions: Actions, problems: list[Problem]) -> Item | None:
    """What was done without leave, then what is asked, then what stands in the way, then why it is risky."""
    breached = {found.line for found in problems if found.severity == "control"}
    failed = [Item(text=each.worded, line=each.line) for each in receipt.evidence if each.result == "fail"]
    status = [Item(text=receipt.status, line=receipt.lines.get("status"))] if receipt.status else []
    # The title is shown anyway, so any other line tells more.
    titles = (receipt.lines.get("title"), 1)
    acts = [act for act in receipt.facts_of("act") if act.line not in titles] if actions.told else []
    done = [act for act in acts if act.mood == "done"]
    questions = [item for item in receipt.open_questions if item.line not in titles]
    in_status = [*acts, *receipt.facts_of("possible-act")] if actions.told else []
    # That a pull request wants to be merged goes without saying.
    merging = [action for action in actions.held if receipt.traits.from_server and action.tool == MERGE]
    doubts = {found.line for found in problems if found.code in ("may-need-you", "operation-unfinished")}
    doubted = [fact for fact in receipt.facts if fact.line in doubts] if doubts else []
    candidates: list[Action | Fact | Item] = [
        *(action for action in actions.performed if action.line in breached),
        *(action for action in actions.held if action not in merging),
        *(receipt.facts_of("key") if _is_flagged(actions, problems) else []),
        *(act for act in done if act.prominent),
        *receipt.blockers,
        *(failed if "failed" in receipt.progress else []),
        *(status if {"failed", "blocked"} & set(receipt.progress) else []),
        *(action for action in actions.performed if action.action_class in HIGH_RISK_CLASSES),
        *(item for item in questions if item.text.endswith(("?", "？"))),
        *(act for act in in_status if act.line == receipt.lines.get("status") and act not in done),
        *questions,
        *done,
        *failed,
        *(act for act in acts if act.mood == "planned"),
        *([actions.told] if actions.told else []),
        *receipt.open_questions,
        *(status if {"awaiting-approval", "needs-review"} & set(receipt.progress) else []),
        *merging,
        *doubted,
    ]
    return Item(text=candidates[0].text, line=candidates[0].line) if candidates else None


def _is_flagged(actions: Actions, problems: list[Problem]) -> bool:
    return bool(actions.told) or any(found.needs_you for found in problems)
