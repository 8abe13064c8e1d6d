"""Copying ledger records into their receipts. The ledger comes first; a copy that is owed is made later."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from receipt_tui.errors import Busy, ReceiptError, StorageError, Unreadable
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.review.documents import Document, document_from, document_holding
from receipt_tui.storage.entries import LedgerEntry, NewEntry
from receipt_tui.storage.files import read_file
from receipt_tui.storage.inbox.copies import Encoding, draft_span, place_for
from receipt_tui.storage.inbox.copy_text import Copy
from receipt_tui.storage.inbox.insertion import append_after, clear_draft, replace_if_untouched
from receipt_tui.storage.locks import turn_at
from receipt_tui.storage.store import Store

_TRIES = 5
_TURN_SECONDS = 5
# A file that has just changed may be halfway through a rewrite.
_SETTLING_SECONDS = 2
_NO_ROOM = "a copy would take the file over the size limit"
_NO_PLACE = "the file's format has no safe place for a copy"
_NOT_AS_DECIDED = "the file can't be read as it was decided on"
_CHANGED = "the file has changed or gone"


def add_with_copy(
    store: Store,
    path: Path,
    new: NewEntry,
    copy: Copy,
    add: Callable[[NewEntry], LedgerEntry],
    shown: Document | None = None,
) -> str | None:
    """Has `add` put the entry in the ledger, then copies it into the file. Says why not, when it can't.

    The entry that `add` is given has a span only if the file has just been read, and held the entry's receipt.
    """
    with ExitStack() as turn:
        try:
            turn.enter_context(turn_at(store.home, path, _TURN_SECONDS))
        except Busy as busy:
            # A suspended process may hold the lock, and the entry must not wait for it. Its copy stays owed.
            add(_with_span(new, copy, document_holding(store, path, new.digest, shown)))
            return str(busy)
        _make_owed_copies(store, path)
        document = document_holding(store, path, new.digest, shown)
        entry = add(_with_span(new, copy, document))
        if not entry.span:
            return _NO_PLACE if document else _NOT_AS_DECIDED
        try:
            return _make_copy(store, path, entry, document)
        except StorageError as error:
            return str(error)


def _with_span(new: NewEntry, copy: Copy, document: Document | None) -> NewEntry:
    if not document:
        return new
    span = draft_span(document.raw, document.path.name, document.syntax, copy)
    return new._replace(span=span, copy_to=document.path)


def repair(store: Store, files: Iterable[Path] | None = None) -> None:
    """Makes the copies that are owed: of decisions made elsewhere, or after a crash or a full disk."""
    for path in () if store.read_only else store.owed.owing() if files is None else files:
        with suppress(ReceiptError), turn_at(store.home, path, 0):
            _make_owed_copies(store, path)


def _make_owed_copies(store: Store, path: Path) -> None:
    """Call it under the file's lock. A copy that can't be made now stays owed."""
    for entry in store.owed.owed_copies(path):
        clear_draft(path, store.inbox)
        with suppress(StorageError):
            _make_copy(store, path, entry)


def _make_copy(store: Store, path: Path, entry: LedgerEntry, before: Document | None = None) -> str | None:
    """Returns why it can never be made. Raises `StorageError` when a later try may succeed.

    `before` is the file as it was before the entry was added. While it is still so, no part of the copy is in it.
    """
    failure = _copy(store, path, entry, before)
    store.owed.settle_copy(entry)
    return failure


def _copy(store: Store, path: Path, entry: LedgerEntry, before: Document | None) -> str | None:
    for _ in range(_TRIES):
        try:
            data, status = read_file(path, store.inbox)
        except (FileNotFoundError, Unreadable):
            return _CHANGED
        is_as_before = before and before.data == data
        document = before if is_as_before else _holding(store, path, data, entry)
        if document and entry in document.copies:
            return None
        if not is_as_before and (rest := _rest_of_torn_copy(store, path, data, entry, intact=bool(document))):
            if append_after(path, store.inbox, data, rest, may_grow=False):
                return None
        elif document:
            addition = (entry.span or "").encode(Encoding.of(data).codec)
            offset = place_for(document.raw, document.syntax, entry.span or "")
            if offset is None or len(data) + len(addition) > MAX_BYTES:
                return _NO_PLACE if offset is None else _NO_ROOM
            if _insert(document, offset, addition):
                return None
        elif time.time() - status.st_ctime > _SETTLING_SECONDS:
            return _CHANGED
    raise StorageError(f"{path} is being written by its producer")


def _insert(document: Document, offset: int, addition: bytes) -> bool:
    path, inbox, data = document.path, document.store.inbox, document.data
    if offset == len(document.raw):
        return append_after(path, inbox, data, addition, may_grow=document.syntax in ("text", "jsonl"))
    start = len(Encoding.of(data).file_bytes(document.raw[:offset]))
    return replace_if_untouched(path, inbox, data, data[:start] + addition + data[start:])


def _rest_of_torn_copy(
    store: Store, path: Path, data: bytes, entry: LedgerEntry, intact: bool
) -> bytes | None:
    """If a kill or a power cut stopped the copy's write halfway, the bytes that are still missing."""
    addition = (entry.span or "").encode(Encoding.of(data).codec)
    tail = memoryview(data)[-len(addition) :]
    starts = (match.start() for match in re.finditer(re.escape(addition[:1]), tail))
    written = next((len(tail) - start for start in starts if addition.startswith(tail[start:])), 0)
    # The file's own last line end looks like the start of a copy too.
    if not written or (intact and not addition[:written].strip(b"\0\r\n")):
        return None
    whole = _holding(store, path, data + addition[written:], entry)
    return addition[written:] if whole and entry in whole.copies else None


def _holding(store: Store, path: Path, data: bytes, entry: LedgerEntry) -> Document | None:
    with suppress(Unreadable):
        document = document_from(store, path, data)
        if document.holds(entry.digest or ""):
            return document
    return None
