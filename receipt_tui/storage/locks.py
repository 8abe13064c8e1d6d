"""Locks by which processes take turns at a file. They are separate from the ledger's, so they stall no gate."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from receipt_tui.errors import Busy
from receipt_tui.storage.files import writing
from receipt_tui.storage.home import home_folder, shared_mode

LOCK_SECONDS = 30


def held_lock(lock: Path, seconds: float) -> Busy:
    return Busy(
        f"another process has held the lock on {lock} for over {seconds:g} s. "
        f"`lslocks | grep 'WRITE.*{lock.name}'` or `lsof {lock}` shows which; resume or end it"
    )


@contextmanager
def locked(lock: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    """Raises `Busy` when another process keeps the lock for that long."""
    from filelock import FileLock, Timeout

    file_lock = FileLock(lock, mode=shared_mode(lock.parent))
    with writing(lock):
        try:
            file_lock.acquire(seconds, poll_interval=0.005)
        except Timeout:
            raise held_lock(lock, seconds) from None
    try:
        yield
    finally:
        file_lock.release()


def lock_for(home: Path, path: Path) -> Path:
    """The lock to hold while changing `path`. It is in the home, where an agent can't take it."""
    # Files share 256 locks, so that the folder doesn't grow with the inbox.
    return home_folder(home, "locks") / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:2]}.lock"
