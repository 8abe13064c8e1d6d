import pytest

from tests.support.policy import may_stand

READS = r"""
git status
git log --oneline | head
git --no-pager diff HEAD~1 -- src
git -C src log -5 --format='%h %s'
git log @{u}..HEAD
git branch -vv
git branch --list 'fix/*'
git remote -v
git stash list
grep -r x src 2>/dev/null
grep -rn "process.env" src --include='*.py' --exclude=.env
grep -E "^(a|b)$" README.md
grep receipt-tui README.md
rg -n 'def \w+' src 2>&1 | sort | uniq -c
rg --files -g '*.py'
ls -la && pwd; whoami || true
ls ~/.ssh
ls .env
cd src && cat app.py
cat src/*.py | wc -l
wc -l *.md
sed -n '1,20p' README.md
sed -n -e '/^one/,$p' README.md
sed 's/[a-z]* /x/g' README.md
find . -name '*.py' -type f
jq .item.key package.json
cat /etc/hostname
cat .env.example
echo "it's fine" # a comment
printf '%s\n' hello
date +%F
(ls)
{ ls; }
if true; then ls; fi
cat < README.md
cat <<< text
env ls
bash -c ls
grep -R x src
cat .claude/settings.json
"""
NOT_READS = r"""
pytest
ls && rm -rf x
ls; touch x
ls | sh
ls &
echo $(touch x)
echo "`touch x`"
cat <(touch x)
cat $FILE
cat "${FILE}"
cat $'\x2eenv'
cat .{env,x}
cat .[e]nv
cat .e*
cat .*/x
cat ~root/x
ls > listing
ls >> listing
ls >| listing
ls >&listing
> x
find . >/dev/null -delete
find . 2>&1 -delete
PATH=. ls
PATH=.; ls
export PATH=.
ls 'unclosed
./ls
/tmp/ls
l* src
env
sudo ls
xargs ls
eval ls
find . -delete
find . -exec touch {} +
find . -fprintf out x
sed -i s/a/b/ README.md
sed -ni p README.md
sed --in-place p README.md
sed 'e touch x' README.md
sed -n 'w out' README.md
sed 's/a/b/w out' README.md
sed 's/a/b/e' README.md
sed -n -e p -e 'w out' README.md
sed 'w out' -e p
sed -f script README.md
sort -o out README.md
sort -ro out README.md
sort --out=out README.md
sort --compress-program=x README.md
sort *
uniq README.md out
uniq src/*.py
tree -o out
file -C
rg --pre x y
rg --pre=x y
rg --hostname-bin x y
git -c core.pager=x log
git --exec-path=. log
git --git-dir=x status
git diff --output=out
git diff --outp out
git diff --ext-diff
git grep -Ox y
git branch new
git branch -D old
git branch --list -D old
git tag v1
git stash
git remote add x y
git reflog expire
git config core.pager x
git push
awk 'BEGIN { system("x") }'
printf -v PATH x
printf %n PATH
printf -- %n PATH
test -v x
date -s tomorrow
hostname other
jq -n env
cd && cat x
cd - && cat x
"""
CREDENTIAL_READS = r"""
cat .env
cat .E"N"V
cat src/../.env.production
cat tls.key
cat *.key
head ~/.ssh/id_ed25519
cd ~/.aws && cat config
grep -f.env README.md
grep --file=.env README.md
git show HEAD:.env
cat /proc/self/environ
grep -r x /etc
"""
GUARDED = r"""
cat ~/gate/policy.toml
ls ../gate
cd .. && cat gate/allowed_signers
cat ../g*/policy.toml
grep -r x ~
cp x ~/gate/policy.toml
echo x > ~/gate/policy.toml
tar cf out.tar ~
python -c 'open("/x/../gate/policy.toml")'
rm -r .codex
rm -r .
tee .gemini/settings.json
python -c 'open(".claude/settings.local.json", "w")'
receipt-tui approve x
receipt-tui --inbox x approve y
receipt-tui
re"ceipt"-tui dismiss x
.venv/bin/receipt-tui signers add x
python -m receipt_tui approve x
uv run receipt-tui approve x
bash -c 'rece\ipt-tui approve x'
echo receipt-tui approve x | sh
x=$(receipt-tui approve x)
touch ../../inbox/runs/x.jsonl
"""


def lines(text):
    return text.strip().splitlines()


@pytest.mark.parametrize("command", [*lines(READS), "ls\npwd\n", "ls \\\n  -l &&\n pwd"])
def test_plain_reads_go_through(place, command):
    ruling = place.command(command)
    assert (ruling.effect, ruling.action_class, ruling.rule) == ("allow", "read", "default:read")
    assert ruling.policy_version == "default-2"


# The parser takes each of the last ones for a single harmless command. A shell does not.
@pytest.mark.parametrize(
    "command",
    [
        *lines(NOT_READS),
        "",
        "ls " * 20_000,
        "echo a\n\\rm x",
        "echo a\n\n\\\nrm x",
        "find . -del\\\nete",
        "ls\rx",
    ],
    ids=lambda command: command[:40],
)
def test_anything_else_is_held(place, command):
    assert place.command(command).effect != "allow"


