"""Opening the console. The inbox is already being read while Textual loads."""

import os
import sys
from typing import TYPE_CHECKING

from receipt_tui.console import garbage
from receipt_tui.console.first_screen import prefetch
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.review.operators import Signer


def open_console(store: Store, signer: "Signer | None" = None) -> None:
    """Runs until the operator quits. With a `signer`, no passphrase is asked for."""
    _tune_for_latency()
    # Input methods and keyboard layouts work in every terminal as long as it is asked for plain text.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    # The console scrolls by lines, so the mouse is wanted in cells and not in pixels.
    os.environ["TEXTUAL_SMOOTH_SCROLL"] = "0"
    # Whoever has a signer has opened the ledger, and may have started threads.
    first = None if signer else prefetch(store)
    if not first or first.is_huge:
        garbage.give_back_large_blocks()
    from receipt_tui.console.actions import Keymap
    from receipt_tui.console.feed import Feed

    keymap = Keymap(store.settings.keys, store.home / "config.toml")
    with Feed(store, first) as feed:
        from receipt_tui.console.app import ConsoleApp

        app = ConsoleApp(store, feed, keymap, signer)
        garbage.collect_rarely()
        app.run()
    if app.crash:
        raise app.crash
    if app.return_code:
        sys.exit(app.return_code)


def _tune_for_latency() -> None:
    # Textual reads these on import. At its own 60 frames a second, a key would wait 8 ms for its frame.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    os.environ.setdefault("TEXTUAL_ANIMATIONS", "none")
    os.environ.setdefault("ESCDELAY", "40")
    # Otherwise pydantic would look through every installed package before the first receipt is read.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # A thread that indexes or filters must hand the interpreter back promptly.
    sys.setswitchinterval(0.0005)
    garbage.pause()
