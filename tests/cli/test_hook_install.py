import json
import shutil
import subprocess
import sys

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES, host_named
from tests.support.hooks import checkups_in, ended, install, logged_calls, shell_event, start_hook
from tests.support.processes import run
from tests.support.repositories import commit_all, git, new_repository

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint ü"}]}
THEIRS = {"model": "big", "hooks": {"PreToolUse": [THEIR_HOOK], "Stop": []}, "env": {"A": "1"}}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "it's my project" / ".claude").mkdir(parents=True)
    return tmp_path / "it's my project"


def doctor(project, *options):
    ran = run("doctor", project, "--json", *options)
    return ran.returncode, checkups_in(ran)


def test_installing_keeps_what_is_theirs_and_can_be_repeated(project, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text("\ufeff" + json.dumps(THEIRS, indent="\t"), newline="\r\n")
    real.chmod(0o600)
    (tmp_path / "user/.claude").mkdir(parents=True)
    (tmp_path / "user/.claude/settings.json").symlink_to(real)
    install("claude-code", project, "--timeout", "5m")
    install("claude-code", project)
    written = real.read_bytes()
    assert "Already installed" in run("hook", "claude-code", "--install", cwd=project).stdout
    assert real.read_bytes() == written
    assert written.startswith(b'{\r\n\t"model"')
    assert real.stat().st_mode & 0o777 == 0o600

    (ours,) = json.loads(written)["hooks"]["PreToolUse"][1]["hooks"]
    assert (ours["onFailure"], ours["timeout"]) == ("block", 660)
    assert run("hook", "claude-code", "--uninstall", project).returncode == 0
    assert json.loads(real.read_bytes()) == THEIRS | {"hooks": {"PreToolUse": [THEIR_HOOK]}}
    assert list(project.iterdir()) == []


def test_an_install_says_how_to_open_an_inbox_that_it_took_from_the_working_directory(
    project, tmp_path, monkeypatch
):
    monkeypatch.delenv("RECEIPT_TUI_INBOX")
    (tmp_path / "checkout/inbox").mkdir(parents=True)
    assert "--inbox" not in run("hook", "codex", "--install", cwd=project).stderr
    said = run("hook", "gemini", "--install", project, cwd=tmp_path / "checkout").stderr
    assert f"receipt-tui --inbox {tmp_path / 'checkout/inbox'}" in said


def test_geminis_deadline_is_in_milliseconds(project):
    settings = json.loads(install("gemini", project).read_text())
    assert settings["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"] == 660_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n  // mine\n  "a": 1}', "line 2: it has a comment"),
        ('{"a": 1, "a": 2}', "'a' appears twice"),
        ('{"a": ', "line 1"),
        ("[]", "must be a JSON object"),
        ('{"hooks": {"PreToolUse": "x"}}', "must be a list"),
    ],
)
def test_settings_that_cannot_be_merged_are_left_alone(project, text, cause):
    file = project / ".claude" / "settings.json"
    file.write_text(text)
    ran = run("hook", "claude-code", "--install", project)
    assert (ran.returncode, file.read_text()) == (2, text)
    assert str(file) in ran.stderr
    assert cause in ran.stderr


@pytest.mark.parametrize("host", HOST_NAMES)
def test_doctor_proves_an_installed_hook_and_leaves_nothing_behind(host, project, store, signer):
    assert doctor(project, "--host", host)[0] == 1
    install(host, project)
    head = store.feed.head()
    code, found = doctor(project)
    assert (code, found[f"{host} fires"][0], found[f"{host} in use"][0]) == (0, "ok", "warning")
    assert (store.feed.head(), list(store.inbox.iterdir())) == (head, [])
    ended(start_hook(host, project, shell_event(host, project, "ls")))
    assert doctor(project)[1][f"{host} in use"][0] == "ok"
    install(host, project, "--timeout", "5m")
    assert doctor(project)[1][f"{host} in use"][0] == "warning"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"block"', '"ignore"', "edited"),
        ('".*"', '"Edit"', "edited"),
        ("exit 2; }", "touch ran; exit 2; }", "edited"),
        ("exit 0; /", "exit 0; /other/", "not this installation"),
        ('{\n  "hooks"', '{"disableAllHooks": true, "hooks"', "turns the hook off"),
    ],
)
def test_doctor_fails_a_weakened_hook_without_running_it(project, signer, old, new, cause):
    file = install("claude-code", project)
    file.write_text(file.read_text().replace(old, new))
    code, found = doctor(project)
    assert (code, found["claude-code installed"][0]) == (1, "failed")
    assert cause in found["claude-code installed"][1]
    assert not (project / "ran").exists()


