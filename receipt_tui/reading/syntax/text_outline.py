"""Markdown and plain text to an outline.

This reads lines, not CommonMark: receipts put `Label:` lines straight after list items, indent freely and wrap
sections in tags, and a CommonMark parser folds those into paragraphs, code and HTML.
"""

import re
import unicodedata
from itertools import accumulate
from textwrap import dedent

from receipt_tui.errors import Unreadable
from receipt_tui.reading.labels.text_labels import labelled_pieces, split_label, without_emphasis
from receipt_tui.reading.labels.vocabulary import Vocabulary
from receipt_tui.reading.syntax.embedded import embedded_fields, is_table_rule, table_rows
from receipt_tui.reading.syntax.outline import Budget, DuplicateKey, Node, with_plain_spaces
from receipt_tui.receipt.limits import MAX_LINE_LENGTH

_FENCE = re.compile(r"(`{3,}+|~{3,}+)\s*+([^`]*)")
_HEADING = re.compile(r"(#{1,6})(?:\s++|(?=[A-Z][a-z]))(.+)")
_BANNER = re.compile(r"(?:={2,}+|-{3,}+|━++|─++|═++) ?(\w.{0,80}?) ?(?:={2,}+|-{3,}+|━++|─++|═++)")
_RULE_SIGNS = "-=_*─━═"
_LABEL_LINE = re.compile(r"(?m)^[ *#-]{0,8}(?:[^\W\d][\w *]{0,30}(?:[:：\t]|$| [=—–-] ))")
_RULE = re.compile(r"[-=_*─━═][-=_*─━═ ]{2,}+")
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,40})(?: [^<>]{0,200})?>(.*)")
_BULLET = re.compile(r"(?:[-*+–]\s|[•・●▪◦]|(\d{1,3})[.)]\s|[-*+]$)\s*+(?:\[([ xX✓~-])\](?:\s++|$))?")
_BOX = re.compile(r"()\[([ xX✓])\]\s++")
_PLAIN_BULLET = (None, None)
_COLOURED_MARK = r"(?m)^([ \t]*+)(?:\x1b\[[\d;]{0,30}m)++(?=[-*#] |##)"
_KEY = r'\b(\w{1,40}+)"?:'
_QUOTE = re.compile(r" {0,3}(?:> ?)++")
_HTML = {"details", "div", "p", "br", "hr", "ul", "ol", "li"} | {
    "b",
    "i",
    "a",
    "img",
    "sub",
    "sup",
    "pre",
    "code",
}

# What a line can hold: every later line of a higher rank. Headings rank by level, the rest by indent.
_TAG_RANK = 15
_BODY_RANK = 100
_LABEL, _LINE, _ITEM = range(3)


def text_outline(text: str, vocabulary: Vocabulary, budget: Budget, first_line: int = 1) -> Node:
    return _Outliner(text, vocabulary, budget, first_line).read()


