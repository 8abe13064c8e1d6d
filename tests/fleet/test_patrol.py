"""An owner that is no superuser, as on a managed service, and agents that abuse what it can't take away."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from receipt_tui.errors import OutOfTouch
from tests.support.following import following
from tests.support.gating import spend
from tests.support.postgres import PASSWORD, Server, need_postgres, sql
from tests.support.processes import until

need_postgres()
import psycopg  # noqa: E402

from tests.support.fleets import Team  # noqa: E402


def plain_owners_url(database_url, name):
    sql(database_url, f"CREATE ROLE {name} LOGIN CREATEROLE PASSWORD 'plain'")
    sql(database_url, f"ALTER DATABASE {database_url.rpartition('/')[2]} OWNER TO {name}")
    return database_url.replace(f"owner:{PASSWORD}", f"{name}:plain")


@pytest.fixture
def team(database_url, tmp_path):
    return Team(tmp_path, plain_owners_url(database_url, database_url.rpartition("/")[2]))


def look(team, times=1):
    """Patrols without waiting for the next look to be due."""
    for _ in range(times):
        team.admin.sql("SELECT setval('receipt_tui.patrolled_at', 1)")
        locked_out = team.admin.store.fleet.ledger.server.patrol()
    return locked_out


def running(team, agent):
    query = "SELECT count(*) FROM pg_stat_activity WHERE usename LIKE %s AND state = 'active'"
    return team.admin.sql(query, f"rt\\_%\\_{agent.membership.login}")[0][0]


def test_the_fleet_works_and_doctor_says_what_is_open(team, agent):
    assert spend(agent.store, team.approved(agent))
    status, detail = agent.checkups()["rights"]
    assert status == "warning" and "advisory locks, write temporary files, connect to other" in detail
    assert look(team, times=30) == []


def test_the_manuals_statements_close_every_way(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/fleet.md").read_text()
    with Server() as server:
        url = plain_owners_url(database_url := server.new_database(), "receipts")
        sql(database_url, re.search(r"```sql\n(.*?)```", manual, re.DOTALL)[1])
        agent = Team(tmp_path, url).invite("ci")
        assert agent.checkups()["rights"][0] == "ok"
        assert agent.sql("SHOW temp_file_limit") == [("256MB",)]
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            agent.sql("SELECT lo_creat(-1)")
        with pytest.raises(psycopg.OperationalError, match="this login is for one database"):
            psycopg.connect(agent.url, dbname="postgres")


def test_an_open_console_locks_out_a_login_that_stores_a_large_object_and_says_so(team, agent):
    other = team.invite("other")
    agent.sql("SELECT lo_from_bytea(0, 'x')")
    with following(team.admin.store) as console:
        until(lambda: "the login ci is locked out" in (console.snapshot.error or ""))
    with pytest.raises(OutOfTouch, match="not permitted to log in"):
        until(lambda: agent.sync() and False)
    assert spend(other.store, team.approved(other))
    assert "outside its quota" in team.admin.run("fleet", "list").stdout

    assert team.admin.run("fleet", "remove", "ci").returncode == 0
    assert team.admin.sql("SELECT count(*) FROM pg_largeobject_metadata") == [(0,)] and look(team) == []
    assert spend((again := team.invite("ci")).store, team.approved(again))


def test_a_connection_to_another_database_is_ended(team, agent):
    with psycopg.connect(agent.url, autocommit=True, dbname="postgres") as elsewhere:
        assert look(team) == []
        with pytest.raises(psycopg.OperationalError):
            until(lambda: not elsewhere.execute("SELECT 1"))


def test_a_login_that_fills_its_own_settings_is_locked_out(team, agent):
    names = ", ".join(f"s{os.urandom(20).hex()}" for _ in range(300))
    agent.sql(f"ALTER ROLE CURRENT_USER SET search_path = {names}")
    assert "outside its quota" in look(team)[0]


def test_a_login_that_stores_in_another_database_is_locked_out_and_can_be_removed(team, agent):
    with psycopg.connect(agent.url, dbname="postgres", autocommit=True) as elsewhere:
        elsewhere.execute("SELECT lo_creat(-1)")
    assert "outside its quota" in look(team)[0]
    removal = team.admin.run("fleet", "remove", "ci")
    assert removal.returncode == 0 and "another database" in removal.stderr
    with pytest.raises(psycopg.OperationalError, match="not permitted to log in"):
        agent.sql("SELECT 1")


@pytest.mark.parametrize(
    "statement",
    [
        "SET statement_timeout = 0; DO $$ BEGIN LOOP END LOOP; END $$",
        "SELECT lo_from_bytea(0, 'never committed'), pg_sleep(25)",
    ],
)
def test_a_login_that_keeps_loading_the_server_is_locked_out_for_a_while(team, agent, statement):
    with ThreadPoolExecutor() as pool:
        costly = pool.submit(agent.sql, statement)
        until(lambda: running(team, agent))
        assert "costly queries" in until(lambda: look(team))[0]
        with pytest.raises(psycopg.OperationalError):
            costly.result(60)
    with pytest.raises(psycopg.OperationalError, match="not permitted to log in"):
        agent.sql("SELECT 1")
    team.admin.sql("UPDATE receipt_tui.logins SET strain = 2 WHERE name = 'ci'")
    assert look(team) and not look(team)
    assert spend(agent.store, team.approved(agent))


def test_a_gates_own_writing_is_not_taken_for_abuse(team, agent):
    with psycopg.connect(team.admin.url) as owner, ThreadPoolExecutor() as pool:
        path = team.approved(agent)
        # Keeps the gate's statement running, with a transaction id, for as long as the owner likes.
        owner.execute(
            "CREATE FUNCTION receipt_tui.stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            "WHILE (SELECT restores FROM fleet) = 0 LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END $$;"
            "CREATE TRIGGER stall AFTER INSERT ON receipt_tui.entries EXECUTE FUNCTION receipt_tui.stall()"
        )
        owner.commit()
        spending = pool.submit(spend, agent.store, path)
        until(lambda: team.admin.sql("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
        look(team, times=3)
        strain = team.admin.sql("SELECT max(strain) FROM receipt_tui.logins")
        team.admin.sql("UPDATE receipt_tui.fleet SET restores = 1")
    assert strain == [(0,)] and spending.exception() is None
