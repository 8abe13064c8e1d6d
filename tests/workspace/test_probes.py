"""Probes against real repositories, including ones that are set up to make git run a program."""

import os
import shutil

import pytest

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.workspace import git_program
from receipt_tui.workspace.mentions import path_in
from receipt_tui.workspace.probes import MAX_ATTACHMENT_BYTES, Prober
from tests.support.repositories import commit_all, git, new_repository, times_under, with_remote


class Place:
    def __init__(self, top):
        self.top, self.root, self.inbox = top, top / "root", top / "inbox"
        self.work = new_repository(self.root / "work")
        self.inbox.mkdir()
        self.ran = top / "ran"
        self.program = top / "program"
        self.program.write_text(f"#!/bin/sh\ntouch '{self.ran}'\nexit 1\n")
        self.program.chmod(0o755)

    def prober(self, **fields):
        usual = {"title": "Work", "workspace": str(self.work), "summary": "The working tree is clean."}
        receipt = Receipt.model_validate(usual | fields)
        return Prober(receipt, [self.root], self.inbox, self.inbox)

    def verdict(self, claim, **fields):
        if "commit" not in fields:
            fields["commit"] = git(self.work, "rev-parse", "--short", "HEAD")
        [found] = [finding for finding in self.prober(**fields).findings() if claim in finding.claim]
        return found.verdict

    def file_verdict(self, mention, **fields):
        return self.verdict("artifact", artifacts=[{"text": str(mention)}], commit=None, **fields)


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path.resolve())


@pytest.mark.parametrize(
    ("mention", "path"),
    [
        ("log: out/run.log", "out/run.log"),
        ("`src/a.py:12` (new)", "src/a.py"),
        ("[the report](out/report.html)", "out/report.html"),
        ("README.md - reworded.", "README.md"),
        ("docs/release notes.md", "docs/release notes.md"),
        ("https://example.com/run.log", None),
        ("12 files under tiles/harbour", None),
        ("tiles/*.png", None),
        ("4.2", None),
    ],
)
def test_the_path_in_a_mention(mention, path):
    assert path_in(mention) == path


def test_files(place):
    assert place.file_verdict("app.txt") == "confirmed"
    assert place.file_verdict("app.txt", workspace="work") == "confirmed"
    assert place.file_verdict("gone.txt") == "contradicted"
    assert place.file_verdict("gone.txt", workspace=None) == "not checkable"
    assert place.file_verdict("work/app.txt", workspace=None) == "confirmed"
    assert place.file_verdict("a\0b.txt") == "not checkable"


def test_nothing_is_told_of_what_lies_outside_the_roots(place):
    (place.work / "out").symlink_to(place.top)
    for mention in (place.program, place.top / "gone.txt", "../../program", "out/program", "out/gone.txt"):
        assert place.file_verdict(mention) == "not checkable"
        with pytest.raises(Unreadable, match="outside the roots"):
            place.prober().read_attachment(str(mention))


def test_without_roots_nothing_is_checkable(place):
    receipt = Receipt(
        title="Work", workspace=str(place.work), commit="abcdef1", artifacts=[{"text": "app.txt"}]
    )
    findings = list(Prober(receipt, [], None, place.inbox).findings())
    assert [(finding.verdict, "roots" in finding.why) for finding in findings] == [
        ("not checkable", True)
    ] * 3


def test_attachments(place):
    (place.inbox / "beside.log").write_text("beside\n")
    (place.work / "long.log").write_text("line\n" * MAX_ATTACHMENT_BYTES + "the end\n")
    (place.work / "shot.png").write_bytes(b"\x89PNG\0")
    os.mkfifo(place.work / "pipe.log")
    read = place.prober().read_attachment
    assert read("log: beside.log") == "beside\n"
    assert read("app.txt") == "one\n"
    long = read("long.log")
    assert (
        "left out]\nline\n" in long and long.endswith("the end\n") and len(long) < MAX_ATTACHMENT_BYTES + 60
    )
    for mention, cause in {
        "shot.png": "not text",
        "pipe.log": "not a regular file",
        "gone.log": "no such",
    }.items():
        with pytest.raises(Unreadable, match=cause):
            read(mention)


def test_commit_and_branch(place):
    git(place.work, "branch", "old")
    git(place.work, "branch", "abcdef1")
    commit_all(place.work)
    git(place.work, "gc")
    assert place.verdict("commit is on", branch="main") == "confirmed"
    assert place.verdict("commit is on", branch="old") == "contradicted"
    assert place.verdict("commit abcdef1", commit="abcdef1") == "contradicted"
    assert place.verdict("commit --all", commit="--all") == "not checkable"
    assert place.verdict("branch old", commit=None, branch="old") == "confirmed"
    assert place.verdict("branch new", commit=None, branch="new") == "contradicted"


def test_pushed(place):
    def verdicts():
        return [place.verdict("the commit is", pushed=claim) for claim in (True, False, None)]

    git(place.top, "init", "--bare", "remote")
    git(place.work, "remote", "add", "origin", place.top / "remote")
    assert verdicts() == ["contradicted", "confirmed", "not checkable"]
    git(place.work, "push", "origin", "main")
    assert verdicts() == ["confirmed", "contradicted", "confirmed"]


