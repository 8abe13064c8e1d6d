"""Which receipts surely came before another. An agent's dates can be wrong, and so can a file's time."""

from receipt_tui.queue.rows import Row
from receipt_tui.receipt.dating import CLOCK_SLACK, MOST_AHEAD, MOST_BEHIND


def followed(rows: list[Row]) -> list[Row]:
    """The rows that another of them surely follows. Two receipts from one moment don't follow each other."""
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
