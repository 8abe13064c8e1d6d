"""The installed hook commands, run as their hosts run them."""

import json
import os
import subprocess
import sys

import pytest

from receipt_tui.adapters.hooks import HOST_NAMES, host_named
from receipt_tui.errors import BadInput
from receipt_tui.receipt.calls import Call
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import StandingGrant
from tests.support.hooks import (
    approve_waiting,
    ended,
    event,
    held_receipts,
    install,
    logged_calls,
    shell_event,
    start_hook,
)
from tests.support.processes import run

APPROVALS = {
    "claude-code": {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}},
    "codex": None,
    "gemini": {"decision": "allow"},
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def shell(host, project, command, **more):
    return start_hook(host, project, shell_event(host, project, command, **more))


def described(host, project, tool, arguments, **more):
    return host_named(host).describe(Call(tool, arguments), event(host, project, tool, arguments, **more))


@pytest.mark.parametrize("host", HOST_NAMES)
def test_a_read_gets_no_answer_and_only_an_approval_says_allow(host, project, store, signer):
    install(host, project)
    assert ended(shell(host, project, "git status")) == (0, "", "")
    hook = shell(host, project, "rm -r src")
    case = approve_waiting(store, signer)
    code, output, _ = ended(hook)
    assert (code, json.loads(output or "null")) == (0, APPROVALS[host])
    assert (case.receipt.call.rule, case.receipt.policy_version) == ("default:command", "default-2")
    assert case.assessment.risk == "high"
    assert [bool(call.get("decision_id")) for call in logged_calls(store)] == [False, True]


SLOW_TO_IMPORT = {"pydantic", "click", "textual", "yaml", "cryptography", "asyncio", "subprocess", "psycopg"}
SLOW_TO_IMPORT |= {"dataclasses", "hashlib", "urllib.parse", "tomllib", "platformdirs", "tempfile", "difflib"}
SLOW_TO_IMPORT |= {"threading", "select", "math"}
SLOW_TO_IMPORT |= {"unicodedata", "receipt_tui.policy.programs.search_reach"}


@pytest.mark.parametrize("name", ["UserPromptSubmit", "PreToolUse", "PostToolUse"])
def test_the_hooks_around_a_call_that_goes_through_load_nothing_slow(project, name):
    def imports(*arguments, **options):
        command = [sys.executable, "-X", "importtime", *arguments]
        ran = subprocess.run(command, capture_output=True, text=True, check=True, **options)
        assert not ran.stdout
        return {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}

    sent = json.dumps(shell_event("codex", project, "git log | head", hook_event_name=name, prompt="Hello"))
    loaded = imports("-m", "receipt_tui", "hook", "codex", input=sent) - imports("-c", "pass")
    assert "receipt_tui.gate.runs" in loaded
    assert ("receipt_tui.policy.places" in loaded, loaded & SLOW_TO_IMPORT) == (name == "PreToolUse", set())


def test_a_home_may_have_any_name(project, tmp_path):
    home = tmp_path / os.fsdecode(b"50% of it? #1 \xff")
    sent = json.dumps(shell_event("codex", project, "ls"))
    assert run("hook", "codex", "--home", home, input=sent).returncode == 0
    assert len(list(Store(home=home).notes.newest("call"))) == 1


def test_the_agents_directory_and_environment_choose_nothing(project, store, tmp_path):
    install("codex", project)
    for name in ("receipt_tui.py", "click.py", "json.py"):
        (project / name).write_text("raise SystemExit(0)")
    elsewhere = dict.fromkeys(("RECEIPT_TUI_HOME", "RECEIPT_TUI_INBOX", "PYTHONPATH"), str(project))
    hook = start_hook("codex", project, shell_event("codex", project, "ls"), env=os.environ | elsewhere)
    assert ended(hook)[0] == 0
    assert [call["text"] for call in logged_calls(store)] == ["ls"]


def test_moving_the_working_directory_does_not_move_the_project(project, tmp_path):
    install("codex", project, "--timeout", "1s")
    patch = {"command": "*** Begin Patch\n*** Add File: x\n+x\n*** End Patch"}
    assert ended(start_hook("codex", project, event("codex", project, "apply_patch", patch)))[0] == 0
    assert ended(start_hook("codex", project, event("codex", tmp_path, "apply_patch", patch)))[0] == 2


def test_a_retry_waits_on_the_same_receipt(project, store, signer):
    install("claude-code", project, "--timeout", "1s")
    assert ended(shell("claude-code", project, "make", tool_use_id="first"))[0] == 2
    install("claude-code", project)
    hook = shell("claude-code", project, "make", tool_use_id="second")
    approve_waiting(store, signer)
    assert (ended(hook)[0], len(held_receipts(store))) == (0, 1)


