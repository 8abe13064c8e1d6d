"""The clocks by which decisions are dated and approvals expire."""

from datetime import datetime, timedelta
from functools import cache

from receipt_tui.text.durations import utc_now


class MachineClock:
    def now(self) -> datetime:
        return utc_now()


class ServerClock:
    """A fleet's machines all go by the database's clock, which each answer from it carries."""

    def __init__(self) -> None:
        self._ahead = timedelta()

    def set(self, seconds_since_1970: float) -> None:
        self._ahead = timedelta(seconds=seconds_since_1970 - utc_now().timestamp())

    def now(self) -> datetime:
        return utc_now() + self._ahead


@cache
def server_clock(url: str) -> ServerClock:
    return ServerClock()
