"""Adds a project's hook to an agent's settings, and takes it out again."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from receipt_tui.adapters.hooks import agent_settings, gated_folders
from receipt_tui.adapters.hooks.hook_entries import (
    HookEntry,
    Pins,
    Settings,
    entries_for,
    groups_of,
    is_ours,
    our_entries,
    pins_in,
)
from receipt_tui.adapters.hooks.host import Host
from receipt_tui.storage.files import writing
from receipt_tui.storage.hooked_projects import forget_project, remember_project


class ChangedFiles(NamedTuple):
    written: list[Path]
    cleared: list[Path]
    """Files that lost our entries."""


class _Edits:
    """Every file is read and changed in memory first, so one that can't be merged leaves all as they were."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._files: dict[Path, Settings] = {}
        self._given_entries: set[Path] = set()

    def put(self, file: Path, project: Path, entries: dict[str, HookEntry]) -> None:
        """Replaces the project's entries. The user's file also has other projects' entries, which stay."""
        if file not in self._files:
            self._files[file] = agent_settings.read(file)
        is_users = file.resolve() == self._host.user_settings().resolve()

        def is_old(entry: HookEntry) -> bool:
            pins = pins_in(entry) if is_ours(entry) else None
            return (pins is not None and pins.project == project) if is_users else is_ours(entry)

        for event in self._host.events:
            _replace(
                self._files[file], event, file, is_old, entries.get(event), self._host.trusts_by_position
            )
        if entries:
            self._given_entries.add(file)

    def save(self) -> ChangedFiles:
        # New entries are written before old ones go, so that a failure never leaves the project ungated.
        order = sorted(self._files, key=lambda file: file not in self._given_entries)
        changed = [file for file in order if agent_settings.write(file, self._files[file])]
        written = [file for file in changed if file in self._given_entries]
        return ChangedFiles(written, [file for file in changed if file not in written])


def install(host: Host, pins: Pins) -> ChangedFiles:
    project, edits = pins.project, _Edits(host)
    others = {other: theirs for other, theirs in installed(host).items() if other != project}
    for former in [other for other in others if was_copied_or_moved(host, other, project)]:
        gated_folders.remove_mark(host, former, project)
        if not former.exists():
            edits.put(host.user_settings(), former, {})
            del others[former]
    edits.put(project / host.shared_settings, project, {})
    everyone = others | {project: pins}
    _put_those_covering(edits, host, project, everyone)
    gated_folders.add_mark(host, project)
    if host.private_settings:
        _hide_from_git(project, host.private_settings)
    changed = edits.save()
    remember_project(Path(pins.home), host.name, project, anew=bool(changed.written))
    return changed


def uninstall(host: Host, project: Path, home: Path) -> ChangedFiles:
    edits, others = _Edits(host), installed(host)
    pins = others.pop(project, None)
    for file in (host.user_settings(), *project_files(host, project)):
        edits.put(file, project, {})
    _put_those_covering(edits, host, project, others)
    changed = edits.save()
    gated_folders.remove_mark(host, project, project)
    forget_project(Path(pins.home) if pins else home, host.name, project)
    return changed


def installed(host: Host) -> dict[Path, Pins]:
    """The projects that have entries in the user's settings."""
    return {pins.project: pins for pins in map(pins_in, entries_in(host, host.user_settings())) if pins}


def earlier_install(host: Host, project: Path) -> list[HookEntry]:
    """The project's entries, wherever this release or an earlier one put them, or a person did."""
    users = entries_in(host, host.user_settings())
    own = [entry for entry in users if (pins := pins_in(entry)) and pins.project == project]
    return own + [entry for file in project_files(host, project) for entry in entries_in(host, file)]


def project_at(host: Host, folder: Path) -> Path | None:
    """The installed project whose entries gate an agent that starts in that folder."""
    covering = [project for project in installed(host) if gated_folders.covers(host, project, folder)]
    return max(
        covering, key=lambda project: (folder.is_relative_to(project), len(project.parts)), default=None
    )


def wanted_entries(host: Host, pins: Pins, everyone: dict[Path, Pins]) -> dict[str, HookEntry]:
    inner = [
        other
        for other in everyone
        if other != pins.project and gated_folders.covers(host, pins.project, other)
    ]
    return entries_for(host, pins, gated_folders.scope_test(host, pins.project, inner))


def entries_in(host: Host, file: Path) -> list[HookEntry]:
    """Our entries for the event before a tool runs."""
    return our_entries(agent_settings.read(file), host.before_event, file)


def project_files(host: Host, project: Path) -> list[Path]:
    files = (project / name for name in (host.shared_settings, host.private_settings) if name)
    return [file for file in files if file.resolve() != host.user_settings().resolve()]


def _put_those_covering(edits: _Edits, host: Host, folder: Path, everyone: dict[Path, Pins]) -> None:
    """A project around this one steps aside for it, or each call would be held twice."""
    for project, pins in everyone.items():
        if gated_folders.covers(host, project, folder):
            entries = wanted_entries(host, pins, everyone)
            edits.put(host.user_settings(), project, entries)
            if host.private_settings:
                is_tracked = gated_folders.git(project, "ls-files", "--", host.private_settings)
                edits.put(project / host.private_settings, project, {} if is_tracked else entries)


def was_copied_or_moved(host: Host, former: Path, project: Path) -> bool:
    """Whether `project` carries the mark of `former`, though it is another repository."""
    elsewhere = not project.is_relative_to(former) and gated_folders.covers(host, former, project)
    return elsewhere and gated_folders.repository_of(former) != gated_folders.repository_of(project)


def _replace(
    settings: Settings,
    event: str,
    file: Path,
    is_old: Callable[[HookEntry], bool],
    new: HookEntry | None,
    keep_places: bool,
) -> None:
    """Puts the new entry in the old one's place. With `keep_places`, a removed entry leaves an empty group."""
    groups = groups_of(settings, event, file)
    added = [{"matcher": ".*", "hooks": [new]} if "Tool" in event else {"hooks": [new]}] if new else []
    kept = []
    for group in groups:
        theirs = [entry for entry in group["hooks"] if not is_old(entry)]
        if theirs or not group["hooks"]:
            kept.append({**group, "hooks": theirs})
        elif keep_places and not added:
            kept.append({"hooks": []})
        if len(theirs) < len(group["hooks"]):
            kept, added = kept + added, []
    while keep_places and kept[-1:] == [{"hooks": []}]:
        kept.pop()
    if kept or added:
        settings.setdefault("hooks", {})[event] = kept + added
    elif groups:
        del settings["hooks"][event]
        if not settings["hooks"]:
            del settings["hooks"]


def _hide_from_git(project: Path, name: str) -> None:
    """Uses the repository's own list, which isn't committed. Another account may not have the global one."""
    repository = gated_folders.repository_of(project)
    if repository is None:
        return
    file, line = repository / "info" / "exclude", f"**/{name}".encode()
    with writing(file):
        file.parent.mkdir(exist_ok=True)
        listed = file.read_bytes() if file.exists() else b""
        if line not in listed.splitlines():
            with file.open("ab") as stream:
                stream.write((b"\n" if listed and not listed.endswith(b"\n") else b"") + line + b"\n")
