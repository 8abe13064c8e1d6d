"""Moving one file from the inbox into the archive."""

import os
from pathlib import Path

from receipt_tui.storage.files import Contents, create_file
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.storage.inbox.insertion import remove_if_untouched
from receipt_tui.storage.locks import lock_for, locked
from receipt_tui.text.durations import utc_now


def move_to_archive(home: Path, inbox: Path, archive: Path, source: Path, contents: Contents) -> Path | None:
    """None when the file no longer has those contents. It then stays."""
    name = Path(f"{utc_now():%Y-%m-%d}", source.relative_to(inbox))
    target = _store(home, archive, name, contents.data)
    os.utime(target, ns=(contents.status.st_atime_ns, contents.status.st_mtime_ns))
    removed = False
    try:
        # Under the file's lock, so that no decision is being copied into it.
        with locked(lock_for(home, source)):
            removed = remove_if_untouched(source, inbox, contents.data)
    finally:
        if not removed:
            target.unlink()
    return target if removed else None


def _store(home: Path, archive: Path, name: Path, data: bytes) -> Path:
    """Agents reuse file names, so one that is taken goes into a folder of its own."""
    while True:
        target = archive / name
        folder = (
            home_folder(home, *target.parent.relative_to(home).parts)
            if archive.is_relative_to(home)
            else None
        )
        if create_file(target, data, archive, shared_mode(folder) if folder else None):
            return target
        name = name.parent / os.urandom(3).hex() / name.name
