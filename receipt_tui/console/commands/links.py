"""Opening and copying the web links in a receipt."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import partial

from receipt_tui.console.forms.prompts import Option, Picker
from receipt_tui.console.pages.triage import Triage

# Only the web, since other schemes start programs. Only ASCII, so that what is shown is what opens.
_LINK = re.compile(r"https?://[\w\-.~:/?#@!$&()*+,;=%]{1,2000}", re.ASCII)
_MOST_LINKS = 200


async def open_link(triage: Triage) -> None:
    """The operator always sees the address first, since an agent wrote it."""
    await _pick(triage, "Open a link", _open)


async def copy_link(triage: Triage) -> None:
    await _pick(triage, "Copy a link", _copy)


def links_in(text: str) -> list[str]:
    links = (_trimmed(match[0]) for match in _LINK.finditer(text.replace("\\/", "/")))
    return list(dict.fromkeys(links))[:_MOST_LINKS]


async def _pick(triage: Triage, heading: str, use: Callable[[Triage, str], None]) -> None:
    case, paragraph = triage.selection.case, triage.panes.current.current
    at_cursor = paragraph.text if paragraph else ""
    if links := links_in(f"{at_cursor}\n{(case.board and case.board.url) or ''}\n{case.raw}"):
        await triage.console.ask(
            Picker(heading, [Option(link, link) for link in links]), partial(use, triage)
        )
    else:
        triage.tell("It has no web link")


def _trimmed(link: str) -> str:
    """Without the punctuation of the sentence, or the bracket of the Markdown link, around it."""
    depth = 0
    for at, character in enumerate(link):
        if (depth := depth + (character == "(") - (character == ")")) < 0:
            link = link[:at]
            break
    return link.rstrip(".,;:!?*")


def _open(triage: Triage, link: str) -> None:
    if sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        # In a session of its own, so that no browser can take over this terminal.
        command, nowhere = [sys.executable, "-I", "-m", "webbrowser", "-t", link], subprocess.DEVNULL
        opener = subprocess.Popen(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
        threading.Thread(target=opener.wait, daemon=True).start()
        triage.tell(f"✓ Sent to the browser: {link}", "good")
    else:
        triage.console.copy_to_clipboard(link)
        triage.tell("There is no browser here, so the link went to the terminal's clipboard", "accent")


def _copy(triage: Triage, link: str) -> None:
    triage.console.copy_to_clipboard(link)
    triage.tell("✓ Sent the link to the terminal's clipboard", "good")
