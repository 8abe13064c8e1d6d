"""What the operator must be told of the change from one snapshot to the next."""

from dataclasses import dataclass, field

from receipt_tui.queue.rows import Row
from receipt_tui.queue.snapshot import Snapshot


@dataclass
class News:
    waiting: list[Row] = field(default_factory=list)
    """An agent has started to wait on these."""
    high: list[Row] = field(default_factory=list)
    """New to the queue at high risk."""
    missed: list[Row] = field(default_factory=list)
    """Their agent's time ran out before anyone decided."""
    deserted: list[Row] = field(default_factory=list)
    """Their agent gave up or died before anyone decided."""
    lapsed: int = 0

    def __bool__(self) -> bool:
        return bool(self.waiting or self.high or self.missed or self.deserted or self.lapsed)

    def add(self, more: "News") -> None:
        self.waiting += more.waiting
        self.high += more.high
        self.missed += more.missed
        self.deserted += more.deserted
        self.lapsed += more.lapsed


class NewsTracker:
    """Compares each snapshot with the one before. What the inbox held at the start is not news."""

    def __init__(self) -> None:
        self._last: Snapshot | None = None
        self._high: list[Row] = []
        self._awaited: dict[str, Row] = {}

    def since_last(self, snapshot: Snapshot) -> News:
        last = self._last
        if not snapshot.loaded or snapshot is last:
            return News()
        high = list(snapshot.rows[: snapshot.needs_you_count("high")])
        awaited = {row.digest: row for row in snapshot.rows if row.waiting} if snapshot.waiting else {}
        news = News()
        if last:
            news.waiting = [row for digest, row in awaited.items() if digest not in self._awaited]
            news.high = [row for row in self._new_among(high) if not row.waiting]
            undecided = _undecided(snapshot, self._awaited.keys() - awaited.keys())
            news.missed = [row for row in undecided if row.missed]
            news.deserted = [row for row in undecided if not row.missed]
            news.lapsed = max(0, snapshot.lapsed - last.lapsed)
        self._last, self._high, self._awaited = snapshot, high, awaited
        return news

    def _new_among(self, high: list[Row]) -> list[Row]:
        """Neither an edit nor a new name makes a receipt new."""
        if high == self._high:
            return []
        digests = {row.digest for row in self._high}
        unknown = [row for row in high if row.digest not in digests]
        files = {row.file for row in unknown}
        edited = {row.key for row in self._high if row.file in files}
        return [row for row in unknown if row.key not in edited]


def _undecided(snapshot: Snapshot, digests: set[str]) -> list[Row]:
    rows = snapshot.rows if digests else ()
    return [row for row in rows if row.digest in digests and row.state in ("missed", "abandoned", "held")]
