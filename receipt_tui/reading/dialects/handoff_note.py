"""The handoff note: facts, constraints, questions and sources for the next agent."""

from receipt_tui.reading.dialects.dialect import Dialect, Labels
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.items import members
from receipt_tui.reading.labels.vocabulary import child_text, detail, key_of
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Item, Note, NoteItem

_NOTE_SLOTS = ("facts", "constraints", "open_questions", "sources")


class HandoffNote(Dialect):
    name = "note"

    def detects(self, labels: Labels) -> bool:
        slots = labels.count(*_NOTE_SLOTS)
        in_chain = labels.get("trace_id") and (
            slots or labels.count("step", "from", "to", "release_pin") >= 2
        )
        return bool(in_chain or (labels.get("facts") and slots >= 3))

    def add_structure(self, draft: Draft, labels: Labels) -> None:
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
