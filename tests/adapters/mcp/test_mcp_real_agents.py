"""The MCP proxy under the real agent CLIs. Only the model is scripted."""

# ruff: noqa: E402
from tests.support.needs import need_module

need_module("mcp")

import json
import sys
import time
from pathlib import Path

import pytest

from tests.support.agent_clis import CLIS, write
from tests.support.hooks import install
from tests.support.on_call import OnCall
from tests.support.processes import PROGRAM
from tests.support.real_agents import Agent

SERVER = Path(__file__).parents[2] / "support" / "billing_server.py"
TOOL_NAMES = {"claude-code": "mcp__billing__{}", "codex": "mcp__billing.{}", "gemini": "mcp_billing_{}"}


class Shop(OnCall):
    def __init__(self, store, signer, host, root):
        super().__init__(store, signer)
        self.agent = Agent(host, root)
        self.host, self.project, user_home = host, self.agent.project, self.agent.user_home
        self.log = root / "billing.log"
        arguments = ["mcp", "--inbox", str(store.inbox), "--", sys.executable, str(SERVER)]
        environment = {"RECEIPT_TUI_HOME": str(store.home), "BILLING_LOG": str(self.log)}
        servers = {"mcpServers": {"billing": {"command": PROGRAM, "args": arguments, "env": environment}}}
        if host == "claude-code":
            write(self.project / ".mcp.json", json.dumps(servers))
            allowed = {"enableAllProjectMcpServers": True, "permissions": {"allow": ["mcp__billing"]}}
            write(user_home / ".claude" / "settings.json", json.dumps(allowed))
        elif host == "codex":
            lines = [f"command = {json.dumps(PROGRAM)}", f"args = {json.dumps(arguments)}", "required = true"]
            lines.append('default_tools_approval_mode = "approve"')
            lines += [f"env.{name} = {json.dumps(value)}" for name, value in environment.items()]
            write(self.project / ".codex" / "config.toml", "\n".join(["[mcp_servers.billing]", *lines]))
        else:
            write(self.project / ".gemini" / "settings.json", json.dumps(servers))

    def calling(self, tool, arguments):
        return self.agent.making((TOOL_NAMES[self.host].format(tool), arguments))


@pytest.fixture(params=CLIS)
def shop(request, store, signer, tmp_path):
    return Shop(store, signer, request.param, tmp_path)


def test_a_slow_decision_needs_no_retry_and_its_remarks_reach_the_model(shop):
    with shop.calling("credit", {"order": 7}) as model:
        [case] = shop.waiting()
        time.sleep(4)  # Longer than the patience for a client that we don't know.
        shop.approve(case, note="tell the customer", conditions="only today")
    assert shop.log.read_text() == "credited 7\n"
    assert "tell the customer" in model.heard() and "only today" in model.heard()
    assert "still pending" not in model.heard()


def test_a_call_that_meets_the_hook_and_the_proxy_is_held_once(shop):
    install(shop.host, shop.project)
    with shop.calling("refund", {"order": 7}) as model:
        shop.approve(note="tell the customer")
    assert shop.log.read_text() == "refunded 7\n" and "tell the customer" in model.heard()
    [case] = [case for case in shop.cases() if case.history.holds]
    assert (len(case.history.uses), len(case.history.outcomes)) == (1, 1)
