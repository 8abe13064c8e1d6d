"""One account's saved filters and snoozes. They can't be rebuilt, so they are kept twice."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from receipt_tui.errors import BadInput, StorageError
from receipt_tui.storage.accounts import account_folder, make_account_folder
from receipt_tui.storage.files import writing
from receipt_tui.storage.locks import locked
from receipt_tui.storage.tiny import open_table

FORMAT_VERSION = 1
_FILES = ("preferences.json", "preferences.spare.json")
_TABLE = "preferences"


@dataclass
class Preferences:
    filters: dict[str, str] = field(default_factory=dict)
    """Name to query."""
    snoozes: dict[str, float] = field(default_factory=dict)
    """A receipt's digest to the time when it wakes."""


def read_preferences(home: Path) -> Preferences:
    """Raises `StorageError` only when no copy can be read."""
    damage = None
    for name in _FILES:
        try:
            if found := _read(account_folder(home) / name):
                return found
        except StorageError as error:
            damage = damage or error
    if damage:
        raise damage
    return Preferences()


@contextmanager
def changing_preferences(home: Path) -> Iterator[Preferences]:
    """What is on disk now, which is written back at the end."""
    with writing(account_folder(home)):
        folder = make_account_folder(home)
    with locked(folder / ".lock"):
        for name in _FILES:
            _set_aside_if_damaged(folder / name)
        preferences = read_preferences(home)
        yield preferences
        document = {"version": FORMAT_VERSION, **asdict(preferences)}
        for name in _FILES:
            table = open_table(folder / name, _TABLE)
            if not table.update(document):
                table.insert(document)


def _read(path: Path) -> Preferences | None:
    try:
        documents = open_table(path, _TABLE).all()
    except (AttributeError, TypeError, ValueError):
        raise StorageError(f"can't read {path}: it is not a TinyDB file") from None
    match documents:
        case []:
            return None
        case [{"version": int(version)}] if version > FORMAT_VERSION:
            raise BadInput(f"{path} is from a newer receipt-tui: upgrade to use saved filters and snoozes")
        case [{"filters": dict(filters), "snoozes": dict(snoozes)}] if all(
            isinstance(query, str) for query in filters.values()
        ) and all(isinstance(until, int | float) for until in snoozes.values()):
            return Preferences(filters, snoozes)
    raise StorageError(f"can't read {path}: it holds no saved filters and snoozes")


def _set_aside_if_damaged(path: Path) -> None:
    try:
        _read(path)
    except StorageError:
        path.rename(path.with_suffix(f".damaged-{os.urandom(4).hex()}"))
