"""What every kind of board does: list what changed, read one item, post a decision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from receipt_tui.errors import ReceiptError
from receipt_tui.storage.board_records import ItemKind
from receipt_tui.text.hashing import digest_of


class BoardError(ReceiptError):
    """The board can't be used at the moment."""


class NeedsMending(BoardError):
    """The board can't be used until somebody mends a token or a setting."""


class ItemError(BoardError):
    """The board answers, but fails on this one item."""


class Declined(ItemError):
    """The board understood the request and said no."""


class Outdated(Exception):
    """The item is no longer what was decided on, so nothing was posted."""


Report = Callable[[str, str, bool], object]
"""Takes an item's name or "" for the board itself, what happened to it, and whether that is a fault."""


class Listed(NamedTuple):
    mark: str
    """Differs whenever the item has to be read again."""
    wanted: bool = True
    """Whether it matches the filter. One that has been decided on is followed even if it doesn't."""


@dataclass(frozen=True)
class Item:
    file: str
    kind: ItemKind
    name: str
    mark: str
    version: str
    """A digest of the content that a decision is bound to."""
    text: Callable[[str | None], str]
    """Returns the receipt's text, given the hash of its diff."""
    handoff: str = ""
    """Differs when the agent has worked on and handed over again."""
    url: str | None = None
    diff: str | None = None
    checks: str = ""
    """What CI says, in a few words."""


Act = Literal["approve", "approve in part", "answer", "reject", "withdraw"]


@dataclass(frozen=True)
class Post:
    act: Act
    decision_id: str
    """For a withdrawal, that of the approval."""
    lines: tuple[str, ...]
    by_a_person: bool = True
    """False when an approval is withdrawn because it lapsed or its content changed."""
    together_with: tuple["Post", ...] = ()
    """The approvals that make up a quorum. Work goes on only once all of them are there to be read."""


class Posted(NamedTuple):
    text: str
    """What was done, for the row."""
    needs_you: bool = False


class Board(Protocol):
    own_account: bool
    """Whether it posts under the account of whoever syncs, who must then post only their own decisions."""

    def changes(self) -> dict[str, Listed]:
        """Every item that waits or has finished, by key. An unchanged board makes this cheap."""

    def read(self, key: str) -> Item | None:
        """None when the item is closed, unblocked or gone."""

    def post(self, key: str, version: str, post: Post) -> Posted:
        """Does only what the board doesn't show as done, so it is safe to repeat. Raises `Outdated`."""

    def close(self) -> None: ...


def mark_of(*values: object) -> str:
    return digest_of(*values)[:32]
