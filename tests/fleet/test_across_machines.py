"""An agent on one machine, operators on others."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from receipt_tui import Gate
from receipt_tui.errors import Conflict, Refused
from receipt_tui.queue.queue import Queue
from receipt_tui.review import deciding, operators
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from receipt_tui.storage import clock
from receipt_tui.storage.files import diff_path
from tests.support import processes
from tests.support.following import following
from tests.support.gating import (
    SUFFIXES,
    approve,
    denial,
    held_receipt,
    hold,
    reject,
    revoke,
    set_policy,
    spend,
    state,
    task_entry,
    write,
)
from tests.support.people import make_key
from tests.support.postgres import need_postgres

need_postgres()
import psycopg  # noqa: E402

from receipt_tui.storage.postgres.server import ADD  # noqa: E402
from tests.support.fleet_rows import row_values  # noqa: E402


def test_three_steps_lead_from_an_empty_database_to_a_gated_command(database_url, tmp_path):
    def machine(name, **variables):
        (folder := tmp_path / name).mkdir()
        places = {"RECEIPT_TUI_HOME": str(folder / "home"), "RECEIPT_TUI_INBOX": str(folder / "inbox")}
        return {"env": os.environ | places | variables, "cwd": folder}

    admin = machine("admin", RECEIPT_TUI_DATABASE=database_url)
    key = make_key(tmp_path / "key")
    assert processes.run("init", "--identity", "a@example.com", "--key", key, **admin).returncode == 0
    founded = processes.run("fleet", "init", **admin)
    assert founded.returncode == 0, founded.stderr
    lines = processes.run("fleet", "invite", "ci", **admin).stdout.splitlines()
    ci = machine("ci", **dict(line.split("=", 1) for line in lines))

    job = processes.start("run", "--class", "spend", "--", "touch", "ran", **ci)
    (row,) = processes.until(lambda: json.loads(processes.run("list", "--json", **admin).stdout))
    assert row["waiting"] == 1 and "/inbox/ci/" in row["path"] and not (ci["cwd"] / "ran").exists()
    assert processes.run("approve", row["path"], **admin).returncode == 0
    assert job.wait(60) == 0 and (ci["cwd"] / "ran").exists()

    (written,) = (ci["cwd"] / "inbox").glob("*.json")
    decision, outcome = json.loads(written.read_text())["receipt_decisions"]
    assert (decision["verdict"], outcome["exit_code"]) == ("approved", 0)
    for each in (admin, ci):
        audit = processes.run("audit", **each)
        assert audit.returncode == 0, audit.stdout + audit.stderr
    with open(row["path"]) as mirrored:
        assert mirrored.read() == written.read_text()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_dropped_file_comes_by_sync_and_each_decision_is_written_back_into_it(team, agent, suffix):
    (agent.inbox / "deep").mkdir()
    path = held_receipt(agent.inbox / "deep", 1, suffix)
    mirrored = team.mirrored(agent.sync(), path)
    assert open_case(team.admin.store, mirrored).sender == "ci"
    approval = approve(team.admin.store, team.signer, mirrored).decision
    assert (approval.agent, approval.path) == ("ci", f"deep/1{suffix}")
    revoke(team.admin.store, team.signer, mirrored)
    assert len(open_case(agent.sync().store, path).document.copies) == 2
    assert path.read_bytes() == mirrored.read_bytes() and str(team.admin.inbox) not in path.read_text()
    assert agent.sql("SELECT count(*) FROM receipt_tui.entries WHERE kind = 'file'") == [(1,)]


def test_a_running_sync_sends_a_file_and_writes_its_rejection_back(team, agent):
    syncing = agent.start("sync")
    path = write(agent.inbox / "drop.txt")
    reject(team.admin.store, team.signer, team.mirrored(agent, path), "not on a Friday")
    processes.until(lambda: "not on a Friday" in path.read_text())
    syncing.terminate()
    assert syncing.wait(60) == 0


def test_an_edit_makes_the_decision_stale_and_the_next_one_is_written_back_too(team, agent):
    path = held_receipt(agent.inbox, 1, ".json")
    approve(team.admin.store, team.signer, mirrored := team.mirrored(agent.sync(), path))
    agent.sync()
    path.write_text(path.read_text().replace("carts_1", "orders", 1))
    assert "stale" in denial(agent.sync().store, path)
    assert state(team.admin.sync().store, mirrored) == "stale"
    approve(team.admin.store, team.signer, mirrored)
    assert spend(agent.store, path)
    assert [copy["verdict"] for copy in json.loads(path.read_text())["receipt_decisions"]] == ["approved"] * 2


def test_a_log_that_grows_is_sent_piece_by_piece_and_decided_task_by_task(team, agent):
    path = write(agent.inbox / "log.md", "# Log\n\n" + task_entry("OPS-1"))
    mirrored = team.mirrored(agent.sync(), path)
    with path.open("a") as log:
        log.write(task_entry("OPS-2"))
    agent.sync()
    approve(team.admin.sync().store, team.signer, f"{mirrored}#2")
    assert spend(agent.store, f"{path}#2") and not spend(agent.store, f"{path}#1")
    sizes = agent.sql("SELECT octet_length(data) FROM receipt_tui.entries WHERE kind = 'file' ORDER BY n")
    assert sizes[1] == (len(task_entry("OPS-2")),) and path.read_bytes() == mirrored.read_bytes()


def test_a_file_outside_the_inbox_can_be_waited_on(team, agent):
    path = write(agent.folder / "HANDOFF.txt")
    job = agent.start("wait", path)
    case = team.waiting()
    reject(team.admin.store, team.signer, case.path, "wrong customer")
    assert (
        job.wait(60) == 1 and "wrong customer" in job.stderr.read() and "wrong customer" in path.read_text()
    )


def test_two_machines_of_one_login_do_not_hide_each_others_files(team, agent):
    for number, machine in enumerate([agent, team.another_machine_of(agent)]):
        write(machine.inbox / "handoff.md", task_entry(f"OPS-{number}"))
        machine.sync().sync()
    assert sorted(row.task_id for row in Queue(team.admin.sync().store).refresh().rows) == ["OPS-0", "OPS-1"]


def test_a_later_job_on_a_new_machine_spends_the_approval_of_an_earlier_one(team, agent):
    path = team.approved(agent)
    for number in range(30):
        hold(agent.store, f"something else {number}")
    later = team.another_machine_of(agent)
    assert spend(later.store, copied := write(later.inbox / path.name, path.read_bytes()))
    assert "receipt_decisions" in copied.read_text()
    assert later.store.ledger.database.query("SELECT count(*) FROM links")[0][0] < 10


def test_what_is_written_into_the_mirror_is_not_vouched_for_and_what_is_deleted_comes_back(team, agent):
    mirrored = team.mirrored(agent, hold(agent.store))
    assert open_case(team.admin.store, write(mirrored.with_name("planted.txt"))).sender is None
    mirrored.unlink()
    assert open_case(team.admin.sync().store, mirrored).sender == "ci"
    mirrored.write_text(mirrored.read_text().replace("refund", "delete"))
    assert open_case(team.admin.store, mirrored).sender is None


def test_a_file_that_is_too_large_to_send_still_reaches_the_queue(team, agent):
    path = write(agent.inbox / "huge.md", "x" * 5_000_000)
    case = open_case(team.admin.store, team.mirrored(agent.sync(), path))
    assert case.assessment.blocked and "over the limit" in case.receipt.blockers[0].text


def test_roles_and_the_two_person_rule_bind_a_gate_that_has_no_policy(team, agent):
    (first, bo), (second, cy) = team.operator("bo", ["finance"]), team.operator("cy", ["finance"])
    set_policy(team.admin.store, '[[approval]]\nclass = "spend"\nroles = ["finance"]\npeople = 2\n')
    path = hold(agent.store)
    with pytest.raises(Refused, match="fleet rules --publish"):
        approve(team.admin.store, team.signer, team.mirrored(agent, path))
    assert "people = 2" in team.admin.run("fleet", "rules", "--publish").stdout
    with pytest.raises(Refused, match="role finance"):
        approve(team.admin.store, team.signer, team.mirrored(agent, path))

    approve(first.store, bo, team.mirrored(agent, path, at=first))
    assert "2 different people" in denial(agent.store, path)
    approve(second.store, cy, team.mirrored(agent, path, at=second))
    assert denial(agent.store, path) is None
    assert len(open_case(agent.sync().store, path).document.copies) == 2
    operators.remove_signer(team.admin.store, team.signer, cy.identity)
    assert not spend(agent.store, path)


def test_the_second_of_two_operators_who_decide_together_is_told(team, agent):
    machine, signer = team.operator("bo")
    path = hold(agent.store)
    shown = open_case(machine.store, team.mirrored(agent, path, at=machine))
    reject(team.admin.store, team.signer, team.mirrored(agent, path))
    with pytest.raises(Conflict, match="rejected it meanwhile"):
        deciding.approve(machine.store, signer, shown, Terms())


def test_approvals_expire_by_the_servers_clock(team, agent, monkeypatch):
    path = team.approved(agent)
    for days in (-400, 400):
        monkeypatch.setattr(clock, "utc_now", lambda: datetime.now(UTC) + timedelta(days))  # noqa: B023
        assert denial(agent.store, path) is None


def test_a_machine_whose_clock_is_behind_gets_no_more_time(team, agent, monkeypatch):
    mirrored = team.mirrored(agent, path := hold(agent.store))
    approval = approve(team.admin.store, team.signer, mirrored, seconds=1).decision
    monkeypatch.setattr(clock, "utc_now", lambda: datetime.now(UTC) - timedelta(days=1))
    processes.until(lambda: datetime.now(UTC) > approval.expires_at)
    assert "expired" in denial(agent.store, path) and not spend(agent.store, path)


def test_hold_wait_and_verify_keep_an_approvals_limits_and_a_colleague_reads_the_note(team, agent):
    asked = ["--task", "FIN-88 Refund", "--action", "refund it", "--class", "spend", "--amount", "18.00 EUR"]
    path = agent.run("hold", *asked).stdout.strip()
    job = agent.start("wait", path, "--amount", "18.00 EUR")
    mirrored, (colleague, _) = team.waiting().path, team.operator("bo")
    assert colleague.run("note", team.waiting(at=colleague).path, "finance agrees").returncode == 0
    assert "finance agrees" in team.admin.run("show", mirrored).stdout
    assert team.admin.run("approve", mirrored, "--uses", "2").returncode == 0
    assert job.wait(60) == 0
    answers = [agent.run("verify", path, "--amount", amount).returncode for amount in ("9 EUR", "99 EUR")]
    assert answers == [0, 1]


def test_the_console_sees_an_agent_wait_die_and_come_back(team, agent):
    with following(team.admin.store) as console:
        job = agent.start("run", "--", "true")
        processes.until(lambda: console.snapshot.waiting, 90)
        job.send_signal(signal.SIGSTOP)

        def lease_runs_out():
            team.admin.sql("UPDATE receipt_tui.leases SET until = now()")
            return [row.state for row in console.snapshot.rows] == ["abandoned"]

        processes.until(lease_runs_out)
        job.send_signal(signal.SIGCONT)
        processes.until(lambda: console.snapshot.waiting)
        job.kill()


def test_one_operators_archiving_clears_the_others_inboxes(team, agent):
    machine, _ = team.operator("bo")
    path = write(agent.inbox / "drop.txt")
    diff_path(path).write_text("diff --git a/x b/x\n")
    theirs = team.mirrored(agent.sync(), path, at=machine)
    assert diff_path(theirs).read_text() == "diff --git a/x b/x\n"
    reject(team.admin.store, team.signer, team.mirrored(agent, path))
    assert team.admin.run("archive").returncode == 0
    for each in (team.admin, machine):
        assert not list((each.sync().sync().inbox / "ci").iterdir())
        assert "rejected" in each.run("list", "--archived").stdout
        assert audit(each.store).findings == []
    assert path.exists()


def test_an_operators_own_agent_is_seen_and_decided_on_by_a_colleague(team):
    machine, signer = team.operator("bo")
    job = team.admin.start("run", "--", "true")
    case = team.waiting(at=machine)
    assert case.sender == "admin"
    approve(machine.store, signer, case.path)
    assert job.wait(60) == 0
    assert [row.state for row in Queue(team.admin.sync().store).refresh().rows] == ["used"]


def test_the_python_api_waits_on_another_machines_decision(team, agent):
    with ThreadPoolExecutor() as pool:
        gate = Gate(agent.inbox, home=agent.home)
        asking = pool.submit(gate.ask, "FIN-1 Refund", "refund the charge", action_class="spend", timeout=90)
        approve(team.admin.store, team.signer, team.waiting().path, note="go on")
        assert asking.result(60)


def test_a_long_lived_gate_learns_of_a_new_signer_before_it_reads_their_approval(team, agent):
    path = hold(agent.store)
    later = team.another_machine_of(agent).sync()
    machine, signer = team.operator("bo")
    approve(machine.store, signer, team.mirrored(agent, path, at=machine))
    assert state(later.store, write(later.inbox / path.name, path.read_bytes())) == "approved"


def test_a_job_that_timed_out_and_runs_again_in_a_new_container_uses_the_late_approval(team, agent):
    assert agent.run("run", "--timeout", "0.1s", "--", "touch", "ran").returncode == 125
    (mirrored,) = (team.admin.sync().inbox / "ci").glob("*.json")
    assert state(team.admin.store, mirrored) == "missed"
    approve(team.admin.store, team.signer, mirrored)
    shutil.rmtree(agent.home / "fleet")
    shutil.rmtree(agent.inbox)
    assert agent.run("run", "--timeout", "30s", "--", "touch", "ran").returncode == 0
    assert len(open_case(agent.store, agent.inbox / mirrored.name).document.copies) == 2


def test_an_agent_does_not_have_the_server_sift_the_others_entries_twice(team, agent):
    agent.sync()
    hold(team.invite("other").store)
    ((last,),) = team.admin.sql("SELECT max(seq) FROM receipt_tui.entries")
    assert agent.sync().store.fleet.ledger.recalled("last_seq") == last


@pytest.mark.parametrize("statistics", ["SELECT", "ANALYZE"])
def test_a_gates_statements_read_few_rows_however_many_there_are(team, agent, statistics):
    def add_many(whose):
        team.admin.sql(
            "INSERT INTO receipt_tui.entries (agent, chain, n, id, kind, body, hash) "
            "SELECT %s, i, 1, i, 'use', '', '' FROM generate_series(1, 2000) i",
            whose,
        )

    add_many("ci")
    ((news,),) = agent.sql("SELECT receipt_tui.news(NULL, 0, '')")
    add_many("other")
    team.admin.sql(statistics)
    entry, data, _, era, until = row_values(agent)
    guards = json.dumps([["ci", "2" * 64, None, 0], ["ci", None, "a key", 0]])
    with psycopg.connect(agent.url) as connection:
        connection.execute(ADD, [entry, data, guards, era, until])
        connection.execute("SELECT receipt_tui.renew('ci', %s)", [[json.loads(entry)["id"]]])
        connection.execute("SELECT receipt_tui.news(%s, %s, '')", [news["snapshot"], news["last_seq"]])
        (read,) = connection.execute(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'entries'"
        ).fetchone()
    assert 0 < read < 50
