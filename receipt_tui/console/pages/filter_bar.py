"""The line in which a filter is typed. The queue follows each key."""

from textual import events
from textual.widget import Widget

from receipt_tui.console.content.lines import Span
from receipt_tui.console.pages.triage import Triage
from receipt_tui.console.widgets.canvas import Bar
from receipt_tui.console.widgets.form_fields import TextField
from receipt_tui.errors import BadInput

_HINT = "words, status: task: risk: owner: trace: file:   a,b is or   -a is not"


class FilterBar(Widget):
    def __init__(self, triage: Triage) -> None:
        self._triage, self._before = triage, triage.selection.filter
        self._field = TextField(_HINT, f"{self._before} " if self._before else "")
        super().__init__(
            Bar(lambda _: [[Span(" / ", "accent strong")]], id="slash"), self._field, classes="row"
        )

    async def open(self) -> None:
        triage = self._triage
        triage.leave_panes()
        triage.filter_bar = self
        await triage.mount(self, after=triage.header)
        triage.set_focus(self._field)
        triage.footer.redraw()

    async def press(self, event: events.Key) -> None:
        if event.key in ("escape", "ctrl+c"):
            self._triage.selection.set_filter(self._before)
            await self.close()
        elif event.key in ("enter", "tab"):
            if self._apply():
                await self.close()
        elif event.key in ("up", "down"):
            self._triage.queue.navigate(event.key)
        else:
            self._triage.set_focus(self._field)
            await self._field.press(event)
            self._apply()

    def paste(self, text: str) -> None:
        self._field.paste(text)
        self._apply()

    async def close(self) -> None:
        self._triage.filter_bar = None
        self._triage.tell("")
        self._triage.header.redraw()
        await self.remove()

    def _apply(self) -> bool:
        try:
            self._triage.selection.set_filter(self._field.value)
        except BadInput as error:
            self._triage.tell(str(error), "bad")
            return False
        self._triage.tell("enter keeps the filter · esc puts back the one before", "dim")
        return True
