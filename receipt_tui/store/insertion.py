"""Changing a producer's file while the producer may be writing it too."""

import ctypes
import errno
import fcntl
import hashlib
import os
import signal
import stat
import sys
from contextlib import suppress
from pathlib import Path

from receipt_tui.store.files import (
    append_whole,
    draft_file,
    open_folder,
    open_regular,
    read_all,
    require_sole_name,
    writing,
)

# RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS.
_EXCHANGE = 2


def insert_bytes(path: Path, inbox: Path, expected: bytes, offset: int, addition: bytes) -> bool:
    """Put `addition` at `offset`. False when the producer got there first; the file is then as it left it.

    Callers take turns under the ledger's lock.
    """
    with writing(path), open_folder(path, inbox) as folder:
        appending = offset == len(expected)
        # A file that is replaced is opened for writing too, so that its access is respected.
        with open_regular(folder, path.name, os.O_RDWR | os.O_APPEND) as descriptor:
            data, status = read_all(descriptor)
            require_sole_name(status)
            if not status.st_mode & 0o222:
                raise OSError(errno.EACCES, "it is read-only")
            if data != expected:
                return False
            if appending:
                append_whole(descriptor, addition)
                os.fsync(descriptor)
                return True
        return _replace(folder, path.name, expected, expected[:offset] + addition + expected[offset:])


def remove_if_untouched(path: Path, inbox: Path, expected: bytes) -> bool:
    """Takes the file's name away first and looks at it afterwards, so that no last write is lost."""
    aside = f".{os.urandom(8).hex()}.tmp"
    with (
        writing(path),
        open_folder(path, inbox) as folder,
        open_regular(folder, path.name, os.O_RDONLY) as file,
    ):
        if not _is_untouched(folder, path.name, file, expected):
            return False
        os.rename(path.name, aside, src_dir_fd=folder, dst_dir_fd=folder)
        if _is_untouched(folder, aside, file, expected):
            os.unlink(aside, dir_fd=folder)
            return True
        try:
            os.link(aside, path.name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
            os.unlink(aside, dir_fd=folder)
        except FileExistsError:
            os.rename(aside, f"{aside[1:9]}-{path.name}", src_dir_fd=folder, dst_dir_fd=folder)
        return False


def _replace(folder: int, name: str, expected: bytes, wanted: bytes) -> bool:
    """Swap the new file in, then look at what came out, and swap back if the producer had touched it."""
    # A fixed name, so that the retry after a crash clears what the crash left.
    draft = f".{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.tmp"
    with suppress(FileNotFoundError):
        os.unlink(draft, dir_fd=folder)
    with open_regular(folder, name, os.O_RDONLY) as original, draft_file(folder, draft, wanted, 0o600) as new:
        _copy_access(original, new)
        if not _is_untouched(folder, name, original, expected):
            return False
        if not _exchange(folder, draft, name):
            os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        elif not _is_untouched(folder, draft, original, expected):
            _exchange(folder, draft, name)
            return False
        os.fsync(folder)
    return True


def _copy_access(original: int, new: int) -> None:
    status = os.fstat(original)
    try:
        os.fchown(new, status.st_uid, status.st_gid)
    except PermissionError:
        # Only root can give a file away. The producer keeps its access if the group has all that it had.
        if (status.st_mode >> 6) & ~(status.st_mode >> 3) & 0o6:
            raise
        os.fchown(new, -1, status.st_gid)
    os.fchmod(new, stat.S_IMODE(status.st_mode) & 0o777)
    if sys.platform == "linux":
        with suppress(OSError):  # Access control lists are among these; some file systems have none.
            for attribute in os.listxattr(original):
                if attribute.startswith(("user.", "system.")):
                    os.setxattr(new, attribute, os.getxattr(original, attribute))


def _is_untouched(folder: int, name: str, original: int, expected: bytes) -> bool:
    return (
        not _has_writer(original)
        and os.pread(original, len(expected) + 1, 0) == expected
        and os.path.samestat(os.stat(name, dir_fd=folder, follow_symlinks=False), os.fstat(original))
    )


def _has_writer(descriptor: int) -> bool:
    """Linux refuses a read lease on a file that is open for writing. Elsewhere there is no way to tell."""
    if sys.platform == "linux":
        try:
            # Breaking a lease sends SIGIO, which would end this process; SIGURG is ignored.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            return error.errno == errno.EAGAIN
    return False


def _exchange(folder: int, one: str, other: str) -> bool:
    """Swap two names atomically. False where the file system can't."""
    swap = getattr(ctypes.CDLL(None), "renameatx_np" if sys.platform == "darwin" else "renameat2", None)
    return swap is not None and swap(folder, os.fsencode(one), folder, os.fsencode(other), _EXCHANGE) == 0
