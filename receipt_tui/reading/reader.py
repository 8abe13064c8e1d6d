"""Text to receipts: decode, outline, vocabulary, `Receipt`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import accumulate
from operator import itemgetter
from os.path import basename
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.reading.dialects.native import is_marked, read_native, read_run_log
from receipt_tui.reading.dialects.pull_request import PULL_REQUEST_START, read_pull_request
from receipt_tui.reading.dialects.recognition import wrapped_log
from receipt_tui.reading.extract.assembly import assemble, entry_identity
from receipt_tui.reading.extract.titles import first_value
from receipt_tui.reading.labels.fields import sort_fields
from receipt_tui.reading.labels.vocabulary import Vocabulary, vocabulary_with
from receipt_tui.reading.syntax.decode import data_outlines, syntax_of, unfenced
from receipt_tui.reading.syntax.logs import Log, Piece, split_log
from receipt_tui.reading.syntax.outline import Budget, Node, split_lines
from receipt_tui.receipt.limits import MAX_ENTRIES, MAX_LINES, MAX_REPEATED_PREAMBLE, require_within_size
from receipt_tui.receipt.receipt import Model, Receipt, Section, Sourced
from receipt_tui.receipt.terms import Syntax

_MESSAGE_END = 10_000


class LogEntry(NamedTuple):
    """One entry of a log, read as if it stood alone."""

    receipt: Receipt
    text: str
    line: int
    at: datetime | None
    task: str
    """What its `Task` field says, if it has one."""


class Part(NamedTuple):
    receipt: Receipt
    text: str
    """The entries that it was read from. With the preamble, this is all that it depends on."""
    entries: tuple[LogEntry, ...] = ()
    """Oldest first, where there are several."""


class LazyPart:
    """One task of a log. It is read when it is first asked for, since most commands want only one."""

    def __init__(self, text: str, read: Callable[[], Part]) -> None:
        self.text, self._read = text, read

    @cached_property
    def _part(self) -> Part:
        return self._read()

    @property
    def receipt(self) -> Receipt:
        return self._part.receipt

    @property
    def entries(self) -> tuple[LogEntry, ...]:
        return self._part.entries

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LazyPart) and self._part == other._part


class Readings(NamedTuple):
    preamble: str
    parts: Sequence[Part | LazyPart]
    """One for each task, in order of first appearance."""
    newest: int = 0


def read_receipts(
    text: str, name: str, labels: Mapping[str, Sequence[str]], *, with_sections: bool = True
) -> Readings:
    """Raises `Unreadable` for a bad file, and `BadInput` for `labels` that name no field.

    Sections are only shown, so a reading for the queue's rows can do without them.
    """
    vocabulary = vocabulary_with(labels)
    _check_size(text)
    if text.startswith(PULL_REQUEST_START):
        return Readings("", [Part(read_pull_request(text, read_message), text)])
    syntax = syntax_of(name, text)
    return _Reader(syntax, basename(name), vocabulary, with_sections).read(
        text if syntax == "text" else unfenced(text)
    )


def read_message(text: str) -> Receipt:
    """An agent's closing message, read as one piece of prose. Past a limit, only its two ends are read."""
    reader = _Reader("text", "message", vocabulary_with({}))
    try:
        _check_size(text)
        return reader.read_whole(text)
    except Unreadable:
        ends = (text[:_MESSAGE_END], text[-_MESSAGE_END:])
        lines = [Node("prose", 1, text=line) for end in ends for line in end.splitlines()]
        return assemble(lines, [], reader.file_name, reader.vocabulary)


def _check_size(text: str) -> None:
    require_within_size(len(text))
    if len(text) > MAX_LINES and max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise Unreadable(f"the file is over the limit of {MAX_LINES:,} lines: split it")


class _Entry(NamedTuple):
    piece: Piece
    document: Node
    task_id: str | None
    at: datetime | None


