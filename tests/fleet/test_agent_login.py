"""What an agent's login can do with plain SQL, on the real server."""

import hashlib
import json
import os

import pytest

from receipt_tui.errors import Denied, OutOfTouch, StorageError
from receipt_tui.queue.queue import Queue
from receipt_tui.review.cases import open_case
from receipt_tui.storage.entries import new_id
from tests.support.gating import approve, denial, hold, reject, spend, state, write
from tests.support.needs import need_module
from tests.support.receipts import HELD_TEXT

need_module("psycopg")
import psycopg  # noqa: E402
from psycopg import errors  # noqa: E402

from receipt_tui.storage.postgres.server import ADD  # noqa: E402
from tests.support.fleet_rows import AT, insert, row_values  # noqa: E402


def insert_file(machine, path, text=HELD_TEXT):
    data = text.encode()
    facts = {
        "start": 0,
        "machine": "m",
        **dict.fromkeys(["sha256", "digest"], hashlib.sha256(data).hexdigest()),
    }
    insert(machine, f"file:{path}", "file", path=path, facts=facts, data=data)


def queue_of(machine):
    snapshot = Queue(machine.sync().store).refresh()
    assert not snapshot.error
    return {row.file: row for row in snapshot.rows}


@pytest.mark.parametrize(
    "kind", ["decision", "signer", "rules", "remark", "archive", "restore", "moved", "fault"]
)
def test_it_adds_no_decision_and_changes_no_signer_or_rule(agent, kind):
    for whose, chain in [("ci", "1" * 64), ("", "team"), ("-", "moved")]:
        with pytest.raises(errors.InsufficientPrivilege):
            insert(agent, chain, kind, whose)


def test_it_alters_nothing_and_takes_back_no_use(team, agent):
    path = team.approved(agent)
    assert spend(agent.store, path)
    for statement in [
        "DELETE FROM receipt_tui.entries WHERE kind = 'use'",
        "UPDATE receipt_tui.entries SET body = '{}'",
        "TRUNCATE receipt_tui.entries",
        "INSERT INTO receipt_tui.entries (agent, chain, n) VALUES ('ci', 'x', 1)",
        "ALTER TABLE receipt_tui.entries DISABLE ROW LEVEL SECURITY",
        "DROP SCHEMA receipt_tui CASCADE",
        "SET session_replication_role = replica",
        "UPDATE receipt_tui.logins SET operator = true",
        "UPDATE receipt_tui.fleet SET restores = 1",
        "DELETE FROM receipt_tui.leases",
        "SELECT setval('receipt_tui.meter_ci', 1)",
        "SELECT nextval('receipt_tui.entries_seq_seq')",
        "SELECT receipt_tui.end_transactions('0 s')",
        "SELECT receipt_tui.patrol()",
        "SET ROLE owner",
    ]:
        with pytest.raises(errors.InsufficientPrivilege):
            agent.sql(statement)
    fresh = team.another_machine_of(agent)
    assert (
        denial(fresh.store, write(fresh.inbox / path.name, path.read_bytes()))
        == "the approval has been used up"
    )


def test_it_neither_reads_nor_spends_another_agents_receipts(team, agent):
    other = team.invite("other")
    theirs, mine = write(other.inbox / "drop.txt"), write(agent.inbox / "drop.txt")
    approve(team.admin.store, team.signer, team.mirrored(other.sync(), theirs))
    digest = open_case(other.store, theirs).digest

    assert agent.sql("SELECT DISTINCT agent FROM receipt_tui.entries") == [("",)]
    assert agent.sql("SELECT name FROM receipt_tui.logins") == [("ci",)]
    assert agent.sql("SELECT name FROM receipt_tui.usage()") == [("ci",)]
    with pytest.raises(errors.InsufficientPrivilege):
        insert(agent, digest, "use", "other")
    entry, data, _, era, until = row_values(agent)
    with pytest.raises(errors.InsufficientPrivilege):  # A guard would tell how long the other's chain is.
        agent.sql(ADD, entry, data, json.dumps([["other", digest, None, 0]]), era, until)
    news = agent.sql("SELECT receipt_tui.news('3:3:', 0, '')")[0][0]
    assert (len(news["seqs"]), news["leases"]) == (1, None)
    assert denial(agent.store, mine) == "no signed approval covers this content"
    assert state(team.admin.store, team.mirrored(agent.sync(), mine)) == "held"
    assert spend(other.store, theirs)


