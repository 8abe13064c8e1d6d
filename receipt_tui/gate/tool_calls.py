"""Judges a tool call, waits if it is held, and puts it on record. Hooks, the MCP proxy and frameworks share this.

Most calls are let through, so what a held call needs is imported only once there is one.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.errors import Denied
from receipt_tui.gate import runs
from receipt_tui.gate.disk import current_policy, surroundings_of
from receipt_tui.gate.redaction import action_text
from receipt_tui.policy.judge import Ruling, after_reading, judge
from receipt_tui.receipt.calls import Call, Request
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.gate.gate import Permit


class Prepared(NamedTuple):
    call: Call
    ruling: Ruling
    agent: str | None
    request: Request | None
    """What to ask the gate for. None when policy lets the call through."""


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
    token: str | None = None,
    on_hold: Callable[[], None] = lambda: None,
) -> "tuple[Call, Permit | None]":
    """Returns once the call may run and is on record. Any error means that it must not run.

    `token` is the id by which a host will report the call's result. There is no permit for a call that policy
    lets through. If the permit has a replacement, the host must run the returned call in place of its own.
    """
    prepared, permit = prepare(store, call), None
    if prepared.request:
        from receipt_tui.gate import gate

        on_hold()
        try:
            permit = gate.wait(store, prepared.request, timeout)
        except Denied as denial:
            runs.record(store, call, action_text(call), prepared.ruling, None, refusal=str(denial))
            raise
    return conclude(store, prepared, permit, token), permit


def prepare(store: Store, call: Call, *, agent: str | None = None, always_hold: bool = False) -> Prepared:
    """The half of `admit` before the wait, for a caller that waits in its own way."""
    store.require_writable()
    ruling = judge_call(store, call)
    if always_hold and ruling.effect == "allow":
        ruling = ruling._replace(effect="hold", reason="the agent asked for approval")
    if ruling.effect == "deny":
        runs.record(
            store, call, action_text(call), ruling, agent, refusal=f"denied by policy: {ruling.reason}"
        )
    require_not_denied(ruling)
    if ruling.effect == "allow":
        return Prepared(call, ruling, agent, None)
    from receipt_tui.gate.held_calls import as_held, request_for, with_current_diffs

    call = as_held(with_current_diffs(store, call), ruling)
    return Prepared(call, ruling, agent, request_for(call, ruling, agent))


def conclude(store: Store, prepared: Prepared, permit: "Permit | None", token: str | None = None) -> Call:
    """The half of `admit` after the wait. Puts the call on record and returns it, with the operator's edit."""
    call, ruling = prepared.call, prepared.ruling
    if prepared.request and not permit:
        raise Denied("the call is held and has not been approved")
    if permit and permit.replacement:
        from receipt_tui.gate.replacements import call_in_its_place

        call, ruling = call_in_its_place(store, call, permit)
    runs.record(store, call, action_text(call), ruling, prepared.agent, permit, token=token)
    if permit:
        from receipt_tui.gate.passes import leave_pass

        leave_pass(store, call, permit.use_id)
    return call
