"""Everything that a command line would do: its commands, its redirections, and what can't be told."""

from collections.abc import Callable

from receipt_tui.policy import variables
from receipt_tui.policy.classifying import recognise
from receipt_tui.policy.command import Command, File
from receipt_tui.policy.places import Surroundings, is_within
from receipt_tui.policy.shell.marks import UNKNOWN
from receipt_tui.policy.shell.walk import Listener, Start, walk

_MAX_WRAPPERS = 12


class CommandLine(Listener):
    def __init__(
        self, surroundings: Surroundings, own_kind: Callable[[list[str]], str | None] = lambda words: None
    ) -> None:
        super().__init__(surroundings)
        self.commands: list[Command] = []
        self.redirects: list[File] = []
        self.doubts: list[str] = []
        self.has_background_job = False
        self._own_kind = own_kind
        self._shells: list[Command] = []
        """The commands whose inner command lines are being read."""
        self._written: set[str] = set()
        self._relies_on_output = False
        """A `$(…)` was given a likely value, although its command may fail."""
        self._output_fails = False

    def read(self, text: str) -> "CommandLine":
        walk(text, self.surroundings.cwd, {}, self)
        if self._relies_on_output:
            self._add_the_reading_where_output_fails(text)
        return self

    def start(self, words: list[str]) -> "CommandLine":
        """One command that needs no shell."""
        self.started(Start(words, self.surroundings.cwd, {}, "", masked=False))
        return self

    def _add_the_reading_where_output_fails(self, text: str) -> None:
        """`$(git branch --show-current)` may be empty, and the word around it is then another word."""
        other = CommandLine(self.surroundings, self._own_kind)
        other._output_fails = True
        walk(text, self.surroundings.cwd, {}, other)
        seen = {tuple(command.words) for command in self.commands}
        for command in other.commands:
            if tuple(command.words) not in seen:
                command.check, command.is_variant = None, True
                self.commands.append(command)
        paths = {file.spelled for file in self.redirects}
        self.redirects += [file for file in other.redirects if file.spelled not in paths]

    def started(self, start: Start, outer: Command | None = None) -> str:
        outer = outer or self._remote_shell()
        command = Command(start, self.surroundings, outer)
        command.is_elsewhere = bool(outer and outer.is_elsewhere)
        command.earlier = self.commands
        recognise(command, self._own_kind(start.words))
        if outer and outer.kind.passes_from:  # A plain wrapper is no step of its own.
            command.raise_to(outer.kind.name, outer.does if outer.kind.name != "read" else None)
            command.files += outer.files
        if start.words[0] == "read" and outer:
            command.doubt = "a variable that is set behind another command"
        if command.doubt:
            self.doubted(command.doubt)
        if command.kind.passes_from == "routine" and not self._written.isdisjoint(command.inputs):
            command.raise_to("run", "runs a file that this same command line writes")
        # A glob that matches nothing now may match what this line has moved there by then.
        globs = [
            file.path
            for file in command.files
            if file.role == "read" and ("*" in file.path or "?" in file.path)
        ]
        if any(is_within(glob, folder) for glob in globs for folder in self._written):
            command.raise_to("reveal", "reads files that aren't there yet")
        self._written.update(file.path for file in command.files if file.role == "write")
        if len(command.layers) + len(self._shells) > _MAX_WRAPPERS:
            self.doubted("commands within commands, too deep to follow")
            command.wraps, command.script = [], None
        if not (command.wraps and command.kind.passes_from):
            self.commands.append(command)
        if command.wraps:
            inner = Start(command.wraps, command.folder, command.environment, command.stdin, command.masked)
            self.started(inner, command)
        elif command.script is not None:
            self._shells.append(command)
            walk(command.script, command.folder, command.environment, self, command.masked)
            self._shells.pop()
        self._relies_on_output |= command.may_print_nothing
        if self._output_fails and command.may_print_nothing:
            return ""
        return command.prints if command.kind.passes_from and not command.doubt else UNKNOWN

    def opened(self, name: str, folder: str, writes: bool) -> None:
        if self._remote_shell():
            return
        file = File("write" if writes else "read", *self.surroundings.locate(name, folder))
        self.redirects.append(file)
        if writes:
            self._written.add(file.path)

    def assigned(self, name: str, value: str) -> None:
        if variables.loads_code(name, value, self.surroundings):
            self.doubted(f"an assignment to {name}, which can change what later commands run")

    def backgrounded(self) -> None:
        self.has_background_job |= not self._remote_shell()

    def doubted(self, why: str) -> None:
        if why not in self.doubts and not self._remote_shell():
            self.doubts.append(why)

    def _remote_shell(self) -> Command | None:
        """What runs on another machine is read only for its risk, since the way there is held anyway."""
        return next((shell for shell in reversed(self._shells) if shell.is_elsewhere), None)
