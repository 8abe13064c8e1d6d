"""One board's rounds: post what is due, and fetch what has changed."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from receipt_tui.adapters.boards.board import Board, NeedsMending
from receipt_tui.adapters.boards.board_folder import BoardFolder
from receipt_tui.adapters.syncing import SyncNews, Tell
from receipt_tui.errors import Busy, ReceiptError
from receipt_tui.storage.board_records import BOARDS, Memory, Records, read_record
from receipt_tui.storage.board_settings import BoardSettings, HermesSettings, boards_from
from receipt_tui.storage.inbox.own_files import make_own_folder
from receipt_tui.storage.locks import locked
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.adapters.boards.posting import Poster

_LEDGER_LOOK_SECONDS = 0.2
_SAVE_SECONDS = 5
_PASSING_PATIENCE_SECONDS = 10


def board_syncs(store: Store) -> list["BoardSync"]:
    return [BoardSync(store, settings) for settings in boards_from(store.settings.boards, store.home)]


def sync_in_passing(store: Store, progress: Callable[[int, int], None]) -> list[SyncNews]:
    """One round of each board, for a command with another job. Returns the faults."""
    news: list[SyncNews] = []

    def tell(each: SyncNews) -> None:
        news.append(each)
        progress(len(news), 0)

    for sync in board_syncs(store):
        sync.once(tell, _PASSING_PATIENCE_SECONDS, insist=False)
    return [each for each in news if each.fault]


def post_decisions(store: Store, locations: Sequence[str]) -> list[SyncNews]:
    """One round of the boards that these receipts came from. Returns the news about them."""
    found: list[SyncNews] = []
    # A mistake in a board's settings must not fail a decision on any other receipt.
    from_boards = any(Path(location).parent.parent.name == BOARDS for location in locations)
    for sync in board_syncs(store) if from_boards else ():
        if files := [Path(location).name for location in locations if sync.holds(location)]:
            news: list[SyncNews] = []
            sync.once(news.append, _PASSING_PATIENCE_SECONDS, insist=False)
            records = (read_record(store.home, sync.folder.name, file) for file in files)
            names = {record.name for record in records if record}
            found += [each for each in news if each.source in names] or [
                each for each in news if each.source == sync.name
            ]
    return found


class BoardSync:
    def __init__(self, store: Store, settings: BoardSettings) -> None:
        self.name, self.folder = settings.name, store.inbox / BOARDS / settings.folder
        self._store, self._settings = store, settings
        self._records = Records(store.home, settings.folder)
        self._memory = Memory(store.home, settings.folder)
        self._board: Board | None = None
        self._posted_up_to: int | None = None

    def holds(self, location: str) -> bool:
        return f"{BOARDS}/{self.folder.name}/" in location

    def once(self, tell: Tell, patience: float = 120, insist: bool = True) -> None:
        """`patience` is how long it waits for another process to finish its round."""
        try:
            self._round(tell, patience, insist=insist)
        except Busy:
            tell(SyncNews(self.name, "another process is syncing it, and has not finished", True))
        except ReceiptError as error:
            tell(SyncNews(self.name, str(error), True))
        finally:
            self._close()

    def follow(self, stop: threading.Event, tell: Tell) -> None:
        faults: set[SyncNews] = set()
        next_round = 0.0
        while True:
            stopping = stop.is_set()
            head, owed = self._ledger_news()
            # A decision that was signed just before quitting still goes out.
            if owed or (not stopping and time.monotonic() >= next_round):
                with suppress(Busy):
                    faults = self._followed_round(faults, tell, stop)
                    next_round, owed = time.monotonic() + self._settings.every, False
            if not owed:
                self._posted_up_to = head
            if stopping:
                return self._close()
            stop.wait(_LEDGER_LOOK_SECONDS)

    def owes_a_post(self) -> bool:
        """While it follows: whether a decision has come that no round has dealt with."""
        return self._ledger_news()[1]

    def _followed_round(self, known: set[SyncNews], tell: Tell, stop: threading.Event) -> set[SyncNews]:
        """Returns its faults. Each is told when it begins, and not again in every round."""
        faults: set[SyncNews] = set()

        def tell_new(news: SyncNews) -> None:
            if news.fault:
                faults.add(news)
            if news not in known:
                tell(news)

        try:
            self._round(tell_new, 5 if stop.is_set() else 0, stopped=stop.is_set)
        except Busy:
            raise
        except ReceiptError as error:
            tell_new(SyncNews(self.name, str(error), True))
        if self.name in {fault.source for fault in known} - {fault.source for fault in faults}:
            tell(SyncNews(self.name, "in touch again"))
        return faults

    def _ledger_news(self) -> tuple[int | None, bool]:
        """How far the ledger has got, and whether that took in a decision about this board."""
        seen = self._posted_up_to
        with suppress(ReceiptError):
            head = self._store.feed.head().seq
            touched = self._store.feed.touched_since(seen) if seen is not None and seen != head else []
            return head, any(self.holds(location or "") for _, location in touched)
        return seen, False

    def _round(
        self, tell: Tell, patience: float, insist: bool = False, stopped: Callable[[], bool] = lambda: False
    ) -> None:
        def report(name: str, text: str, fault: bool) -> None:
            tell(SyncNews(name or self.name, text, fault))

        @cache
        def poster() -> "Poster":
            """A round with nothing to post does without its imports, which would take most of its time."""
            from receipt_tui.adapters.boards.posting import Poster

            return Poster(self._store, board, self.folder, self._records, report, insist)

        make_own_folder(self.folder, self._store.inbox)
        self._board = board = self._board or _open(self._settings, self._memory)
        with locked(self._records.lock, patience):
            self._records.load()
            self._memory.load()
            folder = BoardFolder(self._store, board, self.folder, self._records, self._memory, report)
            try:
                self._post_and_pull(poster, folder, stopped)
            except BaseException:
                self._records.forget_changes()
                raise
            finally:
                self._memory.save()

    def _post_and_pull(
        self, poster: Callable[[], "Poster"], folder: BoardFolder, stopped: Callable[[], bool]
    ) -> None:
        folder.watch_new_decisions()
        watched = [record for record in self._records.by_key.values() if record.watched]
        for record in watched:
            poster().settle(record)
        if outage := watched and poster().outage:
            raise outage
        save_at = time.monotonic() + _SAVE_SECONDS
        for changed in () if stopped() else folder.pull():
            if changed.watched or changed.posts:
                poster().settle(changed)
            # A decision doesn't wait for the first fetch of a large board to end.
            for record in folder.watch_new_decisions():
                poster().settle(record)
            if stopped():
                return
            if time.monotonic() > save_at:
                self._memory.save()
                save_at = time.monotonic() + _SAVE_SECONDS

    def _close(self) -> None:
        if self._board:
            self._board.close()
        self._board = None


def _open(settings: BoardSettings, memory: Memory) -> Board:
    if isinstance(settings, HermesSettings):
        from receipt_tui.adapters.boards.hermes import Hermes

        return Hermes(settings, memory)
    if not find_spec("httpx"):
        raise NeedsMending('pull requests need the boards extra: run pip install ".[boards]" in the checkout')
    from receipt_tui.adapters.boards.gitea import Gitea
    from receipt_tui.adapters.boards.github import GitHub

    return (GitHub if settings.kind == "github" else Gitea)(settings, memory)
