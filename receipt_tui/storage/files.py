"""Careful file access. Agents write the inbox, so no link in it is followed and nothing in it may block."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from receipt_tui.errors import StorageError, Unreadable
from receipt_tui.receipt.limits import require_within_size

DIFF_SUFFIX = ".diff"
_READS = 5
_CAUTIOUS = os.O_NONBLOCK | os.O_NOCTTY
_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class Contents(NamedTuple):
    data: bytes
    status: os.stat_result


def diff_path(receipt_path: Path) -> Path:
    """Where the diff that travels with a receipt lies."""
    return receipt_path.with_name(receipt_path.name + DIFF_SUFFIX)


def stamp_of(status: os.stat_result) -> int:
    """Differs after any change to the file. The change time is in it because a writer can't set that back."""
    # Python keeps an int of up to 60 bits in less memory, and the queue holds one for each file.
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)) >> 4


class _Closing:
    """Closes a descriptor at the end of a `with`."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def __enter__(self) -> int:
        return self._descriptor

    def __exit__(self, *error: object) -> None:
        os.close(self._descriptor)


def open_folder(path: Path, inbox: Path | None, create: bool = False) -> AbstractContextManager[int]:
    """A descriptor of the folder that holds `path`, reached without following a link below `inbox`."""
    start, steps = _way_to(path, inbox)
    try:
        folder = os.open(start, _FOLDER)
    except FileNotFoundError:
        if not create:
            raise
        os.makedirs(start, exist_ok=True)
        folder = os.open(start, _FOLDER)
    for step in steps:
        with _Closing(folder) as outer:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=outer)
            folder = os.open(step, _FOLDER | os.O_NOFOLLOW, dir_fd=outer)
    return _Closing(folder)


def _way_to(path: Path, inbox: Path | None) -> tuple[Path, list[str]]:
    """The last folder that is trusted, and the folders between that and the file."""
    below, spelled = f"{inbox}{os.sep}", str(path)
    if inbox and spelled.startswith(below):
        return inbox, spelled.removeprefix(below).split(os.sep)[:-1]
    return path.parent, []


def open_regular(
    folder: int | None, name: str, flags: int, follow_link: bool = False
) -> AbstractContextManager[int]:
    """Without a folder's descriptor, `name` is a path."""
    descriptor = os.open(
        name, flags | _CAUTIOUS | (0 if follow_link else os.O_NOFOLLOW), 0o666, dir_fd=folder
    )
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file")
    return _Closing(descriptor)


def open_file(path: Path, inbox: Path | None, flags: int) -> AbstractContextManager[int]:
    """A regular file, reached without following a link below `inbox`."""
    if not _way_to(path, inbox)[1]:
        return open_regular(None, str(path), flags)
    with open_folder(path, inbox) as folder:
        return open_regular(folder, path.name, flags)


def read_all(descriptor: int) -> Contents:
    """A file that grew meanwhile is read again, or the result would end in the first byte of an append."""
    for _ in range(_READS):
        status = os.fstat(descriptor)
        require_within_size(status.st_size)
        # Asking for one byte more than its size shows whether the file has grown.
        data = os.pread(descriptor, status.st_size + 1, 0)
        if len(data) <= status.st_size:
            break
    return Contents(data, status)


def read_file(path: Path, inbox: Path | None) -> Contents:
    """Raises `FileNotFoundError` when it is gone, and `Unreadable` for any other cause."""
    try:
        with open_file(path, inbox, os.O_RDONLY) as descriptor:
            return read_all(descriptor)
    except FileNotFoundError:
        raise
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:  # As for the diff beside a receipt with the longest name.
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path)) from None
        raise Unreadable(cause_of(error)) from None


def read_text(path: Path, errors: str = "strict") -> str:
    """A file of the home that a person may have saved, with or without a byte-order mark."""
    with open(path, "rb", buffering=0) as file:
        return file.readall().decode(errors=errors).removeprefix("\ufeff")


def cause_of(error: OSError) -> str:
    if error.errno == errno.ELOOP:
        return "it is a symbolic link, and links are not followed"
    if error.errno == errno.ENOTDIR:
        return "a folder on its path is a link or a file"
    return (error.strerror or str(error)).lower()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file in any error from the system."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"can't write {path}: {cause_of(error)}") from error


def require_sole_name(status: os.stat_result) -> None:
    if status.st_nlink > 1:
        raise OSError(errno.EMLINK, "it has another hard link")


def append_whole(descriptor: int, data: bytes) -> None:
    """One `O_APPEND` write. On a full disk, the part that fitted is taken back."""
    written = os.write(descriptor, data)
    if written < len(data):
        end = os.lseek(descriptor, 0, os.SEEK_CUR)
        if os.fstat(descriptor).st_size == end:
            os.ftruncate(descriptor, end - written)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def append_bytes(path: Path, data: bytes, inbox: Path | None) -> None:
    """Append to a file that exists."""
    with writing(path), open_file(path, inbox, os.O_WRONLY | os.O_APPEND) as descriptor:
        require_sole_name(os.fstat(descriptor))
        append_whole(descriptor, data)


@contextmanager
def draft_file(
    folder: int, name: str, data: bytes, mode: int | None = None, group: int | None = None
) -> Iterator[int]:
    """A new file with `data` on disk, which is removed at the end unless it has been renamed."""
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666, dir_fd=folder)
    try:
        if group is not None:
            # This takes a member of the group. In a setgid folder, the file has that group already.
            with suppress(PermissionError):
                os.fchown(descriptor, -1, group)
        if mode is not None:
            os.fchmod(descriptor, mode)
        unwritten = memoryview(data)
        while unwritten:
            unwritten = unwritten[os.write(descriptor, unwritten) :]
        os.fsync(descriptor)
        yield descriptor
    finally:
        os.close(descriptor)
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)


def create_file(
    path: Path, data: bytes, inbox: Path | None = None, mode: int | None = None, group: int | None = None
) -> bool:
    """Make the file appear whole, with its folders. False when the name is taken."""
    draft = hidden_name()
    with writing(path), open_folder(path, inbox, create=True) as folder:
        with draft_file(folder, draft, data, mode, group):
            try:
                os.link(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
            except FileExistsError:
                return False
        os.fsync(folder)
    return True


def replace_file(
    path: Path, data: bytes, inbox: Path | None = None, mode: int | None = None, group: int | None = None
) -> None:
    """Write the file atomically, with its folders, over whatever has that name."""
    draft = hidden_name()
    with (
        writing(path),
        open_folder(path, inbox, create=True) as folder,
        draft_file(folder, draft, data, mode, group),
    ):
        os.rename(draft, path.name, src_dir_fd=folder, dst_dir_fd=folder)
        os.fsync(folder)


def hidden_name() -> str:
    """A new name that scans and git pass over."""
    return f".{os.urandom(8).hex()}.tmp"
