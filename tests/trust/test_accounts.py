"""The recommended set-up, and a team's shared home, with real Unix accounts."""

import json
import os

import pytest
from click.testing import CliRunner

from receipt_tui.cli.main import receipt_tui
from receipt_tui.review import operators
from receipt_tui.storage.store import Store
from tests.support.forks import Child, become, import_everything, needs_root, reachable_folder
from tests.support.gating import SUFFIXES, held_receipt, write
from tests.support.processes import until

pytestmark = needs_root
AGENT, FIRST, SECOND, INBOX_GROUP, TEAM_GROUP = 61_001, 61_002, 61_003, 61_010, 61_011


class Account:
    def __init__(self, uid, groups, umask):
        self._ids, self.identity = (uid, groups, umask), f"uid{uid}@example.com"

    def starts(self, work, *arguments):
        return Child(lambda: become(*self._ids) or work(*arguments))

    def does(self, work, *arguments):
        with self.starts(work, *arguments) as child:
            return child.result()

    def runs(self, *arguments):
        return self.does(command, *arguments)

    def sets_up(self):
        return self.does(lambda: operators.set_up_throwaway(Store(), self.identity).key.public_key)

    def states(self):
        code, output = self.runs("list", "--all", "--json")
        assert code == 0, output
        return sorted(row["state"] for row in json.loads(output))


def command(*arguments):
    result = CliRunner().invoke(receipt_tui, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


def refused(attempt):
    with pytest.raises(PermissionError):
        attempt()
    return True


def folder(path, owner, group, mode):
    path.mkdir()
    os.chown(path, owner, group)
    path.chmod(mode)
    return path


agent = Account(AGENT, [INBOX_GROUP], umask=0o002)
first = Account(FIRST, [INBOX_GROUP, TEAM_GROUP], umask=0o022)
second = Account(SECOND, [INBOX_GROUP, TEAM_GROUP], umask=0o077)


@pytest.fixture
def machine(monkeypatch):
    import_everything()
    with reachable_folder() as machine, monkeypatch.context() as patch:
        patch.chdir(machine)
        patch.setenv("RECEIPT_TUI_HOME", str(machine / "operator/home"))
        patch.setenv("RECEIPT_TUI_INBOX", str(folder(machine / "inbox", FIRST, INBOX_GROUP, 0o2770)))
        folder(machine / "operator", FIRST, FIRST, 0o755)
        folder(machine / "agent", AGENT, AGENT, 0o755)
        yield machine


@pytest.fixture
def team_home(machine):
    home = folder(machine / "operator/home", FIRST, TEAM_GROUP, 0o2770)
    first.sets_up()
    assert first.runs("signers", "add", second.identity, second.sets_up())[0] == 0
    return home


def test_the_agent_reaches_the_inbox_and_nothing_in_the_home(machine):
    first.sets_up()
    home, path = machine / "operator/home", agent.does(held_receipt, machine / "inbox", 1, ".txt")
    (key,) = home.glob("operators/*/id_*")
    for attempt in (
        key.read_bytes,
        lambda: open(home / "ledger.sqlite3", "ab").close(),
        lambda: write(home / "policy.toml", ""),
        lambda: write(home / "allowed_signers", ""),
        lambda: home.rename(machine / "inbox/taken"),
    ):
        assert agent.does(refused, attempt)
    for arguments in (["approve", path], ["wait", path], ["init", "--identity", "agent"]):
        code, output = agent.runs(*arguments)
        assert (code, "Permission denied" in output) == (2, True)

    def approve_in_a_home_of_its_own():
        os.environ["RECEIPT_TUI_HOME"] = str(machine / "agent/home")
        operators.set_up_throwaway(Store(), first.identity)
        return command("approve", path)[0]

    assert agent.does(approve_in_a_home_of_its_own) == 0
    assert first.runs("wait", path, "--timeout", "0.1s")[0] == 3
    assert first.states() == ["held"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_agents_receipt_gets_its_copy_opens_the_gate_once_and_stays_writable(machine, suffix):
    first.sets_up()
    path = agent.does(held_receipt, machine / "inbox", 1, suffix)
    code, output = first.runs("approve", path)
    assert (code, "ledger only" in output) == (0, False)
    assert first.identity in agent.does(path.read_text)
    assert [first.runs("wait", path, "--timeout", "0.1s")[0] for _ in range(2)] == [0, 3]
    assert agent.does(lambda: write(path, path.read_text().replace("1", "2", 1)))
    assert first.states() == ["stale"]


@pytest.mark.parametrize("suffix", [".json", ".txt"])
def test_a_receipt_that_the_operator_may_not_write_is_decided_in_the_ledger(machine, suffix):
    first.sets_up()
    path = Account(AGENT, [INBOX_GROUP], umask=0o022).does(held_receipt, machine / "inbox", 1, suffix)
    assert "in the ledger only: can't write" in first.runs("approve", path)[1]
    assert (first.runs("verify", path)[0], path.stat().st_uid) == (0, AGENT)


def test_a_link_lends_the_agent_none_of_the_operators_rights(machine):
    first.sets_up()
    secret = first.does(write, machine / "operator/home/notes.txt")
    original, link = secret.read_bytes(), machine / "inbox/notes.txt"
    agent.does(link.symlink_to, secret)
    assert first.states() == ["unreadable"]
    assert first.runs("dismiss", link)[0] == 0
    assert secret.read_bytes() == original


def test_two_operators_share_a_home_whatever_their_umask(machine, team_home):
    write(team_home / "policy.toml", "[[approval]]\npeople = 2\n").chmod(0o644)
    path = agent.does(held_receipt, machine / "inbox", 1, ".json")
    assert second.states() == first.states() == ["held"]
    # It keeps the ledger's -wal and -shm files open, as a console does.
    with second.starts(command, "wait", path, "--timeout", "1m") as gate:
        until(lambda: any(team_home.glob("wake-ups/[!.]*")))
        assert "2 different people" in first.runs("approve", path)[1]
        assert second.runs("approve", path)[0] == 0
        assert gate.result()[0] == 0
    assert len(json.loads(path.read_text())["receipt_decisions"]) == 2
    assert first.states() == second.states() == ["used"]
    assert second.runs("audit")[0] == first.runs("audit")[0] == 0


def test_a_shared_home_keeps_each_key_to_its_owner_and_the_agent_out(team_home):
    (key,) = team_home.glob(f"operators/{FIRST}/id_*")
    assert first.does(key.read_bytes)
    assert second.does(refused, key.read_bytes)
    assert agent.does(refused, (team_home / "ledger.sqlite3").read_bytes)
