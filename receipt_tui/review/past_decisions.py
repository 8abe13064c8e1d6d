"""What has been decided, newest first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from receipt_tui.errors import Unreadable
from receipt_tui.reading.syntax.decode import decode_text
from receipt_tui.review.histories import Trails, utc_now
from receipt_tui.storage.local.sqlite_ledger import STANDING_KEY, Entry
from receipt_tui.storage.store import Desk
from receipt_tui.text.diffs import diff_texts
from receipt_tui.trust.history import ApprovalStatus, Signed, Trail

if TYPE_CHECKING:
    from receipt_tui.review.cases import Case


@dataclass(frozen=True)
class Past:
    """A decision, and what has become of it."""

    signed: Signed
    trail: Trail

    def status(self, now: datetime) -> ApprovalStatus | None:
        """None for anything but an approval."""
        return self.trail.status(self.signed, now) if self.signed.decision.verdict == "approved" else None

    @property
    def uses_left(self) -> int | None:
        return self.trail.uses_left(self.signed)


def past_decisions(desk: Desk, since: datetime | None = None) -> Iterator[Past]:
    """Signatures are checked as it goes, so take only as many as are needed."""
    trails = Trails(desk)
    for entry in desk.ledger.newest("decision"):
        past = _past(trails, entry)
        if since and past.signed.decision.decided_at < since:
            return
        yield past


def live_approvals(desk: Desk, standing_only: bool = False) -> list[Past]:
    trails, now = Trails(desk), utc_now()
    keys = [STANDING_KEY] if standing_only else [STANDING_KEY, None]
    entries = sorted(entry for key in keys for entry in desk.ledger.unexpired(now, key))
    unexpired = (_past(trails, entry) for entry in entries)
    return [past for past in unexpired if past.status(now) == "live"][::-1]


def decision_with_id(desk: Desk, id: str) -> Past | None:
    entries = [entry for entry in desk.ledger.with_ids([id]) if entry.kind == "decision"]
    return _past(Trails(desk), entries[0]) if entries else None


def _past(trails: Trails, entry: Entry) -> Past:
    trail = trails.of(entry.digest or "")
    return Past(next(each for each in trail.decisions if each.seq == entry.seq), trail)


def changes_since_decision(desk: Desk, case: "Case") -> str:
    """A diff from what was last decided on to what the stale file says now."""
    then = desk.ledger.content(case.earlier[-1].decision.digest) or b""
    return diff_texts(_as_text(then), _as_text(case.content)) or "Only its encoding or its line ends differ."


def _as_text(content: bytes) -> str:
    try:
        return decode_text(content).replace("\r\n", "\n")
    except Unreadable as error:
        return f"({error})"
