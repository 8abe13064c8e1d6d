"""Turn receipts under the real agent CLIs. Only the model is scripted."""

import json
import os
import signal

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES
from receipt_tui.review import deciding
from tests.support.hooks import install, waiting_case
from tests.support.processes import run, until
from tests.support.real_agents import Agent
from tests.support.turns import ALL_TESTS, codes, new_shop, turn_cases

QUESTION = "I added the discount.\n\nShould discounts stack?"


@pytest.fixture(params=HOST_NAMES)
def agent(request, tmp_path, signer):
    new_shop(tmp_path / "project")
    return Agent(request.param, tmp_path)


def test_a_turn_ends_in_a_receipt_with_no_instruction_to_the_agent(agent, store):
    install(agent.host, agent.project, profile=None)
    steps = agent.create("test_discounts.py", "import discounts"), agent.shell(ALL_TESTS)
    steps += agent.create("discounts.py", "RATE = 0.1"), agent.shell(f"{ALL_TESTS} 2>/dev/null")
    with agent.making(*steps, agent.shell("git add . && git commit -m 'Add discounts'"), QUESTION):
        pass
    (case,) = turn_cases(store)
    receipt = case.receipt
    assert (receipt.title, receipt.owner, receipt.summary) == ("Do the task.", agent.host, QUESTION)
    assert receipt.turn.model and receipt.commit and not receipt.pushed
    assert [item.text for item in receipt.changed] == [
        "discounts.py (+1 -0, new)",
        "test_discounts.py (+1 -0, new)",
    ]
    assert [check.detail for check in receipt.evidence] == ["passed (exit 0), in full, after the last edit"]
    assert "exit 1" in next(section.text for section in receipt.sections if "Earlier runs" in section.label)
    assert codes(case) == ["open-question"]
    (row,) = json.loads(run("list", "--json").stdout)
    assert (row["needs_you"], row["key_text"]) == (True, "Should discounts stack?")


def test_an_unattended_agent_waits_for_the_answer_and_goes_on(agent, store, signer):
    install(agent.host, agent.project, "--wait-for-answer", "2m", profile=None)
    going_on = agent.create("discounts.py", "STACK = False"), agent.shell(ALL_TESTS), "They no longer stack."
    with agent.making(QUESTION, *going_on) as model:
        (asked,) = until(lambda: [case for case in turn_cases(store) if case.history.waiting], seconds=90)
        deciding.answer(store, signer, asked, {1: "No, take the larger one"})
    assert "No, take the larger one" in model.heard()
    first, second = turn_cases(store)
    assert (first.state, second.state) == ("answered", "done")
    assert (second.receipt.title, second.receipt.summary) == ("Do the task.", "They no longer stack.")
    assert "Do the task" in run("report").stdout.partition("## Finished unattended (1)")[2]


def test_a_killed_agents_receipt_is_written_from_the_record(agent, store):
    install(agent.host, agent.project, profile=None)
    steps = agent.create("discounts.py", "RATE = 0.1"), agent.shell("./deploy.sh")
    with agent.making(*steps, exit_code=-signal.SIGKILL):
        waiting_case(store)
        run("list")
        assert turn_cases(store) == []
        os.killpg(agent.process.pid, signal.SIGKILL)
    (case,) = until(lambda: run("list") and turn_cases(store))
    assert (case.receipt.status, case.receipt.changed[0].text) == (
        "died",
        "discounts.py (+1 -0, new, not committed)",
    )


def test_a_fault_in_the_receipt_does_not_keep_the_agent_from_stopping(agent, store):
    install(agent.host, agent.project, profile=None)
    (store.inbox / "turns").write_text("in the way")
    with agent.making(agent.create("discounts.py", "RATE = 0.1"), QUESTION) as model:
        pass
    assert "Should discounts stack" not in model.heard()
