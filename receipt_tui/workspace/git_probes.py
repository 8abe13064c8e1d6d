"""Compares what a receipt says about git with the repository. What a clone can't know is not checkable."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.workspace.findings import Finding, finding
from receipt_tui.workspace.mentions import all_said, says_clean, tells_of_push_to_address
from receipt_tui.workspace.repository import Repository

CLEAN_CLAIM = "the workspace is clean"
UNPUSHED_CLAIM = "the commit is not pushed"

RecordedCommands = Callable[[Path, float], Iterable[str]]
"""The commands that our hooks let through in a work tree since a time."""


def repository_findings(
    receipt: Receipt, repository: Repository, claim: str, recorded: RecordedCommands
) -> Iterator[Finding]:
    if not receipt.commit:
        yield finding(claim, partial(_branch_exists, repository, receipt.branch or ""))
    elif commit := repository.commit_named(receipt.commit):
        yield Finding(claim, "confirmed", f"{commit} is in {repository.work_tree}")
        holders = repository.branches(holding=commit)
        if receipt.branch:
            on_branch = partial(_is_on, repository, holders, receipt.branch)
            yield finding(f"the commit is on {receipt.branch}", on_branch)
        pushed = UNPUSHED_CLAIM if receipt.pushed is False else "the commit is pushed"
        traces = _traces_of_a_push(receipt, repository, commit, recorded)
        yield finding(pushed, partial(_is_pushed_as_told, repository, holders, receipt, traces))
    else:
        yield finding(claim, partial(_lacks_commit, repository, receipt.branch))
    if says_clean(receipt):
        yield finding(CLEAN_CLAIM, partial(_is_clean, repository))


def _lacks_commit(repository: Repository, branch: str | None) -> tuple[bool, str]:
    _require_whole_history(repository)
    if not (branch and _named(repository.branches(), branch)):
        _require_followed(repository, branch)
    return False, f"{repository.work_tree} has no such commit"


def _branch_exists(repository: Repository, branch: str) -> tuple[bool, str]:
    if found := _named(repository.branches(), branch):
        return True, f"found {found}"
    if branch == repository.branch:
        return True, "it is checked out, and has no commit yet"
    _require_followed(repository, branch)
    return False, "there is no such branch"


def _is_on(repository: Repository, holders: list[str], branch: str) -> tuple[bool, str]:
    if found := _named(holders, branch):
        return True, f"{found} holds it"
    _require_whole_history(repository)
    if not _named(repository.branches(), branch):
        raise Unreadable("there is no such branch now; it may have been merged and deleted")
    return False, f"it is on {', '.join(holders[:3]) or 'no branch'}"


def _named(refs: list[str], branch: str) -> str | None:
    """The local branch, or a remote's copy of it."""
    return next((ref for ref in refs if branch in _names_of(ref)), None)


def _names_of(ref: str) -> tuple[str, ...]:
    kind, _, name = ref.partition("/")
    return (name, f"refs/{ref}", name.partition("/")[2] if kind == "remotes" else name)


def _traces_of_a_push(
    receipt: Receipt, repository: Repository, commit: str, recorded: RecordedCommands
) -> Iterator[str]:
    """The texts that could tell of a push to an address, of which git itself keeps no record."""
    yield all_said(receipt)
    yield from recorded(repository.work_tree, repository.time_of(commit))


def _is_pushed_as_told(
    repository: Repository, holders: list[str], receipt: Receipt, traces: Iterable[str]
) -> tuple[bool, str]:
    if remote := next((ref for ref in holders if ref.startswith("remotes/")), None):
        return receipt.pushed is not False, f"{remote} holds it, as of the last fetch or push"
    why = "no remote-tracking branch holds it"
    if receipt.pushed is None:
        raise Unreadable(f"{why}, and the receipt doesn't say that it was pushed")
    if receipt.pushed and any(map(tells_of_push_to_address, traces)):
        raise Unreadable(f"{why}, but a push to an address leaves no trace in the clone")
    local = [ref.removeprefix("heads/") for ref in holders]
    for branch in [receipt.branch] if receipt.branch else [None, *local]:
        _require_followed(repository, branch)
    if receipt.pushed and (not local or any(_lost_its_upstream(repository, branch) for branch in local)):
        raise Unreadable(f"{why}, but its branch may have been merged and deleted")
    return not receipt.pushed, why


def _lost_its_upstream(repository: Repository, branch: str) -> bool:
    upstream = repository.upstream_of(branch)
    return bool(upstream and not repository.resolve(upstream))


def _require_whole_history(repository: Repository) -> None:
    if repository.is_shallow:
        raise Unreadable("this is a shallow clone, which lacks the older commits")


def _require_followed(repository: Repository, branch: str | None) -> None:
    if not repository.follows(branch):
        raise Unreadable("this clone doesn't follow that branch on its remote, and so knows nothing of it")


def _is_clean(repository: Repository) -> tuple[bool, str]:
    if paths := repository.uncommitted():
        return False, f"{len(paths)} uncommitted: {', '.join(paths[:5])}"
    return True, "nothing is uncommitted (submodules are not looked into)"
