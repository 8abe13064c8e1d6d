"""The projects in which `hook --install` has been run, as a file each in the home."""

import os
from contextlib import suppress
from pathlib import Path

from receipt_tui.storage.files import replace_file
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.text.hashing import sha256_of

_FOLDER = "hooked"


def hooked_projects(home: Path) -> list[Path]:
    projects = set()
    for file in (home / _FOLDER).glob("[!.]*"):
        with suppress(OSError):
            projects.add(Path(os.fsdecode(file.read_bytes())))
    return sorted(project for project in projects if project.is_absolute())


def remember_project(home: Path, host: str, project: Path, anew: bool) -> None:
    if anew or installed_at(home, host, project) is None:
        mode = shared_mode(home_folder(home, _FOLDER))
        replace_file(_file(home, host, project), os.fsencode(project), mode=mode)


def forget_project(home: Path, host: str, project: Path) -> None:
    _file(home, host, project).unlink(missing_ok=True)


def installed_at(home: Path, host: str, project: Path) -> float | None:
    """When the hook's entries for that project were last changed."""
    try:
        return _file(home, host, project).stat().st_mtime
    except FileNotFoundError:
        return None


def _file(home: Path, host: str, project: Path) -> Path:
    return home / _FOLDER / f"{host}-{sha256_of(os.fsencode(project))[:16]}"
