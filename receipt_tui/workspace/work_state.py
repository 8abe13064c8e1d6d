"""The files of a work tree at one moment, as a commit and what differs from it, and the patch between two."""

import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import cause_of, stamp_of
from receipt_tui.workspace.credentials import hides_values
from receipt_tui.workspace.patches import Change, mark_if_cut, unshown_part
from receipt_tui.workspace.repository import Repository

MAX_FILE_BYTES = 4 * 2**20
MAX_COPIED_BYTES = 32 * 2**20
MAX_COPIED_FILES = 2_000


class Version(NamedTuple):
    """One file's contents."""

    mode: str
    blob: str
    """Empty for a file that was not read."""
    stamp: int = 0
    unread: str | None = None
    """Why it was not."""

    def same_as(self, other: "Version | None") -> bool:
        if other and self.blob and other.blob:
            return (self.mode, self.blob) == (other.mode, other.blob)
        return other is not None and self.stamp == other.stamp


Versions = Mapping[str, Version | None]
"""By path. None is a file that is not there."""


def uncommitted_versions(repository: Repository, pathspecs: Sequence[str] = ()) -> dict[str, Version | None]:
    """Each path that differs from `HEAD`, with the version that `HEAD` has of it."""
    options = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
    committed: dict[str, Version | None] = {}
    for entry in repository.entries("status", *options, "--", *pathspecs):
        if entry.startswith("?"):
            committed.setdefault(entry[2:].removesuffix("/"), None)
        elif entry.startswith("1"):
            fields = entry.split(" ", 8)
            committed[fields[8]] = _version(fields[3], fields[6])
        elif entry.startswith("u"):
            # In a conflict, "ours" is the second of three stages.
            fields = entry.split(" ", 10)
            committed[fields[10]] = _version(fields[4], fields[8])
    return committed


def committed_versions(repository: Repository, old: str | None, new: str | None) -> tuple[Versions, Versions]:
    """The files that differ between two commits, as each of them has them."""
    if old == new:
        return {}, {}
    trees = (commit or repository.empty_tree() for commit in (old, new))
    fields = repository.entries("diff-tree", "-r", "-z", *trees, environment=repository.no_index)
    before, after = {}, {}
    for entry, path in zip(fields[::2], fields[1::2], strict=False):
        old_mode, new_mode, old_blob, new_blob, _ = entry[1:].split(" ")
        before[path], after[path] = _version(old_mode, old_blob), _version(new_mode, new_blob)
    return before, after


def versions_on_disk(
    repository: Repository, paths: Iterable[str], objects: Path, known: Versions
) -> Versions:
    """Copies the files into `objects`, a git object folder of ours. One that `known` has is not read again."""
    versions: dict[str, Version | None] = {}
    changed: dict[str, os.stat_result] = {}
    folders: dict[str, bool] = {}
    for path in paths:
        status = _status_of(repository.work_tree, path, folders)
        earlier = known.get(path)
        if status and not (earlier and earlier.stamp == _stamp(status)):
            changed[path] = status
        else:
            versions[path] = status and earlier
    filtered = repository.filtered(list(changed))
    copied: list[str] = []
    room = MAX_COPIED_BYTES
    for path, status in sorted(changed.items(), key=lambda item: item[1].st_size):
        why = _why_unread(repository.work_tree / path, status, path in filtered)
        if not why and (status.st_size > room or len(copied) >= MAX_COPIED_FILES):
            why = "too many files are uncommitted"
        versions[path] = Version("", "", _stamp(status), why or "git does not take it")
        if not why:
            copied.append(path)
            room -= status.st_size
    for path, (mode, blob) in _copy(repository, copied, objects).items():
        if path in changed:
            versions[path] = Version(mode, blob, _stamp(changed[path]))
    return versions


def patch_between(repository: Repository, before: Versions, after: Versions, objects: Path) -> str:
    """Both have the same paths. Only those go into the two indexes, so the repository's size costs nothing."""
    unread = {
        path for side in (before, after) for path, version in side.items() if version and not version.blob
    }
    unshown = "".join(_unshown(path, before[path], after[path]) for path in sorted(unread))
    if len(unread) == len(before):
        return mark_if_cut(unshown)
    old_index = _index_of(repository, "old", {path: before[path] for path in before.keys() - unread}, objects)
    new_index = _index_of(repository, "new", {path: after[path] for path in after.keys() - unread}, objects)
    old_tree = repository.git("write-tree", "--missing-ok", environment=old_index).strip()
    reading = new_index | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(repository.scratch / "objects")}
    return mark_if_cut(unshown + repository.patch("diff-index", "--cached", old_tree, environment=reading))


