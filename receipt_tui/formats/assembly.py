"""Puts one receipt together from its outline."""

import re
from datetime import datetime

from receipt_tui.core.receipt import Receipt, Section
from receipt_tui.formats import dialects
from receipt_tui.formats.fields import Fields, sort_fields
from receipt_tui.formats.general import General, sections_of
from receipt_tui.formats.outline import Node
from receipt_tui.formats.times import sure_time
from receipt_tui.formats.titles import first_value, task_id_of, title_of
from receipt_tui.formats.vocabulary import Vocabulary
from receipt_tui.formats.wording import progress_of

_NAMING = ("title", "task", "task_id", "id", "subject", "goal")
_ONLY_SHOWN = ("aside", "review_notes", "checklist", "entries")


def assemble(nodes: list[Node], preamble: list[Node], file_name: str, vocabulary: Vocabulary) -> Receipt:
    """`preamble` is what stands above a log's entries. Where both give a value, the entry's wins."""
    headings = _title_lines(nodes) + _title_lines(preamble)
    labels = dialects.Labels(nodes + preamble)
    dialect = dialects.dialect_of(labels)
    earlier: list[Node] = []
    if dialect == "kanban":
        nodes, earlier = dialects.board_outline(nodes)
    # Two levels down, the preamble's values rank below those under an entry's heading.
    below = [Node("heading", 1, children=[Node("heading", 1, children=preamble)])] if preamble else []
    fields = sort_fields(nodes + below, vocabulary)
    general = General(fields, dialect)
    values = general.read()

    task_id = task_id_of(fields) or _id_in(headings)
    title = title_of(fields, headings, vocabulary, task_id)
    if dialect == "note" and not any(name in fields.found for name in ("title", "task")):
        title = dialects.note_title(labels) or title
    values.update(task_id=task_id, title=title or file_name)
    _add_naming_lines(values["lines"], fields, headings, task_id)
    if "handed_off_at" not in values and headings and (moment := sure_time(headings[0].full)):
        values["handed_off_at"], values["lines"]["handed_off_at"] = moment, headings[0].line

    naming = [
        node
        for name in _NAMING
        for node in fields.nodes(name)
        if node.children or node.text not in (title, task_id)
    ]
    shown = [node for name in _ONLY_SHOWN for node in fields.nodes(name)]
    values["sections"] = sections_of([*fields.rest, *general.unused, *naming, *shown])
    values["history"] = [Section(label="Earlier run", text=run.body(), line=run.line) for run in earlier]
    if dialect == "card":
        dialects.add_card(values, labels)
    elif dialect == "note":
        dialects.add_note(values, labels)
    elif dialect == "credential":
        dialects.add_credential(values, labels, fields)
    elif dialect == "kanban":
        outcomes = [node.text for node in nodes if node.label == "run outcome"]
        values["progress"] += [
            meant for text in outcomes for meant in progress_of(text) if meant not in values["progress"]
        ]
    return Receipt(**values)


def entry_identity(nodes: list[Node], vocabulary: Vocabulary) -> tuple[str | None, datetime | None]:
    """A log entry's task and time."""
    fields, headings = sort_fields(nodes, vocabulary), _title_lines(nodes)
    moment = sure_time(first_value(fields, "handed_off_at")) or sure_time(
        headings[0].full if headings else None
    )
    task = task_id_of(fields) or _id_in(headings)
    if not task and dialects.dialect_of(dialects.Labels(nodes)) != "general":
        # Two cards are two receipts though neither has an id: one must not hide the other.
        task = first_value(fields, "task") or first_value(fields, "run_id") or None
    return task, moment


def _title_lines(nodes: list[Node]) -> list[Node]:
    """The first heading, if the text opens with it; or a first line that stands alone."""
    text = [node for node in nodes if node.kind in ("heading", "prose", "item") and node.level < 7]
    top = next((node for node in text if node.level == 1), None)
    if top or not text:
        return [top] if top else []
    first = text[0]
    if first.kind == "heading":
        siblings = [node for node in text[1:] if node.level == first.level]
        return [first] if not siblings or not first.children or len(first.full.split()) > 2 else []
    is_alone = first.kind == "prose" and not (first.label and first.text) and len(first.full) <= 100
    return [first] if is_alone and len(text) > 1 and not first.full.endswith(".") else []


def _id_in(headings: list[Node]) -> str | None:
    """A ticket's id in the heading, such as `OPS-212`."""
    if not headings:
        return None
    ids = set(
        re.findall(
            r"(?<![\w-])(?!UTF|SHA|ISO|GPT|UTC|GMT|RFC|AES)[A-Z]{2,10}-\d{1,6}(?![\w.-])", headings[0].full
        )
    )
    return ids.pop() if len(ids) == 1 else None


def _add_naming_lines(
    lines: dict[str, int], fields: Fields, headings: list[Node], task_id: str | None
) -> None:
    named = [*fields.nodes("title"), *headings, *fields.nodes("task"), *fields.nodes("goal")]
    if named:
        lines["title"] = named[0].line
    sources = [*fields.nodes("task_id"), *fields.nodes("task"), *fields.nodes("id"), *headings]
    if task_id and sources:
        lines["task_id"] = sources[0].line
    lines.pop("id", None)
