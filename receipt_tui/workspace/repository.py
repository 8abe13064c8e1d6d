"""Asks git about a repository that an agent controls.

Such a repository's configuration and hooks can make git run anything, so git never sees them. It is given a
scratch git directory with a configuration of ours, a copy of the index, and links to the refs and objects.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import cause_of
from receipt_tui.workspace.roots import Roots

PATIENCE_SECONDS = 10.0
_LARGEST_COPY = 256 * 2**20
_MOST_OBJECT_STORES = 6
# These change how files compare, and name no program.
_HARMLESS_SETTINGS = (
    r"core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf)"
    r"|extensions\.(objectformat|refstorage)"
)
_OUR_SETTINGS = f"""[core]
repositoryformatversion = 1
commitGraph = false
excludesFile = {os.devnull}
attributesFile = {os.devnull}
"""


class Repository:
    """Each method raises `Unreadable` when git can't tell."""

    def __init__(self, work_tree: Path, scratch: Path) -> None:
        self.work_tree = work_tree
        self.scratch = scratch

    def commit_named(self, prefix: str) -> str | None:
        """By hash alone: a branch or tag that is named like a hash proves nothing."""
        objects = self.git("rev-parse", f"--disambiguate={prefix.lower()}").split()
        commits = [name for name in objects if self.git("cat-file", "-t", name).strip() == "commit"]
        if len(commits) > 1:
            raise Unreadable(f"{len(commits)} commits start with {prefix}")
        return commits[0] if commits else None

    def branches(self, holding: str | None = None) -> list[str]:
        """As `heads/NAME` and `remotes/REMOTE/NAME`."""
        only = [f"--contains={holding}"] if holding else []
        return self.git(
            "for-each-ref", "--format=%(refname:lstrip=1)", *only, "refs/heads", "refs/remotes"
        ).split()

    def uncommitted(self) -> list[str]:
        """Submodules are left out: git would enter them with their own configuration."""
        status = self.git("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
        entries = status.split("\0")[:-1]
        modified = "".join(f"{entry[3:]}\0" for entry in entries if entry.startswith(" M"))
        attributes = self.git("check-attr", "-z", "--stdin", "filter", feed=modified).split("\0")
        filtered = {
            path
            for path, value in zip(attributes[::3], attributes[2::3], strict=False)
            if value != "unspecified"
        }
        if certain := [entry[3:] for entry in entries if entry[3:] not in filtered]:
            return certain
        if filtered:
            raise Unreadable(f"comparing {min(filtered)} takes a git filter, and those are never run")
        if any(entry[0].islower() for entry in self.git("ls-files", "-v").splitlines()):
            raise Unreadable("the index tells git to assume that some files are unchanged")
        return []

    def git(self, *arguments: str, feed: str = "") -> str:
        return _git(
            self.scratch, f"--git-dir={self.scratch}", "-C", str(self.work_tree), *arguments, feed=feed
        )


@contextmanager
def open_repository(workspace: Path, roots: Roots) -> Iterator[Repository]:
    """Raises `Unreadable` when there is none, or when any part of it lies outside the roots."""
    work_tree = _work_tree(workspace, roots)
    with tempfile.TemporaryDirectory(prefix="receipt-tui-") as scratch:
        try:
            _furnish(Path(scratch), work_tree, roots)
        except OSError as error:
            raise Unreadable(f"its repository can't be read: {cause_of(error)}") from None
        yield Repository(work_tree, Path(scratch))


def _work_tree(workspace: Path, roots: Roots) -> Path:
    root = roots.root_of(workspace)
    for folder in (workspace, *workspace.parents):
        if folder.is_relative_to(root) and roots.exists(folder / ".git"):
            return folder
    raise Unreadable("the workspace is not a git repository")


def _furnish(scratch: Path, work_tree: Path, roots: Roots) -> None:
    own = roots.confine(work_tree / ".git")
    if not own.is_dir():
        own = roots.confine(work_tree / _text(own, roots).removeprefix("gitdir: "))
    # A linked work tree has its own HEAD and index, and shares the rest.
    shared = roots.confine(own / _text(own / "commondir", roots)) if roots.exists(own / "commondir") else own
    (scratch / "info").mkdir()
    copies = dict.fromkeys(("HEAD", "index", *(path.name for path in own.glob("sharedindex.*"))), own)
    copies |= dict.fromkeys(("packed-refs", "shallow", "info/exclude"), shared)
    for name, folder in copies.items():
        if roots.exists(folder / name):
            _copy(folder / name, scratch / name, roots)
    (scratch / "refs").symlink_to(_plain_folder(shared / "refs", roots))
    (scratch / "objects/info").mkdir(parents=True)
    _check_object_stores(shared / "objects", roots)
    (scratch / "objects/info/alternates").write_bytes(os.fsencode(roots.confine(shared / "objects")))
    settings = _harmless_settings(shared / "config", scratch, roots)
    if "refstorage" in settings:
        raise Unreadable("its refs are kept in a reftable, which is not read")
    (scratch / "config").write_text(_OUR_SETTINGS + settings)


def _harmless_settings(config: Path, scratch: Path, roots: Roots) -> str:
    listing = _git(scratch, "config", "--file=-", "--no-includes", "--list", "-z", feed=_text(config, roots))
    settings = ""
    for entry in listing.split("\0"):
        name, _, value = entry.partition("\n")
        if (
            re.fullmatch(_HARMLESS_SETTINGS, name)
            and re.fullmatch("[A-Za-z0-9]+", value)
            and value != "files"
        ):
            section, key = name.split(".")
            settings += f"[{section}]\n{key} = {value}\n"
    return settings


def _check_object_stores(first: Path, roots: Roots) -> None:
    """Git follows a store's alternates, and theirs in turn."""
    stores = [first]
    for store in stores:
        if len(stores) > _MOST_OBJECT_STORES:
            raise Unreadable(f"it borrows objects from more than {_MOST_OBJECT_STORES - 1} other places")
        real = _plain_folder(store, roots)
        if roots.exists(alternates := real / "info/alternates"):
            for line in _text(alternates, roots).split("\n"):
                if line.startswith('"') or ".." in line.lstrip("./").split("/"):
                    raise Unreadable("it borrows objects from a path that can't be followed with certainty")
                stores += [real / line] if line and not line.startswith("#") else []


def _plain_folder(folder: Path, roots: Roots) -> Path:
    """Git would follow a link in it and wait on a pipe."""
    real = roots.confine(folder)
    unseen = [real]
    while unseen:
        with os.scandir(unseen.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    unseen.append(Path(entry.path))
                elif not entry.is_file(follow_symlinks=False):
                    raise Unreadable(f"{entry.path} is a link or a special file")
    return real


def _text(path: Path, roots: Roots) -> str:
    with roots.open(path) as descriptor:
        return os.fsdecode(_whole(descriptor)).rstrip("\n")


def _copy(source: Path, target: Path, roots: Roots) -> None:
    with roots.open(source) as descriptor:
        target.write_bytes(_whole(descriptor))
        status = os.fstat(descriptor)
    # Git trusts an entry's file times only when they are older than the index itself.
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _whole(descriptor: int) -> bytes:
    size = os.fstat(descriptor).st_size
    if size > _LARGEST_COPY:
        raise Unreadable(f"a file of the repository has {size:,} bytes; the limit is {_LARGEST_COPY:,}")
    return os.pread(descriptor, size, 0)


def _git(scratch: Path, *arguments: str, feed: str) -> str:
    # A relative entry in PATH could find a program in the workspace.
    search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    environment = {
        "PATH": search_path,
        "LC_ALL": "C",
        "GIT_CEILING_DIRECTORIES": str(scratch.parent),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
    }
    try:
        ended = subprocess.run(
            ["git", *arguments],
            cwd=scratch,
            env=environment,
            input=os.fsencode(feed),
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"git gave no answer within {PATIENCE_SECONDS:g} seconds") from None
    except OSError as error:
        raise Unreadable(f"git can't be run: {cause_of(error)}") from None
    if ended.returncode:
        raise Unreadable(f"git says: {ended.stderr.decode(errors='replace').strip()[:200]}")
    return os.fsdecode(ended.stdout)
