"""Probes against real repositories, including ones that are set up to make git run a program."""

import os
import shutil

import pytest

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.workspace import git_program
from receipt_tui.workspace.findings import path_in
from receipt_tui.workspace.probes import MAX_ATTACHMENT_BYTES, Prober
from tests.support.repositories import commit_all, git, new_repository, times_under, with_remote


class Site:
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
def site(tmp_path):
    return Site(tmp_path.resolve())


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


def test_files(site):
    assert site.file_verdict("app.txt") == "confirmed"
    assert site.file_verdict("app.txt", workspace="work") == "confirmed"
    assert site.file_verdict("gone.txt") == "contradicted"
    assert site.file_verdict("gone.txt", workspace=None) == "not checkable"
    assert site.file_verdict("work/app.txt", workspace=None) == "confirmed"
    assert site.file_verdict("a\0b.txt") == "not checkable"


def test_nothing_is_told_of_what_lies_outside_the_roots(site):
    (site.work / "out").symlink_to(site.top)
    for mention in (site.program, site.top / "gone.txt", "../../program", "out/program", "out/gone.txt"):
        assert site.file_verdict(mention) == "not checkable"
        with pytest.raises(Unreadable, match="outside the roots"):
            site.prober().read_attachment(str(mention))


def test_without_roots_nothing_is_checkable(site):
    receipt = Receipt(
        title="Work", workspace=str(site.work), commit="abcdef1", artifacts=[{"text": "app.txt"}]
    )
    findings = list(Prober(receipt, [], None, site.inbox).findings())
    assert [(finding.verdict, "roots" in finding.why) for finding in findings] == [
        ("not checkable", True)
    ] * 3


def test_attachments(site):
    (site.inbox / "beside.log").write_text("beside\n")
    (site.work / "long.log").write_text("line\n" * MAX_ATTACHMENT_BYTES + "the end\n")
    (site.work / "shot.png").write_bytes(b"\x89PNG\0")
    os.mkfifo(site.work / "pipe.log")
    read = site.prober().read_attachment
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


def test_commit_and_branch(site):
    git(site.work, "branch", "old")
    git(site.work, "branch", "abcdef1")
    commit_all(site.work)
    git(site.work, "gc")
    assert site.verdict("commit is on", branch="main") == "confirmed"
    assert site.verdict("commit is on", branch="old") == "contradicted"
    assert site.verdict("commit abcdef1", commit="abcdef1") == "contradicted"
    assert site.verdict("commit --all", commit="--all") == "not checkable"
    assert site.verdict("branch old", commit=None, branch="old") == "confirmed"
    assert site.verdict("branch new", commit=None, branch="new") == "contradicted"


def test_pushed(site):
    def verdicts():
        return [site.verdict("the commit is", pushed=claim) for claim in (True, False, None)]

    git(site.top, "init", "--bare", "remote")
    git(site.work, "remote", "add", "origin", site.top / "remote")
    assert verdicts() == ["contradicted", "confirmed", "not checkable"]
    git(site.work, "push", "origin", "main")
    assert verdicts() == ["confirmed", "contradicted", "confirmed"]


@pytest.mark.parametrize("name", ["app.txt", "new.txt"])
def test_clean(site, name):
    assert site.verdict("is clean") == "confirmed"
    (site.work / name).write_text("two\n")
    assert site.verdict("is clean") == "contradicted"


def test_changes_that_the_index_hides_are_not_called_clean(site):
    git(site.work, "update-index", "--assume-unchanged", "app.txt")
    (site.work / "app.txt").write_text("two\n")
    assert site.verdict("is clean") == "not checkable"


def test_a_linked_work_tree_and_a_shared_clone_inside_the_roots(site):
    git(site.work, "worktree", "add", site.root / "linked")
    git(site.root, "clone", "--shared", site.work, "borrower")
    assert site.verdict("is clean", workspace=str(site.root / "linked")) == "confirmed"
    assert site.verdict("is clean", workspace=str(site.root / "borrower")) == "confirmed"


