"""The diffs that a repository can give of a commit, of a branch and of what is not committed yet."""

from receipt_tui.errors import Unreadable
from receipt_tui.workspace.patches import Diff, diff_from
from receipt_tui.workspace.repository import Repository
from receipt_tui.workspace.work_state import pending_patch

_AS_OF_NOW = "This is the workspace as it is now, which may differ from what the receipt was written about."
_TRUNKS = ("refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/heads/main", "refs/heads/master")


def diff_of_commit(repository: Repository, prefix: str) -> Diff:
    """A merge is compared with its first parent."""
    if not (commit := repository.commit_named(prefix)):
        raise Unreadable(f"{repository.work_tree} has no commit {prefix}")
    heading, _, message = repository.git("cat-file", "commit", commit, cut_at=2**16).partition("\n\n")
    parents = [line.split()[1] for line in heading.split("\n") if line.startswith("parent ")]
    if parents and not repository.resolve(f"{parents[0]}^{{tree}}"):
        raise Unreadable(f"this is a shallow clone, which lacks the commit before {prefix}")
    patch = repository.patch("diff-tree", parents[0] if parents else repository.empty_tree(), commit)
    notes = ["It is a merge, shown against its first parent."] * (len(parents) > 1)
    notes += ["The commit changes no file."] * (not patch)
    subject = message.partition("\n")[0][:200]
    return diff_from(f"Commit {commit[:8]}: {subject}", patch, *notes)


def diff_of_pending_work(repository: Repository) -> Diff | None:
    patch = pending_patch(repository)
    return diff_from(f"Uncommitted in {repository.work_tree}", patch, _AS_OF_NOW) if patch else None


def diff_of_branch(repository: Repository, branch: str | None) -> Diff | None:
    """What it has added since it left the main branch."""
    refs = repository.refs("refs/heads", "refs/remotes")
    tip = refs.get(f"refs/heads/{branch}") or refs.get(f"refs/remotes/origin/{branch}")
    if branch and not tip and branch != repository.branch:
        raise Unreadable(f"{repository.work_tree} has no branch {branch}")
    trunk = next((name for name in _TRUNKS if name in refs), None)
    if not (tip and trunk and repository.commits([tip], [refs[trunk]])):
        return None
    patch = repository.patch("diff-tree", "--merge-base", refs[trunk], tip)
    return diff_from(f"Branch {branch}, against {trunk.split('/', 2)[2]}", patch, _AS_OF_NOW)
