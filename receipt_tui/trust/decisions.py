"""The records that the ledger holds: signed statements by people, and what the gate saw."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field, SerializerFunctionWrapHandler, model_serializer

from receipt_tui.receipt.receipt import Action, Model, empty_list
from receipt_tui.receipt.terms import ActionClass, Risk, Syntax, Verdict
from receipt_tui.text.json_texts import valid_unicode, with_texts


def clock(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S %Z}"


class Record(Model):
    version: Literal[1] = 1
    id: str

    def as_stored(self) -> tuple[Self, str]:
        """The record as the ledger will read it back, and the JSON to give the ledger."""
        try:
            body = self.as_json()
            return self.model_validate_json(body), body
        except ValueError:  # A receipt can hold half a surrogate pair, which JSON readers refuse.
            body = self.model_validate(with_texts(self.model_dump(), valid_unicode)).as_json()
            return self.model_validate_json(body), body

    def as_json(self) -> str:
        return self.model_dump_json(exclude_none=True, ensure_ascii=True)


class StandingGrant(Model):
    """Lets an approval cover later commands, in one agent run or one project."""

    words: tuple[str, ...]
    prefix: bool = False
    also: tuple[tuple[str, ...], ...] | None = None
    """The other held commands of the same call."""
    kinds: tuple[str, ...] | None = None
    """What those commands do. A later one that is high-risk must do one of these."""
    run_id: str | None = None
    project: str | None = None

    def describe(self) -> str:
        where = f"run {self.run_id}" if self.run_id else f"project {self.project}"
        commands = (f"`{' '.join(words)}{' …' if self.prefix else ''}`" for words in self.commands())
        return f"{', '.join(commands)} in {where}"

    def commands(self) -> tuple[tuple[str, ...], ...]:
        return self.words, *(self.also or ())


class Scope(Model):
    actions: list[Action] = Field(default_factory=empty_list)
    partial: bool = False
    """Some held actions were left out."""
    destination: str | None = None
    amount: str | None = None
    uses: int | None = 1
    """No limit is possible only with a standing grant."""
    conditions: str | None = None
    """In words, so not enforced."""
    standing: StandingGrant | None = None
    replacement: str | None = None
    """The command, or the arguments as JSON, that may run in place of the held call."""
    bound_to: tuple[str, ...] | None = None
    """The digests of the files and commits that the replacement depends on, as the operator was shown them."""

    @model_serializer(mode="wrap")
    def _always_with_uses(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Empty fields are left out of what is signed, but "no limit" has to be said."""
        return {**serialize(self), "uses": self.uses}

    def describe(self) -> str:
        parts = [
            "; ".join(f"[{action.id}] {action.text}" for action in self.actions) or "the receipt as a whole",
            self.replacement and f"replaced by: {self.replacement}",
            self.standing and f"standing for {self.standing.describe()}",
            self.destination and f"only to {self.destination}",
            self.amount and f"at most {self.amount}",
            {None: "any number of uses", 1: "1 use"}.get(self.uses, f"{self.uses} uses"),
            self.conditions and f"conditions (not enforced): {self.conditions}",
        ]
        return " · ".join(part for part in parts if part)


class Answer(Model):
    question: str
    answer: str


class Decision(Record):
    version: Literal[1, 2] = 2  # type: ignore[assignment]
    ledger: str | None = None
    """From format 2, a decision counts only in this ledger, for this agent, after the entry that it follows."""
    agent: str | None = None
    path: str | None = None
    """Within the agent's inbox. A file that is renamed keeps its decisions."""
    follows: str | None = None
    rules: str | None = None
    """The id of the fleet's approval rules when it was made, so that they can't be kept from a gate."""
    verdict: Verdict
    identity: str
    decided_at: AwareDatetime
    expires_at: AwareDatetime | None = None
    scope: Scope | None = None
    note: str | None = None
    """For a rejection, the reason."""
    answers: list[Answer] = Field(default_factory=empty_list)
    override: str | None = None
    taken_on: list[str] = Field(default_factory=empty_list)
    """The failed checks and open questions that the override accepts."""
    digest: str
    read_as: Syntax | None = None
    """The file's name decides this, and the same bytes say something else in another syntax."""
    location: str = ""
    """Where the receipt is on this machine. Only format 1 signed it."""
    title: str
    task_id: str | None = None
    owner: str | None = None
    risk: Risk
    classes: list[ActionClass] = Field(default_factory=empty_list)
    """With the risk, they select the team's rules for an approval."""
    asked_at: AwareDatetime | None = None

    def as_stored(self) -> tuple[Self, str]:
        stored, body = super().as_stored()
        stored.location = self.location
        return stored, body

    def as_json(self) -> str:
        return self.model_dump_json(exclude_none=True, ensure_ascii=True, exclude={"location"})

    def describe(self) -> str:
        parts = [
            f"{self.verdict} by {self.identity}",
            self.scope and self.scope.describe(),
            self.expires_at and f"until {clock(self.expires_at)}",
            self.override and f"override: {self.override}",
            self.note,
        ]
        return " · ".join(part for part in parts if part)

    def remarks(self) -> list[str]:
        """What the operator said, for the agent to read."""
        said = [self.note, self.scope and self.scope.conditions and f"Conditions: {self.scope.conditions}"]
        if self.scope and self.scope.replacement:
            said.insert(0, f"The operator changed this call. In its place ran: {self.scope.replacement}")
        said += [f"Answer to '{each.question}': {each.answer}" for each in self.answers]
        return [remark for remark in said if remark]


