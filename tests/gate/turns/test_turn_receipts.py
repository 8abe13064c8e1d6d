"""A receipt for each turn, from real commands in a real repository."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from receipt_tui.errors import Denied, Refused
from receipt_tui.gate.tool_calls import judge_call
from receipt_tui.gate.turns import opening
from receipt_tui.gate.turns.run_context import run_context
from receipt_tui.receipt.calls import Call
from receipt_tui.review import deciding
from receipt_tui.review.case_diffs import diff_of
from receipt_tui.review.cases import open_case
from tests.support.hooks import approve_waiting, logged_calls, waiting_case
from tests.support.processes import run as run_program
from tests.support.processes import until
from tests.support.repositories import git, with_remote
from tests.support.turns import ALL_TESTS, BROKEN_PRICES, ONE_TEST, PRICES, Run, codes, new_shop, turn_cases

CHANGED = f"{PRICES}\n\nDISCOUNT = 0.1\n"
QUESTION = "I added the discount.\n\nShould discounts stack?"


@pytest.fixture
def project(tmp_path):
    return new_shop(tmp_path / "shop")


@pytest.fixture
def run(store, signer, project):
    run = Run(store, project)
    run.prompt()
    return run


def sections(case):
    return {section.label: section.text for section in case.receipt.sections}


def approved(store, signer, step):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(step)
        approve_waiting(store, signer)
        running.result()


def listed():
    return json.loads(run_program("list", "--json").stdout)


def test_a_checked_turn_is_done_and_says_what_changed(store, signer, project):
    (project / "app.txt").write_text("mine, from before\n")
    run = Run(store, project)
    run.prompt("Add discounts to the cart's total")
    run.write("prices.py", CHANGED)
    run.shell(ALL_TESTS)
    run.shell("git commit -m 'Add a discount' prices.py")
    run.write("NOTES.md", "Discounts are new.\n")
    case = run.stop("I added the discount, and all tests pass.")
    receipt, head = case.receipt, git(project, "rev-parse", "HEAD")
    assert (case.state, codes(case), case.history.recorded) == ("done", [], True)
    assert (receipt.title, receipt.project, receipt.branch) == (
        "Add discounts to the cart's total",
        "shop",
        "main",
    )
    assert (receipt.turn.host, receipt.turn.model, receipt.commit) == ("claude-code", "a-model", head)
    assert [item.text for item in receipt.changed] == [
        "NOTES.md (+1 -0, new, not committed)",
        "prices.py (+3 -0)",
    ]
    assert sections(case)["Changed before this turn"] == "app.txt"
    assert [(check.result, check.detail) for check in receipt.evidence] == [
        ("pass", "passed (OK), in full, after the last edit")
    ]
    assert [file.path for file in diff_of(store, case).files] == ["NOTES.md", "prices.py"]
    assert listed() == []


def test_its_way_back_really_undoes_it(run, project):
    run.write("prices.py", CHANGED)
    run.shell("git commit -am 'Add a discount'")
    run.write("app.txt", "two\n")
    run.write("new file.py", "")
    before = git(project, "rev-parse", "HEAD~1")
    for command in re.findall("`(.+?)`", run.stop().receipt.rollback.how):
        subprocess.run(f"GIT_EDITOR=true {command}", shell=True, cwd=project, check=True)
    assert (git(project, "diff", before), git(project, "status", "--porcelain")) == ("", "")


def test_a_turn_that_changed_and_asked_nothing_leaves_no_file(run, store):
    run.shell("cat prices.py")
    run.shell(ALL_TESTS)
    assert run.stop("`total` adds the prices up. Let me know if you want more detail.") is None
    assert list(store.home.glob("turns/*")) == []


FIX, BREAK = ("prices.py", CHANGED), ("prices.py", BROKEN_PRICES)


@pytest.mark.parametrize(
    ("steps", "message", "found", "needs_you"),
    [
        ([FIX], "Done.", ["unchecked-change"], False),
        ([FIX], "All tests pass.", ["unchecked-change"], False),
        ([ALL_TESTS, FIX], "All tests pass.", ["unchecked-change"], False),
        ([ALL_TESTS, "echo '# more' >> prices.py"], "Done.", ["unchecked-change"], False),
        ([FIX, ALL_TESTS, "mv prices.py totals.py"], "Done.", ["unchecked-change"], False),
        ([("README.md", "Hello\n")], "Done.", [], False),
        ([BREAK, ALL_TESTS], "All tests pass.", ["check-failed"], True),
        ([BREAK, f"{ALL_TESTS} 2>&1 | tail -3"], "All tests pass.", ["check-failed"], True),
        ([BREAK, f"{ALL_TESTS} >/dev/null 2>&1 || true"], "Done.", ["unchecked-change"], False),
        ([FIX, f"{ALL_TESTS} 2>&1 | tail -3"], "Done.", [], False),
        ([BREAK, ALL_TESTS, FIX, ALL_TESTS], "One test failed; I fixed it.", [], False),
        ([BREAK, ALL_TESTS, ONE_TEST], "All tests pass.", ["check-failed"], True),
        ([BREAK, ALL_TESTS, FIX, ONE_TEST], "Fixed.", ["checked-in-part"], False),
        ([FIX, ONE_TEST], "All tests pass.", ["checked-in-part"], False),
        ([FIX, ONE_TEST], "Done.", [], False),
        ([FIX, ONE_TEST], "I added the discount, and all the tests pass.", ["checked-in-part"], False),
        ([FIX, f"cd missing && {ALL_TESTS}", ALL_TESTS], "Done.", [], False),
        ([FIX, "python3 -m pytest -p no:cacheprovider missing.py", ALL_TESTS], "Done.", [], False),
        ([FIX, f"{ALL_TESTS} 2>&1 | grep FAILED"], "Done.", ["unchecked-change"], False),
        ([FIX, f"{ALL_TESTS} && git commit -m 'Nothing is staged'"], "Done.", [], False),
        ([FIX, ALL_TESTS], QUESTION, ["open-question"], True),
    ],
)
def test_the_record_outranks_the_closing_message(run, steps, message, found, needs_you):
    for step in steps:
        run.shell(step) if isinstance(step, str) else run.write(*step)
    case = run.stop(message)
    assert (codes(case), case.assessment.needs_you) == (found, needs_you)
    assert case.state == ("review" if found else "done")


def test_the_next_prompt_settles_a_question_and_later_tests_settle_a_failure(run, store):
    run.write(*BREAK)
    run.shell(ALL_TESTS)
    first = run.stop(QUESTION)
    assert sorted(codes(first)) == ["check-failed", "open-question"]
    run.prompt("<task-notification>A background command has ended.</task-notification>")
    assert "open-question" in codes(open_case(store, first.path))
    run.prompt("No")
    assert codes(open_case(store, first.path)) == ["check-failed"]
    assert len(listed()) == 1
    run.write(*FIX)
    run.shell(ALL_TESTS)
    assert run.stop().receipt.title == first.receipt.title
    assert listed() == []


@pytest.mark.parametrize(("options", "times"), [("", 1), ("--force", 2)])
def test_the_way_back_names_a_push_again_only_if_it_was_forced(store, signer, project, options, times):
    with_remote(project)
    run = Run(store, project)
    run.prompt()
    run.shell("git commit --allow-empty -m Empty")
    approved(store, signer, lambda: run.shell(f"git push {options} origin main"))
    assert run.stop().receipt.rollback.how.lower().count("can't be undone") == times


def test_no_prompt_settles_a_high_risk_act(store, signer, project):
    with_remote(project)
    run = Run(store, project)
    run.prompt()
    run.shell("git commit --allow-empty -m Empty")
    approved(store, signer, lambda: run.shell("git push --force origin main"))
    case = run.stop(QUESTION)
    assert case.receipt.performed[0].result == "exit 0; approved by oncall@example.com"
    assert (case.receipt.pushed, "can't be undone" in case.receipt.rollback.how.lower()) == (True, True)
    run.prompt("No")
    (row,) = listed()
    assert (row["risk"], row["needs_you"], row["path"]) == ("high", True, str(case.path))


def test_a_commit_that_went_to_an_address_is_not_called_unpushed(store, signer, project):
    remote = with_remote(project)
    run = Run(store, project)
    run.prompt()
    run.shell("git commit --allow-empty -m Empty")
    approved(store, signer, lambda: run.shell(f"git push {remote} main"))
    case = run.stop()
    assert (case.receipt.pushed, "not known to be pushed" in sections(case)["Commits"]) == (None, True)


def test_refused_calls_are_listed_with_their_reasons(run, store, signer):
    run.write(*FIX)
    with ThreadPoolExecutor() as pool, pytest.raises(Denied):
        running = pool.submit(run.shell, "./deploy.sh")
        held = waiting_case(store)
        with pytest.raises(Refused, match="approve or reject"):
            deciding.answer(store, signer, held, {}, "yes")
        deciding.reject(store, signer, held, "not on a Friday")
        running.result()
    assert sections(run.stop())["Held and refused calls"] == (
        "./deploy.sh: not run: rejected by oncall@example.com: not on a Friday"
    )


def test_a_look_alike_is_a_claim(run, store):
    run.write(*FIX)
    run.shell(ALL_TESTS)
    real = run.stop()
    forged = store.inbox / "forged.json"
    forged.write_text(real.path.read_text().replace("Add discounts", "Add taxes"))
    case = open_case(store, forged)
    assert (case.history.recorded, case.receipt.turn, case.receipt.evidence[0].checked_by) == (
        False,
        None,
        None,
    )
    assert (case.state, "turn-unbacked" in codes(case)) == ("review", True)
    assert ["as recorded" in run_program("show", path).stdout for path in (real.path, forged)] == [
        True,
        False,
    ]


def test_an_answer_is_no_rejection_and_reaches_the_run_with_its_next_prompt(run, store):
    case = run.stop(QUESTION)
    assert run_program("answer", case.path, "Only the larger one").returncode == 0
    case = open_case(store, case.path)
    assert (case.state, case.history.decisions[0].decision.answers[0].answer) == (
        "answered",
        "Only the larger one",
    )
    assert "rejected" not in run_program("log").stdout + case.path.read_text()
    assert (run_program("audit").returncode, run_program("verify", case.path).returncode) == (0, 1)
    assert "Only the larger one" in run.prompt("Go on")["hookSpecificOutput"]["additionalContext"]
    run.stop()
    assert run.prompt("And now the taxes, please") is None


@pytest.mark.parametrize("dismissed", [True, False])
def test_a_turn_that_waits_stops_when_nobody_answers(store, signer, project, dismissed):
    run = Run(store, project, answer_timeout=60 if dismissed else 0.1)
    run.prompt()
    with ThreadPoolExecutor() as pool:
        stopping = pool.submit(run.send, "Stop", last_assistant_message=QUESTION)
        if dismissed:
            (case,) = until(lambda: [case for case in turn_cases(store) if case.history.waiting])
            deciding.dismiss(store, signer, case)
        assert stopping.result() is None
    assert len(listed()) == (0 if dismissed else 1)


def test_a_dead_agents_turn_is_written_from_the_record(store, signer, project):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as agent:
        run = Run(store, project, agent=agent.pid)
        run.prompt()
        run.write(*FIX)
        assert listed() == []
        agent.kill()
    assert (len(listed()), len(listed())) == (1, 1)
    (case,) = turn_cases(store)
    assert (case.receipt.status, sorted(codes(case))) == ("died", ["status-unfinished", "unchecked-change"])


def test_a_turn_whose_agent_cannot_be_seen_is_closed_after_a_day(run, store, monkeypatch):
    run.write(*FIX)
    opening.finish_abandoned(store)
    assert turn_cases(store) == []
    monkeypatch.setattr(opening, "_LONGEST_TURN_SECONDS", 0)
    opening.finish_abandoned(store)
    assert [case.receipt.status for case in turn_cases(store)] == ["died"]


def test_a_session_that_ends_in_mid_turn_is_written_from_the_record(run, store):
    run.write(*FIX)
    run.prompt("Stop, and use a constant for the rate")
    run.send("SessionEnd")
    (case,) = turn_cases(store)
    assert (case.receipt.status, len(case.receipt.changed)) == ("cut off", 1)
    assert sections(case)["Task"].endswith("use a constant for the rate")


def test_a_huge_turn_still_gives_a_readable_receipt(run, project):
    run.shell("ls")
    for number in range(600):
        (project / f"module_{number}.py").write_text("x = 1\n")
    (project / os.fsdecode(b"odd \xff\x1b[2J.py")).touch()
    run.prompt("Also read this log: " + "line of a log\n" * 200_000)
    case = run.stop("I changed a lot. " * 60_000 + "\n\nShould discounts stack?")
    assert (case.unreadable, case.receipt.changed[-1].text) == (None, "and 401 more")
    assert sorted(codes(case)) == ["open-question", "unchecked-change"]


def test_work_after_the_end_with_no_prompt_is_a_turn_too(run, store):
    run.stop()
    run.shell("cp prices.py copy.py")
    assert run.stop().receipt.changed[0].text.startswith("copy.py")
    run.stop()
    run.send("SessionEnd")
    assert len(turn_cases(store)) == 1


def test_without_git_the_edits_come_from_the_record(store, signer, tmp_path):
    (tmp_path / "plain").mkdir()
    run = Run(store, tmp_path / "plain")
    run.prompt()
    run.write(*FIX)
    case = run.stop()
    assert ([item.text for item in case.receipt.changed], codes(case)) == (
        ["prices.py"],
        ["unchecked-change"],
    )


def test_no_secret_is_stored(store, signer, project):
    token = "ghp_" + "a1B2" * 9
    run = Run(store, project)
    run.prompt(f"Use the token {token} for this")
    run.write("prices.py", f"{PRICES}print('{token}')\n")
    run.shell(ALL_TESTS)
    run.shell(f"git commit -am 'Use {token}'")
    run.stop(f"I used {token}.")
    files = [file for top in (store.home, store.inbox) for file in top.rglob("*") if file.is_file()]
    assert not [file for file in files if token.lower().encode() in (bytes(file) + file.read_bytes()).lower()]


@pytest.mark.parametrize("name", ["Stop", "UserPromptSubmit", "PostToolUse"])
def test_a_fault_never_stops_a_prompt_or_keeps_an_agent_from_stopping(run, store, project, name):
    store.notes.close()
    store.notes.path.write_bytes(b"not a database" * 100)
    event = {"hook_event_name": name, "session_id": "run-1", "cwd": str(project), "prompt": "Hello"}
    ran = run_program("hook", "claude-code", input=json.dumps(event | {"tool_name": "X", "tool_input": {}}))
    assert (ran.returncode, list(json.loads(ran.stdout))) == (0, ["systemMessage"])


def test_a_held_call_is_told_the_runs_task_checks_and_calls(run, store):
    run.shell(ALL_TESTS)
    run.shell("echo '# more' >> prices.py")
    context = run_context(store, Call("Bash", run_id="run-1"))
    assert context.task == "Add discounts to the cart's total"
    assert context.checks == [f"{ALL_TESTS}: passed (OK), in full, before the last edit"]
    assert context.calls[0] == f"{ALL_TESTS}: exit 0"


def test_a_run_log_of_routine_calls_needs_nobody(store, signer, project):
    run = Run(store, project)
    run.send(
        "PreToolUse", tool_name="WebFetch", tool_input={"url": "https://example.com/docs", "prompt": "Read"}
    )
    (project / "build").mkdir()
    run.shell("rm -rf build")
    assert (len(logged_calls(store)), listed()) == (2, [])


def test_an_agent_may_not_change_a_turn_receipt(run, store):
    case = run.stop(QUESTION)
    call = Call("Bash", command=f"rm {case.path}", cwd=str(run.project), profile="routine")
    assert judge_call(store, call).rule == "always:guard"


def test_under_the_strict_profile_approved_routine_work_is_no_outward_call(store, signer, project):
    run = Run(store, project)
    run.options = run.options._replace(profile="strict")
    run.prompt()
    run.write(*FIX)
    for command in (ALL_TESTS, "git commit -am 'Add a discount'"):
        approved(store, signer, lambda command=command: run.shell(command))
    case = run.stop()
    assert (case.state, case.receipt.performed) == ("done", [])
    assert sections(case)["Held and refused calls"].count("approved by oncall@example.com") == 2
