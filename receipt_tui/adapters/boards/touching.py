"""Making every queue read a file again."""

import os
from contextlib import suppress
from pathlib import Path


def refresh_row(path: Path) -> None:
    """Every queue reads a file again once its times have been set, even to what they were."""
    with suppress(OSError):
        status = path.lstat()
        try:
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)
        except PermissionError:
            os.utime(path, follow_symlinks=False)
