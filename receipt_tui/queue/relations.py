"""What receipts of one task or trace mean for each other: which is superseded, and whose seam failed."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import TypeVar

from receipt_tui.queue.rows import Link, Row
from receipt_tui.receipt.dating import CLOCK_SLACK, MOST_AHEAD, MOST_BEHIND
from receipt_tui.receipt.terms import State

Member = TypeVar("Member", Row, Link)
SeamCheck = Callable[[Row, Row], str | None]
"""What the seam before a row lost, or "". None puts the check off, and the row stays as it is."""


def in_chain_order(rows: Iterable[Member]) -> list[Member]:
    notes = [row for row in rows if row.step is not None]
    numbered = all(row.step for row in notes)
    return sorted(notes, key=lambda row: (row.step if numbered else 0, row.at, row.file, row.part))


def predecessors(chain: list[Member]) -> dict[Member, Member]:
    """A step that ran twice follows the step before it both times."""
    before: dict[Member, Member] = {}
    for earlier, later in pairwise(chain):
        if not later.step or later.step != earlier.step:
            before[later] = earlier
        elif earlier in before:
            before[later] = before[earlier]
    return before


def relate(rows: list[Row], seam_between: SeamCheck) -> list[Row]:
    """The rows with their states in the light of each other. Whole tasks and traces must be passed."""
    works: dict[tuple[str, int], list[Row]] = {}
    traces: dict[str, list[Row]] = {}
    for row in rows:
        if row.work:
            works.setdefault((row.task_id, row.work), []).append(row)
        if row.trace_id:
            traces.setdefault(row.trace_id, []).append(row)

    before: dict[Row, Row] = {}
    outdated: set[Row] = set()
    for members in traces.values():
        chain = in_chain_order(members)
        before |= (links := predecessors(chain))
        # A later step is other work, so it settles only the questions that its seam checks.
        earlier = [*chain[:-1], *_followed([row for row in members if row.step is None])]
        outdated.update(row for row in earlier if not row.own_need)
        outdated.update(row for row in links.values() if row.only_asks)
    for members in works.values():
        # Within a chain the steps give the order, whatever the files' times.
        outdated.update(row for row in _followed(members) if row.step is None)
    return [_related(row, before.get(row), row in outdated, seam_between) for row in rows]


def _related(row: Row, before: Row | None, outdated: bool, seam_between: SeamCheck) -> Row:
    seam_with = before.digest if before else ""
    seam = row.seam if seam_with == row.seam_with else seam_between(before, row) if before else ""
    if seam is None:
        return row
    state: State = row.own_state
    if state in ("review", "done"):
        if seam:
            state = "review"
        elif outdated and row.risk != "high" and not row.control_failure:
            state = "superseded"
    if (state, seam, seam_with) == (row.state, row.seam, row.seam_with):
        return row
    return row._replace(state=state, seam=seam, seam_with=seam_with)


def _followed(rows: list[Row]) -> list[Row]:
    """The rows that another of them surely follows.

    An agent's dates can be wrong, and so can a file's time. Two receipts from one moment don't follow each other.
    """
    if len(rows) < 2:
        return []
    # Comparing with these two alone keeps the cost linear.
    newest = max(rows, key=lambda row: (_earliest(row), row.written))
    last_written = max(rows, key=lambda row: (row.written, row.at, row.dating))
    return [row for row in rows if _follows(newest, row) or _follows(last_written, row)]


def _follows(later: Row, earlier: Row) -> bool:
    if earlier.own_need and earlier.written > later.written + CLOCK_SLACK:
        return False  # It arrived afterwards, whatever its date says.
    if earlier.own_need and later.dating == "undated":
        # A file that is much newer than its date was copied, and the other may have been copied with it.
        was_copied = earlier.at < earlier.written - CLOCK_SLACK
        return later.written > earlier.written + (CLOCK_SLACK if was_copied else 0)
    if (
        later.dating == earlier.dating == "local"
        and later.at >= earlier.at
        and later.written > earlier.written
    ):
        return True
    return _earliest(later) > _latest(earlier)


def _earliest(row: Row) -> float:
    if row.dating == "future":
        return 0
    return min(row.at - MOST_AHEAD if row.dating == "local" else row.at, row.written)


def _latest(row: Row) -> float:
    """Nothing was handed off after its file was written."""
    return min(row.at + MOST_BEHIND if row.dating == "local" else row.at, row.written)
