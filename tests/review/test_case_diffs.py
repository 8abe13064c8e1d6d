"""The diff of a case, from real repositories."""

import json

import pytest

from receipt_tui.errors import Unreadable
from receipt_tui.review.case_diffs import diff_of, has_diff
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from receipt_tui.workspace.diff_files import diff_path
from tests.support.processes import run
from tests.support.receipts import write_diff
from tests.support.repositories import commit_all, git, new_repository, times_under, with_root

PATCH = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n"


@pytest.fixture
def work(store, tmp_path):
    return with_root(store, new_repository(tmp_path.resolve() / "work"))


def diff(inbox, **fields):
    (inbox / "done.json").write_text(json.dumps({"receipt_tui": 1, "title": "Work", **fields}, default=str))
    case = open_case(Store(), inbox / "done.json")
    assert has_diff(case) or not fields
    return diff_of(Store(), case)


def summaries(found):
    return [file.summary() for file in found.files]


def test_a_commit_is_shown_with_its_secrets_masked_and_nothing_run(work, inbox):
    first = git(work, "rev-parse", "HEAD")
    (work / "app.txt").write_text(f"one\nghp_{'a1B2' * 8}\n")
    (work / ".env").write_text("WORD=plain\n")
    (work / ".gitattributes").write_text("*.txt diff=x\n")
    commit = commit_all(work, "Add the key")
    git(work, "config", "diff.x.textconv", f"touch {work}/ran")
    before = times_under(work)
    found = diff(inbox, workspace=work, commit=commit[:7])
    assert found.title == f"Commit {commit[:8]}: Add the key"
    assert [file.lines()[-1] for file in found.files] == ["+WORD=[masked]", "+*.txt diff=x", "+ghp_[masked]"]
    assert times_under(work) == before
    assert summaries(diff(inbox, workspace=work, commit=first)) == ["app.txt (added, +1 -0)"]


def test_without_a_commit_it_is_the_pending_work_or_else_the_branch(work, inbox):
    with pytest.raises(Unreadable, match="nothing is pending"):
        diff(inbox, workspace=work)
    git(work, "switch", "-c", "feature")
    (work / "new.txt").write_text("new\n")
    pending = diff(inbox, workspace=work, branch="feature")
    assert (summaries(pending), "as it is now" in pending.notes[0]) == (["new.txt (added, +1 -0)"], True)
    commit_all(work)
    git(work, "switch", "main")
    (work / "app.txt").write_text("other work\n")
    branch = diff(inbox, workspace=work, branch="feature")
    assert (branch.title, summaries(branch)) == ("Branch feature, against main", ["new.txt (added, +1 -0)"])


def test_each_reason_for_no_diff_is_given(work, inbox, tmp_path):
    outside = new_repository(tmp_path / "outside")
    commit_all(work, "Second")
    git(work, "clone", "--depth=1", f"file://{work}", "shallow")
    for fields, why in [
        ({}, "names no commit"),
        ({"workspace": work, "commit": "1" * 40}, "has no commit"),
        ({"workspace": work, "commit": "--all"}, "not a commit hash"),
        ({"workspace": work, "branch": "gone"}, "has no branch"),
        ({"workspace": outside, "commit": git(outside, "rev-parse", "HEAD")}, "outside the roots"),
        ({"workspace": work / "shallow", "commit": git(work, "rev-parse", "HEAD")}, "shallow clone"),
    ]:
        with pytest.raises(Unreadable, match=why):
            diff(inbox, **fields)


def test_a_diff_that_travels_with_its_receipt_needs_no_workspace(inbox):
    found = diff(inbox, diff_sha256=write_diff(inbox / "done.json", PATCH, inbox), commit="abcdef1")
    assert (summaries(found), found.notes) == (["a.py (+1 -1)"], [])
    diff_path(inbox / "done.json").write_text(PATCH, "utf-16")
    assert "agent's own account" in diff(inbox, commit="abcdef1").notes[0]


def test_a_receipt_whose_name_leaves_no_room_for_a_diff_file_still_shows_its_commit(work, inbox):
    path = inbox / f"{'a' * 250}.json"
    commit = git(work, "rev-parse", "HEAD")
    path.write_text(json.dumps({"receipt_tui": 1, "title": "Work", "workspace": str(work), "commit": commit}))
    case = open_case(Store(), path)
    assert has_diff(case) and summaries(diff_of(Store(), case)) == ["app.txt (added, +1 -0)"]


def test_show_prints_it_file_by_file_and_its_text_stays_text(work, inbox):
    (work / "app.txt").write_text("one\n\x1b[2Jtwo\n")
    diff(inbox, workspace=work, commit=commit_all(work))
    shown = run("show", "--diff", inbox / "done.json").stdout.split("\n")
    assert shown[1:] == ["1 file, +1 -0", "", "app.txt (+1 -0)", "@@ -1 +1,2 @@", " one", "+\\x1b[2Jtwo", ""]
    [file] = json.loads(run("show", "--diff", "--json", inbox / "done.json").stdout)["files"]
    assert (file["path"], file["added"], file["diff"][-3:]) == ("app.txt", 1, "two")
    (inbox / "plain.md").write_text("Done.\n")
    refused = run("show", "--diff", inbox / "plain.md")
    assert (refused.returncode, "plain.md: no diff: the receipt names no" in refused.stderr) == (2, True)
