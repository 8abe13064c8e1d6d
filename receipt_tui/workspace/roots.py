"""The folders in which the operator allows a look. A receipt names the paths, so none may lead out."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import cause_of, open_folder, open_regular
from receipt_tui.storage.hooked_projects import hooked_projects

_LONGEST_PATH = 4096


def root_folders(configured: Sequence[Path], home: Path) -> list[Path]:
    """Those in the settings, and each project that has our hook."""
    return [*configured, *hooked_projects(home)]


class Roots:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = [Path(os.path.realpath(folder)) for folder in folders]

    def confine(self, path: Path) -> Path:
        """Where `path` really leads. Raises `Unreadable` when that is outside, whether or not it exists."""
        if len(str(path)) > _LONGEST_PATH or not str(path).isprintable():
            raise Unreadable("it is not a usable path")
        real = Path(os.path.realpath(path))
        self.root_of(real)
        return real

    def root_of(self, real: Path) -> Path:
        holders = [folder for folder in self.folders if real.is_relative_to(folder)]
        if not holders:
            raise Unreadable(
                "it lies outside the roots (those in config.toml, and projects with our hook), or links out of them"
            )
        return min(holders)

    def exists(self, path: Path) -> bool:
        try:
            self.confine(path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError as error:
            raise Unreadable(cause_of(error)) from None
        return True

    @contextmanager
    def open(self, path: Path) -> Iterator[int]:
        """A regular file. A link that is swapped in after the check is not followed."""
        real = self.confine(path)
        try:
            with (
                open_folder(real, self.root_of(real)) as folder,
                open_regular(folder, real.name, os.O_RDONLY) as descriptor,
            ):
                yield descriptor
        except OSError as error:
            raise Unreadable(f"{real.name}: {cause_of(error)}") from None


ANYWHERE = Roots([Path("/")])
"""For the gate, which looks at the project that it works in, on the agent's own machine."""
