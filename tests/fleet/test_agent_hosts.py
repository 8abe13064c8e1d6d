"""Hooks, the proxy and the probes on an agent's machine, which has only the two lines of its invitation."""

import json
import subprocess
import sys

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES
from receipt_tui.gate.replacements import replacement_for
from receipt_tui.queue.queue import Queue
from receipt_tui.review import deciding, remarks
from receipt_tui.review.approval_terms import Terms, standing_grant
from receipt_tui.review.case_diffs import diff_of
from receipt_tui.review.cases import open_case
from receipt_tui.review.probing import probe
from tests.support.gating import write
from tests.support.hooks import ended, install, shell_event, start_hook
from tests.support.mcp_wire import Session, request
from tests.support.postgres import Relay
from tests.support.real_agents import Agent
from tests.support.repositories import new_repository

HOST = "claude-code"


@pytest.fixture
def project(agent, monkeypatch):
    """Processes that start from here on are on the agent's machine."""
    (agent.home / "config.toml").unlink()
    monkeypatch.setenv("RECEIPT_TUI_HOME", str(agent.home))
    monkeypatch.setenv("RECEIPT_TUI_INBOX", str(agent.inbox))
    install(HOST, project := new_repository(agent.folder / "shop"))
    agent.variables = {"RECEIPT_TUI_DATABASE": agent.url, "RECEIPT_TUI_FLEET": str(agent.membership)}
    return project


def hook(agent, project, event, **variables):
    return start_hook(HOST, project, event, env=agent.environment | variables)


def on_its_own(machine, event, *python_options, **variables):
    """The hook of a machine other than the one where it was installed."""
    (machine.folder / "event").write_text(json.dumps(event))
    command = [sys.executable, *python_options, "-m", "receipt_tui", "hook", HOST]
    with (machine.folder / "event").open() as given:
        streams = {"stdin": given, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=machine.environment | variables, text=True, **streams)


def turn_event(name, project, **more):
    return {"hook_event_name": name, "session_id": "run-1", "cwd": str(project), **more}


def test_a_held_call_is_changed_and_approved_elsewhere(team, agent, project):
    asking = hook(agent, project, shell_event(HOST, project, "terraform destroy"))
    case, store = team.waiting(), team.admin.store
    deciding.approve(
        store, team.signer, case, Terms(replacement=replacement_for(store, case, "terraform plan"))
    )
    code, output, _ = ended(asking)
    assert (
        code == 0 and json.loads(output)["hookSpecificOutput"]["updatedInput"]["command"] == "terraform plan"
    )


def test_a_standing_approval_covers_that_login_on_any_machine_and_no_other_login(team, agent, project):
    event = shell_event(HOST, project, "./deploy --check")
    asking = hook(agent, project, event)
    case = team.waiting()
    deciding.approve(
        team.admin.store, team.signer, case, Terms(standing=standing_grant(case, None, False), uses=None)
    )
    assert ended(asking)[0] == 0
    again = on_its_own(team.another_machine_of(agent), event)
    assert ended(again)[0] == 0
    assert team.admin.sql("SELECT count(*) FROM receipt_tui.entries WHERE kind = 'use'") == [(2,)]

    asking = on_its_own(team.invite("other"), event)
    assert team.waiting().sender == "other"
    asking.terminate()


def test_a_turn_arrives_as_recorded_with_its_diff_and_the_answer_goes_back(team, agent, project):
    ended(
        hook(
            agent, project, turn_event("UserPromptSubmit", project, prompt="Add discounts to the cart total")
        )
    )
    ended(hook(agent, project, shell_event(HOST, project, "ls")))
    (project / "app.txt").write_text("one\ndiscounts\n")
    ended(hook(agent, project, turn_event("Stop", project, last_assistant_message="Should discounts stack?")))

    (file,) = (team.admin.sync().inbox / "ci" / "turns").glob("*.json")
    case = open_case(team.admin.store, file)
    assert case.history.recorded and case.sender == "ci" and case.receipt.open_questions
    assert "+discounts" in diff_of(team.admin.store, case).files[0].lines()
    deciding.answer(team.admin.store, team.signer, case, {1: "No, the best one wins"})
    assert (
        "the best one wins"
        in ended(hook(agent, project, turn_event("UserPromptSubmit", project, prompt="go on")))[1]
    )


