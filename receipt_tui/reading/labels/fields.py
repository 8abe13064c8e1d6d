"""Sorts an outline's nodes into fields, and keeps what no field stands for."""

from dataclasses import dataclass, field
from typing import NamedTuple

from receipt_tui.reading.labels.vocabulary import Meaning, Vocabulary, detail_keys, key_of
from receipt_tui.reading.phrases.clauses import parse
from receipt_tui.reading.phrases.results import result_of
from receipt_tui.reading.phrases.wording import is_nothing, is_settled, truth
from receipt_tui.reading.syntax.outline import Node

# Read wherever they stand, even inside another field.
_URGENT = frozenset(
    {"blockers", "publish_blockers", "open_questions", "next_actions", "unsafe_actions", "rollback"}
    | {"intended", "performed", "not_done", "claimed_approvals"}
)
_CHECKS = frozenset({"evidence", "failed_checks", "skipped_checks"})
# Read from a `Label: text` line that follows another field's heading.
_OWN_LINES = _CHECKS | {"commit", "branch", "workspace", "declared_risk", "task_id", "boundaries", "changed"}
# What stands under these is sorted like the rest of the file.
_CONTAINERS = frozenset(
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
    | {"priority", "due", "pushed", "confirmation", "owner", "scope", "artifacts"}
)
# Their children are their own details, whatever those are called.
_CLOSED = frozenset({"intended", "performed", "actions", "aside"})
# Under a heading for two fields, such as "Risks and blockers", the senses that show where an item belongs.
_SIGNS = {
    "open_questions": {"decision", "answer", "doubt", "undecided"},
    "blockers": {"blocked", "blocker", "awaited", "unable", "needed", "until", "fail"},
    "rollback": {"undo", "reversal"},
    "risks": {"if", "risk"},
}
_SHARED = frozenset({*_SIGNS, "next_actions", "boundaries"})
_ITEM = "item"
"""Stands in for a field while inside one of several things that each have their own status, title and so on."""


class FieldNode(NamedTuple):
    node: Node
    depth: int
    rank: int
    exact: bool = True


@dataclass
class Fields:
    found: dict[str, list[FieldNode]] = field(default_factory=dict)
    rest: list[Node] = field(default_factory=list)
    work_items: list[tuple[Node, Node]] = field(default_factory=list)
    """Nested items, each with the status of its own."""
    possible_blockers: list[Node] = field(default_factory=list)
    named: dict[int, str] = field(default_factory=dict)
    """The field of each node of the outline that names one, by the node's id."""

    def nodes(self, name: str) -> list[Node]:
        return [entry.node for entry in self.found[name]] if name in self.found else []

    def ranked(self, name: str) -> list[FieldNode]:
        """The outermost first, then the surest spelling."""
        entries = self.found.get(name, [])
        return sorted(entries, key=lambda entry: entry[1:3]) if len(entries) > 1 else entries


def sort_fields(
    nodes: list[Node], preamble: list[Node], titles: list[Node], vocabulary: Vocabulary
) -> Fields:
    """`titles` are the headings that name the receipt: "Fix input validation" is no list of checks."""
    sorter = _Sorter(vocabulary, titles)
    # Counted as two levels down, a preamble's values rank below those under an entry's heading.
    sorter.fields.rest = sorter.sort(nodes, 0, None) + sorter.sort(preamble, 2, None)
    return sorter.fields


