"""Saved filters and snoozes. They belong to one account, and change nothing that an agent or a colleague sees."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from receipt_tui.errors import BadInput
from receipt_tui.queue.query import parse_query
from receipt_tui.storage.accounts import read_profile
from receipt_tui.storage.preference_file import Preferences, changing_preferences, read_preferences
from receipt_tui.storage.store import Store


def saved_filters(home: Path) -> dict[str, str]:
    return read_preferences(home).filters


def save_filter(store: Store, name: str, query: str) -> None:
    if not name.strip() or not parse_query(query).terms:
        raise BadInput("a saved filter needs a name and at least one term")
    with _changing(store) as preferences:
        preferences.filters[name.strip()] = query


def forget_filter(store: Store, name: str) -> None:
    with _changing(store) as preferences:
        preferences.filters.pop(name, None)


def snoozes(home: Path) -> dict[str, float]:
    """When each digest wakes. A receipt that changes has another digest, so it is awake at once."""
    return _still_asleep(read_preferences(home))


def snooze(store: Store, digests: Iterable[str], seconds: float) -> None:
    with _changing(store) as preferences:
        preferences.snoozes |= dict.fromkeys(digests, time.time() + seconds)


def wake(store: Store, digests: Iterable[str]) -> None:
    with _changing(store) as preferences:
        for digest in digests:
            preferences.snoozes.pop(digest, None)


@contextmanager
def _changing(store: Store) -> Iterator[Preferences]:
    store.require_writable()
    with changing_preferences(store.home) as preferences:
        preferences.snoozes = _still_asleep(preferences)
        yield preferences


def _still_asleep(preferences: Preferences) -> dict[str, float]:
    now = time.time()
    return {digest: until for digest, until in preferences.snoozes.items() if until > now}


def own_identity(home: Path) -> str:
    """The operator's name for display, found without opening a key. It is empty when only the key could tell."""
    profile = None if os.environ.get("RECEIPT_TUI_KEY") else read_profile(home)
    return profile.identity if profile else ""
