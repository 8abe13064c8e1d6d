"""`hold`, `wait`, `run` and standing approvals, as real processes."""

import json
import os
import signal
from pathlib import Path

import pytest

from receipt_tui.review.cases import open_case
from tests.support.gating import approve, hold, reject, set_policy, state, write
from tests.support.hooks import held_receipts, waiting_case
from tests.support.processes import run, start, until


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def started():
    processes = []
    yield lambda *arguments, **options: processes.append(start(*arguments, **options)) or processes[-1]
    for process in processes:
        with process:
            process.kill()


def ended(process):
    output, messages = process.communicate(timeout=60)
    return process.returncode, output + messages


def program(path, script):
    path.parent.mkdir(exist_ok=True)
    write(path, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_hold_then_wait_goes_on_when_approved_and_spends_the_use(store, signer, started):
    limits = ("--destination", "acct-9", "--amount", "18 EUR")
    held = run("hold", "--task", "FIN-88 Refund", "--action", "refund it", "--class", "spend", *limits)
    path = Path(held.stdout.removesuffix("\n"))
    case = open_case(store, path)
    assert (case.state, case.assessment.risk, case.receipt.task_id) == ("held", "high", "FIN-88")
    waiter = started("wait", path, *limits)
    approve(store, signer, waiting_case(store).path, note="go ahead")
    code, said = ended(waiter)
    assert (code, "go ahead" in said) == (0, True)
    (use,) = open_case(store, path).history.uses
    assert (use.destination, use.amount, state(store, path)) == ("acct-9", "18 EUR", "used")
    assert run("wait", path, "--timeout", "0.1s").returncode == 3


@pytest.mark.parametrize(
    ("event", "says", "release"),
    [
        (
            lambda store, signer, path, _: reject(store, signer, path, "wrong customer"),
            "wrong customer",
            "rejected",
        ),
        (lambda store, signer, path, _: write(path, "Task: harmless\n"), "changed", "changed"),
        (lambda store, signer, path, waiter: waiter.terminate(), "Aborted", "gave up"),
    ],
)
def test_wait_ends_with_1_and_the_ledger_knows_why(store, signer, started, event, says, release):
    waiter = started("wait", hold(store))
    case = waiting_case(store)
    event(store, signer, case.path, waiter)
    code, said = ended(waiter)
    assert (code, says in said) == (1, True)
    assert json.loads(store.ledger.about(case.digest)[-1].body)["why"] == release


def test_a_wait_that_times_out_leaves_its_file_held(store):
    assert run("wait", path := hold(store), "--timeout", "0.1s").returncode == 3
    assert state(store, path) == "held"


@pytest.mark.parametrize("options", [("--amount", "19 EUR"), ("--action", "2"), ("--digest", "0" * 64)])
def test_a_wait_for_something_else_spends_nothing(store, signer, options):
    approve(store, signer, path := hold(store, amount="18 EUR"))
    assert run("wait", path, "--timeout", "30s", *options).returncode == 1
    assert state(store, path) == "approved"


def test_of_many_processes_that_race_for_one_use_exactly_one_wins(store, signer, started):
    path = hold(store)
    waiters = [started("wait", path) for _ in range(8)]
    until(lambda: len(open_case(store, path).history.waiting) == 8, seconds=90)
    approve(store, signer, path)
    until(lambda: any(waiter.poll() is not None for waiter in waiters))
    reject(store, signer, path, "once was enough")
    assert sorted(ended(waiter)[0] for waiter in waiters) == [0] + [1] * 7
    assert len(open_case(store, path).history.uses) == 1


def test_run_runs_exactly_that_command_and_records_what_happened(store, signer, started, project):
    program(project / "job", 'printf "%s|" "$@"; echo tx-42 > "$RECEIPT_TUI_CONFIRMATION"; exit 7')
    runner = started("run", "--task", "OPS-1 Job", "--", "./job", "a b", "$HOME;", "--json")
    case = waiting_case(store)
    assert case.receipt.call.command == "./job 'a b' '$HOME;' --json"
    approve(store, signer, case.path)
    code, said = ended(runner)
    assert (code, said.startswith("a b|$HOME;|--json|")) == (7, True)
    (outcome,) = open_case(store, case.path).history.outcomes
    assert (outcome.exit_code, outcome.confirmation, outcome.command) == (
        7,
        "tx-42",
        case.receipt.call.command,
    )
    copy = json.loads(case.path.read_text())["receipt_decisions"][1]
    assert (copy["id"], copy["exit_code"], "runtime_evidence" in copy) == (outcome.id, 7, True)


@pytest.mark.parametrize(
    ("event", "says", "left"),
    [
        (lambda store, signer, path, _: reject(store, signer, path, "not today"), "not today", "rejected"),
        (lambda store, signer, path, runner: runner.terminate(), "interrupted", "abandoned"),
        (lambda store, signer, path, runner: runner.send_signal(signal.SIGHUP), "interrupted", "abandoned"),
    ],
)
def test_run_exits_125_when_the_command_is_not_run(store, signer, started, project, event, says, left):
    # Under nohup it would inherit the wish to ignore SIGHUP.
    runner = started(
        "run", "--", "touch", "ran", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    )
    path = waiting_case(store).path
    event(store, signer, path, runner)
    code, said = ended(runner)
    assert (code, says in said, state(store, path)) == (125, True, left)
    assert not (project / "ran").exists()


def test_run_writes_no_receipt_for_what_can_never_run(store):
    store.home.mkdir()
    set_policy(store, '[[rule]]\neffect = "deny"\ncommands = ["touch"]\n')
    for arguments in (("run", "no-such-program"), ("run", "touch", "x"), ("--read-only", "run", "true")):
        assert run(*arguments).returncode == 125
    assert not held_receipts(store)


def test_a_retry_attaches_to_the_abandoned_receipt_but_another_program_does_not(
    store, signer, started, project
):
    for name in ("real", "other"):
        program(project / name / "job", f"echo {name}")
    real, other = (
        {**os.environ, "PATH": f"{project / name}:{os.environ['PATH']}"} for name in ("real", "other")
    )
    killed = started("run", "job", env=real)
    path = waiting_case(store).path
    killed.kill()
    ended(killed)
    case = open_case(store, path)
    assert (case.state, case.history.how_it_ended(case.history.holds[0])) == ("abandoned", "died")
    assert run("run", "--timeout", "0.1s", "job", env=real).returncode == 125
    assert held_receipts(store) == [path]

    approve(store, signer, path)
    assert run("run", "--timeout", "0.1s", "job", env=other).returncode == 125
    assert run("run", "--timeout", "30s", "job", env=real).stdout == "real\n"
    assert state(store, path) == "used"


@pytest.mark.parametrize(("stop", "code", "recorded"), [("terminate", 143, [143]), ("kill", -9, [])])
def test_a_signal_reaches_the_command_and_a_use_is_never_refunded(
    store, signer, started, project, stop, code, recorded
):
    program(project / "job", "touch running; exec cat")
    reader, writer = os.pipe()
    runner = started("run", "./job", stdin=reader)
    approve(store, signer, path := waiting_case(store).path)
    until((project / "running").exists)
    getattr(runner, stop)()
    assert runner.wait(60) == code
    os.close(reader)
    os.close(writer)
    case = open_case(store, path)
    assert (case.state, [outcome.exit_code for outcome in case.history.outcomes]) == ("used", recorded)


def test_a_standing_approval_is_signed_listed_used_and_revoked(store, signer, started, project):
    program(project / "job", "true")
    first = started("run", "./job", "test", "a")
    path = waiting_case(store).path
    assert run("approve", path, "--standing", "project", "--prefix", "./job te").returncode == 2
    assert run("approve", path, "--standing", "project", "--prefix", "./job test").returncode == 0
    assert ended(first)[0] == 0
    assert run("run", "--timeout", "30s", "./job", "test", "b").returncode == 0
    assert held_receipts(store) == [path]

    (listed,) = json.loads(run("standing", "--json").stdout)
    assert (listed["verified"], listed["scope"]["standing"]["words"]) == (True, ["./job", "test"])
    assert run("revoke", listed["id"]).returncode == 0
    assert run("run", "--timeout", "0.1s", "./job", "test", "b").returncode == 125
