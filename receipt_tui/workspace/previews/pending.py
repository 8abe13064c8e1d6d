"""The uncommitted work that a git command would commit or throw away."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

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

    def after(self, repository: Repository, folder: str, verb: str, words: Sequence[str]) -> "Staging":
        flags = flags_in(words)
        if verb == "commit":
            return self._replace(pathspecs=(*self.pathspecs, ".")) if flags & {"a", "--all"} else self
        named = _pathspecs(repository, folder, words) or (".",)
        return Staging(self.pathspecs + named, self.untracked or not flags & {"u", "--update"})


def flags_in(words: Sequence[str]) -> set[str]:
    """Long options whole, and short ones as single letters. What follows `-m` is a message."""
    short = "".join(
        found[1] for word in words if (found := re.fullmatch(r"-([A-Za-ln-z]*)(?:m.*)?", word, re.S))
    )
    return {*short, *(word.partition("=")[0] for word in words if word.startswith("--"))}


def preview_commit(repository: Repository, folder: str, staging: Staging, is_pushed: bool) -> Preview:
    """A commit that stays in the clone is easily undone, so only one that is pushed binds the approval."""
    head = repository.resolve("HEAD")
    base = head or repository.empty_tree()
    bindings = [bind_in(repository, "staged", folder)] if is_pushed else []
    if staging.pathspecs:
        bindings += [bind_in(repository, "uncommitted", folder, staging.pathspecs)] if is_pushed else []
        staged = repository.git("diff-index", "--cached", "--name-only", "-z", base).split("\0")[:-1]
        pathspecs = [*staging.pathspecs, *(f":(literal){path}" for path in staged[:1_000])]
        patch = pending_patch(repository, pathspecs, untracked=staging.untracked)
    else:
        patch = repository.patch("diff-index", "--cached", base)
    way_back = (
        [f"`git reset --soft {head[:12]}` takes the commit back here and keeps the files."] if head else []
    )
    return Preview(_files("Commits", patch) or ["Nothing is staged yet."], patch, way_back, bindings)


def preview_discard(repository: Repository, folder: str, verb: str, words: Sequence[str]) -> Preview:
    """For `reset --hard`, `checkout PATH`, `restore` and `clean`."""
    flags = flags_in(words)
    pathspecs = (".",) if verb == "reset" else _pathspecs(repository, folder, words)
    if verb == "clean":
        pathspecs = pathspecs or _pathspecs(repository, folder, ["."])
    elif not pathspecs or (verb == "reset" and "--hard" not in flags) or _only_unstages(verb, flags):
        return Preview()
    patch = pending_patch(repository, pathspecs, untracked=verb == "clean", tracked=verb != "clean")
    lines = _files("Throws away the uncommitted work in", patch)
    way_back = ["The uncommitted work can't be restored."] if lines else []
    if verb == "clean" and flags & {"x", "X"}:
        lines.append("Also deletes the files that git ignores, which are not listed.")
    if verb == "reset" and (target := repository.resolve(next((w for w in words if w[:1] != "-"), "HEAD"))):
        head = repository.resolve("HEAD")
        if head and (dropped := repository.commits([head], [target])):
            lines += listing(
                f"Takes {counted(len(dropped), 'commit')} off {repository.branch or 'HEAD'}", dropped
            )
            way_back.append(f"`git reset --hard {head[:12]}` brings the commits back.")
    return Preview(lines, patch, way_back)


def _only_unstages(verb: str, flags: set[str]) -> bool:
    return verb == "restore" and bool(flags & {"S", "--staged"}) and not flags & {"W", "--worktree"}


def _pathspecs(repository: Repository, folder: str, words: Sequence[str]) -> tuple[str, ...]:
    """From the top of the work tree."""
    named = (
        os.path.join(os.path.realpath(folder), word) for word in words if not word.startswith(("-", ":"))
    )
    paths = (os.path.relpath(path, repository.work_tree) for path in named)
    return tuple(path for path in paths if path.split("/")[0] != "..")


def _files(verb: str, patch: str) -> list[str]:
    files = parse_patch(patch)
    return (
        listing(f"{verb} {counted(len(files), 'file')}", (each.summary() for each in files)) if files else []
    )
