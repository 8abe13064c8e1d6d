"""Moving settled receipts out of the inbox. Decisions go by digest, so they still verify afterwards."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from receipt_tui.errors import BadInput, Unreadable
from receipt_tui.queue.rows import Row
from receipt_tui.review.documents import Reference
from receipt_tui.storage.entries import as_stored, plain_entry
from receipt_tui.storage.files import create_file, read_file, stamp_of
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.storage.inbox.insertion import remove_if_untouched
from receipt_tui.storage.locks import lock_for, locked
from receipt_tui.storage.store import Store
from receipt_tui.workspace.diff_files import diff_path


def archivable(rows: Sequence[Row], before: float) -> dict[str, list[Row]]:
    """By file. A live approval stays for its agent, and a trace stays whole for its seams."""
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
    name = Path(f"{store.clock.now():%Y-%m-%d}", source.relative_to(store.inbox))
    target = None
    with suppress(FileNotFoundError, Unreadable):
        if target := _move(store, source, name, stamp, parts):
            _move(store, diff_path(source), diff_path(target).relative_to(store.archive), None, ())
    return target


def _require_archive(store: Store) -> None:
    store.require_writable()
    if store.archive.is_relative_to(store.inbox):
        raise BadInput(f"the archive {store.archive} lies inside the inbox: set `archive` in config.toml")


def _move(store: Store, source: Path, name: Path, stamp: int | None, parts: Sequence[int]) -> Path | None:
    data, status = read_file(source, store.inbox)
    if stamp not in (None, stamp_of(status)):
        return None
    target = _store(store, name, data)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    removed = False
    try:
        # Under the file's lock, so that no decision is being copied into it.
        with locked(lock_for(store.home, source)):
            removed = remove_if_untouched(source, store.inbox, data)
            for part in parts if removed else ():
                _note(store, Reference(source, part).location, target)
    finally:
        if not removed:
            target.unlink()
    return target if removed else None


def _store(store: Store, name: Path, data: bytes) -> Path:
    """Agents reuse file names, so one that is taken goes into a folder of its own."""
    in_home = store.archive.is_relative_to(store.home)
    while True:
        target = store.archive / name
        folder = home_folder(store.home, *target.parent.relative_to(store.home).parts) if in_home else None
        if create_file(target, data, store.archive, shared_mode(folder) if folder else None):
            return target
        name = name.parent / os.urandom(3).hex() / name.name


def _note(store: Store, location: str, target: Path) -> None:
    """Keeps the next file of that name from being taken for a changed version of this one."""
    if store.ledger.at(location):
        moved = plain_entry("archive", store.clock.now(), {"to": as_stored(target)}, location=location)
        store.ledger.note(moved)
