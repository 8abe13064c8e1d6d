"""A receipt file with our copies taken out: the bytes that are digested, and the only ones that are parsed."""

import hashlib
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.errors import BadInput, Unreadable
from receipt_tui.reading.syntax.decode import decode_text, syntax_of
from receipt_tui.receipt.terms import Syntax
from receipt_tui.storage.entries import LedgerEntry, as_stored
from receipt_tui.storage.files import read_file, stamp_of
from receipt_tui.storage.inbox.copies import Encoding, record_ids, without_spans
from receipt_tui.storage.store import Store
from receipt_tui.text.hashing import sha256_of

if TYPE_CHECKING:
    from receipt_tui.reading.reader import Readings

_LOOKS = 4
_APPEND_SECONDS = 0.02
_PART = re.compile(r"(.+)#([1-9]\d{0,5})", re.DOTALL)


class Reference(NamedTuple):
    path: Path
    part: int = 0
    """N of `FILE#N`; 0 is the only or the newest receipt."""

    def __str__(self) -> str:
        return f"{self.path}#{self.part}" if self.part else str(self.path)

    @property
    def location(self) -> str:
        """How the ledger names it. A log's first receipt keeps the name that it had when it stood alone."""
        if self.part > 1 or _PART.fullmatch(str(self.path)):  # A file's own name may end in `#2`.
            return f"{self.path}#{self.part or 1}"
        return str(self.path)

    @classmethod
    def at(cls, location: str) -> "Reference":
        """The reverse of `location`."""
        file, part = _file_and_part(location)
        return cls(Path(file), part if part > 1 else 0)


def locate(store: Store, name: str | Path) -> Reference:
    """`FILE` or `FILE#N` as a user gives it. Links on the way are resolved only as far as the inbox."""
    numbered = None if os.path.lexists(name) else _PART.fullmatch(str(name))
    path = Path(numbered[1] if numbered else name).absolute()
    part = int(numbered[2]) if numbered else 0
    if ".." not in path.parts:
        if path.is_relative_to(store.inbox):
            return Reference(path, part)
        for folder in reversed(path.parents):
            if Path(os.path.realpath(folder)) == store.inbox:
                return Reference(store.inbox / path.relative_to(folder), part)
    return Reference(Path(os.path.realpath(path.parent), path.name), part)


@dataclass(frozen=True)
class Document:
    store: Store
    path: Path
    data: bytes
    """As on disk."""
    raw: str
    """`data` as text."""
    text: str
    """`raw` without our copies."""
    copies: tuple[LedgerEntry, ...] = ()
    modified: float = 0
    stamp: int = 0
    with_sections: bool = True

    @cached_property
    def content(self) -> bytes:
        return Encoding.of(self.data).file_bytes(self.text) if self.copies else self.data

    @cached_property
    def digest(self) -> str:
        """The digest of the receipt, unless the file is a log of several."""
        return sha256_of(self.content)

    @cached_property
    def copy_lines(self) -> list[tuple[int, int]]:
        """The line of `raw` at which each copy starts, and how many lines it takes."""
        spans = (copy.span or "" for copy in self.copies)
        found, line, position = [], 1, 0
        for start, span in sorted((self.raw.find(span.strip()[:200]), span) for span in spans):
            if start >= 0:
                line, position = line + self.raw.count("\n", position, start), start
                found.append((line, span.count("\n")))
        return found

    @cached_property
    def syntax(self) -> Syntax:
        return syntax_of(self.path.name, self.text)

    @property
    def read_as(self) -> Syntax:
        """JSON Lines counts as JSON, since a file of one line turns into that when a second is appended."""
        return "json" if self.syntax == "jsonl" else self.syntax

    @cached_property
    def readings(self) -> "Readings":
        labels = tuple((field, tuple(names)) for field, names in self.store.settings.labels.items())
        return _read(self.text, self.path.name, labels, self.with_sections)

    @cached_property
    def digests(self) -> list[str]:
        """One for each receipt in the file."""
        if len(self.readings.parts) == 1:
            return [self.digest]
        mark, codec = Encoding.of(self.data)
        preamble = hashlib.sha256(mark + self.readings.preamble.encode(codec))
        hashes = [preamble.copy() for _ in self.readings.parts]
        for running, part in zip(hashes, self.readings.parts, strict=True):
            running.update(part.text.encode(codec))
        return [running.hexdigest() for running in hashes]

    @cached_property
    def _known_digests(self) -> set[str]:
        """Empty for a file that can't be read. That is remembered too, so it is parsed only once."""
        try:
            return set(self.digests)
        except Unreadable:
            return set()

    def content_of(self, index: int) -> bytes:
        """What `digests[index]` was taken over."""
        if len(self.readings.parts) == 1:
            return self.content
        return Encoding.of(self.data).file_bytes(self.readings.preamble + self.readings.parts[index].text)

    def holds(self, digest: str) -> bool:
        """Parses the file only when it has to."""
        return digest == self.digest or digest in self._known_digests

    def index_of(self, part: int) -> int:
        if part > len(self.readings.parts):
            raise BadInput(f"{self.path} has no receipt #{part}: it holds {len(self.readings.parts)}")
        return part - 1 if part else self.readings.newest


