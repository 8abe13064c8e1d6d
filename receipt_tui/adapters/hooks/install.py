"""Our entries in an agent's settings."""

import math
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.adapters.hooks import agent_settings
from receipt_tui.adapters.hooks.host import Host
from receipt_tui.errors import BadInput
from receipt_tui.storage.store import Store

GRACE_SECONDS = 10
"""How long a hook may outlast its wait before the kernel ends it."""
HOST_MARGIN_SECONDS = 60
"""The host's deadline comes well after that, because a host that has to end the hook may run the tool."""
BLOCK_ON_FAILURE = "|| { echo 'receipt-tui blocked this call.' >&2; exit 2; }"

HookEntry = dict[str, Any]


class Pins(NamedTuple):
    """What an installed hook never takes from the agent's environment. Paths are absolute."""

    python: str
    home: str
    inbox: str
    project: str
    seconds: int


def install(store: Store, host: Host, project: Path, timeout: float) -> bool:
    """Whether the file changed."""
    file = project / host.settings_file
    settings = agent_settings.read(file)
    pins = Pins(sys.executable, str(store.home), str(store.inbox), str(project), math.ceil(timeout))
    for event, entry in entries_for(host, pins).items():
        groups = groups_of(settings, event, file)
        wanted = {"matcher": ".*", "hooks": [entry]}
        place = next(
            (at for at, group in enumerate(groups) if any(map(is_ours, group["hooks"]))), len(groups)
        )
        groups[:] = [*_without_ours(groups[:place]), wanted, *_without_ours(groups[place:])]
    return agent_settings.write(store, file, settings)


def groups_of(settings: dict[str, Any], event: str, file: Path) -> list[dict[str, Any]]:
    """The event's list in `settings`, added if it is missing."""
    hooks = settings.setdefault("hooks", {})
    groups = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
    if not isinstance(groups, list) or not all(
        isinstance(group, dict) and isinstance(group.get("hooks"), list) for group in groups
    ):
        raise BadInput(f"{file}: hooks.{event} must be a list of objects, each with a 'hooks' list")
    return groups


def is_ours(entry: object) -> bool:
    command = str(entry.get("command")) if isinstance(entry, dict) else ""
    return "receipt_tui hook " in command or "receipt-tui hook " in command


def _without_ours(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    kept = []
    for group in groups:
        theirs = [entry for entry in group["hooks"] if not is_ours(entry)]
        if theirs or not group["hooks"]:
            kept.append({**group, "hooks": theirs})
    return kept


def entries_for(host: Host, pins: Pins) -> dict[str, HookEntry]:
    """By event."""
    # -E and -P keep the agent's environment and working directory out of Python's import path.
    program = [pins.python, "-E", "-P", "-m", "receipt_tui", "hook", host.name]
    places = ["--home", pins.home, "--inbox", pins.inbox, "--project", pins.project]
    command = shlex.join([*program, *places, "--timeout", f"{pins.seconds}s"])
    deadline = (pins.seconds + HOST_MARGIN_SECONDS) * host.timeout_units_per_second
    before = {"type": "command", "command": f"{command} {BLOCK_ON_FAILURE}", "timeout": deadline}
    # The tool has run by then, and exit 2 would only hide its result from the model.
    after = {**before, "command": f"{command} || exit 1"}
    return {host.before_event: before | host.blocking_settings} | dict.fromkeys(host.after_events, after)


def pins_in(entry: HookEntry) -> Pins | None:
    """None when the command isn't laid out as `entries_for` lays it out."""
    with suppress(ValueError):
        match shlex.split(str(entry["command"])):
            case [
                python,
                _,
                _,
                _,
                _,
                _,
                _,
                "--home",
                home,
                "--inbox",
                inbox,
                "--project",
                project,
                _,
                wait,
                *_,
            ]:
                return Pins(python, home, inbox, project, int(wait.removesuffix("s")))
    return None
