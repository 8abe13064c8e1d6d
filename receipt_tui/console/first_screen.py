"""The first screen of a small inbox, worked out on another core while this process loads Textual.

Loading the models and the readers takes as long as loading Textual, and threads would only take turns at it.
"""

import os
import pickle
import select
import signal
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.storage.inbox.scan import some_files
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.console.content.layout import Layout
    from receipt_tui.queue.snapshot import Snapshot

_PATIENCE_SECONDS = 1
_LARGE = 3_000


class FirstScreen(NamedTuple):
    snapshot: "Snapshot"
    layout: "Layout"
    """Of the first row."""


class Prefetch:
    """It forks, so make it before this process has a thread or has opened the ledger."""

    def __init__(self, store: Store) -> None:
        self._pipe, write_end = os.pipe()
        self._child = os.fork()
        if not self._child:
            try:
                os.close(self._pipe)
                with open(write_end, "wb") as pipe:
                    pipe.write(pickle.dumps(_work_out(store.looking_at(store.inbox, read_only=True))))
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
    """A large inbox takes longer to load than the readers do, so loading it twice would gain nothing."""
    is_small_and_local = not store.database and len(some_files(store.inbox, _LARGE)) < _LARGE
    return Prefetch(store) if is_small_and_local else None


def _work_out(store: Store) -> FirstScreen | None:
    from receipt_tui.console.content.shown import layout_of
    from receipt_tui.queue.context import case_of_row
    from receipt_tui.queue.queue import Queue

    queue = Queue(store)
    queue.open()
    queue.scan()
    queue.read_some()
    queue.settle()
    snapshot = queue.snapshot()
    if not snapshot.open_count():
        return None
    return FirstScreen(snapshot, layout_of(case_of_row(store, snapshot.rows[0], snapshot.rows)))
