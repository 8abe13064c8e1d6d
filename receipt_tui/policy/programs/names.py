"""Judges a script or a task by its name: `make test` is routine, and `make deploy` isn't."""

import posixpath

from receipt_tui.policy.command import Command
from receipt_tui.policy.programs.verbs import GRAVE_VERBS
from receipt_tui.policy.variables import points_at_live_system
from receipt_tui.policy.words import names_production, word_set, words_in

_ROUTINE = {
    "test": "test tests spec specs unittest pytest jest vitest e2e coverage cover bench benchmark runtests doctest",
    "lint": """lint check checks typecheck types tsc vet clippy mypy eslint ruff verify validate analyze
    checkstyle ktlint detekt""",
    "build": "build compile assemble bundle package jar dist all generate gen codegen docs doc classes",
    "format": "format fmt prettier tidy spotless",
    "local": "clean",
}
ROUTINE_WORDS = {word: kind for kind, words in _ROUTINE.items() for word in words.split()}
# These say nothing without their object: `clean-db` and `generate-invoices` are no builds.
_OPEN_ENDED = word_set("clean all generate gen package")
_PARTIAL = word_set("unit integration e2e smoke changed fast quick")
# These narrow a check, and add no action of their own.
_PLAIN = _PARTIAL | word_set(
    """run ci local full ui web api app apps backend frontend server client core cli lib src code type style fix
    dev debug watch staged only js ts go py python rust java kotlin node css html md markdown yaml json shell sh
    links race short verbose report cache project packages workspace"""
)
_GRAVE = GRAVE_VERBS | {"push": "publish", "upload": "publish", "apply": "deploy", "cutover": "deploy"}
_GRAVE_ONLY_ON_DATA = word_set("up down reset kill post prune remove rm launch share login merge")
_NOT_ROUTINE = _GRAVE.keys() | word_set(
    """and then live staging remote cloud db database install sync submit commit tag bump version secret secrets
    key keys token cert certs password credentials start stop restart update upgrade import sign volumes real jib"""
)
_FILTERS = word_set("-t -k -g -run --grep --testNamePattern --filter TEST TESTS")


def sounds_grave(name: str) -> bool:
    words = words_in(name)
    return not words or "." in name or not _GRAVE.keys().isdisjoint(words)


def raise_by_name(command: Command, name: str) -> None:
    """Raises the risk of a held command whose name has a grave verb. `check-release` releases nothing."""
    words = words_in(name)
    is_on_data = names_production(name) or not {"db", "database"}.isdisjoint(words)
    is_check = bool(words) and ROUTINE_WORDS.get(words[0]) in ("test", "lint", "build") and "and" not in words
    for word in words:
        if (
            word in _GRAVE
            and (is_on_data or word not in _GRAVE_ONLY_ON_DATA)
            and (word == "deploy" or not is_check)
        ):
            command.raise_to(_GRAVE[word], f"runs '{name[:40]}', whose name says that it is not routine")


def task(command: Command, name: str, is_script: bool = False) -> None:
    words = _words_of_task(name)
    kinds = [kind for kind in _ROUTINE if kind in map(ROUTINE_WORDS.get, words)]
    others = {
        word for word in words if word not in ROUTINE_WORDS and word not in _PLAIN and not word.isdigit()
    }
    # `test-parser` is a test, whatever a parser is. A script's name has to be plain throughout.
    leading = {*words[:1], *words[-1:]} & ROUTINE_WORDS.keys()
    may_have_others = leading - _OPEN_ENDED and "clean" not in words and not is_script
    is_live = names_production(name) and kinds != ["build"]
    is_bare = "all" in words and len(words) > 1 and ROUTINE_WORDS.keys().isdisjoint(set(words) - {"all"})
    if (
        kinds
        and not (is_live or is_bare)
        and (not others or (may_have_others and _NOT_ROUTINE.isdisjoint(others)))
    ):
        command.raise_to(kinds[0])
        command.filtered |= kinds[0] == "test" and not _PARTIAL.isdisjoint(words)
    else:
        command.raise_to("run", f"runs '{name[:40]}', which is not named as a test, build or lint")
        raise_by_name(command, name)


def _words_of_task(name: str) -> list[str]:
    """In Gradle's and Maven's names, `Release` is a variant of a build, and Spotless applies a format."""
    if name.startswith(("assemble", "test", "lint", "compile")):
        name = name.replace("Release", "")
    return ["format"] if name in ("spotlessApply", "spotless:apply") else words_in(name)


def arguments_of_task(command: Command, arguments: list[str]) -> None:
    for word in arguments:
        name, _, value = word.partition("=")
        is_setting = word.startswith("-") or bool(value)
        is_file_or_text = not is_setting and any(mark in word for mark in "/. ") and "://" not in word
        is_off = value.lower() in ("0", "false", "never") or name.startswith(("--no-", "--skip"))
        verbs = _GRAVE.keys() & set(words_in(name)) - ({"release"} if command.check == "build" else set())
        if verbs and not (is_file_or_text or is_off):
            command.raise_to("run", f"is given '{word[:40]}', which sounds like more than a check")
        if (
            command.check != "build"
            and not is_file_or_text
            and points_at_live_system(value or word.lstrip("-"))
        ):
            command.raise_to("remote", f"is pointed at a live system ({word[:40]})")
        if value or not is_setting:
            command.note_file("maybe", value or word)
        command.filtered |= name in _FILTERS or (command.check == "test" and not is_setting)


def script(command: Command, path: str, arguments: list[str]) -> None:
    command.note_input(path)
    folder, name = posixpath.split(path)
    if not command.inputs or not command.surroundings.in_project(command.inputs[-1]):
        command.raise_to("run", "runs a script from outside the project")
    if name == "manage.py":
        command.wraps = ["django-admin", *arguments]
        command.raise_to("local")
        return
    stem = name.rpartition(".")[0] or name
    first, *rest = words_in(stem) or [""]
    in_tests = "test" in (first, *rest) and not {"test", "tests", "__tests__"}.isdisjoint(folder.split("/"))
    task(command, stem, is_script=not in_tests)
    if folder in ("", ".") and first in ("test", "check", "verify") and rest not in ([], ["all"]):
        command.raise_to("run", "runs what looks like a script written for the occasion")
    if command.kind.passes_from:
        arguments_of_task(command, arguments)
    elif arguments and arguments[0].isalpha():
        raise_by_name(command, arguments[0])
    if command.kind.name == "run" and any(map(names_production, (stem, *arguments[:10]))):
        command.raise_to("deploy", "runs a script that names production")
