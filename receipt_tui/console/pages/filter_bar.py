"""The line in which a filter is typed. The queue follows each key."""

from collections.abc import Callable

from textual.binding import Binding
from textual.widget import Widget

from receipt_tui.console.content.lines import Span
from receipt_tui.console.selection import Selection
from receipt_tui.console.widgets.canvas import Bar
from receipt_tui.console.widgets.form_fields import TextField
from receipt_tui.errors import BadInput

_HINT = "words, status: task: risk: project: owner: file:   a,b is or   -a is not"


class FilterBar(Widget):
    BINDINGS = [
        Binding("escape,ctrl+c", "cancel", priority=True),
        Binding("enter,tab", "keep", priority=True),
    ]

    def __init__(
        self, selection: Selection, tell: Callable[[str, str], None], closed: Callable[[], None]
    ) -> None:
        self._selection, self._before, self._tell, self._on_close = selection, selection.filter, tell, closed
        self.field = TextField(_HINT, f"{self._before} " if self._before else "")
        super().__init__(
            Bar(lambda _: [[Span(" / ", "accent strong")]], id="slash"), self.field, classes="row"
        )

    async def action_cancel(self) -> None:
        self.field.value = self._before
        await self.action_keep()

    async def action_keep(self) -> None:
        if self.apply():
            self._on_close()
            await self.remove()

    def apply(self) -> bool:
        try:
            self._selection.set_filter(self.field.value)
        except BadInput as error:
            self._tell(str(error), "bad")
            return False
        self._tell("enter keeps the filter · esc puts back the one before", "dim")
        return True
