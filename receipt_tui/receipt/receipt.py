"""The one model that every dialect is read into. All of it is the producer's claim."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, GetPydanticSchema
from pydantic.json_schema import SkipJsonSchema

from receipt_tui.receipt.bindings import Binding
from receipt_tui.receipt.calls import Call
from receipt_tui.receipt.dialect_traits import TRAITS, DialectName, Traits
from receipt_tui.receipt.facts import FactKind, Mood
from receipt_tui.receipt.named_tuples import as_object
from receipt_tui.receipt.terms import ActionClass, Result, Risk

NATIVE_VERSION = 1

Progress = Literal["finished", "unfinished", "blocked", "failed", "awaiting-approval", "needs-review"]

_T = TypeVar("_T")
Noted = Annotated[_T, SkipJsonSchema(), Field(exclude=True)]
"""What the reader makes of a field's words, for the rules. It is never written, shown or signed."""


def empty_list() -> list[Any]:
    """Pydantic reads each factory's signature. For the built-in `list`, that took nearly half of its set-up."""
    return []


def _empty_dict() -> dict[str, Any]:
    return {}


class Model(BaseModel):
    # Validators are built on first use, so a command pays only for the models that it touches.
    model_config = ConfigDict(defer_build=True, extra="forbid")


class Sourced(Model):
    line: int | None = Field(None, description="Where the reader found it. Producers leave it out.")


class Item(Sourced):
    text: str
    implied_class: Noted[ActionClass | None] = None


class Fact(Sourced):
    """Something that the reader found in a sentence. Producers leave these out."""

    kind: FactKind
    text: str
    action_class: ActionClass | None = None
    mood: Mood | None = None
    prominent: bool = Field(
        False, description="It is in the title, status or summary, or in the first person."
    )


class Section(Sourced):
    """A part of the file that no field stands for, kept under its own label."""

    label: str
    text: str


class Evidence(Sourced):
    check: str
    result: Result = "unclear"
    detail: str | None = Field(None, description="The result in the producer's words, or why it was skipped.")
    checked_by: str | None = None
    preexisting: bool | None = Field(None, description="Whether a failure was there before this work.")
    is_boast: Noted[bool] = False
    is_citation: Noted[bool] = False
    is_in_passing: Noted[bool] = False
    lacks_reason: Noted[bool] = False
    is_independent: Noted[bool] = False

    @property
    def worded(self) -> str:
        return f"{self.check}: {self.detail}" if self.detail and self.detail not in self.check else self.check


class Rollback(Sourced):
    how: str | None = None
    who: str | None = None


class Action(Sourced):
    """Something with an effect: intended, or already performed."""

    id: str = ""
    text: str
    action_class: ActionClass | None = None
    destination: str | None = None
    amount: str | None = None
    at: AwareDatetime | None = None
    tool: str | None = None
    rule: str | None = Field(None, description="The policy rule that let it through.")
    result: str | None = None
    confirmation: str | None = None
    decision_id: str | None = None
    source: str | None = None
    sink: str | None = None
    data_class: str | None = None
    from_prose: bool | None = Field(
        None, description="The reader found it in a sentence. Producers leave it out."
    )
    implied_class: Noted[ActionClass | None] = None
    standing: Noted[Literal["waits", "never-ran"] | None] = None
    times: Noted[int] = 1
    has_public_data: Noted[bool] = False
    has_local_sink: Noted[bool] = False
    policy_risk: Noted[Literal["low", "medium", "high"] | None] = None


class ClaimedApproval(Sourced):
    """An approval as a receipt tells it. It opens nothing."""

    text: str
    by: str | None = None
    authority: str | None = None
    at: AwareDatetime | None = None
    expires_at: AwareDatetime | None = None
    action: str | None = None
    destination: str | None = None
    amount: str | None = None
    link: str | None = None
    uses: int | None = Field(None, description="How many times the action may be performed.")
    implied_class: Noted[ActionClass | None] = None
    standing: Noted[Literal["waits", "not-given"] | None] = None
    is_for_each: Noted[bool] = False


class NoteItem(Item):
    id: str | None = None
    value: str | None = Field(
        None, description="A fact's value, a question's answer or a source's reference."
    )
    source: str | None = None


class Note(Model):
    """The slots of a handoff note. A missing slot is null, which differs from an empty one."""

    step: int | None = None
    sender: str | None = None
    recipient: str | None = None
    release_pin: str | None = None
    facts: list[NoteItem] | None = None
    constraints: list[NoteItem] | None = None
    open_questions: list[NoteItem] | None = None
    sources: list[NoteItem] | None = None
    answered: list[NoteItem] = Field(default_factory=empty_list)


