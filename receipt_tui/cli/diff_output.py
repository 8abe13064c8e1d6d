"""A diff as `show --diff` prints it."""

import os
import sys
from typing import Any

from receipt_tui.receipt.terms import counted
from receipt_tui.text.visible import one_line, spelled_out
from receipt_tui.workspace.patches import Diff, FileDiff

_COLOURS = {"+": "32", "-": "31", "@": "36"}
_BOLD = "1"


def print_diff(diff: Diff) -> None:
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


def diff_json(diff: Diff) -> dict[str, Any]:
    return {"title": diff.title, "notes": diff.notes, "files": list(map(_file_json, diff.files))}


def _file_json(file: FileDiff) -> dict[str, Any]:
    names = ("path", "old_path", "change", "added", "removed", "note")
    return {name: getattr(file, name) for name in names} | {"diff": file.masked_hunks}
