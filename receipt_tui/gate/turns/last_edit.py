"""When an agent last changed code. A check that ran before that says nothing of the code as it is now."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from receipt_tui.gate.turns.turn_record import RecordedCall
from receipt_tui.workspace.changes import Changes

_DOCUMENT_ENDINGS = (".md", ".mdx", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf")
_DOCUMENT_NAMES = ("readme", "changelog", "license", "licence", "notice", "authors", ".gitignore")
_BY_PRODUCTS = (".log", ".pyc", ".coverage", ".tsbuildinfo")
_MOST_NAMES = 200
_FILE_CLOCK_LAG = 0.01
"""The kernel dates a write by its last tick, which can be this many seconds old."""


def is_code(path: str) -> bool:
    """Documents, pictures and what a run leaves behind need no check."""
    name = os.path.basename(path).lower()
    is_note = name.endswith(".txt") and not name.startswith(("requirements", "constraints", "cmakelists"))
    return not (name.endswith((*_DOCUMENT_ENDINGS, *_BY_PRODUCTS)) or is_note or name in _DOCUMENT_NAMES)


def last_edit_time(calls: Sequence[RecordedCall], changes: Changes | None) -> float:
    """0 when there was none."""
    by_tool = [call for call in calls if any(map(is_code, call.edited))]
    times = [call.at.timestamp() for call in by_tool]
    return max([*times, *(_times_on_disk(calls, changes) if changes else ())], default=0)


def _times_on_disk(calls: Sequence[RecordedCall], changes: Changes) -> Iterator[float]:
    """A deleted file has no time of its own, so it gets that of each command that names it."""
    for file in changes.files:
        if is_code(file.path):
            with suppress(OSError):
                yield os.lstat(changes.work_tree / file.path).st_mtime + _FILE_CLOCK_LAG
    gone = [file.old_path or file.path for file in changes.files if file.change in ("deleted", "renamed")]
    names = {os.path.basename(path) for path in gone[:_MOST_NAMES] if is_code(path)}
    for call in calls:
        if call.may_have_written and any(name in call.text for name in names):
            yield call.at.timestamp()