class Finding(Sourced):
    code: str
    text: str
    settled_by: str | None = Field(None, description="The check whose passing in a later turn settles it.")


class Turn(Model):
    """What a hook recorded of one turn of a coding agent. It counts only when the ledger backs the receipt."""

    host: str
    model: str | None = None
    started_at: AwareDatetime | None = None
    findings: list[Finding] = Field(default_factory=empty_list)
    high_risk_acts: list[Item] = Field(default_factory=empty_list)
    request_is_high_risk: bool = False


class Receipt(Model):
    receipt_tui: Literal[1] | None = Field(None, description="The format version. It marks a native receipt.")
    id: str | None = Field(None, description="Unique to this receipt.")
    dialect: DialectName = "native"
    title: str
    task_id: str | None = None
    trace_id: str | None = None
    run_id: str | None = None
    owner: str | None = None
    project: str | None = None
    priority: str | None = Field(
        None, description="A priority or severity, as written: `P0`, `SEV1`, `high`."
    )
    due: AwareDatetime | None = Field(None, description="When a person must have acted.")
    handed_off_at: AwareDatetime | None = None
    status: str | None = Field(None, description="In the producer's own words.")
    progress: list[Progress] = Field(default_factory=empty_list, description="What the status means.")
    summary: str | None = None
    declared_risk: str | None = Field(None, description="As written. It can raise the tier, never lower it.")
    risk_reason: str | None = None
    policy_version: str | None = None

    artifacts: list[Item] = Field(default_factory=empty_list)
    workspace: str | None = None
    commit: str | None = Field(None, description="The hash alone.")
    branch: str | None = None
    pushed: bool | None = None
    changed: list[Item] = Field(default_factory=empty_list)
    diff_sha256: str | None = Field(
        None,
        description="The SHA-256 of the diff beside the receipt, whose name is the receipt's with `.diff` added.",
    )
    links: list[Item] = Field(default_factory=empty_list, description="Systems and links touched.")

    evidence: list[Evidence] = Field(default_factory=empty_list)
    attachments: list[Item] = Field(
        default_factory=empty_list, description="Logs, screenshots and sources cited."
    )
    blockers: list[Item] = Field(default_factory=empty_list)
    publish_blockers: list[Item] = Field(
        default_factory=empty_list, description="The blockers that hold publishing."
    )
    open_questions: list[Item] = Field(default_factory=empty_list, description="Open items count too.")
    risks: list[Item] = Field(default_factory=empty_list)

    next_actions: list[Item] = Field(default_factory=empty_list, description="Safe to do now.")
    unsafe_actions: list[Item] = Field(default_factory=empty_list, description="Must not happen yet.")
    boundaries: list[Item] = Field(
        default_factory=empty_list, description="Limits, and what is out of scope."
    )
    scope: list[Item] = Field(default_factory=empty_list)
    intended: list[Action] = Field(default_factory=empty_list, description="Actions that wait for approval.")
    performed: list[Action] = Field(default_factory=empty_list)
    not_done: list[Item] = Field(default_factory=empty_list)
    claimed_approvals: list[ClaimedApproval] = Field(default_factory=empty_list)
    rollback: Rollback | None = None
    resume: list[Item] = Field(default_factory=empty_list, description="How to retry or resume.")

    note: Note | None = None
    call: Annotated[Call, GetPydanticSchema(as_object)] | None = Field(
        None, description="The tool call that a gate is holding."
    )
    turn: Turn | None = Field(None, description="Only our hooks write this.")
    bound_to: list[Binding] = Field(
        default_factory=empty_list, description="The state that an approval of the held command is bound to."
    )
    sections: list[Section] = Field(default_factory=empty_list)
    history: list[Section] = Field(
        default_factory=empty_list, description="A log's earlier entries on this task."
    )
    possible_blockers: list[Item] = Field(
        default_factory=empty_list, description="What the reader could not tell from a blocker."
    )
    conflicts: list[Item] = Field(default_factory=empty_list, description="What the reader found ambiguous.")
    facts: list[Fact] = Field(default_factory=empty_list)
    declared_tier: Noted[Risk | None] = None
    urgency: Noted[int] = 0
    scope_tools: Noted[frozenset[str]] = frozenset()
    scope_paths: Noted[frozenset[str]] = frozenset()
    lines: dict[str, int] = Field(
        default_factory=_empty_dict, description="The line of each field that the file has, even a blank one."
    )

    @property
    def traits(self) -> Traits:
        return TRAITS[self.dialect]

    def facts_of(self, kind: FactKind) -> list[Fact]:
        return [fact for fact in self.facts if fact.kind == kind]
