"""pydantic-ai: deferred approvals become receipts, and decisions become `DeferredToolResults`."""

# ruff: noqa: E402
from receipt_tui.adapters.extras import require_extra

require_extra("pydantic-ai", "pydantic_ai")

from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext, ToolApproved, ToolDenied
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapToolExecuteHandler
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ToolCallPart, ToolReturn
from pydantic_ai.tools import ToolDefinition
from pydantic_core import to_jsonable_python

from receipt_tui.adapters.interrupts import Interrupts
from receipt_tui.adapters.python.api import Gate
from receipt_tui.adapters.refusals import refusal_for
from receipt_tui.errors import ReceiptError
from receipt_tui.receipt.calls import Call


@dataclass
class ReceiptApprovals(AbstractCapability[Any]):
    """Runs a tool that requires approval only under a signed one."""

    gate: Gate = field(default_factory=Gate)
    inline: bool = True
    """Wait inside the run. Otherwise the run ends with its `DeferredToolRequests`, for `answer`."""

    async def answer(
        self, requests: DeferredToolRequests, conversation_id: str | None
    ) -> DeferredToolResults:
        """Waits until every approval is decided or has timed out. External calls are left to the caller."""
        calls = [
            _call(part, requests.validated_args.get(part.tool_call_id, part.args_as_dict()), conversation_id)
            for part in requests.approvals
        ]
        ids = [part.tool_call_id for part in requests.approvals]
        answers = dict(zip(ids, await Interrupts(self.gate).answer_all(calls), strict=True))
        return requests.build_results(
            approvals={
                id: ToolDenied(answer.refusal) if answer.refusal else ToolApproved()
                for id, answer in answers.items()
            },
            answered_by={id: answer.approved_by or "receipt-tui" for id, answer in answers.items()},
        )

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        if self.inline and requests.approvals:
            return await self.answer(requests, ctx.conversation_id)
        return None

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        if not ctx.tool_call_approved:
            return await handler(args)
        try:
            approval = await Interrupts(self.gate).spend_async(_call(call, args, ctx.conversation_id))
        except (ReceiptError, OSError) as error:
            raise ToolFailed(refusal_for(error)) from error
        with approval:
            if approval.new_arguments is not None:
                args = await _validated(ctx, replace(call, args=approval.new_arguments))
            result = await handler(args)
        return _with_message(result, approval.message) if approval.message else result

    def get_ordering(self) -> CapabilityOrdering:
        """Next to the tool, so that a wrapper which retries it or changes its arguments meets the gate."""
        return CapabilityOrdering(position="innermost")

    @classmethod
    def get_serialization_name(cls) -> None:
        return None


def _call(part: ToolCallPart, arguments: dict[str, Any], conversation_id: str | None) -> Call:
    # As `DeferredToolRequests.validated_args` spells them, so that the call is the same one when it runs.
    shown = to_jsonable_python(arguments, serialize_unknown=True, bytes_mode="base64")
    return Call(
        part.tool_name,
        shown,
        host="pydantic-ai",
        run_id=conversation_id,
        call_id=part.tool_call_id,
        editable=True,
    )


async def _validated(ctx: RunContext[Any], call: ToolCallPart) -> dict[str, Any]:
    """The operator's arguments, checked and converted as the model's would be."""
    assert ctx.tool_manager
    checked = await ctx.tool_manager.validate_tool_call(call, approved=True)
    if not checked.args_valid or checked.validated_args is None:
        raise ToolFailed(
            refusal_for("the operator changed its arguments, and the tool does not take the new ones")
        )
    arguments: dict[str, Any] = checked.validated_args
    return arguments


def _with_message(result: Any, message: str) -> ToolReturn[Any]:
    if not isinstance(result, ToolReturn):
        return ToolReturn(result, content=message)
    earlier = [result.content] if isinstance(result.content, str) else result.content or []
    return replace(result, content=[*earlier, message])