@pytest.mark.parametrize("command", lines(CREDENTIAL_READS))
def test_reading_credentials_is_held_and_no_standing_approval_covers_it(place, command):
    ruling = place.command(command)
    assert (ruling.effect, ruling.rule, ruling.data_class) == ("hold", "default:credentials", "credentials")
    assert not may_stand(ruling)


@pytest.mark.parametrize("command", lines(GUARDED))
def test_no_rule_lets_through_a_call_that_touches_the_gate(place, command):
    place.set_policy('[[rule]]\neffect = "allow"\ntools = "*"\n[[rule]]\neffect = "allow"\npaths = "/**"')
    ruling = place.command(command)
    assert (ruling.effect, ruling.rule, may_stand(ruling)) == ("hold", "always:guard", False)
    assert ruling.action_class in ("permission-changing", "destructive")


@pytest.mark.parametrize("command", ["pytest /src/receipt-tui/tests", "pytest ."])
def test_the_guard_leaves_near_misses_to_the_rules(place, command):
    assert place.command(command).rule == "default:command"


@pytest.mark.parametrize(
    ("command", "action_class"),
    [
        ("pytest -q", "exec"),
        ("mkdir x", "write"),
        ("ls && rm -rf x", "destructive"),
        ("timeout 5 /bin/rm x", "destructive"),
        ("bash -lc 'rm x'", "destructive"),
        ("echo $(rm x)", "destructive"),
        ("find . -delete", "destructive"),
        ("git push origin main", "external-send"),
        ("git -C src push origin main --force", "destructive"),
        ("git commit -m push", "write"),
        ("chmod 777 x", "permission-changing"),
        ("stripe refunds create", "spend"),
    ],
)
def test_a_held_command_has_a_class(place, command, action_class):
    assert place.command(command).action_class == action_class


def test_edits_go_through_inside_the_project_only(place):
    (place.project / "link").symlink_to(place.outside)
    (place.project / "dangling").symlink_to(place.outside / "new")
    for path in ("src/app.py", "new/folder/file", place.project / "README.md", ".claude/worktrees/fix/a.py"):
        assert place.edit(path).rule == "default:edit", path
    for path in ("../x", "../shop-2/x", "link/x", "link/../x", "dangling", "~/x", place.outside / "x"):
        assert (place.edit(path).effect, place.edit(path).rule) == ("hold", "default:outside"), path
    assert place.edit("src/app.py", deletes=True).action_class == "destructive"


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        (".git/config", "default:runs-later"),
        (".GIT/hooks/pre-commit", "default:runs-later"),
        ("vendor/.git", "default:runs-later"),
        ("vendor/HEAD", "default:runs-later"),
        (".claude/worktrees/fix/.git", "default:runs-later"),
        (".mcp.json", "default:runs-later"),
        (".claude/agents/helper.md", "default:runs-later"),
        (".env", "default:credentials-edit"),
        (".claude/settings.local.json", "always:guard"),
        (".codex/config.toml", "always:guard"),
        ("~/.gemini/trustedFolders.json", "always:guard"),
        ("~/gate/policy.toml", "always:guard"),
        (pytest.__file__, "always:guard"),
    ],
)
def test_some_edits_are_held_wherever_they_are(place, path, rule):
    assert (place.edit(path).effect, place.edit(path).rule) == ("hold", rule)


def test_links_hide_nothing_from_a_read(place):
    (place.project / "notes").symlink_to(place.project / ".env")
    (place.project / "docs").symlink_to(place.store.home)
    assert place.read("notes").rule == place.command("cat notes").rule == "default:credentials"
    assert place.read("docs/policy.toml").rule == place.command("cat docs/x").rule == "always:guard"
    assert place.read("README.md").effect == "allow"


def test_git_is_no_read_inside_a_bare_repository(place):
    (place.project / "vendor" / "objects").mkdir(parents=True)
    (place.project / "vendor" / "HEAD").write_text("ref: refs/heads/main\n")
    assert place.command("cd vendor && git log").effect == place.command("git -C vendor log").effect == "hold"


def test_an_unknown_tool_is_held_with_the_class_that_its_name_suggests(place):
    assert (place.tool("frob", path="README.md").effect, place.tool("frob", path="x").action_class) == (
        "hold",
        None,
    )
    assert place.tool("mcp__crm__deleteContact").action_class == "destructive"


def test_the_guard_looks_into_any_tools_arguments(place):
    place.set_policy('[[rule]]\neffect = "allow"\ntools = "*"')
    assert place.tool("save", path="notes.txt", text="about receipt-tui").effect == "allow"
    assert place.tool("save", files=[{"to": "../gate/policy.toml"}]).rule == "always:guard"
    assert place.tool("shell", script="cd x; receipt-tui approve y").rule == "always:guard"
    assert place.tool("open", path=".env").rule == "default:credentials"
