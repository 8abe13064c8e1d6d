"""Judges a script or a task by its name: `make test` is routine, and `make deploy` isn't."""

import posixpath

from receipt_tui.policy import variables
from receipt_tui.policy.command import Command
from receipt_tui.policy.programs.verbs import GRAVE_VERBS
from receipt_tui.policy.table.lookup import Usage
from receipt_tui.policy.table.sections import section_named
from receipt_tui.policy.words import fits_any, names_production, word_set, words_in

_ROUTINE = {
    "test": """test tests spec specs unittest pytest jest vitest e2e coverage cover bench benchmark t
    runtests doctest""",
    "lint": """lint check checks typecheck types tsc vet clippy mypy eslint ruff verify validate analyze
    checkstyle""",
    "build": "build compile assemble bundle package jar dist all generate gen codegen docs doc classes",
    "format": "format fmt prettier tidy spotless",
    "local": "clean",
}
_KINDS = {word: kind for kind, words in _ROUTINE.items() for word in words.split()}
# They narrow a check, and add no action of their own.
_PLAIN = word_set(
    """run all unit integration ci local fast quick full ui web api app apps backend frontend server client
    core cli lib src code type style fix dev debug watch changed staged only js ts go py python rust java
    kotlin node css html md markdown yaml json shell sh links smoke race short verbose coverage report cache
    project packages workspace"""
)
_GRAVE = GRAVE_VERBS | {"push": "publish", "upload": "publish", "apply": "deploy", "cutover": "deploy"}
_NOT_ROUTINE = word_set(
    """and then live staging remote cloud db database install sync submit commit tag bump version secret
    secrets key keys token cert certs password credentials start stop restart update upgrade import sign
    volumes real jib"""
)
_PLAIN_SETTINGS = """V VERBOSE DEBUG CI JOBS TEST TESTS T K RUN FILTER PKG PKGS PACKAGE PACKAGES FILE FILES DIR ARGS
    *_ARGS TESTARGS TAGS COUNT TIMEOUT *_TYPE MODE ENV PROFILE TARGET ARCH GOOS GOARCH VERSION CODE_SIGNING_*"""
"""Any other variable of a task may be the name of a program that it runs."""
_HIGH_ONLY_WITH = {
    "up",
    "down",
    "reset",
    "kill",
    "post",
    "prune",
    "remove",
    "rm",
    "launch",
    "share",
    "login",
    "merge",
}


def sounds_grave(name: str) -> bool:
    words = words_in(name)
    return not words or "." in name or any(word in _GRAVE for word in words)


def raise_by_name(command: Command, name: str) -> None:
    words = words_in(name)
    is_live = names_production(name) or "db" in words or "database" in words
    is_check = _KINDS.get(words[0] if words else "") in ("test", "lint", "build") and "and" not in words
    for word in words:
        if (
            word in _GRAVE
            and (is_live or word not in _HIGH_ONLY_WITH)
            and not (is_check and word != "deploy")
        ):
            command.is_at_least(_GRAVE[word], f"runs '{name[:40]}', whose name says that it is not routine")


