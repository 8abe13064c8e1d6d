"""What the home remembers of each card and pull request. Agents write the inbox, so only this ties a file to one."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from receipt_tui.storage.files import replace_file, stamp_of
from receipt_tui.storage.home import home_folder, shared_mode

BOARDS = "boards"
"""The folder in the inbox, and in the home, that has a folder for each board."""
ARCHIVED = 0
"""In place of a stamp, for a settled receipt that has been taken out of the inbox."""
_SUFFIX = ".record"

ItemKind = Literal["blocked card", "card in triage", "finished card", "pull request"]
PostState = Literal["pending", "failed", "posted", "withdrawn", "dropped"]


@dataclass
class PostRecord:
    """What has become of one decision on the board."""

    state: PostState
    text: str
    """For the row."""
    needs_you: bool = False
    retry_at: float = 0
    act: str = ""
    """What was last tried: the decision's own post, or its withdrawal."""


@dataclass
class ItemRecord:
    key: str
    """The card's id, or the pull request's number."""
    file: str
    """The receipt's name in its board's folder of the inbox."""
    kind: ItemKind = "pull request"
    name: str = ""
    url: str | None = None
    digest: str = ""
    """Of the receipt as it was last written."""
    versions: dict[str, str] = field(default_factory=dict)
    """By the digest of each receipt ever written for it, the board's content that a decision on it is bound to."""
    handoffs: dict[str, str] = field(default_factory=dict)
    """By digest, which of the agent's handoffs that receipt stood for. An edit keeps the same handoff."""
    marks: dict[str, str] = field(default_factory=dict)
    """By account, the board's mark of its last change when that account read it. Empty once it has left."""
    checks: str = ""
    """What CI says now. It is kept here once the receipt is decided, since a change would make that stale."""
    watched: list[str] = field(default_factory=list)
    """The digests with a decision that the board may still have to hear of."""
    signed_here: list[str] = field(default_factory=list)
    """The ids of the decisions on it that were signed in this home."""
    posts: dict[str, PostRecord] = field(default_factory=dict)
    """By decision id."""
    status: str = ""
    """What its row says of the post."""
    needs_you: bool = False
    left_at: float = 0


def signing_mark(home: Path, folder: str, decision_id: str) -> Path:
    """It is made just before a decision is signed, and removed by the first round that deals with it."""
    return home / BOARDS / folder / f"{quote(decision_id, safe='')}.signed"


def read_record(home: Path, folder: str, file: str) -> ItemRecord | None:
    """None when it is missing or damaged. The next sync then makes it again, from the board and the ledger."""
    try:
        values = json.loads(_read(home / BOARDS / folder / f"{file}{_SUFFIX}"))
        posts = {id: PostRecord(**post) for id, post in values.pop("posts").items()}
        return ItemRecord(**values, posts=posts)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


class Records:
    """Those of one board, by key. Use them only while holding `lock`, and `load` first."""

    def __init__(self, home: Path, folder: str) -> None:
        self.by_key: dict[str, ItemRecord] = {}
        self._home, self._folder = home, home / BOARDS / folder
        self._loaded: dict[str, tuple[int, ItemRecord]] = {}

    @property
    def lock(self) -> Path:
        return home_folder(self._home, BOARDS, self._folder.name) / "sync.lock"

    def load(self) -> None:
        """Reads only the records that have changed since the last time."""
        known, self._loaded = self._loaded, {}
        with os.scandir(self._folder) as entries:
            stamps = {each.name: stamp_of(each.stat()) for each in entries if each.name.endswith(_SUFFIX)}
        for name, stamp in stamps.items():
            file = name.removesuffix(_SUFFIX)
            if file in known and known[file][0] == stamp:
                self._loaded[file] = known[file]
            elif record := read_record(self._home, self._folder.name, file):
                self._loaded[file] = stamp, record
        self.by_key = {record.key: record for _, record in self._loaded.values()}

    def forget_changes(self) -> None:
        """After an error, which may have left a record changed here and not on disk."""
        self._loaded = {}

    def save(self, record: ItemRecord) -> None:
        _write(self._folder / f"{record.file}{_SUFFIX}", json.dumps(asdict(record)))
        self.by_key[record.key] = record

    def remove(self, record: ItemRecord) -> None:
        (self._folder / f"{record.file}{_SUFFIX}").unlink(missing_ok=True)
        del self.by_key[record.key]


class Memory(dict[str, Any]):
    """How far this account has got with one board. Losing it only costs time."""

    def __init__(self, home: Path, folder: str) -> None:
        self.account = str(os.getuid())
        self._path = home / BOARDS / folder / f"account-{self.account}.json"
        self._saved = ""

    def load(self) -> None:
        if (text := _read(self._path)) != self._saved:
            self.clear()
            with suppress(ValueError, TypeError):
                self.update(json.loads(text))
            self._saved = text

    def save(self) -> None:
        if (text := json.dumps(self)) != self._saved:
            _write(self._path, text)
            self._saved = text


def _read(path: Path) -> str:
    try:
        return path.read_text("ascii")
    except (OSError, ValueError):
        return ""


def _write(path: Path, text: str) -> None:
    replace_file(path, text.encode(), mode=shared_mode(path.parent))
