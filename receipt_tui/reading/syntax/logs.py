"""Cuts a log into its entries. Each entry is outlined from its own text, so it depends on no other."""

import json
import re
from itertools import pairwise
from typing import NamedTuple

from receipt_tui.reading.labels.vocabulary import Vocabulary
from receipt_tui.reading.phrases.times import sure_time
from receipt_tui.reading.syntax.outline import Node, split_lines
from receipt_tui.receipt.terms import Syntax

_NUMBERED_ENTRY = (
    r"(?i)\W{0,4}(?:entry|session|handoff|handover|update|entrada|sesi[oó]n|sess[aã]o|eintrag"
    r"|セッション) ?#?\d"
)
_NEWEST_FIRST = (
    r"\b(?:newest|latest|most recent|new entries|add entries)\b[^.\n]{0,25}\b(?:first|top)\b|reverse chronolog"
    r"|最新.{0,4}[上前]|倒序"
)
_TICKET = r"\b[A-Z]{2,10}-\d+\b"
_DIGIT = re.compile(r"\d")
_OPENING_FIELDS = ("task", "task_id", "handed_off_at", "title")


class Piece(NamedTuple):
    text: str
    line: int


class Log(NamedTuple):
    preamble: str
    entries: list[Piece]

    def says_newest_first(self) -> bool:
        return re.search(_NEWEST_FIRST, self.preamble.lower()) is not None


def split_log(text: str, syntax: Syntax, documents: list[Node], vocabulary: Vocabulary) -> Log | None:
    """None when the file is one receipt."""
    if syntax == "text":
        return _cut(text, _text_entry_lines(documents[0], vocabulary))
    if syntax == "jsonl":
        return _cut(text, [document.line for document in documents]) if len(documents) > 1 else None
    if len(documents) > 1:
        return _cut(text, _document_lines(text, documents))
    entries = documents[0].children
    if (
        documents[0].kind != "list"
        or len(entries) < 2
        or not all(is_entry(each, vocabulary) for each in entries)
    ):
        return None
    if syntax == "json":
        return _cut_array(text)
    dashes = [number for number, line in enumerate(split_lines(text), 1) if re.match(r"-(?:\s|$)", line)]
    shares_values = re.search(r"(?<!\S)&\w", text)
    return _cut(text, dashes) if len(dashes) == len(entries) and not shares_values else None


def fields_in(nodes: list[Node], vocabulary: Vocabulary) -> set[str]:
    return {meaning.field for node in nodes if node.label and (meaning := vocabulary.exact(node.label))}


def is_entry(node: Node, vocabulary: Vocabulary) -> bool:
    """An object that names its task or its time, as a row of checks doesn't."""
    fields = fields_in(node.children, vocabulary)
    return node.kind == "map" and len(fields) >= 2 and not fields.isdisjoint(_OPENING_FIELDS[:3])


def _cut(text: str, starts: list[int]) -> Log | None:
    if not starts:
        return None
    lines = split_lines(text)
    entries = []
    for start, end in pairwise([*starts, len(lines) + 1]):
        while end > start + 1 and not lines[end - 2].strip():
            end -= 1
        entries.append(Piece("".join(lines[start - 1 : end - 1]), start))
    return Log("".join(lines[: starts[0] - 1]), entries)


def _document_lines(text: str, documents: list[Node]) -> list[int]:
    """A YAML document starts at the last `---` above its content."""
    markers = [number for number, line in enumerate(split_lines(text), 1) if re.match(r"---(?:\s|$)", line)]
    starts = []
    marker = documents[0].line
    pending = markers[::-1]
    for document in documents:
        while pending and pending[-1] <= document.line:
            marker = pending.pop()
        starts.append(marker)
    return starts if len(set(starts)) == len(starts) else []


def _cut_array(text: str) -> Log:
    """The brackets are the preamble, and a comma belongs to the entry after it."""
    decoder = json.JSONDecoder(parse_int=str)
    entries = []
    position, line = text.index("[") + 1, 1
    line += len(split_lines(text[:position])) - 1
    while (start := text.find("{", position)) >= 0:
        _, end = decoder.raw_decode(text, start)
        entries.append(Piece(text[position:end], line))
        line += len(split_lines(text[position:end])) - 1
        position = end
    return Log("[]", entries)


def _text_entry_lines(root: Node, vocabulary: Vocabulary) -> list[int]:
    """Entries run to the end of the file, so they are at the top or under the last heading."""
    parent: Node | None = root
    while parent:
        if starts := _entry_headings(parent, vocabulary) or _repeated_labels(parent, vocabulary):
            return starts
        parent = next((node for node in parent.children[-1:] if node.kind == "heading"), None)
        if parent and parent.level > 1 and _names_a_list(parent, vocabulary):
            break
    return []


def _entry_headings(parent: Node, vocabulary: Vocabulary) -> list[int]:
    headings = [node for node in parent.children if node.kind == "heading" and node.level < 7]
    marked = [index for index, heading in enumerate(headings) if _opens_entry(heading, vocabulary)]
    if not marked or marked[-1] - marked[0] >= len(marked):
        return []
    entries = [headings[index] for index in marked]
    # One entry makes a log only under a heading that says it is one.
    if len(entries) == 1 and not re.search(r"(?i)log\b|journal|handoffs|history", parent.full):
        return []
    # Sections after the last entry go with it, which would bury them if that one is the oldest.
    first, last = sure_time(entries[0].full), sure_time(entries[-1].full)
    if entries[-1] is not headings[-1] and not (first and last and first < last):
        return []
    return [entry.line for entry in entries]


def _names_a_list(heading: Node, vocabulary: Vocabulary) -> bool:
    meaning = vocabulary.meaning(heading.label)
    return meaning is not None and meaning.field not in (*_OPENING_FIELDS, "plain")


def _opens_entry(heading: Node, vocabulary: Vocabulary) -> bool:
    said = heading.full
    has_digit = _DIGIT.search(said)
    if has_digit and (re.match(_NUMBERED_ENTRY, said) or re.match(r"\W{0,3}\d{4}-\d\d-\d\d", said)):
        return True
    if _names_a_list(heading, vocabulary):
        return False
    fields = fields_in(heading.children, vocabulary)
    if len(fields) >= 2 and not fields.isdisjoint(_OPENING_FIELDS[:3]):
        return True
    return bool(has_digit and (sure_time(said) or ("status" in fields and re.search(_TICKET, said))))


def _repeated_labels(parent: Node, vocabulary: Vocabulary) -> list[int]:
    """Plain entries, each of which opens with the same label and has a status or summary."""
    lines = [node for node in parent.children if node.kind in ("prose", "item", "heading") and node.label]
    meanings = [(node, meaning) for node in lines if (meaning := vocabulary.exact(node.label))]
    if not meanings or meanings[0][1].field not in (*_OPENING_FIELDS, "summary"):
        return []
    starts: list[int] = []
    seen: list[set[str]] = []
    for node, meaning in meanings:
        # A heading "Task" below a line "Task: ..." says more about that task.
        if meaning == meanings[0][1] and node.kind == meanings[0][0].kind:
            starts.append(node.line)
            seen.append(set())
        seen[-1] |= {meaning.field} | fields_in(node.children, vocabulary)
    is_log = len(starts) > 1 and len(set(starts)) == len(starts) and all(len(fields) >= 2 for fields in seen)
    return starts if is_log else []
