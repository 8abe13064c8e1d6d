"""The audit: the whole chain, every signature, and each receipt against the ledger."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from receipt_tui.errors import BadInput, LedgerDamaged, Unreadable
from receipt_tui.review.documents import file_of, read_document, sha256
from receipt_tui.review.histories import Histories
from receipt_tui.storage.allowed_signers import allowed_signers_differs
from receipt_tui.storage.entries import Head, LedgerEntry, as_stored
from receipt_tui.storage.files import create_file, writing
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.inbox.copies import imitates_copy
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.store import Store


@dataclass
class Audit:
    entries: int = 0
    signatures: int = 0
    receipts: int = 0
    head: str = "0:"
    findings: list[str] = field(default_factory=list)


class _Expected(NamedTuple):
    """What the ledger says about a file, small enough to keep for every entry."""

    id: str
    kind: str
    digest: str
    location: str
    copied: bool


def audit(
    store: Store, known_head: str | None = None, progress: Callable[[int, int], None] = lambda *_: None
) -> Audit:
    result, head = Audit(), known_head and _parse_head(known_head)
    expected: dict[str, list[_Expected]] = {}
    try:
        result.findings += (f"the database is damaged: {fault}" for fault in store.upkeep.structural_faults())
        _audit_ledger(store, result, expected, progress)
        if head and not store.feed.reaches(head):
            result.findings.append(
                f"the ledger no longer reaches the head {head}: its tail was removed or rewritten"
            )
        store.upkeep.require_whole_since()
        _audit_signers(store, result)
        _audit_receipts(store, result, expected, progress)
    except LedgerDamaged as damage:
        result.findings.append(str(damage))
    return result


def exported(store: Store) -> Iterator[dict[str, Any]]:
    """Unmasked, since the hashes and signatures are over these very characters."""
    return ({"version": 1, **entry._asdict()} for entry in store.upkeep.everything())


def back_up(store: Store, folder: Path) -> None:
    """The folder appears whole or not at all, and never over an earlier backup."""
    folder = folder.absolute()
    if os.path.lexists(folder):
        raise BadInput(f"{folder} exists: name a new folder for each backup")
    with writing(folder), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = home_folder(Path(scratch, "backup"))
        store.upkeep.back_up(draft)
        with suppress(FileNotFoundError):
            create_file(draft / "allowed_signers", store.signers_file.read_bytes(), mode=0o600)
        draft.rename(folder)


def _parse_head(text: str) -> Head:
    seq, colon, hash = text.strip().partition(":")
    if not (colon and seq.isdecimal() and len(seq) < 19):
        raise BadInput(f"'{text}' is not a chain head: give it as `audit` printed it, SEQ:HASH")
    return Head(int(seq), hash)


def _audit_ledger(
    store: Store, result: Audit, expected: dict[str, list[_Expected]], progress: Callable[[int, int], None]
) -> None:
    histories, total, last = Histories(store), store.feed.head().seq, 0
    owed = {entry.id for entry, _ in store.owed.owed_copies()}
    for entry in store.upkeep.everything():
        if entry.seq != last + 1:
            result.findings.append(f"entries {last + 1} to {entry.seq - 1} have been removed")
        elif entry.hash != entry.expected_hash():
            result.findings.append(f"entry {entry.seq} has been edited or moved")
        elif entry.kind == "decision":
            result.findings += _decision_faults(store, histories, entry)
        elif entry.kind == "archive":
            expected[json.loads(entry.body)["to"]] = expected.pop(file_of(entry), [])
        if entry.kind in ("decision", "outcome"):
            copied = bool(entry.span) and entry.id not in owed and entry.seq <= total
            said = _Expected(entry.id, entry.kind, entry.digest or "", entry.location or "", copied)
            expected.setdefault(file_of(entry), []).append(said)
        last, result.head = entry.seq, str(Head(entry.seq, entry.hash))
        result.entries += 1
        result.signatures += entry.kind in ("decision", "signer")
        progress(result.entries, total)


def _decision_faults(store: Store, histories: Histories, entry: LedgerEntry) -> Iterator[str]:
    if not histories.signed(entry).verified:
        yield f"entry {entry.seq} is not signed by somebody who was enrolled at the time"
    if sha256(store.ledger.content(entry.digest or "") or b"") != entry.digest:
        yield f"the content that entry {entry.seq} decided on has been changed or removed"


def _audit_signers(store: Store, result: Audit) -> None:
    if allowed_signers_differs(store.signers_file, Histories(store).roster):
        result.findings.append("allowed_signers differs from the signers that the ledger has enrolled")


def _audit_receipts(
    store: Store, result: Audit, expected: dict[str, list[_Expected]], progress: Callable[[int, int], None]
) -> None:
    files = {
        str(folder / file) for folder in (store.inbox, store.archive) for file in scan_inbox(folder).files
    }
    files |= {file for file in expected if os.path.lexists(file)}
    for file in sorted(files):
        result.findings += (f"{file}: {fault}" for fault in _disagreements(store, Path(file), expected))
        result.receipts += 1
        progress(result.receipts, len(files))


def _disagreements(store: Store, path: Path, expected: dict[str, list[_Expected]]) -> Iterator[str]:
    said = expected.get(as_stored(path), [])
    try:
        document = read_document(store, path)
    except FileNotFoundError:
        return
    except Unreadable as error:
        if said and said[-1].copied:
            yield f"it was decided on, and now can't be read: {error}"
        return
    if imitates_copy(document.text):
        yield "it holds a decision or outcome that is not the ledger's"
    present = {copy.id for copy in document.copies}
    for each in said:
        if each.copied and each.id not in present and document.holds(each.digest):
            yield f"its copy of the {each.kind} {each.id} is missing"
    latest = {each.location: each for each in said if each.kind == "decision"}
    for each in latest.values():
        if each.copied and not document.holds(each.digest):
            yield f"it has changed since the decision {each.id}"
