"""What a row, `show` and a notification all say about a case."""

from pathlib import PurePath

from receipt_tui.receipt.receipt import Item, Receipt
from receipt_tui.receipt.terms import OPEN_STATES
from receipt_tui.review.cases import Case


def needs_you(case: Case) -> bool:
    """Whether a person must act or know. Any other open case is only unverified or incomplete."""
    if case.history.waiting or (case.board and case.board.needs_you):
        return True
    if case.state == "review":
        return case.assessment.needs_you or bool(case.history.decisions)
    if case.state == "abandoned":
        return case.assessment.risk == "high"
    return case.state in OPEN_STATES


def key_of(case: Case) -> Item | None:
    """The agent's key statement, with its line in the file as it is on disk."""
    key = case.assessment.key
    return key and Item(text=key.text, line=key.line and case.raw_line(key.line))


def written_at(case: Case) -> float:
    """When its producer wrote it. The copy of a decision changes the file's time, and that doesn't count."""
    decisions = (signed.decision for signed in case.history.decisions)
    asked = next((each.asked_at for each in decisions if each.location == case.reference.location), None)
    if asked and case.document and case.document.copies and not case.receipt.handed_off_at:
        return asked.timestamp()
    return case.modified if case.receipt.handed_off_at else case.at.timestamp()


def project_of(receipt: Receipt) -> str | None:
    """A project that is given as a folder or a web address goes by the last part of that."""
    project = receipt.project or (receipt.call.project if receipt.call else None)
    if project and project.startswith(("/", "~/", "http://", "https://")):
        return PurePath(project).name.removesuffix(".git") or project
    return project
