"""Dates and times as people write them. A time with no zone is UTC."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo

from receipt_tui.receipt.dating import ASSUMED_UTC

_MONTHS = [
    "jan ene",
    "feb fev fév",
    "mar mär",
    "apr abr avr",
    "may mai",
    "jun juin",
    "jul juil",
    "aug ago aoû",
    "sep set",
    "oct out okt",
    "nov",
    "dec dez dic déc",
]
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_ZONES = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "cet": 1,
    "cest": 2,
    "mez": 1,
    "mesz": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "ict": 7,
    "sgt": 8,
    "hkt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "brt": -3,
    "edt": -4,
    "est": -5,
    "cdt": -5,
    "mdt": -6,
    "mst": -7,
    "pdt": -7,
    "pst": -8,
}
_REGIONS = {"et": "America/New_York", "ct": "America/Chicago", "pt": "America/Los_Angeles"}
_AMBIGUOUS_ZONES = ("cst", "ist", "bst")

_YEAR_OR_DAY = re.compile(r"\d(?:\d\d\d|[-/.]\d\d?[-/.]\d|[ -]\w{3,10}-\d)")
_MONTH = r"(?P<month>[a-zéûäç]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_DATES = (
    r"(?<!\d)(?P<year>\d{4})(?:[-/.]|[年년] ?)(?P<month>\d\d?)(?:[-/.]|[月월] ?)(?P<day>\d\d?)(?!\d)[日일]?",
    r"(?<![\d.])(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<year>\d{4}"
    r"|\d\d(?= \d\d?:|$))(?!\d)",
    rf"(?<!\d){_DAY}[ -](?:of |de )?{_MONTH},?[ -](?:de )?(?P<year>\d{{4}}|(?<=-)\d\d)(?!\d)",
    rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})(?!\d)",
    r"^(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
)
_CLOCK = (
    r"(?:t|[ ,_(~]{1,3}(?:at |um |às |à |- )?)(\d\d?)(?:[:h時]|(?<=t\d\d)|(?=\.\d\d\b)\.)(\d\d)分?"
    r"(?::?(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([ap])\.?m\b\.?)?"
)
_ZONE = r" ?[(\[]?(?:(?:utc|gmt)? ?([+−-])(\d\d?)(?::?(\d\d))?(?![\d:])|([a-z]+/[a-z_]+)|([a-z]{1,4})\b)"


class AmbiguousTime(ValueError):
    """The text has two readings, or names a day that doesn't exist."""


def find_time(text: str) -> datetime | None:
    """The first time in `text`."""
    if not _YEAR_OR_DAY.search(text, 0, 400):
        return None
    words = " ".join(text[:400].lower().split()).strip("`\"'")
    if re.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?", words):
        return datetime.fromtimestamp(int(words[:10]), UTC)
    dates = [found for pattern in _DATES for found in re.finditer(pattern, words) if _month(found["month"])]
    if not dates:
        return None
    date = min(dates, key=lambda found: found.start())
    try:
        moment = _with_clock(_day(date), words[date.end() :])
        moment.astimezone(UTC)
    except AmbiguousTime:
        raise
    except (ValueError, OverflowError, KeyError, OSError):
        raise AmbiguousTime(
            f"'{text[:80]}' is not a real date and time: write it as 2026-12-30 14:05 UTC"
        ) from None
    return moment


def sure_time(text: str | None) -> datetime | None:
    """`find_time`, where an ambiguous time is as good as none."""
    try:
        return find_time(text) if text else None
    except AmbiguousTime:
        return None


def clock_time(text: str) -> time | None:
    """The first time of day in `text`, for a deadline that gives no date."""
    words = " " + " ".join(text[:400].lower().split())
    clock = re.search(r" \d\d?:\d\d\b", words)
    try:
        moment = clock and _with_clock(datetime.now(ASSUMED_UTC), words[clock.start() :])
        return moment.astimezone(UTC).timetz() if moment else None
    except (ValueError, KeyError, OSError):
        return None


def _month(written: str) -> int | None:
    if written.isdigit():
        return int(written)
    return _MONTH_NUMBERS.get(written[:4]) or _MONTH_NUMBERS.get(written[:3])


def _day(date: re.Match[str]) -> datetime:
    year, month, day = int(date["year"]), _month(date["month"]) or 0, int(date["day"])
    if date.groupdict().get("mark"):
        if month > 12:
            month, day = day, month
        elif day <= 12 and day != month and date["mark"] != ".":
            raise AmbiguousTime(f"'{date[0]}' could be day first or month first: write it as YYYY-MM-DD")
    year += 2000 if len(date["year"]) == 2 else 0
    if year < 1970:
        raise ValueError(year)
    return datetime(year, month, day, tzinfo=ASSUMED_UTC)


def _with_clock(day: datetime, rest: str) -> datetime:
    clock = re.match(_CLOCK, rest)
    if not clock:
        return day
    hour = int(clock[1])
    if clock[5]:
        hour = hour % 12 + (12 if clock[5] == "p" else 0)
    return day.replace(
        hour=hour,
        minute=int(clock[2]),
        second=int(clock[3] or 0),
        microsecond=int((clock[4] or "").ljust(6, "0")[:6]),
        tzinfo=_zone(rest[clock.end() :]),
    )


def _zone(rest: str) -> tzinfo:
    zone = re.match(_ZONE, rest)
    if not zone:
        return ASSUMED_UTC
    if zone[1]:
        offset = timedelta(hours=int(zone[2]), minutes=int(zone[3] or 0))
        return timezone(offset if zone[1] == "+" else -offset)
    if region := (zone[4] or "").title() or _REGIONS.get(zone[5]):
        from zoneinfo import ZoneInfo

        return ZoneInfo(region)
    if zone[5] in _AMBIGUOUS_ZONES:
        raise AmbiguousTime(f"the zone {zone[5].upper()} has several meanings: give an offset such as +08:00")
    return timezone(timedelta(hours=_ZONES[zone[5]])) if zone[5] in _ZONES else ASSUMED_UTC
