"""Open work leaves the queue only for a later report on the same work."""

import json
import os
import time
from datetime import UTC, datetime

import pytest

from receipt_tui.queue.queue import Queue
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case

HOUR = 3_600
BLOCKED = "Status: blocked\nBlocker: the replica is full\n"
FINISHED = "Status: done\nValidation:\n  - make test: 12 passed\n"


def write(path, text, hours_ago):
    path.write_text(text)
    os.utime(path, (time.time() - hours_ago * HOUR,) * 2)
    return path


def stated(hours_ago, form="%Y-%m-%d %H:%M UTC"):
    return f"Handoff time: {datetime.fromtimestamp(time.time() - hours_ago * HOUR, UTC):{form}}\n"


def state_of(store, file):
    return next(row.state for row in Queue(store).refresh().rows if row.file == file)


@pytest.mark.parametrize(
    ("earlier", "later", "state"),
    [
        ("OPS-212 Tidy the DB\nOwner: ann", "OPS-212: tidy the DB\nOwner: Ann", "superseded"),
        ("OPS-212\nOwner: ann\nSummary: Stuck", "OPS-212\nOwner: ann\nSummary: All tidy", "superseded"),
        ("OPS-212 Tidy the DB\nOwner: ann", "OPS-212 Update the README\nOwner: bo", "review"),
        ("OPS-212 Tidy the DB\nOwner: ann", "OPS-212 Update the README\nOwner: ann", "review"),
        ("OPS-212 Tidy the DB\nOwner: ann", "OPS-212 Tidy the DB\nOwner: bo", "review"),
        ("OPS-212\nSummary: Stuck", "OPS-212", "superseded"),
        ("OPS-212\nOwner: ann\nSummary: Stuck", "OPS-212\nOwner: bo\nSummary: All tidy", "review"),
        ("OPS-212 Tidy\nSummary: Tidy half done", "OPS-212 Update\nSummary: Update done", "review"),
        ("3\nOwner: ann\nSummary: Audio", "3\nOwner: ann\nSummary: Billing", "review"),
        ("3\nTitle: Audio", "3\nTitle: Audio", "superseded"),
        ("UTF-8 names in the importer", "UTF-8 names in the docs", "review"),
        ("ZIP-64 in the importer", "ZIP-64 in the docs", "review"),
    ],
)
def test_only_the_same_work_supersedes(store, inbox, earlier, later, state):
    write(inbox / "earlier.txt", f"Task: {earlier}\n{BLOCKED}", 2)
    write(inbox / "later.txt", f"Task: {later}\n{FINISHED}", 1)
    assert state_of(store, "earlier.txt") == state


@pytest.mark.parametrize("name", ["UTF-8", "SHA-256", "ISO-8601", "x86_64", "Python-3.12"])
def test_a_standard_is_not_a_task_id(store, inbox, name):
    assert (
        open_case(store, write(inbox / "a.txt", f"Task: {name} support\n{BLOCKED}", 0)).receipt.task_id
        is None
    )


LOCAL = "%Y-%m-%d %H:%M"


@pytest.mark.parametrize(
    ("finished", "blocked", "state"),
    [
        # Each is the stated time in hours ago, its form, and the file's age in hours.
        ((-9_000, None, 3), (2, None, 2), "review"),
        ((-9_000, None, 1), (2, None, 2), "review"),
        ((-6, LOCAL, 3), (2, None, 2), "review"),
        ((-6, LOCAL, 0), (2, None, 0), "review"),
        ((3, None, 3), (10, LOCAL, 2), "review"),
        ((3, None, 3), (20, "%Y-%m-%d", 2), "review"),
        ((3, None, 3), (9_000, None, 2), "review"),
        ((1, None, 1), (2, None, 2), "superseded"),
        ((1, None, 0.001), (2, None, 0), "superseded"),
        ((-8, LOCAL, 1), (-7, LOCAL, 2), "superseded"),
        ((1, None, 1), (-9_000, None, 2), "superseded"),
    ],
)
def test_a_doubtful_time_hides_nothing(store, inbox, finished, blocked, state):
    for name, body, (hours, form, age) in (("done.txt", FINISHED, finished), ("stuck.txt", BLOCKED, blocked)):
        write(inbox / name, f"Task: OPS-1 Tidy\n{stated(hours, form) if form else stated(hours)}{body}", age)
    assert state_of(store, "stuck.txt") == state


def test_the_copy_of_a_decision_does_not_make_an_old_receipt_new(store, inbox, signer):
    finished = write(inbox / "done.txt", f"Task: OPS-1 Tidy\n{FINISHED}", 2)
    write(inbox / "stuck.txt", f"Task: OPS-1 Tidy\n{BLOCKED}", 1)
    deciding.dismiss(store, signer, open_case(store, finished))
    assert state_of(store, "stuck.txt") == "review"


def test_a_failed_action_is_not_superseded_by_the_next_in_its_chain(store, inbox):
    for number, status in enumerate(["failure", "success", "success"], 1):
        subject = {
            "action": {"type": "filesystem.file.modify", "risk_level": "medium"},
            "outcome": {"status": status},
            "chain": {"sequence": number, "chain_id": "c"},
        }
        write(inbox / f"{number}.json", json.dumps({"credentialSubject": subject}), 9 - number)
    rows = {row.file: row for row in Queue(store).refresh().rows}
    assert (rows["1.json"].needs_you, rows["2.json"].is_open) == (True, False)


@pytest.mark.parametrize(("more", "state"), [({}, "superseded"), ({"blockers": ["no budget"]}, "review")])
def test_the_next_note_takes_over_a_question_but_not_a_blocker(store, inbox, more, state):
    slots = {
        "trace_id": "t",
        "facts": [],
        "constraints": [],
        "sources": [],
        "open_questions": ["Which hall?"],
    }
    write(inbox / "1.json", json.dumps({**slots, "step": 1, **more}), 2)
    write(inbox / "2.json", json.dumps({**slots, "step": 2}), 1)
    assert state_of(store, "1.json") == state


@pytest.mark.parametrize(
    "date", ["", "Handoff time: 02/01/2026 09:00\n", "Handoff time: 2026-01-02 09:00 CST\n"]
)
@pytest.mark.parametrize(("age", "state"), [(1, "review"), (0.999, "review"), (0.5, "superseded")])
def test_a_receipt_with_no_usable_date_does_not_hide_one_copied_with_it(store, inbox, date, age, state):
    write(inbox / "stuck.txt", f"Task: OPS-1 Tidy\n{stated(30)}{BLOCKED}", 1)
    write(inbox / "done.txt", f"Task: OPS-1 Tidy\n{date}{FINISHED}", age)
    assert state_of(store, "stuck.txt") == state
