"""Change it, then approve."""

import subprocess

import pytest

from receipt_tui.errors import BadInput, Refused
from receipt_tui.gate.replacements import replacement_for, text_to_edit
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from tests.support.gating import hold, set_policy
from tests.support.on_call import OnCall
from tests.support.people import enrol
from tests.support.processes import PROGRAM, run


@pytest.fixture
def held(store, signer, tmp_path):
    """A `run` that waits, and its case."""
    command = [PROGRAM, "run", "--", "touch", "asked"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as agent:
        yield agent, OnCall(store, signer).waiting()[0]
        agent.kill()


def test_exactly_the_operator_s_command_runs_and_the_agent_is_told(store, held, tmp_path):
    agent, case = held
    assert text_to_edit(case) == "touch asked"
    assert run("approve", case.path, "--replace", "mkdir 'signed instead'").returncode == 0
    assert "In its place ran: mkdir 'signed instead'" in agent.communicate(timeout=60)[1]
    assert (tmp_path / "signed instead").is_dir() and not (tmp_path / "asked").exists()
    history = open_case(store, case.path).history
    assert "mkdir 'signed instead'" in history.decisions[0].statement
    assert history.outcomes[0].command == "mkdir 'signed instead'"


@pytest.mark.parametrize(
    ("text", "error", "says"),
    [
        ("touch a && touch b", BadInput, "starts no shell"),
        ('touch "$HOME/a"', BadInput, "starts no shell"),
        ("touch 'a", BadInput, "can't be read"),
        (" ", BadInput, "empty"),
        ("touch ghp_" + "a1B2" * 9, BadInput, "secret"),
        ("shred a", Refused, "policy denies"),
    ],
)
def test_a_replacement_that_could_not_run_as_meant_is_refused(store, held, text, error, says):
    set_policy(store, '[[rule]]\ncommands = ["shred"]\neffect = "deny"\n')
    with pytest.raises(error, match=says):
        replacement_for(store, held[1], text)


def test_an_unchanged_text_is_no_replacement(store, held):
    assert replacement_for(store, held[1], " touch  asked ") is None


def test_the_new_call_s_class_selects_the_rules_and_both_people_sign_the_same_text(store, signer, held):
    agent, case = held
    set_policy(store, '[[approval]]\nclass = "destructive"\npeople = 2\n')
    second, case = enrol(store, signer, "second@example.com"), open_case(store, case.path)

    def sign(who, text):
        now = open_case(store, case.path)
        deciding.approve(store, who, now, Terms(replacement=replacement_for(store, now, text)))
        return open_case(store, case.path)

    assert sign(signer, "rm -rf ../never-there-1").state == "held"
    assert text_to_edit(sign(second, "rm -rf ../never-there-2")) == "rm -rf ../never-there-2"
    assert open_case(store, case.path).state == "held" and agent.poll() is None


def test_a_gate_that_cannot_run_the_replacement_does_not_run_the_original(store, signer, held):
    agent, case = held
    agent.kill()
    agent.wait()
    assert run("approve", case.path, "--replace", "touch other").returncode == 0
    refused = run("wait", case.path)
    assert refused.returncode == 1 and "in place of the held call" in refused.stderr


def test_a_policy_that_was_tightened_meanwhile_stops_the_replacement(store, signer, held, tmp_path):
    agent, case = held
    terms = Terms(replacement=replacement_for(store, case, "mkdir other"))
    set_policy(store, '[[rule]]\ncommands = ["mkdir"]\neffect = "deny"\n')
    deciding.approve(store, signer, case, terms)
    assert agent.wait(60) == 125 and not (tmp_path / "other").exists()


def test_what_no_gate_holds_says_why_it_cannot_be_changed(store, signer):
    refused = run("approve", hold(store), "--replace", "x")
    assert refused.returncode == 1 and "only a call that a gate holds" in refused.stderr
