"""Cuts an outline into statements, each with its line and what the headings above it imply."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from receipt_tui.reading.phrases.clauses import Sentence, parse, parse_name
from receipt_tui.reading.phrases.cues import has_cue
from receipt_tui.reading.phrases.lexicon import UNKNOWN, Senses
from receipt_tui.reading.syntax.outline import Node

_SENTENCE_END = re.compile(
    r"[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<![ (]\d\.)[*_\")]{0,2}\s+|[。！？]\s*|\n\s*"
)
_HANDED_DOWN = frozenset(
    {"live", "guide", "history", "before", "earlier", "undo", "will", "forbid", "not", "rehearsal", "request"}
)
# These are read as a whole, or are only shown.
_NOT_PROSE = frozenset({"intended", "performed", "confirmation"})
_KEEPS_ITS_FIELD = frozenset({"aside", "rollback", "unsafe_actions"})
_LONGEST_HEADING = 8


class Setting(NamedTuple):
    field: str | None = None
    """The field that it stands in."""
    above: Senses = UNKNOWN
    depth: int = 0
    """How many nodes it is below the one that names its field."""


class Statement(NamedTuple):
    text: str
    line: int
    sentence: Sentence
    setting: Setting
    node: Node
    following: Node | None
    """The first thing below it, or else the next beside it."""
    is_last: bool
    """It ends its paragraph."""


def statements_in(nodes: list[Node], fields: Mapping[int, str]) -> list[Statement]:
    """Those with a word that may matter, in order. `fields` has the field of each node that names one, by id."""
    found: list[Statement] = []
    _walk(nodes, Setting(), fields, found)
    return found


def _walk(nodes: list[Node], outer: Setting, fields: Mapping[int, str], found: list[Statement]) -> None:
    plain = Setting(outer.field, outer.above, outer.depth + 1)
    for index, node in enumerate(nodes):
        if node.kind == "code":
            continue
        setting, field = plain, fields.get(id(node))
        if field in _NOT_PROSE or (field == "actions" and node.kind == "list" and _lists_calls(node)):
            continue
        if field and outer.field not in _KEEPS_ITS_FIELD:
            setting = Setting(field, outer.above)
        is_row = node.kind == "row"
        text = " | ".join([cell.text for cell in node.children]) if is_row else node.full
        if text and has_cue(text):
            following = next(iter((not is_row and node.children) or nodes[index + 1 : index + 2]), None)
            found += _statements(node, text, setting, following)
        if node.children and not is_row:
            is_heading = text and len(text) < 80 and (node.kind == "heading" or not node.text)
            _walk(
                node.children,
                _below(parse_name(text), setting, node) if is_heading else setting,
                fields,
                found,
            )


def _lists_calls(node: Node) -> bool:
    return any(child.is_record for child in node.children)


def _below(heading: Sentence, setting: Setting, node: Node) -> Setting:
    if heading.senses.isdisjoint(_HANDED_DOWN) or len(heading) > _LONGEST_HEADING:
        return setting
    # A title names the subject of the whole file, and sets no mood for it.
    handed = heading.senses & ({"live", "request"} if node.level == 1 else _HANDED_DOWN)
    return Setting(setting.field, setting.above | handed, setting.depth) if handed else setting


def _statements(node: Node, text: str, setting: Setting, following: Node | None) -> Iterator[Statement]:
    if setting.field in ("summary", "title", "task") and not setting.depth and node.text:
        text = node.text
    elif node.kind in ("string", "literal", "map", "list") and node.label:
        if " " not in node.text.strip() and node.text.isascii() and "." not in node.text:
            yield Statement(text, node.line, parse_name(text), setting, node, following, True)
            return
        text = f"{node.label.replace('_', ' ')}: {node.text}"
    offset = len(text) - len(node.text)
    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(text) if end.end() < len(text)), len(text)]
    start, quotes = 0, 0
    for previous, end in pairwise(cuts):
        quotes += text.count("`", previous, end)
        if quotes % 2 and end < len(text):
            continue
        said = text[start:end].strip()
        if len(cuts) == 2 or has_cue(said):
            line = node.line + bisect_right(node.breaks, start - offset)
            is_last = end == len(text)
            yield Statement(said, line, parse(said), setting, node, following if is_last else None, is_last)
        start = end
