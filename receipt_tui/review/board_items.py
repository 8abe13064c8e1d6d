"""The card or pull request that a receipt stands for."""

from pathlib import Path
from typing import NamedTuple

from receipt_tui.assessment.rules.codes import problem
from receipt_tui.receipt.terms import Verdict
from receipt_tui.storage.board_records import BOARDS, ItemKind, ItemRecord, read_record, signing_mark
from receipt_tui.storage.files import create_file
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import Decision
from receipt_tui.trust.history import History

LOOK_ALIKE = problem(
    "doubtful-source", "it looks like a pull request, but no configured board wrote it, so nothing is posted"
)
_UNBLOCKS = "a comment on {name}, and unblocks it"
_STAYS_IN_TRIAGE = "a comment on {name}. It is in triage, so only Hermes's dashboard can move it on"
_POSTS: dict[tuple[ItemKind, str], str] = {
    ("pull request", "approved"): (
        "an approving review of this commit on {name} at {place}, from your account. "
        "It is withdrawn when the approval expires"
    ),
    ("pull request", "rejected"): "a review that requests changes on {name} at {place}, from your account",
    ("pull request", "answered"): "a review comment on {name} at {place}, from your account",
    ("pull request", "revoked"): "a withdrawal of the approving review on {name} at {place}",
    ("blocked card", "approved"): _UNBLOCKS,
    ("blocked card", "answered"): _UNBLOCKS,
    ("blocked card", "rejected"): "a comment on {name}, which stays blocked",
    ("blocked card", "revoked"): "a comment on {name}, and blocks it again unless a worker has started",
    ("card in triage", "approved"): _STAYS_IN_TRIAGE,
    ("card in triage", "answered"): _STAYS_IN_TRIAGE,
}


class BoardItem(NamedTuple):
    record: ItemRecord
    place: str
    """The board's name."""
    unsent: bool
    """A decision has been signed, and no sync has seen it yet."""

    @property
    def url(self) -> str | None:
        return self.record.url

    @property
    def status(self) -> str:
        """What has become of the post, and what CI has said since."""
        checks = self.record.checks and f"CI now: {self.record.checks}"
        post = f"post pending for {self.record.name}" if self.unsent else self.record.status
        return "; ".join(filter(None, (post, checks)))

    @property
    def needs_you(self) -> bool:
        """The board doesn't show what was decided, or waits for a new decision."""
        return self.record.needs_you

    def will_post(self, verdict: Verdict, partial: bool = False) -> str | None:
        """A sentence for the form."""
        if verdict == "dismissed":
            return None
        only_comments = partial and self.record.kind == "pull request"
        what = _POSTS.get((self.record.kind, "answered" if only_comments else verdict), "a comment on {name}")
        return f"Posts {what.format(name=self.record.name, place=self.place.partition('/')[0])}."

    def is_handed_over_anew_since(self, digest: str) -> bool:
        """The agent has worked on since that receipt, so a decision on it is history and not stale."""
        handoffs = self.record.handoffs
        return digest in handoffs and handoffs[digest] != handoffs[self.record.digest]


def board_item(store: Store, path: Path, digest: str, history: History) -> BoardItem | None:
    """None for a file that only looks like one, and for a board that is no longer configured."""
    if not store.settings.boards or path.parent.parent != store.inbox / BOARDS:
        return None
    folder = path.parent.name
    record = read_record(store.home, folder, path.name)
    if not record or record.digest != digest:
        return None
    from receipt_tui.storage.board_settings import boards_from

    boards = boards_from(store.settings.boards, store.home)
    unsent = any(signing_mark(store.home, folder, each.decision.id).exists() for each in history.decisions)
    return next((BoardItem(record, board.name, unsent) for board in boards if board.folder == folder), None)


def note_signing(home: Path, path: Path, decision: Decision) -> None:
    """Tells the next sync that this home has a decision to post."""
    if decision.verdict != "dismissed":
        create_file(signing_mark(home, path.parent.name, decision.id), b"")
