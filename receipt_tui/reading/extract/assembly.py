"""Puts one receipt together from its outline. Every dialect but our own two passes through here."""

from datetime import datetime

from receipt_tui.reading.dialects.dialect import Labels
from receipt_tui.reading.dialects.recognition import dialect_of
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.interpretation import interpret
from receipt_tui.reading.extract.lists import read_lists
from receipt_tui.reading.extract.prose import read_prose
from receipt_tui.reading.extract.sections import sections_of
from receipt_tui.reading.extract.single_values import read_header
from receipt_tui.reading.extract.statements import statements_in
from receipt_tui.reading.extract.titles import first_value, task_id_of, title_lines, title_of
from receipt_tui.reading.extract.urgency import read_urgency
from receipt_tui.reading.labels.fields import sort_fields
from receipt_tui.reading.labels.vocabulary import Vocabulary
from receipt_tui.reading.phrases.times import sure_time
from receipt_tui.reading.syntax.outline import Node, with_plain_spaces
from receipt_tui.receipt.receipt import Receipt, Section

_NAMING = ("title", "task", "task_id", "id", "subject", "goal")
_ONLY_SHOWN = ("aside", "review_notes", "checklist")


def assemble(
    nodes: list[Node],
    preamble: list[Node],
    file_name: str,
    vocabulary: Vocabulary,
    with_sections: bool = True,
) -> Receipt:
    """`preamble` is what stands above a log's entries. Where both give a value, the entry's wins."""
    for data in (node for node in nodes if node.kind not in ("heading", "item", "prose", "row", "code")):
        for node in data.walk():
            node.text = with_plain_spaces(node.text)
    headings = title_lines(nodes, vocabulary) + title_lines(preamble, vocabulary)
    labels = Labels(nodes + preamble)
    dialect = dialect_of(labels)
    nodes, earlier = dialect.current_and_earlier(nodes, vocabulary)
    draft = Draft(sort_fields(nodes, preamble, headings, vocabulary), dialect.name, with_sections)
    read_header(draft)
    read_lists(draft)
    _name(draft, headings, vocabulary, file_name)
    statements = [] if dialect.traits.has_slots else statements_in(preamble + nodes, draft.fields.named)
    read_prose(draft, statements, nodes)
    read_urgency(draft, statements)
    shown = [node for name in _ONLY_SHOWN for node in draft.fields.nodes(name)]
    if with_sections and (left := [*draft.fields.rest, *draft.unused, *shown]):
        draft.values["sections"] = sections_of(left, draft.values["title"])
    for entry in earlier:
        draft.add("history", Section(label="Earlier entry", text=entry.body(), line=entry.line))
    dialect.add_structure(draft, labels)
    return interpret(draft.finish(), nodes)


def _name(draft: Draft, headings: list[Node], vocabulary: Vocabulary, file_name: str) -> None:
    task_id = task_id_of(draft.fields, headings)
    title = title_of(draft.fields, headings, vocabulary, task_id)
    draft.values["title"] = file_name
    if task_id:
        draft.set("task_id", task_id.text, task_id.line)
    if title:
        draft.set("title", title.text, title.line)
    used = (title and title.text, task_id and task_id.text)
    for name in _NAMING:
        draft.unused += [node for node in draft.fields.nodes(name) if node.body() not in used]
    if "handed_off_at" not in draft.values and headings and (moment := sure_time(headings[0].full)):
        draft.set("handed_off_at", moment, headings[0].line)


def entry_identity(nodes: list[Node], vocabulary: Vocabulary) -> tuple[str | None, datetime | None]:
    """A log entry's task and time."""
    headings = title_lines(nodes, vocabulary)
    fields = sort_fields(nodes, [], headings, vocabulary)
    moment = sure_time(first_value(fields, "handed_off_at").text) or sure_time(
        nodes[0].full if nodes else None
    )
    if task_id := task_id_of(fields, headings):
        return task_id.text, moment
    labels = Labels(nodes)
    if dialect_of(labels).traits.free_form:
        return None, moment
    # Two cards, runs or notes are two receipts though neither has a task id: one must not hide the other.
    names = (labels.text(label) or "" for label in ("task", "run_id", "trace_id", "step"))
    return " ".join(names).strip() or first_value(fields, "summary").text, moment
