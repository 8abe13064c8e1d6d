"""Help, the palette and the theme."""

from receipt_tui.console.actions import ACTIONS
from receipt_tui.console.app import ConsoleApp
from receipt_tui.console.content.help import help_entries
from receipt_tui.console.forms.prompts import Option, Picker
from receipt_tui.console.pages.base import Page
from receipt_tui.console.pages.text import TextPage
from receipt_tui.console.themes import COLOURLESS


async def help(app: ConsoleApp) -> None:
    await app.push_screen(TextPage("Help", "keys and symbols", lambda: help_entries(app.keymap)))


async def palette(app: ConsoleApp) -> None:
    page = app.screen
    assert isinstance(page, Page)
    options = [
        Option(
            name, name.replace("_", " "), action.help, " ".join(app.keymap.keys_of(name)), page.why_not(name)
        )
        for name, action in ACTIONS.items()
        if name != "palette"
    ]
    await app.ask(Picker("Actions", options), page.invoke)


async def theme(app: ConsoleApp) -> None:
    if app.theme == COLOURLESS:
        app.screen_in_front.tell("NO_COLOR is set, so the terminal's own colours are used")
    else:
        app.theme = "light" if app.theme == "dark" else "dark"
