"""Answers one hook event. Whatever is raised here blocks the tool."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from receipt_tui.adapters.hooks.host import Event, Host, text
from receipt_tui.errors import BadInput, Denied
from receipt_tui.gate import tool_calls
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.store import Store

MAX_EVENT_BYTES = 32 * 1024 * 1024
TEST_TOOL = "receipt-tui-doctor"
"""`doctor` sends this tool's name. It is always blocked, and leaves nothing behind."""
TEST_REPLY = "the test call reached the gate"


def read_event(stream: BinaryIO) -> Event:
    data = stream.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise BadInput(f"the hook's input is over the limit of {MAX_EVENT_BYTES:,} bytes")
    try:
        event = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the hook's input is not JSON: {error}") from None
    if not isinstance(event, dict):
        raise BadInput("the hook's input is not a JSON object")
    return event


def answer(
    store: Store, host: Host, event: Event, project: Path | None, timeout: float
) -> dict[str, Any] | None:
    """What to print. Nothing when policy lets the call through, so the host's own prompts still apply."""
    name = text(event, "hook_event_name")
    call = host.describe(_bare_call(host, event, project), event)
    # Not `Call.call_id`: a model's retry has a new id, and must still find its earlier receipt.
    token = event.get("tool_use_id") or call.arguments
    if name in host.after_events:
        message = tool_calls.finish_later(store, call, token, host.result(event))
        return (
            {"hookSpecificOutput": {"hookEventName": name, "additionalContext": message}} if message else None
        )
    if name != host.before_event:
        raise BadInput(f"{host.name} should call this hook on {host.before_event}, not on {name}")
    if call.tool == TEST_TOOL:
        tool_calls.judge_call(store, replace(call, command="true"))
        raise Denied(TEST_REPLY)
    if event.get("review_only"):  # Codex asks for an opinion; nothing will run.
        tool_calls.require_not_denied(tool_calls.judge_call(store, call))
        return None
    admission = tool_calls.admit(store, call, timeout)
    if admission.permit is None:
        return None
    tool_calls.expect_outcome(store, admission, token)
    return host.approval


def _bare_call(host: Host, event: Event, project: Path | None) -> Call:
    arguments = event.get("tool_input")
    if not isinstance(arguments, dict):
        raise BadInput("the hook's input has no object under 'tool_input'")
    return Call(
        tool=text(event, "tool_name"),
        arguments=arguments,
        host=host.name,
        cwd=text(event, "cwd"),
        # The model can move `cwd`, which is why an installed hook names its project.
        project=str(project.resolve()) if project else event.get("workspace_cwd") or text(event, "cwd"),
        run_id=text(event, "session_id"),
    )
