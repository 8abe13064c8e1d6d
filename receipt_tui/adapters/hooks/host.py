"""What differs between the agent CLIs, and the parts of a hook event that they share."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.errors import BadInput
from receipt_tui.receipt.calls import Call, Edit, Result
from receipt_tui.text.diffs import diff_texts

Event = dict[str, Any]
Arguments = dict[str, Any]
_TRANSCRIPT_TAIL_BYTES = 2 * 2**20


class Host(NamedTuple):
    name: str
    user_settings: Callable[[], Path]
    """The one file that it loads wherever it starts."""
    shared_settings: str
    """A project's file for the whole team. Release 0.1.0 wrote there."""
    before_event: str
    after_events: tuple[str, ...]
    prompt_event: str
    stop_event: str
    cut_off_events: tuple[str, ...]
    """After one of these, a turn that is still open will get no closing message."""
    timeout_units_per_second: int
    blocking_settings: dict[str, str]
    """What makes the host itself block when the hook fails."""
    approval: dict[str, Any] | None
    """What to print for a call that a human approved."""
    describe: Callable[[Call, Event], Call]
    """Adds what is known about the host's own tools."""
    result: Callable[[Event], Result]
    output: Callable[[Event], str]
    """What a command printed."""
    next_step: str
    private_settings: str | None = None
    """A project's file that is never committed. The host runs an entry once if it is in both files."""
    start_variable: str | None = None
    """Names the folder in which the agent started, if hooks may run in another."""
    trusts_by_position: bool = False
    """It skips a hook that has moved in its file, until that is trusted again."""
    cut_off_seconds: int = 30
    go_on: str = "block"
    """The decision that keeps the agent from stopping."""
    replacing: Callable[[Arguments, Arguments], dict[str, Any]] = lambda sent, new: {
        "permissionDecision": "allow",
        "updatedInput": new,
    }
    """What makes it run the operator's edit of a call. Without `allow`, Codex would run the original."""
    model: Callable[[Event], str | None] = lambda event: event.get("model")
    closing_message: Callable[[Event], str] = lambda event: event.get("last_assistant_message") or ""
    turns_hooks_off: Callable[[dict[str, Any]], str | None] = lambda settings: None
    """The name of the setting that does, if there is one."""

    @property
    def events(self) -> tuple[str, ...]:
        return self.before_event, *self.after_events, self.prompt_event, self.stop_event, *self.cut_off_events


def folder_named(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).absolute()


def transcript_records(event: Event, holding: str) -> Iterator[dict[str, Any]]:
    """The lines near the end of the host's transcript that have that text in them, newest first."""
    with suppress(OSError), open(event.get("transcript_path") or "", "rb") as transcript:
        transcript.seek(max(0, transcript.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES))
        tail = transcript.read()
        end = len(tail)
        while (found := tail.rfind(holding.encode(), 0, end)) >= 0:
            end = tail.rfind(b"\n", 0, found) + 1
            with suppress(ValueError):
                if isinstance(record := json.loads(tail[end:].partition(b"\n")[0]), dict):
                    yield record


def text(values: dict[str, Any], key: str) -> str:
    if not isinstance(value := values.get(key), str):
        raise BadInput(f"the hook's input has no text under '{key}'")
    return value


def as_read(call: Call, *paths: str) -> Call:
    _require_plain(paths)
    return call._replace(known_class="read", reads=paths)


def as_edits(call: Call, *edits: Edit) -> Call:
    _require_plain(edit.path for edit in edits)
    return call._replace(known_class="write", edits=edits)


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


def as_listing(call: Call, folder: str, pattern: str) -> Call:
    """A tool that finds files by name."""
    top = searched(folder, pattern)
    _require_plain([top])
    return call._replace(known_class="read", acts_like=("find", _not_an_option(top)))


def as_search(call: Call, folder: str, globs: Iterable[str], *options: str) -> Call:
    """A tool that reads files as ripgrep does, hidden ones included."""
    globs = list(globs)
    named = [searched(folder, glob) for glob in globs if glob.startswith(("/", "~")) or ".." in glob]
    words = ("rg", "--hidden", *options, *(f"--glob={glob}" for glob in globs), "--", "", folder, *named)
    return as_read(call, folder)._replace(acts_like=words)


def as_fetch(call: Call, *addresses: str) -> Call:
    """A tool that fetches pages, or asks a search engine."""
    return call._replace(acts_like=("curl", "--", *(addresses or ["https://search.invalid"])))


def searched(folder: str, pattern: str) -> str:
    """The path under which a pattern matches: it can name a file, or climb out of the folder."""
    fixed = pattern
    for wildcard in "*?[{(":
        if wildcard in fixed:
            fixed = fixed.partition(wildcard)[0].rpartition("/")[0] or ("/" if pattern[0] == "/" else ".")
    # What follows a wildcard could lead anywhere if it climbs or offers other roots.
    rest = pattern.removeprefix(fixed)
    if ".." in rest or any(f"{opener}{root}" in rest for opener in "{,(|" for root in "/~"):
        fixed = "/"
    return fixed if fixed.startswith(("/", "~")) else f"{folder}/{fixed}"


def _not_an_option(path: str) -> str:
    return path if path.startswith(("/", "~")) else f"./{path}"
