"""Takes a call apart into steps (run this, read that, write there), each with the default policy's answer."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from receipt_tui.policy import credential_files, defaults, places
from receipt_tui.policy.command import Command, File
from receipt_tui.policy.kinds import KINDS, Kind
from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.rules import Policy, Rule

if TYPE_CHECKING:
    from receipt_tui.policy.command_line import CommandLine
    from receipt_tui.receipt.calls import Call

_READING_ROLES = ("names", "tree", "read", "search")
_MOST_NAMED = 10
_TOOL_READS_CREDENTIALS = (
    "this would read credentials ({files}): narrow its file pattern, exclude with the glob `{exclusions}`, "
    "or name a folder without them"
)


class Step:
    def __init__(
        self,
        access: str,
        default: Rule,
        text: str,
        *,
        command: Command | None = None,
        file: File | None = None,
        paths: tuple[str, ...] = (),
        kind: Kind | None = None,
    ) -> None:
        self.access = access
        """`command`, `tool`, `read`, `write`, or `use` for a file that a program might do anything with."""
        self.default, self.text, self.command, self.file = default, text, command, file
        self.paths = paths or ((file.path,) if file else ())
        """Where each path leads, links followed."""
        self.kind = kind
        self.sends = command.sends if command else bool(kind and kind.sends)


def steps_of(call: "Call", policy: Policy, profile: str, around: Surroundings) -> list[Step]:
    if call.command is not None:
        from receipt_tui.policy.command_line import CommandLine

        line = CommandLine(around, lambda words: _own_kind(policy, words)).read(call.command)
        return list(_line_steps(line, profile)) or [Step("tool", defaults.READ, call.command)]
    if call.known_class not in ("read", "write") and not call.acts_like:
        from receipt_tui.policy.tools import tool_steps

        return list(tool_steps(call, policy, profile, around))
    steps = [file_step(File("search", *around.locate(name, around.cwd)), around) for name in call.reads]
    if call.acts_like:
        steps += _steps_as_command(call, profile, around)
    for edit in call.edits:
        file = File("write", *around.locate(edit.path, around.cwd))
        steps.append(_write_step(file, profile, around, edit.deletes))
    return steps or [
        Step("tool", defaults.READ if call.known_class == "read" else defaults.UNKNOWN_TOOL, call.tool)
    ]


def rule_for(kind: Kind, profile: str, reason: str, held: Rule, source: str) -> Rule:
    """The default answer to something of this kind. `held` is the rule for when the profile doesn't pass it."""
    if kind.name == "secret":
        return defaults.SECRET._replace(reason=reason, source=source)
    if kind.passes_from == "strict":
        rule = defaults.HANDOFF if kind.name == "handoff" else defaults.READ
    elif kind.passes_from == profile:
        rule = defaults.ROUTINE
    else:
        rule = held
        reason += ", and the strict profile lets only reads and edits through" if kind.passes_from else ""
    return rule._replace(action_class=kind.action_class, risk=kind.risk, reason=reason)


def file_step(file: File, around: Surroundings, access: str = "read") -> Step:
    default = defaults.READ
    if file.shows_credentials(around):
        default = defaults.CREDENTIALS._replace(
            source=file.path, reason=f"it reads credentials ({_short(file, around)})"
        )
    return Step(access, default, file.spelled, file=file)


def _own_kind(policy: Policy, words: list[str]) -> str | None:
    if not policy.own_tools:
        return None
    from receipt_tui.policy.matching import own_kind_of_command

    return own_kind_of_command(policy.own_tools, words)


def _line_steps(line: "CommandLine", profile: str) -> Iterator[Step]:
    around = line.surroundings
    for doubt in line.doubts:
        yield Step(
            "tool", defaults.NOT_UNDERSTOOD._replace(reason=f"the command has {doubt}"), "the command line"
        )
    if line.has_background_job:
        default = (
            defaults.ROUTINE._replace(reason=defaults.COMMAND.reason)
            if profile == "routine"
            else defaults.COMMAND
        )
        yield Step("tool", default, "&")
    for command in line.commands:
        default = rule_for(
            command.kind, profile, f"`{command.title()}` {command.does}", defaults.COMMAND, command.title()
        )
        yield Step("command", default, command.text(with_wrappers=True), command=command, kind=command.kind)
        yield from _file_steps(command)
    for file in line.redirects:
        if file.spelled.startswith(("/dev/tcp/", "/dev/udp/")):
            default = rule_for(KINDS["send"], profile, "it opens a network connection", defaults.REDIRECT, "")
            yield Step("tool", default, file.spelled, kind=KINDS["send"])
        elif file.role == "read":
            yield file_step(file, around)
        else:
            step = _write_step(file, profile, around)
            if step.default is defaults.EDIT:
                is_routine = profile == "routine" and not places.is_database(file.path, around)
                step.default = defaults.ROUTINE if is_routine else defaults.REDIRECT
            yield step