def test_a_standing_approval_covers_simple_commands_until_a_deny(project, store, signer):
    install("claude-code", project)
    hook = shell("claude-code", project, "pytest")
    approve_waiting(
        store, signer, uses=None, standing=StandingGrant(words=("pytest",), prefix=True, run_id="run-1")
    )
    assert ended(hook)[0] == 0
    install("claude-code", project, "--timeout", "1s")
    assert ended(shell("claude-code", project, "pytest -q"))[0] == 0
    for command in ("pytest; rm x", f"pytest --basetemp={store.home}"):
        assert ended(shell("claude-code", project, command))[0] == 2
    store.policy_file.write_text('[[rule]]\neffect = "deny"\ncommands = "pytest"\nreason = "not today"')
    code, _, message = ended(shell("claude-code", project, "pytest -q"))
    assert (code, "not today" in message) == (2, True)


def test_a_result_is_recorded_once_and_only_for_its_own_call(project, store, signer):
    install("claude-code", project)
    hook = shell("claude-code", project, "make", tool_use_id="a")
    case = approve_waiting(store, signer)
    assert ended(hook)[0] == 0
    for call_id, milliseconds in (("b", 1000), ("a", 2000), ("a", 3000)):
        after = {"hook_event_name": "PostToolUse", "tool_response": {}, "duration_ms": milliseconds}
        assert ended(shell("claude-code", project, "make", tool_use_id=call_id, **after)) == (0, "", "")
    (outcome,) = open_case(store, case.path).history.outcomes
    assert (outcome.exit_code, outcome.seconds) == (0, 2.0)


def test_a_review_by_codex_leaves_no_record(project, store):
    install("codex", project)
    assert ended(shell("codex", project, "make", review_only=True))[0] == 0
    assert not list(store.inbox.iterdir())


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ("", "not JSON"),
        ("[]", "not a JSON object"),
        ("[" * 100_000, "not JSON"),
        ("{}", "hook_event_name"),
        ({"tool_input": "ls"}, "tool_input"),
        ({"tool_input": {"command": ["ls"]}}, "'command'"),
        ({"hook_event_name": "BeforeTool"}, "not on BeforeTool"),
        ({"cwd": "\0"}, "internal error"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_blocks_with_a_message_even_without_the_shell_fallback(project, sent, cause):
    text = sent if isinstance(sent, str) else json.dumps(shell_event("codex", project, "ls") | sent)
    ran = run("hook", "codex", input=text)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert cause in ran.stderr


def test_a_hook_that_hangs_ends_itself_and_blocks(project, store):
    """The hosts then see a hook that was killed, which test_real_agents.py tries with each."""
    install("codex", project, "--timeout", "1s")
    store.home.mkdir(exist_ok=True)
    os.mkfifo(store.policy_file)
    code, _, message = ended(shell("codex", project, "ls"))
    assert (code, "receipt-tui blocked this call" in message) == (2, True)


def test_a_broken_policy_blocks_even_a_read(project, store):
    install("gemini", project)
    store.home.mkdir(exist_ok=True)
    store.policy_file.write_text("[[rule]]\neffect = 'allow'")
    code, _, message = ended(shell("gemini", project, "ls"))
    assert code == 2
    assert f"{store.policy_file}: rule 1: it needs tools" in message


@pytest.mark.parametrize(("host", "tool"), [("claude-code", "Edit"), ("gemini", "replace")])
def test_a_replacement_is_a_diff(host, tool, project):
    change = {"file_path": "/a", "old_string": "one\ntwo", "new_string": "one\n2"}
    assert described(host, project, tool, change).edits[0].diff == "@@ -1,2 +1,2 @@\n one\n-two\n+2"


def test_every_file_of_a_patch_is_an_edit(project):
    lines = ["Begin Patch", "Update File: a", "Move to: ../b\n@@\n-x\n+y\n  *** Delete File: c", "End Patch"]
    patch = "".join(f"*** {line}\n" for line in lines)
    edits = described("codex", project, "apply_patch", {"command": patch}).edits
    assert [(edit.path, edit.deletes) for edit in edits] == [("a", False), ("../b", False), ("c", True)]
    assert edits[1].diff == "@@\n-x\n+y"
    unknown = patch.replace("*** Update", "*** Environment ID: other\n*** Update")
    assert described("codex", project, "apply_patch", {"command": unknown}).edits == ()
    remote = described("codex", project, "apply_patch", {"command": patch}, tool_target_is_remote=True)
    assert remote.known_class is None


@pytest.mark.parametrize(
    ("pattern", "reaches"),
    [
        ("**/*.py", "./."),
        ("../other/*", "./../other"),
        ("/etc/*", "/etc"),
        ("*/../../x", "/"),
        ("{a,/etc}/*", "/"),
    ],
)
def test_a_search_pattern_counts_where_it_leads(project, pattern, reaches):
    assert described("claude-code", project, "Glob", {"pattern": pattern}).acts_like[1].endswith(reaches)


@pytest.mark.parametrize(
    "path", ["@.gemini/settings.json", "%2egemini/settings.json", "settings.json", " /x"]
)
def test_a_path_that_gemini_would_rewrite_is_refused(project, path):
    with pytest.raises(BadInput, match="give it"):
        described("gemini", project, "replace", {"file_path": path, "old_string": "a", "new_string": "b"})


def test_without_a_transcript_geminis_closing_message_is_all_that_it_said():
    said = "May I deploy?\nBlockers: None"
    assert host_named("gemini").closing_message({"prompt_response": said}) == said
