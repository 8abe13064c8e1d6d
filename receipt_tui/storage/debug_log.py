"""Where a bug's traceback goes."""

import os
import traceback
from pathlib import Path

from receipt_tui.errors import ReceiptError
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.storage.settings import default_home, path_named
from receipt_tui.text.durations import utc_now

_MOST_BYTES = 1_000_000


def log_bug(error: BaseException, home: Path | None) -> str:
    """Writes the traceback to the debug log of that home or the default one, and returns what to tell the user.

    The error's message and the variables are left out, since they can hold receipts and keys.
    """
    kind, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    try:
        log = home_folder(path_named(home or default_home(), "the home")) / "debug.log"
        if log.exists() and log.stat().st_size > _MOST_BYTES:
            log.replace(log.with_suffix(".log.1"))
        with open(log, "a", encoding="utf-8", errors="backslashreplace", opener=_private) as stream:
            stream.write(f"{utc_now():%Y-%m-%d %H:%M:%S} UTC {kind}\n{frames}\n")
    except (OSError, ReceiptError):
        return f"an internal error ({kind}). Please report it, with these lines:\n{frames}"
    return f"an internal error ({kind}). Please report it, with the end of {log}"


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, shared_mode(Path(path).parent))
