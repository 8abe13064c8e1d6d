"""Keeping one folder of the inbox true to a board, and noticing the decisions on it."""

import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from receipt_tui.adapters.boards.board import Board, ItemError, Report
from receipt_tui.storage.board_records import ARCHIVED, ItemRecord, Memory, Records
from receipt_tui.storage.entries import Head
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.adapters.boards.mirrored_files import MirroredFiles

_FORGET_SECONDS = 30 * 86_400


class BoardFolder:
    """It lives for one round of syncing, under the board's lock."""

    def __init__(
        self, store: Store, board: Board, folder: Path, records: Records, memory: Memory, report: Report
    ) -> None:
        self._store, self._board, self._folder = store, board, folder
        self._records, self._account, self._report = records, memory.account, report
        self._memory = memory
        self._stamps: dict[str, int] = memory.setdefault("stamps", {}).setdefault(str(store.inbox), {})
        """The stamp that each file had when it was last known to hold its receipt."""

    def pull(self) -> Iterator[ItemRecord]:
        """Yields each record that it has changed."""
        listing, records = self._board.changes(), self._records.by_key
        scan = scan_inbox(self._folder, subfolders=False)
        stamps = dict(zip(scan.files, scan.stamps, strict=True))
        marks = {
            key: listed.mark
            for key, listed in listing.items()
            if listed.wanted or (key in records and (records[key].posts or records[key].watched))
        }
        for record in [record for key, record in records.items() if key not in marks]:
            if self._account in record.marks or (not record.marks and self._has_changed(record, stamps)):
                yield self._files.leave(record)
            elif not record.marks and not record.watched and time.time() > record.left_at + _FORGET_SECONDS:
                self._records.remove(record)
                self._stamps.pop(record.file, None)
        for key, mark in marks.items():
            known = records.get(key)
            if known and known.marks.get(self._account) == mark and self._is_intact(known, stamps):
                continue
            try:
                item = self._board.read(key)
            except ItemError as error:
                self._report("", f"{known.name if known else key} can't be fetched: {error}", True)
                continue
            if item:
                yield self._files.take(known or ItemRecord(key, item.file), item)
            elif known:
                yield self._files.leave(known)

    def watch_new_decisions(self) -> list[ItemRecord]:
        """Notes the ledger's news in the records, and returns those that may have something to post."""
        feed, records = self._store.feed, self._records.by_key.values()
        seen, head = Head(*self._memory.get("head", (0, ""))), feed.head()
        if seen == head:
            return []
        touched = dict(feed.touched_since(seen.seq if feed.reaches(seen) else 0))
        known = {digest for record in records for digest in record.versions}
        unknown = {location for digest, location in touched.items() if digest not in known}
        for record in records if unknown else ():
            # A colleague's machine may have fetched it when CI said something else.
            if self._account in record.marks and str(self._folder / record.file) in unknown:
                record.marks[self._account] = "read it again"
                self._records.save(record)
        found = [record for record in records if not touched.keys().isdisjoint(record.versions)]
        for record in found:
            record.watched = sorted({*record.watched, *touched.keys() & record.versions.keys()})
            self._records.save(record)
        self._memory["head"] = list(head)
        return found

    def _has_changed(self, record: ItemRecord, stamps: dict[str, int]) -> bool:
        return stamps.get(record.file, ARCHIVED) != self._stamps.get(record.file, ARCHIVED)

    def _is_intact(self, record: ItemRecord, stamps: dict[str, int]) -> bool:
        if record.file not in stamps:
            return self._stamps.get(record.file) == ARCHIVED
        return not self._has_changed(record, stamps) or self._files.holds(record)

    @cached_property
    def _files(self) -> "MirroredFiles":
        """Imported only when something has changed, as it brings in the reader."""
        from receipt_tui.adapters.boards.mirrored_files import MirroredFiles

        return MirroredFiles(
            self._store, self._folder, self._records, self._account, self._stamps, self._report
        )
