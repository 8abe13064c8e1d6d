"""Takes the digest of what an action depends on: when it is held, and again just before it runs."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.bindings import Binding, BindingKind
from receipt_tui.storage.files import stamp_of
from receipt_tui.workspace.credentials import hides_values
from receipt_tui.workspace.previews.paths import files_matching, manifests_under
from receipt_tui.workspace.previews.push_plans import PushPlan, plan_push
from receipt_tui.workspace.repository import Repository, open_repository, work_tree_of
from receipt_tui.workspace.roots import ANYWHERE
from receipt_tui.workspace.scratch import git_folders
from receipt_tui.workspace.work_state import uncommitted_versions

MAX_HASHED_BYTES = 64 * 2**20


def bind(kind: BindingKind, place: str, words: Sequence[str] = ()) -> Binding:
    """A binding to the state as it is now."""
    if kind == "file":
        return Binding(kind, place, _digest(_file_facts(place)))
    if kind in ("folder", "pattern"):
        files = manifests_under(place) if kind == "folder" else files_matching(place)
        return Binding(kind, place, _digest([(path, _file_facts(path)) for path in files]))
    try:
        with open_repository(Path(place)) as repository:
            return bind_in(repository, kind, place, words)
    except Unreadable:
        return Binding(kind, place, _digest(_ref_stamps(Path(place))), tuple(words))


def bind_in(repository: Repository, kind: BindingKind, place: str, words: Sequence[str] = ()) -> Binding:
    return Binding(kind, place, _digest(_GIT_FACTS[kind](repository, words)), tuple(words))


def bind_push(plan: PushPlan, place: str, words: Sequence[str]) -> Binding:
    return Binding("push", place, _digest(_push_facts(plan)), tuple(words))


def first_change(bindings: Iterable[Binding]) -> str | None:
    """Says what is no longer as it was."""
    for binding in bindings:
        if bind(binding.kind, binding.place, binding.words).digest != binding.digest:
            return binding.describe()
    return None


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _file_facts(path: str) -> object:
    """A hash of credentials would let a reader test guesses, so their file is known by its times alone."""
    try:
        real = ANYWHERE.confine(Path(path))
        status = real.stat()
        if not stat.S_ISREG(status.st_mode):
            return str(real), stat.S_IFMT(status.st_mode)
        if status.st_size <= MAX_HASHED_BYTES and not (hides_values(path) or hides_values(str(real))):
            with (
                suppress(Unreadable),
                ANYWHERE.open(real) as descriptor,
                open(descriptor, "rb", closefd=False) as file,
            ):
                return str(real), hashlib.file_digest(file, "sha256").hexdigest()
        return str(real), stamp_of(status)
    except (OSError, Unreadable):
        return None


def _push_facts(plan: PushPlan) -> object:
    # A plain push can't overwrite anything, so a fetch in the meantime doesn't change what it does.
    updates = [each if each.forced or not each.new else each._replace(old=None) for each in plan.updates]
    return plan.urls, updates, plan.unresolved, plan.prunes and plan.on_remote


def _branch_facts(repository: Repository, _: Sequence[str]) -> object:
    settings = [repository.settings_like(pattern) for pattern in ("remote.*", "push.*", "url.*", "alias.*")]
    return repository.branch, repository.resolve("HEAD"), repository.refs("refs/heads", "refs/tags"), settings


def _revision_facts(repository: Repository, names: Sequence[str]) -> object:
    feed = "".join(f"{name}\n" for name in names)
    return repository.branch, repository.git("cat-file", "--batch-check=%(objectname)", feed=feed)


def _staged_facts(repository: Repository, _: Sequence[str]) -> object:
    return repository.git(
        "diff-index", "--cached", "-z", repository.resolve("HEAD") or repository.empty_tree()
    )


def _uncommitted_facts(repository: Repository, pathspecs: Sequence[str]) -> object:
    paths = [str(repository.work_tree / path) for path in sorted(uncommitted_versions(repository, pathspecs))]
    return [(path, os.readlink(path) if os.path.islink(path) else _file_facts(path)) for path in paths]


def _ref_stamps(folder: Path) -> list[tuple[str, int]]:
    """For a repository that git can't be asked about. Any new commit changes one of these files."""
    with suppress(Unreadable, OSError):
        if work_tree := work_tree_of(folder):
            return sorted((str(path), stamp_of(path.lstat())) for path in _ref_files(work_tree))
    return []


def _ref_files(work_tree: Path) -> Iterator[Path]:
    for folder in set(git_folders(work_tree, ANYWHERE)):
        for pattern in ("HEAD", "config", "packed-refs", "reftable/*", "refs/heads/**/*", "refs/tags/**/*"):
            yield from folder.glob(pattern)


_GIT_FACTS: dict[BindingKind, Callable[[Repository, Sequence[str]], object]] = {
    "push": lambda repository, words: _push_facts(plan_push(repository, words)),
    "branches": _branch_facts,
    "revisions": _revision_facts,
    "staged": _staged_facts,
    "uncommitted": _uncommitted_facts,
}
