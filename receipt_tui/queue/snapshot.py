"""The queue at one moment. It never changes, so any thread may read it."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from receipt_tui.queue.query import Haystack, Query
from receipt_tui.queue.rows import (
    NEEDS_YOU_RANK,
    SETTLED_RANK,
    TIER_RANK,
    TIER_WIDTH,
    UNVERIFIED_RANK,
    Row,
    queue_order,
)
from receipt_tui.receipt.terms import Risk


class View(NamedTuple):
    rows: Sequence[Row]
    hidden_high: int
    """Open high-risk receipts that the filter hides."""


class Snapshot(NamedTuple):
    rows: Sequence[Row] = ()
    """All of them in queue order: those that need you, the unverified, and then the settled."""
    waiting: int = 0
    """Agents."""
    lapsed: int = 0
    """Approvals that expired unused."""
    skipped: int = 0
    """Files that are not receipts."""
    loaded: bool = False
    """The inbox has been read through once."""
    unread: int = 0
    """Files still to be read."""
    error: str | None = None
    """Why the rows may be out of date."""
    notice: str | None = None
    """That agents wait in another inbox, or that this one has gone."""
    missed: int = 0
    """Held calls that timed out, and that nobody has seen yet."""
    connecting: bool = False
    """The rows are as this machine last saw its fleet, whose database has not answered yet."""

    def open_count(self, risk: Risk | None = None) -> int:
        if risk is None:
            return _rank_start(self.rows, SETTLED_RANK)
        return _tier_count(self.rows, risk) + _tier_count(self.rows, risk, UNVERIFIED_RANK)

    def needs_you_count(self, risk: Risk | None = None) -> int:
        return _tier_count(self.rows, risk) if risk else _rank_start(self.rows, UNVERIFIED_RANK)

    def unverified_count(self) -> int:
        return self.open_count() - self.needs_you_count()

    def view(self, query: Query, settled_too: bool = False) -> View:
        everything = settled_too or query.reaches_settled
        rows = query.select(Haystack(self.rows if everything else self.rows[: self.open_count()]))
        return View(rows, self.needs_you_count("high") - _tier_count(rows, "high"))


def position_of(rows: Sequence[Row], row: Row) -> int:
    """Where the row is, or would be, among rows in queue order."""
    return bisect_left(rows, queue_order(row), key=queue_order)


def _rank_start(rows: Sequence[Row], rank: int) -> int:
    return bisect_left(rows, rank, key=lambda row: queue_order(row)[0])


def _tier_count(rows: Sequence[Row], risk: Risk, section: int = NEEDS_YOU_RANK) -> int:
    start = section + TIER_RANK[risk]
    return _rank_start(rows, start + TIER_WIDTH) - _rank_start(rows, start)
