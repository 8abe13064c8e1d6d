"""The uncommitted work that a git command would commit or throw away."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from receipt_tui.policy.describe import git_usage
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.text.brevity import counted
from receipt_tui.workspace.patches import parse_patch
from receipt_tui.workspace.previews.digests import bind_in
from receipt_tui.workspace.previews.preview import Preview, listing
from receipt_tui.workspace.repository import Repository
from receipt_tui.workspace.work_state import pending_patch


class Staging(NamedTuple):
    """What `git add` and `git commit -a` put into a commit, beside what is staged already."""

    pathspecs: tuple[str, ...] = ()
    untracked: bool = False
    is_alone: bool = False
    """The commit names its own files, which leaves out what is staged."""

    def after(self, repository: Repository, folder: str, verb: str, words: Sequence[str]) -> "Staging":
        usage = git_usage([verb, *words])
        named = _pathspecs(repository, folder, usage.operands)
        if verb == "add":
            return Staging(self.pathspecs + (named or (".",)), self.untracked or not usage.has("--update"))
        if named and not usage.has("-i", "--include"):
            return Staging(named, self.untracked, is_alone=True)
        return Staging(self.pathspecs + ((".",) if usage.has("-a", "--all") else named), self.untracked)


def preview_commit(repository: Repository, folder: str, staging: Staging, is_pushed: bool) -> Preview:
    """A commit that stays in the clone is easily undone, so only one that is pushed binds the approval."""
    head = repository.resolve("HEAD")
    base = head or repository.empty_tree()
    bindings = [bind_in(repository, "staged", folder)] if is_pushed else []
    if staging.pathspecs:
        bindings += [bind_in(repository, "uncommitted", folder, staging.pathspecs)] if is_pushed else []
        staged = (
            []
            if staging.is_alone
            else repository.entries("diff-index", "--cached", "--name-only", "-z", base)
        )
        pathspecs = [*staging.pathspecs, *(f":(literal){path}" for path in staged[:1_000])]
        patch = pending_patch(repository, pathspecs, untracked=staging.untracked)
    else:
        patch = repository.patch("diff-index", "--cached", base)
    way_back = (
        [f"`git reset --soft {head[:12]}` takes the commit back here and keeps the files."] if head else []
    )
    return Preview(_files("Commits", patch) or ["Nothing is staged yet."], patch, way_back, bindings)


def preview_discard(repository: Repository, folder: str, verb: str, words: Sequence[str]) -> Preview:
    """For `reset --hard`, `checkout`, `switch`, `restore` and `clean`."""
    usage = git_usage([verb, *words])
    if not (pathspecs := _discarded(repository, folder, verb, usage)):
        return Preview()
    patch = pending_patch(repository, pathspecs, untracked=verb == "clean", tracked=verb != "clean")
    lines = _files("Throws away the uncommitted work in", patch)
    way_back = ["The uncommitted work can't be restored."] if lines else []
    if verb == "clean" and usage.has("-x", "-X"):
        lines.append("Also deletes the files that git ignores, which are not listed.")
    if verb == "reset" and (target := repository.resolve(next(iter(usage.operands), "HEAD"))):
        head = repository.resolve("HEAD")
        if head and (dropped := repository.commits([head], [target])):
            lines += listing(
                f"Takes {counted(len(dropped), 'commit')} off {repository.branch or 'HEAD'}", dropped
            )
            way_back.append(f"`git reset --hard {head[:12]}` brings the commits back.")
    return Preview(lines, patch, way_back)


def _discarded(repository: Repository, folder: str, verb: str, usage: Usage) -> tuple[str, ...]:
    """The pathspecs under which uncommitted work is lost."""
    named = _pathspecs(repository, folder, usage.operands)
    if verb == "clean":
        return () if usage.has("--dry-run") else named or _pathspecs(repository, folder, ["."])
    if verb == "reset":
        return (".",) if usage.has("--hard") else ()
    if verb == "restore":
        return () if usage.has("--staged") and not usage.has("--worktree") else named
    names_files = verb == "checkout" and (
        usage.after_dashes or any(os.path.lexists(repository.work_tree / path) for path in named)
    )
    if usage.has("-f", "--force", "--discard-changes") and not names_files:
        return (".",)
    return named if verb == "checkout" else ()


def _pathspecs(repository: Repository, folder: str, operands: Sequence[str]) -> tuple[str, ...]:
    """From the top of the work tree. An exclusion is passed over, so these may cover more than the command does."""
    top, here = repository.work_tree, os.path.realpath(folder)
    named = [
        top / name[2:] if name.startswith(":/") else os.path.join(here, name)
        for name in operands
        if not re.match(":[^/]", name)
    ]
    return tuple(path for name in named if (path := os.path.relpath(name, top)).split("/")[0] != "..")


def _files(verb: str, patch: str) -> list[str]:
    files = parse_patch(patch)
    return (
        listing(f"{verb} {counted(len(files), 'file')}", (each.summary() for each in files)) if files else []
    )
