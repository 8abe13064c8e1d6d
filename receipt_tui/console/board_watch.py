"""The console's own part of syncing: it follows each board, and knows which are out of touch."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from receipt_tui.adapters.syncing import SyncNews, following
from receipt_tui.errors import BadInput
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.adapters.boards.board_sync import BoardSync


class BoardWatch:
    def __init__(
        self,
        store: Store,
        drawn: threading.Event,
        changed: Callable[[], object],
        crashed: Callable[[Exception], object],
    ) -> None:
        """It starts once the first screen is `drawn`. `changed` is called when `faults` has."""
        self.faults: dict[str, str] = {}
        self._store, self._drawn, self._changed, self._crashed = store, drawn, changed, crashed
        self._syncs: list[BoardSync] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="boards", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Waits only for a decision that has not gone out yet, and never for a slow look at a board."""
        self._stop.set()
        if any(sync.owes_a_post() for sync in self._syncs):
            self._thread.join()

    def _run(self) -> None:
        self._drawn.wait()
        try:
            from receipt_tui.adapters.boards.board_sync import board_syncs

            self._syncs = board_syncs(self._store)
            with following(self._syncs, self._hear, self._crashed):
                self._stop.wait()
        except BadInput as error:
            self.faults = {"settings": str(error)}
            self._changed()
        except Exception as error:
            self._crashed(error)

    def _hear(self, news: SyncNews) -> None:
        """News about one card or pull request is on its row already."""
        if any(sync.name == news.source for sync in self._syncs):
            self.faults[news.source] = f"{news.source}: {news.text}" if news.fault else ""
            self._changed()
