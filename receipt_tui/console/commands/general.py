"""Help, the palette and the theme."""

from receipt_tui.console.actions import ACTIONS
from receipt_tui.console.content.help import help_text
from receipt_tui.console.forms.prompts import Option, Picker
from receipt_tui.console.pages.base import Page
from receipt_tui.console.pages.text import TextPage
from receipt_tui.console.themes import COLOURLESS


async def show_help(page: Page) -> None:
    await page.app.push_screen(TextPage("Help", "keys and symbols", lambda: help_text(page.console.keymap)))


async def palette(page: Page) -> None:
    options = [
        Option(
            name,
            name.replace("_", " "),
            action.help,
            " ".join(page.console.keymap.keys_of(name)),
            page.why_not(name),
        )
        for name, action in ACTIONS.items()
        if name != "palette"
    ]
    await page.console.ask(Picker("Actions", options), page.action_invoke)


async def theme(page: Page) -> None:
    if page.console.theme == COLOURLESS:
        page.tell("NO_COLOR is set, so the terminal's own colours are used")
    else:
        page.console.theme = "light" if page.console.theme == "dark" else "dark"


def suspend(page: Page) -> None:
    page.console.suspend_job()
