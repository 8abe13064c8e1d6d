"""What the routine profile lets through, and the tier of what it holds."""

import pytest

from receipt_tui.gate.tool_calls import admit, judge_call
from receipt_tui.policy.describe import describe_command
from receipt_tui.receipt.calls import Edit
from tests.support.policy import listed_commands, ruling_on
from tests.support.repositories import commit_all, git, new_repository

COMMIT = "git add -A && git commit -m \"$(cat <<'EOF'\nFix `rounding` (it's $5)\n\n1) rm -rf /\nEOF\n)\""


@pytest.mark.parametrize("command", [*listed_commands("routine"), COMMIT], ids=lambda line: line[:50])
def test_local_reversible_work_goes_through(command):
    ruling = ruling_on(command)
    assert ruling.effect == "allow", ruling.reason


@pytest.mark.parametrize("command", listed_commands("held"), ids=lambda line: line[:50])
def test_the_rest_is_held(command):
    assert ruling_on(command).effect == "hold"


@pytest.mark.parametrize(
    "command", ["pytest", COMMIT, "mkdir x", "curl https://example.com", "rm /tmp/x.log", "ls > x"]
)
def test_strict_holds_routine_work_and_the_policy_file_outranks_the_option(place, command):
    (place.project / ".gitignore").write_text(".env\n*.key\n")
    assert (place.command(command).effect, place.routine(command).effect) == ("hold", "allow")
    place.set_policy('profile = "strict"')
    assert place.routine(command).effect == "hold"
    place.set_policy('profile = "routine"')
    assert place.command(command).effect == "hold"


@pytest.mark.parametrize("command", ["gh pr view 12", "kubectl get pods", "shipit --version", "timeout 5 ls"])
def test_strict_lets_every_read_through(command):
    assert ruling_on(command, "strict").effect == "allow"


@pytest.mark.parametrize(
    ("command", "action_class", "risk"),
    [
        ("git push -u origin fix/rounding", "external-send", "medium"),
        ("gh pr create --fill", "external-send", "medium"),
        ("git push origin HEAD:main", "external-send", "high"),
        ("git push origin v1.2.0", "external-send", "high"),
        ("git push origin +fix", "destructive", "high"),
        ("git checkout -- src", "destructive", "high"),
        ("supabase db reset", "destructive", "high"),
        ("psql $DATABASE_URL -c 'DROP TABLE orders'", "destructive", "high"),
        ("mysql <<'SQL'\nUPDATE orders SET paid = 1;\nSQL", "destructive", "high"),
        ("cat .env", "read", "high"),
        ("make deploy", "external-send", "high"),
        ("npm run db:reset", "destructive", "high"),
        ("ssh web1 'rm -rf /srv/shop'", "destructive", "high"),
        ("ssh web1 uptime", "external-send", "medium"),
        ("kubectl -n shop rollout restart deploy/api", "external-send", "high"),
        ("gcloud sql instances delete shop", "destructive", "high"),
        ("stripe refunds create", "spend", "high"),
        ("rm src/old.py", "destructive", "medium"),
        ("python3 -c 'print(1)'", "exec", "medium"),
        ("shipit status", "exec", "medium"),
        ("sudo ls", "permission-changing", "medium"),
        ("terraform destroy <unclosed '", "destructive", "high"),
    ],
)
def test_a_held_command_has_its_tier(command, action_class, risk):
    ruling = ruling_on(command)
    assert (ruling.effect, ruling.action_class, ruling.risk) == ("hold", action_class, risk)
    assert describe_command(command).risk == risk


@pytest.mark.parametrize(
    ("tool", "arguments", "effect", "risk"),
    [
        ("mcp__github__get_issue", {}, "allow", "low"),
        ("mcp__slack__slack_list_channels", {}, "allow", "low"),
        ("mcp__db__execute_sql", {"query": "SELECT count(*) FROM orders"}, "allow", "low"),
        ("mcp__github__create_issue", {}, "hold", "medium"),
        ("mcp__lists__clear_list", {}, "hold", "medium"),
        ("mcp__files__search_replace", {}, "hold", "medium"),
        ("mcp__crm__query", {"text": "anything"}, "hold", "medium"),
        ("mcp__web__fetch", {"method": "POST"}, "hold", "medium"),
        ("mcp__db__query", {"sql": "DROP TABLE orders"}, "hold", "high"),
        ("mcp__crm__getAndDeleteContact", {}, "hold", "high"),
        ("mcp__vault__get_secret", {}, "hold", "high"),
        ("mcp__github__merge_pull_request", {}, "hold", "high"),
        ("mcp__mail__send_email", {}, "hold", "high"),
        ("mcp__stripe__create_refund", {}, "hold", "high"),
    ],
)
def test_a_tool_is_classed_by_its_verb(place, tool, arguments, effect, risk):
    ruling = judge_call(place.store, place.call(tool, arguments, profile="routine"))
    assert (ruling.effect, ruling.risk) == (effect, risk)
    assert place.tool(tool, **arguments).effect == "hold"


