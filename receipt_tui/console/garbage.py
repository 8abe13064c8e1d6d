"""When memory is freed. Only our own programs call this, never a library user's process."""

import gc

_RARELY = 50_000
_M_MMAP_THRESHOLD, _LARGE_BLOCK = -3, 2**18


def pause() -> None:
    """Imports make almost no garbage, and looking for it would take a twelfth of the console's start."""
    gc.set_threshold(0)


def exempt_survivors() -> None:
    """Keeps later collections from walking what is alive now, such as all the rows, in the middle of a key."""
    if gc.get_threshold()[0] == _RARELY:
        gc.freeze()


def collect_rarely() -> None:
    """At Python's own rate, loading 100,000 rows would take twice as long."""
    gc.freeze()
    gc.set_threshold(_RARELY)


def give_back_large_blocks() -> None:
    """glibc would keep what a scan of 100,000 files has freed, which is a twelfth of the console's memory."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
