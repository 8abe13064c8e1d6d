"""OpenAI Agents: a run's interruptions become receipts, and decisions approve or reject them in its state."""

# ruff: noqa: E402
from receipt_tui.adapters.extras import require_extra

require_extra("openai-agents", "agents")

import asyncio
import copy
from dataclasses import dataclass
from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    RunState,
    ToolApprovalItem,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
)
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from pydantic_core import to_jsonable_python

from receipt_tui.adapters.interrupts import Interrupts
from receipt_tui.adapters.python.api import Gate
from receipt_tui.adapters.python.approval import describe_error
from receipt_tui.adapters.refusals import refusal_for
from receipt_tui.errors import BadInput, ReceiptError
from receipt_tui.receipt.calls import Call
from receipt_tui.text.strict_json import read_json

_HOST = "openai-agents"


class ReceiptApprovals:
    def __init__(self, gate: Gate | None = None) -> None:
        self._interrupts = Interrupts(gate or Gate())

    def guard(self, tool: FunctionTool) -> FunctionTool:
        """A copy of the tool that interrupts the run on each call, and runs only under a signed approval."""
        guarded = copy.copy(tool)
        guarded.needs_approval = True
        guarded.on_invoke_tool = _GatedInvoker(tool, self._interrupts)
        return guarded

    async def answer(self, state: RunState[Any, Any]) -> RunState[Any, Any]:
        """Waits until every interruption is decided or has timed out. Pass the result to `Runner.run`."""
        items = state.get_interruptions()
        calls = [_call_of(item) for item in items]
        for item, call, answer in zip(items, calls, await self._interrupts.answer_all(calls), strict=True):
            if refusal := answer.refusal or await self._spend_unless_guarded(item, call):
                state.reject(item, rejection_message=refusal)
            else:
                state.approve(item)
        return state

    def answer_sync(self, state: RunState[Any, Any]) -> RunState[Any, Any]:
        """For `Runner.run_sync`, whose event loop this leaves in place."""
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            return runner.run(self.answer(state))

    async def _spend_unless_guarded(self, item: ToolApprovalItem, call: Call) -> str | None:
        """Any other tool runs out of our sight, so this is the last moment to spend its use."""
        if any(_is_guarded(tool, call.tool) for tool in item.agent.tools):
            return None
        try:
            await self._interrupts.spend_async(call)
        except (ReceiptError, OSError) as error:
            return refusal_for(error)
        return None


@dataclass(frozen=True)
class _GatedInvoker:
    tool: FunctionTool
    interrupts: Interrupts

    async def __call__(self, context: ToolContext[Any], arguments: str) -> Any:
        # A tool with an output schema can't answer in words.
        takes_text = self.tool.output_json_schema is None
        call = _function_call(context.qualified_tool_name, arguments, context.tool_call_id)
        try:
            approval = await self.interrupts.spend_async(call)
        except (ReceiptError, OSError) as error:
            if takes_text:
                return refusal_for(error)
            raise

        async def note_failure(context: RunContextWrapper[Any], error: Exception) -> str | None:
            approval.error = describe_error(error)
            return await maybe_invoke_function_tool_failure_error_function(
                function_tool=self.tool, context=context, error=error
            )

        # The SDK turns a tool's exception into text before we could see it.
        watched = set_function_tool_failure_error_function(copy.copy(self.tool), note_failure)
        with approval:
            output = await watched.on_invoke_tool(context, arguments)
        return _with_message(output, approval.message) if approval.message and takes_text else output


def _is_guarded(tool: object, name: str) -> bool:
    return (
        isinstance(tool, FunctionTool)
        and tool.qualified_name == name
        and isinstance(tool.on_invoke_tool, _GatedInvoker)
    )


def _call_of(item: ToolApprovalItem) -> Call:
    raw, name = to_jsonable_python(item.raw_item, exclude_none=True), item.qualified_name or "tool"
    if raw.get("type") == "function_call":
        return _function_call(name, item.arguments or "", item.call_id)
    # A shell, patch or hosted MCP call keeps its details under keys of its own.
    return Call(name, raw, host=_HOST, call_id=item.call_id)


def _function_call(name: str, text: str, call_id: str | None) -> Call:
    try:
        arguments = read_json(text or "{}")
    except BadInput:
        arguments = None
    shown = arguments if isinstance(arguments, dict) else {"unparsed arguments": text}
    return Call(name, shown, host=_HOST, call_id=call_id)


def _with_message(output: Any, message: str) -> Any:
    parts = output if isinstance(output, list | tuple) else [output]
    if parts and all(
        isinstance(part, ToolOutputText | ToolOutputImage | ToolOutputFileContent) for part in parts
    ):
        return [*parts, ToolOutputText(text=message)]
    return f"{output}\n\n{message}"
