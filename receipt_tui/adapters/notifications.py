"""Notices through apprise: title, tier and path, and nothing else of a receipt."""

from receipt_tui.errors import BadInput
from receipt_tui.shift.notifying import Notice
from receipt_tui.text.visible import one_line

_LINES_PER_MESSAGE = 20
_TITLE_LENGTH = 120
# Look-alikes for what chat services turn into mentions, links or markup: @all, <!channel>, [text](url), `code`.
_INERT = str.maketrans({"@": "＠", "<": "‹", ">": "›", "[": "［", "]": "］", "`": "ˋ", "&": "＆", "\\": "＼"})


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

        overdue = sum(notice.overdue for notice in notices)
        counts = {"new": len(notices) - overdue, "overdue": overdue}
        title = "receipt-tui: " + ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
        lines = [self._line(notice) for notice in notices[:_LINES_PER_MESSAGE]]
        if rest := len(notices) - len(lines):
            lines.append(f"and {rest} more, none of them riskier")
        return bool(self._service.notify("\n".join(lines), title, body_format=NotifyFormat.TEXT))

    def _line(self, notice: Notice) -> str:
        row = notice.row
        title, path = _inert(row.title)[:_TITLE_LENGTH], _inert(f"{self._inbox}/{row.name}")
        return f"{row.risk.upper()}{' overdue' * notice.overdue}: {title} ({path})"


def _inert(text: str) -> str:
    return one_line(text).translate(_INERT).replace("://", "：//")
