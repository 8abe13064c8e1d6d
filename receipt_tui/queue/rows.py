"""A queue row: the little that sorting, filtering and drawing need of a receipt."""

from typing import NamedTuple

from receipt_tui.receipt.terms import OPEN_STATES, Risk, State

TIER_RANK: dict[Risk, int] = {"high": 0, "medium": 4, "low": 8}
SETTLED_RANK = 12


class Row(NamedTuple):
    file: str
    """The path within the inbox."""
    part: int
    """N for `FILE#N`, one receipt of several in a log; else 0."""
    stamp: int
    digest: str
    title: str
    task_id: str
    owner: str
    status: str
    risk: Risk
    state: State
    own_state: State
    """The state before other receipts of its task or trace are looked at."""
    blocked: bool
    blockers: str
    """Those that the headline leaves out, for searching."""
    headline: str
    at: float
    """The handoff time, or else the file's."""
    control_failure: bool = False
    trace_id: str = ""
    step: int | None = None
    """Set for a link in a chain of handoff notes; 0 when it gives no number."""
    seam: str = ""
    """What its seam lost, when that failed."""
    seam_with: str = ""
    """The digest of the note that the seam was checked against."""
    waiting: int = 0
    deadline: float = 0
    """When the first waiting agent gives up."""
    expires: float = 0
    """When the live approval lapses."""

    @property
    def name(self) -> str:
        return f"{self.file}#{self.part}" if self.part else self.file

    @property
    def key(self) -> tuple[str, int]:
        """Stays the same when its file grows into a log of several receipts."""
        return self.file, self.part or 1

    @property
    def reason(self) -> str:
        """What most needs a human, for the BLOCKER column."""
        return self.seam or self.headline

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES or self.waiting > 0


class Link(NamedTuple):
    """A handoff note's place in its chain, which its row and its case both give."""

    step: int | None
    at: float
    file: str
    part: int


def queue_order(row: Row) -> tuple[int, float, str, int]:
    """Open before settled, then by risk, then by urgency, then oldest first."""
    if row.control_failure:
        urgency, moment = 0, row.at
    elif row.waiting:
        urgency, moment = 1, row.deadline
    else:
        urgency, moment = 2 if row.blocked or row.state == "held" else 3, row.at
    return (0 if row.is_open else SETTLED_RANK) + TIER_RANK[row.risk] + urgency, moment, row.file, row.part
