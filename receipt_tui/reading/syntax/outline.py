"""The outline: a tree of labelled sections and items, the same for every encoding."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.limits import MAX_ALIASES, MAX_DEPTH, MAX_VALUES

Kind = Literal["map", "list", "string", "literal", "heading", "item", "prose", "code", "row"]
"""The first four come from JSON and YAML; a `literal` is a number, a boolean or null."""

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


class Malformed(Unreadable):
    """Not valid JSON or YAML. Inside Markdown, such a block can still be read as text."""


class DuplicateKey(Unreadable):
    """Parsers keep the last of two equal keys, and a person reads the first."""


@dataclass(slots=True)
class Node:
    kind: Kind
    line: int
    label: str = ""
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    ticked: bool | None = None
    """The state of its check box, if it has one."""
    level: int = 0
    """A heading's level."""
    breaks: tuple[int, ...] = ()
    """Where in its text each further line starts, when wrapped lines were joined."""

    @property
    def full(self) -> str:
        """The label and the text together."""
        return f"{self.label}: {self.text}" if self.label and self.text else self.label or self.text

    @property
    def is_record(self) -> bool:
        """A table row, or an object in a list: its children describe one thing."""
        return self.kind == "row" or (self.kind == "map" and not self.label)

    def with_children(self, children: list["Node"]) -> "Node":
        return Node(self.kind, self.line, self.label, self.text, children, self.ticked, self.level)

    def unlabelled(self) -> "Node":
        return Node(self.kind, self.line, "", self.text, self.children, self.ticked, self.level)

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.children:
                pending += reversed(node.children)

    def body(self) -> str:
        """Everything but the label, as indented text."""
        if not self.children:
            return self.text.strip()
        lines = [self.text.strip()] if self.text else []
        for child in self.children:
            child._render(lines, "")
        return "\n".join(lines)

    def inline(self) -> str:
        """The node and all below it, on one line."""
        if not self.children:
            return self.full.strip()
        below = "; ".join(filter(None, (child.inline() for child in self.children)))
        return f"{self.full}{'; ' if self.text else ': '}{below}" if self.full else below

    def _render(self, lines: list[str], indent: str) -> None:
        if self.is_record:
            lines.append(f"{indent}- {self.inline()}")
            return
        box = {None: "", True: "[x] ", False: "[ ] "}[self.ticked]
        lines.append(f"{indent}{'- ' if self.kind == 'item' else ''}{box}{self.full.rstrip()}")
        for child in self.children:
            child._render(lines, indent + "  ")


class Budget:
    """Counts what one file expands to, across all its entries and embedded blocks."""

    def __init__(self) -> None:
        self.values = 0
        self.aliases = 0
        self.aliased_characters = 0

    def spend(self, depth: int, line: int) -> None:
        self.values += 1
        if depth > MAX_DEPTH:
            raise Unreadable(f"nested deeper than the limit of {MAX_DEPTH} levels: flatten it", line)
        if self.values > MAX_VALUES:
            raise Unreadable(f"over the limit of {MAX_VALUES:,} values: split the file", line)

    def spend_alias(self, line: int) -> None:
        self.aliases += 1
        if self.aliases > MAX_ALIASES:
            raise Unreadable(f"over the limit of {MAX_ALIASES:,} YAML aliases: write the values out", line)


def refuse_duplicate_keys(mapping: Node) -> None:
    seen: dict[str, int] = {}
    for child in mapping.children:
        if child.label in seen:
            cause = f"duplicate key '{child.label[:80]}' (first on line {seen[child.label]}): keep one"
            raise DuplicateKey(cause, child.line)
        seen[child.label] = child.line


def last_line(nodes: Sequence[Node]) -> int:
    return last_line(nodes[-1].children) or nodes[-1].line if nodes else 0


def with_plain_spaces(text: str) -> str:
    """No-break spaces come with text from a web page, and with amounts and times that a locale has formatted."""
    return text if text.isascii() else text.replace("\xa0", " ").replace("\u202f", " ")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only CR and LF end a line, as in an editor."""
    return _LINE.findall(text)
