"""A queue row: the little that sorting, filtering and drawing need of a receipt."""

from typing import NamedTuple

from receipt_tui.core.terms import OPEN_STATES, Risk, State

_TIER = {"high": 0, "medium": 1, "low": 2}


class Row(NamedTuple):
    name: str
    """The path within the inbox; `FILE#N` for one receipt of several in a log."""
    digest: str
    title: str
    task_id: str
    owner: str
    status: str
    risk: Risk
    state: State
    blocked: bool
    headline: str
    """What most needs a human, for the BLOCKER column."""
    at: float
    """The handoff time, or else the file's."""
    control_failure: bool = False
    trace_id: str = ""
    step: int = 0
    deadline: float = 0
    """When the first waiting agent gives up; 0 when none waits."""
    waiting: int = 0
    expires: float = 0
    """When the live approval lapses; 0 when there is none."""

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES or self.waiting > 0


def queue_order(row: Row) -> tuple[int, float, str]:
    """Open before settled, then by risk, then by urgency, then oldest first."""
    if row.control_failure:
        urgency, moment = 0, row.at
    elif row.waiting:
        urgency, moment = 1, row.deadline
    else:
        urgency, moment = 2 if row.blocked or row.state == "held" else 3, row.at
    return (0 if row.is_open else 12) + _TIER[row.risk] * 4 + urgency, moment, row.name
