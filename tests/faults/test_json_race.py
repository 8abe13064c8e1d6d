"""A JSON file has to be replaced to take a copy. Its producer writes it at the same moment."""

import os
import random
import statistics
import sys
import time

import pytest

from receipt_tui.storage.inbox import insertion
from tests.faults.sizes import size
from tests.support.forks import Child, become, forking, needs_root, reachable_folder
from tests.support.gating import approve, denial, held_receipt, write

OLD, COPIED, NEW = b'{"v": 1}', b'{"v": 1, "receipt_decisions": []}', b'{"v": 2}'
PRODUCER, OPERATOR, TEAM = 61_001, 61_002, 61_010
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file leases")


def in_place(path):
    path.write_bytes(NEW)


def by_rename(path):
    write(path.with_name("next"), NEW).rename(path)


def ours(path):
    insertion.replace_if_untouched(path, path.parent, OLD, COPIED)


def compare_then_rename(path):
    """The baseline."""
    with open(draft := path.with_name("draft"), "wb") as file:
        file.write(COPIED)
        file.flush()
        os.fsync(file.fileno())
    if path.read_bytes() == OLD:
        draft.rename(path)


def race(folder, replace, produce, trials, accounts=None):
    """The writes lost, with each write aimed at a random moment of a replacement."""
    path, (near, far) = folder / "card.json", forking.Pipe()

    def settle(side, others_end):
        others_end.close()
        os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[-side]])  # A core each, so they overlap.
        if accounts:
            become(accounts[side], [TEAM], umask=0o002)

    def producer():
        settle(0, near)
        while True:
            far.recv()
            path.unlink(missing_ok=True)
            write(path, OLD)
            far.send("ready")
            moment = far.recv()
            while time.monotonic() < moment:
                pass
            produce(path)
            far.send("written")

    def operator():
        settle(1, far)
        chance, durations, lost = random.Random(1), [0.001], 0
        for _ in range(trials):
            near.send("reset")
            near.recv()
            start = time.monotonic() + 0.0003
            near.send(start + chance.uniform(-0.0002, statistics.median(durations[-50:])))
            while time.monotonic() < start:
                pass
            replace(path)
            durations.append(time.monotonic() - start)
            near.recv()
            lost += path.read_bytes() != NEW
        return lost

    with Child(producer), Child(operator) as replacing:
        far.close()
        return replacing.result(600)


@on_linux
@pytest.mark.parametrize("produce", [in_place, by_rename])
@pytest.mark.parametrize("accounts", [None, pytest.param((PRODUCER, OPERATOR), marks=needs_root)])
def test_a_write_aimed_at_the_replacement_is_kept(produce, accounts):
    trials = size(200, 10_000)
    with reachable_folder() as folder:
        if accounts:
            os.chown(folder, -1, TEAM)
            folder.chmod(0o2770)
        lost, baseline = (race(folder, way, produce, trials, accounts) for way in (ours, compare_then_rename))
    who = "two accounts" if accounts else "one account"
    print(f"\n{produce.__name__}, {who}: {lost} of {trials} writes lost; compare-then-rename lost {baseline}")
    assert lost == 0


def test_the_window_between_the_last_look_and_the_swap(inbox, monkeypatch):
    looks, real_look = [], insertion._is_untouched

    def timed_look(*arguments):
        verdict = real_look(*arguments)
        looks.append(time.perf_counter())
        return verdict

    monkeypatch.setattr(insertion, "_is_untouched", timed_look)
    windows = []
    for _ in range(size(100, 2_000)):
        looks.clear()
        ours(path := write(inbox / "card.json", OLD))
        assert path.read_bytes() == COPIED
        windows.append((looks[1] - looks[0]) * 1e6)
    median, worst = statistics.median(windows), statistics.quantiles(windows, n=100)[-1]
    print(f"\nfrom the look before the swap to the one after: median {median:.0f} µs, p99 {worst:.0f} µs")
    assert median < 5_000


@pytest.mark.parametrize("produce", [in_place, by_rename])
def test_a_write_inside_the_window_is_put_back(inbox, monkeypatch, produce):
    path, real_exchange = write(inbox / "card.json", OLD), insertion._exchange

    def write_first(*arguments):
        monkeypatch.setattr(insertion, "_exchange", real_exchange)
        produce(path)
        return real_exchange(*arguments)

    # As for another account's file. With a lease, the write would wait for this very process.
    monkeypatch.setattr(insertion, "_has_writer", lambda _: False)
    monkeypatch.setattr(insertion, "_exchange", write_first)
    ours(path)
    assert (path.read_bytes(), os.listdir(inbox)) == (NEW, [path.name])


@on_linux
def test_a_file_that_its_producer_holds_open_is_not_replaced(store, inbox, signer):
    path = held_receipt(inbox, 1, ".json")
    with path.open("r+") as file:
        assert "being written" in approve(store, signer, path).ledger_only
        assert os.path.samestat(os.fstat(file.fileno()), path.stat())
    assert denial(store, path) is None
