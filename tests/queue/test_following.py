import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from tests.support.following import following
from tests.support.processes import start, until
from tests.support.receipts import write_card


@pytest.fixture
def follow():
    with ExitStack() as stack:
        yield lambda store: stack.enter_context(following(store))


@pytest.fixture
def events_only(monkeypatch):
    monkeypatch.setattr("receipt_tui.queue.following._LEAST_SCAN_GAP", 3_600)


def sees(follower, expected):
    until(lambda: {row.name: row.state for row in follower.snapshot.rows} == expected)


def test_follows_new_changed_renamed_and_deleted_files_in_subfolders(store, inbox, follow, events_only):
    follower = follow(store)
    path = write_card(inbox, "team/deep/a.json")
    sees(follower, {"team/deep/a.json": "held"})
    whole = path.read_text()
    path.write_text(whole[:50])
    sees(follower, {"team/deep/a.json": "unreadable"})
    path.write_text(whole)
    sees(follower, {"team/deep/a.json": "held"})
    path.rename(inbox / "team/b.json")
    sees(follower, {"team/b.json": "held"})
    (inbox / "team").rename(inbox / "crew")
    sees(follower, {"crew/b.json": "held"})
    (inbox / "crew/b.json").unlink()
    sees(follower, {})


def test_follows_an_inbox_under_a_dot_directory(tmp_path, follow, events_only):
    inbox = tmp_path / ".git" / ".inbox"
    inbox.mkdir(parents=True)
    follower = follow(Store(inbox))
    for name in ("a.json", "b.json"):
        write_card(inbox, name)
        until(lambda name=name: name in [row.name for row in follower.snapshot.rows])
    assert len(follower.snapshot.rows) == 2


def test_follows_an_inbox_that_is_deleted_and_made_again(store, inbox, follow):
    write_card(inbox, "a.json")
    follower = follow(store)
    shutil.rmtree(inbox)
    sees(follower, {})
    write_card(inbox, "b.json")
    sees(follower, {"b.json": "held"})
    write_card(inbox, "c.json")
    sees(follower, {"b.json": "held", "c.json": "held"})


def test_finds_a_change_that_raises_no_event(store, inbox, tmp_path, follow):
    """As on a network mount: the write goes through a name that is not watched."""
    os.link(write_card(inbox), tmp_path / "elsewhere")
    follower = follow(store)
    (tmp_path / "elsewhere").write_text("{")
    sees(follower, {"card.json": "unreadable"})


NO_WATCHES = """
import pathlib, time, watchfiles
from receipt_tui.storage.store import Store
from receipt_tui.queue.following import Follower
pathlib.Path("/proc/sys/user/max_inotify_watches").write_text("0")
store = Store()
try:
    next(watchfiles.watch(store.inbox, rust_timeout=1, yield_on_timeout=True))
except OSError:
    print("no watches")
follower = Follower(store, lambda _: None)
follower.start()
while not follower.snapshot.loaded:
    time.sleep(0.01)
(store.inbox / "late.txt").write_text("Task: late")
while not follower.snapshot.rows:
    time.sleep(0.01)
print(follower.snapshot.rows[0].name)
follower.stop()
"""


def test_follows_past_the_watch_limit(inbox):
    """The limit is lowered only inside a user namespace of the test's own."""
    namespace = ["unshare", "--user", "--map-root-user"]
    probe = [*namespace, "test", "-w", "/proc/sys/user/max_inotify_watches"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    result = subprocess.run(
        [*namespace, sys.executable, "-c", NO_WATCHES], capture_output=True, text=True, timeout=60
    )
    assert (result.stdout, result.stderr) == ("no watches\nlate.txt\n", "")


def test_a_burst_drops_nothing(store, inbox, follow):
    follower = follow(store)
    for number in range(2_000):
        write_card(inbox, f"{number}.json", task=f"Drop table {number}")
    until(lambda: follower.snapshot.open_count("high") == 2_000, seconds=120)
    assert len({row.title for row in follower.snapshot.rows}) == 2_000


def test_two_followers_see_a_decision_and_its_expiry(store, inbox, signer, follow, monkeypatch):
    path = write_card(inbox)
    path.chmod(0o444)  # So that only the ledger tells.
    followers = [follow(Store()), follow(Store(read_only=True))]
    approval = deciding.approve(store, signer, open_case(store, path), Terms()).decision
    for follower in followers:
        sees(follower, {"card.json": "approved"})
    monkeypatch.setattr(time, "time", lambda: approval.expires_at.timestamp() + 1)
    for follower in followers:
        sees(follower, {"card.json": "expired"})
    assert followers[0].snapshot.lapsed == 1


def test_an_agent_that_dies_stops_showing_as_waiting(store, follow):
    follower = follow(store)
    with start("run", "--", "true") as agent:
        until(lambda: follower.snapshot.waiting == 1)
        agent.kill()
    (row,) = until(lambda: not follower.snapshot.waiting and follower.snapshot.rows)
    assert row.state == "abandoned" and "died" in row.reason


def test_a_broken_policy_is_reported_until_it_is_mended(store, inbox, follow):
    follower = follow(store)
    store.policy_file.write_text("[[approval")
    write_card(inbox)
    assert "policy.toml" in until(lambda: follower.snapshot.error)
    store.policy_file.write_text("")
    sees(follower, {"card.json": "held"})
    until(lambda: follower.snapshot.error is None)
