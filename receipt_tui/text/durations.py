"""The time, and durations as people type and read them."""

import re
from datetime import UTC, datetime

from receipt_tui.errors import BadInput

_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d{1,9})?)([dhms])"
_LONGEST = 3_650 * _UNITS["d"]


def utc_now() -> datetime:
    """This machine's time, for display. Whatever decides or spends asks the store's clock."""
    return datetime.now(UTC)


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `30m`, `1h30m` or `2d`."""
    compact = "".join(text.lower().split())
    if not re.fullmatch(f"(?:{_PART})+", compact):
        raise BadInput(f"'{text}' is not a duration: give a number and a unit, as in 90s, 30m, 8h or 2d")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, compact))
    if not 0 < seconds <= _LONGEST:
        raise BadInput(f"the duration '{text}' must be above zero and at most ten years")
    return seconds


def format_duration(seconds: float) -> str:
    """The largest unit that fits, rounded down: `41m`."""
    unit = next((unit for unit, size in _UNITS.items() if seconds >= size), "s")
    return f"{max(0, int(seconds // _UNITS[unit]))}{unit}"