@lru_cache(maxsize=1)  # A decision reads its file at each step, and a long log takes seconds to parse.
def _read(
    text: str, name: str, labels: tuple[tuple[str, tuple[str, ...]], ...], with_sections: bool
) -> "Readings":
    from receipt_tui.reading.reader import read_receipts

    return read_receipts(text, name, dict(labels), with_sections=with_sections)


def read_document(
    store: Store, path: Path, last: Document | None = None, known: Sequence[LedgerEntry] = ()
) -> Document:
    """Raises `FileNotFoundError` or `Unreadable`. A file that is still as `last` read is not taken apart again."""
    data, status = read_file(path, store.inbox)
    if last and (last.data, last.stamp) == (data, stamp_of(status)):
        return last
    return document_from(store, path, data, status.st_mtime, stamp_of(status), known)


def document_holding(
    store: Store,
    path: Path,
    digest: str | None,
    last: Document | None = None,
    known: Sequence[LedgerEntry] = (),
) -> Document | None:
    """The file as it is now, if it still holds that receipt."""
    for _ in range(_LOOKS):
        try:
            document = read_document(store, path, last, known)
        except (FileNotFoundError, Unreadable):
            return None
        if document.holds(digest or ""):
            return document
        # A read can catch half of an append. If so, the file has moved on a moment later.
        time.sleep(_APPEND_SECONDS)
        with suppress(OSError):
            if stamp_of(path.lstat()) == document.stamp:
                return None
    return None


def document_from(
    store: Store,
    path: Path,
    data: bytes,
    modified: float = 0,
    stamp: int = 0,
    known: Sequence[LedgerEntry] = (),
) -> Document:
    """`known` are entries that the caller has just read from the ledger, which need not be read again."""
    raw = decode_text(data)

    def without(entries: list[LedgerEntry]) -> Document:
        text, found = without_spans(raw, {entry.id: entry.span for entry in entries if entry.span})
        copies = tuple(entry for entry in entries if entry.id in found)
        return Document(store, path, data, raw, text, copies, modified, stamp)

    unknown = record_ids(raw) - {entry.id for entry in known}
    document = without(sorted([*known, *store.ledger.with_ids(unknown)]))
    # A copy that was made for another file counts as content, unless this is that file under a new name.
    elsewhere = [copy for copy in document.copies if file_of(copy) != as_stored(path)]
    former_names = {file_of(copy) for copy in elsewhere if document.holds(copy.digest or "")}
    if foreign := {copy.id for copy in elsewhere if file_of(copy) not in former_names}:
        return without([copy for copy in document.copies if copy.id not in foreign])
    return document


def file_of(entry: LedgerEntry) -> str:
    return _file_and_part(entry.location or "")[0]


def part_of(entry: LedgerEntry) -> int:
    return _file_and_part(entry.location or "")[1]


def _file_and_part(location: str) -> tuple[str, int]:
    """The file and the part, counted from 1, that a ledger location names."""
    numbered = _PART.fullmatch(location)
    return (numbered[1], int(numbered[2])) if numbered else (location, 1)
