"""What the main screen draws of one receipt. It is plain data, so another process can make it."""

from typing import NamedTuple

from receipt_tui.console.content.lines import Line
from receipt_tui.console.content.paragraphs import TextBlock


class Layout(NamedTuple):
    title: str
    summary: list[Line]
    panes: list[TextBlock]
    first_pane: str
    """The one to show where there is room for only one."""
