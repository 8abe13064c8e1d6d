"""Evidence, Boundaries and Rollback: side by side, or one at a time behind tabs."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.widget import Widget

from receipt_tui.console.content.lines import WIDE
from receipt_tui.console.content.paragraphs import TextBlock
from receipt_tui.console.widgets.canvas import Invoked
from receipt_tui.console.widgets.text_view import TextView

PANES = ("evidence", "boundaries", "rollback")
_TABS = [f" {number} {name.capitalize()} " for number, name in enumerate(PANES, 1)]
_TITLE_INDENT = 3
_FRAME_COLUMNS, _FRAME_LINES = 4, 2


class Panes(Widget):
    def __init__(self, width: int) -> None:
        self.views = [TextView(id=name, classes="pane") for name in PANES]
        super().__init__(*self.views, id="panes")
        self.index = 0
        """The pane that has the keys, or would get them."""
        self.entered = self.zoomed = False
        self._chosen = False
        """Whether the operator has turned to a tab without going into it. That tab then stays."""
        self._wide = width >= WIDE
        self._arrange_views()

    @property
    def current(self) -> TextView:
        return self.views[self.index]

    @property
    def tabbed(self) -> bool:
        return self.zoomed or not self._wide

    def show(self, blocks: Sequence[TextBlock], keep_place: bool = False) -> None:
        for view, block in zip(self.views, blocks, strict=True):
            view.show(block, keep_place)

    def lines_needed(self, width: int, most: int) -> int:
        """For the tallest pane, with its frame."""
        inner = (width // len(PANES) if width >= WIDE else width) - _FRAME_COLUMNS
        return max(view.block.height(inner, most) for view in self.views) + _FRAME_LINES

    def suggest(self, name: str) -> None:
        if not (self.entered or self._chosen or PANES[self.index] == name):
            self.index = PANES.index(name)
            self._arrange_views()

    def select(self, index: int, entered: bool, zoomed: bool = False) -> None:
        self._chosen = not (entered or self.entered) and index % len(PANES) != self.index
        self.index, self.entered, self.zoomed = index % len(PANES), entered, zoomed
        self._arrange_views()

    def on_resize(self, event: events.Resize) -> None:
        if self._wide != (event.size.width >= WIDE):
            self._wide = not self._wide
            self._arrange_views()

    def on_click(self, event: events.Click) -> None:
        if event.widget not in self.views:
            return
        index = self.views.index(event.widget)
        if self.tabbed and event.screen_y == self.region.y:
            column = event.screen_x - self.region.x - _TITLE_INDENT
            edges = [len("".join(_TABS[: number + 1])) for number in range(len(_TABS))]
            index = next((number for number, edge in enumerate(edges) if column < edge), index)
        elif event.widget.content_region.contains_point(event.screen_offset):
            self.views[index].point_at(event.screen_y - event.widget.content_region.y)
        self.post_message(
            Invoked("open" if event.chain == 2 and event.screen_y > self.region.y else PANES[index])
        )

    def _arrange_views(self) -> None:
        for index, view in enumerate(self.views):
            view.has_cursor = self.entered and index == self.index
            view.set_class(view.has_cursor, "active")
            view.display = index == self.index or not self.tabbed
            tabs = ((tab, "reverse" if number == index else "not bold") for number, tab in enumerate(_TABS))
            view.border_title = Content.assemble(*tabs) if self.tabbed else Content(_TABS[index].strip())
            view.redraw()
