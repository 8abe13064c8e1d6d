"""Which dialect an outline is in, and the dialects that need only the vocabulary."""

from receipt_tui.reading.dialects.credential import Credential
from receipt_tui.reading.dialects.dialect import Dialect, Labels
from receipt_tui.reading.dialects.handoff_card import Card
from receipt_tui.reading.dialects.handoff_note import HandoffNote
from receipt_tui.reading.dialects.kanban import Kanban
from receipt_tui.reading.labels.vocabulary import Vocabulary, child_text, key_of
from receipt_tui.reading.syntax.logs import is_entry
from receipt_tui.reading.syntax.outline import Node

_LOG_KEYS = {key_of(label) for label in ("entries", "handoffs", "sessions", "receipts", "reports")}


class RunReceipt(Dialect):
    name = "run"

    def detects(self, labels: Labels) -> bool:
        return bool(labels.get("receipt_version")) or labels.count("run_id", "actions", "outcome") == 3


class FourFields(Dialect):
    name = "four-fields"

    def detects(self, labels: Labels) -> bool:
        return _has_four_fields(labels) and bool(labels.get("uncertainty") or not labels.get("status"))


class Labelled(Dialect):
    name = "labelled"

    def detects(self, labels: Labels) -> bool:
        own_labels = labels.count(
            *("handoff time", "kanban handle", "approval boundary", "next safe action", "next unsafe action"),
            *("before action", "after action"),
        )
        shared = labels.count(
            "task", "owner", "status", "artifact", "workspace", "commit", "validation", "blocker"
        )
        return own_labels * 2 + shared >= 5 and not _has_four_fields(labels)


class FreeForm(Dialect):
    name = "general"

    def detects(self, labels: Labels) -> bool:
        return True

    def current_and_earlier(self, nodes: list[Node], vocabulary: Vocabulary) -> tuple[list[Node], list[Node]]:
        """For a log that is wrapped in a key such as `entries`: its newest entry, and that task's earlier ones."""
        if not (log := wrapped_log(nodes, vocabulary)):
            return nodes, []
        return [node for node in nodes if node is not log] + log.children[-1].children, log.children[:-1]


_DIALECTS = (
    RunReceipt(),
    Card(),
    Credential(),
    HandoffNote(),
    Kanban(),
    FourFields(),
    Labelled(),
    FreeForm(),
)


def dialect_of(labels: Labels) -> Dialect:
    return next(dialect for dialect in _DIALECTS if dialect.detects(labels))


def wrapped_log(nodes: list[Node], vocabulary: Vocabulary) -> Node | None:
    """The list under a key such as `entries`, if it holds the entries of one task."""
    log = next((node for node in nodes if node.kind == "list" and key_of(node.label) in _LOG_KEYS), None)
    if not log or not all(is_entry(entry, vocabulary) for entry in log.children):
        return None
    tasks = {child_text(entry, "task_id") or child_text(entry, "task") for entry in log.children}
    return log if len(tasks) == 1 else None


def _has_four_fields(labels: Labels) -> bool:
    return labels.count("outcome", "evidence", "uncertainty", "next action") >= 3 and bool(
        labels.get("outcome")
    )
