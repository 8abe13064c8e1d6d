"""Recognises each dialect, and adds what its structure says beyond the vocabulary."""

from typing import Any

from receipt_tui.core.receipt import Action, Approval, Dialect, Note, NoteItem
from receipt_tui.formats.fields import Fields
from receipt_tui.formats.items import members
from receipt_tui.formats.outline import Node
from receipt_tui.formats.times import sure_time
from receipt_tui.formats.vocabulary import child, child_text, detail, key_of

CARD_KEYS = (
    *("task", "claimed_result", "risk_tier", "risk_reason", "evidence"),
    *("changed", "rollback", "open_items", "approved_by"),
)
_NOTE_SLOTS = ("facts", "constraints", "open_questions", "sources")


class Labels:
    """The first node for each label, near the top of the outline."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes: dict[str, Node] = {}
        for _ in range(3):
            for node in nodes:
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


def dialect_of(labels: Labels) -> Dialect:
    own_card_keys = labels.count("claimed_result", "risk_tier", "risk_reason", "open_items", "approved_by")
    if labels.get("receipt_version") or labels.count("run_id", "actions", "outcome") == 3:
        return "run"
    if labels.get("claimed_result") or (own_card_keys >= 2 and labels.count(*CARD_KEYS) >= 6):
        return "card"
    if labels.get("credentialSubject"):
        return "credential"
    slots = labels.count(*_NOTE_SLOTS)
    in_chain = labels.get("trace_id") and (slots or labels.count("step", "from", "to", "release_pin") >= 2)
    if in_chain or (labels.get("facts") and slots >= 3):
        return "note"
    metadata = labels.get("metadata")
    if labels.count("task", "runs") == 2 or (
        labels.get("summary") and metadata and _is_kanban_metadata(metadata)
    ):
        return "kanban"
    if labels.count("outcome", "evidence", "uncertainty", "next action") >= 3 and labels.get("outcome"):
        return "four-fields" if labels.get("uncertainty") or not labels.get("status") else "general"
    own_labels = labels.count(
        *("handoff time", "kanban handle", "approval boundary", "next safe action", "next unsafe action"),
        *("before action", "after action"),
    )
    shared = labels.count(
        "task", "owner", "status", "artifact", "workspace", "commit", "validation", "blocker"
    )
    return "labelled" if own_labels * 2 + shared >= 5 and labels.count("task", "status") else "general"


def _is_kanban_metadata(metadata: Node) -> bool:
    keys = (
        "changed_files",
        "internal_links",
        "validation",
        "publish_blockers",
        "verification",
        "blocked_reason",
    )
    return any(child(metadata, key) for key in (*keys, "residual_risk"))


def board_outline(nodes: list[Node]) -> tuple[list[Node], list[Node]]:
    """A board's task as its newest run left it, and the earlier runs."""
    runs = next((node for node in nodes if node.label == "runs" and node.children), None)
    if not runs:
        return nodes, []
    *earlier, newest = runs.children
    kept = []
    for node in nodes:
        is_talk = node.label in ("comments", "events")
        if node is not runs:
            kept.append(Node("string", node.line, node.label, node.body()) if is_talk else node)
    for node in newest.children:
        if node.label in ("summary", "metadata", "ended_at"):
            kept.append(node)
        elif node.text:
            kept.append(Node("string", node.line, f"last run's {node.label} was", node.text))
    if outcome := child(newest, "outcome"):
        kept.append(Node("string", outcome.line, "run outcome", outcome.text))
    return kept, earlier


def add_card(values: dict[str, Any], labels: Labels) -> None:
    for key in CARD_KEYS:
        if node := labels.get(key):
            values["lines"][key] = node.line
    # The card's checker reports a blank task or result, so nothing else may stand in for them.
    values["title"] = " ".join((labels.text("task") or "").split())
    if not labels.text("claimed_result"):
        values["summary"] = None


def add_note(values: dict[str, Any], labels: Labels) -> None:
    slots = {slot: _note_items(node) for slot in (*_NOTE_SLOTS, "answered") if (node := labels.get(slot))}
    step = labels.text("step") or ""
    values["note"] = note = Note(
        step=int(step) if step.isdecimal() and len(step) < 10 else None,
        sender=labels.text("from"),
        recipient=labels.text("to"),
        release_pin=labels.text("release_pin"),
        **slots,
    )
    shown = {
        key_of(label) for label in (*slots, "to", "release_pin", *(["step"] if note.step is not None else []))
    }
    values["sections"] = [section for section in values["sections"] if key_of(section.label) not in shown]
    values["lines"].update({slot: node.line for slot in slots if (node := labels.get(slot))})
    for name, items in (("open_questions", note.open_questions), ("boundaries", note.constraints)):
        said = {item.line: item.text for item in items or ()}
        if len(said) == len(items or ()):
            for item in values.get(name, []):
                item.text = said.get(item.line, item.text)


def note_title(labels: Labels) -> str:
    route = " → ".join(filter(None, (labels.text("from"), labels.text("to"))))
    return ": ".join(filter(None, (labels.text("trace_id"), route)))


def _note_items(slot: Node) -> list[NoteItem]:
    return [_note_item(node, keyed=slot.kind == "map") for node in members(slot)]


def _note_item(node: Node, *, keyed: bool) -> NoteItem:
    if node.kind == "item" and key_of(node.label) in ("id", "text") and node.children:
        node = Node("map", node.line, children=[node.with_children([]), *node.children])
    if node.kind not in ("map", "row"):
        if keyed and node.label:
            return NoteItem(line=node.line, id=node.label, text=node.label, value=node.unlabelled().inline())
        text, marker, source = node.inline().rpartition("(source: ")
        if marker and source.endswith(")"):
            return NoteItem(line=node.line, text=text.strip(), source=source[:-1].strip())
        return NoteItem(line=node.line, text=node.inline())
    name = child_text(node, "id") or node.label or None
    value = next(filter(None, (child_text(node, key) for key in ("value", "answer", "ref", "url"))), None)
    main = detail(node, "text")
    text = (main and main.unlabelled().inline()) or name or value or node.inline()
    return NoteItem(line=node.line, id=name, text=text, value=value, source=child_text(node, "source"))


def add_credential(values: dict[str, Any], labels: Labels, fields: Fields) -> None:
    """A signed Agent Receipt tells of one action that was performed. Its proof is not verified here."""
    subject = labels.get("credentialSubject")
    if action := child(subject, "action"):
        target = child(action, "target")
        kind = child_text(action, "type") or "an action"
        performed = Action(
            line=action.line,
            text=kind.replace(".", " "),
            tool=kind,
            destination=child_text(target, "system"),
            at=sure_time(child_text(action, "timestamp")),
            result=child_text(child(subject, "outcome"), "status"),
        )
        values["performed"], values["lines"]["performed"] = [performed], action.line
        values["declared_risk"] = child_text(action, "risk_level")
        if "goal" not in fields.found:
            values["title"] = kind
    if grant := child(subject, "authorization"):
        approval = Approval(
            line=grant.line,
            text=grant.inline(),
            by=child_text(child(subject, "principal"), "id"),
            at=sure_time(child_text(grant, "granted_at")),
            expires_at=sure_time(child_text(grant, "expires_at")),
            action=child_text(grant, "scopes"),
        )
        values.setdefault("claimed_approvals", []).append(approval)
        values["lines"]["claimed_approvals"] = grant.line