def test_doctor_looks_at_the_projects_own_settings_too(project, signer):
    install("gemini", project)
    theirs = project / ".gemini" / "settings.json"
    theirs.parent.mkdir()
    for text, status in (
        ('{"hooksConfig": {"enabled": false}}', "failed"),
        ("// mine\n{}", "warning"),
        ("{}", "ok"),
    ):
        theirs.write_text(text)
        assert doctor(project)[1]["gemini installed"][0] == status


def test_doctor_notices_a_copied_project_and_another_inbox(project, signer, tmp_path):
    git(project, "init")
    install("codex", project, "--inbox", tmp_path / "other")
    assert doctor(project)[1]["codex installed"][0] == "warning"
    assert doctor(shutil.copytree(project, tmp_path / "copy"))[1]["codex installed"][0] == "failed"


def test_doctor_names_each_fault_of_the_set_up(project, store, signer):
    install("codex", project)
    store.policy_file.write_text("rules = 1")
    store.inbox.rmdir()
    store.home.chmod(0o777)
    code, found = doctor(project, "--inbox", store.policy_file / "inbox")
    failed = {subject for subject, (status, _) in found.items() if status == "failed"}
    assert (code, failed) == (1, {"home", "inbox", "policy", "codex fires"})


def test_doctor_reports_a_missing_signer_and_a_damaged_ledger(project, store):
    code, found = doctor(project)
    assert (code, found["ledger"][0], found["signer"][0], found["hooks"][0]) == (
        0,
        "ok",
        "warning",
        "warning",
    )
    assert "receipt-tui init" in found["signer"][1]
    store.home.mkdir()
    store.ledger.path.write_bytes(b"not a database" * 100)
    assert "damaged" in doctor(project)[1]["ledger"][1]


def commands(host):
    settings = json.loads(host_named(host).user_settings().read_text())
    return [
        entry["command"]
        for group in settings["hooks"][host_named(host).before_event]
        for entry in group["hooks"]
    ]


def times_gated(store, host, folder):
    """How many of the installed entries judge a call of an agent that started there."""
    before = len(logged_calls(store))
    for command in commands(host):
        sent = json.dumps(shell_event(host, folder, "ls"))
        subprocess.run(command, shell=True, cwd=folder, input=sent, text=True, check=True)
    return len(logged_calls(store)) - before


def install_as_0_1_0(host, project, store, inbox):
    places = f"--home {store.home} --inbox {inbox} --project {project} --timeout 600s"
    command = f"{sys.executable} -E -P -m receipt_tui hook {host} {places} || exit 2"
    hooks = {
        host_named(host).before_event: [{"matcher": ".*", "hooks": [{"type": "command", "command": command}]}]
    }
    file = project / host_named(host).shared_settings
    file.parent.mkdir()
    file.write_text(json.dumps({"model": "big", "hooks": hooks}))
    return file


