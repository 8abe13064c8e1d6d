"""What a turn changed, in real repositories."""

import os
import shutil
import subprocess
import sys

import pytest

from receipt_tui.errors import Unreadable
from receipt_tui.workspace import work_state
from receipt_tui.workspace.changes import changes_since
from receipt_tui.workspace.repository import Checkout
from receipt_tui.workspace.turn_start import await_turn_start, begin_turn
from tests.support.repositories import commit_all, git, new_repository, times_under, with_remote


class Turn:
    def __init__(self, top):
        self.work, self.folder = new_repository(top / "work"), top / "turn"

    def begin(self):
        begin_turn(str(self.work), str(self.folder))
        await_turn_start(str(self.folder))

    def write(self, name, text):
        (self.work / name).parent.mkdir(parents=True, exist_ok=True)
        (self.work / name).write_text(text)

    def end(self):
        return changes_since(self.folder)

    def files(self):
        return [file.summary() for file in self.end().files]


@pytest.fixture
def turn(tmp_path):
    return Turn(tmp_path.resolve())


def subjects(commits):
    return [(commit.subject, commit.pushed) for commit in commits]


def test_committed_and_uncommitted_work_is_counted_together(turn):
    with_remote(turn.work)
    turn.begin()
    turn.write("app.txt", "one\ntwo\n")
    commit_all(turn.work, "Sent")
    git(turn.work, "push")
    turn.write("src/new file.py", "a\nb\n")
    commit_all(turn.work, "Kept")
    turn.write("app.txt", "two\nthree\n")
    changes = turn.end()
    assert turn.files() == ["app.txt (+2 -1)", "src/new file.py (added, +2 -0)"]
    assert subjects(changes.commits) == [("Kept", False), ("Sent", True)]
    assert (changes.uncommitted, changes.earlier, changes.branch) == (["app.txt"], [], "main")


def test_earlier_changes_are_kept_apart_even_in_the_same_file(turn):
    turn.write("app.txt", "one\nmine\n")
    turn.write("notes.txt", "mine\n")
    turn.begin()
    assert turn.files() == []
    turn.write("app.txt", "one\nmine\nthe agent's\n")
    for _ in ("before the commit", "after it"):
        [file] = turn.end().files
        assert file.lines()[1:] == [" one", " mine", "+the agent's"]
        assert turn.end().earlier == ["app.txt", "notes.txt"]
        commit_all(turn.work)


def test_discarding_earlier_work_is_a_change(turn):
    turn.write("app.txt", "one\nmine\n")
    turn.write("notes.txt", "mine\n")
    turn.write("build.log", "mine\n")
    turn.begin()
    turn.write(".git/info/exclude", "*.log\n")
    git(turn.work, "checkout", ".")
    git(turn.work, "clean", "-f")
    assert turn.files() == ["app.txt (+0 -1)", "notes.txt (deleted, +0 -1)"]


def test_renames_modes_links_binaries_and_odd_names(turn):
    turn.write("old.txt", "a\nb\nc\n")
    commit_all(turn.work)
    turn.begin()
    (turn.work / "old.txt").rename(turn.work / "né w.txt")
    (turn.work / "app.txt").chmod(0o755)
    (turn.work / "link").symlink_to("/etc/hostname")
    turn.write('a "b"\n.png', "\0")
    assert turn.files() == [
        'a "b"\n.png (added, binary)',
        "app.txt (mode 100644 → 100755)",
        "link (added, +1 -0)",
        "old.txt → né w.txt",
    ]
    assert "+/etc/hostname" in turn.end().patch


def test_a_file_that_becomes_a_folder_and_a_folder_that_becomes_a_link(turn):
    turn.write("src/a.txt", "a\n")
    commit_all(turn.work)
    turn.begin()
    (turn.work / "app.txt").unlink()
    turn.write("app.txt/inner", "x\n")
    (turn.work / "src").rename(turn.work.parent / "outside")
    (turn.work / "src").symlink_to(turn.work.parent / "outside")
    assert turn.files() == [
        "app.txt (deleted, +0 -1)",
        "app.txt/inner (added, +1 -0)",
        "src (added, +1 -0)",
        "src/a.txt (deleted, +0 -1)",
    ]


def test_a_first_commit_a_subfolder_and_no_repository(turn):
    shutil.rmtree(turn.work / ".git")
    assert turn.end() is None
    turn.begin()
    assert turn.end() is None
    git(turn.work, "init", "-b", "trunk")
    turn.write("src/a.txt", "a\n")
    begin_turn(str(turn.work / "src"), str(turn.folder))
    await_turn_start(str(turn.folder))
    turn.write("b.txt", "b\n")
    commit_all(turn.work, "First")
    assert (turn.files(), subjects(turn.end().commits)) == (["b.txt (added, +1 -0)"], [("First", False)])
    assert Checkout(str(turn.work / "src")).branch() == "trunk"


