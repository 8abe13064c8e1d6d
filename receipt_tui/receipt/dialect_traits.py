"""What each dialect can say, and what its fields mean. Rules ask this, and never a dialect's name."""

from typing import Literal, NamedTuple, get_args

DialectName = Literal[
    "pull-request",
    "native",
    "labelled",
    "kanban",
    "four-fields",
    "card",
    "run",
    "run-log",
    "note",
    "credential",
    "general",
]
Place = Literal["checks", "results", "next_actions", "rollback", "artifact", "workspace", "tier_details"]
MERGE = "merge the pull request"
"""The `tool` of the action that every pull request holds."""

_ANYTHING: frozenset[Place] = frozenset(get_args(Place))
_FIXED = _ANYTHING - {"artifact", "workspace", "tier_details"}


class Traits(NamedTuple):
    places: frozenset[Place] = _FIXED
    """What it has a place for. A receipt is never faulted for lacking anything else."""
    free_form: bool = False
    """It follows no format, so no field is required of it."""
    has_prose: bool = False
    """Its sentences may stand in for a field that it leaves out."""
    own_checker: bool = False
    """Pipelines already check it, so its keys are taken literally and that checker's problems come first."""
    has_slots: bool = False
    """It hands facts to the next agent, and reports no work."""
    lists_calls: bool = False
    """It lists every call and its recovery, and its boundaries are flat bans."""
    reports_effects: bool = False
    """What it lists as performed is the side effect itself, even in words that give no class."""
    exact: bool = False
    """It is our own model, so its actions are matched by id and it may be a gate's request."""
    recorded: bool = False
    """A gate recorded its calls as it let them through."""
    from_server: bool = False
    """It gives facts as a server's, which they are only if `sync` wrote the file."""


TRAITS: dict[DialectName, Traits] = {
    "native": Traits(_ANYTHING, reports_effects=True, exact=True),
    "labelled": Traits(_ANYTHING, has_prose=True, reports_effects=True),
    "general": Traits(_ANYTHING, has_prose=True, free_form=True),
    "kanban": Traits(_ANYTHING - {"next_actions", "workspace", "tier_details"}, has_prose=True),
    "pull-request": Traits(_FIXED - {"next_actions"}, has_prose=True, free_form=True, from_server=True),
    "four-fields": Traits(_FIXED - {"results"}),
    "card": Traits(own_checker=True),
    "run": Traits(lists_calls=True),
    "run-log": Traits(recorded=True),
    "note": Traits(_FIXED - {"checks", "rollback"}, has_slots=True),
    "credential": Traits(),
}
