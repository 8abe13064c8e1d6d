"""Interpreters, task runners and package managers: which of their words name a script or a task."""

from receipt_tui.policy.command import Command
from receipt_tui.policy.programs.names import ROUTINE_WORDS, arguments_of_task, raise_by_name, script, task
from receipt_tui.policy.table.loading import section_named
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.words import fits_any, word_set

# Any other variable of a task may be the name of a program that it runs.
_PLAIN_SETTINGS = """V VERBOSE DEBUG CI JOBS TEST TESTS T K RUN FILTER PKG PKGS PACKAGE PACKAGES FILE FILES DIR ARGS
    *_ARGS TESTARGS TAGS COUNT TIMEOUT *_TYPE MODE ENV PROFILE TARGET ARCH GOOS GOARCH VERSION CODE_SIGNING_*"""
_SCRIPT_ENDINGS = (".ts", ".js", ".mjs", ".cjs", ".tsx", ".sh")
# `install` fills only the user's own cache.
_MAVEN_BUILDS = word_set("install test-compile dependency:tree dependency:resolve help:effective-pom")


def interpreter(command: Command, usage: Usage) -> None:
    path, *arguments = usage.rest() or ["-"]
    if path == "-":
        command.raise_to("run", "runs code that is piped into it")
    else:
        script(command, path, arguments)


def targets(command: Command, usage: Usage) -> None:
    """Every operand is a target or a setting. A number belongs to an option, as in `make -j 4`."""
    settings = [word for word in usage.before_dashes() if "=" in word]
    names = [word for word in usage.before_dashes() if "=" not in word and not word.isdigit()]
    command.subcommand = [*usage.subcommand, *names]
    for name in names or ["all"]:
        task(command, name.rpartition(":")[2] if name.startswith(":") else name)
    for name in (word.partition("=")[0] for word in settings):
        if not (name.isidentifier() and fits_any(name.upper(), _PLAIN_SETTINGS)):
            command.raise_to("run", f"is given {name}, which can change what it runs")
    passed_on = [*settings, *(usage.after_dashes or ())]
    _refuse_shell_syntax(command, passed_on)
    arguments_of_task(command, [*passed_on, *_unknown_options(usage)])


def first_target(command: Command, usage: Usage) -> None:
    """The first operand names a script of the project, and the others are its arguments."""
    if not usage.operands:
        return
    name, *arguments = usage.operands
    command.subcommand, command.operands = [*usage.subcommand, name], arguments
    before_name = [option for option in usage.options if option.position <= len(usage.subcommand)]
    if any(option.role is None and option.value is None for option in before_name):
        command.raise_to("unknown", "has an option that the policy doesn't know")
    tool = section_named(name) if "runs-programs" in usage.section.traits else None
    if "/" in name or name.endswith(_SCRIPT_ENDINGS):
        script(command, name, [*arguments, *_unknown_options(usage)])
    elif tool and tool.family == "node" and name not in ROUTINE_WORDS:
        command.raise_to("local")
        command.wraps = usage.rest()
    else:
        task(command, name)
        arguments_of_task(command, [*arguments, *_unknown_options(usage)])


def recipes(command: Command, usage: Usage) -> None:
    """`just` and `mise` take a recipe's arguments and further recipes alike."""
    first_target(command, usage)
    _refuse_shell_syntax(command, usage.operands)
    for word in usage.operands[1:]:
        if word[:1].isalpha() and not any(mark in word for mark in "/.= "):
            task(command, word)


def sessions(command: Command, usage: Usage) -> None:
    """tox and nox name what to run with an option. A version of Python stands for the tests."""
    for name in ",".join([*usage.values("-e"), *usage.before_dashes()]).split(","):
        task(command, "test" if name.rstrip("0123456789.") in ("", "py", "run") else name)
    arguments_of_task(command, usage.after_dashes or [])


def maven(command: Command, usage: Usage) -> None:
    for goal in usage.operands:
        task(command, "build" if goal in _MAVEN_BUILDS else "test" if goal == "verify" else goal)
    arguments_of_task(command, [f"-{setting}" for setting in usage.values("-D")])


def after_task(command: Command, usage: Usage) -> None:
    """The table has named the task, and these are its arguments."""
    arguments_of_task(command, [*usage.operands, *_unknown_options(usage)])


def program(command: Command, usage: Usage) -> None:
    """A program of the project is never routine, but its name can make it grave."""
    for name in usage.operands[:2]:
        raise_by_name(command, name)


def requirements(command: Command, usage: Usage) -> None:
    """pip installs what is declared only when it is given the project itself, or a file of requirements."""
    for name in (*usage.operands, *usage.values("-e")):
        path = name.partition("[")[0]
        if not (path == "." or path.startswith("./")) or ".." in path:
            command.raise_to("add")


def _refuse_shell_syntax(command: Command, words: list[str]) -> None:
    """A task runner pastes these into a command line."""
    if any(mark in word for word in words for mark in "$`;|&<>\n"):
        command.raise_to("run", "passes shell syntax on to a task")


def _unknown_options(usage: Usage) -> list[str]:
    unknown = (option for option in usage.options if option.role is None)
    return [f"{option.name}={option.value}" if option.value else option.name for option in unknown]
