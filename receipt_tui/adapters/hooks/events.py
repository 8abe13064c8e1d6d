"""Answers one hook event."""

import json
import os
import signal
import time
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from receipt_tui.adapters.hooks.host import Event, Host, text
from receipt_tui.errors import BadInput, Denied
from receipt_tui.gate.turns import opening
from receipt_tui.gate.turns.opening import Agent
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.store import Store

MAX_EVENT_BYTES = 32 * 1024 * 1024
TEST_TOOL = "receipt-tui-doctor"
"""`doctor` sends this tool's name. It is always blocked, and leaves nothing behind."""
TEST_REPLY = "the test call reached the gate"
# The hosts send these as prompts too, but no person typed them.
_NOT_TYPED = ("<task-notification>", opening.FROM_OPERATOR)

Reply = dict[str, Any] | None


class HookOptions(NamedTuple):
    host: str
    home: Path | None = None
    inbox: Path | None = None
    project: Path | None = None
    timeout: float = 600
    profile: str = "strict"
    answer_timeout: float | None = None
    agent: int | None = None
    """The agent's process id."""
    read_only: bool = False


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


def answer(store: Store, host: Host, event: Event, options: HookOptions) -> Reply:
    """What to print. An error before a tool runs blocks that call; any other is only shown."""
    name = text(event, "hook_event_name")
    if name not in host.events:
        raise BadInput(f"{host.name} should call this hook on {', '.join(host.events)}; not on {name}")
    store.require_writable()
    agent = agent_in(event, options)
    if name == host.before_event:
        return _before_tool(store, host, event, agent, options)
    if name in host.after_events:
        from receipt_tui.gate.later_results import Report, finish_later

        call, result = call_in(host, event, agent, options), host.result(event)
        report = Report(event.get("tool_use_id"), result, host.output(event), host.model(event))
        return _context(name, finish_later(store, call, report))
    if name == host.prompt_event:
        prompt = text(event, "prompt")
        is_typed = not prompt.lstrip().startswith(_NOT_TYPED)
        return _context(name, opening.begin(store, agent, prompt if is_typed else None, host.model(event)))
    if name in host.cut_off_events:
        opening.cut_off(store, agent)
        return None
    from receipt_tui.gate.turns import answer_delivery, ending

    written = ending.finish(store, agent, host.closing_message(event), host.model(event))
    if written and written.asks and options.answer_timeout:
        _end_with(agent)
        said = answer_delivery.wait_for_answer(
            store, agent, written.path, written.digest, options.answer_timeout
        )
        return {"decision": host.go_on, "reason": said} if said else None
    return None


def _before_tool(store: Store, host: Host, event: Event, agent: Agent, options: HookOptions) -> Reply:
    """Nothing when policy lets the call through, so that the host's own prompts still apply."""
    from receipt_tui.gate import tool_calls

    call = call_in(host, event, agent, options)
    if call.tool == TEST_TOOL:
        tool_calls.judge_call(store, call._replace(command="true"))
        raise Denied(TEST_REPLY)
    if event.get("review_only"):  # Codex asks for an opinion; nothing will run.
        tool_calls.require_not_denied(tool_calls.judge_call(store, call))
        return None
    opening.ensure_open(store, agent)
    # Not `Call.call_id`: a model's retry has a new id, and must still find its earlier receipt.
    token = event.get("tool_use_id")
    admitted, permit = tool_calls.admit(store, call, options.timeout, token, on_hold=lambda: _end_with(agent))
    if permit and permit.replacement:
        output = host.replacing(call.arguments, admitted.arguments)
        return (host.approval or {}) | {"hookSpecificOutput": {"hookEventName": host.before_event, **output}}
    return host.approval if permit else None


def _end_with(agent: Agent) -> None:
    """A hook outlives an agent that is killed, and would go on asking for a decision that nobody waits for."""
    import threading

    def watch() -> None:
        while not opening.has_died(agent.process):
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)

    if agent.process and not opening.has_died(agent.process):
        threading.Thread(target=watch, daemon=True).start()


def _context(event_name: str, message: str | None) -> Reply:
    output = {"hookEventName": event_name, "additionalContext": message}
    return {"hookSpecificOutput": output} if message else None


def agent_in(event: Event, options: HookOptions) -> Agent:
    # The model can move `cwd`, which is why an installed hook names its project.
    project = str(options.project.resolve()) if options.project else event.get("workspace_cwd")
    cwd = text(event, "cwd")
    return Agent(options.host, text(event, "session_id"), project or cwd, cwd, options.agent)


def call_in(host: Host, event: Event, agent: Agent, options: HookOptions) -> Call:
    arguments = event.get("tool_input")
    if not isinstance(arguments, dict):
        raise BadInput("the hook's input has no object under 'tool_input'")
    bare = Call(
        tool=text(event, "tool_name"),
        arguments=arguments,
        host=host.name,
        cwd=agent.folder,
        project=agent.project,
        run_id=agent.run_id,
        profile=options.profile,
        editable=True,
    )
    return host.describe(bare, event)
