"""Changing a producer's file while the producer may be writing it too."""

import ctypes
import errno
import fcntl
import os
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from receipt_tui.storage.files import (
    append_whole,
    draft_file,
    hidden_name,
    open_folder,
    open_regular,
    read_all,
    require_sole_name,
    writing,
)
from receipt_tui.text.hashing import sha256_of

# RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS.
_EXCHANGE = 2
_MOST_SWAPS = 100
_LIBC = ctypes.CDLL(None, use_errno=True)


def append_after(path: Path, inbox: Path, expected: bytes, addition: bytes, may_grow: bool) -> bool:
    """Append to a file that holds `expected`, or more lines after it if it `may_grow`.

    False when the producer got there first. Callers take turns under the file's lock.
    """
    with writing(path), open_folder(path, inbox) as folder:
        with open_regular(folder, path.name, os.O_RDONLY) as descriptor:
            mid_line = not _ends_line(expected) and _has_writer(descriptor)
        with _open_for_change(folder, path.name) as descriptor:
            data = read_all(descriptor).data
            grew = may_grow and data.startswith(expected) and _ends_line(expected) and _ends_line(data)
            if mid_line or not (data == expected or grew):
                return False
            append_whole(descriptor, addition)
            os.fsync(descriptor)
    return True


def replace_if_untouched(path: Path, inbox: Path, expected: bytes, wanted: bytes) -> bool:
    """Replace a file that holds `expected`. False when it doesn't, and it is then as the producer left it."""
    with writing(path), open_folder(path, inbox) as folder:
        with _open_for_change(folder, path.name):
            pass  # A rename would work on a file that we may not write, so first see that we may.
        return _replace(folder, path.name, expected, wanted)


def clear_draft(path: Path, inbox: Path) -> None:
    """Removes what a crash in the middle of a replacement left beside the file."""
    with suppress(OSError), open_folder(path, inbox) as folder:
        os.unlink(_draft_for(path.name), dir_fd=folder)


def _draft_for(name: str) -> str:
    """Always the same, so that it can be found after a crash."""
    return f".{sha256_of(os.fsencode(name))[:16]}.tmp"


@contextmanager
def _open_for_change(folder: int, name: str) -> Iterator[int]:
    with open_regular(folder, name, os.O_RDWR | os.O_APPEND) as descriptor:
        status = os.fstat(descriptor)
        require_sole_name(status)
        if not status.st_mode & 0o222:  # The system would let root write it.
            raise OSError(errno.EACCES, "it is read-only")
        yield descriptor


def _ends_line(data: bytes) -> bool:
    return data.rstrip(b"\0").endswith(b"\n")


def remove_if_untouched(path: Path, inbox: Path, expected: bytes) -> bool:
    """Takes the file's name away first and looks at it afterwards, so that no last write is lost."""
    aside = hidden_name()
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
    draft = _draft_for(name)
    with open_regular(folder, name, os.O_RDONLY) as original, draft_file(folder, draft, wanted, 0o600) as new:
        _copy_access(original, new)
        # With the lease, a producer that opens the file now waits until the swap is over or undone.
        if not _is_untouched(folder, name, original, expected):
            return False
        if not _exchange(folder, draft, name):
            os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        elif not _is_untouched(folder, draft, original, expected):
            _swap_back(folder, draft, name, os.fstat(new))
            return False
        os.fsync(folder)
    return True


def _swap_back(folder: int, draft: str, name: str, put_in: os.stat_result) -> None:
    """If what comes out is not what went in, the producer has renamed a still newer file into place."""
    for _ in range(_MOST_SWAPS):
        going_in = os.lstat(draft, dir_fd=folder)
        _exchange(folder, draft, name)
        if os.path.samestat(os.lstat(draft, dir_fd=folder), put_in):
            return
        put_in = going_in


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
    """Linux refuses a read lease on a file that is open for writing, or that a writer waits for.

    The lease lasts until the descriptor is closed. It takes the file's owner or root; others can't tell.
    """
    if sys.platform == "linux":
        try:
            # Breaking a lease sends SIGIO, which would end this process; SIGURG is ignored.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return error.errno == errno.EAGAIN
    return False


def _exchange(folder: int, one: str, other: str) -> bool:
    """Swap two names atomically. False where the file system can't."""
    swap = getattr(_LIBC, "renameatx_np" if sys.platform == "darwin" else "renameat2", None)
    if swap is None:
        return False
    if swap(folder, os.fsencode(one), folder, os.fsencode(other), _EXCHANGE) == 0:
        return True
    if (code := ctypes.get_errno()) in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        return False
    raise OSError(code, os.strerror(code))
