"""What the next agent must be told, in the producer's own words."""

from collections.abc import Iterable

from receipt_tui.assessment.seams import wording
from receipt_tui.receipt.receipt import Item, NoteItem, Receipt


def brief(receipt: Receipt) -> list[str]:
    """Markdown lines. Facts, constraints and open questions are there even when empty."""
    note = receipt.note
    sections = {
        "Facts": _cited(note.facts) if note and note.facts else _facts(receipt),
        "Constraints": _cited(note.constraints) if note and note.constraints else _constraints(receipt),
        "Open questions": _cited((note and note.open_questions) or receipt.open_questions),
    }
    extras = {
        "Answered": _cited(note.answered if note else ()),
        "Blockers": _cited(receipt.blockers),
        "Next actions": _cited(receipt.next_actions),
        "Sources": _cited((note and note.sources) or receipt.attachments),
    }
    sections |= {heading: items for heading, items in extras.items() if items}
    handles = {"Task": receipt.task_id, "Trace": receipt.trace_id, "From": receipt.owner}
    lines = [f"# {receipt.title}", *_labelled(handles)]
    for heading, items in sections.items():
        lines += ["", f"## {heading}", *(f"- {item}" for item in items or ["none"])]
    return lines


def _facts(receipt: Receipt) -> list[str]:
    stated = {
        "Summary": receipt.summary if receipt.summary != receipt.title else None,
        "Status": receipt.status,
        "Workspace": receipt.workspace,
        "Branch": receipt.branch,
        "Commit": receipt.commit,
        "Rollback": receipt.rollback.how if receipt.rollback else None,
    }
    return [
        *_labelled(stated),
        *(f"Artifact: {item.text}" for item in receipt.artifacts),
        *(f"Changed: {item.text}" for item in receipt.changed),
        *(f"Check ({item.result}): {item.check}" for item in receipt.evidence),
        *(f"Performed: {action.text}" for action in receipt.performed),
        *(f"Not done: {item.text}" for item in receipt.not_done),
        *(f"Risk: {item.text}" for item in receipt.risks),
    ]


def _constraints(receipt: Receipt) -> list[str]:
    return [
        *(f"Boundary: {item.text}" for item in receipt.boundaries),
        *(f"Scope: {item.text}" for item in receipt.scope),
        *(f"Not yet: {item.text}" for item in receipt.unsafe_actions),
        *(f"Only with a signed approval: {action.text}" for action in receipt.intended),
    ]


def _labelled(values: dict[str, str | None]) -> list[str]:
    return [f"{label}: {value}" for label, value in values.items() if value]


def _cited(items: Iterable[Item]) -> list[str]:
    return [_with_id_and_source(item) if isinstance(item, NoteItem) else item.text for item in items]


def _with_id_and_source(item: NoteItem) -> str:
    """The next note has to repeat both for its seam to pass."""
    name = f"[{item.id}] " if item.id and item.id != item.text else ""
    return name + wording(item) + (f" (source: {item.source})" if item.source else "")
