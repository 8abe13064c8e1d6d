"""Chains of handoff notes: finding them, and checking the seam that leads into each."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from receipt_tui.assessment.seams import check_seam
from receipt_tui.errors import BadInput
from receipt_tui.queue.named import Named, cases_named
from receipt_tui.queue.queue import Queue
from receipt_tui.queue.relations import in_chain_order, predecessors
from receipt_tui.queue.row_building import row_of
from receipt_tui.queue.rows import Row
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.review.cases import Case, read_cases, require_readable
from receipt_tui.review.documents import Reference
from receipt_tui.storage.store import Store

Member = TypeVar("Member")
Key = TypeVar("Key")


class Link(NamedTuple):
    name: str
    receipt: Receipt


def trace_in_inbox(store: Store, trace_id: str, rows: Sequence[Row] | None = None) -> list[Link]:
    """`rows` are the queue's, for a caller that has them."""
    rows = Queue(store).refresh().rows if rows is None else rows
    cases = _opened(store, [row for row in rows if row.trace_id == trace_id])
    prefix = f"{store.inbox}{os.sep}"
    if chain := _chain([Named(str(case.reference).removeprefix(prefix), case) for case in cases]):
        return chain
    raise BadInput(f"{store.inbox} has no handoff note of the trace '{trace_id}'")


def trace_named(store: Store, names: Sequence[str]) -> list[Link]:
    """A trace id in the inbox, a folder, or files. Files without steps keep the order given."""
    if len(names) == 1 and not os.path.lexists(names[0].rpartition("#")[0] or names[0]):
        return trace_in_inbox(store, names[0])
    found = [each for name in names for each in cases_named(store, name)]
    for each in found:
        require_readable(each.case)
    traces = sorted({each.case.receipt.trace_id for each in found if each.case.receipt.trace_id})
    if len(traces) > 1:
        raise BadInput(
            f"these notes are of several traces ({', '.join(traces)}): name the id or the files of one"
        )
    in_folder = any(map(os.path.isdir, names))
    if (in_folder or all(_step(each.case) for each in found)) and (chain := _chain(found)):
        return chain
    return [Link(name, case.receipt) for name, case in found]


def with_seams(store: Store, cases: Sequence[Case]) -> list[Case]:
    """Adds each seam's failures, if the note before is in the inbox, in the same folder or among `cases`."""
    traced = [case for case in cases if case.receipt.trace_id]
    given = _grouped(traced, lambda case: case.receipt.trace_id)
    before: dict[Reference, Case] = {}
    for place, here in _grouped(traced, lambda case: _place(store, case)).items():
        around = store if place in (None, store.inbox) else Store(place, store.home, read_only=True)
        rows = Queue(around, loose=around is not store).refresh().rows if place else ()
        nearby = _grouped(rows, lambda row: row.trace_id)
        for trace_id, mine in _grouped(here, lambda case: case.receipt.trace_id).items():
            in_hand = {case.reference for case in mine}
            rows = nearby.get(trace_id or "", [])
            others = [row for row in rows if Reference(around.inbox / row.file, row.part) not in in_hand]
            pool = [*mine, *_opened(around, others)]
            # Two folders may hold two runs of one trace, so a note from elsewhere only fills a gap.
            steps = set(map(_step, pool))
            earlier = _predecessors([*pool, *(case for case in given[trace_id] if _step(case) not in steps)])
            before |= {case.reference: earlier[case.reference] for case in mine if case.reference in earlier}
    return [_with_seam(before.get(case.reference), case) for case in cases]


def _with_seam(before: Case | None, case: Case) -> Case:
    if not (before and before.receipt.note):
        return case
    known = set(case.assessment.problems)
    problems = [problem for problem in check_seam(before.receipt, case.receipt) if problem not in known]
    return case.with_problems(problems, "review" if problems and case.state == "done" else case.state)


def _place(store: Store, case: Case) -> Path | None:
    """Where its neighbours would be. Standard input has none."""
    if case.path.is_relative_to(store.inbox):
        return store.inbox
    return case.path.parent if case.path.is_absolute() else None


def _chain(found: Sequence[Named]) -> list[Link]:
    """Of a step that ran twice, the later run: the one that the next step followed."""
    names = {case.reference: name for name, case in found}
    cases = _by_row(case for _, case in found)
    last_runs = {row.step or row: cases[row] for row in in_chain_order(cases)}
    return [Link(names[case.reference], case.receipt) for case in last_runs.values()]


def _predecessors(pool: Iterable[Case]) -> dict[Reference, Case]:
    cases = _by_row(pool)
    links = predecessors(in_chain_order(cases))
    return {cases[later].reference: cases[earlier] for later, earlier in links.items()}


def _by_row(cases: Iterable[Case]) -> dict[Row, Case]:
    """The queue orders rows, and a chain must have the same order everywhere."""
    unique = {case.reference: case for case in cases}
    return {row_of(case, str(case.path)): case for case in unique.values()}


def _opened(store: Store, rows: Iterable[Row]) -> list[Case]:
    """Each file is read once, however many notes it holds."""
    cases = []
    for file, in_file in _grouped(rows, lambda row: row.file).items():
        parts = {row.part for row in in_file}
        with suppress(FileNotFoundError):
            cases += [case for case in read_cases(store, store.inbox / file) if case.reference.part in parts]
    return cases


def _step(case: Case) -> int | None:
    return case.receipt.note.step if case.receipt.note else None


def _grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups
