"""Text to receipts: decode, outline, vocabulary, `Receipt`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from os.path import basename
from typing import NamedTuple

from receipt_tui.core.errors import Unreadable
from receipt_tui.core.limits import MAX_BYTES, MAX_ENTRIES, MAX_LINES, MAX_VALUES
from receipt_tui.core.receipt import Receipt, Section
from receipt_tui.core.terms import Syntax
from receipt_tui.formats.assembly import assemble, entry_identity
from receipt_tui.formats.decode import data_outlines, syntax_of
from receipt_tui.formats.logs import Log, Piece, split_log
from receipt_tui.formats.native import is_marked, read_native, read_run_log
from receipt_tui.formats.outline import Budget, Node
from receipt_tui.formats.vocabulary import Vocabulary, vocabulary_with


@dataclass(frozen=True)
class Part:
    receipt: Receipt
    text: str
    """The entries that it was read from. With the preamble, this is all that it depends on."""


@dataclass(frozen=True)
class Readings:
    preamble: str
    parts: list[Part]
    """One for each task, in order of first appearance."""
    newest: int = 0


class _Entry(NamedTuple):
    piece: Piece
    document: Node
    task_id: str | None
    at: datetime | None


def read_receipts(text: str, name: str, labels: Mapping[str, Sequence[str]]) -> Readings:
    """Raises `Unreadable` for a bad file, and `BadInput` for `labels` that name no field."""
    vocabulary = vocabulary_with(labels)
    _check_size(text)
    syntax = syntax_of(name, text)
    documents = _outlines(text, syntax, vocabulary)
    if not any(document.children or document.text.strip() for document in documents):
        raise Unreadable("the file is empty, or still being written")
    if syntax != "text" and is_marked(documents[0], "receipt_tui_run"):
        return Readings("", [Part(read_run_log(documents), text)])
    if log := split_log(text, syntax, documents, vocabulary):
        return _read_log(log, syntax, basename(name), vocabulary)
    return Readings("", [Part(_receipt(documents, [], basename(name), vocabulary), text)])


def _check_size(text: str) -> None:
    if len(text) > MAX_BYTES:
        raise Unreadable(
            f"the file is over the limit of {MAX_BYTES // 2**20} MiB: link to long output instead"
        )
    if len(text) > MAX_LINES and max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise Unreadable(f"the file is over the limit of {MAX_LINES:,} lines: split it")


def _outlines(text: str, syntax: Syntax, vocabulary: Vocabulary, first_line: int = 1) -> list[Node]:
    if not text.strip():
        return []
    if syntax != "text":
        return data_outlines(text, syntax, Budget(), first_line)
    from receipt_tui.formats.text_outline import text_outline

    return [text_outline(text, vocabulary, Budget(), first_line)]


def _receipt(documents: list[Node], preamble: list[Node], name: str, vocabulary: Vocabulary) -> Receipt:
    if len(documents) == 1 and documents[0].kind == "list" and len(documents[0].children) == 1:
        documents = documents[0].children
    if len(documents) == 1 and documents[0].kind == "map" and is_marked(documents[0], "receipt_tui"):
        return read_native(documents[0])
    nodes = [node for document in documents for node in document.children or [document]]
    return assemble(nodes, preamble, name, vocabulary)


def _read_log(log: Log, syntax: Syntax, name: str, vocabulary: Vocabulary) -> Readings:
    if len(log.entries) > MAX_ENTRIES:
        raise Unreadable(f"the log is over the limit of {MAX_ENTRIES:,} entries: start a new file")
    outlined = _outlines(log.preamble, syntax, vocabulary) if syntax == "text" else []
    preamble = [node for document in outlined for node in document.children]
    entries = [_entry(piece, syntax, vocabulary) for piece in log.entries]
    tasks: dict[str | None, list[_Entry]] = {}
    for entry in entries:
        tasks.setdefault(entry.task_id, []).append(entry)
    repeats = len(tasks) - 1
    if repeats * len(log.preamble) > MAX_BYTES or repeats * log.preamble.count("\n") > MAX_VALUES:
        raise Unreadable(
            f"the text above the first entry is too long to repeat for {len(tasks):,} tasks: split it"
        )
    parts = [_part(own, preamble, name, vocabulary) for own in tasks.values()]
    return Readings(log.preamble, parts, list(tasks).index(_oldest_first(entries)[-1].task_id))


def _entry(piece: Piece, syntax: Syntax, vocabulary: Vocabulary) -> _Entry:
    text = (
        piece.text.replace(",", " ", 1) if syntax == "json" and piece.text.lstrip()[0] == "," else piece.text
    )
    documents = _outlines(text, syntax, vocabulary, piece.line)
    if len(documents) != 1:
        raise Unreadable("can't tell where this entry ends: start each with a line of its own", piece.line)
    document = documents[0]
    if document.kind == "list" and len(document.children) == 1:
        document = document.children[0]
    return _Entry(piece, document, *entry_identity(document.children, vocabulary))


def _oldest_first(entries: list[_Entry]) -> list[_Entry]:
    """Logs put the newest last, unless their dates run the other way."""
    times = [entry.at for entry in entries if entry.at]
    descending = len(times) == len(entries) and all(first >= second for first, second in pairwise(times))
    return entries[::-1] if descending and times[0] > times[-1] else entries


def _part(entries: list[_Entry], preamble: list[Node], name: str, vocabulary: Vocabulary) -> Part:
    *earlier, newest = _oldest_first(entries)
    receipt = _receipt([newest.document], preamble, name, vocabulary)
    receipt.history += [_as_history(entry) for entry in earlier]
    return Part(receipt, "".join(entry.piece.text for entry in entries))


def _as_history(entry: _Entry) -> Section:
    nodes = entry.document.children
    if len(nodes) == 1 and nodes[0].kind == "heading":
        return Section(
            label=nodes[0].full, text=Node("list", 0, children=nodes[0].children).body(), line=nodes[0].line
        )
    label = entry.at.isoformat(" ", "minutes") if entry.at else "Earlier entry"
    return Section(label=label, text=entry.document.body(), line=entry.document.line)