def _file_steps(command: Command) -> Iterator[Step]:
    """A step for each of its files, since credentials and files that run later are held under any command."""
    around, found = command.surroundings, [file for file in command.files if file.role == "found"]
    for file in command.files:
        if file.role == "found":
            reason = _search_refusal(file, found, around, command.refusal)
            yield Step("read", defaults.CREDENTIALS_SEARCH._replace(reason=reason), file.spelled, file=file)
        elif file.role == "write":
            yield Step("write", _special_write(file, around) or defaults.READ, file.spelled, file=file)
        else:
            may_read = command.kind.name in ("read", "query") and file.role == "maybe"
            yield file_step(file, around, "read" if may_read or file.role in _READING_ROLES else "use")


def _search_refusal(file: File, found: list[File], around: Surroundings, refusal: str) -> str:
    if not file.advice:
        return f"{file.path} has too many files to check for credentials: search a folder inside it"
    names = dict.fromkeys(
        ".env*" if name.startswith(".env") else name
        for name in (posixpath.basename(each.path) for each in found[:200] if each.advice)
    )
    exclusions = " ".join(file.advice.format(name) for name in list(names)[:_MOST_NAMED])
    listed = ", ".join(_short(each, around) for each in found[:3])
    return refusal.format(files=listed, exclusions=exclusions)


def _steps_as_command(call: "Call", profile: str, around: Surroundings) -> list[Step]:
    """A host's own search or web tool is judged as the command that does the same."""
    from receipt_tui.policy.command_line import CommandLine

    line = CommandLine(around).start(list(call.acts_like))
    steps = []
    for command in line.commands:
        default = rule_for(
            command.kind, profile, f"{call.tool} {command.does}", defaults.UNKNOWN_TOOL, call.tool
        )
        steps.append(Step("tool", default, call.tool, kind=command.kind))
        steps[-1].sends = command.sends
        for file in command.files:
            file.advice = file.advice and "!{}"
        command.refusal = _TOOL_READS_CREDENTIALS
        steps += _file_steps(command)
    return steps


def _write_step(file: File, profile: str, around: Surroundings, deletes: bool = False) -> Step:
    # A host may take `..` out before it follows links, or after, so both readings have to be safe.
    paths = tuple(dict.fromkeys((file.path, around.disk.resolve(file.spelled))))
    if special := _special_write(file, around):
        default = special
    elif deletes:
        default = defaults.DELETE
    elif all(places.is_agents_note(path, around) for path in paths):
        default = defaults.HABIT
    elif all(places.is_within(path, around.inbox) and not around.disk.exists(path) for path in paths):
        default = defaults.HANDOFF
    elif all(map(around.in_project, paths)):
        default = defaults.EDIT
    elif profile == "routine" and all(map(around.in_scratch, paths)):
        default = defaults.ROUTINE
    else:
        default = defaults.OUTSIDE._replace(reason=f"it edits a file outside the project ({file.spelled})")
    return Step("write", default, file.spelled, file=file, paths=paths)


def _special_write(file: File, around: Surroundings) -> Rule | None:
    paths = {file.spelled, file.path, around.disk.resolve(file.spelled)}
    if any(places.runs_later(path, around) and not places.is_agents_note(path, around) for path in paths):
        return defaults.RUNS_LATER._replace(reason=f"{defaults.RUNS_LATER.reason} ({_short(file, around)})")
    if any(credential_files.is_credentials_file(path) for path in paths):
        return defaults.CREDENTIALS_EDIT._replace(reason=f"it changes credentials ({_short(file, around)})")
    return None


def _short(file: File, around: Surroundings) -> str:
    return file.spelled.removeprefix(f"{around.project}/")
