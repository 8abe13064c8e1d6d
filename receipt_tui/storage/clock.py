"""This machine's clock."""

from datetime import datetime

from receipt_tui.text.durations import utc_now


class MachineClock:
    def now(self) -> datetime:
        return utc_now()
