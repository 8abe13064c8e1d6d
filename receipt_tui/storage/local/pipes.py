"""Wake-ups on one machine: each process that waits has a named pipe in the home.

A pipe without a reader can't be opened for writing, which also tells that a waiting agent has died.
"""

import errno
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from receipt_tui.storage.files import writing
from receipt_tui.storage.home import home_folder, shared_mode

_FOLDER = "wake-ups"
_EVERY_RECEIPT = "all"


class PipeListener:
    def __init__(self, path: Path | None = None) -> None:
        """Without a path, only its own `wake` wakes it."""
        self._path = path
        self.on_close: Callable[[], None] = lambda: None
        if path is None:
            self._reader, self._writer = os.pipe()
            os.set_blocking(self._reader, False)
            os.set_blocking(self._writer, False)
            return
        # It has another name until it has a reader, or it would be cleared away as dead.
        draft = path.with_name(f".{path.name}")
        with writing(path):
            os.mkfifo(draft)
            draft.chmod(shared_mode(path.parent))
            self._reader = os.open(draft, os.O_RDONLY | os.O_NONBLOCK)
            self._writer = os.open(draft, os.O_WRONLY | os.O_NONBLOCK)
            draft.rename(path)

    def fileno(self) -> int:
        return self._reader

    def wait(self, seconds: float) -> None:
        import select  # A hook that lets its call through never waits.

        poller = select.poll()
        poller.register(self._reader, select.POLLIN)
        poller.poll(max(0, seconds) * 1000)
        self.clear()

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._reader, 65_536)

    def wake(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, b".")

    def close(self) -> None:
        self.on_close()
        if self._path:
            self._path.unlink(missing_ok=True)
        os.close(self._reader)
        os.close(self._writer)


class PipeWakeUps:
    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, home / _FOLDER

    def listen(self, digest: str | None, name: str) -> PipeListener:
        return PipeListener(home_folder(self._home, _FOLDER) / f"{digest or _EVERY_RECEIPT}.{name}")

    def wake(self, digest: str) -> None:
        for name in self._names():
            if name.partition(".")[0] in (_EVERY_RECEIPT, digest):
                _reach(self._folder / name, b".")

    def is_listening(self, digest: str, name: str) -> bool:
        return _reach(self._folder / f"{digest}.{name}", b"")

    def listeners(self) -> Counter[str]:
        return Counter(name.partition(".")[0] for name in self._names() if _reach(self._folder / name, b""))

    def _names(self) -> list[str]:
        with suppress(OSError):
            return [name for name in os.listdir(self._folder) if not name.startswith(".")]
        return []


def _reach(path: Path, message: bytes) -> bool:
    """Whether the pipe has a reader. One that has none is removed."""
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
