"""Judges the receipts that `check` is given. A large folder is shared out among the cores."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from receipt_tui.assessment.assessment import Problem
from receipt_tui.errors import BadInput
from receipt_tui.queue.named import Named, case_in_hand, cases_in, cases_named, files_in
from receipt_tui.queue.workers import in_batches
from receipt_tui.receipt.terms import Risk
from receipt_tui.review.cases import Case
from receipt_tui.storage.store import Store
from receipt_tui.trust.history import History
from receipt_tui.workspace.findings import Finding

_BATCH = 100
_WORTH_WORKERS = 1_000


class Checked(NamedTuple):
    """All that is kept of a receipt, so that a large folder is not held in memory."""

    name: str
    done: bool
    risk: Risk
    risk_reason: str
    problems: tuple[Problem, ...]
    unreadable: str | None
    findings: list[Finding]


def check_all(
    store: Store,
    names: Iterable[str],
    probe: bool,
    standard_input: Callable[[], bytes],
    progress: Callable[[int, int], None],
) -> tuple[list[Checked], list[str]]:
    """The results, and why the other names gave none. One wrong name doesn't hide the rest."""
    found: list[Checked | Named] = []
    missing, folders = [], []
    for name in dict.fromkeys(names):
        try:
            if name == "-":
                found += _check_untraced(store, probe, [case_in_hand(store, standard_input())])
            elif os.path.isdir(name):
                found += _check_folder(store, name, probe, progress)
                folders.append(Path(name).resolve())
            else:
                found += _check_untraced(store, probe, cases_named(store, name))
        except BadInput as error:
            missing.append(str(error))
    seamed: Iterator[Case] = iter(())
    if traced := [each.case for each in found if isinstance(each, Named)]:
        from receipt_tui.queue.context import in_context

        seamed = iter(in_context(store, traced, progress, whole=folders))
    checked = [
        _check(store, each._replace(case=next(seamed)), probe) if isinstance(each, Named) else each
        for each in found
    ]
    return checked, missing


def _check_folder(
    store: Store, folder: str, probe: bool, progress: Callable[[int, int], None]
) -> Iterator[Checked | Named]:
    files = files_in(folder)
    batches = in_batches(partial(_check_files, store, folder, probe), files, _BATCH, _WORTH_WORKERS)
    for done, batch in enumerate(batches):
        progress(done * _BATCH, len(files))
        yield from batch


def _check_files(store: Store, folder: str, probe: bool, files: Sequence[str]) -> list[Checked | Named]:
    return _check_untraced(store, probe, cases_in(store, folder, files, "whole" if probe else "assessment"))


def _check_untraced(store: Store, probe: bool, found: Iterable[Named]) -> list[Checked | Named]:
    """A note of a trace is handed back without its text, to be checked once its neighbours are known."""
    return [
        _lightened(named, probe) if named.receipt.trace_id else _check(store, named, probe) for named in found
    ]


def _lightened(named: Named, probe: bool) -> Named:
    history = named.case.history if probe else History()
    case = replace(named.case, document=None, raw="", content=b"", history=history, earlier=())
    return Named(named.name, case)


def _check(store: Store, named: Named, probe: bool) -> Checked:
    case, findings = named.case, []
    if probe:
        from receipt_tui.review import probing

        findings = probing.probe(store, case)
        case = case.with_problems(probing.contradictions(findings, case.receipt), case.state)
    judged = case.assessment
    return Checked(
        named.name, judged.done, judged.risk, judged.risk_reason, judged.problems, case.unreadable, findings
    )
