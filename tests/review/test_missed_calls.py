"""A request that nobody decided on stays in the queue."""

import json
import shutil

import pytest

from receipt_tui.errors import TimedOut
from receipt_tui.gate import gate
from receipt_tui.queue.queue import Queue
from receipt_tui.receipt.calls import Request
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case
from tests.support.gating import approve, reject, spend, state, write
from tests.support.processes import run
from tests.support.receipts import HELD_TEXT, write_card

REQUEST = Request("Rebuild the index", "make index", "exec")
ROUTINE = {"task": "Draft a page", "risk_tier": "auto", "risk_reason": "a draft", "approved_by": "rule"}


def time_out(store):
    with pytest.raises(TimedOut):
        gate.wait(store, REQUEST, 0.01)


@pytest.fixture
def missed(store, inbox, signer):
    time_out(store)
    (path,) = inbox.glob("*.json")
    return path


def open_rows(store):
    return [(row.state, row.needs_you) for row in Queue(store).refresh().rows if row.is_open]


def test_a_missed_call_is_listed_and_reported_until_it_is_seen(store, signer, missed):
    assert open_rows(store) == [("missed", True)]
    assert "Rebuild the index" in run("report").stdout.split("## Missed (1)")[1].split("##")[0]
    assert json.loads(run("archive", "--json").stdout) == []
    deciding.dismiss(store, signer, open_case(store, missed))
    assert open_rows(store) == []


def test_a_try_after_the_dismissal_is_a_new_request(store, signer, missed):
    deciding.dismiss(store, signer, open_case(store, missed))
    time_out(store)
    assert open_rows(store) == [("missed", True)]


def test_approving_it_says_that_nobody_waits_and_a_retry_uses_it(store, signer, missed):
    (notice,) = approve(store, signer, missed).notices
    assert "nobody is waiting" in notice and "retry" in notice
    assert gate.wait(store, REQUEST, 30).ticket.reference.path == missed


def test_approving_for_a_waiting_agent_says_no_such_thing(store, signer, missed):
    with gate.Waiter(store, REQUEST, 60) as waiter:
        waiter.poll()
        assert approve(store, signer, missed).notices == ()


@pytest.mark.parametrize("before", ["used", "done"])
def test_a_wait_that_times_out_on_a_settled_receipt_is_missed(store, inbox, signer, before):
    path = write(inbox / "a.txt") if before == "used" else write_card(inbox, **ROUTINE)
    if before == "used":
        approve(store, signer, path)
        spend(store, path)
    assert state(store, path) == before
    with pytest.raises(TimedOut):
        gate.wait(store, gate.pin(store, path), 0.01)
    assert open_rows(store) == [("missed", True)]
    deciding.dismiss(store, signer, open_case(store, path))
    assert open_rows(store) == []


def test_a_call_that_was_given_up_stays_quietly(store, signer):
    with gate.Waiter(store, REQUEST, 60) as waiter:
        waiter.poll()
    assert open_rows(store) == [("abandoned", False)]


@pytest.mark.parametrize("how", ["same name", "new name", "old file time", "sent before the use"])
def test_the_same_bytes_after_a_use_are_a_new_request(store, inbox, signer, tmp_path, how):
    first, template = write(inbox / "first.txt"), write(tmp_path / "template.txt")
    again = first if how in ("same name", "old file time") else inbox / "again.txt"
    if how == "sent before the use":
        write(again)
    approve(store, signer, first)
    assert spend(store, first) and state(store, first) == "used"
    if how != "sent before the use":
        shutil.copy2(template, again) if how == "old file time" else write(again)
    assert open_rows(store) == [("held", True)]
    assert run("audit").returncode == 0 and not spend(store, again)

    approve(store, signer, again)
    assert spend(store, again) and open_rows(store) == []
    assert run("audit").returncode == 0


def test_a_used_receipt_stays_used_when_it_is_renamed_or_touched(store, inbox, signer):
    approve(store, signer, path := write(inbox / "first.txt"))
    spend(store, path)
    path.rename(inbox / "renamed.txt").touch()
    assert open_rows(store) == []


def test_the_same_bytes_after_a_rejection_stay_rejected(store, inbox, signer):
    reject(store, signer, write(inbox / "first.txt"))
    assert state(store, write(inbox / "again.txt", HELD_TEXT)) == "rejected"
