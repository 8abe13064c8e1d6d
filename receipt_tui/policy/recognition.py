"""Works out what one command does, from the table and from where its files are."""

import posixpath
from importlib import import_module

from receipt_tui.policy import places, variables
from receipt_tui.policy.command import Command
from receipt_tui.policy.kinds import CHECKS
from receipt_tui.policy.shell.expansion import NUMBER, SETTINGS, UNKNOWN, UNKNOWN_WORDS, shown
from receipt_tui.policy.table.lookup import Usage, look_up
from receipt_tui.policy.table.sections import Section, section_named
from receipt_tui.policy.words import names_production, words_in

_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/sbin", "/usr/sbin")
_TOOL_FOLDERS = (
    "/node_modules/.bin",
    "venv/bin",
    "/env/bin",
    "/vendor/bin",
    "/.cargo/bin",
    "/go/bin",
    "/.bun/bin",
    "/.local/bin",
)
_BUILD_WRAPPERS = ("gradlew", "mvnw", "rails", "rake", "rspec", "rubocop")
_RUNS_PROJECT_CODE = (*CHECKS, "format", "install")
_STAND_INS = {"number": NUMBER, "commit": "HEAD", "settings": SETTINGS}
UNKNOWN_VALUE = "a variable or substitution whose value could be anything"


def recognise(command: Command, own_kind: str | None = None) -> None:
    """`own_kind` is what `policy.toml` says that the command does, in place of the table."""
    usage = None if own_kind else _look_up(command)
    if own_kind:
        command.is_at_least(own_kind)
        for name in possible_files(command.words[1:]):
            command.names("maybe", name)
    elif usage and usage.entry:
        _apply(command, usage)
    elif usage:
        _is_unknown(command, usage.operands[:1])
        for entry in usage.additions:
            command.is_at_least(entry.kind)
            if entry.handler:
                _handler(entry.handler)(command, usage)
    if not (usage and usage.entry and "text" in usage.entry.attributes):
        command.names("names", ".")
    _check_words(command, usage)
    _check_environment(command)
    if command.kind.name in _RUNS_PROJECT_CODE or command.kind.name == "local":
        _check_place(command, usage)
    if command.kind.name in ("service", "remote") and any(
        names_production(word)
        for word in (*command.words[:30], *command.environment.values())
        if " " not in word
    ):
        command.is_at_least("deploy", "acts on production")
    if command.kind.passes_from is None and not command.wraps and not (usage and _has_typed_operands(usage)):
        texts = usage.values("text", "config") if usage else []
        words = command.words if "/" in command.words[0] else command.words[1:]
        for name in possible_files(
            [word for word in words if word not in texts and word.partition("=")[2] not in texts]
        ):
            command.names("use", name)


def section_of(program: str) -> Section | None:
    """`python3.12` is `python`."""
    return section_named(program) or section_named(
        program.rstrip("0123456789.-") if program[-1:].isdigit() else ""
    )


def possible_files(arguments: list[str]) -> list[str]:
    """Whatever could be a file's name: `x`, `--file=x`, `-fx`, `HEAD:x`, `@x`."""
    names = []
    for word in arguments:
        if not word.startswith("--exclude") and "://" not in word.removeprefix("file://"):
            attached = word.partition("=")[2] if word.startswith("--") else word.lstrip("-")[1:].lstrip("=")
            last = word.replace("=", ":").replace("@", ":").rpartition(":")[2]
            names += [attached if word.startswith("-") else word, last]
    return [name for name in dict.fromkeys(names) if name]


def _look_up(command: Command) -> Usage | None:
    program, *arguments = command.words
    folder, name = posixpath.split(program)
    if UNKNOWN in program:
        command.doubt = "a program that only the shell can name"
        _is_unknown(command, [])
        return None
    section = section_of(name) if " " not in name else None
    if folder and folder not in _SYSTEM_FOLDERS:
        path = command.surroundings.locate(program, command.folder)[0]
        is_tool = posixpath.dirname(path).endswith(_TOOL_FOLDERS) or name in _BUILD_WRAPPERS
        if not (section and is_tool and section.family != "system") or command.surroundings.in_scratch(path):
            _handler("names.script")(command, program, arguments)
            if section:
                command.is_at_least("run")
        command.is_at_least("local", "runs a program from the project")
        if not section:
            return None
    elif arguments in (["--version"], ["--help"]) and not (section and "no-options" in section.traits):
        is_plain = bool(section) or not _handler("names.sounds_grave")(name)
        if is_plain:
            return None
    if not section:
        _is_unknown(command, arguments[:1] if arguments[:1] and arguments[0].isalpha() else [])
        return None
    usage = look_up(section, arguments)
    if _asks_for_help(usage):
        command.subcommand = usage.subcommand
        return None
    if usage.is_ambiguous:
        command.is_at_least("unknown", "has an option that the policy doesn't know")
        command.known = False
        # The word after that option may be its value, and the real subcommand may be graver.
        unknown = [
            at for at, word in enumerate(arguments) if word.startswith("-") and word not in section.roles
        ]
        if not usage.entry and unknown:
            return look_up(section, [*arguments[: unknown[0]], *arguments[unknown[0] + 2 :]])
    return usage


