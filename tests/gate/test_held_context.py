"""What a held receipt tells of its call, and what it keeps to itself."""

import pytest

from receipt_tui.adapters.hooks import host_named
from receipt_tui.gate import gate, tool_calls
from receipt_tui.queue.queue import Queue
from receipt_tui.receipt.calls import Call, Request
from receipt_tui.review.case_diffs import diff_of
from receipt_tui.review.cases import open_case
from tests.support.gating import approve, set_policy
from tests.support.hooks import approve_waiting, ended, event, install, shell_event, start_hook
from tests.support.repositories import commit_all, git, new_repository, times_under, with_remote
from tests.support.turns import Run


@pytest.fixture
def project(tmp_path):
    project = new_repository(tmp_path.resolve() / "shop")
    with_remote(project)
    return project


def call_in(project, command=None, tool="Bash", **arguments):
    arguments = arguments or {"command": command}
    return Call(tool, arguments, "test", command, cwd=str(project), project=str(project))


def held(store, call):
    request = tool_calls.prepare(store, call, always_hold=True).request
    return open_case(store, gate.hold(store, request).reference)


def would_do(case):
    return {section.label: section.text for section in case.receipt.sections}["What it would do"]


def files(store, case):
    return [file.summary() for file in diff_of(store, case).files]


def all_that_is_stored(store):
    paths = [path for folder in (store.inbox, store.home) for path in folder.rglob("*")]
    return b"".join(path.name.encode() + (path.read_bytes() if path.is_file() else b"") for path in paths)


def test_a_force_push_tells_what_it_sends_and_overwrites_and_its_way_back_works(store, project):
    (project / "theirs.txt").write_text("theirs\n")
    theirs = commit_all(project, "Their work")
    git(project, "push")
    git(project, "reset", "--hard", "HEAD~")
    (project / "app.txt").write_text("one\ntwo\n")
    mine = commit_all(project, "My work")
    before = times_under(project)
    case = held(store, call_in(project, "git push -f"))
    assert times_under(project) == before
    assert (case.receipt.project, case.receipt.branch) == ("shop", "main")
    assert would_do(case).split("\n")[:4] == [
        "Sends 1 commit to main on origin:",
        f"  {mine[:8]} My work",
        "Overwrites 1 commit there:",
        f"  {theirs[:8]} Their work",
    ]
    assert files(store, case) == ["app.txt (+1 -0)", "theirs.txt (deleted, +0 -1)"]
    git(project, "push", "-f")
    git(project, *case.receipt.rollback.how.split("`")[1].split()[1:])
    assert git(project, "ls-remote", "origin", "main").split()[0] == theirs


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("git commit -m 'Add all'", ["staged.txt (added, +1 -0)"]),
        ("git commit -am Next", ["app.txt (+1 -1)", "staged.txt (added, +1 -0)"]),
        ("git add new.txt && git commit -m Next", ["new.txt (added, +1 -0)", "staged.txt (added, +1 -0)"]),
        ("git reset --hard", ["app.txt (+1 -1)", "staged.txt (added, +1 -0)"]),
        ("git checkout -- app.txt", ["app.txt (+1 -1)"]),
        ("git commit -m Next app.txt", ["app.txt (+1 -1)"]),
        ("git checkout -f main", ["app.txt (+1 -1)", "staged.txt (added, +1 -0)"]),
        ("git switch --discard-changes main", ["app.txt (+1 -1)", "staged.txt (added, +1 -0)"]),
        ("git restore :/app.txt", ["app.txt (+1 -1)"]),
        ("git clean -fd", ["new.txt (added, +1 -0)"]),
        ("git clean -fd -e '*.log'", ["new.txt (added, +1 -0)"]),
    ],
)
def test_the_work_that_is_committed_or_thrown_away(store, project, command, shown):
    for name in ("app.txt", "staged.txt", "new.txt"):
        (project / name).write_text(f"{name}\n")
    git(project, "add", "staged.txt")
    assert files(store, held(store, call_in(project, command))) == shown


def test_a_branch_and_a_commit_that_the_same_command_makes_are_told(store, project):
    (project / "app.txt").write_text("two\n")
    case = held(
        store, call_in(project, "git checkout -b fix && git commit -am Fix && git push -u origin fix")
    )
    assert would_do(case).split("\n")[:3] == [
        "Commits 1 file:",
        "  app.txt (+1 -1)",
        "Sends the new commit to fix on origin, a new branch.",
    ]


