"""The cases that a command's arguments name: files, `FILE#N` and folders."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import BadInput, StorageError
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.review.cases import Case, cases_from, open_case, read_cases
from receipt_tui.review.documents import locate
from receipt_tui.review.histories import Histories
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.store import Store


class Named(NamedTuple):
    name: str
    """As the user would type it."""
    case: Case

    @property
    def receipt(self) -> Receipt:
        return self.case.receipt


def cases_named(
    store: Store, name: str, progress: Callable[[int, int], None] | None = None
) -> Iterator[Named]:
    """A folder gives every receipt in it and below it. Raises `BadInput` when there is none."""
    if not os.path.isdir(name):
        yield Named(name, open_case(store, name))
        return
    scan = scan_inbox(Path(name).resolve())
    if scan.error:
        raise StorageError(scan.error)
    if not scan.files:
        raise BadInput(f"{name}: the folder holds no receipt")
    histories, files = Histories(store), sorted(set(scan.files))
    for done, file in enumerate(files, 1):
        path = Path(name, file)
        with suppress(FileNotFoundError):
            for case in read_cases(store, locate(store, path).path, histories):
                yield Named(str(case.reference._replace(path=path)), case)
        if progress:
            progress(done, len(files))


def case_in_hand(store: Store, data: bytes, label: str = "standard input") -> Named:
    """Reads bytes that no file holds. A log gives its newest receipt, as a file does."""
    return Named(label, cases_from(store, Path(label), data, only=0)[0])
