"""Moving a file from the inbox into the archive."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import create_file, diff_path, read_file, stamp_of
from receipt_tui.storage.home import home_folder, shared_mode
from receipt_tui.storage.inbox.insertion import remove_if_untouched
from receipt_tui.storage.locks import turn_at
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
        target = self._store(name, data, status)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        removed = False
        try:
            # Under the file's lock, so that no decision is being copied into it.
            with turn_at(self.home, source):
                removed = remove_if_untouched(source, self.inbox, data)
        finally:
            if not removed:
                target.unlink()
        return target if removed else None

    def _store(self, name: Path, data: bytes, original: os.stat_result) -> Path:
        """Agents reuse file names, so one that is taken goes into a folder of its own."""
        while True:
            target = self.folder / name
            if create_file(target, data, self.folder, *self._access(target.parent, original)):
                return target
            name = name.parent / os.urandom(3).hex() / name.name

    def _access(self, folder: Path, original: os.stat_result) -> tuple[int, int | None]:
        """The mode and group for a file there. Outside the home, no more people may read it than before."""
        if self.folder.is_relative_to(self.home):
            return shared_mode(home_folder(self.home, *folder.relative_to(self.home).parts)), None
        return 0o600 | original.st_mode & 0o066, original.st_gid
