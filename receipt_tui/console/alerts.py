"""The beep, the toast and the terminal's title. None of them takes the focus."""

from receipt_tui.console.keyed import KeyedApp
from receipt_tui.console.news import News
from receipt_tui.queue.rows import Row
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.text.brevity import counted

QUIET_SECONDS = 3.0
# The first alert follows its row after a moment, so that a burst of files makes one.
_GATHER_SECONDS = 0.15


class Alerts:
    def __init__(self, app: KeyedApp) -> None:
        self._app = app
        self._pending = News()
        self._scheduled = False

    def add(self, news: News) -> None:
        self._pending.add(news)
        if not self._scheduled:
            self._scheduled = True
            self._app.set_timer(_GATHER_SECONDS, self._raise)

    def _raise(self) -> None:
        news, self._pending = self._pending, News()
        self._scheduled = bool(news)
        if not news:
            return
        urgent = bool(news.waiting or news.high)
        if urgent:
            self._app.bell()
        self._app.toast(*_describe(news), severity="warning" if urgent else "information")
        self._app.set_timer(QUIET_SECONDS, self._raise)


def window_title(snapshot: Snapshot) -> str:
    """Counts only: no text of a receipt goes into an escape sequence."""
    counts = {"high": snapshot.needs_you_count("high"), "waiting": snapshot.waiting}
    urgent = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    return f"({urgent}) receipt-tui" if urgent else "receipt-tui"


def _describe(news: News) -> list[str]:
    lines = [
        _about(news.waiting, "Agent waiting", "agents waiting"),
        _about(news.high, "New at high risk", "new at high risk"),
        _about(news.missed, "Missed, as nobody decided in time", "held calls missed"),
        _about(news.deserted, "Agent gave up or died", "agents gave up or died"),
        f"{counted(news.lapsed, 'approval')} expired unused" if news.lapsed else "",
    ]
    return [line for line in lines if line]


def _about(rows: list[Row], one: str, many: str) -> str:
    if len(rows) == 1:
        return f"{one}: {rows[0].title}" + (f" ({rows[0].project})" if rows[0].project else "")
    return f"{len(rows):,} {many}" if rows else ""
