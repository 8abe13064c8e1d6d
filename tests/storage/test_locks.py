"""No process can stall the others for long."""

import os
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import pytest

from receipt_tui.errors import Busy, LedgerDamaged
from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Request
from receipt_tui.review import deciding, write_back
from receipt_tui.review.cases import open_case
from receipt_tui.storage.entries import plain_entry
from receipt_tui.storage.local import database
from receipt_tui.storage.locks import turn_at
from receipt_tui.storage.store import Store
from tests.support.forks import Child
from tests.support.gating import approve, held_receipt, in_transaction, log_call, spend


def test_only_storage_code_runs_under_the_write_lock(store, inbox, signer):
    under_lock, sqlite = set(), store.ledger._database

    def note(frame, event, _):
        module = frame.f_globals.get("__name__", "")
        if event == "call" and module.startswith(("receipt_tui", "importlib")) and in_transaction(sqlite):
            under_lock.add(module)

    path = held_receipt(inbox, 1, ".md")
    sys.setprofile(note)
    try:
        with gate.Waiter(store, Request("Task", "act"), 60) as waiter:
            waiter.poll()
        approve(store, signer, path)
        gate.record_outcome(store, spend(store, path), exit_code=0)
    finally:
        sys.setprofile(None)
    assert "receipt_tui.storage.local.sqlite_ledger" in under_lock
    assert {each for each in under_lock if not each.startswith("receipt_tui.storage")} <= {
        "receipt_tui.text.durations",
        "receipt_tui.text.hashing",
    }


def test_a_revocation_does_not_wait_for_a_process_that_is_stuck_on_the_file(
    store, inbox, signer, monkeypatch
):
    monkeypatch.setattr(write_back, "_TURN_SECONDS", 0.1)
    path = held_receipt(inbox, 1, ".md")
    approve(store, signer, path)
    with turn_at(store.home, path):
        recorded = deciding.revoke(store, signer, open_case(store, path))
        assert "lslocks" in recorded.ledger_only and open_case(store, path).state == "revoked"
    write_back.repair(store)
    assert recorded.decision.id in path.read_text()


def is_free(home, name):
    with suppress(Busy), turn_at(home, home / name, 0):
        return True
    return False


@pytest.mark.filterwarnings("ignore:.*fork")
def test_each_file_has_its_own_turn_among_threads_and_processes(tmp_path):
    def free_for_another_process():
        with Child(lambda: [name for name in "ab" if is_free(tmp_path, name)]) as child:
            return child.result()

    descriptors = len(os.listdir("/dev/fd"))
    with turn_at(tmp_path, tmp_path / "a"), ThreadPoolExecutor() as threads:
        assert not threads.submit(is_free, tmp_path, "a").result()
        assert all(threads.map(partial(is_free, tmp_path), ["b", *map(str, range(500))]))
        assert free_for_another_process() == ["b"]
    assert free_for_another_process() == ["a", "b"] and is_free(tmp_path, "a")
    assert len(os.listdir("/dev/fd")) <= descriptors


def test_a_held_write_lock_says_how_to_find_its_holder(store, signer, monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.1)
    with closing(sqlite3.connect(store.ledger.path, isolation_level=None)) as stuck:
        stuck.execute("BEGIN IMMEDIATE")
        with pytest.raises(Busy, match=r"lslocks \| grep 'WRITE.\*ledger.sqlite3-shm'"):
            log_call(Store(), "run")


def test_checkpoints_keep_the_log_short_and_never_overlap_a_commit(store, monkeypatch):
    monkeypatch.setattr(database, "_LOG_BYTES", 200_000)
    sqlite, opened, with_lock = store.ledger._database, database.Database._open, []

    def traced(self):
        connection = opened(self)
        assert connection.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        connection.set_trace_callback(
            lambda sql: "wal_checkpoint" in sql and with_lock.append(in_transaction(sqlite))
        )
        return connection

    monkeypatch.setattr(database.Database, "_open", traced)
    for _ in range(60):
        store.ledger.note(plain_entry("call", store.clock.now(), {"text": "x" * 10_000}))
        assert os.path.getsize(f"{store.ledger.path}-wal") < 300_000
    assert with_lock and all(with_lock)
    assert len(list(store.upkeep.everything())) == 60


def test_a_write_notices_a_ledger_that_went_during_its_operation(store, signer):
    with store.ledger.one_operation(), pytest.raises(LedgerDamaged, match="missing"):
        store.ledger.path.unlink()
        store.ledger.note(plain_entry("call", store.clock.now(), {}))
