"""Everything that a command prints goes through here, so that receipt text stays text."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from receipt_tui.text.secrets import masked_values
from receipt_tui.text.visible import one_line

_REMEMBERED_LINES = 1_000
_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1


def emit(*lines: str) -> None:
    """Results, a line each, on standard output."""
    emit_all(lines)


def emit_all(lines: Iterable[str]) -> None:
    shown = lru_cache(_REMEMBERED_LINES)(one_line)  # A long report repeats its lines.
    sys.stdout.writelines(f"{shown(line)}\n" for line in lines)


def say(*lines: str) -> None:
    """Messages, a line each, on standard error."""
    sys.stdout.flush()
    sys.stderr.writelines(f"{one_line(line)}\n" for line in lines)


def emit_json(value: Any) -> None:
    """ASCII only: JSON's own escapes keep control and bidirectional characters off the terminal."""
    print(json.dumps(masked_values(value), indent=2 if sys.stdout.isatty() else None))


def width_of(text: str) -> int:
    """In terminal cells, of which a Chinese character or an emoji takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fit(text: str, width: int) -> str:
    """One line of exactly that many terminal cells."""
    text = text and one_line(text)
    if (room := width - width_of(text)) >= 0:
        return text + " " * room
    if text[:width].isascii():
        return f"{text[: width - 1]}…"
    from rich.cells import set_cell_size

    return f"{set_cell_size(text[: 2 * width], width - 1)}…"  # It measures all that it is given.


def short_path(path: object) -> str:
    """Relative where it lies under the working directory."""
    return str(path).removeprefix(os.getcwd().rstrip(os.sep) + os.sep)


@contextmanager
def progress(doing: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`, which draws on a terminal once the work has taken a moment."""
    next_draw, drawn = time.monotonic() + _QUIET_SECONDS, False

    def report(done: int, total: int) -> None:
        nonlocal next_draw, drawn
        if time.monotonic() > next_draw and sys.stderr.isatty():
            of_total = f" of {total:,}" if total else ""
            print(f"\r{doing} {done:,}{of_total}\x1b[K", end="", file=sys.stderr, flush=True)
            drawn, next_draw = True, time.monotonic() + _REDRAW_SECONDS

    try:
        yield report
    finally:
        if drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
