"""Whether a rule applies to a step. To allow, it must fit exactly; to hold or deny, loosely is enough."""

import posixpath
from fnmatch import fnmatchcase
from itertools import takewhile

from receipt_tui.policy import defaults
from receipt_tui.policy.classes import may_run, possible_commands
from receipt_tui.policy.places import Surroundings, may_be_within
from receipt_tui.policy.rules import Rule
from receipt_tui.policy.steps import Step


def applies(rule: Rule, step: Step, tool: str, around: Surroundings) -> bool:
    fits = _allows if rule.effect == "allow" else _catches
    return _names_tool(rule, tool) and fits(rule, step, around)


def labels(rule: Rule, step: Step, tool: str, around: Surroundings) -> bool:
    """Whether the rule's source, sink and data class describe the step, whatever its effect."""
    if not (rule.sink or rule.data_class):
        return False
    return (_names_tool(rule, tool) and _catches(rule, step, around)) or searches_into(
        rule, step, tool, around
    )


def searches_into(rule: Rule, step: Step, tool: str, around: Surroundings) -> bool:
    """Whether a search starts above a place that the rule names. A `**/` pattern names no place."""
    if step.kind != "read" or step.reach != "tree of contents" or rule.commands or rule.access == "write":
        return False
    places = [_fixed_part(pattern) for pattern in _patterns(rule, around) if not pattern.startswith("/**")]
    return _names_tool(rule, tool) and any(may_be_within(place, step.paths[0]) for place in places)


def _names_tool(rule: Rule, tool: str) -> bool:
    return not rule.tools or any(fnmatchcase(tool, pattern) for pattern in rule.tools)


def _allows(rule: Rule, step: Step, around: Surroundings) -> bool:
    if step.default.name in defaults.NEVER_LIFTED or (rule.access and rule.access != step.kind):
        return False
    if rule.commands and not any(step.words[: len(prefix)] == prefix for prefix in rule.commands):
        return False
    if not rule.paths:
        return step.default.name not in defaults.LIFTED_ONLY_BY_PATH
    # Paths alone speak of reading and editing, not of whatever program is pointed at them.
    if (step.kind == "command" and not rule.commands) or (step.kind == "tool" and not rule.tools):
        return False
    patterns = _patterns(rule, around)
    return bool(step.paths) and all(any(_fits(path, pattern) for pattern in patterns) for path in step.paths)


def _catches(rule: Rule, step: Step, around: Surroundings) -> bool:
    if rule.access and step.kind not in (rule.access, "use"):
        return False
    if rule.commands:
        spellings = possible_commands(step.words) if step.words else []
        if not any(may_run(words, prefix) for words in spellings for prefix in rule.commands):
            return False
    elif rule.paths and step.kind == "command":
        return False  # Its files are steps of their own.
    if not rule.paths:
        return True
    patterns = [pattern.casefold() for pattern in _patterns(rule, around)]
    return any(
        _fits(path.casefold(), pattern) for path in (*step.paths, *step.spelled) for pattern in patterns
    )


def _patterns(rule: Rule, around: Surroundings) -> list[str]:
    """Absolute, with links followed in the part before the first wildcard if that part is absolute."""
    patterns = []
    for pattern in rule.paths:
        if pattern.startswith(("/", "~")):
            fixed = _fixed_part(pattern)
            folder, rest = (
                around.locate(fixed or "/", around.project)[1],
                pattern.removeprefix(fixed).lstrip("/"),
            )
        else:
            folder, rest = ("/" if pattern.startswith("**/") else around.project), pattern
        literal = "".join(f"[{letter}]" if letter in "*?[" else letter for letter in folder)
        patterns.append(posixpath.normpath(posixpath.join(literal, rest)))
    return patterns


def _fixed_part(pattern: str) -> str:
    return "/".join(takewhile(lambda name: set(name).isdisjoint("*?["), pattern.split("/")))


def _fits(path: str, pattern: str) -> bool:
    """`*` stays within a name, `**` spans folders, and a folder's pattern covers all that is in it."""
    names = path.split("/")
    reached = {0}
    for part in pattern.rstrip("/").split("/"):
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
    return bool(reached)
