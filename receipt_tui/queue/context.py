"""A case in the light of the other receipts of its task or trace."""

from collections.abc import Callable, Sequence
from pathlib import Path

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.seams import check_seam
from receipt_tui.errors import BadInput
from receipt_tui.queue.relations import in_chain_order, predecessors
from receipt_tui.queue.rows import Row
from receipt_tui.review.cases import Case, open_case
from receipt_tui.review.documents import Reference
from receipt_tui.storage.store import Store

Progress = Callable[[int, int], None]


def reference_of(store: Store, row: Row) -> Reference:
    return Reference(store.inbox / row.file, row.part or 1)


def case_of_row(store: Store, row: Row, rows: Sequence[Row]) -> Case:
    """Read afresh from the file. `rows` are the whole queue's. Raises `BadInput` when the file has gone."""
    return _among(store, open_case(store, reference_of(store, row)), row, rows)


def open_in_context(store: Store, name: str | Path, progress: Progress | None = None) -> Case:
    """A named file, with its seam checked, and superseded if it is."""
    case = open_case(store, name)
    replaceable = case.receipt.task_id and case.state in ("review", "done") and case.assessment.risk != "high"
    if case.receipt.trace_id or (replaceable and case.path.is_relative_to(store.inbox)):
        return _in_queue(store, case, progress)
    return case


def open_with_seam(store: Store, name: str | Path) -> Case:
    """Enough for a decision, and it looks at other files only for a link of a trace."""
    case = open_case(store, name)
    return _in_queue(store, case, None) if case.receipt.trace_id else case


def _in_queue(store: Store, case: Case, progress: Progress | None) -> Case:
    """Outside the inbox, the file's folder stands in for it."""
    from receipt_tui.queue.queue import Queue

    inside = case.path.is_relative_to(store.inbox)
    around = store if inside else Store(case.path.parent, store.home, read_only=True)
    queue = Queue(around, loose=not inside)
    rows = queue.refresh(progress).rows
    mine = queue.table.rows_of(str(case.path.relative_to(around.inbox)))
    return next((_among(around, case, row, rows) for row in mine if row.digest == case.digest), case)


def seam_problems(store: Store, before: Row, after: Row) -> list[Problem]:
    try:
        earlier, later = (open_case(store, reference_of(store, row)).receipt for row in (before, after))
    except BadInput:
        return []  # One has just gone, and the queue will hear of it.
    return check_seam(earlier, later) if earlier.note else []


def _among(store: Store, case: Case, row: Row, rows: Sequence[Row]) -> Case:
    if row.digest != case.digest:
        return case
    problems = []
    if row.seam:
        chain = in_chain_order(other for other in rows if other.trace_id == row.trace_id)
        before = next(
            (earlier for later, earlier in predecessors(chain).items() if later.key == row.key), None
        )
        problems = seam_problems(store, before, row) if before else []
    return case.with_problems(problems, row.state if case.state == row.own_state else case.state)
