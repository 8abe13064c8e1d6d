"""What has been decided, newest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from receipt_tui.errors import Unreadable
from receipt_tui.reading.syntax.decode import decode_text
from receipt_tui.review.histories import Histories
from receipt_tui.storage.entries import STANDING_KEY, LedgerEntry
from receipt_tui.storage.store import Store
from receipt_tui.text.diffs import diff_texts
from receipt_tui.trust.history import ApprovalStatus, History, Signed

if TYPE_CHECKING:
    from receipt_tui.review.cases import Case


@dataclass(frozen=True)
class Past:
    """A decision, and what has become of it."""

    signed: Signed
    history: History

    def status(self, now: datetime) -> ApprovalStatus | None:
        """None for anything but an approval."""
        return self.history.status(self.signed, now) if self.signed.decision.verdict == "approved" else None

    @property
    def uses_left(self) -> int | None:
        return self.history.uses_left(self.signed)


def past_decisions(store: Store, since: datetime | None = None) -> Iterator[Past]:
    """Signatures are checked as it goes, so take only as many as are needed."""
    histories = Histories(store)
    for entry in store.ledger.newest("decision"):
        past = _past(histories, entry)
        if since and past.signed.decision.decided_at < since:
            return
        yield past


def live_approvals(store: Store, standing_only: bool = False) -> list[Past]:
    histories, now = Histories(store), store.clock.now()
    keys = [STANDING_KEY] if standing_only else [STANDING_KEY, None]
    entries = sorted(entry for key in keys for entry in store.ledger.unexpired(now, key))
    unexpired = (_past(histories, entry) for entry in entries)
    return [past for past in unexpired if past.status(now) == "live"][::-1]


def latest_change(store: Store) -> object:
    """A value that differs once anything more has been recorded."""
    return store.feed.head()


def decision_with_id(store: Store, id: str) -> Past | None:
    entries = [entry for entry in store.ledger.with_ids([id]) if entry.kind == "decision"]
    return _past(Histories(store), entries[0]) if entries else None


def _past(histories: Histories, entry: LedgerEntry) -> Past:
    history = histories.of(entry.digest or "", at=entry.location)
    return Past(next(each for each in history.decisions if each.seq == entry.seq), history)


def changes_since_decision(store: Store, case: "Case") -> str:
    """A diff from what was last decided on to what the stale file says now."""
    then = store.ledger.content(case.earlier[-1].decision.digest) or b""
    return diff_texts(_as_text(then), _as_text(case.content)) or "Only its encoding or its line ends differ."


def _as_text(content: bytes) -> str:
    try:
        return decode_text(content).replace("\r\n", "\n")
    except Unreadable as error:
        return f"({error})"
