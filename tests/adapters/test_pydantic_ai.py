# ruff: noqa: E402
from tests.support.needs import need_module

need_module("pydantic_ai")

import asyncio

from pydantic_ai import Agent, DeferredToolRequests, Tool, ToolApproved
from pydantic_ai.exceptions import ApprovalRequired
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from receipt_tui import Gate
from receipt_tui.adapters.pydantic_ai import ReceiptApprovals
from tests.support.frameworks import FrameworkContract
from tests.support.on_call import run_example


def model_for(orders):
    """Asks for the refunds, and then repeats what it was told."""

    def reply(messages, info):
        if len(messages) > 1:
            return ModelResponse([TextPart("\n".join(str(part.content) for part in messages[-1].parts))])
        return ModelResponse([ToolCallPart("refund", {"order": order}, f"call-{order}") for order in orders])

    return FunctionModel(reply)


class TestPydanticAI(FrameworkContract):
    def agent(self, receipts, orders):
        tools = [Tool(self.refund, requires_approval=True)]
        output = [str, DeferredToolRequests]
        return Agent(model_for(orders), tools=tools, capabilities=[receipts], output_type=output)

    def run(self, gate, orders):
        return asyncio.run(self.agent(ReceiptApprovals(gate), orders).run("Refund them")).output

    def stop_and_answer(self, gate):
        receipts = ReceiptApprovals(gate, inline=False)
        stopped = asyncio.run(self.agent(receipts, [1041]).run("Refund them"))
        return stopped.all_messages_json(), asyncio.run(
            receipts.answer(stopped.output, stopped.conversation_id)
        )

    def resume(self, gate, saved, answers):
        history = ModelMessagesTypeAdapter.validate_json(saved)
        agent = self.agent(ReceiptApprovals(gate, inline=False), [1041])
        return asyncio.run(agent.run(message_history=history, deferred_tool_results=answers)).output

    def answer(self, gate):
        saved, answers = self.stop_and_answer(gate)
        return lambda: self.resume(Gate(), saved, answers)

    def test_arguments_changed_after_the_approval_are_held_anew(self):
        with self.on_call.meanwhile(self.on_call.approve):
            saved, answers = self.stop_and_answer(Gate())
        assert answers.answered_by == {"call-1041": "oncall@example.com"}
        answers.approvals["call-1041"] = ToolApproved(override_args={"order": 9})
        assert "nobody decided" in self.resume(Gate(timeout=0.2), saved, answers)
        assert self.refunded == []

    def test_a_tool_that_asks_for_approval_itself_is_shown_with_its_defaults(self):
        def refund(context, order: int, currency: str = "EUR") -> str:
            if not context.tool_call_approved:
                raise ApprovalRequired
            return self.refund(order)

        agent = Agent(
            model_for([1041]), tools=[Tool(refund, takes_ctx=True)], capabilities=[ReceiptApprovals()]
        )
        with self.on_call.meanwhile(self.on_call.approve):
            asyncio.run(agent.run("Refund it"))
        assert self.refunded == [1041]
        assert [case.receipt.call.arguments for case in self.on_call.cases()] == [
            {"order": 1041, "currency": "EUR"}
        ]

    def test_the_inline_example(self):
        with self.on_call.meanwhile(self.on_call.approve):
            run_example("integrations/pydantic-ai.md", model=model_for([1041]), refund=self.refund)
        assert self.refunded == [1041]

    def test_the_resuming_example(self):
        made = run_example("integrations/pydantic-ai.md", 1, model=model_for([1041]), refund=self.refund)
        with self.on_call.meanwhile(self.on_call.approve):
            assert asyncio.run(made["main"]()).output == "refunded 1041"
