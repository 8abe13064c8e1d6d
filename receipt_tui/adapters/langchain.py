"""LangChain and LangGraph: human-in-the-loop interrupts become receipts, and decisions resume the graph."""

# ruff: noqa: E402
from receipt_tui.adapters.extras import require_extra

require_extra("langchain", "langchain")

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain.agents.middleware import HumanInTheLoopMiddleware, InterruptOnConfig, ToolCallRequest
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, Interrupt
from pydantic_core import to_jsonable_python

from receipt_tui.adapters.interrupts import Answer, Interrupts
from receipt_tui.adapters.python.api import Gate
from receipt_tui.adapters.python.approval import Approval
from receipt_tui.adapters.refusals import refusal_for
from receipt_tui.errors import BadInput, ReceiptError
from receipt_tui.receipt.calls import Call

ToolResult = ToolMessage | Command[Any]


class ReceiptMiddleware(HumanInTheLoopMiddleware[Any, Any, Any]):
    """Stands in for `HumanInTheLoopMiddleware`, and runs an interrupted tool only under a signed approval."""

    def __init__(
        self, interrupt_on: dict[str, bool | InterruptOnConfig], *, gate: Gate | None = None, **options: Any
    ) -> None:
        super().__init__(interrupt_on, **options)
        for tool, config in self.interrupt_on.items():
            if not {"approve", "reject"} <= set(config["allowed_decisions"]):
                raise BadInput(f"allowed_decisions of '{tool}' must include approve and reject")
        self._interrupts = Interrupts(gate or Gate())

    def answer(self, interrupts: Sequence[Interrupt[Any]], config: RunnableConfig) -> Command[Any]:
        """Blocks until every call is decided or has timed out. Pass the result to `invoke`."""
        return asyncio.run(self.answer_async(interrupts, config))

    async def answer_async(
        self, interrupts: Sequence[Interrupt[Any]], config: RunnableConfig
    ) -> Command[Any]:
        calls = [
            self._call(asked["name"], asked["args"], asked["tool_call_id"], config)
            for interrupt in interrupts
            for asked in self._requests_in(interrupt)
        ]
        decisions = map(_decision, await self._interrupts.answer_all(calls))
        resume: dict[str, Any] = {}
        for interrupt in interrupts:
            if batch := interrupt.value.get("action_requests"):
                resume[interrupt.id] = {"decisions": [next(decisions) for _ in batch]}
            else:
                resume[interrupt.id] = next(decisions)
        return Command(resume=resume)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        def gated(request: ToolCallRequest) -> ToolResult:
            if not (call := self._gated_call(request)):
                return handler(request)
            try:
                approval = self._interrupts.spend(call)
            except (ReceiptError, OSError) as error:
                return _refusal(call, error)
            with approval:
                return _reported(handler(_as_approved(request, approval)), approval)

        return super().wrap_tool_call(request, gated)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        async def gated(request: ToolCallRequest) -> ToolResult:
            if not (call := self._gated_call(request)):
                return await handler(request)
            try:
                approval = await self._interrupts.spend_async(call)
            except (ReceiptError, OSError) as error:
                return _refusal(call, error)
            with approval:
                return _reported(await handler(_as_approved(request, approval)), approval)

        return await super().awrap_tool_call(request, gated)

    def _create_action_and_config(self, tool_call: ToolCall, *others: Any, **named: Any) -> Any:
        """A batched interrupt leaves out the id, by which the call is known when it runs."""
        asked, review = super()._create_action_and_config(tool_call, *others, **named)
        return {**asked, "tool_call_id": tool_call["id"]}, review

    def _requests_in(self, interrupt: Interrupt[Any]) -> list[Mapping[str, Any]]:
        value = interrupt.value if isinstance(interrupt.value, dict) else {}
        requests: list[Mapping[str, Any]] = value.get("action_requests") or [value]
        if not all("tool_call_id" in asked and asked.get("name") in self.interrupt_on for asked in requests):
            raise BadInput(
                f"interrupt {interrupt.id} is not from this middleware: use it in place of "
                "HumanInTheLoopMiddleware, and answer other interrupts yourself"
            )
        return requests

    def _gated_call(self, request: ToolCallRequest) -> Call | None:
        asked = request.tool_call
        config = self.interrupt_on.get(asked["name"])
        if config is None or ((when := config.get("when")) and not when(request)):
            return None
        return self._call(asked["name"], asked["args"], asked["id"], request.runtime.config)

    def _call(
        self, tool: str, arguments: dict[str, Any], call_id: str | None, config: RunnableConfig
    ) -> Call:
        if not call_id:
            raise BadInput(f"the call of '{tool}' has no id, so a replay of it could not be recognised")
        thread = config.get("configurable", {}).get("thread_id")
        return Call(
            tool,
            to_jsonable_python(arguments),
            host="langchain",
            run_id=None if thread is None else str(thread),
            call_id=call_id,
            editable="edit" in self.interrupt_on[tool]["allowed_decisions"],
        )


def _as_approved(request: ToolCallRequest, approval: Approval) -> ToolCallRequest:
    if approval.new_arguments is None:
        return request
    return request.override(tool_call={**request.tool_call, "args": approval.new_arguments})


def _decision(answer: Answer) -> dict[str, str]:
    return {"type": "reject", "message": answer.refusal} if answer.refusal else {"type": "approve"}


def _refusal(call: Call, error: Exception) -> ToolMessage:
    return ToolMessage(refusal_for(error), name=call.tool, tool_call_id=call.call_id, status="error")


def _reported(result: ToolResult, approval: Approval) -> ToolResult:
    """Takes a failure from the tool's message, and adds the operator's remarks to it."""
    if not isinstance(result, ToolMessage):
        return result
    if result.status == "error":
        approval.error = str(result.text) or "the tool failed"
    if not approval.message:
        return result
    if isinstance(result.content, str):
        return result.model_copy(update={"content": f"{result.content}\n\n{approval.message}"})
    return result.model_copy(
        update={"content": [*result.content, {"type": "text", "text": approval.message}]}
    )