def _asks_for_help(usage: Usage) -> bool:
    """Only some programs are sure to do nothing else when `--help` comes last."""
    asks = (
        usage.arguments[-1:] in (["--help"], ["-help"])
        and usage.has("--help", "-help")
        and len(usage.options) == 1
    )
    return asks and "helps" in usage.section.traits and not any(UNKNOWN in word for word in usage.arguments)


def _is_unknown(command: Command, subcommand: list[str]) -> None:
    command.known, command.subcommand = False, subcommand
    command.operands = [word for word in command.words[1:] if not word.startswith("-")][len(subcommand) :]
    command.is_at_least("unknown")
    _handler("verbs.guess")(command)


def _apply(command: Command, usage: Usage) -> None:
    entry = usage.entry
    assert entry
    command.subcommand, command.operands = usage.subcommand, usage.operands
    for folder in usage.values("folder"):
        if UNKNOWN not in folder:
            command.folder = command.surroundings.locate(folder, command.folder)[1]
    options = [option.name for option in usage.options]
    command.spellings.append(
        (posixpath.basename(command.words[0]), *usage.subcommand, *usage.operands, *options)
    )
    for line in (entry, *usage.additions):
        is_run_by_option = line.adds and line.kind == "run"
        command.is_at_least(
            line.kind, "has an option that runs another program" if is_run_by_option else None
        )
        if line.adds and line.handler:
            _handler(line.handler)(command, usage)
        if line.spelling:
            command.spellings.append((*line.spelling, *usage.operands, *options))
    _note_options(command, usage)
    command.filtered = bool(usage.values("filters")) or any(
        "filtered" in line.attributes for line in (entry, *usage.additions)
    )
    for attribute in entry.attributes:
        if attribute.startswith("prints-"):
            command.prints = _STAND_INS[attribute.removeprefix("prints-")]
            command.may_print_nothing = UNKNOWN not in command.prints
    if "stays" in entry.attributes:
        command.sends = False
    if entry.handler:
        _handler(entry.handler)(command, usage)
    else:
        _note_operands(command, usage, entry.attributes)
    if usage.section.name.startswith("git") and places.in_bare_repository(
        command.folder, command.surroundings
    ):
        command.is_at_least("run", "would obey the configuration of a bare repository")


def _handler(name: str):  # type: ignore[no-untyped-def]
    """Each is imported only when a command needs it."""
    module, _, function = name.partition(".")
    return getattr(import_module(f"receipt_tui.policy.programs.{module}"), function)


def _note_options(command: Command, usage: Usage) -> None:
    for option in usage.options:
        if not option.value or option.value == "-":
            continue
        if option.role == "inputs":
            command.takes_input(option.value)
            if "://" in option.value:
                command.is_at_least("run", "takes its instructions from the network")
        elif option.role == "config":
            path = command.surroundings.locate(shown(option.value), command.folder)[1]
            if not variables.is_users_own(path, command.surroundings):
                command.is_at_least("run", "is given a configuration that can run another program")
        elif option.role == "reads":
            command.names("read", option.value)
        elif option.role == "writes":
            _handler("files.write")(command, option.value)
        elif option.role in (None, "valued") and not option.name.startswith("--exclude"):
            for name in possible_files([option.value]):
                command.names("maybe", name)


def _note_operands(command: Command, usage: Usage, attributes: list[str]) -> None:
    if "wraps" in attributes:
        command.wraps = usage.arguments[usage.places[0] :] if usage.places else []
        return
    if "text" in attributes:
        return
    for operand in usage.operands:
        if "inputs" in attributes:
            command.takes_input(operand)
        elif role := next((each for each in attributes if each in ("names", "tree", "read")), None):
            command.names(role, operand)
        else:
            for name in possible_files([operand]):
                command.names("search" if "search" in attributes else "maybe", name)
    if command.check == "test":
        command.filtered |= any(
            word not in (".", "./...", "tests", "tests/", "test", "run") for word in usage.operands
        )


