"""What every ledger holds, whichever database keeps it."""

import json
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from receipt_tui.text.hashing import sha256_of

Kind = Literal[
    "decision",
    "signer",
    "rules",
    "remark",
    "hold",
    "release",
    "use",
    "outcome",
    "turn",
    "report",
    "call",
    "archive",
    "restore",
    # Only a fleet's replica has these: a row that failed its checks, and an agent or server that is back.
    "fault",
    "back",
]
JUDGED_KINDS = ("decision", "signer", "rules", "use")
"""These grant or spend something, so they are added only by compare-and-swap."""
RULES_KEY = "rules"
SIGNERS_KEY = "signers"
STANDING_KEY = "standing"
RESTORE_KEY = "restore"
_to_json = json.JSONEncoder(default=repr).encode


class LedgerEntry(NamedTuple):
    seq: int
    id: str
    kind: Kind
    digest: str | None
    location: str | None
    """The receipt's path, with `#N` for a log's later receipts. It only links history."""
    key: str | None
    """Groups entries across receipts: the signers, the standing approvals, one call's retries, one run."""
    body: str
    """The record as JSON; for a signed one, exactly what was signed."""
    signature: str | None
    span: str | None
    """The exact text of its copy in the receipt."""
    hash: str
    previous: str | None

    def expected_hash(self) -> str:
        fields = [self.previous, *self[:-2]]
        return sha256_of(_to_json(fields).encode())


class NewEntry(NamedTuple):
    """An entry that has no place in the ledger yet."""

    id: str
    kind: Kind
    body: str
    digest: str | None = None
    location: str | None = None
    key: str | None = None
    signature: str | None = None
    span: str | None = None
    content: bytes | None = None
    """The bytes behind `digest`, to be kept with the entry."""
    copy_to: Path | None = None
    """The file that is owed a copy of `span`."""


class Chain(NamedTuple):
    """The entries about one digest, or those with one key."""

    by: Literal["digest", "key"]
    value: str


Versions = Mapping[Chain, int]
"""How far each chain had got when it was read. 0 is an empty chain."""

TEAM_CHAINS = (Chain("key", SIGNERS_KEY), Chain("key", RULES_KEY), Chain("key", RESTORE_KEY))
"""A new entry on one of these can void any approval."""


class Identity(NamedTuple):
    name: str
    """The ledger's name. A decision counts only in the ledger that it names."""
    inherited: int
    """The entries up to this one came from format 1 or from a fleet's founding home, so they need not name it."""


class Head(NamedTuple):
    seq: int
    hash: str

    def __str__(self) -> str:
        return f"{self.seq}:{self.hash}"


def new_id() -> str:
    return f"rt-{os.urandom(12).hex()}"


def require_unjudged(new: NewEntry) -> None:
    if new.kind in JUDGED_KINDS:
        raise ValueError(f"a {new.kind} is added only by add_if_unchanged")


def plain_entry(
    kind: Kind, at: datetime, facts: Mapping[str, object], key: str | None = None, location: str | None = None
) -> NewEntry:
    """An entry whose body has no model, so that writing it needs no pydantic."""
    id = new_id()
    body = json.dumps({"version": 1, "id": id, "at": at.isoformat(), **facts})
    return NewEntry(id, kind, body, location=location, key=key)


def as_stored(path: str | Path) -> str:
    """Databases take only valid Unicode, and a file name need not be."""
    return os.fsencode(path).decode(errors="backslashreplace")
