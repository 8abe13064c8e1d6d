"""The audit: the whole chain, every signature, and each receipt against the ledger."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from receipt_tui.errors import BadInput, LedgerDamaged
from receipt_tui.queue.workers import in_batches
from receipt_tui.review.documents import file_of
from receipt_tui.review.histories import Histories
from receipt_tui.shift.checkpoints import last_checkpoint
from receipt_tui.shift.file_audit import FileJob, audit_files
from receipt_tui.storage.allowed_signers import allowed_signers_differs
from receipt_tui.storage.entries import Head, as_stored
from receipt_tui.storage.files import create_file, writing
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.store import Store

_BATCH = 250
_WORTH_WORKERS = 3_000


@dataclass
class Audit:
    entries: int = 0
    signatures: int = 0
    receipts: int = 0
    head: str = "0:"
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is worth knowing and is no fault."""


def audit(
    store: Store, known_head: str | None = None, progress: Callable[[int, int], None] = lambda *_: None
) -> Audit:
    result, head = Audit(), known_head and parse_head(known_head)
    store.feed.catch_up()
    # The database checks its own structure without holding up Python, so that goes on alongside.
    with ThreadPoolExecutor() as aside:
        structural_faults = aside.submit(store.upkeep.structural_faults)
        try:
            by_file, uncopied = _audit_chain(store, result, progress)
            if head and not store.upkeep.passed(head):
                result.findings.append(
                    f"the ledger no longer reaches the head {head}: its tail was removed or rewritten"
                )
            store.upkeep.require_whole_since()
            if store.fleet:
                result.head = str(store.upkeep.checkpoint())
                result.findings += store.fleet.ledger.differences()
                if store.fleet.membership.operator:
                    _audit_checkpoint(store, result)
            _audit_signers(store, result)
            _audit_files(store, result, by_file, uncopied, progress)
        except LedgerDamaged as damage:
            result.findings.append(str(damage))
        try:
            result.findings[:0] = (
                f"the database is damaged: {fault}" for fault in structural_faults.result()
            )
        except LedgerDamaged as damage:
            result.findings = list(dict.fromkeys([str(damage), *result.findings]))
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


def parse_head(text: str) -> Head:
    seq, colon, hash = text.strip().partition(":")
    if not (colon and seq.isdecimal() and len(seq) < 19):
        raise BadInput(f"'{text}' is not a chain head: give it as `audit` printed it, SEQ:HASH")
    return Head(int(seq), hash)


def _audit_chain(
    store: Store, result: Audit, progress: Callable[[int, int], None]
) -> tuple[dict[str, list[str]], frozenset[str]]:
    """Returns the ids of each file's decisions and outcomes, and of those whose copies may not be written yet."""
    by_file: dict[str, list[str]] = {}
    total, last = store.feed.head().seq, Head(0, "")
    uncopied = {entry.id for entry in store.owed.owed_copies()}
    for entry in store.upkeep.everything():
        is_intact = entry.hash == entry.expected_hash()
        if entry.seq != last.seq + 1:
            result.findings.append(f"entries {last.seq + 1} to {entry.seq - 1} have been removed")
        elif not is_intact:
            result.findings.append(f"entry {entry.seq} has been edited or moved")
        if is_intact and entry.kind == "archive":
            by_file.setdefault(json.loads(entry.body)["to"], []).extend(by_file.pop(file_of(entry), []))
        elif is_intact and entry.kind in ("decision", "outcome"):
            by_file.setdefault(file_of(entry), []).append(entry.id)
        if entry.seq > total:
            uncopied.add(entry.id)
        last = Head(entry.seq, entry.hash)
        result.entries += 1
        result.signatures += entry.kind in ("decision", "signer", "rules", "remark")
        progress(result.entries, total)
    result.head = str(last)
    return by_file, frozenset(uncopied)


def _audit_checkpoint(store: Store, result: Audit) -> None:
    if not (found := last_checkpoint(store)):
        result.notes.append("no checkpoint has been signed: see `receipt-tui fleet checkpoint`")
    elif store.upkeep.passed(found[0]):
        result.notes.append(f"nothing was removed or rewritten up to {found[1]}")
    else:
        result.findings.append(f"entries were removed or rewritten after {found[1]} had covered them")


def _audit_signers(store: Store, result: Audit) -> None:
    if allowed_signers_differs(store.signers_file, Histories(store).roster):
        result.findings.append("allowed_signers differs from the signers that the ledger has enrolled")


def _audit_files(
    store: Store,
    result: Audit,
    by_file: dict[str, list[str]],
    uncopied: frozenset[str],
    progress: Callable[[int, int], None],
) -> None:
    listed = (
        f"{folder}{os.sep}{file}"
        for folder in (store.inbox, store.archive)
        for file in scan_inbox(folder).files
    )
    jobs = [FileJob(file, by_file.pop(as_stored(file), ())) for file in sorted(set(listed))]
    jobs += (FileJob(file if os.path.lexists(file) else None, ids) for file, ids in by_file.items())
    result.receipts = sum(job.file is not None for job in jobs)
    for done, batch in enumerate(
        in_batches(partial(audit_files, store, uncopied), jobs, _BATCH, _WORTH_WORKERS)
    ):
        progress(done * _BATCH, len(jobs))
        for found in batch:
            (result.findings if found.is_fault else result.notes).append(found.text)
