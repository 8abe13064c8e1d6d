"""Our entries in an agent's settings: how they are written, and how they are recognised again."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.adapters.hooks.host import Host
from receipt_tui.errors import BadInput

HOST_MARGIN_SECONDS = 60
"""The host's deadline comes well after ours, because a host that has to end the hook may run the tool."""
BLOCK_ON_FAILURE = "|| { echo 'receipt-tui blocked this call.' >&2; exit 2; }"
# -E and -P keep the agent's environment and working directory out of Python's import path.
_PROGRAM = ["-E", "-P", "-m", "receipt_tui", "hook"]

HookEntry = dict[str, Any]
Settings = dict[str, Any]


class Pins(NamedTuple):
    """The options that are written into an entry, so that the agent's environment can't choose them."""

    python: str
    home: str
    inbox: str
    project: Path
    seconds: int
    profile: str
    answer_seconds: int = 0
    """How long a turn that ends on a question waits."""


def entries_for(host: Host, pins: Pins, scope_test: str) -> dict[str, HookEntry]:
    """The entry for each of the host's events."""
    words = [pins.python, *_PROGRAM, host.name, "--home", pins.home, "--inbox", pins.inbox]
    words += ["--project", str(pins.project), "--timeout", f"{pins.seconds}s", "--profile", pins.profile]
    if pins.answer_seconds:
        words += ["--wait-for-answer", f"{pins.answer_seconds}s"]
    command = f'{scope_test}{shlex.join(words)} --agent "$PPID"'

    def entry(on_failure: str, seconds: int) -> HookEntry:
        deadline = seconds * host.timeout_units_per_second
        return {"type": "command", "command": f"{command} {on_failure}", "timeout": deadline}

    # Only a call is ever blocked. Exit 2 would hide a result, erase a prompt or keep the agent from stopping.
    reporting = entry("|| exit 1", HOST_MARGIN_SECONDS)
    return {
        host.before_event: entry(BLOCK_ON_FAILURE, pins.seconds + HOST_MARGIN_SECONDS)
        | host.blocking_settings,
        **dict.fromkeys((*host.after_events, host.prompt_event), reporting),
        host.stop_event: entry("|| exit 1", pins.answer_seconds + HOST_MARGIN_SECONDS),
        **dict.fromkeys(host.cut_off_events, entry("|| exit 1", host.cut_off_seconds)),
    }


def is_ours(entry: object) -> bool:
    command = str(entry.get("command")) if isinstance(entry, dict) else ""
    return "receipt_tui hook " in command or "receipt-tui hook " in command


def pins_in(entry: HookEntry) -> Pins | None:
    """None for a command that `--install` didn't write. Release 0.1.0 named no profile, and was strict."""
    with suppress(ValueError, KeyError, IndexError):
        words = shlex.split(str(entry["command"]))
        start = words.index("-E")
        if words[start : start + len(_PROGRAM)] == _PROGRAM:
            pairs = words[start + len(_PROGRAM) + 1 : words.index("||", start)]
            given = dict(zip(pairs[::2], pairs[1::2], strict=True))
            return Pins(
                words[start - 1],
                given["--home"],
                given["--inbox"],
                Path(given["--project"]),
                int(given["--timeout"].removesuffix("s")),
                given.get("--profile", "strict"),
                int(given.get("--wait-for-answer", "0").removesuffix("s")),
            )
    return None


def groups_of(settings: Settings, event: str, file: Path) -> list[dict[str, Any]]:
    """The event's list in `settings`, or an empty one."""
    hooks = settings.get("hooks", {})
    groups = hooks.get(event, []) if isinstance(hooks, dict) else None
    if not isinstance(groups, list) or not all(
        isinstance(group, dict) and isinstance(group.get("hooks"), list) for group in groups
    ):
        raise BadInput(f"{file}: hooks.{event} must be a list of objects, each with a 'hooks' list")
    return groups


def our_entries(settings: Settings, event: str, file: Path) -> list[HookEntry]:
    return [entry for group in groups_of(settings, event, file) for entry in group["hooks"] if is_ours(entry)]
