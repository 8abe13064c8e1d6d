"""A search that would read credentials is refused with the exclusion to add. Any other goes through."""

import re
import shutil
import subprocess

import pytest

from receipt_tui.adapters.hooks import host_named
from receipt_tui.gate.tool_calls import judge_call
from receipt_tui.policy import credential_files
from receipt_tui.policy.programs import search_reach
from tests.support.policy import ruling_on
from tests.support.repositories import git

SECRET = "KEY=s3cr3t-value"


@pytest.fixture
def place(place):
    for name in (".env", "tls.key", "deploy/secrets.sh", "node_modules/x/test.key"):
        (place.project / name).parent.mkdir(parents=True, exist_ok=True)
        (place.project / name).write_text(f"{SECRET}\n")
    (place.project / ".gitignore").write_text(".env\n*.key\n/deploy/secrets.*\n")
    (place.project / ".npmrc").write_text("save-exact=true\n")
    (place.project / "src" / "secrets.py").write_text("KEY = read()\n")
    (place.project / ".git").rmdir()
    git(place.project, "init", "-q")
    return place


@pytest.mark.parametrize(
    "command",
    [
        "grep -r KEY .",
        "grep -Rn KEY",
        "grep --rec KEY deploy",
        "grep -r KEY --include='*.sh' .",
        "grep -r KEY . --exclude='*.md' --include='*.py'",
        "cd deploy && egrep -ri key ..",
        "rg --hidden -g '.env*' KEY",
        "rg -uu KEY",
        "rg --no-ignore KEY < /dev/null",
        "rg -g '*.{sh,py}' KEY",
        "find . -type f | xargs grep KEY",
        "diff -r . ../empty",
        "tar cf - . | strings",
        "zip -r /tmp/all.zip .",
    ],
)
def test_it_is_refused_and_costs_no_human(place, command):
    ruling = place.routine(command)
    assert (ruling.effect, ruling.rule) == ("deny", "default:credentials-search")
    assert "s3cr3t" not in ruling.reason


@pytest.mark.parametrize(
    "command",
    [
        "grep -r KEY src",
        "grep -rn KEY --include='*.py' .",
        "rg KEY",
        "rg --hidden KEY .",
        "rg -uu -t py KEY",
        "rg --files -uu",
        "git grep KEY",
        "git diff -- . ':!.env'",
        "git log | grep KEY",
        "find . -name '*.py' | xargs grep KEY",
        "cat src/secrets.py",
    ],
)
def test_an_ordinary_search_goes_through(place, command):
    assert place.command(command).effect == "allow"


@pytest.mark.parametrize(
    "command", ["grep -r KEY . --exclude-dir=node_modules", "rg -uu -g '!node_modules' KEY"]
)
def test_with_the_exclusion_added_it_goes_through_and_finds_no_secret(place, command):
    amended = f"{command} {re.search('add (.*) to leave', place.command(command).reason)[1]}"
    assert place.command(amended).effect == "allow"
    if shutil.which(command.split()[0]):
        before, after = (
            subprocess.run(
                ["sh", "-c", each],
                cwd=place.project,
                capture_output=True,
                text=True,
                stdin=subprocess.DEVNULL,
            ).stdout
            for each in (command, amended)
        )
        assert (SECRET in before, SECRET in after, "read()" in after) == (True, False, True)


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "effect"),
    [
        ("claude-code", "Grep", {"pattern": "KEY"}, "allow"),
        ("claude-code", "Grep", {"pattern": "KEY", "glob": "*.py,!.env"}, "allow"),
        ("claude-code", "Grep", {"pattern": "KEY", "glob": ".env*"}, "deny"),
        ("claude-code", "Grep", {"pattern": "KEY", "glob": "**/*.{sh,md}"}, "deny"),
        ("claude-code", "Grep", {"pattern": "KEY", "path": ".env"}, "hold"),
        ("claude-code", "Glob", {"pattern": "**/.env*"}, "allow"),
        ("gemini", "grep_search", {"pattern": "KEY"}, "allow"),
        ("gemini", "grep_search", {"pattern": "KEY", "no_ignore": True}, "deny"),
        ("gemini", "read_many_files", {"include": ["src/**"]}, "allow"),
        ("gemini", "read_many_files", {"include": ["deploy"]}, "deny"),
    ],
)
def test_the_hosts_own_search_tools_are_judged_alike(place, host, tool, arguments, effect):
    event = {"hook_event_name": "BeforeTool", "cwd": str(place.project)}
    assert (
        judge_call(place.store, host_named(host).describe(place.call(tool, arguments), event)).effect
        == effect
    )


def test_a_file_that_git_does_not_ignore_is_found_by_a_plain_search(place):
    (place.project / ".gitignore").write_text("*.key\n!tls.key\ndeploy/\n")
    assert place.command("rg KEY").reason.startswith("this would read credentials (tls.key)")