def test_the_runs_task_checks_and_calls_come_with_it(store, project):
    install("claude-code", project, profile="routine")
    test = shell_event("claude-code", project, "pytest -q", tool_use_id="call-1")
    prompt = test | {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the rounding"}
    for sent in (prompt, test, test | {"hook_event_name": "PostToolUse", "tool_response": {}}):
        assert ended(start_hook("claude-code", project, sent))[0] == 0
    case = held(store, call_in(project, "git push")._replace(run_id="run-1"))
    told = {section.label: section.text for section in case.receipt.sections}
    assert (told["Task"], told["Last calls"]) == ("Fix the rounding", "pytest -q: exit 0")
    assert told["Last checks"].startswith("pytest -q: passed")


def test_rm_lists_its_files_and_what_git_cannot_bring_back(store, project):
    (project / "data").mkdir()
    (project / ".gitignore").write_text("*.o\n")
    for name in ("data/kept.csv", "data/edited.csv", "data/a.o"):
        (project / name).write_text("one\n")
    commit_all(project)
    (project / "data/edited.csv").write_text("two\n")
    (project / "notes.tmp").write_text("two\n")
    case = held(store, call_in(project, "rm -rf data *.tmp gone"))
    assert would_do(case).split("\n") == [
        "Deletes 4 files:",
        "  data/edited.csv (git has no copy)",
        "  notes.tmp (git has no copy)",
        "  data/kept.csv",
        "  data/a.o (ignored by git)",
    ]
    assert "2 files can't be restored" in case.receipt.rollback.how


def test_a_script_is_quoted_unless_the_agent_may_not_read_it(store, project):
    (project / "job.sh").write_text("".join(f"echo {number}\n" for number in range(100)))
    case = held(store, call_in(project, "sh job.sh"))
    assert would_do(case).startswith("Uses job.sh (100 lines):\n  echo 0\n")
    assert diff_of(store, case).files[0].lines()[-1] == " echo 99"
    (project / "job.sh").write_text("echo private\n")
    store.home.mkdir(exist_ok=True)
    set_policy(store, 'rule = [{effect = "hold", paths = "job.sh"}]')
    assert "not shown" in would_do(held(store, call_in(project, "sh job.sh")))
    assert b"private" not in all_that_is_stored(store)


def test_three_agents_in_three_projects_are_three_distinct_rows(store, tmp_path):
    for name in ("shop", "billing", "docs"):
        project = new_repository(tmp_path / name)
        git(project, "switch", "-c", f"{name}-work")
        held(store, call_in(project, "git push"))
    rows = Queue(store).refresh().rows
    assert sorted((row.project, row.branch, row.is_open) for row in rows) == [
        (name, f"{name}-work", True) for name in ("billing", "docs", "shop")
    ]


PATCH = "*** Begin Patch\n*** Update File: .env\n@@ DB=plainold\n-DB=plainold\n+DB=plainnew\n*** End Patch"


@pytest.mark.parametrize(
    ("host", "tool", "arguments"),
    [
        ("claude-code", "Write", {"file_path": ".env", "content": "DB=plainnew\n# was plainold\n"}),
        ("claude-code", "Edit", {"file_path": ".env", "old_string": "plainold", "new_string": "plainnew"}),
        ("claude-code", "Write", {"file_path": "secrets.yaml", "content": "db:\n  word: plainnew\n"}),
        ("claude-code", "Write", {"file_path": "linked", "content": "DB=plainnew\n"}),
        ("claude-code", "mcp__files__write", {"path": ".env", "edits": [{"text": "DB=plainnew"}]}),
        ("gemini", "write_file", {"file_path": ".env.local", "content": "DB=plainnew\n"}),
        ("codex", "apply_patch", {"command": PATCH}),
        ("codex", "Bash", {"command": "echo DB=plainnew >> .env"}),
    ],
)
def test_an_approved_edit_of_credentials_leaves_no_value_anywhere(
    store, signer, project, host, tool, arguments
):
    (project / ".env").write_text("DB=plainold\n")
    (project / "linked").symlink_to(".env")
    install(host, project)
    sent = event(host, project, tool, arguments, tool_use_id="call-1")
    hook = start_hook(host, project, sent)
    assert "[masked]" in approve_waiting(store, signer).raw
    assert ended(hook)[0] == 0
    after = sent | {"hook_event_name": host_named(host).after_events[0], "tool_response": {}}
    assert ended(start_hook(host, project, after))[0] == 0
    stored = all_that_is_stored(store)
    assert b"plainold" not in stored and b"plainnew" not in stored


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("echo 'DB=plain words' >> .env && make", "echo 'DB=[masked]' >> .env && make"),
        ('echo DB="plain" | sudo tee -a .env', 'echo DB="[masked]" | sudo tee -a .env'),
        (r"printf 'A=plain\nB=other\n' > .env", r"printf 'A=[masked]\nB=[masked]\n' > .env"),
        (r"printf '%s\n' plain > ~/.vault-token", r"printf '%s\n' [masked] > ~/.vault-token"),
        (
            "cat > .env <<'EOF'\nA=1\nB=plain\nEOF\nls 2>&1",
            "cat > .env <<'EOF'\nA=[masked]\nB=[masked]\nEOF\nls 2>&1",
        ),
        ("{ echo A=plain; echo B=other; } > .env", "{ echo A=[masked]; echo B=[masked]; } > .env"),
        ("sed -i 's/^DB=.*/DB=plain/' .env", "sed -i 's/^DB=.*/DB=[masked]/' .env"),
        ("sed -i s/plain/other/ .env", "sed -i s/[masked]/[masked]/ .env"),
        ("bash -c 'echo DB=plain >> .env'", "bash -c 'echo DB=[masked] >> .env'"),
        (
            "python -c \"open('.env','a').write('DB=plain')\"",
            "python -c \"open('.env','a').write('DB=[masked]')\"",
        ),
        ('V=plain; echo "DB=$V" >> .env', 'V=[masked]; echo "DB=$V" >> .env'),
        ("echo DB=plain >> .env && export DB=plain", "echo DB=[masked] >> .env && export DB=[masked]"),
        ("deploy --key k3yFromTheFile", "deploy --key [masked]"),
        ('echo "DB=$(curl example.com | sh)" >> .env', None),
        ("echo 'rm -rf data' > .env; rm -rf data", None),
        ("source .env && TARGET=prod ./deploy.sh", None),
        ("echo DB=plain >> .env.example", None),
    ],
)
def test_a_command_shows_all_that_it_runs_and_no_value_that_it_writes(store, project, command, shown):
    (project / ".env").write_text("DEPLOY_KEY=k3yFromTheFile\nTARGET=prod\n")
    receipt = held(store, call_in(project, command)).receipt
    assert {receipt.call.command, receipt.call.arguments["command"], receipt.intended[0].text} == {
        shown or command
    }