@pytest.mark.parametrize("host", HOST_NAMES)
def test_a_new_install_is_routine_and_leaves_git_nothing_to_commit(host, tmp_path, store, signer):
    project = new_repository(tmp_path / "shop")
    config = (project / ".git/config").read_text()
    assert "Profile routine" in run("hook", host, "--install", cwd=project).stdout
    assert "--profile routine" in commands(host)[0]
    assert git(project, "status", "--porcelain") == ""
    (project / "src").mkdir()
    git(project, "worktree", "add", tmp_path / "worktree")
    for folder in (project / "src", tmp_path / "worktree"):
        code, found = doctor(folder)
        assert (code, found[f"{host} fires"][0]) == (0, "ok")

    assert "still gated" in run("hook", host, "--uninstall", project / "src").stdout
    assert "Removed" in run("hook", host, "--uninstall", project).stdout
    assert (host_named(host).user_settings().exists(), (project / ".git/config").read_text()) == (
        False,
        config,
    )
    assert doctor(project)[1]["hooks"][0] == "warning"
    assert "Nothing is installed" in run("hook", host, "--uninstall", project).stdout


@pytest.mark.parametrize("host", HOST_NAMES)
def test_an_earlier_install_is_mended_and_not_loosened(host, tmp_path, store, signer, monkeypatch):
    project = new_repository(tmp_path / "shop")
    shared = install_as_0_1_0(host, project, store, tmp_path / "team-inbox")
    commit_all(project)
    (project / "src").mkdir()
    code, found = doctor(project / "src")
    assert (code, f"--install {project}`" in found[f"{host} installed"][1]) == (1, True)
    monkeypatch.delenv("RECEIPT_TUI_INBOX")
    for _ in range(2):
        assert "Profile strict, as before" in run("hook", host, "--install", project).stdout
    assert json.loads(shared.read_text()) == {"model": "big"}
    assert f"--inbox {tmp_path / 'team-inbox'} " in commands(host)[0]
    assert doctor(project)[0] == 0
    assert "Profile strict" in run("hook", host, "--install", project / "src").stdout


def test_a_private_file_that_git_tracks_is_not_written(tmp_path, store):
    project = new_repository(tmp_path / "shop")
    (project / ".claude").mkdir()
    (project / ".claude/settings.local.json").write_text("{}")
    commit_all(project)
    install("claude-code", project)
    assert (git(project, "status", "--porcelain"), times_gated(store, "claude-code", project)) == ("", 1)


def test_each_folder_is_gated_by_one_project_at_most(tmp_path, store):
    repository = new_repository(tmp_path / "mono")
    for name in ("api", "api-docs", "web"):
        (repository / name).mkdir()
        (repository / name / "a.txt").touch()
    commit_all(repository)
    git(repository, "worktree", "add", tmp_path / "worktree")
    folders = [top / name for top in (repository, tmp_path / "worktree") for name in ("api", "api-docs")]

    def gated():
        return [times_gated(store, "codex", folder) for folder in folders]

    install("codex", repository / "api")
    assert gated() == [1, 0, 1, 0]
    install("codex", repository)
    assert gated() == [1, 1, 1, 1]
    run("hook", "codex", "--uninstall", repository / "api")
    assert (gated(), len(commands("codex"))) == ([1, 1, 1, 1], 1)


def test_a_repository_that_is_moved_stays_gated(tmp_path, store, signer):
    install("gemini", new_repository(tmp_path / "shop"))
    moved = (tmp_path / "shop").rename(tmp_path / "moved")
    assert (times_gated(store, "gemini", moved), doctor(moved)[0]) == (1, 1)
    install("gemini", moved)
    assert (times_gated(store, "gemini", moved), doctor(moved)[0], len(commands("gemini"))) == (1, 0, 1)


def test_doctor_fails_when_the_entries_have_vanished(project, signer):
    install("codex", project).unlink()
    assert doctor(project)[1]["codex installed"][0] == "failed"


def test_uninstalling_moves_no_other_hook_of_codex(tmp_path):
    """Codex trusts a hook by its position, and silently skips one that has moved."""
    install("codex", tmp_path / "first")
    file = install("codex", tmp_path / "second")
    before = json.loads(file.read_text())["hooks"]
    run("hook", "codex", "--uninstall", tmp_path / "first")
    after = json.loads(file.read_text())["hooks"]
    assert after == {event: [{"hooks": []}, groups[1]] for event, groups in before.items()}
    run("hook", "codex", "--uninstall", tmp_path / "second")
    assert not file.exists()
