"""Finds the lines of the table that describe a command.

Letting a command through by mistake is worse than holding it. So a line that lets it through must fit exactly,
while one that holds it also fits an abbreviated option, such as `--forc`.
"""

from receipt_tui.policy.kinds import KINDS
from receipt_tui.policy.table.loading import Entry, Section, section_named
from receipt_tui.policy.words import fits

_FILE_ROLES = ("reads", "writes", "inputs", "config", "folder")
_OFF = ("false", "0", "no", "off", "none")


class Option:
    def __init__(self, name: str, value: str | None, role: str | None, position: int, is_sure: bool) -> None:
        self.name, self.value = name, value
        self.role = role
        """None when the table doesn't know the option."""
        self.position = position
        """How many operands come before it."""
        self.is_sure = is_sure
        """False when it may be the value of an unknown option before it."""


class Usage:
    """A command's arguments, as the section for its program takes them apart."""

    def __init__(self, section: Section, arguments: list[str]) -> None:
        self.section, self.arguments = section, arguments
        self.options: list[Option] = []
        self.operands: list[str] = []
        self.places: list[int] = []
        """Where each operand stands among the arguments."""
        self.after_dashes: list[str] | None = None
        self.subcommand: list[str] = []
        self.entry: Entry | None = None
        self.additions: list[Entry] = []
        self.is_ambiguous = False
        """An unknown option stands where it could change which line fits."""
        self._take_apart()

    def values(self, *names: str) -> list[str]:
        """The values of the options with these names or roles."""
        return [
            each.value
            for each in self.options
            if each.value is not None and (each.name in names or each.role in names)
        ]

    def has(self, *names: str) -> bool:
        return any(_stands_for(option, name) for option in self.options for name in names)

    def rest(self, skipped: int = 0) -> list[str]:
        """The arguments from the first operand on, as they were given."""
        return self.arguments[self.places[skipped] :] if len(self.places) > skipped else []

    def before_dashes(self) -> list[str]:
        return self.operands[: len(self.operands) - len(self.after_dashes or ())]

    def _take_apart(self) -> None:
        at, is_sure, traits = 0, True, self.section.traits
        while at < len(self.arguments):
            word, at = self.arguments[at], at + 1
            only_operands = (
                self.after_dashes is not None
                or "no-options" in traits
                or (self.operands and "stops" in traits)
            )
            if only_operands or not word.startswith("-") or word == "-":
                self.operands.append(word)
                self.places.append(at - 1)
                if self.after_dashes is not None:
                    self.after_dashes.append(word)
                is_sure = True
            elif word == "--":
                self.after_dashes = []
            else:
                for name, value in self._options_in(word):
                    role = self.section.roles.get(name)
                    if value is None and role not in (None, "flags"):
                        value, at = self.arguments[at] if at < len(self.arguments) else "", at + 1
                    usual = self.section.usual_names.get(name, name)
                    self.options.append(Option(usual, value, role, len(self.operands), is_sure))
                    is_sure = role is not None or (value is not None and len(name) > 2)

    def _options_in(self, word: str) -> list[tuple[str, str | None]]:
        name, equals, value = word.partition("=")
        if "one-dash" in self.section.traits:
            return [(f"-{name.lstrip('-')}", value if equals else None)]
        if word.startswith("--") or name in self.section.roles:
            return [(name, value if equals else None)]
        if word[1:].isdigit():
            return [("-0", word[1:])]
        options: list[tuple[str, str | None]] = []
        for at, letter in enumerate(word[1:], 2):
            rest = word[at:]
            if rest and (self.section.roles.get(f"-{letter}", "flags") != "flags" or not rest[0].isalpha()):
                return [*options, (f"-{letter}", rest.removeprefix("="))]
            options.append((f"-{letter}", None))
        return options


def look_up(section: Section, arguments: list[str]) -> Usage:
    usage = Usage(section, arguments)
    usage.additions = [entry for entry in section.entries if entry.adds and _reach(entry, usage) is not None]
    if usage.operands and (inner := section_named(f"{section.name} {usage.operands[0]}", section)):
        return _descend(usage, inner, 1)
    for entry in section.entries:
        if entry.adds or (reach := _reach(entry, usage)) is None:
            continue
        if entry.kind == "as":
            inner = section_named(" ".join(entry.attributes))
            assert inner, entry.line
            return _descend(usage, inner, reach)
        usage.entry, usage.subcommand = entry, usage.operands[:reach]
        del usage.operands[:reach], usage.places[:reach]
        usage.is_ambiguous = _has_unknown_option(usage, reach + ("stops" in section.traits and not reach))
        break
    return usage


def _descend(outer: Usage, section: Section, words: int) -> Usage:
    """Hands what follows the first operands to another section."""
    usage = look_up(section, outer.arguments[outer.places[words - 1] + 1 :] if words else outer.arguments)
    usage.options[:0] = [option for option in outer.options if option.position < words]
    usage.subcommand[:0] = outer.operands[:words]
    usage.additions += outer.additions
    usage.is_ambiguous |= _has_unknown_option(outer, words)
    return usage


def _has_unknown_option(usage: Usage, before_operand: int) -> bool:
    is_closed = "closed" in usage.section.traits
    takes_files = [name for name, role in usage.section.roles.items() if role in _FILE_ROLES]
    if any(
        option.role is None and _stands_for(option, name) for option in usage.options for name in takes_files
    ):
        return True
    return any(
        option.role is None and (is_closed or option.position < before_operand) for option in usage.options
    )


def _reach(entry: Entry, usage: Usage) -> int | None:
    """How many operands the line's pattern names. None when it doesn't fit."""
    lets_through = not entry.adds and (entry.kind == "as" or bool(KINDS[entry.kind].passes_from))
    is_given = _is_surely_given if lets_through else _may_be_given
    if not all(any(is_given(option, usage) for option in term) for term in entry.options):
        return None
    operands = (
        [word.lower() for word in usage.operands] if "any-case" in usage.section.traits else usage.operands
    )
    at, skipping = 0, False
    for term in entry.operands:
        if term == ["..."]:
            skipping = True
        elif term == ["$"]:
            return at if at == len(operands) else None
        else:
            places = range(at, len(operands) if skipping else min(at + 1, len(operands)))
            at = next((place + 1 for place in places if any(fits(operands[place], each) for each in term)), 0)
            if not at:
                return None
            skipping = False
    # What follows `...` is searched for, and is no subcommand.
    return entry.operands.index(["..."]) if ["..."] in entry.operands else at


def _is_surely_given(wanted: str, usage: Usage) -> bool:
    name, equals, pattern = wanted.partition("=")
    name = usage.section.usual_names.get(name, name)
    last = next((each for each in reversed(usage.options) if each.name in (name, f"--no-{name[2:]}")), None)
    if not last or last.name != name or not last.is_sure:
        return False
    value = (last.value or "").lower()
    return fits(value, pattern.lower()) if equals else value not in _OFF


def _stands_for(option: Option, name: str) -> bool:
    is_cut_short = option.role is None and option.name.startswith("--") and name.startswith(option.name)
    return is_cut_short or fits(option.name, name)


def _may_be_given(wanted: str, usage: Usage) -> bool:
    name, equals, pattern = wanted.partition("=")
    name = usage.section.usual_names.get(name, name)
    for option in usage.options:
        if _stands_for(option, name):
            if not equals or (option.value is not None and fits(option.value.lower(), pattern.lower())):
                return True
            if option.value is None and option.role is None:
                return True
    return False
