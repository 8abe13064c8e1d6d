"""The rows of an inbox, kept in queue order as files come and go."""

from bisect import insort
from collections.abc import Callable, Iterable, Mapping
from heapq import merge
from itertools import count, groupby, islice
from math import inf
from operator import attrgetter, countOf

from receipt_tui.queue.relations import relate
from receipt_tui.queue.rows import DUE_SOON_SECONDS, Row, queue_order
from receipt_tui.queue.snapshot import position_of

_SEAMS_AT_ONCE = 50


class RowTable:
    def __init__(self, runs: Iterable[Iterable[Row]] = ()) -> None:
        """Each run is in queue order already. They are merged, since a sort would hold every row's key in memory."""
        self.ordered = list(merge(*runs, key=queue_order))
        self.by_file = {row.file: row for row in self.ordered}
        """One row of each file. Only logs have more, and a tuple for every file would add a tenth to the memory."""
        in_logs = sorted(row for row in self.ordered if row.part)
        self._logs = {file: tuple(rows) for file, rows in groupby(in_logs, attrgetter("file"))}
        self.awaited = {row.key: row for row in self.ordered if row.waiting}
        self.lapsed = sum(row.lapsed for row in self.ordered)
        self.missed = countOf(map(attrgetter("state"), self.ordered), "missed")
        self.changed_files: set[str] = set()
        """The files whose rows changed since the caller last cleared this set."""
        self.version = 0
        self.seams_due: dict[tuple[str, int], Row] = {}
        self._next_change = 0.0
        self._unrelated: list[Row] | None = None

    def rows_of(self, file: str) -> tuple[Row, ...]:
        return self._logs.get(file) or ((self.by_file[file],) if file in self.by_file else ())

    def put(self, found: Mapping[str, tuple[Row, ...]]) -> None:
        """Replace each file's rows; no rows means that it has gone."""
        for file, rows in found.items():
            before = self.rows_of(file)
            if rows == before:
                continue
            self._exchange(file, before, rows)
            if self._unrelated is not None:
                self._unrelated += (row for row in (*before, *rows) if row.task_id or row.trace_id)

    def lapse(self, now: float) -> None:
        """An approval expires, and a deadline comes near, without anything on disk changing."""
        if now < self._next_change:
            return
        self._next_change = inf
        for row in [row for row in self.ordered if row.expires or row.due]:
            if _next_change(row) <= now:
                self._swap(row, _as_of(now, row))
            else:
                self._next_change = min(self._next_change, _next_change(row))

    def relate(self, seam_between: Callable[[Row, Row], str]) -> None:
        """Bring superseding and seams up to date for the tasks and traces that changed; at first, for all.

        A seam takes reading two files, so only some are checked in one call, and the rest stay in `seams_due`.
        """
        affected, kin = self._take_unrelated()
        wanted, checks = set(affected) if kin is not affected else None, count()

        def check_or_put_off(before: Row, after: Row) -> str | None:
            if wanted is not None and after not in wanted:
                return None
            if next(checks) >= _SEAMS_AT_ONCE:
                self.seams_due[after.key] = after
                return None
            self.seams_due.pop(after.key, None)
            return seam_between(before, after)

        for row, related in zip(kin, relate(kin, check_or_put_off), strict=True):
            if related is not row and (wanted is None or row in wanted):
                self._swap(row, related)
        self._unrelated = []

    def _take_unrelated(self) -> tuple[list[Row], list[Row]]:
        """The rows whose state may change, and all the rows that it depends on."""
        if self._unrelated is None:
            related = [row for row in self.ordered if row.task_id or row.trace_id]
            return related, related
        self._unrelated += map(self.seams_due.pop, list(islice(self.seams_due, _SEAMS_AT_ONCE)))
        affected = self._kin(self._unrelated) if self._unrelated else []
        # A row in both a task and a trace needs all of the other one too.
        both = any(row.task_id and row.trace_id for row in affected)
        return affected, self._kin(affected) if both else affected

    def _kin(self, rows: list[Row]) -> list[Row]:
        tasks, traces = {row.task_id for row in rows} - {""}, {row.trace_id for row in rows} - {""}
        return [row for row in self.ordered if row.task_id in tasks or row.trace_id in traces]

    def _swap(self, old: Row, new: Row) -> None:
        self._exchange(old.file, (old,), (new,))

    def _exchange(self, file: str, old: tuple[Row, ...], new: tuple[Row, ...]) -> None:
        for row in old:
            del self.ordered[position_of(self.ordered, row)]
            self.awaited.pop(row.key, None)
            self.lapsed -= row.lapsed
            self.missed -= row.state == "missed"
        for row in new:
            insort(self.ordered, row, key=queue_order)
            self.lapsed += row.lapsed
            self.missed += row.state == "missed"
            if row.waiting:
                self.awaited[row.key] = row
            self._next_change = min(self._next_change, _next_change(row))
        parts = {row.part for row in old}
        rows = sorted([*(row for row in self.rows_of(file) if row.part not in parts), *new])
        self._logs.pop(file, None)
        self.by_file.pop(file, None)
        if rows:
            self.by_file[file] = rows[0]
        if len(rows) > 1:
            self._logs[file] = tuple(rows)
        self.changed_files.add(file)
        self.version += 1


def _next_change(row: Row) -> float:
    return min(row.expires or inf, row.due - DUE_SOON_SECONDS if row.due and not row.due_soon else inf)


def _as_of(now: float, row: Row) -> Row:
    if row.expires and row.expires <= now:
        row = row._replace(state="expired", own_state="expired", expires=0)
    return row._replace(due_soon=bool(row.due) and row.due - DUE_SOON_SECONDS <= now)