def test_older_commits_that_were_pushed_or_dropped(turn):
    with_remote(turn.work)
    commit_all(turn.work, "Older")
    commit_all(turn.work, "Old")
    turn.begin()
    git(turn.work, "reset", "--hard", "HEAD~")
    git(turn.work, "push")
    changes = turn.end()
    assert (changes.commits, subjects(changes.earlier_pushed)) == ([], [("Older", True)])
    assert [commit.subject for commit in changes.dropped] == ["Old"]


def test_what_others_committed_is_not_the_turns(turn):
    remote, top = with_remote(turn.work), turn.work.parent
    git(top, "clone", remote, "colleague")
    commit_all(top / "colleague", "Theirs")
    git(top / "colleague", "push")
    git(turn.work, "worktree", "add", "-b", "beside", top / "beside")
    turn.begin()
    commit_all(top / "beside", "Another agent's")
    git(turn.work, "pull")
    git(turn.work, "switch", "-c", "feature")
    commit_all(turn.work, "Mine")
    git(turn.work, "switch", "main")
    assert (subjects(turn.end().commits), turn.end().pulled) == ([("Mine", False)], 1)


def test_a_single_branch_clone_does_not_know_what_was_pushed(turn):
    with_remote(turn.work)
    git(turn.work, "remote", "set-branches", "origin", "main")
    turn.begin()
    git(turn.work, "switch", "-c", "feature")
    commit_all(turn.work, "Sent")
    git(turn.work, "push", "origin", "feature")
    assert subjects(turn.end().commits) == [("Sent", None)]


def test_nothing_is_written_or_run_and_no_attribute_hides_a_change(turn):
    ran = turn.work.parent / "ran"
    turn.write(".gitattributes", "*.txt -diff\n*.dat filter=x\n")
    turn.write("copy.txt", "one\n")
    for name in ("core.fsmonitor", "filter.x.clean", "diff.external"):
        git(turn.work, "config", name, f"touch {ran}")
    for path in turn.work.rglob("*"):
        os.utime(path, (1, 1))
    before = times_under(turn.work / ".git")
    turn.begin()
    turn.write("copy.txt", "two\n")
    turn.write("big.dat", "x\n")
    assert turn.files() == [
        "big.dat (added, comparing it takes a git filter, and those are never run)",
        "copy.txt (+1 -1)",
    ]
    assert (times_under(turn.work / ".git"), ran.exists()) == (before, False)


def test_credentials_and_large_files_are_listed_and_not_read(turn, monkeypatch):
    monkeypatch.setattr(work_state, "MAX_FILE_BYTES", 2**20)
    turn.write("old.env", "WORD=plain\n")
    turn.begin()
    turn.write(".env", "WORD=plain\n")
    turn.write("dump.sql", "x" * 2**21)
    new_repository(turn.work / "inner")
    assert turn.files() == [
        ".env (added, it holds credentials)",
        "dump.sql (added, it is larger than 1 MiB)",
        "inner (added, it is a repository of its own)",
    ]
    assert not list((turn.folder / "objects").glob("??/*"))


def test_a_repository_that_cannot_be_read_is_not_called_unchanged(turn):
    turn.write(".git/index", "damaged")
    turn.begin()
    with pytest.raises(Unreadable, match="git says"):
        turn.end()


def test_the_prompt_hook_imports_nothing_slow_and_its_streams_close_at_once(turn):
    code = (
        "import sys; from receipt_tui.workspace.turn_start import begin_turn; begin_turn(*sys.argv[1:]);"
        "print({'subprocess', 'json', 'pydantic', 'tempfile'} & set(sys.modules))"
    )
    ended = subprocess.run([sys.executable, "-c", code, turn.work, turn.folder], capture_output=True)
    assert (ended.stdout, turn.files()) == (b"set()\n", [])


@pytest.mark.parametrize("linked", [False, True])
def test_refs_may_be_kept_in_a_reftable(turn, linked):
    git(turn.work, "refs", "migrate", "--ref-format=reftable", check=False)
    if not (turn.work / ".git/reftable").exists():
        pytest.skip("needs git 2.48")
    main = turn.work
    if linked:
        turn.work = main.with_name("linked")
        git(main, "worktree", "add", turn.work)
    before = times_under(main)
    turn.begin()
    assert (turn.files(), times_under(main)) == ([], before)
    turn.write("app.txt", "two\n")
    commit_all(turn.work, "Mine")
    assert (turn.files(), subjects(turn.end().commits)) == (["app.txt (+1 -1)"], [("Mine", False)])
    assert turn.end().branch == Checkout(str(turn.work)).branch() == ("linked" if linked else "main")
