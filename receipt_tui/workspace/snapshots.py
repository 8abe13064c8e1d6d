"""What a repository was like when a turn began, kept in a folder of ours."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.workspace.repository import open_repository, work_tree_of
from receipt_tui.workspace.work_state import Version, Versions, uncommitted_versions, versions_on_disk

OBJECTS = "objects"
_FILE = "start.json"


class Snapshot(NamedTuple):
    project: str
    head: str | None
    branch: str | None
    refs: dict[str, str]
    uncommitted: Versions
    """Their contents are in the folder's `OBJECTS`."""


def save_snapshot(project: Path, folder: Path) -> None:
    (folder / _FILE).unlink(missing_ok=True)
    shutil.rmtree(folder / OBJECTS, ignore_errors=True)
    try:
        saved = _take(project, folder / OBJECTS)._asdict() if work_tree_of(project) else None
    except Unreadable as error:
        saved = {"trouble": str(error)}
    (folder / _FILE).write_text(json.dumps(saved))


def load_snapshot(folder: Path) -> Snapshot | None:
    """None when the project was no git repository."""
    try:
        saved = json.loads((folder / _FILE).read_text())
    except (OSError, ValueError):
        raise Unreadable("the state at the start of the turn could not be noted") from None
    if saved is None:
        return None
    if "trouble" in saved:
        raise Unreadable(saved["trouble"])
    versions = {path: version and Version(*version) for path, version in saved["uncommitted"].items()}
    return Snapshot(**saved | {"uncommitted": versions})


def _take(project: Path, objects: Path) -> Snapshot:
    with open_repository(project) as repository:
        versions = versions_on_disk(repository, uncommitted_versions(repository), objects, {})
        head = repository.resolve("HEAD")
        return Snapshot(str(repository.work_tree), head, repository.branch, repository.refs(), versions)
