"""Lets a pipeline check a handoff in process."""

import json
import os
from collections.abc import Mapping
from typing import Any

from receipt_tui.assessment import seams
from receipt_tui.assessment.assessment import Problem
from receipt_tui.errors import BadInput
from receipt_tui.queue.named import case_in_hand
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.review.cases import open_case, require_readable
from receipt_tui.storage.store import Store

HandoffNote = str | os.PathLike[str] | Mapping[str, Any]


def check_seam(before: HandoffNote, after: HandoffNote) -> list[Problem]:
    """What `after` lost or states without a source; empty when the handoff passes.

    Each note is a path, or a dict shaped like the file. Raises `ReceiptError` when one can't be read.
    """
    store = Store(read_only=True)
    return seams.check_seam(_read(store, before, "the earlier note"), _read(store, after, "the later note"))


def _read(store: Store, note: HandoffNote, label: str) -> Receipt:
    if not isinstance(note, Mapping):
        return require_readable(open_case(store, os.fspath(note))).receipt
    try:
        data = json.dumps(dict(note), default=str, indent=1).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInput(f"{label} can't be written as JSON: {error}") from None
    return require_readable(case_in_hand(store, data, label).case).receipt
