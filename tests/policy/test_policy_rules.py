import re
from pathlib import Path

import pytest

from receipt_tui.errors import BadInput
from receipt_tui.policy.describe import describe_command
from receipt_tui.policy.kinds import KINDS


def rules(*bodies):
    return "rule = [" + ", ".join(f"{{{body}}}" for body in bodies) + "]"


def test_an_allowed_prefix_is_whole_words_and_covers_only_its_own_command(place):
    place.set_policy(rules('name = "tests", effect = "allow", commands = ["pytest", "npm test"]'))
    for command in ("pytest", "pytest -q src", "cd src && npm test 2>&1 | tail"):
        ruling = place.command(command)
        assert (ruling.effect, ruling.rule, ruling.action_class) == ("allow", "tests", "exec"), command
    held = (
        "pytest2",
        "npm testx",
        "./pytest",
        "sudo pytest",
        "pytest; make",
        "pytest > x",
        "LD_PRELOAD=x pytest",
        "pytest .env",
    )
    for command in held:
        assert place.command(command).effect == "hold", command


@pytest.mark.parametrize(
    "command",
    [
        "git push --force",
        "git -C src push origin main --force",
        "/usr/bin/git push --force",
        "ls && env A=1 git push --force",
        "sh -c 'git push --force'",
        "echo $(git push --force)",
        "for x in a; do git push --force; done",
        "git push --force ~/gate",
    ],
)
def test_a_deny_wins_however_the_command_is_put(place, command):
    place.set_policy(
        rules('effect = "allow", commands = "git"', 'effect = "deny", commands = "git push --force"')
    )
    ruling = place.command(command)
    assert (ruling.effect, ruling.rule) == ("deny", "rule 2")
    assert place.command("git push").effect == "allow"


def test_allowing_a_shell_does_not_allow_its_script(place):
    place.set_policy(rules('effect = "allow", commands = "bash"'))
    assert place.command("bash -c ls").effect == "allow"
    assert place.command("bash -c 'rm x'").effect == "hold"


def test_what_is_not_understood_stays_held_under_any_rule(place):
    place.set_policy(rules('effect = "allow", tools = "*"'))
    assert place.command("make").effect == "allow"
    assert place.command("make $TARGET").rule == "always:not-understood"


def test_a_path_rule_holds_edits_and_programs_but_can_spare_reads(place):
    place.set_policy(rules('effect = "hold", paths = "src/*.py", access = "write", class = "Destructive"'))
    assert place.edit("SRC/app.py").action_class == "destructive"
    assert place.command("touch src/app.py").action_class == "destructive"
    assert place.edit("src/deep/app.py").effect == place.command("cat src/app.py").effect == "allow"


def test_an_allowed_path_is_for_reads_and_edits_and_not_for_any_program(place):
    (place.outside / "link").symlink_to(place.user_home)
    place.set_policy(rules(f'effect = "allow", paths = ["{place.outside}", ".env"]'))
    assert place.edit(place.outside / "a" / "b").effect == place.command("cat .env").effect == "allow"
    assert place.command(f"ls > {place.outside}/x").effect == "allow"
    assert place.command(f"rm {place.outside}/x").effect == "hold"
    assert place.edit(place.outside / "link" / "x").effect == "hold"
    assert place.tool("erase", path=".env").effect == "hold"


def test_commands_with_paths_allow_only_those_operands(place):
    place.set_policy(rules('effect = "allow", commands = "rm", paths = "build/**"'))
    assert place.command("rm -rf build/*.o").effect == "allow"
    for command in ("rm build/a src", "rm build/../src", "rm build/a -- -x", "cd src; rm build/a"):
        assert place.command(command).effect == "hold", command


def test_a_denied_folder_is_not_searched_from_above(place):
    place.set_policy(rules('effect = "deny", paths = "data/**"'))
    assert place.command("cat data/customers.csv").effect == "deny"
    assert (
        place.command("grep -r x . --exclude=.env --exclude=*.key").effect == place.read(".").effect == "hold"
    )
    assert place.command("grep -r x src").effect == place.command("ls").effect == "allow"
    assert place.command("git status").effect == place.command("find . -name x").effect == "allow"


def test_a_rule_names_the_arguments_that_hold_destination_and_amount(place):
    place.set_policy(
        rules(
            'effect = "hold", tools = "pay*", class = "spend", '
            'destination_argument = "to", amount_argument = "sum"'
        )
    )
    ruling = place.tool("payout", to="acct_1", sum=40)
    assert (ruling.action_class, ruling.destination, ruling.amount) == ("spend", "acct_1", "40")


