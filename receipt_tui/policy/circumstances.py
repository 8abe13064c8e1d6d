"""What can make a known command graver: unknown words, its variables, its folder, and production."""

from receipt_tui.policy import places, variables
from receipt_tui.policy.command import Command
from receipt_tui.policy.kinds import CHECKS
from receipt_tui.policy.programs import handler_named
from receipt_tui.policy.shell.marks import UNKNOWN, UNKNOWN_WORDS, shown
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.words import names_production, words_in

_RUNS_PROJECT_CODE = (*CHECKS, "format", "install")
_UNKNOWN_VALUE = "a variable or substitution whose value could be anything"


def weigh(command: Command, usage: Usage | None) -> None:
    _weigh_words(command, usage)
    for name, value in command.environment.items():
        _weigh_variable(command, name, value)
    if command.kind.name == "test" and usage:
        _weigh_test_settings(command, usage)
    if command.kind.name in (*_RUNS_PROJECT_CODE, "local"):
        _weigh_place(command)
    elif command.kind.name in ("service", "remote"):
        words = (*command.words[:30], *command.environment.values())
        if any(names_production(word) for word in words if " " not in word):
            command.raise_to("deploy", "acts on production")


def _weigh_words(command: Command, usage: Usage | None) -> None:
    unknown = [word for word in command.words if UNKNOWN in word and word not in command.wraps]
    for word in unknown if command.program not in ("test", "[") else ():
        if secret := variables.secret_variable_in(word):
            is_shown = command.program in ("echo", "printf") or "://" in word
            command.raise_to("secret" if is_shown else "reveal", f"uses the value of ${secret}")
    is_online = command.sends or command.kind.name == "query"
    # A quoted value, such as a commit's message, may be anything as long as it stays on this machine.
    texts = [] if is_online or not usage else [each for each in usage.values("text") if UNKNOWN in each]
    takes_anything = usage and "any-value" in usage.section.traits
    if not takes_anything and not all(_is_one_of(word, texts) for word in unknown):
        command.doubt = command.doubt or _UNKNOWN_VALUE
    if is_online and command.kind.passes_from:
        from receipt_tui.text.secrets import find_secrets

        if find_secrets(" ".join(command.words)):
            command.raise_to("remote", "signs in with a password or token on its command line")


def _is_one_of(word: str, values: list[str]) -> bool:
    """Whether the word is one of these values, alone or attached to its option, and stays one word."""
    return UNKNOWN_WORDS not in word and any(
        word.endswith(value) and UNKNOWN not in word.removesuffix(value) for value in values
    )


def _weigh_variable(command: Command, name: str, value: str) -> None:
    around, kind = command.surroundings, command.kind
    is_set = value.lower() not in ("", "0", "false")
    asks_for_live_tests = is_set and not {"live", "real", "acc", "prod"}.isdisjoint(words_in(name))
    is_real_key = (
        variables.is_secret_name(name) and len(value) >= 20 and UNKNOWN not in value and "://" not in value
    )
    if kind.name == "test" and (asks_for_live_tests or is_real_key or variables.points_at_live_system(value)):
        command.raise_to("remote", f"is pointed at a live system by {name}")
        command.is_tampered = True
    elif (command.program, name) == ("read", "IFS") or variables.is_harmless(name, value, around):
        pass
    elif variables.loads_code(name, value, around):
        command.raise_to("run", f"is given {name}, which can change what it runs")
        command.is_tampered = True
    elif command.wraps or command.script is not None:
        pass  # The command inside is given it too.
    elif secret := variables.secret_variable_in(value):
        command.raise_to("reveal", f"uses the value of ${secret}")
    elif kind.name in _RUNS_PROJECT_CODE:
        # The project's code may be given any plain setting, as it could set that for itself.
        if UNKNOWN in value.replace(f"{UNKNOWN}${name}", ""):
            command.doubt = command.doubt or _UNKNOWN_VALUE
        elif is_set and handler_named("names.sounds_grave")(name):
            command.raise_to("run", f"is given {name}, which sounds like more than a check")
    elif kind.passes_from and command.program not in ("echo", "printf", "true"):
        graver = "local" if kind.name == "read" else "run"
        command.raise_to(graver, f"is given {name}, which the policy doesn't know")


def _weigh_test_settings(command: Command, usage: Usage) -> None:
    settings = [
        *usage.values("valued", "-m"),
        *(word for word in usage.operands if "." not in word or "://" in word),
    ]
    for option in usage.options:
        if not option.role:
            settings += [option.value or "", *words_in(option.name)]
    if live := next(filter(variables.points_at_live_system, settings), None):
        command.raise_to("remote", f"is pointed at a live system ({shown(live)[:40]})")


def _weigh_place(command: Command) -> None:
    """Routine work stays in the project and the scratch folders."""
    around, runs_code = command.surroundings, command.kind.name in _RUNS_PROJECT_CODE
    has_own_targets = not runs_code and any(file.role == "write" for file in command.files)
    if not has_own_targets and not around.in_workspace(around.disk.resolve(command.folder)):
        command.raise_to("change", "works in a folder outside the project")
    if not runs_code:
        return
    for file in (file for file in command.files if file.role == "maybe" and file.path != "/dev/null"):
        if not around.in_workspace(file.path):
            command.raise_to("change", f"is given a path outside the project ({file.spelled})")
        elif places.runs_later(file.path, around):
            file.role = "write"
    is_from_afar = command.kind.name == "build" and any("://" in word for word in command.operands)
    if is_from_afar or not all(map(around.in_project, command.inputs)):
        command.raise_to("run", "takes its instructions from outside the project")
