"""Moving the cursor, and moving between the panes."""

from receipt_tui.console.pages.base import Page
from receipt_tui.console.pages.triage import Triage
from receipt_tui.console.widgets.pane_views import PANES


def scroll(page: Page, movement: str) -> None:
    page.scroller.navigate(movement)


def step_receipt(triage: Triage, step: int) -> None:
    triage.queue.move(step)


def cycle_panes(triage: Triage, step: int) -> None:
    panes = triage.panes
    index = panes.index + step if panes.entered else 0 if step > 0 else len(PANES) - 1
    triage.enter_pane(index, panes.zoomed or 0 <= index < len(PANES), panes.zoomed)


def sideways(triage: Triage, step: int) -> None:
    panes = triage.panes
    index = panes.index + (step if panes.tabbed or panes.entered else 0)
    triage.enter_pane(index, panes.entered or not panes.tabbed, panes.zoomed)


def to_pane(triage: Triage, index: int) -> None:
    triage.enter_pane(index, zoomed=triage.panes.zoomed)


def zoom(triage: Triage) -> None:
    if triage.panes.entered:
        triage.enter_pane(triage.panes.index, zoomed=not triage.panes.zoomed)
    else:
        triage.zoom_queue(triage.panes.display)


def back(page: Page) -> None:
    page.go_back()


def leave(page: Page) -> None:
    page.console.leave() if isinstance(page, Triage) else page.go_back()
