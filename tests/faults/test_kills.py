"""kill -9 in the middle of a decision."""

import os
import random
import signal
import sys
import time
from collections import Counter
from itertools import count

import pytest

from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from tests.faults.sizes import size
from tests.support.forks import Child, import_everything
from tests.support.gating import SUFFIXES, approve, held_receipt, reject, write
from tests.support.processes import run

LASTING_CALLS = {"write", "fsync", "fchmod", "unlink", "rename", "execute"}


class Wreckage:
    """What each killed decision left, to be checked again after the next start."""

    def __init__(self, store):
        import_everything()
        store.ledger.close()
        self._store, self._left, self.stages = store, {}, Counter()

    def inspect(self, path, original, acknowledged):
        case = open_case(self._store, path)
        assert case.content == original
        assert not case.unreadable
        ids = [each.decision.id for each in case.history.decisions]
        if acknowledged:
            assert ids == [acknowledged] == [copy.id for copy in case.document.copies]
            stage = "acknowledged"
        else:
            stage = "copied" if case.document.copies else "in the ledger only" if ids else "not recorded"
        self.stages[stage] += 1
        self._left[path] = original, ids
        # So that the next process is the only one with the ledger open, and its log has to be recovered.
        self._store.ledger.close()

    def check_the_next_start_repairs_it(self):
        assert run("list").returncode == 0
        for path, (original, ids) in self._left.items():
            case = open_case(self._store, path)
            assert (case.content, [copy.id for copy in case.document.copies]) == (original, ids)
        assert set(self._store.inbox.iterdir()) == set(self._left)
        assert not self._store.owed.owed_copies()
        assert not audit(self._store).findings


def test_a_kill_at_a_random_moment_damages_nothing_and_loses_nothing(store, inbox, signer):
    chance, wreckage, durations = random.Random(1), Wreckage(store), []

    def decide(path, verdict):
        return verdict(store, signer, path).decision.id

    kills, numbers = 0, count()
    while kills < size(60, 1_000):
        number = next(numbers)
        path = held_receipt(inbox, number, SUFFIXES[number % 4])
        original = path.read_bytes()
        with Child(decide, path, chance.choice([approve, reject])) as child:
            started = time.perf_counter()
            if number % 50 < 4:  # Left to finish, to learn how long a decision takes just now.
                acknowledged = child.result()
                durations.append(time.perf_counter() - started)
            else:
                time.sleep(chance.uniform(0, max(durations[-4:])))
                child.kill()
                acknowledged = child.result()
        wreckage.inspect(path, original, acknowledged)
        kills += not acknowledged
    wreckage.check_the_next_start_repairs_it()
    print(f"\n{kills} decisions killed, none damaged or lost: {dict(wreckage.stages)}")


@pytest.mark.parametrize("suffix", size([".json", ".txt"], SUFFIXES))
def test_a_kill_before_each_write_in_turn(store, inbox, signer, suffix):
    def decide(path, calls_left):
        def count_down(_frame, event, function):
            nonlocal calls_left
            if (
                event == "c_call"
                and function.__name__ in LASTING_CALLS
                and (calls_left := calls_left - 1) < 0
            ):
                os.kill(os.getpid(), signal.SIGKILL)

        case = open_case(store, path)
        sys.setprofile(count_down)
        return deciding.approve(store, signer, case, Terms()).decision.id

    wreckage = Wreckage(store)
    for number in count():
        path = held_receipt(inbox, number, suffix)
        original = path.read_bytes()
        with Child(decide, path, number) as child:
            wreckage.inspect(path, original, acknowledged := child.result())
        if acknowledged:
            break
    assert len(wreckage.stages) == 4
    wreckage.check_the_next_start_repairs_it()


@pytest.mark.parametrize("suffix", [".yaml", ".md", ".txt"])
def test_a_copy_that_was_cut_off_is_completed(store, inbox, signer, suffix):
    """A power cut can keep part of a write. Here the part is written by hand."""
    expected = {}
    for number, kept in enumerate([1, 2, 30, 700, -1]):
        path = held_receipt(inbox, number, suffix)
        original = path.read_bytes()
        path.chmod(0o444)
        approve(store, signer, path)
        path.chmod(0o644)
        span = store.owed.owed_copies(path)[0].span.encode()
        expected[write(path, original + span[:kept])] = original + span
    run("list")
    assert {path: path.read_bytes() for path in inbox.iterdir()} == expected
