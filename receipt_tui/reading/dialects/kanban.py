"""A kanban completion, alone or wrapped in its board's task."""

from receipt_tui.reading.dialects.dialect import Dialect, Labels, shown_only
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.labels.vocabulary import Vocabulary, child, child_text
from receipt_tui.reading.phrases.statuses import progress_of
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Fact, Item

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
        if _was_unblocked(child(Node("map", 0, children=nodes), "task"), runs):
            past = ("comments", "events", "latest_summary")
            return [
                shown_only(node) if node.label in past else node for node in nodes if node is not runs
            ], runs.children
        # Comments and events tell of the past, so they are shown and not read.
        kept = [
            shown_only(node) if node.label in ("comments", "events") else node
            for node in nodes
            if node is not runs
        ]
        for newest in runs.children[-1:]:
            kept += [node for node in newest.children if node.label in _RUN_FIELDS]
            kept.append(
                shown_only(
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
        if "risks" in draft.values:
            draft.add("facts", Fact(kind="hint", **draft.values["risks"][0].model_dump()))
        if runs and _was_unblocked(labels.get("task"), runs):
            # Whoever unblocked it has seen what it is about to do.
            draft.values["facts"] = [fact for fact in draft.values.get("facts", ()) if fact.mood != "planned"]
            draft.progress.append("unfinished")
            return
        for newest in runs.children[-1:] if runs else ():
            meant = progress_of(child_text(newest, "outcome") or "")
            draft.progress += meant
            # A worker that blocks its task gives the reason as its run's summary.
            reason = child(newest, "summary")
            if "blocked" in meant and "blockers" not in draft.values and reason and reason.text:
                draft.add("blockers", Item(text=reason.text, line=reason.line))


def _was_unblocked(task: Node | None, runs: Node) -> bool:
    """The last run ended blocked, and someone has since put the task back to work."""
    status, outcome = child_text(task, "status"), runs.children and child_text(runs.children[-1], "outcome")
    return outcome == "blocked" and status in ("ready", "todo", "running")
