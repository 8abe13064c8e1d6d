"""Structured blocks inside Markdown: front matter, fenced data and tables."""

import re

from receipt_tui.reading.labels.text_labels import without_emphasis
from receipt_tui.reading.labels.vocabulary import Vocabulary
from receipt_tui.reading.syntax.decode import data_outlines
from receipt_tui.reading.syntax.outline import Budget, Malformed, Node
from receipt_tui.receipt.terms import Syntax

_CELL_WALL = re.compile(r"(?<!\\)\|")


def embedded_fields(text: str, syntax: Syntax, budget: Budget, first_line: int) -> list[Node]:
    """The block's keys. There are none when it isn't a valid object, and the caller then reads it as text."""
    try:
        documents = data_outlines(text, syntax, budget, first_line)
    except Malformed:
        return []
    if any(document.kind != "map" for document in documents):
        return []
    return [node for document in documents for node in document.children]


def is_table_rule(line: str) -> bool:
    return "-" in line and "|" in line and not line.strip("|-: \t")


def table_rows(lines: list[tuple[int, str]], vocabulary: Vocabulary, budget: Budget) -> list[Node]:
    """Each row with its cells under their column's label. `| Status | done |` is a label and its value."""
    rows = []
    header: list[str] = []
    for index, (number, line) in enumerate(lines):
        if is_table_rule(line):
            continue
        cells = [
            without_emphasis(cell) for cell in _CELL_WALL.split(line.removeprefix("|").removesuffix("|"))
        ]
        for _ in cells:
            budget.spend(1, number)
        if index + 1 < len(lines) and is_table_rule(lines[index + 1][1]):
            header = [cell[:80] for cell in cells]
        elif len(cells) == 2 and vocabulary.is_label(cells[0]):
            rows.append(Node("item", number, cells[0].rstrip(":"), cells[1]))
        else:
            labels = header[: len(cells)] + [""] * (len(cells) - len(header))
            filled = [
                Node("string", number, label, cell) for label, cell in zip(labels, cells, strict=True) if cell
            ]
            rows.append(Node("row", number, children=filled))
    return rows
