"""What every dialect does: detect itself, read its own structure and say which fields it has."""

from abc import ABC, abstractmethod
from typing import ClassVar

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.labels.vocabulary import Vocabulary, is_wordy, key_of
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.dialect_traits import TRAITS, DialectName, Traits


class Labels:
    """The first node for each label, near the top of the outline."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes: dict[str, Node] = {}
        for _ in range(3):
            for node in nodes:
                if node.label and not is_wordy(node.label):
                    self._nodes.setdefault(key_of(node.label), node)
            wrappers = [
                node for node in nodes if node.kind == "heading" or (node.kind == "map" and len(nodes) <= 2)
            ]
            nodes = [each for node in wrappers for each in node.children]

    def get(self, label: str) -> Node | None:
        return self._nodes.get(key_of(label))

    def count(self, *labels: str) -> int:
        return sum([key_of(label) in self._nodes for label in labels])

    def text(self, label: str) -> str | None:
        node = self.get(label)
        return (node and node.unlabelled().inline()) or None


class Dialect(ABC):
    name: ClassVar[DialectName]

    @property
    def traits(self) -> Traits:
        return TRAITS[self.name]

    @abstractmethod
    def detects(self, labels: Labels) -> bool: ...

    def current_and_earlier(self, nodes: list[Node], vocabulary: Vocabulary) -> tuple[list[Node], list[Node]]:
        """The nodes to read, and the earlier entries that are only history."""
        return nodes, []

    def add_structure(self, draft: Draft, labels: Labels) -> None:
        """Add what its structure says beyond the vocabulary."""
        return


def shown_only(node: Node) -> Node:
    """As a block of text, which is shown under its label and not read."""
    return Node("code", node.line, node.label, node.body())
