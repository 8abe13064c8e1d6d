"""A tool call, the same for every host. Named tuples, since each hook loads this and dataclasses load slowly."""

from typing import Any, NamedTuple

from receipt_tui.receipt.terms import ActionClass, Risk


class Edit(NamedTuple):
    path: str
    diff: str
    """Unified-diff lines."""
    deletes: bool = False
    content: str | None = None
    """A whole file's new text. If the call is held, it becomes a diff against what is there now."""


class HeldStep(NamedTuple):
    words: tuple[str, ...]
    start: int
    """How many of the words name what is run, as `git push` does."""
    kind: str
    action_class: ActionClass | None
    risk: Risk


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any] = {}  # noqa: RUF012  It is never changed in place.
    """Everything the host sent, so that nothing is approved unseen."""
    host: str = ""
    command: str | None = None
    """The shell command, when the tool runs one."""
    held_steps: tuple[HeldStep, ...] = ()
    """The commands that a standing approval would have to cover. Empty when none can."""
    not_standing: str | None = None
    """Why no standing approval can cover it."""
    edits: tuple[Edit, ...] = ()
    cwd: str | None = None
    project: str | None = None
    run_id: str | None = None
    call_id: str | None = None
    """Set when the host can replay this very call. The gate then lets it through once at most."""
    editable: bool = False
    """The host can run the operator's edit of the call in its place."""
    profile: str = "strict"
    rule: str | None = None
    policy_version: str | None = None
    risk: Risk | None = None
    """The policy's tier for a held call. A class alone doesn't tell a feature branch from production."""
    known_class: ActionClass | None = None
    """What one of the host's own tools does. Never taken from what a tool says of itself."""
    reads: tuple[str, ...] = ()
    """The files and folders that one of the host's own tools reads."""
    acts_like: tuple[str, ...] = ()
    """For a host's own search or web tool: the words of a command that does the same."""


class Request(NamedTuple):
    """What an agent asks to do. The gate writes it down as a held receipt."""

    task: str
    action: str
    action_class: ActionClass | None = None
    destination: str | None = None
    amount: str | None = None
    owner: str | None = None
    reason: str | None = None
    """Why it is held."""
    rollback: str | None = None
    call: Call | None = None


class Attempt(NamedTuple):
    """What is about to be done. What is left out is taken from the held action."""

    action: str | None = None
    destination: str | None = None
    amount: str | None = None
    editable: bool = False
    """Whoever acts will run the operator's replacement, if the approval has one."""


class Result(NamedTuple):
    """What a host says that a tool did. Its output is left out, since it may hold anything."""

    exit_code: int | None = None
    seconds: float | None = None
    confirmation: str | None = None
    error: str | None = None