def test_the_version_follows_the_rules_and_not_the_team_settings(place):
    versions = []
    for text in ('commands = "a"', 'commands = "b"', 'commands = "b"\n[[approval]]\nroles = ["x"]'):
        place.set_policy(f'version = "spring"\n[[rule]]\neffect = "allow"\n{text}')
        versions.append(place.command("ls").policy_version)
    assert versions[0] != versions[1] == versions[2]
    assert versions[0].startswith("spring+")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[rule]\n", "line 1"),
        ('[rule]\neffect = "allow"', "double brackets"),
        ("rules = []", "'rules' is not a policy key"),
        ('profile = "loose"', "not one of strict, routine"),
        ('[[tool]]\ncommands = "x"', "tool 1: it needs"),
        ('[[tool]]\ncommands = "x"\ndoes = "look"', "does is 'look'"),
        (rules('commands = "ls"'), "rule 1: it needs effect"),
        (rules('effect = "allow"'), "needs tools, commands or paths"),
        (rules('effect = "alow", tools = "x"'), "not one of allow, hold, deny"),
        (rules('effect = "deny", command = "rm"'), "'command' is not a key"),
        (rules('effect = "deny", commands = "rm *"'), "whole words"),
        (rules('effect = "deny", commands = []'), "none of them empty"),
        (rules('effect = "deny", tools = "x", class = "bad"'), "class is 'bad'"),
    ],
)
def test_a_broken_policy_names_the_file_and_the_cause(place, text, cause):
    place.set_policy(text)
    with pytest.raises(BadInput, match=f"policy.toml: .*{cause}"):
        place.command("ls")


def test_the_manuals_example_does_what_its_table_says(place):
    page = (Path(__file__).parents[2] / "docs" / "policy.md").read_text()
    place.set_policy(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    rows = re.findall(r"^\| `(.+)` \| (allow|hold|deny) \| `(.+)` \|$", page, re.MULTILINE)
    assert len(rows) >= 5
    for command, effect, rule in rows:
        ruling = place.command(command.replace("\\|", "|"))
        assert (ruling.effect, ruling.rule) == (effect, rule), command


@pytest.mark.parametrize(
    ("denied", "command"),
    [
        ("git push --force", "git push -f"),
        ("git push --force", "git push origin +main"),
        ("git push --force", "git push --force-with-lease=main origin main"),
        ("git push --force", "git push --mirror"),
        ("git push --force", "git push --forc"),
        ("git push --force", "git -c alias.p='push -f' p"),
        ("git push --force", "f=--force; uv run git push $f"),
        ("git push --force", "some-wrapper git push --force"),
        ("git push -f", "git push --force"),
        ("git push --delete", "git push origin :old"),
        ("git push origin main", "git push origin HEAD:refs/heads/main"),
        ("git branch -D", "git branch --delete --force old"),
        ("rm -rf", "rm --recursive --force src"),
        ("rm -rf", "rm -R -f src"),
        ("terraform destroy", "tofu -chdir=infra apply -destroy"),
        ("npm publish", "pnpm -r publish"),
        ("docker rm", "docker container rm api"),
        ("kubectl delete", "kubectl -n shop --context live delete pod api"),
    ],
)
def test_a_deny_stops_every_spelling_of_its_effect(place, denied, command):
    place.set_policy(rules(f'effect = "deny", commands = "{denied}"'))
    assert place.routine(command).effect == "deny"
    for other in ("git push origin fix", "git commit -m 'git push --force'", "git branch -d old", "rm -f a"):
        assert place.routine(other).effect != "deny"


def test_a_rule_can_name_a_kind(place):
    place.set_policy(
        rules('effect = "deny", does = ["publish", "spend"]', 'effect = "allow", does = "share"')
    )
    assert place.routine("cargo publish").effect == place.tool("refund").effect == "deny"
    assert (place.routine("git push origin fix").effect, place.routine("git push origin main").effect) == (
        "allow",
        "hold",
    )


def test_users_say_what_their_own_tools_do(place):
    place.set_policy(
        """tool = [
          {commands = ["shipit status", "shipit sync"], does = "query"},
          {commands = "shipit smoke", does = "test"},
          {commands = ["shipit", "shipit sync --prune"], does = "deploy"},
          {tools = "crm_*", does = "query"},
        ]"""
    )
    assert (
        place.command("timeout 9 shipit status -v | head").effect == place.tool("crm_frob").effect == "allow"
    )
    assert (place.command("shipit smoke").effect, place.routine("shipit smoke").effect) == ("hold", "allow")
    assert place.routine("shipit go").risk == place.routine("shipit sync all --prune").risk == "high"
    assert (
        place.routine("shipit status .env").effect == place.routine("PATH=. shipit status").effect == "hold"
    )


def test_the_manual_names_each_kind_with_a_true_example_and_its_own_tools_work(place):
    page = (Path(__file__).parents[2] / "docs" / "policy.md").read_text()
    rows = re.findall(r"^\| (`.+`) \| (`.+`) \| `([a-z-]+)` \| (low|medium|high) \|", page, re.MULTILINE)
    named = []
    for kinds, examples, action_class, risk in rows:
        for kind, example in zip(*(re.findall("`(.+?)`", cell) for cell in (kinds, examples)), strict=True):
            step = describe_command(example).steps[0]
            assert (step.kind, step.action_class, step.risk) == (kind, action_class, risk)
            named.append(kind)
    assert sorted(named) == sorted(KINDS)
    place.set_policy(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert (place.command("shipit logs").effect, place.command("shipit go").risk) == ("allow", "high")
