"""Format 2: its frozen home, what its decisions name, and the way there from format 1."""

import json
import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

from receipt_tui.review import operators
from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from receipt_tui.storage.entries import NewEntry
from receipt_tui.storage.local.database import Database
from receipt_tui.storage.store import Store
from tests.storage import test_format_1
from tests.support.forks import Child
from tests.support.gating import approve, denial, edit_ledger, in_transaction, spend, write

FIXTURES = Path(__file__).parents[1] / "fixtures"
HEAD = "12:099479aceca441078b6dfe50ebc0bba1bca743e90db7ded5d69b83ec13f94d2b"


def thawed(format, folder):
    """At the time when its one live approval was given."""
    shutil.copytree(FIXTURES / f"format-{format}", folder)
    edit_ledger(store := Store(folder / "inbox", folder / "home"), (folder / "ledger.sql").read_text())
    then = open_case(store, store.inbox / "approved.yaml").history.decisions[0].decision.decided_at
    store.clock.now = lambda: then
    return store


def test_the_frozen_home_opens_whole_and_its_approval_opens_the_gate(tmp_path):
    store = thawed(2, tmp_path / "frozen")
    result = audit(store, HEAD)
    assert (result.findings, result.head, result.signatures, result.receipts) == ([], HEAD, 10, 4)
    cases = {path.stem: open_case(store, path) for path in store.inbox.iterdir()}
    assert all(
        case.state == name and case.document.copies for name, case in cases.items() if name != "approved"
    )
    assert cases["approved"].history.taken_by == "oncall@example.com"
    assert cases["approved"].history.remarks[-1].text == "asked the table's owner"
    spent = [bool(spend(store, cases["approved"].path, destination="db.example.com")) for _ in range(3)]
    assert spent == [True, True, False]


def test_a_decision_names_its_ledger_a_relative_path_and_the_entry_before_it(store, signer):
    (store.inbox / "team").mkdir()
    path = write(store.inbox / "team" / "drop.txt")
    assert spend(store, path) is None
    before = list(store.upkeep.everything())[-1]
    decision = approve(store, signer, path).decision
    statement = json.loads(next(store.ledger.newest("decision")).body)
    named = {name: statement.get(name) for name in ("version", "ledger", "path", "follows", "location")}
    name = store.ledger.identity().name
    assert named == {
        "version": 2,
        "ledger": name,
        "path": "team/drop.txt",
        "follows": before.id,
        "location": None,
    }
    assert decision.location == open_case(store, path).history.decisions[0].decision.location == str(path)


def replay(entry, store):
    new = NewEntry(entry.id, "decision", entry.body, entry.digest, entry.location, signature=entry.signature)
    assert store.ledger.add_if_unchanged(new, {})


def test_an_approval_that_is_copied_into_another_ledger_with_the_same_key_opens_nothing(
    store, signer, tmp_path
):
    approve(store, signer, write(store.inbox / "drop.txt"))
    other = Store(tmp_path / "other-inbox", tmp_path / "other-home")
    operators.set_up(other, signer.identity, key=tmp_path / "oncall.key")
    replay(next(store.ledger.newest("decision")), other)
    assert "not given in this ledger" in denial(other, write(tmp_path / "drop.txt"))


def test_a_format_1_approval_counts_only_where_it_stood_before_the_migration(tmp_path):
    old = thawed(1, tmp_path / "old")
    path, other = old.inbox / "approved.yaml", Store(old.inbox, tmp_path / "other-home")
    other.clock.now = old.clock.now
    other.upkeep.create_if_missing()
    shutil.copy(old.signers_file, other.home)
    for entry in old.ledger.keyed("signers"):
        other.ledger.add_if_unchanged(
            NewEntry(entry.id, "signer", entry.body, None, None, entry.key, entry.signature), {}
        )
    case = open_case(old, path)
    replay(old.ledger.about(case.digest)[0], other)
    assert "not given in this ledger" in denial(other, write(tmp_path / path.name, case.content))


def test_looking_leaves_format_1_as_it_is(tmp_path):
    store = thawed(1, tmp_path / "old")
    assert denial(store, store.inbox / "approved.yaml", destination="db.example.com") is None
    assert not audit(store).findings and Database(store.home).format == 1


def spend_until_killed(store, statements):
    query, counter = Database.query, count()

    def dying(database, sql, *values):
        if in_transaction(database) and next(counter) == statements:
            os.kill(os.getpid(), signal.SIGKILL)
        return query(database, sql, *values)

    Database.query = dying
    killed = Store(store.inbox, store.home)
    killed.clock.now = store.clock.now
    return bool(spend(killed, store.inbox / "approved.yaml", destination="db.example.com"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_migration_survives_a_kill_before_each_of_its_statements(tmp_path):
    store = thawed(1, tmp_path / "old")
    for statements in count():
        with Child(spend_until_killed, store, statements) as child:
            if child.result():
                break
        assert Database(store.home).format == 1 and not audit(store, test_format_1.HEAD).findings
    assert statements > 5 and Database(store.home).format == 2
    assert not audit(store, test_format_1.HEAD).findings
    assert [
        bool(spend(store, store.inbox / "approved.yaml", destination="db.example.com")) for _ in range(2)
    ] == [
        True,
        False,
    ]
