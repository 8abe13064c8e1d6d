"""What the ledger's record adds to a receipt. Only what the ledger confirms is shown as recorded."""

from dataclasses import replace

from receipt_tui.assessment.assessment import Assessment
from receipt_tui.assessment.rules.codes import problem, worst_first
from receipt_tui.assessment.turns import assess_turn
from receipt_tui.receipt.receipt import Receipt, Turn
from receipt_tui.storage.inbox.run_logs import TOLD_IN
from receipt_tui.text.visible import first_line
from receipt_tui.trust.history import History


def as_claimed(receipt: Receipt) -> Receipt:
    """For a file that only looks like one of ours. The results that it gives as recorded are claims."""
    evidence = [check.model_copy(update={"checked_by": None}) for check in receipt.evidence]
    return receipt.model_copy(update={"evidence": evidence})


def as_backed(receipt: Receipt, history: History) -> Receipt:
    """A file that only looks like a turn receipt is an agent's own account."""
    if history.recorded or not receipt.turn:
        return receipt
    return as_claimed(receipt).model_copy(update={"turn": None})


def is_told_in_turns(receipt: Receipt) -> bool:
    """A run log whose high-risk calls already reach a person in the receipts of their turns."""
    return receipt.traits.recorded and any(section.label == TOLD_IN for section in receipt.sections)


def assess_recorded_turn(receipt: Receipt, turn: Turn, history: History) -> Assessment:
    prompted = any(note.event == "prompted" for note in history.turn_notes)
    return assess_turn(
        receipt, turn, prompted, {check for note in history.turn_notes for check in note.proven}
    )


def with_record_problems(assessment: Assessment, as_written: Receipt, history: History) -> Assessment:
    found = [
        problem(
            "beyond-action",
            f"another hook rewrote the approved call, and `{first_line(each.command or '')}` ran",
        )
        for each in history.outcomes
        if each.rewritten
    ]
    if as_written.turn and not history.recorded:
        message = "it looks like a turn receipt, but no hook wrote these bytes: all of it is a claim"
        found.append(problem("turn-unbacked", message, as_written.lines.get("turn")))
    return replace(assessment, problems=worst_first([*found, *assessment.problems])) if found else assessment
