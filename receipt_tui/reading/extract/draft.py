"""A receipt while it is being read."""

from typing import Any

from receipt_tui.reading.labels.fields import Fields
from receipt_tui.reading.phrases.wording import is_placeholder
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.dialect_traits import TRAITS, DialectName
from receipt_tui.receipt.receipt import Item, Progress, Receipt, Sourced

_RECEIPT_FIELDS = frozenset(Receipt.model_fields) - {"id", "title", "task_id"}


class Draft:
    def __init__(self, fields: Fields, dialect: DialectName, with_sections: bool) -> None:
        self.fields = fields
        self.dialect = dialect
        self.with_sections = with_sections
        self.traits = TRAITS[dialect]
        self.conflicts: list[Item] = []
        self.progress: list[Progress] = []
        self.lines = {
            name: found[0].node.line for name, found in fields.found.items() if name in _RECEIPT_FIELDS
        }
        self.values: dict[str, Any] = {}
        self.unused: list[Node] = []
        """What a field holds and no value shows. It goes to `sections`, so that nothing is hidden."""

    def set(self, name: str, value: object, line: int) -> None:
        self.values[name], self.lines[name] = value, line

    def add(self, name: str, item: Sourced) -> None:
        self.values.setdefault(name, []).append(item)
        if item.line:
            self.lines.setdefault(name, item.line)

    def single(self, name: str, *, whole: bool = False) -> Node | None:
        """The outermost one that has a value: its first line or, with `whole`, all its text."""
        chosen = None
        for entry in self.fields.ranked(name):
            node = entry.node
            value, left = value_of(node, whole=whole)
            if chosen or not value or is_placeholder(value):
                self.unused.append(node)
                continue
            chosen = Node("string", node.line, node.label, value)
            if left:
                self.unused.append(Node(node.kind, left[0].line, node.label, children=left, level=node.level))
        return chosen

    def finish(self) -> Receipt:
        progress = list(dict.fromkeys(self.progress))
        return Receipt(
            dialect=self.dialect, conflicts=self.conflicts, progress=progress, lines=self.lines, **self.values
        )


def value_of(node: Node, *, whole: bool = False) -> tuple[str, list[Node]]:
    """The value that stands after a label or below it, and the children that aren't part of it."""
    if not node.children or node.kind == "map":
        return node.text.strip(), node.children
    if whole and node.level != 1:
        return node.body(), []
    first = node.children[0]
    if node.text or first.kind in ("heading", "row") or (first.kind == "code" and "\n" in first.text):
        return node.text.strip(), node.children
    if node.kind == "list" and len(node.inline()) < 100:
        return ", ".join(child.inline() for child in node.children), []
    return first.inline(), node.children[1:]
