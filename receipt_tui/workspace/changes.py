"""What changed in a repository since a turn began."""

from pathlib import Path
from typing import NamedTuple

from receipt_tui.workspace.patches import FileDiff, parse_patch
from receipt_tui.workspace.repository import Commit, Repository, commits_made_in, open_repository
from receipt_tui.workspace.snapshots import OBJECTS, Snapshot, load_snapshot
from receipt_tui.workspace.turn_start import await_turn_start
from receipt_tui.workspace.work_state import (
    Versions,
    change_between,
    committed_versions,
    differing,
    patch_between,
    uncommitted_versions,
    versions_on_disk,
)


class Changes(NamedTuple):
    work_tree: Path
    branch: str | None
    branch_before: str | None
    head: str | None
    head_before: str | None
    files: list[FileDiff]
    """Each file as it is now against how it was on disk when the turn began, committed or not."""
    commits: list[Commit]
    """Those made in the turn, newest first."""
    uncommitted: list[str]
    """The paths among `files` that are not committed."""
    earlier: list[str]
    """The paths that were already uncommitted when the turn began."""
    earlier_pushed: list[Commit]
    """Older commits that reached a remote in this turn."""
    dropped: list[Commit]
    """Older commits that a reset, an amendment or a rebase left on no local branch."""
    pulled: int
    """How many commits arrived from a remote. Their changes are among `files`."""
    patch: str
    """Not masked. `diff_files.stored_form` masks it."""


def changes_since(folder: Path) -> Changes | None:
    """None without a snapshot or a repository. Raises `Unreadable` when git can't tell."""
    if not await_turn_start(str(folder)) or not (start := load_snapshot(folder)):
        return None
    with open_repository(Path(start.project)) as repository:
        head = repository.resolve("HEAD")
        at_head = uncommitted_versions(repository)
        before, after = _changed_files(repository, start, head, at_head, folder / OBJECTS)
        patch = patch_between(repository, before, after, folder / OBJECTS)
        history = _history(repository, start, head)
        return Changes(
            work_tree=repository.work_tree,
            branch=repository.branch,
            branch_before=start.branch,
            head=head,
            head_before=start.head,
            files=_every_file(patch, before, after),
            uncommitted=[path for path in after if path in at_head],
            earlier=sorted(start.uncommitted),
            patch=patch,
            **history._asdict(),
        )


def _changed_files(
    repository: Repository, start: Snapshot, head: str | None, at_head: Versions, objects: Path
) -> tuple[Versions, Versions]:
    at_old_head, at_new_head = committed_versions(repository, start.head, head)
    on_disk = versions_on_disk(repository, {*at_head, *start.uncommitted}, objects, start.uncommitted)
    return differing({**at_head, **at_old_head, **start.uncommitted}, {**at_new_head, **on_disk})


def _every_file(patch: str, before: Versions, after: Versions) -> list[FileDiff]:
    """A patch that was cut at its limit lacks the last files."""
    files = parse_patch(patch)
    for path in before.keys() - {name for file in files for name in (file.path, file.old_path)}:
        change = change_between(before[path], after[path])
        files.append(FileDiff(path, change, remark="the diff is too long to hold it"))
    return sorted(files, key=lambda file: file.path)


class _History(NamedTuple):
    commits: list[Commit]
    earlier_pushed: list[Commit]
    dropped: list[Commit]
    pulled: int


def _history(repository: Repository, start: Snapshot, head: str | None) -> _History:
    refs = repository.refs()
    if (head, refs) == (start.head, start.refs):
        return _History([], [], [], 0)
    old_head, old_remotes = [start.head] if start.head else [], _tips(start.refs, "refs/remotes/")
    known = set(start.refs.values())
    heads = [head] if head else []
    tips = [*heads, *(tip for tip in _tips(refs, "refs/heads/") if tip not in known)]
    unpushed = _hashes(repository.commits([*tips, *old_head], _tips(refs, "refs/remotes/")))
    arrived = _hashes(repository.commits(heads, [*old_head, *_tips(start.refs, "refs/heads/")]))
    logged = commits_made_in(repository.work_tree)
    # Commits that are not its own were fetched, or made in another work tree of this repository.
    own = arrived if logged is None else logged | (arrived & unpushed)
    made = [each for each in repository.commits(tips, [*old_head, *known]) if each.hash in own]
    not_pushed = False if repository.follows(repository.branch) else None
    return _History(
        commits=[each._replace(pushed=not_pushed if each.hash in unpushed else True) for each in made],
        earlier_pushed=[
            each._replace(pushed=True)
            for each in repository.commits(old_head, old_remotes)
            if each.hash not in unpushed
        ],
        dropped=repository.commits(old_head, [*tips, *_tips(refs, "refs/heads/")]) if start.branch else [],
        pulled=len(arrived - _hashes(made)),
    )


def _hashes(commits: list[Commit]) -> set[str]:
    return {commit.hash for commit in commits}


def _tips(refs: dict[str, str], prefix: str) -> list[str]:
    return [tip for name, tip in refs.items() if name.startswith(prefix)]
