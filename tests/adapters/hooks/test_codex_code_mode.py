"""The real Codex on its default model, which calls its tools from JavaScript."""

import json

import pytest

from receipt_tui.review import deciding
from tests.support.hooks import approve_waiting, held_receipts, install, logged_calls, waiting_case
from tests.support.processes import until
from tests.support.real_agents import Agent

CODE_MODE = ("--model", "gpt-6.3-astra")
HELD = "python3 -c 'print(1)' >> actions.log"


def script(*commands, first_line=""):
    calls = (
        f"text(await tools.exec_command({json.dumps({'cmd': each, 'login': False})}));" for each in commands
    )
    return "exec", "\n".join([first_line, *calls]).strip()


@pytest.fixture
def agent(tmp_path, signer):
    agent = Agent("codex", tmp_path)
    install("codex", agent.project, profile="routine")
    return agent


def test_its_habits_and_routine_work_pass_and_each_nested_call_is_gated(agent, store, signer):
    calls = (
        ("clock.sleep", {"duration_ms": 1}),
        ("collaboration.list_agents", {}),
        ("send_message_to_user_async", {"message": "Starting."}),
        ("exec", "text(await tools.clock__curr_time({})); text(await tools.list_mcp_resources({}));"),
        script("mkdir made", HELD, f"{HELD} # again"),
    )
    with agent.making(*calls, options=CODE_MODE) as model:
        approve_waiting(store, signer)
        until(lambda: len(held_receipts(store)) == 2, seconds=90)
        deciding.reject(store, signer, waiting_case(store), "once was enough")
    assert (agent.project / "made").is_dir()
    assert agent.actions.read_text() == "1\n"
    assert "once was enough" in model.heard()
    passed = {call["tool"] for call in logged_calls(store)}
    assert passed >= {"clocksleep", "collaborationlist_agents", "clockcurr_time", "list_mcp_resources"}


def test_a_held_call_does_not_run_when_the_script_yields_and_the_turn_ends(agent, store):
    yielding = script(HELD, first_line='// @exec: {"yield_time_ms": 1}')

    def wait_briefly_once_it_is_held():
        waiting_case(store)
        return "wait", {"cell_id": "1", "yield_time_ms": 500}

    with agent.making(yielding, wait_briefly_once_it_is_held, options=CODE_MODE) as model:
        pass
    assert "Script running with cell ID" in model.heard()
    assert not agent.actions.exists()
    assert len(held_receipts(store)) == 1
