"""The first screen of an inbox, worked out on another core while this process loads Textual.

Loading the models and the readers takes as long as loading Textual, and threads would only take turns at it.
"""

import os
import pickle
import select
import signal
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.console.content.layout import Layout
    from receipt_tui.queue.queue import Queue
    from receipt_tui.queue.snapshot import Snapshot

_PATIENCE_SECONDS = 2
_HUGE = 20_000
_FEW_UNREAD = 100


class FirstScreen(NamedTuple):
    snapshot: "Snapshot"
    layout: "Layout"
    """Of the first row."""


class Prefetch:
    """It forks, so make it before this process has a thread or has opened the ledger."""

    def __init__(self, store: Store, is_huge: bool) -> None:
        self.is_huge = is_huge
        self._pipe, write_end = os.pipe()
        self._child = os.fork()
        if not self._child:
            try:
                os.close(self._pipe)
                with open(write_end, "wb") as pipe:
                    pipe.write(
                        pickle.dumps(_work_out(store.looking_at(store.inbox, read_only=True), is_huge))
                    )
            finally:
                os._exit(0)  # After a failure, the console does the same work and meets the error itself.
        os.close(write_end)

    def take(self) -> FirstScreen | None:
        with open(self._pipe, "rb") as pipe:
            sent = pipe.read() if select.select([pipe], [], [], _PATIENCE_SECONDS)[0] else b""
        os.kill(self._child, signal.SIGKILL)
        os.waitpid(self._child, 0)
        return pickle.loads(sent) if sent else None


def prefetch(store: Store) -> Prefetch | None:
    """A huge index takes far longer to load than the readers do, so loading it twice would gain nothing.

    In a fleet, only an operator's home can be read without asking the database.
    """
    needs_database = store.database and not (store.membership and store.membership.operator)
    if needs_database or os.cpu_count() == 1:
        return None
    if not _is_huge(store.inbox):
        return Prefetch(store, is_huge=False)
    from receipt_tui.queue.index import Index

    return None if Index(store.home, store.inbox).exists() else Prefetch(store, is_huge=True)


def _is_huge(inbox: Path) -> bool:
    """Goes by names alone, which is many times quicker than a scan."""
    folders, count = [str(inbox)], 0
    while folders and count < _HUGE:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            some = list(islice(entries, _HUGE))
            folders += (entry.path for entry in some if entry.is_dir(follow_symlinks=False))
            count += len(some)
    return count >= _HUGE


def _work_out(store: Store, is_huge: bool) -> FirstScreen | None:
    """Of a huge inbox, it reads only the first few files that it finds."""
    from receipt_tui.queue.queue import Queue

    # It starts to scan a large inbox at once, so it comes before the slow imports.
    queue = Queue(store, loose=is_huge)
    from receipt_tui.console.content.shown import layout_of
    from receipt_tui.queue.context import case_of_row

    queue.open()
    if is_huge:
        queue.read_a_few()
    else:
        _catch_up(queue)
    queue.settle()
    snapshot = queue.snapshot()._replace(connecting=bool(store.database))
    if not snapshot.open_count():
        return None
    return FirstScreen(snapshot, layout_of(case_of_row(store, snapshot.rows[0], snapshot.rows)))


def _catch_up(queue: "Queue") -> None:
    new_files = queue.scan()
    if queue.backlog <= _FEW_UNREAD:
        queue.read_some()
    else:
        queue.read_now(new_files)  # The workers that the rest would take are the console's to start.
