"""Files that we write into an inbox. They are closed to other accounts, and git ignores them."""

import os
import re
import stat
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import (
    append_whole,
    create_file,
    open_file,
    open_folder,
    read_all,
    replace_file,
    writing,
)

IGNORE_FILE = ".gitignore"
_DIGEST_NAMES = "*-sha-" + "?" * 16 + ".json*"
_IGNORE_HEADING = "# Files that receipt-tui writes. They quote commands and code, so they stay out of git."


def write_own_file(path: Path, data: bytes, inbox: Path, replace: bool = False) -> bool:
    """Makes the file appear whole, with its folders. False when the name is taken and `replace` is not set."""
    make_own_folder(path.parent, inbox)
    with writing(path):
        mode, group = _access(inbox)
    _keep_out_of_git(inbox, _pattern_for(str(path).removeprefix(f"{inbox}{os.sep}")), mode, group)
    if not replace:
        return create_file(path, data, inbox, mode, group)
    replace_file(path, data, inbox, mode, group)
    return True


def make_own_folder(folder: Path, inbox: Path) -> None:
    """The inbox, or a folder in it. One that exists is left as it is."""
    if os.path.lexists(folder):
        return
    with writing(folder):
        if folder == inbox:
            inbox.mkdir(mode=0o700, parents=True, exist_ok=True)
            return
        make_own_folder(folder.parent, inbox)
        mode, group = _access(inbox)
        with open_folder(folder, inbox) as parent, suppress(FileExistsError):
            os.mkdir(folder.name, 0o700, dir_fd=parent)
            if group is not None:
                _share_folder(parent, folder.name, mode, group)


def _share_folder(parent: int, name: str, file_mode: int, group: int) -> None:
    made = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        with suppress(PermissionError):
            os.fchown(made, -1, group)
        os.fchmod(made, file_mode | stat.S_ISGID | stat.S_IXUSR | stat.S_IXGRP)
    finally:
        os.close(made)


def _access(inbox: Path) -> tuple[int, int | None]:
    """A file's mode and group. An inbox is shared if it is setgid, or was given to a group on purpose."""
    status = inbox.stat()
    on_purpose = status.st_gid != os.getegid() or not status.st_mode & stat.S_IRWXO
    shared = status.st_mode & stat.S_ISGID or (status.st_mode & stat.S_IWGRP and on_purpose)
    if shared and status.st_mode & stat.S_IRGRP:
        return 0o600 | status.st_mode & 0o060, status.st_gid
    return 0o600, None


def _pattern_for(file: str) -> str:
    """Receipts that agents write are the user's to commit, so the pattern names ours alone."""
    first, is_folder, _ = file.partition(os.sep)
    if is_folder:
        return f"/{first}/"
    return _DIGEST_NAMES if fnmatchcase(file, _DIGEST_NAMES) else "/" + re.sub(r"[^\w.-]", "?", file)


def _keep_out_of_git(inbox: Path, pattern: str, mode: int, group: int | None) -> None:
    file = inbox / IGNORE_FILE
    if not os.path.lexists(file):
        text = f"{_IGNORE_HEADING}\n/{IGNORE_FILE}\n.*.tmp\n{pattern}\n"
        if create_file(file, text.encode(), inbox, mode, group):
            return
    # Another account's list may be closed to us. That must not stop the gate.
    with suppress(OSError, Unreadable), open_file(file, inbox, os.O_RDWR | os.O_APPEND) as descriptor:
        listed = read_all(descriptor).data
        if not {b"*", pattern.encode()} & set(listed.splitlines()) and os.fstat(descriptor).st_nlink == 1:
            append_whole(descriptor, (b"" if listed.endswith(b"\n") else b"\n") + f"{pattern}\n".encode())
