"""A diff that travels with its receipt, as a file beside it. The receipt holds the file's SHA-256."""

from pathlib import Path

from receipt_tui.errors import Unreadable
from receipt_tui.storage.files import diff_path, read_file
from receipt_tui.text.hashing import sha256_of
from receipt_tui.workspace.patches import masked_patch


def stored_form(patch: str) -> tuple[bytes, str]:
    """The file's bytes, masked and within the limit, and their SHA-256."""
    data = masked_patch(patch).encode(errors="surrogateescape")
    return data, sha256_of(data)


def read_diff(receipt_path: Path, digest: str | None, inbox: Path | None) -> str | None:
    """None when the receipt has no diff file and names none."""
    path = diff_path(receipt_path)
    try:
        data = read_file(path, inbox).data
    except FileNotFoundError:
        if digest:
            raise Unreadable(f"its diff, {path.name}, is not beside it") from None
        return None
    except Unreadable as error:
        raise Unreadable(f"can't read {path.name}: {error}") from None
    if digest and sha256_of(data) != digest.lower():
        raise Unreadable(f"{path.name} has changed since the receipt was written, so it is not shown")
    # PowerShell's `>` writes UTF-16.
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return data.decode(encoding, "backslashreplace")
