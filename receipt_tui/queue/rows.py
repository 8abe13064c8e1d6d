"""A queue row: the little that sorting, filtering and drawing need of a receipt."""

from typing import NamedTuple

from receipt_tui.queue.packed import Packed
from receipt_tui.receipt.dating import Dating
from receipt_tui.receipt.terms import OPEN_STATES, Risk, State
from receipt_tui.text.durations import format_duration

# A row's rank has one decimal digit each for its section, its risk, what it waits for and its priority.
NEEDS_YOU_RANK, UNVERIFIED_RANK, SETTLED_RANK = 0, 1_000, 2_000
TIER_WIDTH = 100
TIER_RANK: dict[Risk, int] = {"high": 0, "medium": 100, "low": 200}
_NORMAL_PRIORITY = 6
_DUE_SOON_PRIORITY = 1  # After P0 and before P1.
DUE_SOON_SECONDS = 86_400

_OWN_FIELDS = ("file", "part", "stamp", "digest", "title", "at", "key_text", "key_line")
_RARE_FIELDS = (
    *("task_id", "work", "written", "branch", "blockers", "trace_id", "step", "seam", "seam_with"),
    *("deadline", "expires", "due", "contradiction", "url", "note"),
)


class Row(Packed, own=_OWN_FIELDS, rare=_RARE_FIELDS):
    __slots__ = ()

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
    """Those that the reason leaves out, for searching."""
    headline: str
    """What the product has to say about it. Empty when the agent's key statement says it best."""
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
    own_need: bool = True
    """Whether it needs a person, before other receipts of its task or trace are looked at."""
    key_text: str = ""
    key_line: int = 0
    project: str = ""
    branch: str = ""
    agent: str = ""
    priority: str = ""
    urgency: int = 0
    """The priority as a number, from 3 for P0 down to -1 for low."""
    due: float = 0
    due_soon: bool = False
    signers_note: str = ""
    """Under a rule for several people: how many have approved, and who else may."""
    work: int = 0
    """Equal for the receipts of one task that report on the same work. 0 means that it stands alone."""
    probed: int = 0
    """0 when it has no claims to probe, 1 until they are probed, and then a hash of the roots that were used."""
    contradiction: str = ""
    only_asks: bool = False
    """A handoff note that needs a person only for its questions, which the next seam accounts for."""
    dating: Dating = "sure"
    written: float = 0
    """When the file was written. Kept only for a receipt of a task or a trace."""
    url: str = ""
    """The page of its pull request."""
    post: str = ""
    """What has become of the decision on its board."""
    board_waits: bool = False
    """Its board doesn't show the decision, or needs a new one. That keeps even a decided row open."""
    sender: str = ""
    """The login that sent it from another machine, as the fleet's database vouches."""
    taken_by: str = ""
    note: str = ""
    """The latest that an operator has left, with their name."""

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
        return self.seam or self.headline or self.key_text

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES or self.waiting > 0 or self.board_waits

    @property
    def needs_you(self) -> bool:
        """An open row that doesn't need you is only unverified or incomplete."""
        undecided = self.state in OPEN_STATES and (self.own_need or self.seam != "")
        return undecided or self.waiting > 0 or self.board_waits

    @property
    def lapsed(self) -> bool:
        """Its approval expired unused. One that reached its board has done its work."""
        return self.state == "expired" and not self.post

    @property
    def missed(self) -> bool:
        return self.state == "missed"

    def reason_at(self, now: float) -> str:
        """The reason or, for a waiting agent, the time that is left. Then the signatures that are still wanted."""
        said = f"agent waiting, {format_duration(self.deadline - now)} left" if self.waiting else self.reason
        return " · ".join(part for part in dict.fromkeys([self.taken, said, self.signers_note]) if part)

    @property
    def taken(self) -> str:
        return f"{self.taken_by.partition('@')[0]} has it" if self.taken_by and self.is_open else ""


class Link(NamedTuple):
    """A handoff note's place in its chain, which its row and its case both give."""

    step: int | None
    at: float
    file: str
    part: int


def queue_order(row: Row) -> tuple[int, float, str, int]:
    """By section and risk, then by what it waits for, then by priority or a near deadline, then oldest first."""
    section = NEEDS_YOU_RANK if row.needs_you else UNVERIFIED_RANK if row.is_open else SETTLED_RANK
    priority, moment = _NORMAL_PRIORITY - 2 * row.urgency, row.at
    if row.due_soon:
        priority, moment = min(priority, _DUE_SOON_PRIORITY), row.due
    if row.control_failure:
        kind = 0
    elif row.waiting:
        kind, priority, moment = 10, 0, row.deadline
    else:
        kind = 20 if row.blocked or row.state in ("held", "missed") else 30
    return section + TIER_RANK[row.risk] + kind + priority, moment, row.file, row.part
