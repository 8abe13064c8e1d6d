"""What a command line does, for previews and for commands that receipts quote. It decides nothing and uses no disk."""

from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.policy.command import Command
from receipt_tui.policy.command_line import CommandLine
from receipt_tui.policy.kinds import KINDS, gravity
from receipt_tui.policy.places import Disk, Surroundings
from receipt_tui.policy.shell.marks import shown
from receipt_tui.policy.table.loading import section_of
from receipt_tui.policy.table.lookup import Usage, look_up

if TYPE_CHECKING:
    from receipt_tui.receipt.terms import ActionClass, Risk


class CommandStep(NamedTuple):
    words: tuple[str, ...]
    """With wrappers such as `timeout` taken off, and literal variables filled in."""
    folder: str
    kind: str
    """A key of `kinds.KINDS`."""
    action_class: "ActionClass"
    risk: "Risk"
    known: bool
    subcommand: tuple[str, ...]
    operands: tuple[str, ...]
    inputs: tuple[str, ...]
    """The script, plan or manifest files that it names, as absolute paths."""
    check: str | None
    """`test`, `build` or `lint`."""
    filtered: bool
    """It runs only some of the tests."""
    masked: bool
    """The line's exit code doesn't tell whether this passed."""


class Description(NamedTuple):
    action_class: "ActionClass"
    risk: "Risk"
    understood: bool
    """All of its syntax was read, and the table knows each program."""
    steps: tuple[CommandStep, ...]


def describe_command(text: str, cwd: str | None = None, user_home: str = "/home/user") -> Description:
    folder = cwd or "/project"
    line = CommandLine(Surroundings(folder, folder, user_home, Disk())).read(text)
    for command in line.commands:
        if any(file.shows_credentials(line.surroundings) for file in command.files):
            command.raise_to("secret")
    steps = tuple(_step_of(command) for command in line.commands if _is_step(command))
    kind = max((command.kind for command in line.commands), key=gravity, default=KINDS["read"])
    if line.doubts and kind.passes_from:
        kind = KINDS["unknown"]
    elif (
        kind.action_class == "read"
        and kind.passes_from
        and any(file.role == "write" for file in line.redirects)
    ):
        kind = KINDS["local"]
    understood = not line.doubts and all(command.known for command in line.commands)
    return Description(kind.action_class, kind.risk, understood, steps)


def git_usage(words: list[str]) -> Usage:
    """The options and operands among the words that follow `git`."""
    section = section_of("git")
    assert section
    return look_up(section, words)


def _step_of(command: Command) -> CommandStep:
    return CommandStep(
        words=tuple(map(shown, command.words)),
        folder=command.folder,
        kind=command.kind.name,
        action_class=command.kind.action_class,
        risk=command.kind.risk,
        known=command.known,
        subcommand=tuple(map(shown, command.subcommand)),
        operands=tuple(map(shown, command.operands)),
        inputs=tuple(dict.fromkeys(command.inputs)),
        check=command.check,
        filtered=command.filtered,
        masked=command.masked,
    )


def _is_step(command: Command) -> bool:
    only_starts_others = command.script is not None and command.kind.name == "read"
    return not (only_starts_others or command.is_variant)
