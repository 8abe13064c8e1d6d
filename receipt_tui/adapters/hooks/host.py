"""What differs between the agent CLIs, and the parts of a hook event that they share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from receipt_tui.errors import BadInput
from receipt_tui.receipt.calls import Call, Edit, Result
from receipt_tui.text.diffs import diff_texts

Event = dict[str, Any]


@dataclass(frozen=True)
class Host:
    name: str
    settings_file: str
    before_event: str
    after_events: tuple[str, ...]
    timeout_units_per_second: int
    blocking_settings: dict[str, str]
    """What makes the host itself block when the hook fails."""
    approval: dict[str, Any] | None
    """What to print for a call that a human approved."""
    describe: Callable[[Call, Event], Call]
    """Adds what is known about the host's own tools."""
    result: Callable[[Event], Result]
    next_step: str
    turns_hooks_off: Callable[[dict[str, Any]], str | None] = lambda settings: None
    """The name of the setting that does, if there is one."""


def text(values: dict[str, Any], key: str) -> str:
    if not isinstance(value := values.get(key), str):
        raise BadInput(f"the hook's input has no text under '{key}'")
    return value


def as_read(call: Call, *paths: str) -> Call:
    _require_plain(paths)
    return replace(call, known_class="read", reads=paths)


def as_edits(call: Call, *edits: Edit) -> Call:
    _require_plain(edit.path for edit in edits)
    return replace(call, known_class="write", edits=edits)


def _require_plain(paths: Iterable[str]) -> None:
    """Hosts tidy such a path, and would then open another file than the one that was judged."""
    for path in paths:
        if path != path.strip() or "\0" in path:
            raise BadInput(f"the path {path!r} has blanks around it or a null in it: give it plainly")


def whole_file(arguments: dict[str, Any]) -> Edit:
    content = text(arguments, "content")
    return Edit(text(arguments, "file_path"), diff_texts("", content), content=content)


def replacement(path: str, change: dict[str, Any], everywhere: object) -> Edit:
    """Line numbers count from the start of the replaced text."""
    diff = diff_texts(text(change, "old_string"), text(change, "new_string"))
    return Edit(path, f"@@ every occurrence @@\n{diff}" if everywhere else diff)


def searched(folder: str, pattern: str) -> list[str]:
    """The paths that a search reaches: a pattern can name a file, or climb out of the folder."""
    fixed = pattern
    for wildcard in "*?[{(":
        if wildcard in fixed:
            fixed = fixed.partition(wildcard)[0].rpartition("/")[0] or ("/" if pattern[0] == "/" else ".")
    # What follows a wildcard could lead anywhere if it climbs or offers other roots.
    rest = pattern.removeprefix(fixed)
    if ".." in rest or any(f"{opener}{root}" in rest for opener in "{,(|" for root in "/~"):
        fixed = "/"
    return [path if path.startswith(("/", "~")) else f"{folder}/{path}" for path in (fixed, pattern)]