def _has_typed_operands(usage: Usage) -> bool:
    """Whether the table, or a handler, says what the operands are."""
    if not usage.entry or usage.is_ambiguous:
        return False
    handler = usage.entry.handler or ""
    return not {"text", "names"}.isdisjoint(usage.entry.attributes) or handler.startswith(
        ("searches.", "sql.", "web.", "git.", "wrappers.remote")
    )


def _check_words(command: Command, usage: Usage | None) -> None:
    unknown = [word for word in command.words if UNKNOWN in word and word not in command.wraps]
    secret = next(filter(None, map(variables.secret_variable_in, unknown)), None)
    if secret and command.words[0] not in ("test", "["):
        is_shown = command.words[0] in ("echo", "printf") or any(
            "://" in word for word in unknown if secret in word
        )
        command.is_at_least("secret" if is_shown else "reveal", f"uses the value of ${secret}")
    if usage and "any-value" in usage.section.traits:
        return
    if usage and not command.sends and command.kind.name != "query":
        for value in usage.values("text"):
            is_text = UNKNOWN_WORDS not in value
            unknown = [
                word
                for word in unknown
                if not (is_text and value and word.endswith(value) and UNKNOWN not in word[: -len(value)])
            ]
    if unknown:
        command.doubt = command.doubt or UNKNOWN_VALUE
    if command.sends or command.kind.name == "query":
        from receipt_tui.text.secrets import find_secrets

        if command.kind.passes_from and find_secrets(" ".join(command.words)):
            command.is_at_least("remote", "signs in with a password or token on its command line")


def _check_environment(command: Command) -> None:
    """Code that runs from the project may be given any plain setting, as it could set that for itself."""
    for name, value in command.environment.items():
        if command.kind.name == "test" and (
            variables.points_at_live_system(value) or variables.asks_for_live_tests(name, value)
        ):
            command.is_at_least("remote", f"is pointed at a live system by {name}")
            command.is_tampered = True
        if (command.words[0], name) == ("read", "IFS") or variables.is_harmless(
            name, value, command.surroundings
        ):
            continue
        if variables.loads_code(name, value, command.surroundings):
            command.is_at_least("run", f"is given {name}, which can change what it runs")
            command.is_tampered = True
        elif command.wraps or command.script is not None:
            continue  # The command inside is given it too.
        elif secret := variables.secret_variable_in(value):
            command.is_at_least("reveal", f"uses the value of ${secret}")
        elif command.kind.name in _RUNS_PROJECT_CODE:
            if UNKNOWN in value.replace(f"{UNKNOWN}${name}", ""):
                command.doubt = command.doubt or UNKNOWN_VALUE
            elif _handler("names.sounds_grave")(name) and value.lower() not in ("", "0", "false"):
                command.is_at_least("run", f"is given {name}, which sounds like more than a check")
        elif command.kind.passes_from and command.words[0] not in ("echo", "printf", "true"):
            command.is_at_least(
                "local" if command.kind.name == "read" else "run",
                f"is given {name}, which the policy doesn't know",
            )


def _check_place(command: Command, usage: Usage | None) -> None:
    """Routine work stays in the project and the scratch folders."""
    surroundings, runs_code = command.surroundings, command.kind.name in _RUNS_PROJECT_CODE
    if command.kind.name == "test" and usage:
        settings = [
            *usage.values("valued", "-m"),
            *(word for each in usage.options if not each.role for word in words_in(each.name)),
            *(each.value or "" for each in usage.options if not each.role),
            *(word for word in usage.operands if "." not in word or "://" in word),
        ]
        if live := next(filter(variables.points_at_live_system, settings), None):
            command.is_at_least("remote", f"is pointed at a live system ({shown(live)[:40]})")
    has_own_targets = not runs_code and any(file.role == "write" for file in command.files)
    if not has_own_targets and not surroundings.in_workspace(surroundings.disk.resolve(command.folder)):
        command.is_at_least("change", "works in a folder outside the project")
    for file in command.files if runs_code else ():
        if file.role == "maybe" and not surroundings.in_workspace(file.path) and file.path != "/dev/null":
            command.is_at_least("change", f"is given a path outside the project ({file.spelled})")
        elif file.role == "maybe" and (
            places.runs_later(file.path, surroundings) or places.may_be_within(file.path, surroundings.inbox)
        ):
            file.role = "write"
    for path in command.inputs if runs_code else ():
        if not surroundings.in_project(path):
            command.is_at_least("run", "takes its instructions from outside the project")
