"""Probes the claims of the queue's rows, so that a contradicted receipt reaches the operator by itself."""

import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from heapq import nlargest
from threading import Thread

from receipt_tui.errors import ReceiptError
from receipt_tui.queue.row_table import RowTable
from receipt_tui.queue.rows import Row
from receipt_tui.storage.debug_log import log_bug
from receipt_tui.storage.store import Store
from receipt_tui.workspace.roots import root_folders

_BATCH = 50
_BATCH_SECONDS = 0.5
# An agent often writes its receipt just before it commits or pushes, so a contradiction is looked at again.
_AGAIN_SECONDS = 20


class RowProbes:
    """Git runs in a thread of its own, since a slow repository must not hold up the queue."""

    def __init__(self, store: Store, read_anew: Callable[[list[str]], None]) -> None:
        self._store, self._read_anew = store, read_anew
        self._busy = False
        self._found: list[tuple[Row, str]] = []
        self._roots = 0
        self._looked_at: object = None
        self._probed_at: dict[tuple[str, int], float] = {}

    @property
    def under_way(self) -> bool:
        return self._busy or bool(self._found)

    def start_next(self, table: RowTable) -> None:
        if not self.under_way and (rows := self._due(table)):
            self._busy = True
            Thread(target=self._probe, args=(rows,), name="probes", daemon=True).start()

    def catch_up(self, table: RowTable) -> None:
        """For a command: one batch, newest first. The index remembers it, so the next command does the next."""
        self._probe(self._due(table))
        self.apply(table)

    def _due(self, table: RowTable) -> list[Row]:
        folders, now = root_folders(self._store.settings.roots, self._store.home), time.monotonic()
        self._roots = zlib.crc32(ascii(folders).encode()) | 2
        # With nothing to probe against, a new row is no reason to go through them all.
        version = table.version if folders or self._store.database else None
        seen, self._looked_at = self._looked_at, (version, self._roots, now // _AGAIN_SECONDS)
        if seen == self._looked_at:
            return []
        again = now - _AGAIN_SECONDS
        due = (
            row
            for row in table.ordered
            if row.probed
            and (
                ((folders or row.sender) and row.probed != self._roots)
                or (row.contradiction and self._probed_at.get(row.key, again) <= again)
            )
        )
        return nlargest(_BATCH, due, key=lambda row: (not row.contradiction, row.at))

    def _probe(self, rows: list[Row]) -> None:
        ends = time.monotonic() + _BATCH_SECONDS
        for row in rows:
            self._found.append((row, self._contradiction_in(row)))
            if time.monotonic() > ends:
                break
        self._busy = False

    def _contradiction_in(self, row: Row) -> str:
        from receipt_tui.review.cases import open_case
        from receipt_tui.review.documents import Reference
        from receipt_tui.review.probing import unasked_contradiction

        try:
            with suppress(ReceiptError):
                case = open_case(self._store, Reference(self._store.inbox / row.file, row.part or 1))
                return unasked_contradiction(self._store, case) if case.digest == row.digest else ""
        except Exception as error:  # One receipt that trips a bug must not stop the probes of the others.
            log_bug(error, self._store.home)
        return ""

    def apply(self, table: RowTable) -> None:
        """Puts what was found into the table."""
        while self._found:
            probed, contradiction = self._found.pop()
            self._looked_at = None
            if contradiction:
                self._probed_at[probed.key] = time.monotonic()
            rows = table.rows_of(probed.file)
            if probed.contradiction and not contradiction:
                self._read_anew([probed.file])
            else:
                table.put({probed.file: tuple(self._marked(row, probed, contradiction) for row in rows)})

    def _marked(self, row: Row, probed: Row, contradiction: str) -> Row:
        if not row.probed or (row.part, row.digest) != (probed.part, probed.digest):
            return row
        row = row._replace(probed=self._roots, contradiction=contradiction)
        if not contradiction:
            return row
        state = "review" if row.own_state == "done" else row.own_state
        return row._replace(state=state, own_state=state, own_need=True, headline=contradiction)