def test_nothing_is_written(site):
    git(site.work, "update-index", "--split-index")
    os.utime(site.work / "app.txt", (1, 1))
    before = times_under(site.root)
    assert site.verdict("is clean") == "confirmed"
    assert times_under(site.root) == before


def fsmonitor(site):
    git(site.work, "config", "core.fsmonitor", site.program)


def clean_filter(site):
    (site.work / ".gitattributes").write_text("*.txt filter=x\n")
    commit_all(site.work)
    git(site.work, "config", "filter.x.clean", site.program)


def hook(site):
    (site.work / ".git/hooks").mkdir(exist_ok=True)
    shutil.copy(site.program, site.work / ".git/hooks/post-index-change")


def include(site):
    (site.top / "more").write_text(f"[core]\nfsmonitor = {site.program}\n")
    git(site.work, "config", "include.path", site.top / "more")


def submodule(site):
    inner = new_repository(site.work / "inner")
    commit_all(site.work)
    git(inner, "config", "core.fsmonitor", site.program)


def textconv(site):
    (site.work / ".gitattributes").write_text("*.txt diff=x\n")
    commit_all(site.work)
    for name in ("diff.x.textconv", "core.pager", "pager.status"):
        git(site.work, "config", name, site.program)


def promisor(site):
    git(site.work, "config", "remote.origin.url", site.top / "remote")
    git(site.work, "config", "remote.origin.promisor", "true")
    git(site.work, "config", "remote.origin.uploadpack", site.program)


@pytest.mark.parametrize(
    ("set_up", "plain_git"),
    [
        *((set_up, ["status"]) for set_up in (fsmonitor, clean_filter, hook, include, submodule)),
        (textconv, ["show", "--textconv", "HEAD:app.txt"]),
        (promisor, ["cat-file", "-t", "1" * 40]),
    ],
)
def test_no_program_that_the_workspace_configures_is_run(site, set_up, plain_git):
    set_up(site)
    os.utime(site.work / "app.txt", (1, 1))
    assert site.verdict("is clean") == "confirmed"
    assert site.verdict("commit 1", commit="1" * 40, branch="main") == "contradicted"
    assert not site.ran.exists()
    git(site.work, *plain_git, check=False)
    assert site.ran.exists(), "plain git would have run it"


def test_a_filtered_file_is_not_called_dirty(site):
    clean_filter(site)
    (site.work / "app.txt").write_text("ONE\n")
    assert site.verdict("is clean") == "not checkable"


@pytest.mark.parametrize("way", ["gitdir", "link", "alternates", "commondir", "objects", "pack", "index"])
def test_no_part_of_a_repository_may_lie_outside_the_roots(site, way):
    outside = new_repository(site.top / "outside") / ".git"
    commit, own = git(outside, "rev-parse", "HEAD"), site.work / ".git"
    if way in ("gitdir", "link"):
        shutil.rmtree(own)
        own.symlink_to(outside) if way == "link" else own.write_text(f"gitdir: {outside}\n")
    elif way == "alternates":
        (own / "objects/info/alternates").write_text(f"{outside}/objects\n")
    elif way == "commondir":
        (own / "commondir").write_text(f"{outside}\n")
    else:
        part = "objects/pack" if way == "pack" else way
        (own / part).rename(site.top / "moved")
        (own / part).symlink_to(outside / part)
    assert site.verdict("commit", commit=commit) == "not checkable"


@pytest.mark.parametrize("name", [".git/config", ".git/packed-refs", ".git/refs/heads/x", ".gitignore"])
def test_a_pipe_hangs_nothing(site, name, monkeypatch):
    monkeypatch.setattr(git_program, "PATIENCE_SECONDS", 2)
    commit = git(site.work, "rev-parse", "HEAD")
    (site.work / name).unlink(missing_ok=True)
    os.mkfifo(site.work / name)
    assert list(site.prober(commit=commit).findings())[-1].verdict == "not checkable"


