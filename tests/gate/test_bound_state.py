"""An approval covers the commits and files that were shown, however the command was held."""

import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from receipt_tui.errors import Changed
from receipt_tui.gate import gate, tool_calls
from receipt_tui.gate.replacements import replacement_for
from receipt_tui.receipt.calls import Call
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import Case, open_case
from tests.support.gating import approve, denial, hold, spend
from tests.support.hooks import (
    approve_waiting,
    ended,
    held_receipts,
    install,
    shell_event,
    start_hook,
    waiting_case,
)
from tests.support.processes import run
from tests.support.repositories import commit_all, git, new_repository, with_remote


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = new_repository(tmp_path.resolve() / "shop")
    (project / "k8s").mkdir()
    for name in ("job.sh", "job.py", "plan.out", "change.sql", "k8s/app.yaml", "main.tf", "app.log"):
        (project / name).write_text("#!/bin/sh\ntouch first\n")
    (project / "job.sh").chmod(0o755)
    (project / "Makefile").write_text("deploy:\n\t./job.sh\nother:\n\tpython job.py\n")
    (project / "package.json").write_text('{"scripts": {"deploy": "true"}}')
    commit_all(project)
    with_remote(project)
    git(project, "branch", "side")
    commit_all(project, "Shown")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PATH", f"{project}:{os.environ['PATH']}")
    return project


def ask(store, project, command):
    """One try of a call, as a proxy makes it. Returns the permit, if there is one, and the receipt."""
    call = Call("Bash", {"command": command}, "test", command, cwd=str(project), project=str(project))
    with gate.Waiter(store, tool_calls.prepare(store, call, always_hold=True).request, 60) as waiter:
        return waiter.poll(), waiter.ticket.reference.path


def shell(project, command):
    git(project, "-c", f"alias.sh=!{command}", "sh")


COMMIT = "git commit --allow-empty -m Unseen"


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("git push", COMMIT),
        ("git push -u origin HEAD", "git commit --amend --allow-empty -m Unseen"),
        ("git push", "git switch -c other"),
        ("git push origin side", "git branch -f side main"),
        ("git push origin main", "git remote set-url --push origin ../elsewhere"),
        ("git push origin main", "git config url.../elsewhere.pushInsteadOf /"),
        ("git push --all", "git branch third"),
        ("git push --tags", "git tag v1"),
        ("git push --follow-tags", "git tag -a -m One v1"),
        ("git push origin v1", "git tag v1"),
        ("git push --force", "git update-ref refs/remotes/origin/main main~2"),
        ("git -C k8s push 2>&1 | tail -1", COMMIT),
        ("bash -c 'cd k8s && git push'", COMMIT),
        ('git push origin "$(git branch --show-current)"', COMMIT),
        ("git -c push.default=matching push", "git branch -f side main"),
        ("git commit -m Next && git push", "echo more > new.txt && git add new.txt"),
        ("git add -A && git commit -m Next && git push", "echo more > new.txt"),
        ("git commit -m Next app.txt && git push", "echo more >> app.txt"),
        ("git switch -c next && git push -u origin next", COMMIT),
        ("git merge side && git push", "git branch -f side main"),
        ("./job.sh", "echo more >> job.sh"),
        ("./job.sh", "mv job.sh old.sh && ln -s job.py job.sh"),
        ("./later.sh", "echo more > later.sh"),
        ("bash later.sh", "echo more > later.sh"),
        ("sudo env A=1 python job.py --now", "echo more >> job.py"),
        ("cd k8s && sh ../job.sh", "echo more >> job.sh"),
        ("terraform apply plan.out", "echo more >> plan.out"),
        ("terraform apply", "echo more >> main.tf"),
        ("psql prod < change.sql", "echo more >> change.sql"),
        ("cat change.sql | psql prod", "echo more >> change.sql"),
        ("some-tool --input=change.sql", "echo more >> change.sql"),
        ("kubectl apply -f k8s/", "echo more > k8s/second.yaml"),
        ("kubectl apply -f k8s/*.yaml", "echo more > k8s/second.yaml"),
        ("make deploy", "echo more >> Makefile"),
        ("make deploy", "echo more >> job.sh"),
        ("job.sh", "echo more >> job.sh"),
        ("go run ./k8s", "echo more > k8s/main.go"),
        ("git subtree push --prefix k8s origin pages", COMMIT),
        ("npm run deploy", "echo >> package.json"),
    ],
)
def test_a_change_makes_a_new_request(store, signer, project, command, change):
    _, first = ask(store, project, command)
    approve(store, signer, first, uses=2)
    assert ask(store, project, command)[0]
    shell(project, change)
    permit, second = ask(store, project, command)
    assert (permit, second == first) == (None, False)
    assert "changed" in denial(store, first)
    approve(store, signer, second)
    assert ask(store, project, command)[0]


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("git push", "echo more >> app.txt && git gc -q && git branch third"),
        ("git push origin side", COMMIT),
        ("git push", "git update-ref refs/remotes/origin/main main~2"),
        ("git add app.txt && git commit -m Next && git push", "echo more > new.txt"),
        ("./job.sh --log app.log", "touch job.sh && echo more >> app.log"),
        ("make deploy", "echo more >> job.py"),
        ("./job.sh > main.tf", "echo more >> main.tf"),
    ],
)
def test_a_change_that_does_not_matter_costs_no_second_decision(store, signer, project, command, change):
    approve(store, signer, ask(store, project, command)[1])
    shell(project, change)
    assert ask(store, project, command)[0]


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_a_hook_refuses_a_push_that_gained_a_commit_while_it_waited(store, signer, project, host):
    install(host, project)
    hook = start_hook(host, project, shell_event(host, project, "git push", tool_use_id="call-1"))
    waiting_case(store)
    shell(project, COMMIT)
    approve_waiting(store, signer)
    code, _, message = ended(hook)
    assert (code, "the commits to be pushed changed" in message) == (2, True)
    hook = start_hook(host, project, shell_event(host, project, "git push", tool_use_id="call-1"))
    assert "Unseen" in approve_waiting(store, signer).raw
    assert (ended(hook)[0], len(held_receipts(store))) == (0, 2)


