"""Eight deciders, eight gates and an appending producer, all on the same files."""

import json
import random
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import count

from receipt_tui.errors import Conflict
from receipt_tui.gate import gate
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.review.documents import read_document
from receipt_tui.review.write_back import repair
from receipt_tui.shift.audit import audit
from tests.faults.sizes import size
from tests.support.forks import Child, forking, import_everything
from tests.support.gating import SUFFIXES, held_receipt, spend, task_entry, write
from tests.support.people import enrol

CROWD, TASKS_IN_A_LOG, USES = 8, size(2, 3), 2


def log_entry(log, task, note):
    if log.suffix == ".md":
        return task_entry(task, note)
    return json.dumps({"task_id": task, "status": "blocked", "summary": note}) + "\n"


def shuffled(names, seed):
    return random.Random(seed).sample(names, len(names))


def decide(store, signer, names):
    acknowledged = []
    for name in names:
        case = open_case(store, name)
        if not case.history.decisions:
            with suppress(Conflict):
                acknowledged.append(deciding.approve(store, signer, case, Terms(uses=USES)).decision.id)
    return acknowledged


def pass_gates(store, names):
    """Takes every use that it can get."""
    spent = []
    for name in names:
        ticket = gate.pin(store, name)
        while not any(entry.kind == "decision" for entry in store.ledger.about(ticket.digest)):
            time.sleep(0.02)
        while permit := spend(store, name):
            spent.append(permit.decisions[0].id)
            gate.record_outcome(store, permit, exit_code=0)
    return spent


def produce(logs, stop):
    appended = dict.fromkeys(logs, "")
    for number in count():
        for log in logs:
            with log.open("a") as file:
                file.write(entry := log_entry(log, "BUSY-1", f"step {number}"))
            appended[log] += entry
        # It slows down, or on a busy machine the logs would grow faster than the others can read them.
        if stop.wait(0.02 + number**2 / 20_000):
            break
    return appended, (number + 1) * len(logs)


def test_no_decision_or_append_is_lost_and_no_use_is_spent_twice(store, inbox, signer):
    import_everything()
    signers = [enrol(store, signer, f"operator{number}@example.com") for number in range(CROWD)]
    totals = Counter()
    for turn in range(size(1, 20)):
        files = [held_receipt(inbox, turn, suffix) for suffix in SUFFIXES]
        logs = [inbox / f"log-{turn}.md", inbox / f"log-{turn}.jsonl"]
        parts = range(1, TASKS_IN_A_LOG + 1)
        for log in logs:
            write(log, "".join(log_entry(log, f"LOG-{part}", f"turn {turn}") for part in parts))
        originals = {path: path.read_text() for path in files + logs}
        names, stop = [*files, *(f"{log}#{part}" for log in logs for part in parts)], forking.Event()

        with ExitStack() as children:
            producer = children.enter_context(Child(produce, logs, stop))
            gates = [
                children.enter_context(Child(pass_gates, store, shuffled(names, turn))) for _ in range(CROWD)
            ]
            deciders = [
                children.enter_context(Child(decide, store, each, shuffled(names, turn + number // 2)))
                for number, each in enumerate(signers)
            ]
            decided = [id for child in deciders for id in child.result()]
            spent = Counter(id for child in gates for id in child.result())
            stop.set()
            appended, appends = producer.result()

        repair(store)
        histories = [open_case(store, name).history for name in names]
        assert sorted(decided) == sorted(
            each.decision.id for history in histories for each in history.decisions
        )
        assert [len(history.decisions) for history in histories] == [1] * len(names)
        assert spent == dict.fromkeys(decided, USES)
        for path, original in originals.items():
            document = read_document(store, path)
            assert document.text == original + appended.get(path, "")
            assert len(document.copies) == (1 + USES) * (TASKS_IN_A_LOG if path in logs else 1)
        totals.update(decisions=len(decided), uses=spent.total(), appends=appends)
    assert not audit(store).findings
    print(f"\n{CROWD} deciders, {CROWD} gates and a producer, nothing lost or spent twice: {dict(totals)}")
