"""Writing the receipts of a board's items, and taking them away."""

import time
from contextlib import suppress
from pathlib import Path

from receipt_tui.adapters.boards.board import Item, Report
from receipt_tui.adapters.boards.touching import refresh_row
from receipt_tui.errors import Unreadable
from receipt_tui.reading.dialects.pull_request import without_checks
from receipt_tui.receipt.terms import OPEN_STATES
from receipt_tui.review.cases import cases_from
from receipt_tui.review.documents import read_document
from receipt_tui.review.histories import Histories
from receipt_tui.shift.archive import archive_file
from receipt_tui.storage.board_records import ARCHIVED, ItemRecord, Records
from receipt_tui.storage.files import diff_path, stamp_of
from receipt_tui.storage.inbox.own_files import write_own_file
from receipt_tui.storage.locks import turn_at
from receipt_tui.storage.store import Store
from receipt_tui.text.hashing import sha256_of
from receipt_tui.trust.states import settled_state
from receipt_tui.workspace.diff_files import stored_form


class MirroredFiles:
    def __init__(
        self,
        store: Store,
        folder: Path,
        records: Records,
        account: str,
        stamps: dict[str, int],
        report: Report,
    ) -> None:
        self._store, self._folder, self._records = store, folder, records
        self._account, self._stamps, self._report = account, stamps, report

    def holds(self, record: ItemRecord) -> bool:
        with suppress(FileNotFoundError, Unreadable):
            document = read_document(self._store, self._folder / record.file)
            self._stamps[record.file] = document.stamp if document.digest == record.digest else -1
            return document.digest == record.digest
        return False

    def take(self, record: ItemRecord, item: Item) -> ItemRecord:
        path, before = self._folder / record.file, record.digest
        diff, diff_sha256 = stored_form(item.diff) if item.diff is not None else (None, None)
        fresh = item.text(diff_sha256).encode(errors="replace")
        # Under the file's lock, so that no decision on the old content arrives in between.
        with turn_at(self._store.home, path):
            decided = self._decided_digests(record, path)
            content = self._decided_content(record, item, fresh, decided) or fresh
            record.kind, record.name, record.url = item.kind, item.name, item.url
            record.digest = sha256_of(content)
            record.versions[record.digest], record.handoffs[record.digest] = item.version, item.handoff
            record.checks = item.checks if content != fresh else ""
            record.watched = sorted({*record.watched, *decided.intersection(record.versions)})
            record.marks[self._account] = item.mark
            # The record goes first, so that the file is never read without it.
            self._records.save(record)
            if self.holds(record):
                refresh_row(path)
            elif record.digest == before and not path.exists() and self._is_settled(record, content):
                self._stamps[record.file] = ARCHIVED
            else:
                if diff is not None:
                    write_own_file(diff_path(path), diff, self._store.inbox, replace=True)
                write_own_file(path, content, self._store.inbox, replace=True)
                self._stamps[record.file] = stamp_of(path.lstat())
                news = "arrived" if not before else "restored" if before == record.digest else "changed"
                self._report(record.name, news, False)
        return record

    def _decided_digests(self, record: ItemRecord, path: Path) -> set[str]:
        ledger = self._store.ledger
        entries = [*ledger.at(str(path)), *(ledger.about(record.digest, str(path)) if record.digest else ())]
        return {entry.digest for entry in entries if entry.kind == "decision" and entry.digest}

    def _decided_content(
        self, record: ItemRecord, item: Item, fresh: bytes, decided: set[str]
    ) -> bytes | None:
        """A receipt that has been decided on stays as it is until what the decision is bound to changes."""
        ledger = self._store.ledger
        if record.digest in decided and record.versions[record.digest] == item.version:
            return ledger.content(record.digest)
        if record.digest and not self._store.fleet:
            return None
        # The record was lost, or it was decided on another machine.
        bound = without_checks(fresh.decode())
        contents = (ledger.content(digest) or b"" for digest in sorted(decided))
        return next(
            (each for each in contents if without_checks(each.decode(errors="replace")) == bound), None
        )

    def _is_settled(self, record: ItemRecord, content: bytes) -> bool:
        """`archive` takes settled receipts away. Any other that has gone is put back."""
        state = cases_from(self._store, self._folder / record.file, content)[0].state
        return state not in OPEN_STATES and state != "approved" and not record.needs_you

    def leave(self, record: ItemRecord) -> ItemRecord:
        """One that was decided on stays in the inbox as settled, so that its approval can still be revoked."""
        path = self._folder / record.file
        if record.marks.pop(self._account, None):
            record.left_at, record.checks = time.time(), ""
            self._records.save(record)
            refresh_row(path)
        if record.marks:
            return record
        history = Histories(self._store).of(record.digest, at=path)
        is_settled = settled_state(history, self._store.clock.now())
        if not (is_settled and self.holds(record)) and path.exists():
            archive_file(self._store, path)
            self._report(record.name, "has moved on, and is archived", False)
        if not path.exists():
            self._stamps.pop(record.file, None)
        return record
