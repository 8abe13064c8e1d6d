"""Bounded looks at the files that a command's words lead to."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import read_file

MOST_FILES_IN_FOLDER = 5_000
_MOST_WILD_FOLDERS = 3
_LARGEST_TEXT = 2**20
_MANIFESTS = (".yaml", ".yml", ".json", ".tpl", ".tf", ".tfvars", ".hcl", ".sql")
_SIDE_FOLDERS = frozenset({".git", ".terraform", "__pycache__", "node_modules", ".venv"})
_LIVE_DATA = (".log", ".db", ".sqlite", ".sqlite3", ".duckdb", ".pid", ".tfstate")


def is_live_data(path: str) -> bool:
    """Such a file changes by itself, so an approval that was bound to it could never be used."""
    return path.endswith(_LIVE_DATA) or path.startswith(("/proc/", "/sys/", "/dev/"))


def matches_of(word: str, folder: str) -> Iterator[str]:
    """The paths that the shell would make of a word, as far as they exist."""
    name = os.path.expanduser(word)
    path = os.path.join(folder, name)
    if name and os.path.lexists(path):
        yield os.path.normpath(path)
    elif 0 < sum(map(glob.has_magic, name.split("/"))) <= _MOST_WILD_FOLDERS:
        yield from (
            os.path.normpath(os.path.join(folder, each)) for each in glob.iglob(name, root_dir=folder)
        )


def files_matching(pattern: str) -> list[str]:
    matches = islice(matches_of(pattern, "/"), MOST_FILES_IN_FOLDER)
    return sorted(path for path in matches if os.path.isfile(path) and not is_live_data(path))


def manifests_under(folder: str) -> list[str]:
    """Held receipts, which have `-sha-` in their names, are left out: an inbox may lie in the folder."""
    found: list[str] = []
    for parent, folders, names in islice(os.walk(folder), MOST_FILES_IN_FOLDER):
        folders[:] = sorted(set(folders) - _SIDE_FOLDERS)
        found += [
            os.path.join(parent, name)
            for name in sorted(names)
            if name.endswith(_MANIFESTS) and "-sha-" not in name
        ]
    return found[:MOST_FILES_IN_FOLDER]


def text_in(path: str) -> str | None:
    """None for a file that is large, is not text or can't be read."""
    with suppress(OSError, Unreadable):
        if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_TEXT:
            data = read_file(Path(os.path.realpath(path)), None).data
            return None if b"\0" in data else data.decode("utf-8-sig", "backslashreplace")
    return None