def test_a_clone_that_follows_one_branch_contradicts_nothing_about_the_others(site):
    remote, narrow = with_remote(site.work), site.root / "narrow"
    git(site.root, "clone", "--single-branch", remote, narrow)
    git(site.work, "switch", "-c", "other")
    elsewhere = commit_all(site.work, "Elsewhere")
    git(site.work, "push", "origin", "other")
    unpushed = {"workspace": str(narrow), "commit": commit_all(narrow), "pushed": True}
    assert site.verdict("is pushed", branch="main", **unpushed) == "contradicted"
    git(narrow, "switch", "-c", "feature")
    git(narrow, "push", "origin", "feature")
    assert site.verdict("is pushed", branch="feature", **unpushed) == "not checkable"
    assert site.verdict("is pushed", **unpushed) == "not checkable"
    there = {"workspace": str(narrow), "branch": "other"}
    assert site.verdict("commit", commit=elsewhere, **there) == "not checkable"
    assert site.verdict("branch other", commit=None, **there) == "not checkable"
    assert (
        site.verdict("commit 1", commit="1" * 40, workspace=str(narrow), branch="feature") == "contradicted"
    )


def test_a_commit_beyond_a_shallow_clone_is_not_called_invented(site):
    first, shallow = git(site.work, "rev-parse", "HEAD"), site.root / "shallow"
    commit_all(site.work)
    git(site.root, "clone", "--depth=1", "--no-single-branch", f"file://{site.work}", shallow)
    assert site.verdict(f"commit {first}", commit=first, workspace=str(shallow)) == "not checkable"
    git(shallow, "fetch", "--depth=1", "origin", first)
    assert site.verdict("is on", commit=first, branch="main", workspace=str(shallow)) == "not checkable"


def test_a_branch_that_was_pushed_and_then_deleted_contradicts_nothing(site):
    with_remote(site.work)
    git(site.work, "switch", "-c", "feature")
    commit = commit_all(site.work)
    git(site.work, "push", "-u", "origin", "feature")
    git(site.work, "push", "origin", ":feature")
    assert site.verdict("is pushed", commit=commit, branch="feature", pushed=True) == "not checkable"
    git(site.work, "switch", "main")
    git(site.work, "branch", "-D", "feature")
    assert site.verdict("is on", commit=commit, branch="feature") == "not checkable"


@pytest.mark.parametrize("way", ["usual place", "user's setting", "repository's setting"])
def test_a_file_that_is_ignored_everywhere_is_not_uncommitted(site, way, monkeypatch):
    monkeypatch.setenv("HOME", str(site.top))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    (site.work / ".DS_Store").write_text("")
    assert site.verdict("is clean") == "contradicted"
    patterns = site.top / ".config/git/ignore" if way == "usual place" else site.root / "ignored"
    patterns.parent.mkdir(parents=True, exist_ok=True)
    patterns.write_text(".DS_Store\n")
    if way == "user's setting":
        (site.top / ".gitconfig").write_text(
            f"[core]\nexcludesFile = ~/root/ignored\nfsmonitor = {site.program}\n"
        )
    elif way == "repository's setting":
        git(site.work, "config", "core.excludesFile", patterns)
    assert site.verdict("is clean") == "confirmed"
    assert not site.ran.exists()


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
        ("No uncommitted changes.", True),
        ("All changes are committed.", True),
    ],
)
def test_the_workspace_is_judged_only_if_it_was_called_clean(site, said, judged):
    (site.work / "notes.txt").write_text("mine\n")
    findings = site.prober(commit=git(site.work, "rev-parse", "HEAD"), summary=said).findings()
    assert ("contradicted" in [finding.verdict for finding in findings]) == judged
