"""Sorts an outline's nodes into fields, and keeps what no field stands for."""

from dataclasses import dataclass, field
from typing import NamedTuple

from receipt_tui.formats.outline import Node
from receipt_tui.formats.results import result_of
from receipt_tui.formats.vocabulary import Meaning, Vocabulary
from receipt_tui.formats.wording import is_settled

# Read wherever they stand, even inside another field.
_URGENT = frozenset(
    {"blockers", "publish_blockers", "open_questions", "next_actions", "unsafe_actions", "rollback"}
    | {"intended", "performed", "not_done", "claimed_approvals"}
)
# A receipt has one of each. What stands under them is sorted like the rest of the file.
SINGLE = frozenset(
    {
        "title",
        "task",
        "task_id",
        "id",
        "subject",
        "goal",
        "summary",
        "status",
        "review_needed",
        "handed_off_at",
    }
    | {
        "declared_risk",
        "risk_reason",
        "trace_id",
        "run_id",
        "policy_version",
        "workspace",
        "commit",
        "branch",
    }
    | {"pushed", "confirmation", "owner"}
)
# Their children are their own details, whatever those are called.
_CLOSED = frozenset({"owner", "intended", "performed", "actions"})
_OPEN = SINGLE | {"scope", "artifacts"}


class Entry(NamedTuple):
    node: Node
    depth: int
    rank: int


@dataclass
class Fields:
    found: dict[str, list[Entry]] = field(default_factory=dict)
    rest: list[Node] = field(default_factory=list)
    work_items: list[tuple[Node, Node]] = field(default_factory=list)
    """Nested items, each with the status of its own."""

    def nodes(self, name: str) -> list[Node]:
        return [entry.node for entry in self.found.get(name, ())]

    def ranked(self, name: str) -> list[Entry]:
        """The outermost first, then the surest spelling."""
        entries = self.found.get(name, [])
        return sorted(entries, key=lambda entry: entry[1:]) if len(entries) > 1 else entries


def sort_fields(nodes: list[Node], vocabulary: Vocabulary) -> Fields:
    sorter = _Sorter(vocabulary)
    sorter.fields.rest = sorter.sort(nodes, 0, None)
    return sorter.fields


class _Sorter:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.fields = Fields()

    def sort(self, nodes: list[Node], depth: int, within: str | None) -> list[Node]:
        """Take the fields out of `nodes`, and return what is left."""
        left = []
        statuses = self._own_statuses(nodes) if within is None else {}
        for index, node in enumerate(nodes):
            meaning = self._meaning(node, within) if node.label else None
            if meaning and meaning.field == "aside":
                self._set_aside(node, depth)
            elif meaning and meaning.field != "plain":
                self._take(node, meaning, depth)
            elif not node.children or node.kind == "row":
                left.append(node)
                if index in statuses:
                    self.fields.work_items.append((node, statuses[index]))
            else:
                if index in statuses:
                    self.fields.work_items.append((node, statuses[index]))
                is_item = within is None and (index in statuses or node.is_record)
                children = self.sort(node.children, depth + 1, "item" if is_item else within)
                if children or node.text or node.kind == "heading":
                    left.append(node.with_children(children))
        return left

    def _take(self, node: Node, meaning: Meaning, depth: int) -> None:
        name = meaning.field
        entries = self.fields.found.setdefault(name, [])
        position = len(entries)
        if node.children and name not in _CLOSED:
            node = node.with_children(self.sort(node.children, depth + 1, None if name in _OPEN else name))
        entries.insert(position, Entry(node, depth, meaning.rank))

    def _set_aside(self, node: Node, depth: int) -> None:
        if node.label == "HTML comment":
            node = node.with_children(self.sort(node.children, depth + 1, "item"))
        self.fields.found.setdefault("aside", []).append(Entry(node, depth, 0))

    def _meaning(self, node: Node, within: str | None) -> Meaning | None:
        meaning = self.vocabulary.meaning(node.label)
        if not meaning:
            return None
        if not meaning.exact and not _may_be_loosely_named(node, within):
            return None
        if meaning.field in ("blockers", "open_questions") and "(" in node.label and is_settled(node.label):
            return Meaning("aside", 0)
        if within is None or node.label == "HTML comment":
            return meaning
        if meaning.field == within:
            return meaning if meaning.exact and within in _URGENT else None
        if node.kind == "heading":
            return meaning if meaning.exact or meaning.field in _URGENT or meaning.field == "aside" else None
        if meaning.field == "aside":
            return meaning if node.children else None
        if within == "changed" and node.kind == "item":
            return meaning if meaning.field == "blockers" else None
        if within == "evidence" and meaning.field != "blockers" and result_of(node.text) in ("pass", "fail"):
            return None
        if within == "item" and meaning.field in ("evidence", "failed_checks"):
            return meaning
        return meaning if meaning.field in _URGENT else None

    def _own_statuses(self, nodes: list[Node]) -> dict[int, Node]:
        """The status of each node that is one of several things with a status, or an item in a list."""
        statuses = {}
        for index, node in enumerate(nodes):
            if node.children and not (node.label and self.vocabulary.meaning(node.label)):
                for child in node.children:
                    meaning = self.vocabulary.meaning(child.label)
                    if meaning and meaning.field == "status" and child.text:
                        statuses[index] = child
        return {
            index: status for index, status in statuses.items() if len(statuses) > 1 or nodes[index].is_record
        }


def _may_be_loosely_named(node: Node, within: str | None) -> bool:
    """A starred spelling fits a heading or a key. In a sentence or a title it is only a word."""
    if node.kind == "heading":
        return node.level != 1 or not any(child.kind == "heading" for child in node.children)
    if within is not None:
        return not node.text and len(node.label.split()) <= 4
    return not node.text or (len(node.label.split()) <= 4 and len(node.label) <= 40 and "`" not in node.label)