class SignerChange(Record):
    change: Literal["add", "remove"]
    signer: str
    public_key: str
    roles: list[str] = Field(default_factory=empty_list)
    identity: str
    """The administrator who signed it."""
    at: AwareDatetime
    follows: str | None = None
    """The id of the change before it, so that an old one can't be replayed."""
    fleet: str | None = None


class RulesChange(Record):
    """The `[[approval]]` rules that every gate of a fleet enforces from now on."""

    approval: list[dict[str, Any]]
    identity: str
    at: AwareDatetime
    follows: str | None = None
    fleet: str


class Remark(Record):
    """An operator's word to colleagues. It decides nothing, and the agent isn't told."""

    act: Literal["took", "gave back", "noted"]
    text: str | None = None
    identity: str
    at: AwareDatetime
    digest: str

    def describe(self) -> str:
        return f"{self.identity} {self.act}" + (f": {self.text}" if self.text else "")


class Hold(Record):
    """An agent started to wait."""

    at: AwareDatetime
    deadline: AwareDatetime
    live_call: bool
    """A running call stands behind it, so the receipt is abandoned when that call ends."""


class Release(Record):
    """An agent stopped waiting without a use of this receipt's approval."""

    at: AwareDatetime
    hold_id: str | None = None
    why: Literal["rejected", "answered", "changed", "timed out", "gave up", "covered", "approved"]
    """`covered`: a standing approval of another receipt let it through. `approved`: it will spend a use later."""


class Use(Record):
    at: AwareDatetime
    decision_ids: list[str]
    hold_id: str | None = None
    standing: bool = False
    """Spent on a later call than the receipt's own."""
    action: str | None = None
    destination: str | None = None
    amount: str | None = None


class TurnNote(Record):
    """A hook wrote this turn receipt, or the run has since had a prompt or passed a check."""

    at: AwareDatetime
    event: Literal["written", "prompted", "checked"]
    proven: list[str] = Field(default_factory=empty_list)


class Outcome(Record):
    """What really happened, as the gate saw it."""

    at: AwareDatetime
    use_id: str
    command: str | None = None
    exit_code: int | None = None
    seconds: float | None = None
    confirmation: str | None = None
    error: str | None = None
    rewritten: bool | None = None
    """Another hook changed the call after it was approved, and `command` is what ran."""

    def describe(self) -> str:
        parts = [
            self.rewritten and "NOT THE APPROVED CALL",
            self.command,
            self.exit_code is not None and f"exit {self.exit_code}",
            self.seconds is not None and f"{self.seconds:.1f}s",
            self.confirmation and f"confirmation {self.confirmation}",
            self.error,
        ]
        return " · ".join(part for part in parts if part) or "finished"


class WorkspaceReport(Record):
    """What the probes found on an agent's machine, which is the only one that has its workspace."""

    at: AwareDatetime
    findings: list[tuple[str, Literal["confirmed", "contradicted", "not checkable"], str]]
    contradiction: str = ""
    """The first that is sure enough to call an operator for."""


RECORDS: dict[str, type[Record]] = {
    "decision": Decision,
    "signer": SignerChange,
    "rules": RulesChange,
    "remark": Remark,
    "hold": Hold,
    "release": Release,
    "use": Use,
    "outcome": Outcome,
    "turn": TurnNote,
    "report": WorkspaceReport,
}
"""The model of each kind of ledger entry that has one."""
