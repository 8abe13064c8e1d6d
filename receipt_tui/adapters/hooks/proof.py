"""Shows that a project's hook is installed, that it blocks, and whether its host has really called it."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from receipt_tui.adapters.hooks import agent_settings, gated_folders, install
from receipt_tui.adapters.hooks.events import TEST_REPLY, TEST_TOOL
from receipt_tui.adapters.hooks.hook_entries import HookEntry, Pins, groups_of, is_ours, pins_in
from receipt_tui.adapters.hooks.host import Host
from receipt_tui.errors import BadInput, Refused
from receipt_tui.gate import runs
from receipt_tui.shift.checkups import Checkup, Diagnosis, examine
from receipt_tui.storage.hooked_projects import hooked_projects, installed_at
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import format_duration

_TEST_SECONDS = 30


def is_meant_for(store: Store, host: Host, folder: Path) -> bool:
    """Whether anything says that this host should be gated there, even if its settings no longer do."""
    remembered = [each for each in hooked_projects(store.home) if installed_at(store.home, host.name, each)]
    is_remembered = any(gated_folders.covers(host, project, folder) for project in remembered)
    if is_remembered or _holder_of_entries(host, folder):
        return True
    try:
        return install.project_at(host, folder) is not None
    except BadInput:
        return False


def check_hook(store: Store, host: Host, folder: Path) -> list[Checkup]:
    """For an agent that starts in that folder. Stops at the first failure."""
    checkups = []
    for subject, check in {"installed": _installed, "fires": _fires, "in use": _in_use}.items():
        checkups.append(examine(f"{host.name} {subject}", partial(check, store, host, folder)))
        if checkups[-1].status == "failed":
            break
    return checkups


def _installed(store: Store, host: Host, folder: Path) -> Diagnosis:
    pins, _ = _trusted_entries(store, host, folder)
    try:
        _require_switched_on(host, {folder, pins.project})
    except BadInput as error:
        return "warning", f"can't tell whether another settings file turns hooks off: {error}"
    if pins.inbox != str(store.inbox):
        return "warning", f"held calls go to {pins.inbox}, not {store.inbox}: open the console on that one"
    waits = f"a held call waits {format_duration(pins.seconds)}"
    return "ok", f"for {pins.project}, in {host.user_settings()}; profile {pins.profile}; {waits}"


def _fires(store: Store, host: Host, folder: Path) -> Diagnosis:
    _, entries = _trusted_entries(store, host, folder)
    event = {
        "hook_event_name": host.before_event,
        "session_id": TEST_TOOL,
        "cwd": str(folder),
        "tool_name": TEST_TOOL,
        "tool_input": {},
    }
    try:
        ran = subprocess.run(
            ["/bin/sh", "-c", entries[host.before_event]["command"]],
            input=json.dumps(event),
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name != host.start_variable},
            capture_output=True,
            text=True,
            timeout=_TEST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "failed", f"the installed command gave no answer in {_TEST_SECONDS} seconds"
    if ran.returncode == 2 and TEST_REPLY in ran.stderr and not ran.stdout:
        return "ok", "the installed command blocked a test call"
    return "failed", f"the installed command exited {ran.returncode}: {ran.stdout}{ran.stderr}"


def _in_use(store: Store, host: Host, folder: Path) -> Diagnosis:
    project = _trusted_entries(store, host, folder)[0].project
    at = runs.last_call_at(store.notes, host.name, str(project))
    # An earlier call proves nothing: Codex stops trusting a hook when it changes.
    if at and at.timestamp() >= (installed_at(store.home, host.name, project) or 0):
        return "ok", f"its last call came {format_duration((store.clock.now() - at).total_seconds())} ago"
    return "warning", f"no call from the agent is on record since the hook was installed. {host.next_step}"


def _trusted_entries(store: Store, host: Host, folder: Path) -> tuple[Pins, dict[str, HookEntry]]:
    """An agent may have written the settings, so nothing but this installation's own command is ever run."""
    file, found = host.user_settings(), install.project_at(host, folder)
    project = found or _holder_of_entries(host, folder) or folder
    fix = f"run `receipt-tui hook {host.name} --install {project}`"
    if not found:
        raise Refused(f"{file} has no hook of ours for {folder}, so an agent may start ungated: {fix}")
    everyone = install.installed(host)
    pins = everyone[project]
    if not _is_our_python(Path(pins.python)):
        raise Refused(f"the hook in {file} runs {pins.python}, which is not this installation: {fix}")
    if pins.home != str(store.home):
        raise Refused(f"the hook in {file} is for the home {pins.home}: {fix}")
    if install.was_copied_or_moved(host, project, folder):
        raise Refused(f"this is a copy of {project}, or was moved from there: install the hook here anew")
    wanted = install.wanted_entries(host, pins, everyone)
    if not _is_as_installed(file, project, wanted):
        raise Refused(f"the hook in {file} has been edited, so it may not block: {fix}")
    for other in install.project_files(host, project):
        if _mentions_us(other) and install.entries_in(host, other) != [wanted[host.before_event]]:
            raise Refused(f"{other} has an older or edited hook too, which would hold each call again: {fix}")
    if gated_folders.lacks_mark(host, project):
        raise Refused(f"the repository's worktrees are not gated: {fix}")
    return pins, wanted


def _is_as_installed(file: Path, project: Path, wanted: dict[str, HookEntry]) -> bool:
    settings = agent_settings.read(file)
    for event, entry in wanted.items():
        found = [
            (group.get("matcher", ".*"), each)
            for group in groups_of(settings, event, file)
            for each in group["hooks"]
            if is_ours(each) and (pins := pins_in(each)) and pins.project == project
        ]
        if found != [(".*", entry)]:
            return False
    return True


def _holder_of_entries(host: Host, folder: Path) -> Path | None:
    """The nearest folder, from this one up, whose own settings have entries of ours."""
    above = (folder, *folder.parents)
    return next((each for each in above if any(map(_mentions_us, install.project_files(host, each)))), None)


def _mentions_us(file: Path) -> bool:
    return os.access(file, os.R_OK) and is_ours({"command": file.read_text(errors="replace")})


def _is_our_python(python: Path) -> bool:
    return (
        python.parent == Path(sys.executable).parent and python.exists() and python.samefile(sys.executable)
    )


def _require_switched_on(host: Host, folders: set[Path]) -> None:
    own = (file for folder in sorted(folders) for file in install.project_files(host, folder))
    for file in (*own, host.user_settings()):
        if name := host.turns_hooks_off(agent_settings.read(file)):
            raise Refused(f"{name} in {file} turns the hook off: take it out")
