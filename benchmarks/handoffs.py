"""First indexing of real handoffs, which are far longer than the generated ones. They are not part of the project."""

import shutil
import sys
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks import release
from benchmarks.figures import PROGRAM, Figure, command_timer, side_by_side
from benchmarks.inboxes import Sandbox

HANDOFFS = Path(__file__).resolve().parents[2] / "shared" / "triage" / "files"
_MOST_FILES = 10_000


def first_indexing(
    new: Callable[[], Sandbox], released: Callable[[], Path], sizes: list[int]
) -> Iterator[Figure]:
    if not HANDOFFS.is_dir():
        print(f"Skipping the real handoffs: there is no {HANDOFFS}", file=sys.stderr)
        return
    for size in sorted({min(max(size, 1_000), _MOST_FILES) for size in sizes}):
        box = new()
        _copy_handoffs(box.inbox, size)
        timers = (_first_list(program, box) for program in (PROGRAM, str(released())))
        times = side_by_side(3, *timers)
        yield Figure(f"The first `list`, {size:,} real handoffs", *times, release.NAME, 1 / 1.5)
        shutil.rmtree(box.folder)


def _copy_handoffs(inbox: Path, count: int) -> None:
    """Blank lines make each copy's bytes differ, so that none can be known by its digest."""
    originals = sorted(HANDOFFS.iterdir())
    for number, original in enumerate(islice(cycle(originals), count)):
        copy = number // len(originals)
        folder = inbox / str(copy)
        folder.mkdir(exist_ok=True)
        (folder / original.name).write_bytes(original.read_bytes() + b"\n" * copy)


def _first_list(program: str, box: Sandbox) -> Callable[[], float]:
    home = box.folder / "empty-home"
    timer = command_timer([program, "list"], box.environment | {"RECEIPT_TUI_HOME": str(home)})

    def from_nothing() -> float:
        shutil.rmtree(home, ignore_errors=True)
        return timer()

    return from_nothing
