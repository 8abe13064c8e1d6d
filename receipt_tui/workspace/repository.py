"""Asks git about a repository that an agent controls. Nothing of it is run, and nothing in it is written."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import cause_of
from receipt_tui.workspace.git_program import run_git
from receipt_tui.workspace.patches import MAX_PATCH_BYTES, mark_if_cut
from receipt_tui.workspace.roots import ANYWHERE, Roots
from receipt_tui.workspace.scratch import Settings, furnish, own_git_folder, text_of

MOST_COMMITS = 1_000
_HEAD_IN_REFTABLE = "ref: refs/heads/.invalid"
_ONLY_MOVES = r"checkout|reset|clone|[^:]*\((?:start|finish|abort|reset)\)|[^:]*: [Ff]ast-forward"


class Commit(NamedTuple):
    hash: str
    subject: str
    pushed: bool | None = None
    """None when it is not known: some pushes leave no trace in a clone."""

    def __str__(self) -> str:
        return f"{self.hash[:8]} {self.subject}"


class Repository:
    """Each method raises `Unreadable` when git can't tell."""

    def __init__(self, work_tree: Path, scratch: Path, settings: Settings) -> None:
        self.work_tree = work_tree
        self.scratch = scratch
        self.settings = settings
        # An environment for commands that need no index, which is slow to load in a large repository.
        self.no_index = {"GIT_INDEX_FILE": str(scratch / "no-index")}

    def setting(self, name: str) -> str | None:
        return self.settings[name][-1] if name in self.settings else None

    @cached_property
    def branch(self) -> str | None:
        head = (self.scratch / "HEAD").read_text(errors="replace")
        if head.strip() == _HEAD_IN_REFTABLE:
            return self.git("branch", "--show-current").strip() or None
        return _branch_in(head)

    @property
    def is_shallow(self) -> bool:
        return (self.scratch / "shallow").exists()

    def settings_like(self, pattern: str) -> Settings:
        return {name: values for name, values in self.settings.items() if fnmatchcase(name, pattern)}

    def push_remote(self, branch: str | None) -> str:
        """Where a plain `git push` sends the branch: a remote's name, or an address."""
        names = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
        remotes = [name[len("remote.") : -len(".url")] for name in self.settings_like("remote.*.url")]
        return next(filter(None, map(self.setting, names)), remotes[0] if len(remotes) == 1 else "origin")

    def follows(self, branch: str | None) -> bool:
        """Whether this clone would know of the branch on its remotes. A single-branch clone knows of one."""
        # A branch that is set to push to an address has no remote-tracking branch.
        remote = self.push_remote(branch)
        if (":" in remote or "/" in remote) and not self.setting(f"remote.{remote}.url"):
            return False
        specs = [spec for specs in self.settings_like("remote.*.fetch").values() for spec in specs]
        sources = (spec.removeprefix("+").partition(":")[0] for spec in specs)
        return not self.settings_like("remote.*.url") or any(
            fnmatchcase(f"refs/heads/{branch or '*'}", source) for source in sources
        )

    def upstream_of(self, branch: str | None) -> str | None:
        """The full name of the remote-tracking branch that it was set to follow, which may be gone."""
        remote, merge = self.setting(f"branch.{branch}.remote"), self.setting(f"branch.{branch}.merge")
        if not (remote and merge):
            return None
        return merge if remote == "." else f"refs/remotes/{remote}/{merge.removeprefix('refs/heads/')}"

    def resolve(self, revision: str) -> str | None:
        """The object that git would take the name for."""
        found = self.git("cat-file", "--batch-check=%(objectname)", feed=f"{revision}\n").split()
        return found[0] if len(found) == 1 else None

    def commit_named(self, prefix: str) -> str | None:
        """By hash alone: a branch or tag that is named like a hash proves nothing."""
        objects = self.git("rev-parse", f"--disambiguate={prefix.lower()}").split()
        commits = [name for name in objects if self.git("cat-file", "-t", name).strip() == "commit"]
        if len(commits) > 1:
            raise Unreadable(f"{len(commits)} commits start with {prefix}")
        return commits[0] if commits else None

    def time_of(self, commit: str) -> int:
        """When it was made, in seconds since 1970; 0 if it doesn't say."""
        seconds = self.git("log", "--max-count=1", "--format=%ct", commit).strip()
        return int(seconds) if seconds.isdigit() else 0

    def refs(self, *patterns: str) -> dict[str, str]:
        """Each full name with its object."""
        listing = self.git("for-each-ref", "--format=%(refname) %(objectname)", "--", *patterns)
        return {name: tip for name, _, tip in (line.partition(" ") for line in listing.split("\n")[:-1])}

    def branches(self, holding: str | None = None) -> list[str]:
        """As `heads/NAME` and `remotes/REMOTE/NAME`."""
        only = [f"--contains={holding}"] if holding else []
        return self.git(
            "for-each-ref", "--format=%(refname:lstrip=1)", *only, "refs/heads", "refs/remotes"
        ).split()

    def commits(self, tips: list[str], without: list[str]) -> list[Commit]:
        """The commits in the history of `tips` but not of `without`, newest first, up to `MOST_COMMITS`."""
        if not set(tips) - set(without):
            return []
        feed = "".join(f"{name}\n" for name in [*tips, *(f"^{name}" for name in without)])
        options = (f"--max-count={MOST_COMMITS}", "--format=%H %s", "-z", "--ignore-missing", "--stdin")
        entries = (entry.partition(" ") for entry in self.entries("log", *options, feed=feed))
        return [Commit(name, subject[:200]) for name, _, subject in entries]

    def uncommitted(self) -> list[str]:
        """Submodules are left out: git would enter them with their own configuration."""
        entries = self.entries("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
        filtered = self.filtered([entry[3:] for entry in entries if entry.startswith(" M")])
        if certain := [entry[3:] for entry in entries if entry[3:] not in filtered]:
            return certain
        if filtered:
            raise Unreadable(f"comparing {min(filtered)} takes a git filter, and those are never run")
        if any(entry[0].islower() for entry in self.git("ls-files", "-v").splitlines()):
            raise Unreadable("the index tells git to assume that some files are unchanged")
        return []

    def untracked(self, folder: str, pathspecs: list[str], with_ignored: bool) -> list[str]:
        """The absolute paths of the new files that fit the pathspecs, which are read as from `folder`."""
        place = (f"--work-tree={self.work_tree}", "-C", folder)
        options = ("-z", "--others", "--full-name", *([] if with_ignored else ["--exclude-standard"]))
        names = self.entries(*place, "ls-files", *options, "--", *pathspecs)
        return [f"{self.work_tree}/{name}" for name in names]

    def filtered(self, paths: list[str]) -> set[str]:
        """The paths that git would pass through a filter program, such as Git LFS or git-crypt."""
        if not paths:
            return set()
        feed = "".join(f"{path}\0" for path in paths)
        fields = self.entries("check-attr", "-z", "--stdin", "filter", feed=feed, environment=self.no_index)
        return {
            path for path, value in zip(fields[::3], fields[2::3], strict=False) if value != "unspecified"
        }

    def patch(self, command: str, *arguments: str, environment: Mapping[str, str] | None = None) -> str:
        """The output of `diff-tree` or `diff-index`, cut at the limit on a patch."""
        options = ("--patch", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
        environment = self.no_index if command == "diff-tree" else environment
        return mark_if_cut(
            self.git(command, *options, *arguments, environment=environment, cut_at=MAX_PATCH_BYTES + 1)
        )

    def empty_tree(self) -> str:
        return self.git("hash-object", "-t", "tree", "--stdin").strip()

    def entries(
        self, *arguments: str, feed: str = "", environment: Mapping[str, str] | None = None
    ) -> list[str]:
        """The output of a command that is given `-z`."""
        return self.git(*arguments, feed=feed, environment=environment).split("\0")[:-1]

    def git(
        self,
        *arguments: str,
        feed: str = "",
        environment: Mapping[str, str] | None = None,
        cut_at: int | None = None,
    ) -> str:
        whole = (f"--git-dir={self.scratch}", "-C", str(self.work_tree), *arguments)
        return run_git(self.scratch, whole, feed=feed, environment=environment, cut_at=cut_at)


@contextmanager
def open_repository(workspace: Path, roots: Roots = ANYWHERE) -> Iterator[Repository]:
    """Raises `Unreadable` when there is none, or when any part of it lies outside the roots."""
    if not (work_tree := work_tree_of(workspace, roots)):
        raise Unreadable("the workspace is not a git repository")
    with tempfile.TemporaryDirectory(prefix="receipt-tui-") as scratch:
        try:
            settings = furnish(Path(scratch), work_tree, roots)
        except OSError as error:
            raise Unreadable(f"its repository can't be read: {cause_of(error)}") from None
        yield Repository(work_tree, Path(scratch), settings)


def work_tree_of(workspace: str | Path, roots: Roots = ANYWHERE) -> Path | None:
    folder = roots.confine(workspace)
    root = roots.root_of(folder)
    while not roots.exists(os.path.join(folder, ".git")):
        if folder == root:
            return None
        folder = folder.parent
    return folder


class Checkout:
    """The project and the branch that a folder on this machine belongs to."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._work_tree = None
        with suppress(Unreadable):
            self._work_tree = work_tree_of(self._folder)

    def project(self, is_named: bool) -> str | None:
        """The name of its work tree. Outside any repository, only a folder that `is_named` as a project has one."""
        return self._work_tree.name if self._work_tree else Path(self._folder).name if is_named else None

    def branch(self) -> str | None:
        """Starts git only for a repository that keeps its refs in a reftable."""
        with suppress(Unreadable):
            if work_tree := self._work_tree:
                head = text_of(f"{own_git_folder(work_tree, ANYWHERE)}/HEAD", ANYWHERE)
                if head != _HEAD_IN_REFTABLE:
                    return _branch_in(head)
                with open_repository(work_tree) as repository:
                    return repository.branch
        return None


def commits_made_in(work_tree: Path) -> set[str] | None:
    """The commits that its reflog says were made in this work tree, and not fetched. None without a reflog."""
    try:
        log = text_of(own_git_folder(work_tree, ANYWHERE) / "logs/HEAD", ANYWHERE)
    except Unreadable:
        return None
    entries = (line.partition("\t") for line in log.split("\n"))
    return {who.split(" ")[1] for who, _, what in entries if " " in who and not re.match(_ONLY_MOVES, what)}


def _branch_in(head: str) -> str | None:
    return head.strip().partition("ref: refs/heads/")[2][:250] or None
