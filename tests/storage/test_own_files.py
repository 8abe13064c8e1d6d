"""What we write into an inbox is closed to other accounts and stays out of git."""

import os

import pytest

from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Request
from receipt_tui.storage.inbox import run_logs
from receipt_tui.storage.inbox.scan import scan_inbox
from receipt_tui.storage.store import Store
from tests.support.receipts import write_diff
from tests.support.repositories import commit_all, git, new_repository


def write_each_kind(inbox):
    held = gate.hold(Store(inbox), Request("Refund", "refund the charge")).reference.path
    write_diff(held, "", inbox)
    run_logs.append_call(inbox, "run-1", {}, {"text": "ls"})


@pytest.mark.parametrize("umask", [0, 0o077])
@pytest.mark.parametrize(
    ("inbox_mode", "file_mode", "folder_mode"),
    [
        (None, 0o600, 0o700),
        (0o755, 0o600, 0o700),
        (0o775, 0o600, 0o700),
        (0o2770, 0o660, 0o2770),
        (0o2755, 0o640, 0o2750),
    ],
)
def test_only_a_shared_inboxs_group_is_let_in(tmp_path, umask, inbox_mode, file_mode, folder_mode):
    inbox = tmp_path / "inbox"
    if inbox_mode:
        inbox.mkdir()
        inbox.chmod(inbox_mode)
    usual = os.umask(umask)
    try:
        write_each_kind(inbox)
    finally:
        os.umask(usual)
    modes = {(path.is_dir(), path.stat().st_mode & 0o7777) for path in inbox.rglob("*")}
    assert modes == {(False, file_mode), (True, folder_mode)}
    assert inbox.stat().st_mode & 0o7777 == (inbox_mode or 0o700)


@pytest.mark.parametrize("own_list", [None, "*.bak"])
def test_git_takes_the_agents_receipts_and_none_of_ours(tmp_path, own_list):
    project = new_repository(tmp_path / "project")
    (project / "inbox").mkdir()
    if own_list:
        (project / "inbox/.gitignore").write_text(own_list)
        commit_all(project)
    (project / "inbox/handoff.md").write_text("Done.\n")
    (project / "inbox/old.bak").write_text("")
    for _ in range(2):
        write_each_kind(project / "inbox")
    git(project, "add", "-A")
    added = git(project, "diff", "--cached", "--name-only", "--diff-filter=A").split()
    assert added == ["inbox/handoff.md", *([] if own_list else ["inbox/old.bak"])]
    assert (project / "inbox/.gitignore").read_text().count("/runs/") == 1
    assert scan_inbox(project / "inbox").skipped == 1
