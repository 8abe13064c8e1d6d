"""Recognises each dialect, and adds what its structure says beyond the vocabulary."""

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.items import members
from receipt_tui.reading.labels.vocabulary import Vocabulary, child, child_text, detail, key_of
from receipt_tui.reading.phrases.statuses import progress_of
from receipt_tui.reading.phrases.times import sure_time
from receipt_tui.reading.syntax.logs import is_entry
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Dialect, Item, Note, NoteItem, Section

CARD_KEYS = (
    *("task", "claimed_result", "risk_tier", "risk_reason", "evidence"),
    *("changed", "rollback", "open_items", "approved_by"),
)
_RUN_FIELDS = ("summary", "metadata", "ended_at")
_LOG_KEYS = {key_of(label) for label in ("entries", "handoffs", "sessions", "receipts", "reports")}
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
    return "labelled" if own_labels * 2 + shared >= 5 else "general"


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


def _shown_only(node: Node) -> Node:
    return Node("code", node.line, node.label, node.body())


def listed_entries_outline(nodes: list[Node], vocabulary: Vocabulary) -> tuple[list[Node], list[Node]]:
    """For a log that is wrapped in a key such as `entries`: its newest entry, and that task's earlier ones."""
    log = next((node for node in nodes if node.kind == "list" and key_of(node.label) in _LOG_KEYS), None)
    if not log or not log.children or not all(is_entry(entry, vocabulary) for entry in log.children):
        return nodes, []
    if len({child_text(entry, "task_id") or child_text(entry, "task") for entry in log.children}) > 1:
        return nodes, []
    return [node for node in nodes if node is not log] + log.children[-1].children, log.children[:-1]


def add_structure(draft: Draft, labels: Labels) -> None:
    match draft.dialect:
        case "card":
            _add_card(draft, labels)
        case "note":
            _add_note(draft, labels)
        case "credential":
            _add_credential(draft, labels)
        case "kanban":
            _add_last_run(draft, labels)


def _add_card(draft: Draft, labels: Labels) -> None:
    for key in CARD_KEYS:
        if node := labels.get(key):
            draft.lines[key] = node.line
    # The card's checker reports a blank task or result, so nothing else may stand in for them.
    for name, key in (("title", "task"), ("summary", "claimed_result")):
        node = labels.get(key)
        said = node.body() if node else ""
        if node and said and (said == draft.values.get(name) or node.kind == "map"):
            draft.lines.setdefault(name, node.line)
            continue
        line = draft.lines.pop(name, None)
        if line and not (node and node.line == line):
            draft.add("sections", Section(label=name.title(), text=draft.values.get(name) or "", line=line))
        if node and said:
            draft.set(name, " ".join(said.split()) if name == "title" else said, node.line)
    if "summary" not in draft.lines:
        draft.values["summary"] = None


def _add_last_run(draft: Draft, labels: Labels) -> None:
    runs = labels.get("runs")
    for newest in runs.children[-1:] if runs else ():
        meant = progress_of(child_text(newest, "outcome") or "")
        draft.progress += meant
        # A worker that blocks its task gives the reason as its run's summary.
        reason = child(newest, "summary")
        if "blocked" in meant and "blockers" not in draft.values and reason and reason.text:
            draft.add("blockers", Item(text=reason.text, line=reason.line))


def _add_note(draft: Draft, labels: Labels) -> None:
    nodes = {slot: node for slot in (*_NOTE_SLOTS, "answered") if (node := labels.get(slot))}
    step = (labels.text("step") or "").removesuffix(".0")
    note = Note(
        step=int(step) if step.isdecimal() and len(step) < 10 else None,
        sender=labels.text("from"),
        recipient=labels.text("to"),
        release_pin=labels.text("release_pin"),
        **{slot: _note_items(node) for slot, node in nodes.items()},
    )
    draft.values["note"] = note
    draft.lines.update({slot: node.line for slot, node in nodes.items()})
    for name, items in (("open_questions", note.open_questions), ("boundaries", note.constraints)):
        if len(items or ()) == len(draft.values.get(name, ())):
            draft.values[name] = [Item(text=item.text, line=item.line) for item in items or ()]
    if note.sources and len(note.sources) == len(draft.values.get("attachments", ())):
        draft.values["attachments"] = [
            Item(text=item.value or item.text, line=item.line) for item in note.sources
        ]
    placed = [*nodes.values(), labels.get("to"), labels.get("release_pin")]
    placed += [labels.get("step")] if note.step is not None else []
    shown = {(node.label, node.line) for node in placed if node}
    sections = draft.values.get("sections", ())
    draft.values["sections"] = [each for each in sections if (each.label, each.line) not in shown]
    trace = labels.get("trace_id")
    if trace and trace.text and not labels.count("title", "task"):
        route = " → ".join(filter(None, (note.sender, note.recipient)))
        draft.set("title", f"{trace.text}: {route}" if route else trace.text, trace.line)


def _note_items(slot: Node) -> list[NoteItem]:
    return [_note_item(node, keyed=slot.kind == "map") for node in members(slot, literal=True)]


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


def _add_credential(draft: Draft, labels: Labels) -> None:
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
        draft.add("performed", performed)
        if level := child(action, "risk_level"):
            draft.set("declared_risk", level.text, level.line)
        if "goal" not in draft.fields.found:
            draft.set("title", kind, action.line)
    if grant := child(subject, "authorization"):
        approval = ClaimedApproval(
            line=grant.line,
            text=grant.inline(),
            by=child_text(child(subject, "principal"), "id"),
            at=sure_time(child_text(grant, "granted_at")),
            expires_at=sure_time(child_text(grant, "expires_at")),
            action=child_text(grant, "scopes"),
        )
        draft.add("claimed_approvals", approval)
