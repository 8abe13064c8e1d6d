"""Works out what one command does from the table. `circumstances.py` then weighs where and how it is run."""

import posixpath

from receipt_tui.policy import circumstances, places, variables
from receipt_tui.policy.command import Command
from receipt_tui.policy.programs import handler_named
from receipt_tui.policy.shell.marks import SETTINGS, UNKNOWN, shown
from receipt_tui.policy.table.loading import Entry, Section, section_of
from receipt_tui.policy.table.lookup import Usage, look_up
from receipt_tui.policy.words import word_set

_SYSTEM_FOLDERS = word_set("/bin /usr/bin /usr/local/bin /opt/homebrew/bin /sbin /usr/sbin")
_TOOL_FOLDERS = tuple(
    word_set("/node_modules/.bin venv/bin /env/bin /vendor/bin /.cargo/bin /go/bin /.bun/bin /.local/bin")
)
_BUILD_WRAPPERS = word_set("gradlew mvnw rails rake rspec rubocop")
_ALL_TESTS = word_set(". ./... tests tests/ test run")
_OPERAND_ROLES = ("names", "tree", "read")
# These handlers note each file that the command can touch.
_THOROUGH_HANDLERS = ("searches.", "line_filters.", "sql.", "web.", "git.", "wrappers.remote")


def recognise(command: Command, own_kind: str | None = None) -> None:
    """`own_kind` is what `policy.toml` says that the command does, in place of the table."""
    usage = None if own_kind else _find_usage(command)
    if own_kind:
        command.raise_to(own_kind)
        command.note_possible_files("maybe", command.words[1:])
    elif usage:
        _apply(command, usage)
    attributes = usage.entry.attributes if usage and usage.entry else []
    if "text" not in attributes:
        command.note_file("names", ".")
    circumstances.weigh(command, usage)
    if not (command.kind.passes_from or command.wraps or (usage and _tells_of_its_files(usage))):
        texts = usage.values("text", "config") if usage else []
        words = command.words if "/" in command.words[0] else command.words[1:]
        command.note_possible_files(
            "use", [word for word in words if {word, word.partition("=")[2]}.isdisjoint(texts)]
        )


def _find_usage(command: Command) -> Usage | None:
    """None when the table has no more to say of the command."""
    program, *arguments = command.words
    if UNKNOWN in program:
        command.doubt = "a program that only the shell can name"
        _mark_unknown(command, [])
        return None
    folder, name = posixpath.split(program)
    section = section_of(name)
    if folder and folder not in _SYSTEM_FOLDERS:
        _judge_by_path(command, section)
        if not section:
            return None
    elif _only_asks_about_itself(name, arguments, section):
        return None
    if not section:
        _mark_unknown(command, [word for word in arguments[:1] if word.isalpha()])
        return None
    usage = look_up(section, arguments)
    if _asks_for_help(usage):
        command.subcommand = usage.subcommand
        return None
    if usage.is_ambiguous:
        command.known = False
        command.raise_to("unknown", "has an option that the policy doesn't know")
        unknown = [at for at, word in enumerate(arguments) if word[:1] == "-" and word not in section.roles]
        if unknown and not usage.entry:
            # The word after that option may be its value, and the real subcommand may be graver.
            return look_up(section, [*arguments[: unknown[0]], *arguments[unknown[0] + 2 :]])
    return usage


def _judge_by_path(command: Command, section: Section | None) -> None:
    """`.venv/bin/pytest` is pytest, but `./ls` is a script that could do anything."""
    program, *arguments = command.words
    path = command.surroundings.locate(program, command.folder)[0]
    folder, name = posixpath.split(path)
    is_installed = folder.endswith(_TOOL_FOLDERS) or name in _BUILD_WRAPPERS
    if not (section and section.family != "system" and is_installed) or command.surroundings.in_scratch(path):
        handler_named("names.script")(command, program, arguments)
        if section:
            command.raise_to("run")
    command.raise_to("local", "runs a program from the project")


def _only_asks_about_itself(name: str, arguments: list[str], section: Section | None) -> bool:
    """`--version` and `--help` are reads, but not for a program called `deploy`, which may ignore them."""
    if arguments not in (["--version"], ["--help"]):
        return False
    return "no-options" not in section.traits if section else not handler_named("names.sounds_grave")(name)


