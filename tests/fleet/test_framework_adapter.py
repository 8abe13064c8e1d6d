"""The contract of the framework adapters, with the agent on one machine and the operator on another."""

import pytest

from receipt_tui.review.cases import open_case
from receipt_tui.review.in_step import bring_in_step
from tests.adapters import test_langchain
from tests.support.on_call import OnCall


class RemoteOnCall(OnCall):
    def cases(self):
        bring_in_step(self.store)
        return [open_case(self.store, path) for path in sorted(self.store.inbox.glob("ci/*.json"))]


class TestAcrossMachines(test_langchain.TestPerCallAndAsync):
    # These two reach into the agent's own home.
    test_a_call_does_not_run_once_the_ledger_is_damaged = None
    test_policy_can_deny_a_call_but_not_let_it_through = None

    @pytest.fixture
    def store(self, team, agent, monkeypatch):
        monkeypatch.setenv("RECEIPT_TUI_HOME", str(agent.home))
        monkeypatch.setenv("RECEIPT_TUI_INBOX", str(agent.inbox))
        monkeypatch.setattr("tests.support.frameworks.OnCall", RemoteOnCall)
        return team.admin.store

    @pytest.fixture
    def signer(self, team):
        return team.operator("oncall")[1]


_no_tracing = test_langchain._no_tracing