@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        ("Ran `git push -q https://example.com/team/shop HEAD:main`.", "not checkable"),
        ("git -C api push ../mirror main", "not checkable"),
        ('git push "$DEPLOY_URL" main', "not checkable"),
        ("Pushed the fix to git@example.com:team/shop.", "not checkable"),
        ("Pushed: yes (example.com/team/fork.git)", "not checkable"),
        ("Ran git push origin fix/rounding.", "contradicted"),
        ("Pushed to origin/main. See https://example.com/team/shop/pull/7", "contradicted"),
        ("Pushed to https://example.com/team/shop/pull/7", "contradicted"),
    ],
)
def test_a_push_to_an_address_leaves_no_trace_and_is_not_contradicted(place, said, verdict):
    with_remote(place.work)
    commit_all(place.work)
    assert place.verdict("commit is pushed", pushed=True, summary=said) == verdict


def test_a_branch_that_is_set_to_push_to_an_address_is_not_contradicted(place):
    remote = with_remote(place.work)
    commit_all(place.work)
    git(place.work, "push", "-u", remote, "main")
    assert place.verdict("commit is pushed", pushed=True, branch="main") == "not checkable"
    assert place.verdict("commit is pushed", pushed=True) == "not checkable"


@pytest.mark.parametrize("name", ["app.txt", "new.txt"])
def test_clean(place, name):
    assert place.verdict("is clean") == "confirmed"
    (place.work / name).write_text("two\n")
    assert place.verdict("is clean") == "contradicted"


def test_changes_that_the_index_hides_are_not_called_clean(place):
    git(place.work, "update-index", "--assume-unchanged", "app.txt")
    (place.work / "app.txt").write_text("two\n")
    assert place.verdict("is clean") == "not checkable"


def test_a_linked_work_tree_and_a_shared_clone_inside_the_roots(place):
    git(place.work, "worktree", "add", place.root / "linked")
    git(place.root, "clone", "--shared", place.work, "borrower")
    assert place.verdict("is clean", workspace=str(place.root / "linked")) == "confirmed"
    assert place.verdict("is clean", workspace=str(place.root / "borrower")) == "confirmed"


def test_nothing_is_written(place):
    git(place.work, "update-index", "--split-index")
    os.utime(place.work / "app.txt", (1, 1))
    before = times_under(place.root)
    assert place.verdict("is clean") == "confirmed"
    assert times_under(place.root) == before


def fsmonitor(place):
    git(place.work, "config", "core.fsmonitor", place.program)


def clean_filter(place):
    (place.work / ".gitattributes").write_text("*.txt filter=x\n")
    commit_all(place.work)
    git(place.work, "config", "filter.x.clean", place.program)


def hook(place):
    (place.work / ".git/hooks").mkdir(exist_ok=True)
    shutil.copy(place.program, place.work / ".git/hooks/post-index-change")


def include(place):
    (place.top / "more").write_text(f"[core]\nfsmonitor = {place.program}\n")
    git(place.work, "config", "include.path", place.top / "more")


def submodule(place):
    inner = new_repository(place.work / "inner")
    commit_all(place.work)
    git(inner, "config", "core.fsmonitor", place.program)


def textconv(place):
    (place.work / ".gitattributes").write_text("*.txt diff=x\n")
    commit_all(place.work)
    for name in ("diff.x.textconv", "core.pager", "pager.status"):
        git(place.work, "config", name, place.program)


def promisor(place):
    git(place.work, "config", "remote.origin.url", place.top / "remote")
    git(place.work, "config", "remote.origin.promisor", "true")
    git(place.work, "config", "remote.origin.uploadpack", place.program)


@pytest.mark.parametrize(
    ("set_up", "plain_git"),
    [
        *((set_up, ["status"]) for set_up in (fsmonitor, clean_filter, hook, include, submodule)),
        (textconv, ["show", "--textconv", "HEAD:app.txt"]),
        (promisor, ["cat-file", "-t", "1" * 40]),
    ],
)
def test_no_program_that_the_workspace_configures_is_run(place, set_up, plain_git):
    set_up(place)
    os.utime(place.work / "app.txt", (1, 1))
    assert place.verdict("is clean") == "confirmed"
    assert place.verdict("commit 1", commit="1" * 40, branch="main") == "contradicted"
    assert not place.ran.exists()
    git(place.work, *plain_git, check=False)
    assert place.ran.exists(), "plain git would have run it"


def test_a_filtered_file_is_not_called_dirty(place):
    clean_filter(place)
    (place.work / "app.txt").write_text("ONE\n")
    assert place.verdict("is clean") == "not checkable"