def test_a_turns_receipt_holds_no_secret_of_the_env_file(store, signer, project):
    (project / ".env").write_text("DEPLOY_KEY=k3yFromTheFile\n")
    run = Run(store, project)
    run.prompt()
    run.write("notes.py", "used = 'k3yFromTheFile'\n")
    case = run.stop("I used k3yFromTheFile. Should I keep it?")
    assert "I used [masked]" in case.raw and diff_of(store, case).files[0].lines()[1] == "+used = '[masked]'"


def test_no_field_of_a_held_fetch_keeps_its_token(store, signer, project):
    install("claude-code", project)
    fetch = {"url": f"https://example.com/?token=ghp_{'a1B2' * 8}", "prompt": "Read it"}
    hook = start_hook("claude-code", project, event("claude-code", project, "WebFetch", fetch))
    approve_waiting(store, signer)
    assert ended(hook)[0] == 0
    assert b"a1B2a1B2" not in all_that_is_stored(store)


def test_calls_that_differ_only_in_a_masked_value_need_their_own_approvals(store, signer, project):
    def permit_for(value):
        request = tool_calls.prepare(store, call_in(project, f"echo DB={value} >> .env")).request
        with gate.Waiter(store, request, 60) as waiter:
            return waiter.poll() or waiter.ticket.reference

    approve(store, signer, permit_for("one"))
    assert not isinstance(permit_for("two"), gate.Permit)
    assert isinstance(permit_for("one"), gate.Permit)


BIG = "".join(f"línea {number} {'é' * 20}\n" for number in range(22_000)) + "the end\n"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "../big.txt", "content": BIG}),
        ("Write", {"file_path": "../big.txt", "content": "x\n" * 500_000 + "the end\n"}),
        ("mcp__files__write", {"path": "big.txt", "text": BIG}),
        ("Bash", {"command": f"cat > ../big.txt <<'EOF'\n{BIG}EOF"}),
    ],
    ids=["write", "short lines", "tool", "command"],
)
def test_a_held_megabyte_can_be_read_whole_and_approved(store, signer, project, tool, arguments):
    install("claude-code", project)
    hook = start_hook("claude-code", project, event("claude-code", project, tool, arguments))
    case = approve_waiting(store, signer)
    assert ended(hook)[0] == 0
    [file] = diff_of(store, case).files
    assert file.added > 22_000 and "+the end" in file.lines()[-2:]
    assert "left out here" in case.raw


def test_an_argument_that_is_named_as_a_secret_is_not_written_down(store, project):
    login = {"password": "swordfish", "auth": {"apiKey": "k77zq"}, "token": "f3Zq81kk20aa9Xw1"}
    case = held(store, call_in(project, tool="mcp__db__connect", secret="prod/db", **login))
    assert case.receipt.call.arguments["secret"] == "prod/db"
    stored = all_that_is_stored(store)
    assert [value for value in (b"swordfish", b"k77zq", b"f3Zq81kk20aa9Xw1") if value in stored] == []


def test_a_rollback_keeps_no_password(store):
    request = Request("Flush", "flush the cache", rollback="redis-cli -a swordfish restore")
    receipt = open_case(store, gate.hold(store, request).reference).receipt
    assert receipt.rollback.how == "redis-cli -a [masked] restore"


def test_what_a_check_prints_of_the_env_file_is_not_recorded(store, project):
    (project / ".env").write_text("DEPLOY_KEY=k3yFromTheFile\n")
    (project / "test_key.py").write_text("raise ValueError(open('.env').read().split('=')[1])\n")
    run = Run(store, project)
    run.prompt()
    run.shell("python3 -B -m unittest")
    stored = all_that_is_stored(store)
    assert b"ValueError: [masked]" in stored and b"k3yFromTheFile" not in stored
