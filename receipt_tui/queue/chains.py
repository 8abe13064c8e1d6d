"""Checks the seam that leads into each handoff note of a trace."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.seams import check_seam
from receipt_tui.queue.relations import in_chain_order, predecessors
from receipt_tui.queue.row_building import step_of
from receipt_tui.queue.rows import Link, Row
from receipt_tui.review.cases import Case, read_cases
from receipt_tui.storage.store import Store


def link_of_case(case: Case) -> Link:
    return Link(step_of(case.receipt), case.at.timestamp(), str(case.path), case.reference.part)


def link_of_row(inbox: Path, row: Row) -> Link:
    return Link(row.step, row.at, str(inbox / row.file), row.part)


def with_seams(
    store: Store, cases: Sequence[Case], rows: Iterable[Row], elsewhere: Iterable[Case] = ()
) -> list[Case]:
    """Adds each seam's failures to the cases of one trace. `rows` are that trace's rows in the store's inbox.

    Two folders may hold two runs of one trace, so a note from `elsewhere` only fills a missing step.
    """
    known = {link_of_case(case): case for case in cases}
    places = {(link.file, link.part) for link in known}
    nearby = (link_of_row(store.inbox, row) for row in rows)
    links = [*known, *(link for link in nearby if (link.file, link.part) not in places)]
    steps = {link.step for link in links}
    fillers = {link: case for case in elsewhere if (link := link_of_case(case)).step not in steps}
    before = predecessors(in_chain_order([*links, *fillers]))
    earlier = [before.get(link_of_case(case)) for case in cases]
    known |= fillers
    known |= open_links(store, {link for link in earlier if link and link not in known})
    checked = []
    for previous, case in zip(earlier, cases, strict=True):
        problems = _seam(known.get(previous) if previous else None, case)
        checked.append(
            case.with_problems(problems, "review" if problems and case.state == "done" else case.state)
        )
    return checked


def seam_failure(store: Store, before: Row, after: Row) -> str:
    """What a row says about its seam. It is empty when the seam holds."""
    links = [link_of_row(store.inbox, row) for row in (before, after)]
    problems = _seam(*map(open_links(store, links).get, links))
    return f"seam failed: {problems[0].message}" if problems else ""


def open_links(store: Store, links: Collection[Link]) -> dict[Link, Case]:
    """Each file is read once, however many notes it holds. A file that has just gone is left out."""
    wanted: dict[str, dict[int, Link]] = defaultdict(dict)
    for link in links:
        wanted[link.file][link.part] = link
    cases: dict[Link, Case] = {}
    for file, parts in wanted.items():
        with suppress(FileNotFoundError):
            found = read_cases(store, Path(file))
            cases |= {parts[case.reference.part]: case for case in found if case.reference.part in parts}
    return cases


def _seam(before: Case | None, after: Case | None) -> list[Problem]:
    return check_seam(before.receipt, after.receipt) if before and after and before.receipt.note else []
