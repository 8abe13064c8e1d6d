"""Named pipes in the home directory, by which a decision wakes those who wait for it.

A pipe without a reader can't be opened for writing, which also tells that a waiting agent has died.
"""

import errno
import os
import select
from collections import Counter
from contextlib import suppress
from pathlib import Path

from receipt_tui.storage.files import writing
from receipt_tui.storage.home import home_folder, shared_mode

EVERYTHING = "all"


class Bell:
    def __init__(self, home: Path | None, topic: str, name: str) -> None:
        """Rung for the digest `topic`, or for `EVERYTHING`. Without a home, only `poke` rings it."""
        self._path = None
        if home is None:
            self._reader, self._writer = os.pipe()
            os.set_blocking(self._reader, False)
            os.set_blocking(self._writer, False)
            return
        folder = home_folder(home, "bells")
        self._path = folder / f"{topic}.{name}"
        # Under another name until it has a reader, or it would be cleared away as dead.
        draft = folder / f".{name}"
        with writing(self._path):
            os.mkfifo(draft)
            draft.chmod(shared_mode(folder))
            self._reader = os.open(draft, os.O_RDONLY | os.O_NONBLOCK)
            self._writer = os.open(draft, os.O_WRONLY | os.O_NONBLOCK)
            draft.rename(self._path)

    def fileno(self) -> int:
        return self._reader

    def wait(self, seconds: float) -> None:
        poller = select.poll()
        poller.register(self._reader, select.POLLIN)
        poller.poll(max(0, seconds) * 1000)
        self.clear()

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._reader, 65_536)

    def poke(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, b".")

    def close(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
        os.close(self._reader)
        os.close(self._writer)


def ring(home: Path, topics: set[str]) -> None:
    """Best effort: whoever waits also looks at the ledger every second."""
    with suppress(OSError):
        for name in os.listdir(home / "bells"):
            if name.partition(".")[0] in (EVERYTHING, *topics):
                _reach(home / "bells" / name, b".")


def is_listening(home: Path, topic: str, name: str) -> bool:
    return _reach(home / "bells" / f"{topic}.{name}", b"")


def listeners(home: Path) -> Counter[str]:
    """How many live processes wait for each topic."""
    with suppress(OSError):
        names = [name for name in os.listdir(home / "bells") if not name.startswith(".")]
        return Counter(name.partition(".")[0] for name in names if _reach(home / "bells" / name, b""))
    return Counter()


def _reach(path: Path, message: bytes) -> bool:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except OSError as error:
        if error.errno == errno.ENXIO:
            with suppress(OSError):
                path.unlink()
        return error.errno not in (errno.ENXIO, errno.ENOENT)
    with suppress(OSError):
        os.write(descriptor, message)
    os.close(descriptor)
    return True
