"""Shows that a project's hook is installed, that it blocks, and whether its host has really called it."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from receipt_tui.adapters.hooks import agent_settings
from receipt_tui.adapters.hooks.events import TEST_REPLY, TEST_TOOL
from receipt_tui.adapters.hooks.host import Host
from receipt_tui.adapters.hooks.install import Pins, entries_for, groups_of, is_ours, pins_in
from receipt_tui.errors import BadInput, Refused
from receipt_tui.gate import runs
from receipt_tui.shift.checkups import Checkup, Diagnosis, examine
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import format_duration

_TEST_SECONDS = 30


def mentions_us(host: Host, project: Path) -> bool:
    file = project / host.settings_file
    return file.is_file() and is_ours({"command": file.read_text(errors="replace")})


def check_hook(store: Store, host: Host, project: Path) -> list[Checkup]:
    """Stops at the first failure."""
    checkups = []
    for subject, check in {"installed": _installed, "fires": _fires, "in use": _in_use}.items():
        checkups.append(examine(f"{host.name} {subject}", partial(check, store, host, project)))
        if checkups[-1].status == "failed":
            break
    return checkups


def _installed(store: Store, host: Host, project: Path) -> Diagnosis:
    pins = _trusted_pins(store, host, project)
    try:
        _require_switched_on(host, project)
    except BadInput as error:
        return "warning", f"can't tell whether another settings file turns hooks off: {error}"
    if pins.inbox != str(store.inbox):
        return "warning", f"held calls go to {pins.inbox}, not {store.inbox}: open the console on that one"
    return "ok", f"{project / host.settings_file}; a held call waits {format_duration(pins.seconds)}"


def _fires(store: Store, host: Host, project: Path) -> Diagnosis:
    command = entries_for(host, _trusted_pins(store, host, project))[host.before_event]["command"]
    event = {
        "hook_event_name": host.before_event,
        "session_id": TEST_TOOL,
        "cwd": str(project),
        "tool_name": TEST_TOOL,
        "tool_input": {},
    }
    try:
        ran = subprocess.run(
            ["/bin/sh", "-c", command],
            input=json.dumps(event),
            cwd=project,
            capture_output=True,
            text=True,
            timeout=_TEST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "failed", f"the installed command gave no answer in {_TEST_SECONDS} seconds"
    if ran.returncode == 2 and TEST_REPLY in ran.stderr and not ran.stdout:
        return "ok", "the installed command blocked a test call"
    return "failed", f"the installed command exited {ran.returncode}: {ran.stdout}{ran.stderr}"


def _in_use(store: Store, host: Host, project: Path) -> Diagnosis:
    at = runs.last_call_at(store.ledger, host.name, str(project))
    # An earlier call proves nothing: Codex stops trusting a hook when it changes.
    if at and at.timestamp() >= (project / host.settings_file).stat().st_mtime:
        return "ok", f"its last call came {format_duration((datetime.now(UTC) - at).total_seconds())} ago"
    return "warning", f"no call from the agent is on record since the settings changed. {host.next_step}"


def _trusted_pins(store: Store, host: Host, project: Path) -> Pins:
    """An agent may have written the settings, so nothing but this installation's own command is ever run."""
    file = project / host.settings_file
    settings = agent_settings.read(file)
    fix = f"run `receipt-tui hook {host.name} --install {project}`"
    ours = [e for group in groups_of(settings, host.before_event, file) for e in group["hooks"] if is_ours(e)]
    if not ours:
        raise Refused(f"{file} has no hook of ours: {fix}")
    pins = pins_in(ours[0])
    if len(ours) > 1 or not pins or not _is_as_installed(settings, host, pins, file):
        raise Refused(f"the hook in {file} has been edited, so it may not block: {fix}")
    if not _is_our_python(Path(pins.python)):
        raise Refused(f"the hook in {file} runs {pins.python}, which is not this installation: {fix}")
    if (pins.home, pins.project) != (str(store.home), str(project)):
        raise Refused(f"the hook in {file} is for the home {pins.home} and the project {pins.project}: {fix}")
    return pins


def _is_as_installed(settings: dict[str, Any], host: Host, pins: Pins, file: Path) -> bool:
    return all(
        any(
            group.get("matcher") == ".*" and entry in group["hooks"]
            for group in groups_of(settings, event, file)
        )
        for event, entry in entries_for(host, pins).items()
    )


def _is_our_python(python: Path) -> bool:
    return (
        python.parent == Path(sys.executable).parent and python.exists() and python.samefile(sys.executable)
    )


def _require_switched_on(host: Host, project: Path) -> None:
    shared = project / host.settings_file
    for file in (shared, shared.with_suffix(".local.json"), Path.home() / host.settings_file):
        if name := host.turns_hooks_off(agent_settings.read(file)):
            raise Refused(f"{name} in {file} turns the hook off: take it out")
