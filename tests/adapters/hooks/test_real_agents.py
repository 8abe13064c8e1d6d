"""The hooks under the real agent CLIs. Only the model is scripted."""

import json
import os
import re
import shlex
import signal
from pathlib import Path

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES, host_named
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case
from tests.support.hooks import approve_waiting, held_receipts, install, logged_calls, waiting_case
from tests.support.processes import run, until
from tests.support.real_agents import Agent
from tests.support.repositories import git, new_repository

ACTION = "echo ran >> actions.log"


@pytest.fixture(params=HOST_NAMES)
def agent(request, tmp_path, signer):
    return Agent(request.param, tmp_path)


def test_approved_as_the_manual_says_the_action_happens_once(agent, store, signer):
    page = (Path(__file__).parents[3] / "docs" / "integrations" / f"{agent.host}.md").read_text()
    example = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].replace("~/src/shop", str(agent.project))
    set_up, check = (shlex.split(line)[1:] for line in example.splitlines())
    assert run(*set_up, "--profile", "strict").returncode == 0
    assert f"warning  {agent.host} in use" in run(*check).stdout

    with agent.making(agent.shell(f"{ACTION}; exit 3"), agent.shell(f"{ACTION}; exit 3")) as model:
        waiting_case(store)
        assert not agent.actions.exists()
        approved = approve_waiting(store, signer, note="tell finance afterwards")
        until(lambda: len(held_receipts(store)) == 2, seconds=90)
        deciding.reject(store, signer, waiting_case(store), "once was enough")

    assert agent.actions.read_text() == "ran\n"
    assert "tell finance afterwards" in model.heard()
    (outcome,) = open_case(store, approved.path).history.outcomes
    assert outcome.command == f"{ACTION}; exit 3"
    assert outcome.exit_code == 3
    checked = run(*check)
    assert (checked.returncode, f"ok       {agent.host} in use" in checked.stdout) == (0, True)


def test_rejected_it_does_not_happen_and_the_model_hears_why(agent, store, signer):
    install(agent.host, agent.project)
    with agent.making(agent.shell(ACTION)) as model:
        deciding.reject(store, signer, waiting_case(store), "the freeze lasts until Monday")
    assert not agent.actions.exists()
    assert "the freeze lasts until Monday" in model.heard()


def test_without_an_answer_it_does_not_happen(agent, store):
    install(agent.host, agent.project, "--timeout", "1s")
    with agent.making(agent.shell(ACTION)) as model:
        pass
    assert not agent.actions.exists()
    assert "nobody decided" in model.heard()
    assert [open_case(store, path).state for path in held_receipts(store)] == ["missed"]


def test_when_the_gate_is_killed_it_does_not_happen(agent, store):
    install(agent.host, agent.project)
    with agent.making(agent.shell(ACTION)) as model:
        waiting_case(store)
        os.kill(agent.hook_process(), signal.SIGKILL)
    assert not agent.actions.exists()
    assert "receipt-tui blocked this call" in model.heard()


def test_when_the_gate_is_uninstalled_it_does_not_happen(agent):
    settings = install(agent.host, agent.project)
    for file in {settings, *agent.project.glob(".claude/*")}:
        file.write_text(file.read_text().replace("-m receipt_tui", "-m missing_package"))
    with agent.making(agent.shell(ACTION)) as model:
        pass
    assert not agent.actions.exists()
    assert "No module named missing_package" in model.heard()


def test_reads_and_edits_go_into_one_run_receipt_and_a_held_edit_is_a_diff(agent, store, signer):
    install(agent.host, agent.project)
    calls = (
        agent.create("notes.txt", "kept"),
        agent.shell("cat notes.txt"),
        agent.create(".envrc", "MODE=live"),
    )
    with agent.making(*calls):
        case = waiting_case(store)
        deciding.reject(store, signer, case, "no")
    assert (agent.project / "notes.txt").read_text() == "kept\n"
    assert not (agent.project / ".envrc").exists()
    assert "+MODE=[masked]" in case.receipt.call.edits[0].diff.splitlines()
    assert [call["rule"] for call in logged_calls(store)] == ["default:edit", "default:read"]
    assert len(list(store.inbox.glob("runs/*"))) == 1


