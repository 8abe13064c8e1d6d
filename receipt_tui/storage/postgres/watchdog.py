"""Hangs up on a statement that gets no answer. A server's own timeouts can't help when it is the one that hangs."""

import os
import socket
import threading
import time
from contextlib import suppress
from functools import cache

_LOOK_SECONDS = 1.0
_running: set["Deadline"] = set()
_hanging_up = threading.Lock()


class Deadline:
    """A context manager. One thread serves them all, since a timer for each statement would cost more than it."""

    def __init__(self, descriptor: int, seconds: float) -> None:
        self._descriptor, self._ends = descriptor, time.monotonic() + seconds
        self.ran_out = False

    def __enter__(self) -> None:
        _start_watching(os.getpid())
        _running.add(self)

    def __exit__(self, *_: object) -> None:
        with _hanging_up:
            _running.discard(self)

    def enforce(self) -> None:
        if time.monotonic() > self._ends and not self.ran_out:
            with _hanging_up, suppress(OSError):
                if self in _running:
                    self.ran_out = True
                    with socket.socket(fileno=os.dup(self._descriptor)) as line:
                        line.shutdown(socket.SHUT_RDWR)


@cache
def _start_watching(process: int) -> None:
    """Once for each process: a forked one has no threads."""
    threading.Thread(target=_watch, name="database watchdog", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(_LOOK_SECONDS)
        for deadline in _running.copy():
            deadline.enforce()


# A forked process shares its parent's sockets, and must not hang up on them.
os.register_at_fork(after_in_child=_running.clear)
