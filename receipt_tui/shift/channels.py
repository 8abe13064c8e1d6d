"""Sends notices through apprise. Of a receipt's own text they hold only its title and its project."""

import time
from collections import Counter

from receipt_tui.errors import BadInput
from receipt_tui.shift.notifying import Notice
from receipt_tui.text.inert import for_chat

_LINES_PER_MESSAGE = 20
_TITLE_LENGTH = 120


class Channel:
    def __init__(self, url: str, number: int, inbox: str) -> None:
        try:
            import apprise
        except ImportError:
            raise BadInput('notifications need apprise: pip install ".[notify]"') from None
        self.url, self._inbox = url, inbox
        self.name = f"notification URL {number}"
        """For messages, since the URL holds a token."""
        self._service = apprise.Apprise()
        if not self._service.add(url):
            raise BadInput(f"{self.name} is not one that apprise knows")

    def send(self, notices: list[Notice]) -> bool:
        """A burst is one message, which names the worst."""
        from apprise import NotifyFormat

        counts = Counter(notice.occasion for notice in notices)
        title = "receipt-tui: " + ", ".join(f"{count} {occasion}" for occasion, count in counts.items())
        # An agent that waits has a deadline, so it is never among those that are left out.
        notices = sorted(notices, key=lambda notice: not notice.row.waiting)
        lines = [self._line(notice) for notice in notices[:_LINES_PER_MESSAGE]]
        if rest := len(notices) - len(lines):
            lines.append(f"and {rest} more" + ", none of them riskier" * (not notices[0].row.waiting))
        return bool(self._service.notify("\n".join(lines), title, body_format=NotifyFormat.TEXT))

    def _line(self, notice: Notice) -> str:
        row = notice.row
        label = row.risk.upper() + f" {notice.occasion}" * (notice.occasion in ("overdue", "missed"))
        facts = [
            for_chat(row.title)[:_TITLE_LENGTH],
            row.project and f"project {for_chat(row.project)[:_TITLE_LENGTH]}",
            for_chat(row.reason_at(time.time()) if row.waiting else row.signers_note),
        ]
        return f"{label}: {' · '.join(filter(None, facts))} ({for_chat(f'{self._inbox}/{row.name}')})"
