"""Moving settled receipts out of the inbox. Decisions go by digest, so they still verify afterwards."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from receipt_tui.errors import BadInput
from receipt_tui.queue.rows import Row
from receipt_tui.review.documents import Reference
from receipt_tui.storage.entries import as_stored, plain_entry
from receipt_tui.storage.inbox.archive_folder import ArchiveFolder
from receipt_tui.storage.store import Store


def archivable(rows: Sequence[Row], before: float) -> dict[str, list[Row]]:
    """The rows that may go, by file. A live approval stays for its agent, and a trace stays whole for its seams."""
    staying = [row for row in rows if row.is_open or row.state == "approved" or row.at > before]
    files, traces = {row.file for row in staying}, {row.trace_id for row in staying} - {""}
    files |= {row.file for row in rows if row.trace_id in traces}
    found: dict[str, list[Row]] = {}
    for row in rows:
        if row.file not in files:
            found.setdefault(row.file, []).append(row)
    return found


def archive(store: Store, files: dict[str, list[Row]]) -> Iterator[tuple[Path, Path]]:
    """Yields each move as it is made. A file that has changed since its rows were read stays."""
    _require_archive(store)
    for file, rows in files.items():
        if target := archive_file(store, store.inbox / file, rows[0].stamp, [row.part for row in rows]):
            yield store.inbox / file, target


def archive_file(
    store: Store, source: Path, stamp: int | None = None, parts: Sequence[int] = (0,)
) -> Path | None:
    """Moves one file of the inbox, with its diff. None when it has gone, or no longer has that `stamp`."""
    _require_archive(store)
    target = ArchiveFolder(store.archive, store.inbox, store.home).take_in(source, stamp)
    if target:
        for part in parts:
            _note(store, Reference(source, part).location, target)
    return target


def _require_archive(store: Store) -> None:
    store.require_writable()
    if store.archive.is_relative_to(store.inbox):
        raise BadInput(f"the archive {store.archive} lies inside the inbox: set `archive` in config.toml")


def _note(store: Store, location: str, target: Path) -> None:
    """Keeps the next file of that name from being taken for a changed version of this one.

    In a fleet it also has the other operators' homes archive the file.
    """
    if store.fleet or store.ledger.at(location):
        moved = plain_entry("archive", store.clock.now(), {"to": as_stored(target)}, location=location)
        store.ledger.note(moved)