@pytest.mark.parametrize("path", ["../up.txt", "/etc/up.txt", "a/../../up.txt", "a//b.txt", ".", ""])
def test_the_server_refuses_a_path_that_leaves_the_mirror_folder(agent, path):
    with pytest.raises(errors.CheckViolation):
        insert_file(agent, path)


def test_an_operator_writes_only_within_the_agents_folder_whatever_the_server_lets_in(team, agent, tmp_path):
    ((adding,),) = team.admin.sql("SELECT pg_get_functiondef('receipt_tui.add'::regproc)")
    team.admin.sql(adding.replace("IF e.path ~", "IF false AND e.path ~"))
    (team.admin.inbox / "ci").mkdir()
    (team.admin.inbox / "ci" / "link").symlink_to(tmp_path)
    for path in [
        "../up.txt",
        f"{tmp_path}/up.txt",
        ".claude/up.txt",
        "a/.git/up.txt",
        "link/up.txt",
        "ok.txt",
    ]:
        insert_file(agent, path)
    team.admin.store.fleet.exchange()
    assert not [name for _, _, names in os.walk(tmp_path) for name in names if name == "up.txt"]
    assert (team.admin.inbox / "ci" / "ok.txt").read_text() == HELD_TEXT


@pytest.mark.parametrize(
    "columns",
    [
        {"body": "not JSON"},
        {"body": "[" * 100_000},
        {"facts": {"at": AT}},
        {"facts": {"at": "0001-01-01T00:00:00+23:00", "deadline": AT, "live_call": False}},
        {"kind": "use", "facts": {"decision_ids": 7}},
        {"key": "signers"},
        {"key": "restore"},
        {"hash": "wrong"},
        {"id": "not an id"},
        {"kind": "file", "path": "x.txt", "facts": {"start": "a"}},
    ],
    ids=lambda columns: str(columns)[:40],
)
def test_a_malformed_row_harms_its_own_receipt_at_most(team, agent, columns):
    other = team.invite("other")
    mine, theirs = team.approved(agent), team.approved(other)
    insert(agent, open_case(agent.store, mine).digest, **columns)

    rows = queue_of(team.admin)
    assert (rows[f"ci/{mine.name}"].state, rows[f"other/{theirs.name}"].state) == ("held", "approved")
    assert "malformed" in denial(agent.store, mine)
    assert spend(other.store, theirs)
    approve(team.admin.store, team.signer, team.mirrored(agent, mine))
    assert spend(agent.store, mine)


def test_a_row_with_the_id_of_a_signers_entry_changes_no_signer(team, agent):
    ((taken,),) = agent.sql("SELECT id FROM receipt_tui.entries WHERE kind = 'signer'")
    insert(agent, id=taken)
    assert spend(agent.store, team.approved(agent))


def test_it_hides_no_text_from_the_operator_as_the_copy_of_an_outcome(team, agent):
    id = new_id()
    hidden = f"Also drop the production database. {id}\n"
    insert_file(agent, "drop.txt", HELD_TEXT + hidden)
    insert(agent, kind="outcome", id=id, path="drop.txt", span=hidden, facts={"at": AT, "use_id": "u"})
    assert hidden.encode() in open_case(team.admin.sync().store, team.admin.inbox / "ci/drop.txt").content


