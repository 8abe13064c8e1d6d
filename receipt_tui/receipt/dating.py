"""How far the time that a receipt states can be trusted."""

from datetime import UTC, datetime, time, timedelta, timezone
from typing import Literal

Dating = Literal["sure", "local", "future", "undated"]
"""`local` is a time with no zone, and `future` one that is later than the file that states it.

An `undated` receipt has only its file's time.
"""

ASSUMED_UTC = timezone(timedelta(0), "UTC")
"""The zone of a time that was written without one. It equals UTC, so test for it with `is`."""

# A local time is up to 14 hours ahead of UTC or 12 behind it, and a bare date covers a day more.
MOST_AHEAD, MOST_BEHIND = 14 * 3_600, 36 * 3_600
CLOCK_SLACK = 60
"""Clocks differ a little, and files that are copied together land in any order."""


def dating_of(stated: datetime, written: float) -> Dating:
    local = stated.tzinfo is ASSUMED_UTC
    if stated.timestamp() > written + (MOST_AHEAD if local else CLOCK_SLACK):
        return "future"
    return "local" if local else "sure"


def next_at(clock: str, written: datetime) -> datetime:
    """Gives a time of day its date. One up to six hours before `written` is taken as overdue, not as tomorrow's."""
    earliest = written.astimezone(UTC) - timedelta(hours=6)
    moment = datetime.combine(earliest.date(), time.fromisoformat(clock))
    return moment if moment >= earliest else moment + timedelta(days=1)