class _Reader(NamedTuple):
    syntax: Syntax
    file_name: str
    vocabulary: Vocabulary
    with_sections: bool = True

    def read(self, text: str, *, one_task: bool = False) -> Readings:
        documents = self._outlines(text)
        if not any(document.children or document.text.strip() for document in documents):
            raise Unreadable("the file is empty, or still being written")
        if self.syntax != "text" and is_marked(documents[0], "receipt_tui_run"):
            return Readings("", [Part(read_run_log(documents), text)])
        if log := split_log(text, self.syntax, documents, self.vocabulary):
            entries = self._entries(log)
            if not one_task or len({entry.task_id for entry in entries}) == 1:
                return self._read_log(log, entries)
        wrapped = self._wrapped_entries(_unwrapped(documents[0]))
        receipt = self._receipt(documents, [])
        return Readings("", [Part(receipt, text, self._alone(wrapped, receipt) if receipt.history else ())])

    def _wrapped_entries(self, document: Node) -> list[_Entry]:
        """Puts a log that is wrapped in a key into order, so that its last entry is the newest."""
        if not (log := wrapped_log(document.children, self.vocabulary)):
            return []
        entries = [
            _Entry(Piece(node.body(), node.line), node, *entry_identity(node.children, self.vocabulary))
            for node in log.children
        ]
        entries = _oldest_first(Log("", []), entries)
        log.children = [entry.document for entry in entries]
        return entries

    def _alone(self, entries: list[_Entry], newest: Receipt) -> tuple[LogEntry, ...]:
        if len(entries) < 2:
            return ()
        receipts = [*(self._receipt([entry.document], []) for entry in entries[:-1]), newest]
        return tuple(
            LogEntry(receipt, *entry.piece, entry.at, self._stated_task(entry))
            for receipt, entry in zip(receipts, entries, strict=True)
        )

    def _stated_task(self, entry: _Entry) -> str:
        return first_value(sort_fields(entry.document.children, [], [], self.vocabulary), "task").text

    def read_whole(self, text: str) -> Receipt:
        return self._receipt(self._outlines(text), [])

    def _outlines(self, text: str, first_line: int = 1) -> list[Node]:
        if not text.strip():
            return []
        if self.syntax != "text":
            return data_outlines(text, self.syntax, Budget(), first_line)
        from receipt_tui.reading.syntax.text_outline import text_outline

        return [text_outline(text, self.vocabulary, Budget(), first_line)]

    def _receipt(self, documents: list[Node], preamble: list[Node]) -> Receipt:
        documents = [_unwrapped(document) for document in documents]
        if len(documents) == 1 and documents[0].kind == "map" and is_marked(documents[0], "receipt_tui"):
            return read_native(documents[0])
        nodes = [node for document in documents for node in document.children or [document]]
        return assemble(nodes, preamble, self.file_name, self.vocabulary, self.with_sections)

    def _entries(self, log: Log) -> list[_Entry]:
        if len(log.entries) > MAX_ENTRIES:
            raise Unreadable(f"the log is over the limit of {MAX_ENTRIES:,} entries: start a new file")
        return [self._entry(piece) for piece in log.entries]

    def _entry(self, piece: Piece) -> _Entry:
        after_comma = self.syntax == "json" and piece.text.lstrip().startswith(",")
        documents = self._outlines(piece.text.replace(",", " ", 1) if after_comma else piece.text, piece.line)
        if len(documents) != 1:
            raise Unreadable("can't tell where this entry ends: start each on a line of its own", piece.line)
        document = _unwrapped(documents[0])
        return _Entry(piece, document, *entry_identity(document.children, self.vocabulary))

    def _read_log(self, log: Log, entries: list[_Entry]) -> Readings:
        tasks: dict[str | None, list[_Entry]] = {}
        for entry in entries:
            tasks.setdefault(entry.task_id, []).append(entry)
        if (len(tasks) - 1) * len(log.preamble) > MAX_REPEATED_PREAMBLE:
            raise Unreadable(
                f"the text above the entries is too long to repeat for {len(tasks):,} tasks: split the log"
            )
        read = self._read_apart if self.syntax == "text" and len(tasks) > 1 else self._read_task
        parts = [
            LazyPart(_text_of(own), partial(read, log, own)) if len(tasks) > 1 else read(log, own)
            for own in tasks.values()
        ]
        return Readings(log.preamble, parts, list(tasks).index(_oldest_first(log, entries)[-1].task_id))

    def _read_task(self, log: Log, entries: list[_Entry]) -> Part:
        *earlier, newest = ordered = _oldest_first(log, entries)
        above = self._outlines(log.preamble) if self.syntax == "text" else []
        receipt = self._receipt([newest.document], above[0].children if above else [])
        receipt.history += [_as_history(entry) for entry in earlier]
        return Part(receipt, _text_of(entries), self._alone(ordered, receipt))

    def _read_apart(self, log: Log, entries: list[_Entry]) -> Part:
        """Read a task's text as if it were the whole file.

        Where text is cut can depend on the other entries. This way the same digest always has the same receipt.
        """
        preamble, text = log.preamble, _text_of(entries)
        part = self.read(preamble + text, one_task=True).parts[0]
        pieces = [Piece(preamble, 1), *(entry.piece for entry in entries)]
        real = [number for piece in pieces for number, _ in enumerate(split_lines(piece.text), piece.line)]

        def in_file(line: int) -> int:
            return real[min(line, len(real)) - 1]

        for receipt in (part.receipt, *(entry.receipt for entry in part.entries[:-1])):
            receipt.lines = {name: in_file(line) for name, line in receipt.lines.items()}
            for item in _sourced_in(receipt):
                item.line = item.line and in_file(item.line)
        moved = tuple(entry._replace(line=in_file(entry.line)) for entry in part.entries)
        return Part(part.receipt, text, moved)


def _unwrapped(document: Node) -> Node:
    return document.children[0] if document.kind == "list" and len(document.children) == 1 else document


def _text_of(entries: list[_Entry]) -> str:
    return "".join(entry.piece.text for entry in entries)


def _sourced_in(value: object) -> Iterator[Sourced]:
    if isinstance(value, Sourced):
        yield value
    elif isinstance(value, Model | list):
        for each in value if isinstance(value, list) else vars(value).values():
            yield from _sourced_in(each)


def _oldest_first(log: Log, entries: list[_Entry]) -> list[_Entry]:
    """By their dates. An entry without one stays after its neighbour, in the direction that the log runs."""
    times = [entry.at for entry in entries if entry.at]
    is_dated = entries[0].at and entries[-1].at and times[0] != times[-1]
    is_backwards = times[0] > times[-1] if is_dated else len(entries) > 1 and log.says_newest_first()
    in_order = entries[::-1] if is_backwards else entries
    stated = (entry.at.timestamp() if entry.at else 0 for entry in in_order)
    latest = accumulate(stated, max)
    keys = [
        entry.at.timestamp() if entry.at else so_far for entry, so_far in zip(in_order, latest, strict=True)
    ]
    return [entry for _, entry in sorted(zip(keys, in_order, strict=True), key=itemgetter(0))]


def _as_history(entry: _Entry) -> Section:
    nodes = entry.document.children
    if len(nodes) == 1 and nodes[0].kind == "heading":
        return Section(
            label=nodes[0].full, text=Node("list", 0, children=nodes[0].children).body(), line=nodes[0].line
        )
    label = entry.at.isoformat(" ", "minutes") if entry.at else "Earlier entry"
    return Section(label=label, text=entry.document.body(), line=entry.document.line)
