# ruff: noqa: E402
from tests.support.needs import need_module

need_module("langchain")

import asyncio
from copy import deepcopy

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from receipt_tui import BadInput, Gate
from receipt_tui.adapters.langchain import ReceiptMiddleware
from tests.support.frameworks import FrameworkContract
from tests.support.on_call import run_example

CONFIG = {"configurable": {"thread_id": "ticket-88"}}
PROMPT = {"messages": "Refund them"}


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


def refund_calls(orders):
    calls = [{"name": "refund", "args": {"order": order}, "id": f"call-{order}"} for order in orders]
    return AIMessage("", tool_calls=calls)


class EchoingModel(GenericFakeChatModel):
    """Asks for the refunds, and then repeats what the tools told it."""

    orders: list[int]

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *others, **options):
        told = [message.text for message in messages if isinstance(message, ToolMessage)]
        reply = AIMessage("\n".join(told)) if told else refund_calls(self.orders)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def model_for(orders):
    return EchoingModel(messages=iter(()), orders=orders)


class LangChainContract(FrameworkContract):
    mode: str

    def agent(self, middleware, orders, saver=None):
        saver = saver or InMemorySaver()
        return create_agent(model_for(orders), [self.refund], middleware=[middleware], checkpointer=saver)

    def run(self, gate, orders):
        receipts = ReceiptMiddleware({"refund": True}, gate=gate, interrupt_mode=self.mode)
        agent = self.agent(receipts, orders)
        interrupts = agent.invoke(PROMPT, CONFIG)["__interrupt__"]
        return agent.invoke(receipts.answer(interrupts, CONFIG), CONFIG)["messages"][-1].text

    def answer(self, gate):
        receipts, saver = (
            ReceiptMiddleware({"refund": True}, gate=gate, interrupt_mode=self.mode),
            InMemorySaver(),
        )
        interrupts = self.agent(receipts, [1041], saver).invoke(PROMPT, CONFIG)["__interrupt__"]
        command = receipts.answer(interrupts, CONFIG)

        def resume():
            """As another process would, from a copy of the checkpoints."""
            restored = InMemorySaver()
            for part in ("storage", "writes", "blobs"):
                setattr(restored, part, deepcopy(getattr(saver, part)))
            fresh = ReceiptMiddleware({"refund": True}, interrupt_mode=self.mode)
            return self.agent(fresh, [1041], restored).invoke(command, CONFIG)["messages"][-1].text

        return resume

    def test_an_answer_that_nobody_signed_runs_nothing(self):
        receipts = ReceiptMiddleware({"refund": True}, gate=Gate(timeout=0.2), interrupt_mode=self.mode)
        agent = self.agent(receipts, [1041])
        agent.invoke(PROMPT, CONFIG)
        approve = {"decisions": [{"type": "approve"}]} if self.mode == "batched" else {"type": "approve"}
        assert "nobody decided" in agent.invoke(Command(resume=approve), CONFIG)["messages"][-1].text
        assert self.refunded == []

    def test_a_call_that_when_exempts_is_not_held(self):
        big = {
            "allowed_decisions": ["approve", "reject"],
            "when": lambda it: it.tool_call["args"]["order"] > 99,
        }
        self.agent(ReceiptMiddleware({"refund": big}, interrupt_mode=self.mode), [7]).invoke(PROMPT, CONFIG)
        assert (self.refunded, self.on_call.cases()) == ([7], [])


class TestBatched(LangChainContract):
    mode = "batched"

    def test_the_stock_middleware_s_batch_is_refused_with_the_fix(self):
        result = self.agent(HumanInTheLoopMiddleware({"refund": True}), [1041]).invoke(PROMPT, CONFIG)
        with pytest.raises(BadInput, match="in place of HumanInTheLoopMiddleware"):
            ReceiptMiddleware({"refund": True}).answer(result["__interrupt__"], CONFIG)

    def test_the_agent_example(self):
        with self.on_call.meanwhile(self.on_call.approve):
            run_example("integrations/langchain.md", model=model_for([1041]), refund=self.refund)
        assert self.refunded == [1041]

    def test_the_graph_example(self):
        made = run_example("integrations/langchain.md", 1, refund=self.refund)
        builder = StateGraph(MessagesState).add_node("tools", made["tools"]).add_edge(START, "tools")
        graph = builder.compile(InMemorySaver())
        interrupts = graph.invoke({"messages": [refund_calls([1041])]}, CONFIG)["__interrupt__"]
        with self.on_call.meanwhile(self.on_call.approve):
            graph.invoke(made["receipts"].answer(interrupts, CONFIG), CONFIG)
        assert self.refunded == [1041]


class TestPerCallAndAsync(LangChainContract):
    mode = "per_call"

    def run(self, gate, orders):
        receipts = ReceiptMiddleware({"refund": True}, gate=gate, interrupt_mode=self.mode)
        agent = self.agent(receipts, orders)

        async def drive():
            interrupts = (await agent.ainvoke(PROMPT, CONFIG))["__interrupt__"]
            return await agent.ainvoke(await receipts.answer_async(interrupts, CONFIG), CONFIG)

        return asyncio.run(drive())["messages"][-1].text
