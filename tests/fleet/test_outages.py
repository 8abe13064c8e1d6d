"""The server is killed, fails over, sits behind a pooler, or is cut off in the middle of a commit."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from receipt_tui.errors import OutOfTouch, StorageError
from receipt_tui.gate import gate
from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from receipt_tui.storage.entries import TEAM_CHAINS
from tests.support.following import following
from tests.support.gating import approve, denial, hold, reject, spend, state, task_entry, write
from tests.support.mcp_wire import Session, request
from tests.support.needs import need
from tests.support.postgres import Pooler, Relay, Server, need_postgres, pgbouncer_program, sql
from tests.support.processes import until
from tests.support.webhook import running_webhook

need_postgres()
import psycopg  # noqa: E402

from receipt_tui.storage.postgres.server import ADD  # noqa: E402
from tests.support.fleet_rows import row_values  # noqa: E402
from tests.support.fleets import Team  # noqa: E402

USE, DECISION = b'"kind": "use"', b'"kind": "decision"'


@pytest.fixture
def own_server():
    with Server() as server:
        yield server


@pytest.fixture
def own_team(own_server, tmp_path):
    return Team(tmp_path, own_server.url())


def uses(team):
    return team.admin.sql("SELECT count(*) FROM receipt_tui.entries WHERE kind = 'use'")[0][0]


def test_over_a_crash_the_gate_is_closed_the_console_says_so_and_a_waiting_agent_carries_on(
    own_server, own_team
):
    team, agent = own_team, own_team.invite("ci")
    earlier = hold(agent.store)
    approve(team.admin.store, team.signer, team.mirrored(agent, earlier))
    assert denial(agent.store, earlier) is None
    job = agent.start("run", "--", "touch", "ran")
    waiting = team.waiting()
    snapshots = []
    with following(team.admin.store, snapshots.append) as console:
        until(lambda: console.snapshot.waiting)

        own_server.kill()
        for command in (["verify", earlier], ["wait", earlier], ["run", "--", "touch", "ran"]):
            result = agent.run(*command)
            assert result.returncode and "out of touch" in result.stderr
        with pytest.raises(OutOfTouch):
            approve(team.admin.store, team.signer, waiting.path)
        until(lambda: "out of touch" in (console.snapshot.error or ""))
        written_meanwhile = hold(agent.store)

        own_server.start()
        until(
            lambda: not console.snapshot.error and (team.admin.inbox / "ci" / written_meanwhile.name).exists()
        )
        approve(team.admin.store, team.signer, team.waiting().path)
        assert not any(row.state == "abandoned" for snapshot in snapshots for row in snapshot.rows)
        until(lambda: job.poll() is not None)
    assert job.returncode == 0 and (agent.folder / "ran").exists()
    assert spend(agent.store, earlier) and uses(team) == 2


def test_an_outcome_in_an_outage_is_sent_afterwards(team, agent, server):
    with Relay(server.port) as network:
        agent = agent.through(network.port)
        mirrored = team.mirrored(agent, path := hold(agent.store))
        approve(team.admin.store, team.signer, mirrored)
        permit = spend(agent.store, path)
        network.down = True
        until(lambda: "out of touch" in agent.run("sync", "--once").stderr)
        assert gate.record_outcome(agent.store, permit, exit_code=7) is None
        assert not open_case(team.admin.sync().store, mirrored).history.outcomes
        network.down = False
        agent.sync()
    assert open_case(team.admin.sync().store, mirrored).history.outcomes[0].exit_code == 7
    assert mirrored.read_bytes() == path.read_bytes()


@pytest.mark.parametrize("revoked_meanwhile", [False, True])
def test_a_use_whose_answer_is_lost_is_spent_once(team, agent, server, revoked_meanwhile):
    with Relay(server.port) as network:
        network.break_after = USE
        job = agent.through(network.port).start("run", "--", "sh", "-c", "echo >> ran")
        approve(team.admin.store, team.signer, path := team.waiting().path)
        until(lambda: network.down)
        assert uses(team) == 1 and not (agent.folder / "ran").exists()
        if revoked_meanwhile:
            reject(team.admin.sync().store, team.signer, path)
        network.down = False
        assert job.wait(60) == (125 if revoked_meanwhile else 0)
    assert uses(team) == 1
    assert (
        not (agent.folder / "ran").exists()
        if revoked_meanwhile
        else (agent.folder / "ran").read_text() == "\n"
    )


def test_a_decision_whose_answer_is_lost_is_not_acknowledged_and_stands_once(team, agent, server):
    machine, signer = team.operator("bo")
    with Relay(server.port) as network:
        machine = machine.through(network.port)
        mirrored = team.mirrored(agent, path := hold(agent.store), at=machine)
        network.break_after = DECISION
        with pytest.raises(OutOfTouch, match="may or may not"):
            approve(machine.store, signer, mirrored)
        network.down = False
        assert len(open_case(machine.sync().store, mirrored).history.decisions) == 1
    assert spend(agent.store, path) and not spend(agent.store, path)


def test_a_server_that_falls_silent_is_given_up_on(agent, server):
    with Relay(server.port) as network:
        connection = agent.through(network.port).store.fleet.ledger.server.connection
        connection.run("SELECT 1")
        network.silent = True
        with pytest.raises(OutOfTouch, match="didn't answer"):
            connection.run("SELECT 1", seconds=0.2)


def test_after_a_failover_to_a_lagging_standby_no_use_is_spent_twice(own_server, own_team):
    team, agent = own_team, own_team.invite("ci")
    path = hold(agent.store)
    approve(team.admin.store, team.signer, team.mirrored(agent, path))
    unspent = path.read_bytes()
    with Server(standby_of=own_server, settings="primary_conninfo = ''") as standby:
        assert spend(agent.store, path)
        job = agent.start("run", "--", "touch", "ran")
        team.waiting()
        own_server.kill()
        standby.kill()
        standby.start(own_server.port)
        sql(standby.url(), "SELECT pg_promote()")

        # A machine that never saw the use, and an operator who never saw the waiting agent.
        fresh, newcomer = team.another_machine_of(agent), team.invite("bo", operator=True)
        reason = denial(fresh.store, write(fresh.inbox / path.name, unspent))
        assert "failed over" in reason or "used up" in reason
        assert not spend(fresh.store, fresh.inbox / path.name)
        approve(newcomer.store, team.signer, team.waiting(at=newcomer).path)
        assert job.wait(60) == 0
        assert not audit(team.admin.sync().store).findings


def test_a_failover_voids_live_approvals_and_they_can_be_given_again(team, agent):
    mirrored = team.mirrored(agent, path := hold(agent.store))
    approve(team.admin.store, team.signer, mirrored)
    assert team.admin.run("fleet", "restored").returncode == 0
    assert "failed over or been restored" in denial(agent.store, path)
    assert "held" in team.admin.run("list").stdout
    approve(team.admin.store, team.signer, mirrored)
    assert spend(agent.store, path)


def test_a_restored_dump_voids_its_approvals(own_server, own_team):
    team, agent = own_team, own_team.invite("ci")
    path = team.approved(agent)
    unspent, dump = path.read_bytes(), own_server.folder / "dump"
    own_server.run("pg_dump", "-Fc", "-f", dump, own_server.url())
    assert spend(agent.store, path)
    own_server.run("pg_restore", "--clean", "-d", own_server.url(), dump)
    fresh = team.another_machine_of(agent)
    assert "restored" in denial(fresh.store, write(fresh.inbox / path.name, unspent))


def test_a_dump_moves_the_fleet_to_a_new_server_where_its_heads_still_hold(own_server, own_team):
    team, agent = own_team, own_team.invite("ci")
    team.admin.sql("DO $$ BEGIN FOR i IN 1..2000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$")
    path = team.approved(agent)
    head, dump = audit(team.admin.store).head, own_server.folder / "dump"
    own_server.run(
        "pg_dumpall", "--roles-only", "-d", own_server.url(), "-f", roles := dump.with_name("roles")
    )
    own_server.run("pg_dump", "-f", dump, own_server.url())
    own_server.kill()
    with Server() as new:
        new.run("psql", "-f", new.write("dump", roles.read_text() + dump.read_text()), new.url())
        new.kill()
        new.start(own_server.port)
        assert "fleet restored" in agent.run("sync", "--once").stderr
        assert team.admin.run("fleet", "restored").returncode == 0
        assert not spend(agent.store, path)
        assert agent.sql("SELECT has_database_privilege(current_database(), 'TEMPORARY')") == [(False,)]
        approve(team.admin.sync().store, team.signer, team.mirrored(agent, path))
        assert spend(agent.store, path)
        assert not audit(team.admin.sync().store, head).findings
        # The old rows' transaction ids are far ahead of this server's, and must not come again at each look.
        assert team.admin.sync().store.fleet.ledger.news.seqs == []


def test_a_commit_that_the_synchronous_standby_never_got_opens_nothing(own_server, own_team):
    team, agent = own_team, own_team.invite("ci")
    path = team.approved(agent)
    sql(own_server.url(), "ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    sql(own_server.url(), "SELECT pg_reload_conf()")
    probe = "SELECT pg_logical_emit_message(true, '', '')"
    cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with ThreadPoolExecutor() as pool:
        while True:  # Until the server has taken the setting in.
            probing = pool.submit(sql, own_server.url(), probe)
            if until(lambda: sql(own_server.url(), cancel) or probing.done()) is not True:  # noqa: B023
                break
        spending = pool.submit(spend, agent.store, path)
        until(lambda: sql(own_server.url(), cancel) is not None and spending.done())
        with pytest.raises(StorageError, match="may lose what it just took"):
            spending.result(60)


def test_behind_a_pooler_polling_is_enough(team, agent, server):
    need(pgbouncer_program(), "PgBouncer")
    machine, signer = team.operator("bo")
    with Pooler(server) as pooler:
        agent, machine = agent.through(pooler.port), machine.through(pooler.port)
        job = agent.start("run", "--", "true")
        approve(machine.store, signer, path := team.waiting(at=machine).path)
        assert job.wait(60) == 0
        assert state(machine.sync().store, path) == "used"
        assert agent.checkups()["rights"][0] == "ok"


def test_behind_a_pooler_a_waiting_agent_outlasts_the_server_and_the_pooler(own_server, own_team):
    need(pgbouncer_program(), "PgBouncer")
    team, agent = own_team, own_team.invite("ci")
    with Pooler(own_server) as pooler:
        job = agent.through(pooler.port).start("run", "--", "sh", "-c", "echo >> ran")
        path = team.waiting().path
        own_server.kill()
        pooler.kill()
        own_server.start()
        approve(team.admin.store, team.signer, path)
        pooler.start()
        assert job.wait(60) == 0
    assert uses(team) == 1 and (agent.folder / "ran").read_text() == "\n"


def test_notify_and_sync_outlast_an_outage(team, agent, server):
    with Relay(server.port) as network, running_webhook() as webhook:
        agent.through(network.port).start("sync")
        team.admin.through(network.port).start("notify", webhook.url)
        write(agent.inbox / "before.txt")
        until(lambda: "ci/before.txt" in "".join(webhook.messages), 90)
        network.down = True
        until(lambda: "out of touch" in agent.run("list").stderr)
        write(agent.inbox / "during.txt", task_entry("OPS-2"))
        network.down = False
        until(lambda: "ci/during.txt" in "".join(webhook.messages), 90)
    assert "".join(webhook.messages).count("ci/before.txt") == 1


def test_of_many_machines_that_race_for_a_use_one_gets_it(team, agent):
    machines = [team.another_machine_of(agent, f"runner-{number}") for number in range(6)]
    for round in range(3):
        path = hold(agent.store, f"refund {round}")
        approve(team.admin.store, team.signer, team.mirrored(agent, path), uses=2)
        files = [write(machine.inbox / path.name, path.read_bytes()) for machine in machines]
        with ThreadPoolExecutor(len(machines)) as pool:
            permits = pool.map(spend, [machine.store for machine in machines], files)
        assert sum(map(bool, permits)) == 2
    assert uses(team) == 6


def test_an_entry_that_commits_late_is_not_missed(team, agent):
    with closing(psycopg.connect(agent.url)) as slow:
        slow.execute(ADD, row_values(agent))
        team.mirrored(agent.sync(), hold(agent.store))
        agent.sync()
        slow.commit()
    for machine in (team.admin, agent):
        assert len(list(machine.sync().store.ledger.newest("hold"))) == 1


def test_with_two_hosts_in_its_url_a_waiting_agent_finds_the_new_primary(own_server, own_team):
    team, agent = own_team, own_team.invite("ci")
    with Server(standby_of=own_server) as standby:
        hosts = f"{standby.port},127.0.0.1:{own_server.port}"
        job, admin = agent.through(hosts).start("run", "--", "true"), team.admin.through(hosts)
        team.waiting(at=admin)
        own_server.kill()
        sql(standby.url(), "SELECT pg_promote()")
        approve(admin.store, team.signer, team.waiting(at=admin).path)
        assert job.wait(60) == 0


def test_an_approval_that_was_judged_just_before_a_failover_is_judged_again(team, agent):
    approve(team.admin.store, team.signer, team.mirrored(agent, hold(agent.store)))
    seen = agent.sync().store.ledger.versions(*TEAM_CHAINS)
    team.admin.run("fleet", "restored")
    assert agent.sync().store.ledger.versions(*TEAM_CHAINS) != seen


def test_the_proxy_starts_in_an_outage_and_passes_what_policy_allows(agent, server, monkeypatch):
    with Relay(server.port) as network:
        network.down, agent = True, agent.through(network.port)
        (agent.home / "policy.toml").write_text('[[rule]]\ntools = "*look_up"\neffect = "allow"\n')
        monkeypatch.setenv("RECEIPT_TUI_HOME", str(agent.home))
        session = Session(agent.folder / "received")
        with session.process:
            assert session.ask(request(1, "tools/call", name="look_up", arguments={}))["result"] == {
                "content": []
            }
            assert "out of touch" in str(session.ask(request(2, "tools/call", name="refund", arguments={})))
            session.process.terminate()
