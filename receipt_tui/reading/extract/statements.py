"""Cuts an outline into statements, each with its line and what the headings above it imply."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from receipt_tui.reading.phrases.asks import may_hand_over
from receipt_tui.reading.phrases.clauses import Sentence, parse, parse_name
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.lexicon import UNKNOWN, Senses
from receipt_tui.reading.syntax.outline import Node

_SENTENCE_END = re.compile(
    r"[.!?。！？\n](?:(?<=[。！？\n])\s*|(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<![ (]\d\.)[*_\")]{0,2}\s+)"
)
_HANDED_DOWN = frozenset(
    {"live", "guide", "history", "before", "earlier", "undo", "will", "forbid", "not", "rehearsal", "request"}
)
# These are read as a whole, or are only shown.
_NOT_PROSE = frozenset({"intended", "performed", "confirmation"})
_KEEPS_ITS_FIELD = frozenset({"aside", "rollback", "unsafe_actions"})
_LONGEST_HEADING = 8
_MAY_HAND_DOWN = cue(" ".join(_HANDED_DOWN))
# A statement with none of these senses states no fact.
_MAY_MATTER = cue(
    """
    rewrite change-access delete migrate refund pay transfer grant go-live publish release deploy send upload ran done
    live data records privilege credential outsiders registry hosting funds legal irreversible reversal undo untouched
    approval approved on-approval request handover heading please awaited needed until yet once todo lacking
    offer undecided panel pass fail exit unable blocked blocker next
    """
)


@dataclass(slots=True)
class Setting:
    field: str | None = None
    """The field that it stands in."""
    depth: int = 0
    """How many nodes it is below the one that names its field."""
    outer: "Setting | None" = None
    heading: Node | None = None
    _above: Senses | None = None

    @property
    def above(self) -> Senses:
        """What the headings above it hand down. They are parsed only when a statement below them asks."""
        if self._above is None:
            self._above = self.outer.above if self.outer else UNKNOWN
            if self.heading:
                self._above |= handed_down(self.heading)
        return self._above


@dataclass(slots=True)
class Statement:
    text: str
    line: int
    cues: int
    """The senses that it may have. Readers ask this first, since parsing costs ten times as much."""
    setting: Setting
    node: Node
    following: Node | None
    """The first thing below it, or else the next beside it."""
    is_last: bool
    """It ends its paragraph."""
    is_flag: bool = False
    _sentence: Sentence | None = None

    @property
    def sentence(self) -> Sentence:
        if self._sentence is None:
            self._sentence = parse_name(self.text) if self.is_flag else parse(self.text)
        return self._sentence


def statements_in(nodes: list[Node], fields: Mapping[int, str]) -> list[Statement]:
    """Those with a word that may matter, in order. `fields` has the field of each node that names one, by id."""
    found: list[Statement] = []
    _walk(nodes, Setting(), None, fields, found)
    return found


def _walk(
    nodes: list[Node], outer: Setting, heading: Node | None, fields: Mapping[int, str], found: list[Statement]
) -> None:
    plain = Setting(outer.field, outer.depth + 1, outer, heading)
    for index, node in enumerate(nodes):
        if node.kind == "code":
            continue
        setting, field = plain, fields.get(id(node))
        if field:
            if field in _NOT_PROSE or (field == "actions" and node.kind == "list" and _lists_calls(node)):
                continue
            if outer.field not in _KEEPS_ITS_FIELD:
                setting = Setting(field, 0, plain)
        if node.kind == "row":
            text, children = " | ".join([cell.text for cell in node.children]), []
        else:
            text, children = node.full, node.children
        cues = cues_in(text)
        if (
            cues & _MAY_MATTER
            or "?" in text
            or "？" in text
            or (node.kind == "heading" and may_hand_over(cues))
        ):
            following = children[0] if children else nodes[index + 1] if index + 1 < len(nodes) else None
            found += _statements(node, text, cues, setting, following)
        if children:
            hands_down = (
                cues & _MAY_HAND_DOWN and len(text) < 80 and (node.kind == "heading" or not node.text)
            )
            _walk(children, setting, node if hands_down else None, fields, found)


def _lists_calls(node: Node) -> bool:
    return any(child.is_record for child in node.children)


def handed_down(heading: Node) -> Senses:
    sentence = parse_name(heading.full)
    if len(sentence) > _LONGEST_HEADING:
        return UNKNOWN
    # A title names the subject of the whole file, and sets no mood for it.
    return sentence.senses & ({"live", "request"} if heading.level == 1 else _HANDED_DOWN)


def _is_a_flag(node: Node) -> bool:
    """`requires_approval: true`, where the underscores join words and make no name."""
    is_one_word = node.text.isascii() and node.text.replace("_", "").replace("-", "").isalnum()
    if node.text and not is_one_word:
        return False
    if node.kind in ("string", "literal", "map", "list"):
        return True
    # A sentence in bold, or over a list, is a label too.
    return node.kind != "heading" and "`" not in node.label and not _SENTENCE_END.search(node.label)


def _statements(
    node: Node, text: str, cues: int, setting: Setting, following: Node | None
) -> list[Statement]:
    if setting.field in ("summary", "title", "task") and not setting.depth and node.text:
        text = node.text
    elif node.kind == "string" and not node.label and text.isascii() and " " not in text:
        return []  # A tag in a list.
    elif node.label and _is_a_flag(node):
        return [Statement(text, node.line, cues, setting, node, following, True, is_flag=True)]
    elif node.label and node.kind == "string":
        text = f"{node.label.replace('_', ' ')}: {node.text}"
    if not _SENTENCE_END.search(text, 0, len(text) - 1):
        return [Statement(text.strip(), node.line, cues, setting, node, following, True)]
    statements = []
    offset = len(text) - len(node.text)
    cuts = [0, *[cut.end() for cut in _SENTENCE_END.finditer(text.rstrip(" \n。！？"))], len(text)]
    start, quotes, quotes_pair = 0, 0, text.count('"') % 2 == 0
    for previous, end in pairwise(cuts):
        is_last = end == len(text)
        quotes += text.count("`", previous, end) + (text.count('"', previous, end) if quotes_pair else 0)
        if quotes % 2 and not is_last:
            continue
        said, line = text[start:end].strip(), node.line + bisect_right(node.breaks, start - offset)
        own = cues if len(cuts) == 2 else cues_in(said)
        if own & _MAY_MATTER or "?" in said or "？" in said:
            statements.append(
                Statement(said, line, own, setting, node, following if is_last else None, is_last)
            )
        start = end
    return statements
