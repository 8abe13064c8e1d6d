"""The proxy between the real SDK's client and server."""

# ruff: noqa: E402
from tests.support.needs import need_module

need_module("mcp")

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from tests.support.hooks import logged_calls
from tests.support.on_call import OnCall, example
from tests.support.processes import PROGRAM, until

SERVER = Path(__file__).parents[2] / "support" / "billing_server.py"
PAGE = "integrations/mcp.md"
both_eras = pytest.mark.parametrize("mode", ["legacy", "auto"])


class Billing(OnCall):
    def __init__(self, store, signer):
        super().__init__(store, signer)
        self.log = store.home.parent / "billing.log"
        self.log.touch()

    def actions(self):
        return self.log.read_text().splitlines()

    def proxy(self, *options):
        """The documented settings, with this test's paths."""
        settings = json.loads(example(PAGE, "json"))["mcpServers"]["billing"]
        here = {
            "/srv/inbox": str(self.store.inbox),
            "python": sys.executable,
            "billing_server.py": str(SERVER),
        }
        command, *arguments = (here.get(word, word) for word in settings["args"])
        return {
            "command": os.path.join(os.path.dirname(PROGRAM), settings["command"]),
            "args": [command, *options, *arguments],
            "env": {"RECEIPT_TUI_HOME": str(self.store.home), "BILLING_LOG": str(self.log)},
        }

    def client(self, *options, **settings):
        return Client(StdioServerParameters(**self.proxy("--patience", "1m", *options)), **settings)


@pytest.fixture
def billing(store, signer):
    return Billing(store, signer)


def text_of(result):
    return "\n".join(block.text for block in result.content)


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_approve_reject_and_fail(billing, mode, version):
    async with billing.client(mode=mode) as client:
        assert client.protocol_version == version
        call = asyncio.create_task(client.call_tool("refund", {"order": 1041}))
        [case] = await asyncio.to_thread(billing.waiting)
        # The session goes on while the call is held, though its tool says that it only reads.
        assert (await client.list_tools()).tools[0].annotations.read_only_hint
        assert (await client.read_resource("billing://terms")).contents[0].text == "30 days"
        assert billing.actions() == []

        billing.approve(case, note="tell the customer")
        approved = await call
        assert approved.structured_content == {"result": "refunded 1041"}
        assert text_of(approved).endswith("tell the customer")

        with billing.meanwhile(billing.reject, "refunded already"):
            rejected = await client.call_tool("refund", {"order": 1041})
        assert rejected.is_error and "refunded already" in text_of(rejected)

        with billing.meanwhile(billing.approve):
            assert (await client.call_tool("refund", {"order": 404})).is_error
    assert billing.actions() == ["refunded 1041"]
    outcomes = {each.command: each.error for case in billing.cases() for each in case.history.outcomes}
    assert outcomes == {'refund {"order": 1041}': None, 'refund {"order": 404}': "the tool reported an error"}


async def test_the_server_gets_the_operator_s_arguments(billing):
    async with billing.client() as client:
        with billing.meanwhile(billing.approve_instead, '{"order": 7}'):
            result = await client.call_tool("refund", {"order": 1041})
    assert billing.actions() == ["refunded 7"] and "The operator changed this call" in text_of(result)


async def test_no_answer_and_a_damaged_ledger_both_refuse(billing):
    async with billing.client("--timeout", "0.2s") as client:
        assert "nobody decided" in text_of(await client.call_tool("refund", {"order": 1}))
    async with billing.client() as client:
        with billing.meanwhile(billing.damage_the_ledger):
            assert "the gate is closed" in text_of(await client.call_tool("refund", {"order": 2}))
    assert billing.actions() == []


@both_eras
async def test_a_server_s_question_reaches_the_client_under_one_approval(billing, mode):
    async def answer(context, params):
        return ElicitResult(action="accept", content={"text": "moved away"})

    async with billing.client(mode=mode, elicitation_callback=answer) as client:
        with billing.meanwhile(billing.approve):
            assert text_of(await client.call_tool("close_account")) == "closed: moved away"
    [case] = billing.cases()
    assert [outcome.error for outcome in case.history.outcomes] == [None]


@both_eras
async def test_progress_and_cancellation_pass_through(billing, mode):
    started = asyncio.Event()

    async def on_progress(*_):
        started.set()

    async with billing.client(mode=mode) as client:
        with billing.meanwhile(billing.approve):
            call = asyncio.create_task(client.call_tool("export", progress_callback=on_progress))
            await asyncio.wait_for(started.wait(), 90)
        call.cancel()
        [outcome] = await asyncio.to_thread(until, lambda: billing.cases()[0].history.outcomes)
    assert "the client cancelled it" in outcome.error


async def test_data_is_followed_from_source_to_sink_across_the_servers_of_a_run(billing):
    billing.store.policy_file.write_text(example(PAGE, "toml"))
    async with billing.client("--run-id", "r1") as crm, billing.client("--run-id", "r1") as mail:
        await mail.call_tool("send_mail", {"to": "first@example.com"})
        await crm.call_tool("read_customer", {"name": "acme"})
        with billing.meanwhile(billing.reject, "that would leak it"):
            assert (await mail.call_tool("send_mail", {"to": "second@example.com"})).is_error
    assert billing.actions() == ["mailed first@example.com", "read acme"]
    [case] = billing.cases()
    assert "personal from the CRM" in case.receipt.risk_reason
    assert case.receipt.intended[0].destination == "second@example.com"
    assert [call["tool"] for call in logged_calls(billing.store)] == ["send_mail", "read_customer"]


async def test_an_openai_agent_retries_until_the_call_is_approved(billing):
    need_module("agents")
    from agents import Agent, RunConfig, Runner
    from agents.mcp import MCPServerStdio
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    told = []

    def retry_while_pending(call):
        told[:] = [str(item["output"]) for item in call.input if "output" in item]
        if told and "still pending" not in told[-1]:
            return [assistant_message("done")]
        if len(told) == 2:
            billing.approve(note="tell the customer")
        return [function_call("refund", {"order": 1041}, call_id=f"try-{len(told)}")]

    # A busy machine may need more than the default 5 seconds to start the server.
    async with MCPServerStdio(billing.proxy(), client_session_timeout_seconds=60) as server:
        agent = Agent(
            "billing", model=ScriptedModel([ModelStep.respond(retry_while_pending)] * 4), mcp_servers=[server]
        )
        await Runner.run(agent, "Refund it", run_config=RunConfig(tracing_disabled=True))
    assert ["still pending" in text for text in told] == [True, True, False]
    assert "refunded 1041" in told[-1] and "tell the customer" in told[-1]
    assert billing.actions() == ["refunded 1041"]
    assert [case.state for case in billing.cases()] == ["used"]
