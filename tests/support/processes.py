"""The installed command, as a real process."""

import os
import subprocess
import sys
import time
from pathlib import Path

# scripts/check-package names a copy that is installed elsewhere.
PROGRAM = os.environ.get("TESTED_PROGRAM") or str(Path(sys.executable).with_name("receipt-tui"))


def run(*arguments, **options):
    """Detached from the terminal, so that a passphrase prompt can't reach whoever runs the tests."""
    options.setdefault("input", "")
    command = [PROGRAM, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, start_new_session=True, **options
    )


def start(*arguments, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([PROGRAM, *map(str, arguments)], text=True, **{**pipes, **options})


def until(condition, seconds=30):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value
