"""Locks by which processes take turns at a file. They are separate from the ledger's, so they stall no gate."""

import fcntl
import os
import time
from collections.abc import Iterator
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
    with writing(lock):
        mode = shared_mode(lock.parent)
        descriptor = os.open(lock, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, mode)
    try:
        with suppress(PermissionError):  # Only the file's owner may set its mode, and did so on making it.
            os.fchmod(descriptor, mode)
        ends = time.monotonic() + seconds
        while not _took(descriptor):
            if time.monotonic() >= ends:
                raise held_lock(lock, seconds)
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def _took(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def lock_for(home: Path, path: Path) -> Path:
    """The lock to hold while changing `path`. It is in the home, where an agent can't take it."""
    # Files share 256 locks, so that the folder doesn't grow with the inbox.
    return home_folder(home, "locks") / f"{sha256_of(os.fsencode(path))[:2]}.lock"
