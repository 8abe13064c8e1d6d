"""Access in the home directory: private by default, and as open as the directory when a team shares it."""

from contextlib import suppress
from pathlib import Path

from receipt_tui.storage.files import writing


def home_folder(home: Path, *names: str) -> Path:
    """The folder, made if it is missing."""
    if (folder := home.joinpath(*names)).is_dir():
        return folder
    folder = home
    with writing(home.joinpath(*names)):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in names:
            folder /= name
            with suppress(FileExistsError):
                folder.mkdir()
                folder.chmod(home.stat().st_mode & 0o2770)
    return folder


def shared_mode(folder: Path) -> int:
    """The mode for a new file there, whatever this person's umask."""
    return folder.stat().st_mode & 0o660