def task(command: Command, name: str, is_script: bool = False) -> None:
    # In Gradle's names, `Release` is a variant of a build, and Spotless applies a format.
    plain = name.replace("spotlessApply", "format").replace("spotless:apply", "format")
    words = words_in(
        plain.replace("Release", "")
        if words_in(plain)[:1] in (["assemble"], ["test"], ["lint"], ["compile"])
        else plain
    ) or [""]
    kinds = [_KINDS[word] for word in words if word in _KINDS]
    others = [word for word in words if word not in _KINDS and word not in _PLAIN and not word.isdigit()]
    leads = _KINDS.get(words[0]) or _KINDS.get(words[-1])
    # What a bare `clean`, `check` or `generate` works on could be anything, and so could an ad hoc script.
    needs_plain_words = (
        is_script
        or "local" in kinds
        or leads is None
        or not {"all", "generate", "gen", "package", "t"}.isdisjoint(words[:1] + words[-1:])
    )
    is_live = names_production(name) and kinds != ["build"]
    if (
        kinds
        and not is_live
        and not (others and needs_plain_words)
        and not any(word in _GRAVE or word in _NOT_ROUTINE for word in others)
    ):
        is_mere_filler = set(words) - _PLAIN == set() and words != ["all"] and "coverage" not in words
        if not is_mere_filler:
            command.is_at_least(next(kind for kind in _ROUTINE if kind in kinds))
            command.filtered |= "test" in kinds and not {
                "unit",
                "integration",
                "e2e",
                "smoke",
                "changed",
                "fast",
                "quick",
            }.isdisjoint(words)
            return
    command.is_at_least("run", f"runs '{name[:40]}', which is not named as a test, build or lint")
    raise_by_name(command, name)


def arguments_of_task(command: Command, arguments: list[str]) -> None:
    for word in arguments:
        name, _, value = word.partition("=")
        is_setting = word.startswith("-") or bool(value)
        if is_setting or not ("/" in word or "." in word or " " in word):
            grave = [
                each
                for each in words_in(name)
                if each in _GRAVE and not (each == "release" and command.check == "build")
            ]
            if (
                grave
                and value.lower() not in ("0", "false", "never")
                and not name.startswith(("--no-", "--skip"))
            ):
                command.is_at_least("run", f"is given '{word[:40]}', which sounds like more than a check")
        if (
            command.check != "build"
            and (is_setting or "." not in word or "://" in word)
            and variables.points_at_live_system(value or word)
        ):
            command.is_at_least("remote", f"is pointed at a live system ({word[:40]})")
        if not word.startswith("-") or value:
            command.names("maybe", value or word)
            command.filtered |= command.check == "test" and not is_setting
        command.filtered |= name in (
            "-t",
            "-k",
            "-g",
            "--grep",
            "--testNamePattern",
            "--filter",
            "-run",
            "TEST",
            "TESTS",
        )


def script(command: Command, path: str, arguments: list[str]) -> None:
    command.takes_input(path)
    folder, name = posixpath.split(path)
    stem = name.rpartition(".")[0] or name
    in_tests = not {"test", "tests", "__tests__"}.isdisjoint(folder.split("/")) and "test" in words_in(stem)
    if name == "manage.py":
        command.wraps = ["django-admin", *arguments]
        command.is_at_least("local")
        return
    task(command, stem, is_script=not in_tests)
    if (
        folder in ("", ".")
        and words_in(stem)[:1] in (["test"], ["check"], ["verify"])
        and words_in(stem)[1:] not in ([], ["all"])
    ):
        command.is_at_least("run", "runs what looks like a script written for the occasion")
    if not command.inputs or not command.surroundings.in_project(command.inputs[-1]):
        command.is_at_least("run", "runs a script from outside the project")
    if command.kind.passes_from:
        arguments_of_task(command, arguments)
    elif arguments and arguments[0].isalpha():
        raise_by_name(command, arguments[0])
    if command.kind.name == "run" and any(map(names_production, (stem, *arguments[:10]))):
        command.is_at_least("deploy", "runs a script that names production")


def interpreter(command: Command, usage: Usage) -> None:
    if usage.operands and usage.operands[0] != "-":
        script(command, usage.operands[0], usage.arguments[usage.places[0] + 1 :])
    else:
        command.is_at_least("run", "runs code that is piped into it")