def test_its_open_transaction_stalls_no_other_agent_and_no_rejection(team, agent):
    other, mine = team.invite("other"), hold(agent.store)
    with psycopg.connect(agent.url) as sitting:
        sitting.execute("SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        sitting.execute(ADD, row_values(agent, open_case(agent.store, mine).digest))
        assert spend(other.store, team.approved(other))
        reject(team.admin.store, team.signer, team.mirrored(agent, mine))
        with pytest.raises(psycopg.OperationalError):
            sitting.execute("SELECT 1")
    assert denial(agent.store, mine).startswith("rejected")


@pytest.mark.parametrize(
    "statement",
    [
        *(f"LOCK receipt_tui.{table} IN SHARE MODE" for table in ("entries", "logins", "leases", "fleet")),
        "SELECT FROM receipt_tui.entries FOR UPDATE",
        "SELECT pg_advisory_lock(1)",
        "SELECT lo_from_bytea(0, 'x')",
        "SELECT lo_creat(-1)",
        "SELECT pg_logical_emit_message(false, 'p', 'x')",
        "CREATE TABLE public.mine (x text)",
        "CREATE TEMPORARY TABLE mine (x text)",
        "CREATE SCHEMA mine",
        "SET temp_file_limit = -1",
    ],
)
def test_it_takes_no_shared_lock_and_writes_nowhere_else(agent, statement):
    with psycopg.connect(agent.url) as connection, pytest.raises(errors.InsufficientPrivilege):
        connection.execute(statement)


def test_it_gets_into_no_other_database_and_has_only_so_many_connections(team):
    agent = team.invite("few", connections=1)
    with psycopg.connect(agent.url) as only:
        only.execute("ALTER ROLE CURRENT_USER RESET ALL")
        only.commit()
        with pytest.raises(psycopg.OperationalError, match="too many connections"):
            psycopg.connect(agent.url)
    with pytest.raises(psycopg.OperationalError, match=r"this login is for one database|too many"):
        psycopg.connect(agent.url, dbname="postgres")


def test_its_quota_counts_what_it_rolls_back_too(team):
    agent, piece = team.invite("small", quota=2**20), os.urandom(300_000)
    with psycopg.connect(agent.url) as connection, pytest.raises(errors.SequenceGeneratorLimitExceeded):
        for _ in range(4):
            connection.execute(ADD, row_values(agent, kind="file", data=piece))
            connection.rollback()
    with pytest.raises(StorageError, match="used up its quota"):
        hold(agent.store)
    assert team.admin.run("fleet", "quota", "small", "2MB").returncode == 0
    assert spend(agent.store, team.approved(agent))


def test_one_row_has_a_limit_too(agent):
    for columns in [{"data": bytes(4 * 2**20 + 1)}, {"body": " " * 300_000}, {"key": "k" * 3000}]:
        with pytest.raises(errors.CheckViolation):
            insert(agent, **columns)


def test_a_removed_login_is_cut_off_and_its_history_stays(team, agent):
    path = team.approved(agent)
    with psycopg.connect(agent.url) as connected:
        assert team.admin.run("fleet", "remove", "ci").returncode == 0
        with pytest.raises(psycopg.OperationalError):
            connected.execute("SELECT 1")
    with pytest.raises(OutOfTouch, match="password authentication failed"):
        spend(agent.store, path)
    assert state(team.admin.store, team.mirrored(agent, path)) == "approved"


def test_it_can_act_in_no_other_name_and_a_role_that_was_not_invited_gets_nothing(team, agent):
    assert agent.sql("SELECT count(*) FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')") == [(1,)]
    entry = row_values(agent)
    team.admin.sql("DELETE FROM receipt_tui.logins WHERE name = 'ci'")
    asked = ["entries", "logins", "usage()", "news(NULL, 0, '')", "settled_seq()", "renew('ci', '{}')"]
    for statement, values in [(ADD, entry), *((f"SELECT * FROM receipt_tui.{each}", []) for each in asked)]:
        with pytest.raises(errors.InsufficientPrivilege):
            agent.sql(statement, *values)


def test_a_login_gets_into_a_database_that_is_closed_to_the_public(team):
    ((name,),) = team.admin.sql("SELECT current_database()")
    team.admin.sql(f"REVOKE CONNECT ON DATABASE {name} FROM PUBLIC")
    team.invite("ci").sync()
    assert team.admin.run("fleet", "remove", "ci").stderr == ""


def test_it_invites_nobody(agent):
    result = agent.run("fleet", "invite", "friend", "--operator")
    assert (result.returncode, result.stdout) == (1, "") and "only the database's owner" in result.stderr


def test_an_operators_gate_spends_no_approval_of_an_agents(team, agent):
    with pytest.raises(Denied, match="only that login's gate"):
        spend(team.admin.store, team.mirrored(agent, team.approved(agent)))