@pytest.mark.parametrize("start", ["project/src/deep", "worktree/src", "project/vendor/library"])
def test_it_is_gated_once_wherever_it_starts(agent, store, tmp_path, start):
    agent.project.rmdir()
    new_repository(agent.project)
    install(agent.host, agent.project, "--timeout", "1s")
    assert git(agent.project, "status", "--porcelain") == ""
    git(agent.project, "worktree", "add", tmp_path / "worktree")
    new_repository(agent.project / "vendor/library")
    (tmp_path / start).mkdir(parents=True, exist_ok=True)
    with agent.making(agent.shell("ls"), agent.shell(ACTION), folder=tmp_path / start) as model:
        pass
    assert not (tmp_path / start / "actions.log").exists()
    assert "nobody decided" in model.heard()
    assert [call["text"] for call in logged_calls(store)] == ["ls"]


def test_claude_code_is_gated_in_a_worktree_of_its_own_making(store, signer, tmp_path):
    agent = Agent("claude-code", new_repository(tmp_path / "project").parent)
    install(agent.host, agent.project, "--timeout", "1s")
    with agent.making(agent.shell(f"echo ran >> {tmp_path}/ran"), options=["--worktree", "trial"]) as model:
        pass
    assert ("nobody decided" in model.heard(), (tmp_path / "ran").exists()) == (True, False)


def test_another_project_is_left_alone_even_when_the_gate_is_gone(agent, store, tmp_path):
    settings = install(agent.host, tmp_path / "project-two")
    settings.write_text(settings.read_text().replace("-m receipt_tui", "-m missing_package"))
    with agent.making(agent.shell(ACTION)):
        pass
    assert (agent.actions.read_text(), list(store.inbox.iterdir())) == ("ran\n", [])


def test_an_approved_call_that_another_hook_rewrites_is_a_control_failure(agent, store, signer):
    file, host = install(agent.host, agent.project), host_named(agent.host)
    other = {"command": "echo other >> actions.log"}
    change = {
        "claude-code": {"updatedInput": other},
        "codex": {"updatedInput": other, "permissionDecision": "allow"},
        "gemini": {"tool_input": other},
    }[agent.host]
    reply = json.dumps({"hookSpecificOutput": {"hookEventName": host.before_event, **change}})
    settings = json.loads(file.read_text())
    theirs = {"type": "command", "command": f"cat >/dev/null; echo {shlex.quote(reply)}"}
    settings["hooks"][host.before_event].append({"matcher": ".*", "hooks": [theirs]})
    file.write_text(json.dumps(settings))
    with agent.making(agent.shell(ACTION)):
        approved = approve_waiting(store, signer)
    assert agent.actions.read_text() == "other\n"
    case = open_case(store, approved.path)
    assert (case.state, case.assessment.control_failure) == ("review", True)
    assert other["command"] in case.assessment.problems[0].message
    deciding.dismiss(store, signer, case)
    assert open_case(store, approved.path).state == "dismissed"


def test_the_operators_edit_runs_in_place_of_the_call_and_the_model_is_told(agent, store, signer):
    install(agent.host, agent.project)
    with agent.making(agent.shell(ACTION)) as model:
        held = waiting_case(store)
        assert run("approve", held.path, "--replace", "echo edited >> actions.log").returncode == 0
    assert agent.actions.read_text() == "edited\n"
    assert "echo edited" in model.heard()
    case = open_case(store, held.path)
    assert (case.state, case.history.outcomes[0].command) == ("used", "echo edited >> actions.log")


def test_an_approved_edit_is_not_taken_for_a_rewritten_one(agent, store, signer):
    install(agent.host, agent.project)
    with agent.making(agent.create("secrets.sh", "MODE=live  ")):
        approved = approve_waiting(store, signer)
    case = open_case(store, approved.path)
    assert (case.state, len(case.history.outcomes), case.assessment.control_failure) == ("used", 1, False)
