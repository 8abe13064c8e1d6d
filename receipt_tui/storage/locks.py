"""Locks by which processes take turns at a file. They are separate from the ledger's, so they stall no gate."""

import fcntl
import os
import time
from _thread import allocate_lock  # It is `threading.Lock`, and a hook needs nothing else from that module.
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from receipt_tui.errors import Busy
from receipt_tui.storage.files import writing
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.text.hashing import sha256_of

LOCK_SECONDS = 30


def held_lock(lock: Path, seconds: float) -> Busy:
    return Busy(
        f"another process has held the lock on {lock} for over {seconds:g} s. "
        f"`lslocks | grep 'WRITE.*{lock.name}'` or `lsof {lock}` shows which; resume or end it"
    )


@contextmanager
def locked(lock: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Raises `Busy` when another process keeps the lock for that long."""
    # filelock takes as long to import as a whole hook call, so this uses the system call itself.
    descriptor = _opened(lock, os.O_RDONLY)
    try:
        _wait_for(lambda: _took(fcntl.flock, descriptor), lock, seconds)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def turn_at(home: Path, path: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """As `locked`, for changing `path`. Its lock is one byte of a file in the home, where an agent can't take it."""
    lock, byte = home_folder(home) / "files.lock", int(sha256_of(os.fsencode(path))[:12], 16)
    _wait_for(lambda: _BYTES.take(lock, byte), lock, seconds)
    try:
        yield
    finally:
        _BYTES.release(lock, byte)


class _LockedBytes:
    """Those of this process. The system doesn't tell its threads apart, and any `close` would free them all."""

    def __init__(self) -> None:
        self._start_empty()
        os.register_at_fork(after_in_child=self._start_empty)  # A child inherits no locks.

    def _start_empty(self) -> None:
        self._changing = allocate_lock()
        self._files: dict[Path, tuple[int, set[int]]] = {}
        """A descriptor of each file, and its bytes that are locked."""

    def take(self, lock: Path, byte: int) -> bool:
        with self._changing:
            descriptor, held = self._files.get(lock) or (_opened(lock, os.O_RDWR), set())
            if byte not in held and _took(fcntl.lockf, descriptor, 1, byte):
                self._files[lock] = descriptor, held | {byte}
                return True
            if not held:
                os.close(descriptor)
            return False

    def release(self, lock: Path, byte: int) -> None:
        with self._changing:
            descriptor, held = self._files.pop(lock)
            if others := held - {byte}:
                self._files[lock] = descriptor, others
                fcntl.lockf(descriptor, fcntl.LOCK_UN, 1, byte)
            else:
                os.close(descriptor)


_BYTES = _LockedBytes()


def _opened(lock: Path, access: int) -> int:
    with writing(lock):
        mode = shared_mode(lock.parent)
        descriptor = os.open(lock, access | os.O_CREAT | os.O_NOFOLLOW, mode)
    with suppress(PermissionError):  # Only the file's owner may set its mode, and did so on making it.
        os.fchmod(descriptor, mode)
    return descriptor


def _wait_for(take: Callable[[], bool], lock: Path, seconds: float) -> None:
    ends = time.monotonic() + seconds
    while not take():
        if time.monotonic() >= ends:
            raise held_lock(lock, seconds)
        time.sleep(0.005)


def _took(system_call: Callable[..., object], descriptor: int, *part: int) -> bool:
    try:
        system_call(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, *part)
    except (BlockingIOError, PermissionError):  # Systems differ in which of the two says that it is taken.
        return False
    return True