def test_git_grep_reads_a_tracked_file_even_if_it_is_ignored(place):
    git(place.project, "add", "-f", ".env")
    assert place.command("git grep KEY").effect == "deny"
    assert place.command("git grep KEY -- ':!*.env*'").effect == "allow"


@pytest.mark.parametrize(
    "command",
    [
        "git add -A",
        "git add .",
        "git add --all && git commit -m Next",
        "cd src && git add -A",
        "git -C src add ..",
        "git add '*'",
        "git add :/ ':!README.md'",
    ],
)
def test_adding_everything_is_refused_only_while_git_would_take_credentials(place, command):
    assert place.routine(command).effect == "allow"
    (place.project / ".gitignore").write_text("*.key\ndeploy/\n")
    (place.project / ".ignore").write_text(".env\n")
    ruling = place.routine(command)
    assert (ruling.effect, ruling.reason.split(":")[0]) == ("deny", "this would commit credentials (.env)")


@pytest.mark.parametrize(
    "command",
    [
        "git add src README.md",
        "cd src && git add .",
        "git add -u",
        "git add -n .",
        "git add '*.py'",
        "git add . ':!.env'",
        "git commit -am Next",
    ],
)
def test_an_add_that_leaves_the_credentials_out_goes_through(place, command):
    (place.project / ".gitignore").write_text("*.key\ndeploy/\n")
    assert place.routine(command).effect == "allow"


def test_an_add_is_judged_by_all_that_git_knows(place, monkeypatch):
    assert place.routine("git add -f deploy").effect == "deny"
    (place.project / ".gitignore").write_text("deploy/\n")
    git(place.project, "add", "tls.key")
    (place.user_home / "ignore").write_text(".env\n")
    (place.user_home / "settings").write_text("[core]\nexcludesFile = ~/ignore\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(place.user_home / "settings"))
    assert place.routine("git add -A").effect == "allow"
    monkeypatch.setattr(search_reach, "MAX_ENTRIES", 1)
    assert place.routine("git add -A").effect == "allow"
    (place.project / "src/.env.local").write_text(SECRET)
    assert "(src/.env.local)" in place.routine("git add -A").reason


def test_the_first_add_of_a_new_repository_is_judged_too(place):
    shutil.rmtree(place.project / ".git")
    assert place.routine("git init && git add .").effect == "allow"
    (place.project / ".gitignore").unlink()
    assert place.routine("git init && git add .").effect == "deny"


def test_credentials_do_not_travel_in_a_copied_or_moved_folder(place):
    assert place.routine("cp -r deploy /tmp/copy").rule == "default:credentials"
    assert place.routine("mv deploy moved && cat moved/*").effect == "hold"
    assert (
        place.routine("cp -r src /tmp/copy && tar czf /tmp/x.tgz --exclude=secrets.sh deploy").effect
        == "allow"
    )


def test_the_quick_test_of_a_walk_passes_every_name_of_a_credentials_file():
    names = [
        *credential_files._CREDENTIAL_NAMES,
        *credential_files._CREDENTIAL_PATTERNS.split(),
        *credential_files._BARE_SECRETS,
    ]
    names += [f"{stem}.json" for stem in credential_files._SECRET_STEMS]
    names += [f"x{ending}".rpartition("/")[2] for ending in credential_files._CREDENTIAL_ENDINGS]
    assert [name for name in names if not search_reach.SUSPECT.search(name)] == []


def test_a_link_is_followed_if_the_search_follows_it(place):
    (place.project / "src" / "notes").symlink_to(place.project / ".env")
    assert (place.command("grep -r KEY src").effect, place.command("grep -R KEY src").effect) == (
        "allow",
        "deny",
    )


def test_a_rule_that_allows_the_files_allows_the_search(place):
    place.set_policy('[[rule]]\neffect = "allow"\npaths = [".env", "tls.key", "deploy"]')
    assert place.command("grep -r KEY .").effect == "allow"


def test_a_folder_too_large_to_check_is_refused(place, monkeypatch):
    monkeypatch.setattr(search_reach, "MAX_ENTRIES", 1)
    assert "too many files to check" in place.command("grep -r KEY src").reason


def test_a_hunt_for_credentials_is_refused_without_a_look_at_the_disk():
    assert ruling_on("rg --hidden -g '.env*' KEY").effect == "deny"
    assert [ruling_on(f"grep -r {each}").effect for each in ("API_KEY .", "API_KEY src", "cart .")] == [
        "deny",
        "allow",
        "allow",
    ]
    assert ruling_on("cat .env*").effect == ruling_on("cat deploy/secrets.sh").effect == "hold"


def test_a_shell_start_up_file_is_credentials_if_it_holds_a_key(place):
    (place.user_home / ".zshrc").write_text("alias ll='ls -l'\n")
    assert place.command("cat ~/.zshrc").effect == "allow"
    (place.user_home / ".zshrc").write_text("export SHOP_API_KEY=a1B2c3D4e5\n")
    assert place.command("cat ~/.zshrc").rule == place.read("~/.zshrc").rule == "default:credentials"
