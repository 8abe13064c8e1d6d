"""`fleet`, `doctor`, and moving a home's history in."""

import json
import shutil
import subprocess

import pytest

from receipt_tui.errors import BadInput
from receipt_tui.review import operators
from receipt_tui.shift.audit import audit
from receipt_tui.storage.store import Store
from tests.support.gating import approve, denial, hold, reject, spend, state, write
from tests.support.needs import need_program
from tests.support.people import enrol, make_key
from tests.support.postgres import Server, need_postgres, sql

need_postgres()
from receipt_tui.storage.postgres.connection import Address  # noqa: E402
from tests.support.fleets import Machine, Team  # noqa: E402


def test_a_homes_history_moves_in_whole_and_a_live_approval_is_spent_only_once(database_url, tmp_path):
    old, unaware = (Store(tmp_path / "admin/inbox", tmp_path / "admin/home") for _ in range(2))
    signer = operators.set_up(old, "admin@example.com", key=make_key(tmp_path / "admin.key"))
    gone = enrol(old, signer, "gone@example.com")
    live, used, rejected = (hold(old, f"refund {number}") for number in range(3))
    approve(old, signer, live), approve(old, gone, used), reject(old, signer, rejected)
    assert spend(old, used)
    operators.remove_signer(old, signer, gone.identity)
    before, entries = audit(old), list(old.upkeep.everything())

    team = Team(tmp_path, database_url)
    colleague, _ = team.operator("bo")
    for machine, folder in [(team.admin, team.admin.inbox), (colleague, colleague.inbox / "admin")]:
        assert list(machine.store.upkeep.everything())[: len(entries)] == entries
        assert audit(machine.store, before.head).findings == []
        states = [state(machine.store, folder / path.name) for path in (live, used, rejected)]
        assert states == ["approved", "used", "rejected"]
    assert not spend(old.alone(), live)
    with pytest.raises(BadInput, match="belongs to a fleet"):
        approve(unaware, signer, live)
    assert spend(team.admin.store, live) and not spend(team.admin.store, live)
    assert team.invite("ci").sql("SELECT DISTINCT kind FROM receipt_tui.entries") == [("signer",)]

    team.admin.sql(
        "UPDATE receipt_tui.entries SET body = replace(body, 'rejected', 'approved') WHERE agent = '-'"
    )
    assert "has been changed" in team.invite("cy", operator=True).run("list").stderr


def test_a_format_1_home_moves_in(database_url, tmp_path):
    from tests.storage.test_format_1 import FROZEN, HEAD
    from tests.support.gating import edit_ledger

    shutil.copytree(FROZEN, tmp_path / "old")
    admin = Machine(tmp_path / "old", database_url)
    edit_ledger(admin.store.alone(), (FROZEN / "ledger.sql").read_text())
    (admin.home / "policy.toml").unlink()
    assert "moved 13 ledger entries" in admin.run("fleet", "init").stdout
    assert audit(Store(admin.inbox, admin.home), HEAD).findings == []
    assert "has a fleet already" in admin.run("fleet", "init").stdout


def test_a_fleet_may_be_made_before_its_first_signer(database_url, tmp_path):
    admin = Machine(tmp_path / "admin", database_url)
    assert "fleet init" in admin.run("list").stderr
    assert "makes the first signer" in admin.run("fleet", "init").stderr
    refused = admin.run("fleet", "invite", "ci")
    assert (refused.returncode, refused.stdout) == (1, "") and "no signer yet" in refused.stderr
    assert (
        admin.run("init", "--identity", "a@example.com", "--key", make_key(tmp_path / "key")).returncode == 0
    )
    url, pin = (line.partition("=")[2] for line in admin.run("fleet", "invite", "ci").stdout.splitlines())
    agent = Machine(tmp_path / "ci", url, pin)
    path = hold(agent.store)
    assert admin.run("approve", admin.inbox / "ci" / path.name).returncode == 0
    assert spend(agent.store, path)


