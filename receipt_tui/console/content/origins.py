"""Which parts of a receipt our own programs recorded. The same words in any other file are only a claim."""

from receipt_tui.receipt.receipt import Evidence
from receipt_tui.review.cases import Case

TASK, WOULD_DO, LAST_CHECKS = "Task", "What it would do", "Last checks"


def is_recorded(case: Case) -> bool:
    """Whether a gate wrote the file about a call that it held, or a hook about a turn."""
    return case.history.held_by_gate or case.history.recorded


def is_recorded_check(case: Case, check: Evidence) -> bool:
    if case.receipt.traits.from_server:
        return bool(case.board and check.checked_by)
    return is_recorded(case) and check.checked_by == "recorded"


def gate_section(case: Case, label: str) -> str | None:
    """A part of the context that the gate wrote beside a call that it held."""
    sections = case.receipt.sections if case.history.held_by_gate else ()
    return next((section.text for section in sections if section.label == label and section.text), None)
