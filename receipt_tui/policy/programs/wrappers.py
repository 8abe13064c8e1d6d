"""Programs that start another command, which is then judged in its turn."""

from receipt_tui.policy.command import Command
from receipt_tui.policy.programs import names
from receipt_tui.policy.shell.marks import LISTED, UNKNOWN, UNKNOWN_WORDS
from receipt_tui.policy.table.loading import section_named
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.text.shell_grammar import is_name

_TAKE_ANY_NAME = ("cat", "wc", "head", "tail", "ls", "grep", "stat", "du", "basename", "dirname", "echo")


def after_first(command: Command, usage: Usage) -> None:
    """The first operand is the wrapper's own, as the time is `timeout`'s."""
    command.wraps = usage.rest(1)


def after_dashes(command: Command, usage: Usage) -> None:
    command.wraps = usage.after_dashes or []


def env(command: Command, usage: Usage) -> None:
    words = usage.rest()
    while words and "=" in words[0] and is_name(words[0].partition("=")[0]):
        name, _, value = words.pop(0).partition("=")
        command.environment = command.environment | {name: value}
    command.wraps = words
    if not words and command.program == "env":
        command.raise_to("secret", "prints environment variables that may hold credentials")


def shell(command: Command, usage: Usage) -> None:
    if usage.has("-c"):
        command.script = usage.operands[0] if usage.operands else ""
    elif usage.operands and not usage.has("-s"):
        names.script(command, usage.operands[0], usage.operands[1:])
    else:
        command.raise_to("run", "runs whatever is piped into it")
        command.script = command.stdin if command.stdin and UNKNOWN not in command.stdin else None


def line(command: Command, usage: Usage) -> None:
    """The operands are joined and handed to a shell, as `eval` and `watch` do."""
    command.script = " ".join(usage.rest()) or None


def line_in_option(command: Command, usage: Usage) -> None:
    command.script = next(iter(usage.values("-c")), None)


def source(command: Command, usage: Usage) -> None:
    path = usage.operands[0] if usage.operands else ""
    command.note_input(path)
    in_project = bool(command.inputs) and command.surroundings.in_project(command.inputs[0])
    in_home = path.removeprefix(command.surroundings.user_home) in ("/.cargo/env", "/.nvm/nvm.sh")
    if in_home or (in_project and path.endswith(("env/bin/activate", "env/Scripts/activate"))):
        command.raise_to("local", "sets up the project's tools")
    else:
        command.raise_to("run", "runs a file in the shell itself")


def package(command: Command, usage: Usage) -> None:
    """`npx` and `uvx` download whatever they are asked for, so only a tool of their own world is known."""
    program, *arguments = usage.rest() or [""]
    name, _, version = program.rpartition("@") if "@" in program[1:] else (program, "", "")
    section = section_named(name)
    if (
        not (
            section
            and section.family == usage.section.family
            and (version[:1].isdigit() or version in ("", "latest"))
        )
        or ":" in version
        or "/" in version
    ):
        command.raise_to("add", "downloads and runs a package that the policy doesn't know")
    command.wraps = [name.rpartition("/")[2] if name.startswith("@") else name, *arguments] if name else []


def python_run(command: Command, usage: Usage) -> None:
    """`uv run` and its like also take a script, or a module."""
    words = usage.rest()
    if usage.has("-m"):
        words = ["python", "-m", *words]
    command.wraps = ["python", *words] if words and words[0].endswith(".py") else words


def python_module(command: Command, usage: Usage) -> None:
    module, *arguments = usage.rest() or [""]
    section = section_named(module)
    if section and (section.family == "python" or module == "receipt_tui"):
        command.wraps = [module, *arguments]
    else:
        command.raise_to("run")
        names.raise_by_name(command, " ".join([module.rpartition(".")[2], *arguments[:1]]))


def container(command: Command, usage: Usage) -> None:
    """What follows the name of a container or pod runs inside it."""
    command.wraps, command.is_elsewhere = usage.after_dashes or usage.rest(1), True
    if command.wraps[:1] == ["--"]:
        del command.wraps[0]


def remote_line(command: Command, usage: Usage) -> None:
    words = usage.rest(1)
    command.script = " ".join(words) or (command.stdin if UNKNOWN not in command.stdin else "") or None
    command.is_elsewhere = True


def xargs(command: Command, usage: Usage) -> None:
    words = usage.rest() or ["echo"]
    if command.stdin.startswith(LISTED) and words[0] in _TAKE_ANY_NAME and not usage.has("-I", "-a"):
        from receipt_tui.policy.programs.searches import read_listed

        if words[0] in ("cat", "head", "tail", "grep"):
            read_listed(command)
        command.wraps = words
    else:
        command.raise_to("run", "takes its arguments from another command's output")
        command.wraps = [*words, f"{UNKNOWN_WORDS}…"]
    command.stdin = UNKNOWN