def test_in_an_outage_allowed_calls_and_turns_go_on_and_are_sent_afterwards(team, agent, project, server):
    with Relay(server.port) as network:
        network.down = True
        cut_off = {"RECEIPT_TUI_DATABASE": agent.url.replace(f":{server.port}/", f":{network.port}/")}
        ended(
            hook(agent, project, turn_event("UserPromptSubmit", project, prompt="Tidy the cart"), **cut_off)
        )
        code, _, imports = ended(
            on_its_own(agent, shell_event(HOST, project, "ls"), "-Ximporttime", **cut_off)
        )
        assert (
            code == 0 and "receipt_tui" in imports and "postgres" not in imports and "psycopg" not in imports
        )
        _, output, messages = ended(
            hook(agent, project, shell_event(HOST, project, "terraform destroy"), **cut_off)
        )
        assert "out of touch" in output + messages and '"allow"' not in output
        stop = turn_event("Stop", project, last_assistant_message="Which cart?")
        assert ended(hook(agent, project, stop, **cut_off))[0] == 0
    assert agent.run("sync", "--once").returncode == 0
    inbox = team.admin.sync().inbox / "ci"
    assert open_case(team.admin.store, next(inbox.glob("turns/*.json"))).history.recorded
    assert '"ls"' in next(inbox.glob("runs/*.jsonl")).read_text()


def test_the_proxy_waits_for_a_decision_from_elsewhere(team, agent, monkeypatch):
    with monkeypatch.context() as there:
        there.setenv("RECEIPT_TUI_HOME", str(agent.home))
        there.setenv("RECEIPT_TUI_INBOX", str(agent.inbox))
        session = Session(agent.folder / "received", "--patience", "1m")
    with session.process:
        session.send(request(1, "tools/call", name="refund", arguments={"amount": 5}))
        deciding.approve(team.admin.store, team.signer, team.waiting(), Terms())
        assert "result" in session.read() and b"refund" in session.log.read_bytes()
        session.process.terminate()


def test_claims_are_probed_on_the_agents_machine_and_shown_as_its_report(team, agent):
    project = new_repository(agent.folder / "shop")
    with (agent.home / "config.toml").open("a") as settings:
        settings.write(f"roots = ['{project}']\n")
    path = write(
        agent.inbox / "done.txt", f"Task: Cart\nStatus: done\nWorkspace: {project}\nCommit: {'ab12' * 10}\n"
    )
    assert agent.run("sync", "--once").returncode == 0
    case = open_case(team.admin.store, team.mirrored(agent, path))
    assert "contradicted" in [finding.verdict for finding in probe(team.admin.store, case)]
    (row,) = Queue(team.admin.store).refresh().rows
    assert row.needs_you and "reported by ci's machine" in row.reason


def test_a_colleague_sees_the_sender_the_taker_and_the_report(team, agent):
    machine, signer = team.operator("bo")
    job = agent.start("run", "--task", "OPS-7 Rotate the token", "--", "true")
    case = team.waiting(at=machine)
    remarks.take(machine.store, signer, case)
    (row,) = json.loads(team.admin.run("list", "--json", "--filter", "from:ci").stdout)
    assert (row["sender"], row["taken_by"], row["waiting"]) == ("ci", "bo@example.com", 1)
    deciding.approve(machine.store, signer, case, Terms())
    assert job.wait(60) == 0
    report = team.admin.run("report").stdout
    assert "Rotate the token" in report and "bo@example.com" in report


def test_a_hook_whose_host_hides_the_environment_still_reaches_the_fleet(team, agent, project):
    assert "Kept this login" in agent.run("hook", HOST, "--install", project).stdout
    agent.variables = {}
    asking = hook(agent, project, shell_event(HOST, project, "terraform destroy"))
    deciding.approve(team.admin.store, team.signer, team.waiting(), Terms())
    assert ended(asking)[0] == 0


@pytest.mark.parametrize("host", HOST_NAMES)
def test_a_real_agent_program_waits_for_another_machines_decision(team, agent, tmp_path, host):
    real = Agent(host, tmp_path)
    (agent.home / "config.toml").unlink()
    agent.variables = {"RECEIPT_TUI_DATABASE": agent.url, "RECEIPT_TUI_FLEET": str(agent.membership)}
    real.project.mkdir(exist_ok=True)
    assert agent.run("hook", host, "--install", real.project, "--profile", "strict").returncode == 0
    with real.making(real.shell("echo ran >> actions.log")) as model:
        case = team.waiting()
        assert not real.actions.exists()
        deciding.approve(team.admin.store, team.signer, case, Terms(note="tell finance afterwards"))
    assert real.actions.read_text() == "ran\n" and "tell finance afterwards" in model.heard()
    assert open_case(team.admin.sync().store, case.path).history.outcomes