def test_logins_are_listed_removed_and_invited_again(team, agent):
    hold(agent.store)
    for name, cause in [
        ("ci", "has a login already"),
        ("CI", "already"),
        ("../x", "can't name"),
        ("runs", "itself"),
    ]:
        result = team.admin.run("fleet", "invite", name)
        assert result.returncode and not result.stdout and cause in result.stderr
    assert "no login nobody" in team.admin.run("fleet", "remove", "nobody").stderr
    team.admin.run("fleet", "remove", "ci")
    assert "removed" in team.admin.run("fleet", "list").stdout
    hold(team.invite("ci").store)
    team.invite("bo@example.com", operator=True).sync()
    listed = json.loads(team.admin.run("fleet", "list", "--json").stdout)
    assert [(each["name"], each["operator"], each["used_bytes"] > 0) for each in listed] == [
        ("admin", True, False),
        ("ci", False, True),
        ("bo@example.com", True, False),
    ]


def test_doctor_checks_the_connection_the_rights_and_the_pin(team, agent):
    found = agent.checkups()
    assert [found[subject][0] for subject in ("tls", "rights", "pinned key", "signer")] == ["ok"] * 4
    assert "as ci, an agent" in found["database"][1]
    role = agent.sql("SELECT session_user")[0][0]
    team.admin.sql(f'GRANT DELETE ON receipt_tui.entries TO "{role}"')
    assert agent.checkups()["rights"][0] == "failed"
    mispinned = Machine(
        team.folder / "wrong", agent.url, agent.membership._replace(founder="SHA256:" + "A" * 43)
    )
    assert mispinned.checkups()["pinned key"][0] == "failed"


def test_an_invitation_keeps_the_owners_tls_settings(tmp_path):
    need_program("openssl")
    with Server() as server:
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out cert"
        subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
        for setting in ("key", "cert"):
            sql(
                server.url(),
                f"ALTER SYSTEM SET ssl_{setting}_file = '{server.write(setting, (tmp_path / setting).read_text())}'",
            )
        sql(server.url(), "ALTER SYSTEM SET ssl = on")
        server.kill()
        server.start()
        team = Team(tmp_path, f"{server.url()}?sslmode=verify-full&sslrootcert={tmp_path}/cert")
        assert team.invite("ci").checkups()["tls"] == (
            "ok",
            "encrypted, and the server's certificate is checked",
        )


def test_a_server_on_another_machine_is_never_reached_in_plain_text_unasked():
    assert Address("postgresql://u:p@db.example.com/r").options["sslmode"] == "require"
    assert Address("postgresql://u:p@db.example.com/r?sslmode=disable").options["sslmode"] == "disable"
    assert "sslmode" not in Address("postgres://u:p@127.0.0.1/r").options


@pytest.mark.parametrize("password", ["hun@ter2", "hun/ter2", "hun?ter2", "hun%ter2", "12/hun?ter2"])
def test_a_url_that_could_be_misread_is_refused_without_being_quoted(password):
    with pytest.raises(BadInput, match="percent-encode") as refusal:
        Address(f"postgresql://user:{password}@db.example.com/receipts")
    assert "ter2" not in str(refusal.value)


def test_no_command_prints_the_password(team, agent):
    password = agent.url.split(":")[2].partition("@")[0]
    wrong = Machine(team.folder / "wrong", agent.url.replace(password, f"{password}x"), agent.membership)
    path = write(wrong.inbox / "drop.txt")
    for machine, commands in [
        (wrong, [["doctor"], ["list"], ["verify", path], ["sync", "--once"]]),
        (agent, [["doctor"]]),
    ]:
        for command in commands:
            result = machine.run(*command)
            assert (
                "127.0.0.1" in result.stdout + result.stderr and password not in result.stdout + result.stderr
            )


def test_half_an_invitation_opens_nothing_and_says_what_is_missing(team, agent):
    half = Machine(team.folder / "half", agent.url)
    with pytest.raises(BadInput, match="RECEIPT_TUI_FLEET"):
        denial(half.store, write(half.inbox / "drop.txt"))
    mixed = Machine(team.folder / "mixed", agent.url, team.invite("other").membership)
    assert "use the two lines of one" in mixed.run("sync", "--once").stderr
