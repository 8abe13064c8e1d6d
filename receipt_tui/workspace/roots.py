"""The folders in which the operator allows a look. A receipt names the paths, so none may lead out."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import cause_of, open_file, open_regular
from receipt_tui.storage.hooked_projects import hooked_projects

_LONGEST_PATH = 4096


def root_folders(configured: Sequence[Path], home: Path) -> list[Path]:
    """Those in the settings, and each project that has our hook."""
    return [*configured, *hooked_projects(home)]


class Roots:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = [Path(os.path.realpath(folder)) for folder in folders]

    def confine(self, path: str | Path) -> Path:
        """Where `path` really leads. Raises `Unreadable` when that is outside, whether or not it exists."""
        real = Path(os.path.realpath(_usable(path)))
        self.root_of(real)
        return real

    def root_of(self, real: Path) -> Path:
        holders = [folder for folder in self.folders if real.is_relative_to(folder)]
        if not holders:
            raise Unreadable(
                "it lies outside the roots (those in config.toml, and projects with our hook), or links out of them"
            )
        return min(holders)

    def exists(self, path: str | Path) -> bool:
        try:
            self._status(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError as error:
            raise Unreadable(cause_of(error)) from None
        return True

    @contextmanager
    def open(self, path: str | Path) -> Iterator[int]:
        """A regular file."""
        try:
            with self._opened(path) as descriptor:
                yield descriptor
        except OSError as error:
            raise Unreadable(f"{Path(path).name}: {cause_of(error)}") from None

    def _status(self, path: str | Path) -> os.stat_result:
        return self.confine(path).lstat()

    def _opened(self, path: str | Path) -> AbstractContextManager[int]:
        """A link that is swapped in after the path was resolved is not followed."""
        return open_file(real := self.confine(path), self.root_of(real), os.O_RDONLY)


class _Anywhere(Roots):
    """No link can lead out of these roots, so the system may follow them."""

    def root_of(self, real: Path) -> Path:
        return self.folders[0]

    def _status(self, path: str | Path) -> os.stat_result:
        return os.stat(_usable(path))

    def _opened(self, path: str | Path) -> AbstractContextManager[int]:
        return open_regular(None, _usable(path), os.O_RDONLY, follow_link=True)


def _usable(path: str | Path) -> str:
    if len(spelled := str(path)) > _LONGEST_PATH or not spelled.isprintable():
        raise Unreadable("it is not a usable path")
    return spelled


ANYWHERE = _Anywhere([Path("/")])
"""For the gate, which looks at the project that it works in, on the agent's own machine."""
