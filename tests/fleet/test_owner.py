"""Even the database's owner, with plain SQL, can't make an approval count."""

import pytest

from receipt_tui.errors import BadInput, Refused
from receipt_tui.review import operators
from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from receipt_tui.shift.checkpoints import sign_checkpoint
from receipt_tui.storage.store import Store
from tests.support.gating import approve, denial, hold, revoke, set_policy, spend, write
from tests.support.people import make_key, signer_with
from tests.support.postgres import need_postgres

need_postgres()
import psycopg  # noqa: E402

from receipt_tui.storage.postgres.server import ADD  # noqa: E402
from tests.support.fleet_rows import insert, row_values  # noqa: E402

NOT_HERE = "the approval was not given in this ledger"


def put(team, entry, agent="ci", chain=None, **changes):
    """The owner copies a signed entry onto a chain."""
    fields = {"id": entry.id, "body": entry.body, "signature": entry.signature, "key": entry.key} | changes
    insert(team.admin, chain or entry.digest, entry.kind, agent, **fields)


def last_decision(store):
    return next(store.ledger.newest("decision"))


@pytest.fixture
def dropped(agent):
    path = write(agent.inbox / "drop.txt")
    agent.sync()
    return path


@pytest.fixture(autouse=True)
def _the_owner_is_a_login_too(team):
    team.admin.membership = team.admin.store.membership


def elsewhere(folder, identity, key):
    """An approval of the same bytes, in a home of its own."""
    store = Store(folder / "inbox", folder / "home")
    store.inbox.mkdir(parents=True)
    approve(store, operators.set_up(store, identity, key=key), write(store.inbox / "drop.txt"))
    return store


def test_a_key_that_the_owner_enrols_signs_nothing(team, agent, dropped, tmp_path):
    forger = elsewhere(tmp_path / "forger", "admin@example.com", make_key(tmp_path / "forger.key"))
    team.admin.sql("DELETE FROM receipt_tui.entries WHERE agent = ''")
    put(team, forger.ledger.keyed("signers")[0], "", "team")
    put(team, last_decision(forger))
    fresh = team.another_machine_of(agent)
    assert "not from an enrolled key" in denial(fresh.store, write(fresh.inbox / "drop.txt"))
    assert "no signers that start from" in fresh.run("doctor").stdout


def test_a_true_approval_from_another_ledger_opens_nothing(team, agent, dropped, tmp_path):
    put(team, last_decision(elsewhere(tmp_path / "staging", "admin@example.com", tmp_path / "admin.key")))
    assert denial(agent.store, dropped).startswith(NOT_HERE)


def test_a_true_approval_of_another_agents_identical_file_opens_nothing(team, agent, dropped):
    other = team.invite("other")
    theirs = write(other.inbox / "drop.txt")
    approve(team.admin.store, team.signer, team.mirrored(other.sync(), theirs))
    put(team, last_decision(team.admin.store))
    assert denial(agent.store, dropped) == "the approval was given to other"


def test_an_approval_that_is_moved_behind_its_revocation_opens_nothing(team, agent, dropped):
    mirrored = team.mirrored(agent, dropped)
    approve(team.admin.store, team.signer, mirrored)
    revoke(team.admin.store, team.signer, mirrored)
    approval, revocation = team.admin.store.ledger.about(
        open_case(team.admin.store, mirrored).digest, str(mirrored)
    )
    team.admin.sql("DELETE FROM receipt_tui.entries WHERE kind = 'decision'")
    put(team, revocation)
    put(team, approval)
    assert "not where it was signed" in denial(agent.store, dropped)


def test_an_approval_whose_terms_are_edited_opens_nothing(team, agent, dropped):
    approve(team.admin.store, team.signer, team.mirrored(agent, dropped))
    approval = last_decision(team.admin.store)
    team.admin.sql("DELETE FROM receipt_tui.entries WHERE kind = 'decision'")
    put(team, approval, body=approval.body.replace('"uses":1', '"uses":9'))
    assert "not from an enrolled key" in denial(agent.store, dropped)


