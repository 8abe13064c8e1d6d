"""The cases that a command's arguments name: files, `FILE#N` and folders."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import BadInput, StorageError
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.review.cases import Case, Depth, cases_from, open_case, read_many
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.store import Store


class Named(NamedTuple):
    name: str
    """As the user would type it."""
    case: Case

    @property
    def receipt(self) -> Receipt:
        return self.case.receipt


def cases_named(store: Store, name: str) -> Iterator[Named]:
    """A folder gives every receipt in it and below it. Raises `BadInput` when there is none."""
    if os.path.isdir(name):
        yield from cases_in(store, name, files_in(name))
    else:
        yield Named(name, open_case(store, name))


def files_in(folder: str) -> list[str]:
    scan = scan_inbox(Path(folder).resolve())
    if scan.error:
        raise StorageError(scan.error)
    if not scan.files:
        raise BadInput(f"{folder}: the folder holds no receipt")
    return sorted(set(scan.files))


def cases_in(store: Store, folder: str, files: Sequence[str], depth: Depth = "whole") -> Iterator[Named]:
    typed, real = Path(folder), Path(folder).resolve()
    for file, cases in zip(files, read_many(store, map(real.joinpath, files), depth), strict=True):
        for case in cases:
            yield Named(str(case.reference._replace(path=typed / file)), case)


def case_in_hand(store: Store, data: bytes, label: str = "standard input") -> Named:
    """Reads bytes that no file holds. A log gives its newest receipt, as a file does."""
    return Named(label, cases_from(store, Path(label), data, only=0)[0])
