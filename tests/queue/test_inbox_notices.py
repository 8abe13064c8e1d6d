"""A console and an agent that look at different inboxes."""

import pytest

from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Request
from receipt_tui.storage.store import Store
from tests.support.following import following
from tests.support.gating import hold
from tests.support.processes import run, start, until


@pytest.fixture
def follower(store):
    with following(store) as follower:
        yield follower


def test_with_nothing_set_every_folder_shares_the_user_s_inbox(tmp_path, monkeypatch):
    monkeypatch.delenv("RECEIPT_TUI_INBOX")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for folder in ("project", "elsewhere", "own/inbox"):
        (tmp_path / folder).mkdir(parents=True)
    assert run("list", cwd=tmp_path / "elsewhere").returncode == 0
    held = run("hold", "--task", "Refund", "--action", "refund", cwd=tmp_path / "project").stdout
    assert held.startswith(str(tmp_path / "user")) and not any((tmp_path / "project").iterdir())
    assert "Refund" in run("list", cwd=tmp_path / "elsewhere").stdout
    assert "Refund" not in run("list", cwd=tmp_path / "own").stdout


def test_agents_that_wait_in_another_inbox_are_pointed_out(store, follower, tmp_path):
    other = Store(tmp_path / "other")
    with (
        gate.Waiter(other, Request("Task", "act"), 60) as there,
        gate.Waiter(store, Request("T", "a"), 60) as here,
    ):
        there.poll(), here.poll()
        notice = f"1 agent waits in another inbox: open it with --inbox {other.inbox}"
        until(lambda: follower.snapshot.notice == notice)
        assert notice in run("list").stderr
    until(lambda: follower.snapshot.notice is None)


def test_an_inbox_that_has_gone_is_pointed_out(store, follower):
    store.inbox.rmdir()
    until(lambda: "has gone" in (follower.snapshot.notice or ""))
    store.inbox.mkdir()
    until(lambda: follower.snapshot.notice is None)


def test_wait_says_at_once_that_nobody_can_sign(store):
    with start("wait", hold(store)) as agent:
        assert "has no signers" in agent.stderr.readline()
        agent.kill()