def test_removing_the_two_person_rule_lets_no_single_approval_through(team, agent, dropped):
    set_policy(team.admin.store, "[[approval]]\npeople = 2\n")
    operators.publish_rules(team.admin.store, team.signer)
    approve(team.admin.store, team.signer, team.mirrored(agent, dropped))
    team.admin.sql("DELETE FROM receipt_tui.entries WHERE kind = 'rules'")
    fresh = team.another_machine_of(agent)
    assert "rules under which it was given are missing" in denial(
        fresh.store, write(fresh.inbox / "drop.txt")
    )


def test_only_an_administrator_publishes_rules(team):
    machine, signer = team.operator("bo")
    with pytest.raises(Refused, match="only an enrolled administrator"):
        operators.publish_rules(machine.store, signer)


def test_a_gate_refuses_a_database_that_holds_another_fleet(team, agent, dropped):
    team.admin.sql("UPDATE receipt_tui.fleet SET id = repeat('0', 32)")
    with pytest.raises(BadInput, match="this home belongs to"):
        denial(agent.store, dropped)


def test_a_use_that_the_owner_removes_is_not_spent_again_and_the_audit_tells(team, agent, dropped):
    approve(team.admin.store, team.signer, team.mirrored(agent, dropped))
    assert spend(agent.store, dropped)
    clean = audit(team.admin.sync().store)
    assert not clean.findings
    newcomer = team.invite("auditor", operator=True)
    assert not audit(newcomer.sync().store, clean.head).findings

    team.admin.sql("DELETE FROM receipt_tui.entries WHERE kind = 'use'")
    later = team.invite("later", operator=True)
    assert any(
        "no longer reaches the head" in each for each in audit(later.sync().store, clean.head).findings
    )
    assert any("the database lacks ci's use" in each for each in audit(team.admin.sync().store).findings)
    assert denial(agent.store, dropped) == "the approval has been used up"


def test_the_audit_finds_an_entry_that_was_edited_in_the_database(team, agent, dropped):
    approve(team.admin.store, team.signer, team.mirrored(agent, dropped))
    team.admin.sql("UPDATE receipt_tui.entries SET body = replace(body, 'approved', 'rejected')")
    assert any("has been changed in the database" in each for each in audit(team.admin.store).findings)


def test_a_signed_checkpoint_shows_a_newcomer_what_the_owner_removed(team, agent, dropped):
    approve(team.admin.store, team.signer, team.mirrored(agent, dropped))
    assert spend(agent.store, dropped)
    assert "no checkpoint" in audit(team.admin.sync().store).notes[0]
    assert team.admin.run("fleet", "checkpoint").returncode == 0
    hold(agent.store)
    clean = audit(team.invite("auditor", operator=True).sync().store)
    assert not clean.findings and "the checkpoint that admin@example.com signed" in clean.notes[0]

    team.admin.sql("DELETE FROM receipt_tui.entries WHERE kind = 'use'")
    newcomer = team.invite("later", operator=True).sync()
    unenrolled = signer_with(make_key(team.folder / "forger.key"), "admin@example.com")
    sign_checkpoint(team.admin.store, unenrolled, team.admin.store.upkeep.checkpoint())
    (finding,) = audit(newcomer.store).findings
    assert "removed or rewritten" in finding
    assert team.admin.run("fleet", "checkpoint").returncode == 1
    assert team.admin.run("fleet", "checkpoint", "--anyway").returncode == 0
    assert not audit(newcomer.store).findings


def test_an_entry_that_was_being_added_while_a_head_was_taken_does_not_break_it(team, agent):
    with psycopg.connect(agent.url) as slow:
        slow.execute(ADD, row_values(agent))
        hold(agent.store)
        head = audit(team.admin.sync().store).head
    assert not audit(team.admin.sync().store, head).findings