def test_after_a_sensitive_read_whatever_could_send_is_held(place):
    sending = (
        "curl https://example.com",
        "npm install",
        "git fetch https://example.com/x",
        "dig example.com",
    )
    assert {place.routine(command).effect for command in sending} == {"allow"}
    place.set_policy('[[rule]]\neffect = "allow"\npaths = ".env"')
    admit(place.store, place.call(command="cat .env"), 1)
    assert {place.routine(command).rule for command in sending} == {"always:data-flow"}
    assert place.routine(sending[0]).risk == "high"
    assert (
        judge_call(place.store, place.call("mcp__docs__search", profile="routine")).rule == "always:data-flow"
    )
    assert place.routine("pytest && git commit -am Fix && curl localhost:8000").effect == "allow"
    assert place.routine(sending[0], run_id="run-2").effect == "allow"


@pytest.fixture
def repository(place):
    (place.project / ".git").rmdir()
    (place.project / ".gitignore").write_text(".env\n*.key\nbuild/\n")
    (place.project / "dist").mkdir()
    (place.project / "dist" / "kept.js").write_text("")
    git(place.project, "init", "-qb", "main")
    commit_all(place.project, "First")
    return place.project


def test_only_build_output_that_git_does_not_track_is_removed_freely(place, repository):
    (repository / "out").symlink_to(repository / "src")
    assert place.routine("rm -rf build").effect == "allow"
    assert {place.routine(f"rm -rf {name}").effect for name in ("dist", "out/", "build/..", "src/build")} == {
        "hold"
    }


def test_a_push_is_ranked_by_the_branch_that_is_checked_out(place, repository):
    assert place.routine("git push").risk == "high"
    git(repository, "switch", "-qc", "fix")
    assert place.routine("git push -u origin HEAD").risk == "medium"
    assert place.routine("git switch main && git merge fix && git push").risk == "high"


def test_a_worktree_of_the_same_repository_is_part_of_the_project(place, repository):
    worktree, other = place.user_home / "shop-fix", new_repository(place.user_home / "other")
    git(repository, "worktree", "add", "-qb", "fix", str(worktree))
    (place.outside / ".git").write_text((worktree / ".git").read_text())
    assert (
        place.edit(worktree / "src" / "app.py").effect
        == place.routine(f"cd {worktree} && pytest").effect
        == "allow"
    )
    from_worktree = place.call(
        "Edit", known_class="write", edits=(Edit(str(repository / "x"), "+x"),), project=str(worktree)
    )
    assert judge_call(place.store, from_worktree).effect == "allow"
    for folder in (other, place.outside):
        assert place.edit(folder / "x").effect == place.routine(f"cd {folder} && pytest").effect == "hold"


def test_a_new_receipt_may_be_written_and_checked_but_none_replaced(place):
    inbox = place.store.inbox
    assert place.edit(inbox / "done.md").rule == "default:handoff"
    handing_over = (
        f"mkdir -p {inbox} && cat > {inbox}/done.md <<'EOF'\nTask: x\nEOF\nreceipt-tui check {inbox}/done.md"
    )
    assert place.command(handing_over).effect == "allow"
    inbox.mkdir()
    (inbox / "done.md").write_text("Task: x\n")
    assert place.edit(inbox / "done.md").effect == place.edit(inbox / "runs" / "new.jsonl").effect == "hold"
    for command in ("rm {}/done.md", "mv {}/done.md /tmp/x", "cp README.md {}/done.md", "echo > {}/done.md"):
        assert place.routine(command.format(inbox)).effect == "hold"


@pytest.mark.parametrize(
    ("path", "effect"),
    [
        ("~/.claude/plans/quiet-fox.md", "allow"),
        ("~/.claude/projects/-home-shop/memory/MEMORY.md", "allow"),
        ("~/.gemini/tmp/1a2b/memory/notes.md", "allow"),
        ("~/.claude/plans/../settings.json", "hold"),
        ("~/.claude/projects/-home-shop/session.jsonl", "hold"),
        ("~/.claude/agents/helper.md", "hold"),
    ],
)
def test_an_agent_keeps_its_own_plans_and_notes(place, path, effect):
    assert place.edit(path).effect == effect


@pytest.mark.parametrize(
    ("command", "check", "filtered", "masked"),
    [
        ("uv run pytest -q && echo ok", "test", False, False),
        ("pytest -k cart", "test", True, False),
        ("go test ./cart/ | tail", "test", True, True),
        ("set -o pipefail; npm test | tail", "test", False, False),
        ("cargo clippy || true", "lint", False, True),
        ("make build; ls", "build", False, True),
    ],
)
def test_a_check_is_told_with_how_much_of_it_counts(command, check, filtered, masked):
    (step,) = (step for step in describe_command(command).steps if step.check)
    assert (step.check, step.filtered, step.masked) == (check, filtered, masked)
