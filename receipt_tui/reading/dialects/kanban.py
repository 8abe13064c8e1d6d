"""A kanban completion, alone or wrapped in its board's task."""

from receipt_tui.reading.dialects.dialect import Dialect, Labels
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.labels.vocabulary import Vocabulary, child, child_text
from receipt_tui.reading.phrases.statuses import progress_of
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Item

_RUN_FIELDS = ("summary", "metadata", "ended_at")
_METADATA_KEYS = (
    *("changed_files", "internal_links", "validation", "publish_blockers"),
    *("verification", "blocked_reason", "residual_risk"),
)


class Kanban(Dialect):
    name = "kanban"

    def detects(self, labels: Labels) -> bool:
        has_metadata = any(child(labels.get("metadata"), key) for key in _METADATA_KEYS)
        return labels.count("task", "runs") == 2 or (has_metadata and bool(labels.get("summary")))

    def current_and_earlier(self, nodes: list[Node], vocabulary: Vocabulary) -> tuple[list[Node], list[Node]]:
        """A board's task as its newest run left it, and the earlier runs."""
        runs = next((node for node in nodes if node.label == "runs"), None)
        if not runs:
            return nodes, []
        # Comments and events tell of the past, so they are shown and not read.
        kept = [
            _shown_only(node) if node.label in ("comments", "events") else node
            for node in nodes
            if node is not runs
        ]
        for newest in runs.children[-1:]:
            kept += [node for node in newest.children if node.label in _RUN_FIELDS]
            kept.append(
                _shown_only(
                    Node(
                        "map",
                        newest.line,
                        "last run",
                        children=[node for node in newest.children if node.label not in _RUN_FIELDS],
                    )
                )
            )
        return kept, runs.children[:-1]

    def add_structure(self, draft: Draft, labels: Labels) -> None:
        runs = labels.get("runs")
        for newest in runs.children[-1:] if runs else ():
            meant = progress_of(child_text(newest, "outcome") or "")
            draft.progress += meant
            # A worker that blocks its task gives the reason as its run's summary.
            reason = child(newest, "summary")
            if "blocked" in meant and "blockers" not in draft.values and reason and reason.text:
                draft.add("blockers", Item(text=reason.text, line=reason.line))


def _shown_only(node: Node) -> Node:
    return Node("code", node.line, node.label, node.body())