def differing(before: Versions, after: Versions) -> tuple[Versions, Versions]:
    """Both sides, without the files that are the same in them."""

    def same(old: Version | None, new: Version | None) -> bool:
        return old.same_as(new) if old else new is None

    paths = sorted(path for path in before if not same(before[path], after[path]))
    return {path: before[path] for path in paths}, {path: after[path] for path in paths}


def change_between(old: Version | None, new: Version | None) -> Change:
    return "changed" if old and new else "added" if new else "deleted"


def pending_patch(
    repository: Repository, pathspecs: Sequence[str] = (), *, tracked: bool = True, untracked: bool = True
) -> str:
    """What is uncommitted, staged or not."""
    committed = uncommitted_versions(repository, pathspecs)
    if not (tracked and untracked):
        others = set(repository.entries("ls-files", "-z", "--others", "--exclude-standard", "--", *pathspecs))
        committed = {
            path: each for path, each in committed.items() if (untracked if path in others else tracked)
        }
    objects = repository.scratch / "copies"
    present = versions_on_disk(repository, committed, objects, {})
    return patch_between(repository, *differing(committed, present), objects)


def _version(mode: str, blob: str) -> Version | None:
    return Version(mode, blob) if int(mode) else None


def _stamp(status: os.stat_result) -> int:
    """A folder here is a repository of its own, whose changes are not followed."""
    return status.st_ino if stat.S_ISDIR(status.st_mode) else stamp_of(status)


def _status_of(work_tree: Path, path: str, folders: dict[str, bool]) -> os.stat_result | None:
    """None where git would see no file: it is gone, lies behind a link, or has become a folder."""
    whole = os.path.join(work_tree, path)
    folder = os.path.dirname(whole)
    if folder not in folders:
        folders[folder] = os.path.realpath(folder) == folder
    try:
        status = os.lstat(whole) if folders[folder] else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Unreadable(f"{path}: {cause_of(error)}") from None
    is_plain_folder = status and stat.S_ISDIR(status.st_mode) and not os.path.lexists(f"{whole}/.git")
    return None if is_plain_folder else status


def _why_unread(path: Path, status: os.stat_result, filtered: bool) -> str | None:
    if stat.S_ISDIR(status.st_mode):
        return "it is a repository of its own"
    if hides_values(str(path)):
        return "it holds credentials"
    if filtered:
        return "comparing it takes a git filter, and those are never run"
    if status.st_size > MAX_FILE_BYTES:
        return f"it is larger than {MAX_FILE_BYTES // 2**20} MiB"
    is_readable = stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK))
    return None if is_readable else "it can't be read"


def _copy(repository: Repository, paths: list[str], objects: Path) -> dict[str, tuple[str, str]]:
    if not paths:
        return {}
    writing = _writing(repository, "disk", objects)
    feed = "".join(f"{path}\0" for path in paths)
    repository.git("update-index", "--add", "--remove", "-z", "--stdin", feed=feed, environment=writing)
    entries = repository.entries("ls-files", "--stage", "-z", environment=writing)
    return {path: (facts[:6], facts[7:-2]) for facts, _, path in (each.partition("\t") for each in entries)}


def _index_of(repository: Repository, name: str, versions: Versions, objects: Path) -> dict[str, str]:
    writing = _writing(repository, name, objects)
    feed = "".join(f"{each.mode} {each.blob}\t{path}\0" for path, each in sorted(versions.items()) if each)
    repository.git("update-index", "-z", "--index-info", feed=feed, environment=writing)
    return writing


def _writing(repository: Repository, index: str, objects: Path) -> dict[str, str]:
    """The environment for writing objects. It hides the repository's own, as git would touch those that it finds."""
    objects.mkdir(mode=0o700, exist_ok=True)
    (repository.scratch / f"{index}-index").unlink(missing_ok=True)
    return {
        "GIT_INDEX_FILE": str(repository.scratch / f"{index}-index"),
        "GIT_OBJECT_DIRECTORY": str(objects),
    }


def _unshown(path: str, old: Version | None, new: Version | None) -> str:
    return unshown_part(path, change_between(old, new), (new and new.unread) or (old and old.unread) or "")
