# ruff: noqa: E402
from tests.support.needs import need_module

need_module("agents")

import asyncio

import pytest
from agents import Agent, Runner, RunState, ShellTool, function_tool, set_tracing_disabled
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from receipt_tui import Gate
from receipt_tui.adapters.openai_agents import ReceiptApprovals
from receipt_tui.errors import Refused
from receipt_tui.gate.replacements import text_to_edit
from tests.support.frameworks import FrameworkContract
from tests.support.on_call import run_example

set_tracing_disabled(True)


def echo(call):
    return [assistant_message("\n".join(str(item["output"]) for item in call.input if "output" in item))]


def scripted(*first_step):
    """Makes those calls, and then repeats what the tools told it."""
    return ScriptedModel([list(first_step), *[ModelStep.respond(echo)] * 2])


def model_for(orders):
    return scripted(*(function_call("refund", {"order": order}, call_id=f"call-{order}") for order in orders))


async def resume(agent, saved, receipts=None):
    state = await RunState.from_string(agent, saved)
    return (await Runner.run(agent, await receipts.answer(state) if receipts else state)).final_output


class TestOpenAIAgents(FrameworkContract):
    def test_the_operator_s_arguments_run_in_place_of_the_model_s(self):
        """Not here: the SDK has no way to edit an interrupted call."""
        self.run(Gate(timeout=0.2), [1041])
        with pytest.raises(Refused, match="openai-agents runs this call only as it was asked"):
            text_to_edit(self.on_call.cases()[0])

    def agent(self, receipts, orders):
        return Agent(
            name="billing", model=model_for(orders), tools=[receipts.guard(function_tool(self.refund))]
        )

    def run(self, gate, orders):
        receipts = ReceiptApprovals(gate)
        agent = self.agent(receipts, orders)
        state = receipts.answer_sync(Runner.run_sync(agent, "Refund them").to_state())
        return Runner.run_sync(agent, state).final_output

    def run_failing(self, gate, orders):
        assert self.run(gate, orders) == "An error occurred while running the tool."

    def answer(self, gate):
        receipts = ReceiptApprovals(gate)
        agent = self.agent(receipts, [1041])
        saved = receipts.answer_sync(Runner.run_sync(agent, "Refund it").to_state()).to_string()
        return lambda: asyncio.run(resume(agent, saved))

    async def test_an_answer_that_nobody_signed_runs_nothing(self):
        agent = self.agent(ReceiptApprovals(Gate(timeout=0.2)), [1041])
        state = (await Runner.run(agent, "Refund it")).to_state()
        state.approve(state.get_interruptions()[0])
        assert "nobody decided" in (await Runner.run(agent, state)).final_output
        assert self.refunded == []

    async def test_an_unguarded_tool_runs_once_from_a_state_saved_before_the_answer(self):
        tool = function_tool(self.refund, needs_approval=True)
        agent = Agent(name="billing", model=model_for([1041]), tools=[tool])
        saved = (await Runner.run(agent, "Refund it")).to_state().to_string()
        with self.on_call.meanwhile(self.on_call.approve, uses=5):
            assert await resume(agent, saved, ReceiptApprovals()) == "refunded 1041"
        assert "already been let through" in await resume(agent, saved, ReceiptApprovals())
        assert self.refunded == [1041]

    async def test_a_shell_call_is_shown_with_its_commands(self):
        ran = []
        shell = ShellTool(
            executor=lambda asked: ran.append(asked.data.action.commands) or "ok", needs_approval=True
        )
        call = {"type": "shell_call", "id": "s", "call_id": "s", "status": "completed"}
        agent = Agent(
            name="ops", model=scripted({**call, "action": {"commands": ["make deploy"]}}), tools=[shell]
        )
        state = (await Runner.run(agent, "Deploy")).to_state()
        with self.on_call.meanwhile(self.on_call.approve):
            await Runner.run(agent, await ReceiptApprovals().answer(state))
        assert ran == [["make deploy"]]
        assert "make deploy" in self.on_call.cases()[0].receipt.intended[0].text

    async def test_a_guarded_tool_of_a_nested_agent_runs_once(self):
        receipts = ReceiptApprovals()
        billing = self.agent(receipts, [1041]).as_tool("billing", "Does refunds")
        model = scripted(function_call("billing", {"input": "Refund it"}, call_id="outer"))
        agent = Agent(name="support", model=model, tools=[billing])
        state = (await Runner.run(agent, "Help")).to_state()
        with self.on_call.meanwhile(self.on_call.approve):
            assert (await Runner.run(agent, await receipts.answer(state))).final_output == "refunded 1041"
        assert self.refunded == [1041]

    async def test_arguments_with_a_repeated_key_are_shown_as_sent(self):
        receipts, sent = ReceiptApprovals(Gate(timeout=0.2)), '{"order": 1, "order": 2}'
        agent = self.agent(receipts, []).clone(model=scripted(function_call("refund", sent, call_id="twice")))
        await receipts.answer((await Runner.run(agent, "Refund it")).to_state())
        assert self.on_call.cases()[0].receipt.call.arguments == {"unparsed arguments": sent}

    async def test_the_example(self):
        refund = function_tool(self.refund)
        made = run_example("integrations/openai-agents.md", model=model_for([1041]), refund=refund)
        with self.on_call.meanwhile(self.on_call.approve):
            assert (await made["main"]()).final_output == "refunded 1041"
