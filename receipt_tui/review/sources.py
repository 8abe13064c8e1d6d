"""The files that cases are read from, one by one or a handful at a time."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import read_file, stamp_of

_HANDFUL_FILES, _HANDFUL_BYTES = 100, 100_000

T = TypeVar("T")
Steps = Generator[None, None, T]
"""Work that yields between its steps, and returns its result."""


class Source(NamedTuple):
    path: Path
    data: bytes
    modified: float = 0
    stamp: int = 0
    error: Unreadable | None = None
    """Why it has no bytes. `data` then only tells this failure from another."""


def source_at(path: Path, inbox: Path) -> Source:
    """Raises `FileNotFoundError`."""
    try:
        data, status = read_file(path, inbox)
    except Unreadable as error:
        modified, stamp = 0.0, 0
        with suppress(PermissionError):
            status = _status_or_gone(path)
            modified, stamp = status.st_mtime, stamp_of(status)
        return Source(path, f"{modified} {error}".encode(), modified, stamp, error)
    return Source(path, data, status.st_mtime, stamp_of(status))


def handfuls(paths: Iterable[Path], inbox: Path) -> Iterator[list[Source | None]]:
    """As many files as can be in memory together. None stands for one that has gone."""
    handful: list[Source | None] = []
    size = 0
    for path in paths:
        source = None
        with suppress(FileNotFoundError):
            source = source_at(path, inbox)
            size += len(source.data)
        handful.append(source)
        if size > _HANDFUL_BYTES or len(handful) == _HANDFUL_FILES:
            yield handful
            handful, size = [], 0
    yield handful


def _status_or_gone(path: Path) -> os.stat_result:
    try:
        return path.lstat()
    except NotADirectoryError:
        raise FileNotFoundError(path) from None


def in_lockstep(jobs: Sequence[Steps[T]]) -> list[T]:
    """Does one step of every job before the next of any, which keeps its code in the processor's cache."""
    results: dict[int, T] = {}
    while len(results) < len(jobs):
        for number, job in enumerate(jobs):
            try:
                if number not in results:
                    next(job)
            except StopIteration as end:
                results[number] = end.value
    return [results[number] for number in range(len(jobs))]