def targets(command: Command, usage: Usage) -> None:
    """Every operand is a target, or a setting."""
    passed_on = usage.after_dashes or []
    own = usage.operands[: len(usage.operands) - len(passed_on)]
    settings = [word for word in own if "=" in word]
    command.subcommand = [*usage.subcommand, *(word for word in own if "=" not in word)]
    for name in [word for word in own if "=" not in word] or ["all"]:
        task(command, name.rpartition(":")[2] if name.startswith(":") else name)
    for name, _, value in (word.partition("=") for word in settings):
        if (
            not fits_any(name.upper(), _PLAIN_SETTINGS)
            or any(mark in value for mark in "$`;|&<>\n")
            or not name.isidentifier()
        ):
            command.is_at_least("run", f"is given {name}, which can change what it runs")
    if any(mark in word for word in passed_on for mark in "$`;|&<>"):
        command.is_at_least("run", "passes shell syntax on to a task")
    arguments_of_task(command, [*settings, *passed_on, *_unknown_options(usage)])


def first_target(command: Command, usage: Usage) -> None:
    """The first operand names a script of the project, and the others are its arguments."""
    if not usage.operands:
        return
    name, *arguments = usage.operands
    command.subcommand, command.operands = [*usage.subcommand, name], arguments
    if any(
        each.role is None and each.position <= len(usage.subcommand) and each.value is None
        for each in usage.options
    ):
        command.is_at_least("unknown", "has an option that the policy doesn't know")
    section = section_named(name)
    if "/" in name or name.endswith((".ts", ".js", ".mjs", ".cjs", ".tsx", ".sh")):
        script(command, name, [*arguments, *_unknown_options(usage)])
    elif (
        section
        and section.family == "node"
        and name not in _KINDS
        and "runs-programs" in usage.section.traits
    ):
        command.is_at_least("local")
        command.wraps = usage.arguments[usage.places[0] :]
    else:
        task(command, name)
        arguments_of_task(command, [*arguments, *_unknown_options(usage)])


def recipes(command: Command, usage: Usage) -> None:
    """`just` and `mise` take a recipe's arguments and further recipes alike, and put them into a shell line."""
    first_target(command, usage)
    for word in usage.operands[1:]:
        if any(mark in word for mark in "$`;|&<>\n"):
            command.is_at_least("run", "passes shell syntax on to a task")
        elif word.replace("-", "").replace("_", "").replace(":", "").isalpha() and not word.startswith("-"):
            task(command, word)


def sessions(command: Command, usage: Usage) -> None:
    """tox and nox name what to run with an option."""
    for name in ",".join(
        [*usage.values("-e"), *usage.operands[: len(usage.operands) - len(usage.after_dashes or [])]]
    ).split(","):
        task(command, "test" if not name or name.rstrip("0123456789.") in ("py", "run") else name)
    arguments_of_task(command, usage.after_dashes or [])


def _unknown_options(usage: Usage) -> list[str]:
    return [
        f"{each.name}={each.value}" if each.value else each.name
        for each in usage.options
        if each.role is None
    ]


def requirements(command: Command, usage: Usage) -> None:
    """pip installs what is declared only when it is given the project itself, or a file of requirements."""
    for name in (*usage.operands, *usage.values("-e")):
        if name.partition("[")[0] not in (".", "./") and not (
            name.startswith("./") and ".." not in name and "@" not in name
        ):
            command.is_at_least("add")


def after_task(command: Command, usage: Usage) -> None:
    """The table has named the task, and these are its arguments."""
    arguments_of_task(command, [*usage.operands, *_unknown_options(usage)])


def program(command: Command, usage: Usage) -> None:
    """A program of the project is never routine, but its name can make it grave."""
    for name in usage.operands[:2]:
        raise_by_name(command, name)


def make(command: Command, usage: Usage) -> None:
    usage.operands = [word for word in usage.operands if not word.isdigit()]  # As in `-j 4`.
    targets(command, usage)


def maven(command: Command, usage: Usage) -> None:
    for goal in usage.operands:
        if goal in ("install", "test-compile", "dependency:tree", "dependency:resolve", "help:effective-pom"):
            command.is_at_least("build")  # `install` fills only the user's own cache.
        else:
            task(command, "test" if goal == "verify" else goal)
    arguments_of_task(command, [f"-{setting}" for setting in usage.values("-D")])
