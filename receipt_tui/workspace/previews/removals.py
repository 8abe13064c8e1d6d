"""The files that `rm` would take, and which of them git could bring back."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.policy.places import is_within
from receipt_tui.text.brevity import counted
from receipt_tui.workspace.previews.paths import matches_of
from receipt_tui.workspace.previews.preview import Preview, counted_up_to, listing
from receipt_tui.workspace.repository import open_repository
from receipt_tui.workspace.work_state import uncommitted_versions

MOST_COUNTED = 20_000
_MOST_OPERANDS = 200


def preview_removal(folder: str, operands: Sequence[str]) -> Preview:
    folder = os.path.realpath(folder)
    matches = (path for name in operands for path in matches_of(name, folder))
    if not (targets := list(dict.fromkeys(islice(matches, MOST_COUNTED)))):
        return Preview(["Deletes nothing that is there now."])
    files = list(islice((file for target in targets for file in _files_in(target)), MOST_COUNTED))
    kept, ignored = _known_to_git(folder, targets, files)
    lost = [file for file in files if file not in kept and file not in ignored]

    def shown(path: str) -> str:
        name = path.removeprefix(f"{folder}/")
        return (
            name if path in kept else f"{name} ({'ignored by git' if path in ignored else 'git has no copy'})"
        )

    # The files that can't be restored come first.
    in_order = [
        *lost,
        *(file for file in files if file in kept),
        *(file for file in files if file in ignored),
    ]
    heading = f"Deletes {counted_up_to(MOST_COUNTED, len(files), 'file')}"
    way_back = [f"{counted(len(lost), 'file')} can't be restored: git has no copy."] if lost else []
    way_back += [f"`git restore` brings back {counted(len(kept), 'committed file')}."] if kept else []
    way_back += [f"{counted(len(ignored), 'file')} that git ignores must be made again."] if ignored else []
    return Preview(
        listing(heading, map(shown, in_order)) if files else ["Deletes no file, only empty folders."],
        "",
        way_back,
    )


def _files_in(target: str) -> Iterator[str]:
    if os.path.islink(target) or not os.path.isdir(target):
        yield target
        return
    for parent, folders, names in islice(os.walk(target), MOST_COUNTED):
        folders.sort()
        yield from (os.path.join(parent, name) for name in sorted(names))


def _known_to_git(folder: str, targets: list[str], files: list[str]) -> tuple[set[str], set[str]]:
    """The files that `HEAD` has just as they are, and those that git ignores."""
    with suppress(Unreadable), open_repository(Path(folder)) as repository:
        top = f"{repository.work_tree}/"
        if any(is_within(f"{top}.git", target) for target in targets):
            return set(), set()  # The repository itself is removed too.
        inside = [f":(literal){path.removeprefix(top)}" for path in targets if path.startswith(top)]
        pathspecs = inside if 0 < len(inside) <= _MOST_OPERANDS else ["."]
        changed = {top + path for path in uncommitted_versions(repository, pathspecs)}
        tracked = {top + path for path in repository.entries("ls-files", "-z", "--", *pathspecs)}
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = repository.entries("ls-files", *options, "--", *pathspecs)
        folders = tuple(top + path for path in ignored if path.endswith("/"))
        singles = {top + path for path in ignored}
        return (
            set(files) & tracked - changed,
            {file for file in files if file in singles or file.startswith(folders)} - tracked,
        )
    return set(), set()
