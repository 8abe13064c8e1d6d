"""Run logs: one JSON Lines file for each agent run, to which every call that goes through is added."""

import fcntl
import json
import os
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.storage.files import append_bytes, open_folder, writing
from receipt_tui.storage.inbox.own_files import make_own_folder, write_own_file
from receipt_tui.text.brevity import for_file_name
from receipt_tui.text.hashing import sha256_of
from receipt_tui.text.json_texts import valid_unicode
from receipt_tui.text.secrets import mask_secrets

FOLDER = "runs"
TURNS_FOLDER = "turns"
TOLD_IN = "told_in"
"""The key in a run log's heading which says that turn receipts tell of the same calls."""
# Small enough that a part of the shortest lines also stays within the limits on lines and values.
PART_BYTES = MAX_BYTES // 8
MAX_TEXT_LENGTH = 2_000

Facts = dict[str, str | None]


def append_call(inbox: Path, run_id: str, heading: Facts, call: Facts) -> Path:
    """A long log goes on in further files, or parts. The heading becomes the first line of each."""
    at = datetime.now(UTC).isoformat(timespec="milliseconds")
    stem = _file_stem(run_id)
    first = inbox / FOLDER / f"{stem}.jsonl"
    line = _line({"at": at, **loggable(call)})
    make_own_folder(first.parent, inbox)
    with writing(first), open_folder(first, inbox) as folder:
        # Parallel hooks must agree on which of them starts a part. Closing the folder unlocks it.
        fcntl.flock(folder, fcntl.LOCK_EX)
        parts = (first if number == 1 else first.with_stem(f"{stem}-{number}") for number in count(1))
        part = next(part for part in parts if _size(part, folder) < PART_BYTES)
        if _size(part, folder) >= 0:
            append_bytes(part, line, inbox)
        else:
            start = _line({"receipt_tui_run": 1, **loggable({"run_id": run_id, **heading}), "at": at})
            write_own_file(part, start + line, inbox)
    return part


def loggable(facts: Facts) -> dict[str, str]:
    """Masked before it is cut, so that a cut can't leave half a secret that no longer looks like one."""
    masked = {name: mask_secrets(text) for name, text in facts.items() if text}
    return {name: valid_unicode(_shortened(text)) for name, text in masked.items()}


def masked_end(text: str) -> str:
    return mask_secrets(text[-10 * MAX_TEXT_LENGTH :])[-MAX_TEXT_LENGTH:].encode(errors="replace").decode()


def _shortened(text: str) -> str:
    extra = len(text) - MAX_TEXT_LENGTH
    return f"{text[:MAX_TEXT_LENGTH]} … ({extra:,} more characters)" if extra > 0 else text


def _file_stem(run_id: str) -> str:
    """The host chooses the id. The hash keeps apart ids that differ only in what is left out."""
    readable = for_file_name(36, mask_secrets(run_id))
    digest = sha256_of(run_id.encode(errors="backslashreplace"))[:10]
    return f"{readable or 'run'}-{digest}"


def _size(part: Path, folder: int) -> int:
    """-1 for a part that doesn't exist yet."""
    try:
        return os.lstat(part.name, dir_fd=folder).st_size
    except FileNotFoundError:
        return -1


def _line(record: dict[str, object]) -> bytes:
    return json.dumps(record, ensure_ascii=True).encode() + b"\n"
