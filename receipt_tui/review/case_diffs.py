"""The changes that a case is about: the diff that came with it, its held edits, its commit or its pending work."""

import os

from receipt_tui.errors import Unreadable
from receipt_tui.review.cases import Case
from receipt_tui.review.probing import prober_for
from receipt_tui.storage.files import diff_path
from receipt_tui.storage.store import Store
from receipt_tui.workspace.diff_files import read_diff
from receipt_tui.workspace.patches import Diff, diff_from, file_of_edit
from receipt_tui.workspace.repository_diffs import diff_of_branch, diff_of_commit, diff_of_pending_work


def has_diff(case: Case) -> bool:
    """Cheap, so it can't tell whether the workspace can be looked at."""
    receipt = case.receipt
    if receipt.diff_sha256 or os.path.isfile(diff_path(case.path)):
        return True
    return bool(receipt.call.edits if receipt.call else receipt.commit or receipt.branch or receipt.workspace)


def diff_of(store: Store, case: Case) -> Diff:
    """Blocks while git runs. Raises `Unreadable`, with the reason, when there is nothing to show."""
    receipt = case.receipt
    if (patch := read_diff(case.path, receipt.diff_sha256, store.inbox)) is not None:
        return _diff_that_came_with(case, patch)
    if receipt.call and receipt.call.edits:
        return Diff("What this call would change", [file_of_edit(edit) for edit in receipt.call.edits], [])
    if receipt.call:
        raise Unreadable("this call changes no file that can be shown beforehand")
    if not has_diff(case):
        raise Unreadable("the receipt names no commit, branch or workspace, and has no diff file beside it")
    with prober_for(store, case).repository() as repository:
        if receipt.commit:
            return diff_of_commit(repository, receipt.commit)
        on_other_branch = receipt.branch and receipt.branch != repository.branch
        diff = None if on_other_branch else diff_of_pending_work(repository)
        if diff := diff or diff_of_branch(repository, receipt.branch or repository.branch):
            return diff
        raise Unreadable(f"the receipt names no commit, and nothing is pending in {repository.work_tree}")


def _diff_that_came_with(case: Case, patch: str) -> Diff:
    title = (
        "What this call would change or run"
        if case.receipt.call
        else "The changes that came with this receipt"
    )
    name = diff_path(case.path).name
    notes = (
        []
        if case.receipt.diff_sha256
        else [f"{name} is the agent's own account. A decision does not cover it."]
    )
    diff = diff_from(title, patch, *notes)
    if not diff.files:
        raise Unreadable(f"{name} is not a unified diff" if patch.strip() else "no file has changed")
    return diff
