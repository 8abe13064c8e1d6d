"""The listed rows under their headings: first what needs you, then the unverified, each part by group."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, pairwise
from math import inf
from typing import Any, Literal, NamedTuple

from receipt_tui.queue.rows import Row, queue_order

Grouping = Literal["risk", "project", "agent", "deadline"]
Section = Literal["needs you", "unverified", "settled"]

GROUPINGS: tuple[Grouping, ...] = ("risk", "project", "agent", "deadline")
_SECTIONS: tuple[Section, ...] = ("needs you", "unverified", "settled")
_GROUP_OF: dict[Grouping, Callable[[Row], str]] = {
    "project": lambda row: row.project or "No project",
    "agent": lambda row: row.agent or "No agent named",
    "deadline": lambda row: "With a deadline" if _deadline(row) < inf else "No deadline",
}


class Heading(NamedTuple):
    section: Section
    group: str
    size: int


class Arrangement(NamedTuple):
    rows: Sequence[Row] = ()
    headings: Mapping[int, Heading] = {}
    """By the index of the row that each stands above."""
    order: Callable[[Row], Any] = queue_order

    def position_of(self, row: Row) -> int:
        """Where the row is, or would be."""
        return bisect_left(self.rows, self.order(row), key=self.order)

    def index_of(self, row: Row) -> int | None:
        """Where that receipt is, as long as it has kept its name and its place in the order."""
        index = self.position_of(row)
        return index if index < len(self.rows) and self.rows[index].key == row.key else None


def arrange(rows: Sequence[Row], by: Grouping) -> Arrangement:
    """`rows` are in queue order. The group with the most pressing row comes first, and keeps that order inside."""
    edges = [bisect_left(rows, number, key=_section_of) for number in range(len(_SECTIONS) + 1)]
    parts = [
        (name, *part) for name, part in zip(_SECTIONS, pairwise(edges), strict=True) if part[0] < part[1]
    ]
    if by == "risk":
        later = [part for part in parts if part[0] != "needs you"]
        return Arrangement(rows, {start: Heading(name, "", end - start) for name, start, end in later})

    group_of = _GROUP_OF[by]
    places = {group: place for place, group in enumerate(dict.fromkeys(map(group_of, rows)))}
    rank = _deadline if by == "deadline" else lambda row: places.get(group_of(row), 0)
    arranged: list[Row] = []
    headings = {}
    for name, start, end in parts:
        for group, members in groupby(sorted(rows[start:end], key=rank), group_of):
            first = len(arranged)
            arranged += members
            headings[first] = Heading(name, group, len(arranged) - first)
    return Arrangement(arranged, headings, lambda row: (_section_of(row), rank(row), queue_order(row)))


def what_became_of(old: Sequence[Row], rows: Sequence[Row]) -> list[Row | None]:
    """Finds each old row among rows in queue order: by its name or, if its file was renamed, by its content."""
    indexes = [Arrangement(rows).index_of(row) for row in old]
    moved = [row for row, index in zip(old, indexes, strict=True) if index is None]
    files, digests = {row.file for row in moved}, {row.digest for row in moved}
    alike = [row for row in rows if row.file in files or row.digest in digests] if moved else []
    named, renamed = {row.key: row for row in alike}, {row.digest: row for row in alike}
    return [
        named.get(row.key) or renamed.get(row.digest) if index is None else rows[index]
        for row, index in zip(old, indexes, strict=True)
    ]


def _section_of(row: Row) -> int:
    return 0 if row.needs_you else 1 if row.is_open else 2


def _deadline(row: Row) -> float:
    return (row.deadline if row.waiting else row.due) or inf
