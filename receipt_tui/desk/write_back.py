"""Copying ledger records into their receipts. The ledger comes first; a copy that is owed is made later."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from receipt_tui.core.errors import ReceiptError, StorageError, Unreadable
from receipt_tui.desk.desk import Desk
from receipt_tui.desk.documents import Document, read_document
from receipt_tui.formats.copies import Encoding, draft_span, place_for
from receipt_tui.formats.copy_text import Copy
from receipt_tui.formats.decode import syntax_of
from receipt_tui.store.insertion import insert_bytes
from receipt_tui.store.ledger import Entry

_TRIES = 5
_NO_PLACE = "the file's format has no safe place for a copy"
_CHANGED = "the file has changed or gone"


def append_with_copy(
    desk: Desk, path: Path, digest: str, copy: Copy, append: Callable[[str | None], Entry]
) -> Entry:
    """Inside a transaction: `append` an entry with the span for its copy, and note that the copy is owed."""
    make_owed_copies(desk, path)
    document = _holding(desk, path, digest)
    span = draft_span(document.raw, syntax_of(path.name, document.text), copy) if document else None
    entry = append(span)
    if span:
        desk.ledger.owe_copy(entry, path)
    return entry


def finish_copy(desk: Desk, path: Path, entry: Entry) -> str | None:
    """After that transaction. Says why the entry is in the ledger only, when it is."""
    if not entry.span:
        return (
            _NO_PLACE if _holding(desk, path, entry.digest) else "the file can't be read as it was decided on"
        )
    try:
        return make_owed_copies(desk, path).get(entry.id)
    except StorageError as error:
        return str(error)


def repair(desk: Desk) -> None:
    """Make the copies that a crash, a full disk or a read-only file left owed."""
    if not desk.read_only:
        with suppress(ReceiptError):
            make_owed_copies(desk)


def make_owed_copies(desk: Desk, path: Path | None = None) -> dict[str, str]:
    """What went wrong, by entry id."""
    failures: dict[str, str] = {}
    if not desk.ledger.owed_copies(path):
        return failures
    with desk.ledger.transaction(durable=False):
        for entry, file in desk.ledger.owed_copies(path):
            try:
                if failure := _copy(desk, file, entry):
                    failures[entry.id] = failure
                desk.ledger.settle_copy(entry)
            except StorageError as error:
                failures[entry.id] = str(error)
    return failures


def _copy(desk: Desk, path: Path, entry: Entry) -> str | None:
    """Returns why it can never be made; raises `StorageError` when a later try may do."""
    span = entry.span or ""
    for _ in range(_TRIES):
        document = _holding(desk, path, entry.digest)
        if not document:
            return _CHANGED
        if entry in document.copies:
            return None
        offset = place_for(document.raw, syntax_of(path.name, document.text), span)
        if offset is None:
            return _NO_PLACE
        encoding = Encoding.of(document.data)
        byte_offset = len(encoding.file_bytes(document.raw[:offset]))
        if insert_bytes(path, desk.inbox, document.data, byte_offset, span.encode(encoding.codec)):
            return None
    raise StorageError(f"{path} is being written by its producer")


def _holding(desk: Desk, path: Path, digest: str | None) -> Document | None:
    with suppress(FileNotFoundError, Unreadable):
        document = read_document(desk, path)
        if document.holds(digest or ""):
            return document
    return None