class _Outliner:
    def __init__(self, text: str, vocabulary: Vocabulary, budget: Budget, first_line: int) -> None:
        text = with_plain_spaces(text)
        if "\x1b" in text:
            text = re.sub(_COLOURED_MARK, r"\1", text)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.lines = [line.rstrip() for line in text.removesuffix("\n").split("\n")]
        self.indented = [_indented(line) if line[:1] in " \t>" and line else (0, line) for line in self.lines]
        self.indented.append((0, ""))
        """Each line without its indent and quote marks, and a blank one after the last."""
        self._split_ahead = ("", ("", ""))
        self.vocabulary = vocabulary
        self.budget = budget
        self.first_line = first_line
        self.index = 0
        self.root = Node("heading", first_line)
        self.open: list[tuple[int, Node]] = [(0, self.root)]
        for number, line in enumerate(self.lines if len(text) > MAX_LINE_LENGTH else (), first_line):
            if len(line) > MAX_LINE_LENGTH:
                raise Unreadable(
                    f"a line is over the limit of {MAX_LINE_LENGTH:,} characters: break it", number
                )

    def read(self) -> Node:
        self._front_matter()
        count = len(self.lines)
        while (index := self.index) < count:
            indent, line = self.indented[index]
            self.index = index + 1
            if line:
                self._read_line(line, indent, self.first_line + index)
        return self.root

    def _read_line(self, line: str, indent: int, number: int) -> None:
        first = line[0]
        if (
            line[:2] == "- "
            and line[2].isalnum()
            and line.count(":") < 2
            and "|" not in line
            and "：" not in line
        ):
            self._item(line[2:], _PLAIN_BULLET, indent, number)  # Half of all lines.
        elif first in "`~" and (fence := _FENCE.fullmatch(line)):
            self._code(fence[1], fence[2], indent, number)
        elif first == "#" and (heading := _HEADING.fullmatch(line)):
            self._heading(heading[2].rstrip("# ") or heading[2], len(heading[1]), number)
        elif first in _RULE_SIGNS and line[-1] in _RULE_SIGNS and _RULE.fullmatch(line):
            self._close(_BODY_RANK)
        elif first in _RULE_SIGNS and line[-1] in _RULE_SIGNS and (banner := _BANNER.fullmatch(line)):
            self._heading(banner[1], 2, number)
        elif first == "<" and line.startswith("<!--"):
            self._comment(line, number)
        elif first == "<" and (tag := _TAG.fullmatch(line)):
            self._tag(tag[2], tag[3], number, closing=bool(tag[1]))
        elif first == "|" or ("|" in line and is_table_rule(self._peek())):
            self._table(line, indent, number)
        elif bullet := _BULLET.match(line) or _BOX.match(line):
            for piece in labelled_pieces(line[bullet.end() :], self.vocabulary):
                self._item(piece, (bullet[1], bullet[2]), indent, number)
        elif level := self._underline(line):
            self._heading(line, level, number)
        else:
            for piece in labelled_pieces(line, self.vocabulary):
                self._prose(piece, indent, number)

    def _add(self, node: Node, rank: int, *, holds: bool = True) -> None:
        opened = self.open
        while opened[-1][0] >= rank:
            opened.pop()
        self.budget.spend(len(opened), node.line)
        opened[-1][1].children.append(node)
        if holds:
            opened.append((rank, node))

    def _close(self, rank: int) -> None:
        while self.open[-1][0] >= rank:
            self.open.pop()

    def _peek(self) -> str:
        return self.lines[self.index] if self.index < len(self.lines) else ""

    def _next_filled(self) -> tuple[int, str]:
        index = self.index
        while not self.indented[index][1] and index < len(self.lines):
            index += 1
        return self.indented[index]

    def _split(self, line: str) -> tuple[str, str]:
        """A line is split once to see whether it continues the one above, and again to read it."""
        if line != self._split_ahead[0]:
            self._split_ahead = (line, split_label(line, self.vocabulary))
        return self._split_ahead[1]

    def _front_matter(self) -> None:
        start = next((index for index, line in enumerate(self.lines) if line), 0)
        if self.lines[start : start + 1] != ["---"] or "---" not in self.lines[start + 1 :]:
            return
        end = self.lines.index("---", start + 1)
        block = self.lines[start + 1 : end]
        if any(line.startswith(("## ", "**")) for line in block):
            return
        fields = embedded_fields("\n".join(block), "yaml", self.budget, self.first_line + start + 1)
        if fields:
            self.root.children.extend(fields)
            self.index = end + 1

    def _code(self, fence: str, language: str, indent: int, number: int) -> None:
        start = self.index
        while self.index < len(self.lines) and not _closes(fence, self.indented[self.index][1]):
            self.index += 1
        block = self.lines[start : self.index]
        is_quoted = self.lines[start - 1].lstrip().startswith(">")
        text = "\n".join(map(_unquoted, block) if is_quoted else block)
        text = dedent(text) if text[:1].isspace() else text
        self.index = min(self.index + 1, len(self.lines))
        rank = _rank(indent, _ITEM)
        if fields := self._receipt_in(text, language.lower(), number + 1):
            for node in fields:
                self._add(node, rank, holds=False)
        else:
            self._add(Node("code", number + 1, text=text), rank, holds=False)

    def _receipt_in(self, text: str, language: str, number: int) -> list[Node]:
        """The fields of a fenced block that is itself a receipt."""
        if "```" in text or "~~~" in text:
            return []
        try:
            fields = self._fields_in(text, language, number)
        except DuplicateKey:
            # A sample of settings often gives a key twice, to show it before and after.
            if self._name_a_receipt(re.findall(_KEY, text)):
                raise
            return []
        inner = fields[0].children if len(fields) == 1 else fields
        return fields if self._name_a_receipt([node.label for node in inner if node.label]) else []

    def _fields_in(self, text: str, language: str, number: int) -> list[Node]:
        if text.lstrip().startswith("{") and language in ("", "json", "receipt"):
            return embedded_fields(text, "json", self.budget, number)
        if language in ("yaml", "yml"):
            return embedded_fields(text, "yaml", self.budget, number)
        if language in ("", "text", "txt", "receipt", "handoff", "md", "markdown") and _may_hold_labels(text):
            return text_outline(text, self.vocabulary, self.budget, number).children
        return []

    def _name_a_receipt(self, labels: list[str]) -> bool:
        known = {meaning.field for meaning in map(self.vocabulary.exact, labels) if meaning}
        has_enough = len(known) >= 3 or (len(known) == 2 and "metadata" in labels)
        return has_enough and not known.isdisjoint(("task", "task_id", "summary", "trace_id", "status"))

    def _heading(self, line: str, level: int, number: int) -> None:
        label, text = split_label(line, self.vocabulary)
        if not label:
            label, text = text, ""
        self._add(Node("heading", number, label, text, level=level), level * 10)

    def _underline(self, line: str) -> int:
        below = self._peek().strip()
        if len(below) < 3 or below[0] not in _RULE_SIGNS or len(line) > 100:
            return 0
        if not below.strip("=═"):
            return 1
        is_title = not below.strip("-─") and ":" not in line[:-1] and not line.endswith(".")
        return 2 if is_title and (abs(len(below) - len(line)) < 3 or self.vocabulary.meaning(line)) else 0

    def _comment(self, line: str, number: int) -> None:
        """A comment is kept, and a field in it is still read; it is never another field's value."""
        lines = [line[4:]]
        while "-->" not in lines[-1] and self.index < len(self.lines):
            lines.append(self.lines[self.index].replace("<!--", ""))
            self.index += 1
        lines[-1], _, after = lines[-1].partition("-->")
        inside = "\n".join(lines).replace("<!--", "").replace("```", "").replace("~~~", "")
        children = text_outline(inside, self.vocabulary, self.budget, number).children
        self.budget.spend(1, number)
        self.open[-1][1].children.append(Node("heading", number, "HTML comment", children=children, level=7))
        if after.strip():
            self._prose(after.strip(), 0, number + len(lines) - 1)

    def _tag(self, name: str, rest: str, number: int, *, closing: bool) -> None:
        text, ends, after = rest.partition(f"</{name}>")
        if name.lower() in _HTML:
            text, after = "", f"{text} {after}"
        elif closing:
            self._close(_TAG_RANK if any(node.label == name for _, node in self.open) else _BODY_RANK)
            after = rest
        elif name == "summary" and ends and "<details" in self.lines[max(0, number - self.first_line - 1)]:
            self._add(Node("prose", number, re.sub("</?[a-z]+>", "", text)), _rank(0, _LABEL))
        else:
            self._add(Node("heading", number, name, text.strip(), level=7), _TAG_RANK)
            if ends:
                self._close(_TAG_RANK)
        if after.strip():
            self._prose(after.strip(), 0, number)

    def _table(self, line: str, indent: int, number: int) -> None:
        rows = [(number, line)]
        while "|" in self._peek() or (not self._peek() and self._next_filled()[1].startswith("|")):
            if text := self.indented[self.index][1]:
                rows.append((self.first_line + self.index, text))
                self.index += 1
            else:
                self._skip_blank_lines()
        for node in table_rows(rows, self.vocabulary, self.budget):
            self._add(node, _rank(indent, _ITEM), holds=False)

    def _skip_blank_lines(self) -> None:
        while self.index < len(self.lines) and not self.indented[self.index][1]:
            self.index += 1

    def _item(self, line: str, bullet: tuple[str | None, str | None], indent: int, number: int) -> None:
        """`bullet` is its number and the mark in its check box."""
        counter, mark = bullet
        label, text = self._split(line)
        if not (mark or (label and text)):
            next_indent, following = self._next_filled()
            if following and (counter or next_indent > indent) and self.vocabulary.is_label(label or text):
                if counter and not following[0].isdigit():
                    self._add(Node("prose", number, label or text), _rank(indent, _LABEL))
                    return
                if next_indent > indent:
                    label, text = label or text, ""
        node = Node("item", number, label, text, [], mark in "xX✓" if mark else None)
        if text and self._continues(line, indent):
            self._join_wrapped_lines(node, indent)
        self._add(node, _rank(indent, _ITEM))

    def _prose(self, line: str, indent: int, number: int) -> None:
        label, text = self._split(line)
        if not label and self._stands_as_label(text, indent):
            label, text = text, ""
        if label and not text:
            self._add(Node("prose", number, label), _rank(indent, _LABEL))
            return
        rank, owner = self.open[-1][0], self._open_label(indent)
        ends_list = (
            owner and not label and rank >= _rank(indent, _ITEM) and not self._follows_directly(number)
        )
        if ends_list or (label and self._ends_label(label, owner)):
            self._close(_rank(indent, _LABEL))
        node = Node("prose", number, label, text, [])
        if text and self._continues(line, indent):
            self._join_wrapped_lines(node, indent)
        self._add(node, _rank(indent, _LINE), holds=bool(label))

    def _stands_as_label(self, text: str, indent: int) -> bool:
        """A label without its colon, unless it is the value of the label above."""
        if indent or len(text) > 40 or text.endswith((".", "。")) or not self._next_filled()[1]:
            return False
        above = self.open[-1][1]
        awaits_value = above.label and not above.text and not above.children and above.level != 1
        if awaits_value and self.vocabulary.is_label(above.label):
            return False
        if self.vocabulary.is_label(text):
            return True
        is_short = len(text.split()) <= 5 and text[:1].isupper() and text[-1].isalpha()
        over_list = _BULLET.match(self._next_filled()[1]) is not None
        return is_short and (over_list or (text.isupper() and bool(self.vocabulary.meaning(text))))

    def _open_label(self, indent: int) -> Node | None:
        wanted = _rank(indent, _LABEL)
        for rank, node in self.open:
            if rank == wanted:
                return node
        return None

    def _ends_label(self, label: str, owner: Node | None) -> bool:
        """Whether `label: text` stands beside the open label at its indent, and not under it."""
        if not owner:
            return False
        meaning, above = self.vocabulary.exact(label), self.vocabulary.meaning(owner.label)
        if meaning:
            return not (above and above.field == meaning.field == "evidence")
        return any(child.kind == "item" for child in owner.children[-1:])

    def _follows_directly(self, number: int) -> bool:
        return bool(self.lines[number - self.first_line - 1])

    def _join_wrapped_lines(self, node: Node, indent: int) -> None:
        """Join the lines that only continue this one."""
        pieces, line = [node.text], ""
        while len(pieces) == 1 or self._continues(line, indent):
            line = self.indented[self.index][1]
            pieces.append(without_emphasis(line))
            self.index += 1
        node.text = " ".join(pieces)
        node.breaks = tuple(accumulate(len(piece) + 1 for piece in pieces[:-1]))

    def _continues(self, previous: str, indent: int) -> bool:
        next_indent, line = self.indented[self.index]
        if not line or line.startswith(("- ", "#", "|", "<", "```", "~~~", "**", "---", "===")):
            return False
        if next_indent <= indent and (len(previous) <= 55 or previous.endswith((".", "?", "!", "。"))):
            return False
        if _BULLET.match(line) or _BOX.match(line) or unicodedata.category(line[0]) == "So":
            return False
        return not (self._split(line)[0] or self.vocabulary.is_label(line))


def _may_hold_labels(block: str) -> bool:
    """A receipt has three labels at least. Trees, logs and commands are spared being outlined."""
    return len(_LABEL_LINE.findall(block)) >= 2


def _rank(indent: int, role: int) -> int:
    return _BODY_RANK + indent * 3 + role


def _unquoted(line: str) -> str:
    quote = ">" in line[:4] and _QUOTE.match(line)
    return line[quote.end() :] if quote else line


def _indented(line: str) -> tuple[int, str]:
    line = _unquoted(line)
    text = line.lstrip()
    return len(line[: len(line) - len(text)].expandtabs(4)), text


def _closes(fence: str, text: str) -> bool:
    return text.startswith(fence) and not text.strip(fence[0])
