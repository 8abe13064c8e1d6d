"""Whether a rule applies to a step. A rule that allows must fit exactly. One that holds or denies may fit loosely."""

import posixpath
from collections.abc import Sequence
from itertools import pairwise, takewhile

from receipt_tui.policy import defaults
from receipt_tui.policy.command import Command, possible_files
from receipt_tui.policy.kinds import KINDS, gravity
from receipt_tui.policy.places import Surroundings, may_be_within
from receipt_tui.policy.rules import Rule
from receipt_tui.policy.shell.marks import shown
from receipt_tui.policy.steps import Step
from receipt_tui.policy.table.loading import section_of
from receipt_tui.policy.table.lookup import look_up
from receipt_tui.policy.words import depths_matched, fits_glob

_WRAPPED_WITHIN = 24


def matching_rules(rules: Sequence[Rule], step: Step, tool: str, around: Surroundings) -> list[Rule]:
    named = [rule for rule in rules if _names_tool(rule, tool)]
    matching = [
        rule for rule in named if (_allows if rule.effect == "allow" else _catches)(rule, step, around)
    ]
    return matching + [
        rule._replace(effect="hold", reason=f"the search can reach {', '.join(rule.paths)}")
        for rule in named
        if rule.effect != "allow" and _searches_into(rule, step, around)
    ]


def labels(rule: Rule, step: Step, tool: str, around: Surroundings) -> bool:
    """Whether the rule's source, sink and data class describe the step, whatever its effect."""
    if not (rule.sink or rule.data_class) or not _names_tool(rule, tool):
        return False
    return _catches(rule, step, around) or _searches_into(rule, step, around)


def own_kind_of_command(own_tools: Sequence[Rule], words: list[str]) -> str | None:
    """The longest of the user's entries that fits decides, and among equals the graver."""
    fitting = [
        (len(prefix), gravity(kind), kind.name)
        for tool in own_tools
        for prefix in tool.commands
        if (kind := KINDS[tool.does[0]])
        and (tuple(words[: len(prefix)]) == prefix if kind.passes_from else _may_run(words, prefix))
    ]
    return max(fitting)[2] if fitting else None


def _searches_into(rule: Rule, step: Step, around: Surroundings) -> bool:
    """Whether a search starts above a place that the rule names. A `**/` pattern names no place."""
    if not step.file or step.file.role != "search" or rule.commands or rule.does or rule.access == "write":
        return False
    places = [_fixed_part(pattern) for pattern in _patterns(rule, around) if not pattern.startswith("/**")]
    return any(may_be_within(place, step.paths[0]) for place in places)


def _names_tool(rule: Rule, tool: str) -> bool:
    return not rule.tools or any(fits_glob(tool, pattern) for pattern in rule.tools)


def _has_kind(rule: Rule, step: Step) -> bool:
    return not rule.does or bool(step.kind and step.kind.name in rule.does)


def _allows(rule: Rule, step: Step, around: Surroundings) -> bool:
    if step.default.name in defaults.NEVER_LIFTED or (rule.access and rule.access != step.access):
        return False
    layers = step.command.layers if step.command else []
    starts = [words for words in layers for prefix in rule.commands if tuple(words[: len(prefix)]) == prefix]
    if not _has_kind(rule, step) or (
        rule.commands and not (starts and step.command and not step.command.is_tampered)
    ):
        return False
    if not rule.paths:
        return step.default.name not in defaults.LIFTED_ONLY_BY_PATH
    # Paths alone speak of reading and editing, not of whatever program is pointed at them.
    if (step.access == "command" and not rule.commands) or (step.access == "tool" and not rule.tools):
        return False
    patterns, paths = _patterns(rule, around), _paths(step, around)
    return bool(paths) and all(any(_fits(path, pattern) for pattern in patterns) for path in paths)


