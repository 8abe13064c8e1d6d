"""The hooks under the real agent CLIs. Only the model is scripted."""

import os
import re
import shlex
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case
from tests.support.agent_clis import program_of, start_agent
from tests.support.hooks import approve_waiting, held_receipts, install, logged_calls, waiting_case
from tests.support.needs import need, need_program
from tests.support.processes import run, until
from tests.support.scripted_model import scripted_model

ACTION = "echo ran >> actions.log"


class Agent:
    def __init__(self, host, root):
        self.host, self.project, self.user_home = host, root / "project", root / "user"
        self.project.mkdir()
        self.actions = self.project / "actions.log"

    def shell(self, command):
        return {
            "claude-code": ("Bash", {"command": command}),
            "codex": ("exec_command", {"cmd": command, "login": False}),
            "gemini": ("run_shell_command", {"command": command}),
        }[self.host]

    def create(self, name, line):
        arguments = {"file_path": str(self.project / name), "content": f"{line}\n"}
        return {
            "claude-code": ("Write", arguments),
            "codex": ("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch\n"),
            "gemini": ("write_file", arguments),
        }[self.host]

    @contextmanager
    def making(self, *calls):
        """The block runs beside the agent, and ends when the agent has finished its turn."""
        with scripted_model(*calls) as model:
            self.process = start_agent(self.host, self.user_home, self.project, model)
            try:
                yield model
                output = self.process.communicate(timeout=120)[0]
                assert (self.process.returncode, model.calls) == (0, []), output
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)

    def hook_process(self):
        """The Python process of the hook, found among this agent's descendants."""
        listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
        processes = [line.split(None, 2) for line in listing.splitlines()]
        family = [str(self.process.pid)]
        for member in family:
            family += [pid for pid, parent, _ in processes if parent == member]
        (pid,) = (pid for pid, _, args in processes if pid in family and re.match(r"\S+ -E -P -m ", args))
        return int(pid)


@pytest.fixture(params=HOST_NAMES)
def agent(request, tmp_path, signer, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    need_program("node")
    need_program("ps")
    need(program_of(request.param).exists(), f"the {request.param} CLI: run scripts/install-agents")
    return Agent(request.param, tmp_path)


def test_approved_as_the_manual_says_the_action_happens_once(agent, store, signer):
    page = (Path(__file__).parents[2] / "docs" / "integrations" / f"{agent.host}.md").read_text()
    example = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].replace("~/src/shop", str(agent.project))
    set_up, check = (shlex.split(line)[1:] for line in example.splitlines())
    assert run(*set_up).returncode == 0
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
    assert outcome.exit_code == (None if agent.host == "codex" else 3)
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
    assert [open_case(store, path).state for path in held_receipts(store)] == ["abandoned"]


def test_when_the_gate_is_killed_it_does_not_happen(agent, store):
    install(agent.host, agent.project)
    with agent.making(agent.shell(ACTION)) as model:
        waiting_case(store)
        os.kill(agent.hook_process(), signal.SIGKILL)
    assert not agent.actions.exists()
    assert "receipt-tui blocked this call" in model.heard()


def test_when_the_gate_hangs_it_does_not_happen(agent, store):
    install(agent.host, agent.project, "--timeout", "1s")
    os.mkfifo(store.policy_file)
    with agent.making(agent.shell(ACTION)) as model:
        pass
    assert not agent.actions.exists()
    assert "receipt-tui blocked this call" in model.heard()


def test_when_the_gate_is_uninstalled_it_does_not_happen(agent):
    settings = install(agent.host, agent.project)
    settings.write_text(settings.read_text().replace("-m receipt_tui", "-m missing_package"))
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
    assert "+MODE=live" in case.receipt.call.edits[0].diff.splitlines()
    assert [call["rule"] for call in logged_calls(store)] == ["default:edit", "default:read"]
    assert len(list(store.inbox.glob("runs/*"))) == 1
