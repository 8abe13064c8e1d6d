"""Claims under a root are probed without anybody asking."""

import json
import os

import pytest

from receipt_tui.queue import row_probes
from receipt_tui.queue.context import case_of_row
from receipt_tui.queue.queue import Queue
from receipt_tui.storage.store import Store
from tests.support.following import following
from tests.support.hooks import approve_waiting, ended, install, shell_event, start_hook
from tests.support.processes import run, until
from tests.support.repositories import commit_all, git, new_repository, with_remote, with_root

INVENTED = "1" * 12


@pytest.fixture
def work(tmp_path):
    return new_repository(tmp_path.resolve() / "shop")


def finished(inbox, **claims):
    receipt = {
        "receipt_tui": 1,
        "title": "Reword the help",
        "status": "done",
        "progress": ["finished"],
        "declared_risk": "low",
        "summary": "Reworded. The working tree is clean.",
        "evidence": [{"check": "pytest", "result": "pass"}],
    }
    (inbox / "done.json").write_text(json.dumps(receipt | claims, default=str))
    return inbox / "done.json"


def listed():
    [row] = json.loads(run("list", "--all", "--json").stdout)
    return row["needs_you"], "contradicted" in (row["reason"] or "")


def test_a_project_with_our_hook_is_a_root_and_an_invented_commit_needs_you(work, inbox):
    receipt = finished(inbox, workspace=work, commit=INVENTED)
    assert listed() == (False, False)
    checked = run("check", receipt).returncode
    install("claude-code", work)
    assert listed() == listed() == (True, True)
    assert "has no such commit" in run("show", receipt).stdout
    assert run("check", receipt).returncode == checked


def test_a_live_queue_finds_it_and_lets_go_once_the_claim_is_true(store, work, inbox, monkeypatch):
    monkeypatch.setattr(row_probes, "_AGAIN_SECONDS", 0.2)
    with_remote(with_root(store, work))
    with following(Store()) as follower:
        finished(inbox, workspace=work, commit=commit_all(work), pushed=True)
        row = until(lambda: next((row for row in follower.snapshot.rows if row.needs_you), None))
        case = case_of_row(Store(), row, [row])
        assert (case.state, case.assessment.problems[0].code) == ("review", "claim-contradicted")
        git(work, "push")
        until(lambda: [row.needs_you for row in follower.snapshot.rows] == [False])


def contradiction(inbox):
    [row] = Queue(Store(inbox)).refresh().rows
    return row.contradiction


def test_a_receipt_without_a_workspace_is_placed_by_its_project_or_where_it_lies(
    store, work, inbox, tmp_path
):
    other = new_repository(tmp_path.resolve() / "billing")
    with_root(store, f"{work}', '{other}")
    finished(inbox, commit=INVENTED)
    assert not contradiction(inbox)
    finished(inbox, commit=INVENTED, project="shop")
    assert "no such commit" in contradiction(inbox)
    (work / "inbox").mkdir()
    finished(work / "inbox", commit=INVENTED)
    assert "no such commit" in contradiction(work / "inbox")
    finished(work / "inbox", commit=commit_all(other, "In the other project"))
    assert not contradiction(work / "inbox")


def test_what_time_alone_would_contradict_calls_nobody(store, work, inbox):
    with_remote(with_root(store, work))
    (work / "later.txt").write_text("the next task\n")
    artifacts = [{"text": "feature/login"}, {"text": "app.txt"}]
    finished(inbox, workspace=work, commit=git(work, "rev-parse", "HEAD"), pushed=False, artifacts=artifacts)
    assert not contradiction(inbox)
    finished(inbox, workspace=work / "removed", commit=INVENTED, artifacts=artifacts)
    assert not contradiction(inbox)
    os.utime(finished(inbox, workspace=work, commit=INVENTED), (1, 1))
    assert not contradiction(inbox)
    finished(inbox, workspace=work, artifacts=[{"text": "report.pdf"}])
    assert "report.pdf" in contradiction(inbox)


@pytest.mark.parametrize(("pushed_in", "is_contradicted"), [("shop", False), ("another", True)])
def test_a_push_to_an_address_that_only_the_hook_saw_is_not_contradicted(
    work, store, signer, pushed_in, is_contradicted
):
    remote, project = with_remote(work), work.with_name(pushed_in)
    commit_all(work)
    install("claude-code", work)
    install("claude-code", project)
    sent = shell_event("claude-code", project, f"git push {remote} main")
    hook = start_hook("claude-code", project, sent)
    approve_waiting(store, signer)
    assert ended(hook)[0] == 0
    git(work, "push", remote, "main")
    receipt = finished(store.inbox, workspace=work, commit=git(work, "rev-parse", "HEAD"), pushed=True)
    assert ("contradicted" in run("show", receipt).stdout) == is_contradicted
