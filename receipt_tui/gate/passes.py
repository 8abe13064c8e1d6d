"""An MCP call that meets both a hook and the proxy is held once. The hook leaves a pass for the proxy."""

import json
import re
from typing import TYPE_CHECKING

from receipt_tui.receipt.calls import Call, Request
from receipt_tui.storage.entries import Chain, plain_entry
from receipt_tui.storage.store import Store
from receipt_tui.text.hashing import digest_of

if TYPE_CHECKING:
    from receipt_tui.gate.permits import Permit


def leave_pass(store: Store, call: Call, use_id: str) -> None:
    """All three hosts name a server's tool `mcp_…_TOOL`."""
    if call.tool.startswith("mcp_"):
        facts = {"passes": use_id, "tool": call.tool}
        store.notes.note(plain_entry("call", store.clock.now(), facts, _key(call.host, call)))


def take_pass(store: Store, host: str, request: Request) -> "Permit | None":
    """The permit under which that host's hook has just let this call through. It is handed out once."""
    from receipt_tui.gate.permits import permit_of

    assert request.call
    key = _key(host, request.call)
    seen = store.notes.versions(Chain("key", key))
    notes = [json.loads(entry.body) for entry in store.notes.keyed(key)]
    taken = {note.get("taken") for note in notes}
    for note in reversed(notes):
        if "passes" not in note or note["passes"] in taken:
            continue
        permit = permit_of(store, note["passes"])
        is_same_tool = _spelled(note["tool"]).endswith(f"_{_spelled(request.call.tool)}")
        if is_same_tool and _is_under_way(store, permit, request):
            mark = plain_entry("call", store.clock.now(), {"taken": permit.use_id}, key)
            return permit if store.notes.add_if_unchanged(mark, seen) else take_pass(store, host, request)
    return None


def _is_under_way(store: Store, permit: "Permit", request: Request) -> bool:
    """The call has no result yet, and its approvals stand and are good for the class that the proxy gives it."""
    from receipt_tui.review.histories import Histories
    from receipt_tui.trust.authority import meets_rules_for

    history = Histories(store).of(permit.ticket.digest)
    in_force = [each.decision for each in history.in_force(store.clock.now())]
    return not any(outcome.use_id == permit.use_id for outcome in history.outcomes) and all(
        decision in in_force and meets_rules_for(decision, history.rules, decision.risk, request.action_class)
        for decision in permit.decisions
    )


def _spelled(tool: str) -> str:
    """Each host turns other punctuation in a tool's name into underscores."""
    return re.sub(r"\W", "_", tool)


def _key(host: str, call: Call) -> str:
    return f"pass:{digest_of(host, call.arguments)}"
