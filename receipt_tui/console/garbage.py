"""When memory is freed. Only our own programs call this, never a library user's process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 50_000
_ONCE_LOADED = 10_000, 2, 2
_MORE_THAN_A_SHORT_COMMAND_MAKES = 200_000
_M_MMAP_THRESHOLD, _LARGE_BLOCK = -3, 2**18


def pause() -> None:
    """Imports make almost no garbage, and looking for it would take a twelfth of the console's start."""
    gc.set_threshold(0)


def exempt_survivors() -> None:
    """Keeps later collections from walking what is alive now, such as all the rows, in the middle of a key.

    They are cheap from then on, so they come more often, and a console that stays open doesn't grow.
    """
    if gc.get_threshold()[0] == _RARELY:
        gc.freeze()
        gc.set_threshold(*_ONCE_LOADED)


def collect_rarely() -> None:
    """At Python's own rate, loading 100,000 rows would take twice as long."""
    gc.freeze()
    gc.set_threshold(_RARELY)


@contextmanager
def for_a_command() -> Iterator[None]:
    """Collections on the way, and the last ones as Python exits, would take a sixth of a short command's time."""
    gc.set_threshold(_MORE_THAN_A_SHORT_COMMAND_MAKES)
    try:
        yield
    finally:
        gc.freeze()


def give_back_large_blocks() -> None:
    """glibc would keep what a scan of 100,000 files has freed, which is a twelfth of the console's memory."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
