import json
import shutil

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES
from tests.support.hooks import ended, install, shell_event, start_hook
from tests.support.processes import run

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint ü"}]}
THEIRS = {"model": "big", "hooks": {"PreToolUse": [THEIR_HOOK], "Stop": []}, "env": {"A": "1"}}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    (tmp_path / "it's my project" / ".claude").mkdir(parents=True)
    return tmp_path / "it's my project"


def doctor(project, *options):
    ran = run("doctor", project, "--json", *options)
    return ran.returncode, {
        each["subject"]: (each["status"], each["detail"]) for each in json.loads(ran.stdout)
    }


def test_installing_keeps_what_is_theirs_and_can_be_repeated(project, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text("\ufeff" + json.dumps(THEIRS, indent="\t"), newline="\r\n")
    real.chmod(0o600)
    (project / ".claude" / "settings.json").symlink_to(real)
    install("claude-code", project, "--timeout", "5m")
    install("claude-code", project)
    written = real.read_bytes()
    assert "Already installed" in run("hook", "claude-code", "--install", cwd=project).stdout
    assert real.read_bytes() == written
    assert written.startswith(b'{\r\n\t"model"')
    assert real.stat().st_mode & 0o777 == 0o600

    settings = json.loads(written)
    (ours,) = settings["hooks"]["PreToolUse"].pop()["hooks"]
    assert (ours["onFailure"], ours["timeout"]) == ("block", 660)
    del settings["hooks"]["PostToolUse"], settings["hooks"]["PostToolUseFailure"]
    assert settings == THEIRS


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
        ('"command": "/', '"command": "/other/', "not this installation"),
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


def test_doctor_looks_at_the_users_own_settings_too(project, signer, tmp_path):
    install("gemini", project)
    theirs = tmp_path / "user" / ".gemini" / "settings.json"
    theirs.parent.mkdir(parents=True)
    for text, status in (
        ('{"hooksConfig": {"enabled": false}}', "failed"),
        ("// mine\n{}", "warning"),
        ("{}", "ok"),
    ):
        theirs.write_text(text)
        assert doctor(project)[1]["gemini installed"][0] == status


def test_doctor_notices_a_copied_project_and_another_inbox(project, signer, tmp_path):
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
    assert (code, found["ledger"][0], found["hooks"][0]) == (1, "ok", "warning")
    assert "receipt-tui init" in found["signer"][1]
    store.home.mkdir()
    store.ledger.path.write_bytes(b"not a database" * 100)
    assert "damaged" in doctor(project)[1]["ledger"][1]
