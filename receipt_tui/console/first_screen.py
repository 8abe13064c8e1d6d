"""The first screen of an inbox, worked out on another core while this process loads Textual.

Loading the models and the readers takes as long as loading Textual, and threads would only take turns at it.
"""

import os
import pickle
import select
import signal
from collections.abc import Iterator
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
_MOST_UNREAD = 100
_GLIMPSE, _NOT_WORTH_A_GLIMPSE = 5, 20


class FirstScreen(NamedTuple):
    snapshot: "Snapshot"
    layout: "Layout"
    """Of the first row."""


class Prefetch:
    """It forks, so make it before this process has a thread or has opened the ledger."""

    def __init__(self, store: Store, is_huge: bool) -> None:
        self.is_huge = is_huge
        read_end, write_end = os.pipe()
        self._child = os.fork()
        if not self._child:
            try:
                os.close(read_end)
                with open(write_end, "wb") as pipe:
                    for screen in _work_out(store.looking_at(store.inbox, read_only=True), is_huge):
                        pipe.write(pickle.dumps(screen))
                        pipe.flush()
            finally:
                os._exit(0)  # After a failure, the console does the same work and meets the error itself.
        os.close(write_end)
        self._read_end = read_end

    def screens(self) -> Iterator[FirstScreen]:
        """At most two: a glimpse, when some dozens of files are unread, and then all of them. Call it once."""
        try:
            with open(self._read_end, "rb") as pipe, suppress(EOFError, pickle.UnpicklingError):
                while select.select([pipe], [], [], _PATIENCE_SECONDS)[0]:
                    yield pickle.load(pipe)
        finally:
            os.kill(self._child, signal.SIGKILL)
            os.waitpid(self._child, 0)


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


def _work_out(store: Store, is_huge: bool) -> Iterator[FirstScreen]:
    from receipt_tui.queue.queue import Queue

    # It starts to scan a large inbox at once, so it comes before the slow imports.
    queue = Queue(store, loose=is_huge)
    from receipt_tui.console.content.shown import layout_of
    from receipt_tui.queue.context import case_of_row

    queue.open()
    for _ in _stages_of_reading(queue, is_huge):
        queue.settle()
        snapshot = queue.snapshot()._replace(connecting=bool(store.database))
        if snapshot.open_count():
            yield FirstScreen(snapshot, layout_of(case_of_row(store, snapshot.rows[0], snapshot.rows)))


def _stages_of_reading(queue: "Queue", is_huge: bool) -> Iterator[None]:
    """Pauses whenever there is something to show. The workers that many files take are the console's to start."""
    if is_huge:
        queue.read_a_few()
    else:
        new_files = queue.scan()
        if queue.backlog > _MOST_UNREAD:
            queue.read_now(new_files)
        else:
            if queue.backlog > _NOT_WORTH_A_GLIMPSE:
                queue.read_now(islice(new_files, _GLIMPSE))
                yield
            while queue.backlog:
                queue.read_some()
                queue.settle()
    yield
