"""One tool call from policy to run receipt. The hooks, the MCP proxy and the frameworks share this.

The gate needs pydantic, so it is imported only once a call is held.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.errors import Denied, Refused, Unreadable
from receipt_tui.gate import runs
from receipt_tui.gate.disk import current_policy, may_quote, surroundings_of
from receipt_tui.gate.redaction import without_values
from receipt_tui.policy.judge import Ruling, after_reading, judge
from receipt_tui.receipt.calls import Call, Edit, Request, Result
from receipt_tui.storage.files import read_file
from receipt_tui.storage.store import Store
from receipt_tui.text.diffs import diff_texts
from receipt_tui.text.visible import first_line

if TYPE_CHECKING:
    from receipt_tui.gate.gate import Permit


class Prepared(NamedTuple):
    call: Call
    ruling: Ruling
    agent: str | None
    request: Request | None
    """What to ask the gate for. None when policy lets the call through."""


class Admission:
    """A call that may run now. As a named tuple, its quoted type would be compiled at each start of the hook."""

    def __init__(self, call: Call, ruling: Ruling, permit: "Permit | None" = None) -> None:
        self.call, self.ruling = call, ruling
        self.permit = permit
        """None when policy let it through."""

    @property
    def replaced(self) -> bool:
        """Whether `call` is the operator's edit, which the host must run in place of the one that it sent."""
        return bool(self.permit and self.permit.replacement)

    def message(self) -> str | None:
        """What the operator wants the model to know."""
        return message_in(self.permit) if self.permit else None


def judge_call(store: Store, call: Call) -> Ruling:
    """Writes nothing."""
    ruling = judge(call, current_policy(store), surroundings_of(store, call))
    return after_reading(ruling, runs.sensitive_reads(store.notes, call)) if ruling.sends_out else ruling


def require_not_denied(ruling: Ruling) -> None:
    if ruling.effect == "deny":
        raise Denied(f"denied by policy ({ruling.rule}): {ruling.reason}")


def admit(
    store: Store,
    call: Call,
    timeout: float,
    *,
    agent: str | None = None,
    always_hold: bool = False,
    token: str | None = None,
) -> Admission:
    """Returns once the call may run and is on record. Any error means that it must not run.

    `token` is the id by which a host will report the call's result.
    """
    prepared = prepare(store, call, agent=agent, always_hold=always_hold)
    if prepared.request is None:
        return conclude(store, prepared, None, token)
    from receipt_tui.gate import gate

    try:
        permit = gate.ask(store, prepared.request, timeout)
    except Denied as denial:
        runs.record(store, call, prepared.ruling, action_text(call), agent, refusal=str(denial))
        raise
    return conclude(store, prepared, permit, token)


def prepare(store: Store, call: Call, *, agent: str | None = None, always_hold: bool = False) -> Prepared:
    """The half of `admit` before the wait, for a caller that waits in its own way."""
    store.require_writable()
    ruling = judge_call(store, call)
    if always_hold and ruling.effect == "allow":
        ruling = ruling._replace(effect="hold", reason="the agent asked for approval")
    if ruling.effect == "deny":
        runs.record(
            store, call, ruling, action_text(call), agent, refusal=f"denied by policy: {ruling.reason}"
        )
    require_not_denied(ruling)
    if ruling.effect == "allow":
        return Prepared(call, ruling, agent, None)
    edits = tuple(_against_current_file(store, call, edit) for edit in call.edits)
    call = as_held(call._replace(edits=edits), ruling)
    return Prepared(call, ruling, agent, request_for(call, ruling, agent))


def as_held(call: Call, ruling: Ruling) -> Call:
    """The call with what the policy found, for its receipt."""
    from receipt_tui.policy.standing import held_steps

    call = call._replace(rule=ruling.rule, policy_version=ruling.policy_version, risk=ruling.risk)
    try:
        return call._replace(held_steps=held_steps(ruling))
    except Refused as refusal:
        return call._replace(not_standing=str(refusal))


def conclude(
    store: Store, prepared: Prepared, permit: "Permit | None", token: str | None = None
) -> Admission:
    """The half after the wait: puts the call on record, before it runs."""
    call, ruling = prepared.call, prepared.ruling
    if prepared.request and not permit:
        raise Denied("the call is held and has not been approved")
    if permit and permit.replacement:
        from receipt_tui.gate.replacements import call_in_its_place

        call, ruling = call_in_its_place(store, call, permit)
    runs.record(store, call, ruling, action_text(call), prepared.agent, permit, token=token)
    if permit:
        from receipt_tui.gate.passes import leave_pass

        leave_pass(store, call, permit.use_id)
    return Admission(call, ruling, permit)


def request_for(call: Call, ruling: Ruling, agent: str | None = None) -> Request:
    action = action_text(call)
    return Request(
        task=first_line(action),
        action=action,
        action_class=ruling.action_class,
        destination=ruling.destination,
        amount=ruling.amount,
        owner=agent or call.host or None,
        reason=ruling.reason,
        call=call,
    )


def finish(
    store: Store,
    admission: Admission,
    *,
    exit_code: int | None = None,
    seconds: float | None = None,
    confirmation: str | None = None,
    error: str | None = None,
) -> None:
    """Records what an approved call really did."""
    if admission.permit:
        record_outcome(
            store, admission.permit, admission.call, Result(exit_code, seconds, confirmation, error)
        )


def message_in(permit: "Permit") -> str | None:
    return "\n".join(permit.remarks()) or None


def record_outcome(
    store: Store, permit: "Permit", call: Call, result: Result, rewritten: bool = False
) -> None:
    from receipt_tui.gate import gate

    gate.record_outcome(
        store, permit, command=action_text(call), rewritten=rewritten or None, **result._asdict()
    )


def action_text(call: Call) -> str:
    """As it may be written down."""
    if not call.command and (paths := [*call.reads, *(edit.path for edit in call.edits)]):
        return f"{call.tool} {', '.join(dict.fromkeys(paths))}"
    call = without_values(call)
    if call.command and call.command.strip():
        return call.command
    return f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False, default=str)}"


def _against_current_file(store: Store, call: Call, edit: Edit) -> Edit:
    if edit.content is None:
        return edit
    path = Path(surroundings_of(store, call).locate(edit.path, call.cwd or ".")[1])
    diff = f"@@ replaces the whole file, whose present text is not shown @@\n{edit.diff}"
    if not path.exists():
        diff = edit.diff
    elif may_quote(store, call, edit.path):
        with suppress(Unreadable, UnicodeDecodeError):
            diff = diff_texts(read_file(path, None).data.decode(), edit.content) or diff
    return edit._replace(diff=diff, content=None)