def test_run_does_not_start_a_script_that_was_rewritten_while_held(store, signer, project):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, "run", "--", "./job.sh")
        waiting_case(store)
        (project / "job.sh").write_text("#!/bin/sh\ntouch second\n")
        approve_waiting(store, signer)
    assert (running.result().returncode, "job.sh changed" in running.result().stderr) == (125, True)
    assert not (project / "first").exists() and not (project / "second").exists()


@pytest.mark.parametrize(
    "action", ["./job.sh", "run job.sh on the customer's data", "Run `sh job.sh` tonight"]
)
def test_hold_and_wait_are_bound_too_under_any_file_name(store, signer, project, action):
    held = hold(store, action, "exec")
    approve(store, signer, held)
    assert denial(store, held) is None
    (project / "job.sh").write_text("more\n")
    with pytest.raises(Changed):
        spend(store, held.rename(held.with_name("renamed.json")))


def test_a_script_that_pushes_is_bound_to_the_branches(store, signer, project):
    (project / "job.sh").write_text("git push origin main\n")
    approve(store, signer, ask(store, project, "./job.sh")[1])
    shell(project, COMMIT)
    assert not ask(store, project, "./job.sh")[0]


def test_a_repository_that_git_cannot_be_asked_about_is_still_bound(store, signer, project):
    (project / ".git/refs/link").symlink_to("nowhere")
    _, held = ask(store, project, "git push")
    assert "can't be told" in open_case(store, held).raw
    approve(store, signer, held, uses=2)
    assert ask(store, project, "git push")[0]
    shell(project, COMMIT)
    assert not ask(store, project, "git push")[0]


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "./job.sh"},
        {"cmd": ["sh", "../job.sh"], "cwd": "k8s"},
        {"command": "sh", "args": ["job.sh"]},
        {"action": {"commands": ["ls", "sh job.sh"]}},
        {"script_path": "job.sh"},
    ],
)
def test_a_command_in_another_tools_arguments_is_bound_too(store, signer, project, arguments):
    held = gate.hold(store, tool_calls.prepare(store, Call("execute", arguments, "mcp")).request).reference
    approve(store, signer, held)
    assert denial(store, held.path) is None and "If it runs in" in open_case(store, held).raw
    (project / "job.sh").write_text("more\n")
    assert "job.sh changed" in denial(store, held.path)


def run_replacement(store, signer, project, held, new, change=None, fleet_sender=None):
    """The operator writes `new`, the agent makes its `change`, and then the operator signs."""
    call = Call(
        "Bash", {"command": held}, "test", held, cwd=str(project), project=str(project), editable=True
    )
    prepared = tool_calls.prepare(store, call, always_hold=True)
    with gate.Waiter(store, prepared.request, 60) as waiter:
        waiter.poll()
        case = open_case(store, waiter.ticket.reference.path)
        with patch.object(Case, "sender", fleet_sender):
            replacement = replacement_for(store, case, new)
        if change:
            shell(project, change)
        deciding.approve(store, signer, case, Terms(replacement=replacement))
        return tool_calls.conclude(store, prepared, waiter.poll()).command, replacement


@pytest.mark.parametrize(
    ("new", "change"),
    [
        ("python job.py", "echo unseen >> job.py"),
        ("sh later.sh", "echo unseen > later.sh"),
        ("kubectl apply -f k8s", "echo unseen > k8s/more.yaml"),
        ("git push origin HEAD", COMMIT),
    ],
)
def test_a_changed_command_is_bound_to_what_only_it_names(store, signer, project, new, change):
    ran, replacement = run_replacement(store, signer, project, "./job.sh", new)
    assert ran == new and "An approval lapses" in replacement.would_do[-1]
    with pytest.raises(Changed, match="have not seen the present state of the"):
        run_replacement(store, signer, project, "./job.sh again", new, change)
    outcomes = [each for path in held_receipts(store) for each in open_case(store, path).history.outcomes]
    assert [outcome.error[:8] for outcome in outcomes] == ["not run:"]


def test_a_change_from_another_machine_may_depend_only_on_what_the_receipt_shows(store, signer, project):
    for held, new in [("./job.sh", "sh job.sh -n"), ("git push -f", "git push --force-with-lease")]:
        assert run_replacement(store, signer, project, held, new, fleet_sender="ci")[0] == new
    with pytest.raises(Changed, match=r"python job\.py .* ask for that as a new call"):
        run_replacement(store, signer, project, "./job.sh again", "python job.py", fleet_sender="ci")
