"""Turn receipts under the real agent CLIs. Only the model is scripted."""

import json
import os
import signal

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case
from tests.support.hooks import approve_waiting, install, logged_calls, waiting_case
from tests.support.processes import run, until
from tests.support.real_agents import Agent
from tests.support.repositories import git, with_remote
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
        held = waiting_case(store)
        run("list")
        assert turn_cases(store) == []
        os.killpg(agent.process.pid, signal.SIGKILL)
    until(lambda: open_case(store, held.path).state == "abandoned")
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


def test_a_coding_task_of_twenty_calls_costs_two_decisions(store, signer, tmp_path):
    project = new_shop(tmp_path / "project")
    remote, agent = with_remote(project), Agent("claude-code", tmp_path)
    install(agent.host, project, profile=None)
    with agent.making(*coding_task(agent)):
        push = approve_waiting(store, signer)
    assert (push.receipt.intended[0].text, len(logged_calls(store))) == ("git push -u origin discounts", 20)
    (row,) = json.loads(run("list", "--json").stdout)
    assert (row["needs_you"], row["risk"], row["key_text"]) == (True, "medium", "Should discounts stack?")
    (case,) = turn_cases(store)
    assert (case.receipt.pushed, case.receipt.commit) == (True, git(remote, "rev-parse", "discounts"))
    assert "+    return sum(prices) * (100 - discount) // 100" in run("show", case.path, "--diff").stdout
    assert run("answer", case.path, "No").returncode == 0
    assert json.loads(run("list", "--json").stdout) == []


def coding_task(agent):
    def tool(name, file, **arguments):
        return name, {"file_path": str(agent.project / file), **arguments}

    def edit(file, old, new):
        return tool("Edit", file, old_string=old, new_string=new)

    new_test = "    def test_discount(self):\n        self.assertEqual(total([100], 10), 90)\n\n"
    commit = "git commit -m \"$(cat <<'EOF'\nTake a discount off the total\n\nIt is in per cent.\nEOF\n)\""
    return [
        agent.shell("git status && git log --oneline -5"),
        agent.shell("ls -la"),
        agent.shell("grep -rn 'total' --include='*.py' ."),
        tool("Read", "prices.py"),
        tool("Read", "test_prices.py"),
        agent.shell("git checkout -b discounts"),
        edit("test_prices.py", "    def test_none", f"{new_test}    def test_none"),
        agent.shell(f"{ALL_TESTS} 2>&1 | tail -20"),
        edit("prices.py", "(prices):", "(prices, discount=0):"),
        edit("prices.py", "sum(prices)", "sum(prices) * (100 - discount) // 100"),
        agent.shell(f"{ALL_TESTS} -k test_discount"),
        agent.shell("mkdir -p docs"),
        tool("Write", "docs/discounts.md", content="# Discounts\n\nThey are in per cent.\n"),
        agent.shell(f"{ALL_TESTS} -v 2>&1 | tail -20"),
        agent.shell("rm -rf __pycache__"),
        agent.shell("git diff --stat"),
        agent.shell("git add -A"),
        agent.shell(commit),
        agent.shell("git push -u origin discounts"),
        agent.shell("git status -sb"),
        "`total` now takes a discount. All tests pass, and I pushed the branch `discounts`.\n\n"
        "Not verified: rounding.\n\nShould discounts stack?",
    ]
