"""The closed sets of words that every layer shares."""

from typing import Literal, get_args

Risk = Literal["low", "medium", "high"]
Result = Literal["pass", "fail", "unclear", "skipped"]
Syntax = Literal["json", "jsonl", "yaml", "text"]
Verdict = Literal["approved", "rejected", "revoked", "dismissed", "answered"]
Ending = Literal["finished", "cut off", "died"]
ActionClass = Literal["read", "write", "exec", "destructive", "external-send", "spend", "permission-changing"]
Profile = Literal["strict", "routine"]
"""How much the policy lets through: reads and edits in the project, or also local work that can be undone."""
State = Literal[
    "held",
    "review",
    "stale",
    "unreadable",
    "approved",
    "used",
    "expired",
    "revoked",
    "rejected",
    "dismissed",
    "answered",
    "missed",
    "abandoned",
    "superseded",
    "done",
]

RISKS: tuple[Risk, ...] = get_args(Risk)
PROFILES: tuple[Profile, ...] = get_args(Profile)
STATES: tuple[State, ...] = get_args(State)
ACTION_CLASSES: tuple[ActionClass, ...] = get_args(ActionClass)
HIGH_RISK_CLASSES: frozenset[ActionClass] = frozenset(
    {"destructive", "external-send", "spend", "permission-changing"}
)
OPEN_STATES: frozenset[State] = frozenset({"held", "review", "stale", "unreadable", "missed", "abandoned"})


def action_class_named(name: str) -> ActionClass | None:
    """The class that `name` spells, whatever its case and separators."""
    spelled = "-".join(name.lower().replace("_", " ").replace("-", " ").split()).removesuffix("-affecting")
    return next((known for known in ACTION_CLASSES if known == spelled), None)


def risk_of_class(action_class: ActionClass | None) -> Risk:
    """For an action of which only the class is known."""
    return "high" if action_class in HIGH_RISK_CLASSES else "low" if action_class == "read" else "medium"
