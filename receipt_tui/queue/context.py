"""A case in the light of the other receipts of its task or trace."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from receipt_tui.queue.chains import with_seams
from receipt_tui.queue.rows import Row
from receipt_tui.review.cases import Case, open_case
from receipt_tui.review.documents import Reference
from receipt_tui.review.probing import unasked_contradiction, with_contradiction
from receipt_tui.storage.store import Store

Progress = Callable[[int, int], None]


def case_of_row(store: Store, row: Row, rows: Sequence[Row]) -> Case:
    """Read afresh from the file. `rows` are the whole queue's. Raises `BadInput` when the file has gone."""
    case = open_case(store, Reference(store.inbox / row.file, row.part or 1))
    if row.seam:
        [case] = with_seams(store, [case], (other for other in rows if other.trace_id == row.trace_id))
    return _in_state_of(row, with_contradiction(case, row.contradiction if row.digest == case.digest else ""))


def open_in_context(store: Store, name: str | Path, progress: Progress | None = None) -> Case:
    """A named file, with its claims probed and its seam checked, and superseded if it is."""
    case = open_case(store, name)
    case = with_contradiction(case, unasked_contradiction(store, case))
    replaceable = case.receipt.task_id and case.state in ("review", "done") and case.assessment.risk != "high"
    if case.receipt.trace_id or (replaceable and case.path.is_relative_to(store.inbox)):
        return in_context(store, [case], progress)[0]
    return case


def open_with_seam(store: Store, name: str | Path) -> Case:
    """Enough for a decision. It looks at other files only for a link of a trace."""
    case = open_case(store, name)
    return in_context(store, [case])[0] if case.receipt.trace_id else case


def in_context(
    store: Store, cases: Sequence[Case], progress: Progress | None = None, whole: Sequence[Path] = ()
) -> list[Case]:
    """A case's neighbours are the other `cases`, and the inbox or, outside the inbox, its own folder.

    The `whole` folders are not read again, since `cases` has all of their notes.
    """
    from receipt_tui.queue.queue import Queue  # Most single receipts are shown without it.

    folders: dict[Path | None, dict[str | None, list[Case]]] = defaultdict(lambda: defaultdict(list))
    given: dict[str | None, list[Case]] = defaultdict(list)
    for case in cases:
        folders[_folder_of(case, store.inbox)][case.receipt.trace_id].append(case)
        given[case.receipt.trace_id].append(case)
    related: dict[Reference, Case] = {}
    for folder, traces in folders.items():
        around = store if folder in (None, store.inbox) else store.looking_at(folder, read_only=True)
        unread = folder and not any(map(folder.is_relative_to, whole))
        rows = Queue(around, loose=around is not store).refresh(progress).rows if unread else ()
        chains: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            chains[row.trace_id].append(row)
        by_name = {f"{around.inbox}/{row.name}": row for row in rows}
        for trace_id, here in traces.items():
            for case in with_seams(around, here, chains[trace_id], given[trace_id]) if trace_id else here:
                related[case.reference] = _in_state_of(by_name.get(str(case.reference)), case)
    return [related[case.reference] for case in cases]


def _folder_of(case: Case, inbox: Path) -> Path | None:
    """Standard input has no folder."""
    if case.path.is_relative_to(inbox):
        return inbox
    return case.path.parent if case.path.is_absolute() else None


def _in_state_of(row: Row | None, case: Case) -> Case:
    """The row knows of the other receipts, but it counts only while the file and the ledger still agree with it."""
    current = row and (row.digest, row.own_state) == (case.digest, case.state)
    return replace(case, state=row.state) if row and current else case
