"""The registry of actions, as the help page."""

from collections.abc import Iterator

from receipt_tui.console.actions import GROUPS, Keymap
from receipt_tui.console.content.paragraphs import Paragraph, section

FORM_KEYS = {
    "tab, ↑ ↓": "Another field",
    "space, ← →": "Change a tick or a choice",
    "pgdn pgup": "Scroll what the form is about",
    "enter": "On to what is still unread or missing, then to the button; on the button, code or reason, sign",
    "ctrl+o": "Show the terms of an approval that are seldom needed",
    "ctrl+e": "Change the held command that you are about to approve",
    "esc": "Cancel",
}
_SYMBOLS = [
    Paragraph("✓ ✗ ? –".ljust(12), "A check passed, failed, is unclear or was skipped"),
    Paragraph("‼ ✗ ! ·".ljust(12), "A problem: an act beyond its approval, a fault, a doubt, advice"),
    Paragraph("↳".ljust(12), "A real line break in a command; a line without it is only folded"),
    Paragraph("plain".ljust(12), "What the agent claims"),
    Paragraph("italic".ljust(12), "What receipt-tui worked out or recorded", "found", "found"),
]


def help_text(keymap: Keymap) -> Iterator[Paragraph]:
    for group, actions in GROUPS.items():
        keys = ((" ".join(keymap.keys_of(action.name)), action.help) for action in actions)
        yield from section(group, (_key_paragraph(*each) for each in keys), "strong")
    yield from section("In a form", (_key_paragraph(*each) for each in FORM_KEYS.items()), "strong")
    yield from section("Symbols", _SYMBOLS, "strong")


def _key_paragraph(keys: str, does: str) -> Paragraph:
    return Paragraph(keys.ljust(12), does, "accent strong")
