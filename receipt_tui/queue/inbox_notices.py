"""Saying so when an empty queue would mislead: agents wait somewhere else, or the inbox has gone."""

import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from receipt_tui.errors import ReceiptError
from receipt_tui.storage.store import Store

_MOST_NAMED = 3
_LOOK_SECONDS = 1


class InboxNotices:
    def __init__(self, store: Store) -> None:
        self._store, self._was_there = store, False
        self._due = float("-inf")
        self._current: str | None = None
        self._files: dict[str, Path | None] = {}

    def current(self) -> str | None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _LOOK_SECONDS
            with suppress(ReceiptError):  # The queue itself reports a ledger that can't be read.
                self._current = self._look()
        return self._current

    def _look(self) -> str | None:
        inbox = self._store.inbox
        is_there = inbox.is_dir()
        self._was_there |= is_there
        gone = self._was_there and not is_there
        notices = [f"The inbox {inbox} has gone: it was moved or removed."] if gone else []
        for folder, count in self._waiting_elsewhere().most_common(_MOST_NAMED):
            agents = "1 agent waits" if count == 1 else f"{count} agents wait"
            notices.append(f"{agents} in another inbox: open it with --inbox {folder}")
        return " ".join(notices) or None

    def _waiting_elsewhere(self) -> Counter[Path]:
        if self._store.database:
            return Counter()  # A fleet's consoles mirror every agent's inbox.
        waiting, known = self._store.wake_ups.listeners(), self._files
        self._files = {digest: known.get(digest) or self._file_of(digest) for digest in waiting}
        folders: Counter[Path] = Counter()
        for digest, file in self._files.items():
            if file and not file.is_relative_to(self._store.inbox):
                folders[file.parent] += waiting[digest]
        return folders

    def _file_of(self, digest: str) -> Path | None:
        holds = [entry.location or "" for entry in self._store.ledger.about(digest) if entry.kind == "hold"]
        return Path(holds[-1]) if holds and os.path.isabs(holds[-1]) else None