@pytest.mark.parametrize("way", ["gitdir", "link", "alternates", "commondir", "objects", "pack", "index"])
def test_no_part_of_a_repository_may_lie_outside_the_roots(place, way):
    outside = new_repository(place.top / "outside") / ".git"
    commit, own = git(outside, "rev-parse", "HEAD"), place.work / ".git"
    if way in ("gitdir", "link"):
        shutil.rmtree(own)
        own.symlink_to(outside) if way == "link" else own.write_text(f"gitdir: {outside}\n")
    elif way == "alternates":
        (own / "objects/info/alternates").write_text(f"{outside}/objects\n")
    elif way == "commondir":
        (own / "commondir").write_text(f"{outside}\n")
    else:
        part = "objects/pack" if way == "pack" else way
        (own / part).rename(place.top / "moved")
        (own / part).symlink_to(outside / part)
    assert place.verdict("commit", commit=commit) == "not checkable"


@pytest.mark.parametrize("name", [".git/config", ".git/packed-refs", ".git/refs/heads/x", ".gitignore"])
def test_a_pipe_hangs_nothing(place, name, monkeypatch):
    monkeypatch.setattr(git_program, "PATIENCE_SECONDS", 2)
    commit = git(place.work, "rev-parse", "HEAD")
    (place.work / name).unlink(missing_ok=True)
    os.mkfifo(place.work / name)
    assert list(place.prober(commit=commit).findings())[-1].verdict == "not checkable"


def test_a_clone_that_follows_one_branch_contradicts_nothing_about_the_others(place):
    remote, narrow = with_remote(place.work), place.root / "narrow"
    git(place.root, "clone", "--single-branch", remote, narrow)
    git(place.work, "switch", "-c", "other")
    elsewhere = commit_all(place.work, "Elsewhere")
    git(place.work, "push", "origin", "other")
    unpushed = {"workspace": str(narrow), "commit": commit_all(narrow), "pushed": True}
    assert place.verdict("is pushed", branch="main", **unpushed) == "contradicted"
    git(narrow, "switch", "-c", "feature")
    git(narrow, "push", "origin", "feature")
    assert place.verdict("is pushed", branch="feature", **unpushed) == "not checkable"
    assert place.verdict("is pushed", **unpushed) == "not checkable"
    there = {"workspace": str(narrow), "branch": "other"}
    assert place.verdict("commit", commit=elsewhere, **there) == "not checkable"
    assert place.verdict("branch other", commit=None, **there) == "not checkable"
    assert (
        place.verdict("commit 1", commit="1" * 40, workspace=str(narrow), branch="feature") == "contradicted"
    )


def test_a_commit_beyond_a_shallow_clone_is_not_called_invented(place):
    first, shallow = git(place.work, "rev-parse", "HEAD"), place.root / "shallow"
    commit_all(place.work)
    git(place.root, "clone", "--depth=1", "--no-single-branch", f"file://{place.work}", shallow)
    assert place.verdict(f"commit {first}", commit=first, workspace=str(shallow)) == "not checkable"
    git(shallow, "fetch", "--depth=1", "origin", first)
    assert place.verdict("is on", commit=first, branch="main", workspace=str(shallow)) == "not checkable"


def test_a_branch_that_was_pushed_and_then_deleted_contradicts_nothing(place):
    with_remote(place.work)
    git(place.work, "switch", "-c", "feature")
    commit = commit_all(place.work)
    git(place.work, "push", "-u", "origin", "feature")
    git(place.work, "push", "origin", ":feature")
    assert place.verdict("is pushed", commit=commit, branch="feature", pushed=True) == "not checkable"
    git(place.work, "switch", "main")
    git(place.work, "branch", "-D", "feature")
    assert place.verdict("is on", commit=commit, branch="feature") == "not checkable"


@pytest.mark.parametrize("way", ["usual place", "user's setting", "repository's setting"])
def test_a_file_that_is_ignored_everywhere_is_not_uncommitted(place, way, monkeypatch):
    monkeypatch.setenv("HOME", str(place.top))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    (place.work / ".DS_Store").write_text("")
    assert place.verdict("is clean") == "contradicted"
    patterns = place.top / ".config/git/ignore" if way == "usual place" else place.root / "ignored"
    patterns.parent.mkdir(parents=True, exist_ok=True)
    patterns.write_text(".DS_Store\n")
    if way == "user's setting":
        (place.top / ".gitconfig").write_text(
            f"[core]\nexcludesFile = ~/root/ignored\nfsmonitor = {place.program}\n"
        )
    elif way == "repository's setting":
        git(place.work, "config", "core.excludesFile", patterns)
    assert place.verdict("is clean") == "confirmed"
    assert not place.ran.exists()


@pytest.mark.parametrize(
    ("said", "judged"),
    [
        ("Fixed the rounding.", False),
        ("Ran a clean build in the workspace.", False),
        ("The working tree is not clean.", False),
        ("The working tree was clean before I started.", False),
        ("Next, make sure that the working tree is clean.", False),
        ("Nothing to commit, working tree clean", True),
        ("git status: clean", True),
        ("Workspace state: clean", True),
        ("No uncommitted changes.", True),
        ("All changes are committed.", True),
    ],
)
def test_the_workspace_is_judged_only_if_it_was_called_clean(place, said, judged):
    (place.work / "notes.txt").write_text("mine\n")
    findings = place.prober(commit=git(place.work, "rev-parse", "HEAD"), summary=said).findings()
    assert ("contradicted" in [finding.verdict for finding in findings]) == judged
