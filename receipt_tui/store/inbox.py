"""Listing the inbox."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from receipt_tui.formats.names import is_receipt_name, is_skipped_folder
from receipt_tui.store.files import cause_of, stamp_of


@dataclass
class Scan:
    stamps: dict[str, int] = field(default_factory=dict)
    """By path within the inbox."""
    folders: dict[str, int] = field(default_factory=dict)
    """The inode of each folder, by its path within the inbox; the inbox itself is ""."""
    skipped: int = 0
    """Files and folders that are plainly not receipts."""
    error: str | None = None


def scan_inbox(inbox: Path, subfolders: bool = True) -> Scan:
    """Opens no file and follows no link."""
    scan, ahead = Scan(), [""]
    while ahead:
        folder = ahead.pop()
        try:
            found = _scan_folder(scan, inbox, folder)
            ahead += found if subfolders else []
        except FileNotFoundError:
            continue
        except OSError as error:
            scan.error = f"can't list {inbox / folder}: {cause_of(error)}"
    return scan


def counts_as_receipt(file: str) -> bool:
    *folders, name = file.split(os.sep)
    return is_receipt_name(name) and not any(map(is_skipped_folder, folders))


def _scan_folder(scan: Scan, inbox: Path, folder: str) -> list[str]:
    prefix, subfolders, stamps = folder and folder + os.sep, [], scan.stamps
    # By descriptor, which spares the kernel a walk along the path for each file.
    descriptor = os.open(inbox / folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        scan.folders[folder] = os.fstat(descriptor).st_ino
        with os.scandir(descriptor) as entries:
            for entry in entries:
                name = entry.name
                if entry.is_dir(follow_symlinks=False):
                    if is_skipped_folder(name):
                        scan.skipped += 1
                    else:
                        subfolders.append(prefix + name)
                elif not is_receipt_name(name):
                    scan.skipped += 1
                else:
                    try:
                        stamps[prefix + name] = stamp_of(entry.stat(follow_symlinks=False))
                    except FileNotFoundError:
                        continue
    finally:
        os.close(descriptor)
    return subfolders
