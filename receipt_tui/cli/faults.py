"""How an error ends the program: with a message and an exit status."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from receipt_tui.errors import ReceiptError, Refused, TimedOut


@contextmanager
def errors_explained() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when the reader of a pipe has gone.
    except (ReceiptError, OSError) as error:
        from receipt_tui.cli.output import say

        say(f"receipt-tui: {error}")
        sys.exit(3 if isinstance(error, TimedOut) else 1 if isinstance(error, Refused) else 2)


@contextmanager
def bugs_logged(home: Path | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        from receipt_tui.storage.debug_log import log_bug

        print(f"receipt-tui stopped on {log_bug(error, home)}", file=sys.stderr)
        sys.exit(os.EX_SOFTWARE)
