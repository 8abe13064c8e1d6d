"""The part of the audit that goes file by file: the decisions on a file, and the copies of them in it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.review.documents import Document, document_from, file_of
from receipt_tui.review.histories import Histories
from receipt_tui.storage.entries import LedgerEntry
from receipt_tui.storage.files import read_file
from receipt_tui.storage.inbox.copies import record_ids
from receipt_tui.storage.inbox.copy_text import copy_of_decision, copy_of_outcome
from receipt_tui.storage.inbox.reformatted import TrueCopy, holds_forged_copy, imitates_copy
from receipt_tui.storage.store import Store
from receipt_tui.text.hashing import sha256_of
from receipt_tui.trust.decisions import Decision, Outcome


class FileJob(NamedTuple):
    file: str | None
    """None when the file has gone. Its decisions are still verified."""
    ids: Sequence[str]
    """Of its decisions and outcomes, oldest first."""


class Found(NamedTuple):
    text: str
    is_fault: bool = True
    """A receipt that was merely edited after its decision is stale, which the queue shows. That is no fault."""


def audit_files(store: Store, uncopied: frozenset[str], jobs: Sequence[FileJob]) -> list[Found]:
    """`uncopied` are the entries whose copies may not have been written yet."""
    histories, found = Histories(store), list[Found]()
    entries = {entry.id: entry for entry in store.ledger.with_ids([id for job in jobs for id in job.ids])}
    # All the signatures, then all the contents, then the files: each kind of work is quicker in one run.
    decisions = [entry for entry in entries.values() if entry.kind == "decision"]
    found += (
        Found(f"entry {entry.seq} is not signed by somebody who was enrolled at the time")
        for entry in decisions
        if not histories.signed(entry).verified
    )
    found += (
        Found(f"the content that entry {entry.seq} decided on has been changed or removed")
        for entry in decisions
        if sha256_of(store.ledger.content(entry.digest or "") or b"") != entry.digest
    )
    for file, ids in jobs:
        said = [entries[id] for id in ids if id in entries]
        found += (Found(f"an index has lost the entry {id}") for id in ids if id not in entries)
        if file:
            copied = [entry for entry in said if entry.span and entry.id not in uncopied]
            for text, is_fault in _disagreements(store, histories, Path(file), said, copied):
                found.append(Found(f"{file}: {text}", is_fault))
    return found


def _disagreements(
    store: Store, histories: Histories, path: Path, said: list[LedgerEntry], copied: list[LedgerEntry]
) -> Iterator[Found]:
    try:
        document = document_from(store, path, read_file(path, store.inbox).data, known=said)
    except FileNotFoundError:
        return
    except Unreadable as error:
        if copied and copied[-1] is said[-1]:
            yield Found(f"it was decided on, and now can't be read: {error}")
        return
    if imitates_copy(document.text):
        true_copies = list(_true_copies(store, histories, document, said))
        if holds_forged_copy(document.text, document.syntax, true_copies):
            yield Found("it holds a decision or outcome that is not the ledger's")
    present, sent_again = {copy.id for copy in document.copies}, False
    for entry in copied:
        is_missing = entry.id not in present and document.holds(entry.digest or "")
        if entry.kind == "decision":
            sent_again = is_missing and _is_spent(store, histories, entry)
        if is_missing and not sent_again:
            yield Found(f"its copy of the {entry.kind} {entry.id} is missing")
    latest = {entry.location: entry for entry in said if entry.kind == "decision"}
    for entry in latest.values():
        if entry in copied and not document.holds(entry.digest or ""):
            yield Found(f"stale: it has changed since the decision {entry.id}", is_fault=False)


def _true_copies(
    store: Store, histories: Histories, document: Document, said: list[LedgerEntry]
) -> Iterator[TrueCopy]:
    """Of the entries that the file names. One that was made for another file counts only if that file has gone."""
    for entry in store.ledger.with_ids(record_ids(document.text)):
        if entry.span and (entry in said or not os.path.lexists(file_of(entry))):
            if entry.kind == "decision":
                copy = copy_of_decision(histories.record(Decision, entry), entry.body, entry.signature or "")
            else:
                copy = copy_of_outcome(histories.record(Outcome, entry))
            yield TrueCopy(copy.data, entry.span)


def _is_spent(store: Store, histories: Histories, entry: LedgerEntry) -> bool:
    """Such a decision holds nobody back, so the same text without its copy is simply a new request."""
    history = histories.of(entry.digest or "", at=entry.location)
    signed = next((each for each in history.decisions if each.seq == entry.seq), None)
    if signed and signed.decision.verdict == "approved":
        return history.status(signed, store.clock.now()) in ("used", "expired")
    return bool(signed and signed.decision.verdict == "dismissed")