def _asks_for_help(usage: Usage) -> bool:
    """Only some programs are sure to do nothing else when `--help` comes last."""
    comes_last = usage.arguments[-1:] in (["--help"], ["-help"])
    is_only_option = [option.name for option in usage.options] in (["--help"], ["-help"])
    return comes_last and is_only_option and "helps" in usage.section.traits


def _mark_unknown(command: Command, subcommand: list[str]) -> None:
    command.known, command.subcommand = False, subcommand
    command.operands = [word for word in command.words[1:] if not word.startswith("-")][len(subcommand) :]
    command.raise_to("unknown")
    handler_named("verbs.guess")(command)


def _apply(command: Command, usage: Usage) -> None:
    started_in, entry = command.folder, usage.entry
    for folder in usage.values("folder"):
        command.folder = command.surroundings.locate(shown(folder), command.folder)[1]
    if entry:
        command.subcommand, command.operands = usage.subcommand, usage.operands
    else:
        _mark_unknown(command, usage.operands[:1])
    options = [option.name for option in usage.options]
    command.spellings.append((command.program, *usage.subcommand, *usage.operands, *options))
    command.filtered = bool(usage.values("filters"))
    _note_options(command, usage)
    for line in (*filter(None, [entry]), *usage.additions):
        _apply_line(command, usage, line)
        if line.spelling:
            command.spellings.append((*line.spelling, *usage.operands, *options))
    if command.wraps and command.folder != started_in and command.program not in ("env", "uv", "pnpm", "git"):
        command.raise_to("run", "starts a command in a folder that can't be told")
    if command.program == "git" and places.in_bare_repository(command.folder, command.surroundings):
        command.raise_to("run", "would obey the configuration of a bare repository")


def _apply_line(command: Command, usage: Usage, line: Entry) -> None:
    is_run_by_option = line.adds and line.kind == "run"
    command.raise_to(line.kind, "has an option that runs another program" if is_run_by_option else None)
    command.filtered |= "filtered" in line.attributes
    if "prints-commit" in line.attributes:
        command.prints, command.may_print_nothing = "HEAD", True
    elif "prints-settings" in line.attributes:
        command.prints = SETTINGS
    if line.handler:
        handler_named(line.handler)(command, usage)
    elif not line.adds:
        _note_operands(command, usage, line.attributes)


def _note_options(command: Command, usage: Usage) -> None:
    for option in usage.options:
        if not (value := option.value) or value == "-":
            continue
        if option.role == "inputs":
            command.note_input(value)
            if "://" in value:
                command.raise_to("run", "takes its instructions from the network")
        elif option.role == "config":
            path = command.surroundings.locate(shown(value), command.folder)[1]
            if not variables.is_users_own(path, command.surroundings):
                command.raise_to("run", "is given a configuration that can run another program")
        elif option.role == "reads":
            command.note_file("read", value)
        elif option.role == "writes":
            handler_named("file_commands.write")(command, value)
        elif option.role in (None, "valued") and not option.name.startswith("--exclude"):
            command.note_possible_files("maybe", [value])


def _note_operands(command: Command, usage: Usage, attributes: list[str]) -> None:
    if "wraps" in attributes:
        command.wraps = usage.rest()
    elif "inputs" in attributes:
        for operand in usage.operands:
            command.note_input(operand)
    elif role := next((each for each in attributes if each in _OPERAND_ROLES), None):
        for operand in usage.operands:
            command.note_file(role, operand)
    elif "text" not in attributes:
        command.note_possible_files("search" if "search" in attributes else "maybe", usage.operands)
        command.filtered |= command.check == "test" and not _ALL_TESTS.issuperset(usage.operands)


def _tells_of_its_files(usage: Usage) -> bool:
    """Whether the table says which files the command touches. If not, any word may name one that it changes."""
    if not usage.entry or usage.is_ambiguous:
        return False
    has_thorough_handler = (usage.entry.handler or "").startswith(_THOROUGH_HANDLERS)
    return has_thorough_handler or not {"text", "names"}.isdisjoint(usage.entry.attributes)
