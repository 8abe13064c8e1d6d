"""Listing the inbox. It opens no file and follows no link."""

import os
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from receipt_tui.reading.syntax.file_names import is_receipt_name, is_skipped_folder
from receipt_tui.storage.files import cause_of, stamp_of

_OUR_OTHER_FILES = (".gitignore", ".json.diff", ".md.diff")
_Found = tuple[str, os.DirEntry[str]]


@dataclass
class Scan:
    files: list[str] = field(default_factory=list)
    """Paths within the inbox. One that is replaced during the listing can come twice."""
    stamps: "array[int]" = field(default_factory=lambda: array("q"))
    """One for each file. A dict of 100,000 would leave the console some megabytes larger for good."""
    folders: dict[str, int] = field(default_factory=dict)
    """The inode of each folder, by its path within the inbox; the inbox itself is ""."""
    skipped: int = 0
    """Files and folders that are plainly not receipts."""
    error: str | None = None


def scan_inbox(inbox: Path, subfolders: bool = True) -> Scan:
    scan = Scan()
    for file, entry in _receipt_files(scan, inbox, subfolders):
        try:
            scan.stamps.append(stamp_of(entry.stat(follow_symlinks=False)))
            scan.files.append(file)
        except FileNotFoundError:
            continue
        except OSError as error:
            scan.error = f"can't list {inbox / file}: {cause_of(error)}"
    return scan


def some_files(inbox: Path, most: int) -> list[str]:
    return [file for file, _ in islice(_receipt_files(Scan(), inbox, subfolders=True), most)]


def counts_as_receipt(file: str) -> bool:
    *folders, name = file.split(os.sep)
    return is_receipt_name(name) and not any(map(is_skipped_folder, folders))


def _receipt_files(scan: Scan, inbox: Path, subfolders: bool) -> Iterator[_Found]:
    """Folders, skipped files and errors are noted in `scan`."""
    ahead = [""]
    while ahead:
        folder = ahead.pop()
        try:
            yield from _files_in(scan, inbox, folder, ahead if subfolders else [])
        except FileNotFoundError:
            continue
        except OSError as error:
            scan.error = f"can't list {inbox / folder}: {cause_of(error)}"


def _files_in(scan: Scan, inbox: Path, folder: str, subfolders: list[str]) -> Iterator[_Found]:
    prefix = folder and folder + os.sep
    # By descriptor, which spares the kernel a walk along the path for each file.
    descriptor = os.open(inbox / folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        scan.folders[folder] = os.fstat(descriptor).st_ino
        with os.scandir(descriptor) as entries:
            for entry in entries:
                name, is_folder = entry.name, entry.is_dir(follow_symlinks=False)
                if is_skipped_folder(name) if is_folder else not is_receipt_name(name):
                    scan.skipped += not name.endswith(_OUR_OTHER_FILES)
                elif is_folder:
                    subfolders.append(prefix + name)
                else:
                    yield prefix + name, entry
    finally:
        os.close(descriptor)
