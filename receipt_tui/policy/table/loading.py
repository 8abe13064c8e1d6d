"""Loads the table's sections. Only those of the programs that a call names are taken apart."""

import os
from functools import cache

_FOLDER = os.path.dirname(__file__)
FAMILIES = ("system", "git", "python", "node", "languages", "infrastructure", "databases")
"""The table's files, the most used first. A hook reads only as many as it takes to find its programs."""
_OPTION_ROLES = ("flags", "valued", "text", "reads", "writes", "inputs", "config", "folder", "filters", "sql")


class Entry:
    """One line of the table: `pattern | meaning | example`."""

    def __init__(self, line: str) -> None:
        self.line = line
        pattern, meaning, self.example = (column.strip() for column in line.split(" | ", 2))
        self.adds = pattern.startswith("+ ")
        """It adds to what the other lines say, and doesn't end the search."""
        terms = [term.split(",") for term in pattern.removeprefix("+ ").split()]
        self.options = [term for term in terms if term[0].startswith("-")]
        self.operands = [term for term in terms if not term[0].startswith("-")]
        meaning, _, spelling = meaning.partition(" = ")
        self.spelling = tuple(spelling.split())
        """Another command with the same effect, for rules to match."""
        self.kind, *rest = meaning.split()
        self.handler = next((word[1:] for word in rest if word.startswith("@")), None)
        self.attributes = [word for word in rest if not word.startswith("@")]


class Section:
    def __init__(self, name: str, family: str, body: str, parent: "Section | None") -> None:
        self.name, self.family = name, family
        self.entries: list[Entry] = []
        self.traits: set[str] = set(parent.traits) - {"stops"} if parent else set()
        inherited = parent if parent and "stops" not in parent.traits else None
        self.roles: dict[str, str] = dict(inherited.roles) if inherited else {}
        """What each known option is for."""
        self.usual_names: dict[str, str] = dict(inherited.usual_names) if inherited else {}
        """The first of an option's spellings, by each of them."""
        for line in body.splitlines():
            key, _, values = line.partition(": ")
            if key == "traits":
                self.traits.update(values.split())
            elif key in _OPTION_ROLES:
                for spellings in (option.split("/") for option in values.split()):
                    self.roles.update(dict.fromkeys(spellings, key))
                    self.usual_names.update(dict.fromkeys(spellings, spellings[0]))
            elif line and not line.startswith("#"):
                self.entries.append(Entry(line))


@cache
def bodies_in(family: str) -> dict[str, str]:
    """The text of each section in one of the table's files, by each of the section's names."""
    found = {}
    with open(f"{_FOLDER}/{family}.txt", "rb") as stream:
        for section in stream.read().decode().split("\n[")[1:]:
            names, _, body = section.partition("]\n")
            found.update(dict.fromkeys(names.replace("\n", " ").split(", "), body))
    return found


@cache
def section_named(name: str, parent: Section | None = None) -> Section | None:
    """A subcommand's section stands in the same file as its `parent`."""
    family = next(
        (each for each in ([parent.family] if parent else FAMILIES) if name in bodies_in(each)), None
    )
    return Section(name, family, bodies_in(family)[name], parent) if family else None


def section_of(program: str) -> Section | None:
    """`python3.12` is `python`."""
    if " " in program:
        return None
    return section_named(program) or section_named(
        program.rstrip("0123456789.-") if program[-1:].isdigit() else ""
    )


def is_known_program(word: str) -> bool:
    return word == "cd" or section_of(word.rpartition("/")[2]) is not None
