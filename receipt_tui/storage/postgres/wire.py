"""An entry as the database holds it, and the checks that it must pass before a home believes it."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.storage.entries import RESTORE_KEY, RULES_KEY, SIGNERS_KEY, STANDING_KEY
from receipt_tui.storage.inbox.copies import KEY
from receipt_tui.storage.postgres.membership import LOGIN_NAME
from receipt_tui.text.hashing import sha256_of

if TYPE_CHECKING:
    from receipt_tui.storage.inbox.copy_text import Copy

TEAM = ""
"""The agent of the chain that everybody reads: the signers and the approval rules."""
TEAM_CHAIN = "team"
MOVED = "-"
"""The agent of the founding home's history, which only operators read."""
FILE = "file"
FILE_CHAIN = "file:"
TEAM_KINDS = ("signer", "rules")
AGENT_KINDS = ("file", "hold", "release", "use", "outcome", "turn", "report")
"""What an agent's login may add. Everything else takes an operator's."""
PAGE = 500
LEASE_SECONDS = 12
DIGEST = re.compile(r"[0-9a-f]{64}")
_ID = re.compile(r"rt-[0-9a-f]{24}")
_KINDS_OF_KEYS = {SIGNERS_KEY: "signer", RULES_KEY: "rules", STANDING_KEY: "decision", RESTORE_KEY: None}
_AROUND_A_COPY = re.compile(rf'[#,{{]?("?{KEY}"?:)?(\[\])?}}?')
_MOST_FOLDERS = 20
_YEARS = range(1971, 9000)


class Posted(NamedTuple):
    agent: str
    chain: str
    """A receipt's digest, or `file:` and a path, or `key:` and a key."""
    n: int
    id: str
    kind: str
    path: str | None
    """Within the agent's inbox, with `#N` for a log's later receipts."""
    key: str | None
    body: str
    signature: str | None
    span: str | None
    hash: str = ""
    author: str = ""
    """The login that added it. The server fills this in."""
    size: int = 0
    data: bytes | None = None
    """What a decision was about. A file's bytes are fetched apart, and only `size` comes with its entry."""

    @property
    def digest(self) -> str | None:
        return self.chain if DIGEST.fullmatch(self.chain) else None

    @property
    def name(self) -> str:
        return self.name_of(self.agent, self.chain, self.n)

    @staticmethod
    def name_of(agent: str, chain: str, n: int) -> str:
        return f"entry {n} of {agent or 'the team'}'s chain {chain[:200]}"

    def hash_after(self, previous: str | None) -> str:
        return sha256_of(json.dumps([previous, *self[:10]]).encode())


COLUMNS = Posted._fields[: Posted._fields.index("hash") + 1]
"""What a writer gives, apart from the data."""


class Cursor(NamedTuple):
    """How far a home has followed the database."""

    snapshot: str | None = None
    last_seq: int = 0


class Guard(NamedTuple):
    """How many entries a writer saw on a chain, or with a key."""

    agent: str
    chain: str | None
    key: str | None
    seen: int


def is_safe_path(path: str) -> bool:
    """It stays within its folder, and out of the hidden ones from which git, editors and agents take settings."""
    *folders, name = path.split("/")
    return (
        len(folders) <= _MOST_FOLDERS
        and all(folder and not folder.startswith(".") for folder in folders)
        and name not in ("", ".", "..", ".git")
        and all(len(step.encode()) <= 255 for step in (*folders, name))
    )


def flaw_in(posted: Posted) -> str | None:
    """Why the entry can't be taken for what it says it is. Signatures are checked elsewhere."""
    for_team = posted.kind in TEAM_KINDS
    if for_team != (posted.agent == TEAM) or not (for_team or re.fullmatch(LOGIN_NAME, posted.agent)):
        return "it is on the wrong chain"
    if not _ID.fullmatch(posted.id):
        return "its id is malformed"
    if _KINDS_OF_KEYS.get(posted.key or "", posted.kind) != posted.kind:
        return "its key belongs to another kind of entry"
    if posted.path is not None and not is_safe_path(posted.path):
        return "its path leaves its folder"
    if posted.kind in (FILE, "archive") and not posted.path:
        return "it has no path"
    try:
        body = json.loads(posted.body)
        return None if body["id"] == posted.id and _fits(posted, body) else "it is malformed"
    except (ValueError, TypeError, LookupError, RecursionError, OverflowError):
        return "it is malformed"


def _fits(posted: Posted, body: dict[str, Any]) -> bool:
    from receipt_tui.trust.decisions import RECORDS

    if posted.kind == FILE:
        return bool(
            posted.chain == f"{FILE_CHAIN}{posted.path}"
            and type(body["start"]) is int
            and DIGEST.fullmatch(body["sha256"])
            and DIGEST.fullmatch(body["digest"])
            and re.fullmatch(r"\w{1,32}", body["machine"])
        )
    if model := RECORDS.get(posted.kind):
        about_receipt = posted.kind in TEAM_KINDS or posted.digest is not None
        moments = _moments_in(model.model_validate_json(posted.body).model_dump())
        return about_receipt and all(moment.year in _YEARS for moment in moments)
    return posted.kind in ("call", "archive") and datetime.fromisoformat(body["at"]).year in _YEARS


def _moments_in(fields: dict[str, Any]) -> Iterator[datetime]:
    return (value for value in fields.values() if isinstance(value, datetime))


def is_true_span(posted: Posted) -> bool:
    """A span is cut out of the receipt unread. So an agent's may hold the copy of its outcome and no more."""
    if not posted.span or posted.kind == "decision":
        return True
    from receipt_tui.storage.inbox.copy_text import copy_of_outcome
    from receipt_tui.trust.decisions import Outcome

    try:
        copy = copy_of_outcome(Outcome.model_validate_json(posted.body))
    except ValueError:
        return False
    span = "".join(posted.span.split())
    around = (span.replace("".join(wording.split()), "", 1) for wording in _wordings(copy))
    return any(rest != span and _AROUND_A_COPY.fullmatch(rest) for rest in around)


def _wordings(copy: "Copy") -> Iterator[str]:
    yield json.dumps(copy.data)
    yield copy.as_prose()
    import yaml

    yield yaml.safe_dump([copy.data], sort_keys=False, width=MAX_BYTES)
