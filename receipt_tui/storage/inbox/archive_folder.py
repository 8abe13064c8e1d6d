"""Moving a file from the inbox into the archive."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import create_file, diff_path, read_file, stamp_of
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.storage.inbox.insertion import remove_if_untouched
from receipt_tui.storage.locks import lock_for, locked
from receipt_tui.text.durations import utc_now


class ArchiveFolder(NamedTuple):
    folder: Path
    inbox: Path
    home: Path

    def take_in(self, source: Path, stamp: int | None) -> Path | None:
        """Moves the file, with its diff. None when it has gone, or no longer has that `stamp`."""
        name, target = Path(f"{utc_now():%Y-%m-%d}", source.relative_to(self.inbox)), None
        with suppress(FileNotFoundError, Unreadable):
            if target := self._move(source, name, stamp):
                self._move(diff_path(source), diff_path(target).relative_to(self.folder), None)
        return target

    def _move(self, source: Path, name: Path, stamp: int | None) -> Path | None:
        data, status = read_file(source, self.inbox)
        if stamp not in (None, stamp_of(status)):
            return None
        target = self._store(name, data)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        removed = False
        try:
            # Under the file's lock, so that no decision is being copied into it.
            with locked(lock_for(self.home, source)):
                removed = remove_if_untouched(source, self.inbox, data)
        finally:
            if not removed:
                target.unlink()
        return target if removed else None

    def _store(self, name: Path, data: bytes) -> Path:
        """Agents reuse file names, so one that is taken goes into a folder of its own."""
        in_home = self.folder.is_relative_to(self.home)
        while True:
            target = self.folder / name
            folder = home_folder(self.home, *target.parent.relative_to(self.home).parts) if in_home else None
            if create_file(target, data, self.folder, shared_mode(folder) if folder else None):
                return target
            name = name.parent / os.urandom(3).hex() / name.name