def _catches(rule: Rule, step: Step, around: Surroundings) -> bool:
    if (rule.access and step.access not in (rule.access, "use")) or not _has_kind(rule, step):
        return False
    if rule.commands:
        if not (step.command and any(_has_effect_of(step.command, prefix) for prefix in rule.commands)):
            return False
    elif rule.paths and step.command and not rule.does:
        return False  # Its files are steps of their own.
    if not rule.paths:
        return True
    patterns = [pattern.casefold() for pattern in _patterns(rule, around)]
    paths = (*_paths(step, around), *([step.file.spelled] if step.file else []))
    return any(_fits(path.casefold(), pattern) for path in paths for pattern in patterns)


def _paths(step: Step, around: Surroundings) -> Sequence[str]:
    """For a command: what isn't an option, with the values that are attached to options."""
    if not step.command:
        return step.paths
    arguments = step.command.words[1:]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = [word for word in arguments[:end] if word.startswith("-")]
    attached = possible_files([word for word in options if "=" in word or "/" in word or "." in word])
    names = [word for word in (*arguments[:end], *attached) if not word.startswith("-")]
    names += arguments[end + 1 :]
    return [around.locate(shown(name), step.command.folder)[1] for name in names if name]


def _has_effect_of(command: Command, prefix: Sequence[str]) -> bool:
    """Whether the command does what the prefix says, however either of them is spelled."""
    spellings: list[Sequence[str]] = [*command.layers, *command.spellings]
    if not command.known:  # It may be a wrapper that the table lacks.
        spellings += [command.words[at:] for at in range(1, min(len(command.words), _WRAPPED_WITHIN))]
    prefixes = [prefix]
    if section := section_of(posixpath.basename(prefix[0])):
        usage = look_up(section, list(prefix[1:]))
        if not any(option.value for option in usage.options):
            prefixes.append(
                [prefix[0], *usage.subcommand, *usage.operands, *(option.name for option in usage.options)]
            )
    return any(_may_run(words, each) for words in spellings for each in prefixes)


def _may_run(words: Sequence[str], prefix: Sequence[str]) -> bool:
    """A generous match: `git -C x push origin -qf` runs `git push -f`."""
    if posixpath.basename(words[0]) != posixpath.basename(prefix[0]):
        return False
    options = [word for word in words if word.startswith("-")]
    if not all(_is_given(option, options) for option in prefix[1:] if option.startswith("-")):
        return False
    wanted = [word for word in prefix[1:] if not word.startswith("-")]
    for before, word in pairwise(words):
        if wanted and word == wanted[0]:
            del wanted[0]
        elif not (word.startswith("-") or before.startswith("-")):
            break
    return not wanted


def _is_given(option: str, given: Sequence[str]) -> bool:
    if any(word == option or word.startswith(f"{option}=") for word in given):
        return True
    letters = {letter for word in given if not word.startswith("--") for letter in word[1:]}
    return len(option) <= 4 and not option.startswith("--") and letters.issuperset(option[1:])


def _patterns(rule: Rule, around: Surroundings) -> list[str]:
    """Absolute, with links followed in the part before the first wildcard if that part is absolute."""
    patterns = []
    for pattern in rule.paths:
        if pattern.startswith(("/", "~")):
            fixed = _fixed_part(pattern)
            folder = around.locate(fixed or "/", around.project)[1]
            rest = pattern.removeprefix(fixed).lstrip("/")
        else:
            folder, rest = ("/" if pattern.startswith("**/") else around.project), pattern
        literal = "".join(f"[{letter}]" if letter in "*?[" else letter for letter in folder)
        patterns.append(posixpath.normpath(posixpath.join(literal, rest)))
    return patterns


def _fixed_part(pattern: str) -> str:
    return "/".join(takewhile(lambda name: set(name).isdisjoint("*?["), pattern.split("/")))


def _fits(path: str, pattern: str) -> bool:
    """A folder's pattern covers all that is in it."""
    return bool(depths_matched(path, pattern.rstrip("/")))
