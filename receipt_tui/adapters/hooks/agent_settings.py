"""Reads and writes an agent's JSON settings file, losing nothing that is in it."""

import json
import re
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from receipt_tui.errors import BadInput, Unreadable
from receipt_tui.storage.files import read_file, replace_file
from receipt_tui.text.strict_json import without_repeats


def read(file: Path) -> dict[str, Any]:
    try:
        settings = json.loads(_text_of(file).strip() or "{}", object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        has_comment = error.doc[error.pos :].startswith(("//", "/*"))
        cause = "it has a comment, and only plain JSON is read: take it out" if has_comment else error.msg
        raise BadInput(f"{file}: line {error.lineno}: {cause}") from None
    except (ValueError, RecursionError, Unreadable) as error:
        raise BadInput(f"{file}: {error}") from None
    if not isinstance(settings, dict):
        raise BadInput(f"{file}: the settings must be a JSON object")
    return settings


def write(file: Path, settings: dict[str, Any]) -> bool:
    """Keeps the file's indentation, line ends and mode, and writes through a link. False when nothing changes.

    A file that is left with no settings is removed.
    """
    if read(file) == settings:
        return False
    if not settings and not file.is_symlink():
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()
        return True
    old = _text_of(file)
    indent = re.search(r'\n([ \t]+)"', old)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    data = text.replace("\n", "\r\n" if "\r\n" in old else "\n").encode(errors="backslashreplace")
    replace_file(file.resolve(), data, mode=stat.S_IMODE(file.stat().st_mode) if file.exists() else None)
    return True


def _text_of(file: Path) -> str:
    try:
        return read_file(file.resolve(), None).data.decode("utf-8-sig")
    except FileNotFoundError:
        return ""
