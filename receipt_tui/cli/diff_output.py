"""A diff as `show --diff` prints it."""

import os
import sys
from typing import Any

from receipt_tui.cli.output import emit_json, short_path
from receipt_tui.errors import Unreadable
from receipt_tui.review.case_diffs import diff_of
from receipt_tui.review.cases import Case
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import counted
from receipt_tui.text.visible import one_line, spelled_out
from receipt_tui.workspace.patches import Diff, FileDiff

_COLOURS = {"+": "32", "-": "31", "@": "36"}
_BOLD = "1"


def show_diff(store: Store, case: Case, as_json: bool) -> None:
    try:
        diff = diff_of(store, case)
    except Unreadable as why:
        raise Unreadable(f"{short_path(case.reference)}: no diff: {why}") from None
    if as_json:
        emit_json({"title": diff.title, "notes": diff.notes, "files": list(map(_file_json, diff.files))})
    else:
        _print(diff)


def _print(diff: Diff) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")

    def painted(line: str, colour: str | None) -> str:
        return f"\x1b[{colour}m{line}\x1b[m\n" if coloured and colour else f"{line}\n"

    added, removed = sum(file.added for file in diff.files), sum(file.removed for file in diff.files)
    sys.stdout.write(painted(one_line(diff.title), _BOLD))
    for line in (f"{counted(len(diff.files), 'file')}, +{added:,} -{removed:,}", *diff.notes):
        sys.stdout.write(f"{one_line(line)}\n")
    for file in diff.files:
        sys.stdout.write("\n" + painted(one_line(file.summary()), _BOLD))
        if file.hunks and file.note:
            sys.stdout.write(f"({one_line(file.note)})\n")
        lines = spelled_out(file.masked_hunks).split("\n") if file.hunks else []
        sys.stdout.write("".join(painted(line, _COLOURS.get(line[:1])) for line in lines))


def _file_json(file: FileDiff) -> dict[str, Any]:
    names = ("path", "old_path", "change", "added", "removed", "note")
    return {name: getattr(file, name) for name in names} | {"diff": file.masked_hunks}