class _Sorter:
    def __init__(self, vocabulary: Vocabulary, titles: list[Node]) -> None:
        self.vocabulary = vocabulary
        self.titles = {id(node) for node in titles}
        self.fields = Fields()

    def sort(self, nodes: list[Node], depth: int, within: str | None) -> list[Node]:
        """Take the fields out of `nodes`, and return what is left."""
        left = []
        statuses = self._own_statuses(nodes) if within in (None, _ITEM) else {}
        for index, node in enumerate(nodes):
            meaning = self._meaning(node, within) if node.label and node.kind != "code" else None
            if meaning and meaning.field != "plain":
                self._take(node, meaning, depth)
                continue
            if statuses and index in statuses:
                self.fields.work_items.append((node, statuses[index]))
            if not node.children or node.kind == "row":
                left.append(node)
                continue
            is_item = not meaning and (index in statuses or node.is_record or node.kind == "item")
            children = self.sort(node.children, depth + 1, within or (_ITEM if is_item else None))
            if children or node.text or (is_item and node.label):
                left.append(node.with_children(children))
        return left

    def _take(self, node: Node, meaning: Meaning, depth: int) -> None:
        name = self.fields.named[id(node)] = meaning.field
        entries = self.fields.found.setdefault(name, [])
        position = len(entries)
        if node.label == "HTML comment":
            node = node.with_children(self.sort(node.children, depth + 1, _ITEM))
        elif node.children and name not in _CLOSED and not (name == "owner" and node.kind == "map"):
            node = node.with_children(
                self.sort(node.children, depth + 1, None if name in _CONTAINERS else name)
            )
        if not meaning.exact and name in _SHARED:
            node = self._share_out(node, name, depth)
        entries.insert(position, FieldNode(node, depth, meaning.rank, meaning.exact))

    def _share_out(self, node: Node, name: str, depth: int) -> Node:
        """Give each item under a label for two fields to the one that it reads like; return those for `name`."""
        named = [each for each in self.vocabulary.fields_joined_in(node.label) if each in _SHARED]
        if name not in named or len(named) < 2:
            return node
        own = [Node("item", node.line, text=node.text)] if node.text else []
        shares: dict[str, list[Node]] = {each: [] for each in named}
        unsigned = ("rollback", "risks") if "next_actions" in named else ("rollback",)
        usual = next((each for each in named if each not in unsigned), name)
        for child in own + node.children:
            said = child.inline()
            senses = parse(said).senses | ({"undecided"} if "?" in said or "？" in said else set())
            signed = (each for each, signs in _SIGNS.items() if each in named and signs & senses)
            shares[next(signed, usual)].append(child)
        if (
            "blockers" in named
            and not shares["blockers"]
            and not all(map(_is_empty, shares.get("risks", ())))
        ):
            doubt = f"'{node.label}' may hold a blocker: list blockers under a label of their own"
            self.fields.possible_blockers.append(Node("string", node.line, text=doubt))
        for other, children in shares.items():
            if other != name:
                entry = FieldNode(Node("list", node.line, node.label, children=children), depth, 0)
                self.fields.found.setdefault(other, []).append(entry)
        return Node("list", node.line, node.label, children=shares[name])

    def _meaning(self, node: Node, within: str | None) -> Meaning | None:
        is_detail = within not in (None, _ITEM) and node.text and node.kind not in ("heading", "prose")
        meaning = (self.vocabulary.exact if is_detail else self.vocabulary.meaning)(node.label)
        if not meaning or not (meaning.exact or self._may_be_loosely_named(node, meaning, within)):
            return None
        # "Questions?" over a footer invites them, and asks none.
        if node.label.endswith("?") and meaning.field == "open_questions" and len(node.label.split()) <= 3:
            return None
        if meaning.field in ("blockers", "open_questions") and "(" in node.label and is_settled(node.label):
            return Meaning("aside", 0)
        # `log: run.log` cites a file; a section called "Log" tells what happened.
        if (
            node.children
            and key_of(node.label) == "log"
            and (node.kind == "heading" or node.children[0].children)
        ):
            return None
        return meaning if within is None or _leaves(node, meaning, within) else None

    def _may_be_loosely_named(self, node: Node, meaning: Meaning, within: str | None) -> bool:
        """A starred spelling fits a heading or a key. In a sentence or a title it is only a word."""
        if id(node) in self.titles:
            return False
        if node.kind == "heading":
            return True
        words = len(node.label.split())
        if within not in (None, _ITEM):
            return words <= 4 and (not node.text or (node.kind == "prose" and meaning.field in _URGENT))
        return words <= 8 if not node.text else words <= 4 and len(node.label) <= 40 and "`" not in node.label

    def _own_statuses(self, nodes: list[Node]) -> dict[int, Node]:
        """The status of each node that is one of several things with a status, or an item in a list."""
        statuses = {}
        for index, node in enumerate(nodes):
            if node.children and id(node) not in self.titles and not self.vocabulary.meaning(node.label):
                for child in node.children:
                    meaning = self.vocabulary.exact(child.label) if child.label and child.text else None
                    if meaning and meaning.field == "status":
                        statuses[index] = child
        return {
            index: status for index, status in statuses.items() if len(statuses) > 1 or nodes[index].is_record
        }


def _is_empty(node: Node) -> bool:
    return is_nothing(node.inline())


def _leaves(node: Node, meaning: Meaning, within: str) -> bool:
    """Whether a field that stands inside another is one in its own right, and not a detail of that other."""
    name = meaning.field
    if name == within or (key_of(node.label) in detail_keys("blocking") and truth(node.text) is not None):
        return False
    if name == "aside":
        return bool(node.children)
    if node.kind == "heading":
        return name in _URGENT or (meaning.exact and (within != _ITEM or name not in _CONTAINERS))
    if within == "claimed_approvals":
        is_status = key_of(node.label) == key_of("status") and node.kind == "prose"
        return name in _URGENT or name in _CHECKS or name in ("declared_risk", "risks") or is_status
    if within == "changed" and node.kind == "item":
        return name == "blockers"
    if within == "evidence" and name != "blockers" and result_of(node.text) in ("pass", "fail"):
        return False
    if within in (_ITEM, "review_notes"):
        return name in _URGENT or name in _CHECKS
    return name in _URGENT or (
        node.kind == "prose"
        and bool(node.text)
        and meaning.exact
        and name in _OWN_LINES
        and within != "next_actions"
    )
