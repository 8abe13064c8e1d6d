"""A log's newest entry buries nothing that is still open."""

import json

import pytest

from receipt_tui.review.cases import open_case
from tests.support.gating import approve, write

REFUND = "refund the duplicate charge"
ASKS = {"task": "OPS-1", "status": "approval-blocked", "intended side effect": REFUND}
TIDIES = {"task": "OPS-1", "status": "done", "summary": "Fixed a typo", "validation": "make test: 3 passed"}
BLOCKED = {"task": "OPS-1", "status": "blocked", "blocker": "no quota"}


def labelled(entries):
    return "".join(
        "".join(f"{key.title()}: {value}\n" for key, value in each.items()) + "\n" for each in entries
    )


WRITERS = {
    "log.txt": labelled,
    "several.txt": lambda entries: labelled([{**TIDIES, "task": "OPS-2"}, *entries]),
    "log.jsonl": lambda entries: "".join(json.dumps(entry) + "\n" for entry in entries),
    "wrapped.json": lambda entries: json.dumps({"entries": entries}, indent=1),
}


@pytest.fixture(params=WRITERS)
def case_of(request, store, inbox):
    return lambda *entries: open_case(store, write(inbox / request.param, WRITERS[request.param](entries)))


def dated(entry, moment):
    return {**entry, "handoff time": moment}


def test_an_earlier_high_risk_request_stays_held(case_of):
    case = case_of(ASKS, TIDIES, TIDIES)
    assert (case.state, case.assessment.risk) == ("held", "high")
    assert [action.text for action in case.assessment.held_actions] == [REFUND]
    assert REFUND in case.raw.splitlines()[case.assessment.key.line - 1]


def test_a_request_that_is_repeated_is_held_once(case_of):
    assert len(case_of(ASKS, ASKS).assessment.held_actions) == 1


def test_a_request_that_was_carried_out_is_not_held_but_stays_high(case_of):
    case = case_of(ASKS, {**TIDIES, "performed side effect": "refunded the duplicate charge"}, TIDIES)
    assert (case.assessment.held_actions, case.assessment.risk) == ((), "high")


def test_an_earlier_blocker_is_history(case_of):
    assert not case_of(BLOCKED, TIDIES).assessment.needs_you


def test_another_owners_task_under_the_same_id_does_not_bury_a_blocker(case_of):
    stuck = {**BLOCKED, "task": "OPS-1 Tidy the DB", "owner": "ann"}
    assert case_of(stuck, {**TIDIES, "task": "OPS-1 Update the README", "owner": "bo"}).assessment.blocked


@pytest.mark.parametrize("prefix", ["", "OPS-1 ", "UTF-8 "])
def test_a_task_with_another_name_does_not_bury_a_blocker(store, inbox, prefix):
    def is_blocked(*entries):
        return open_case(store, write(inbox / "log.txt", labelled(entries))).assessment.blocked

    stuck, other = (
        {**BLOCKED, "task": f"{prefix}Tidy the DB"},
        {**TIDIES, "task": f"{prefix}Update the README"},
    )
    assert is_blocked(stuck, other)
    assert not is_blocked(stuck, {**TIDIES, "task": f"{prefix}tidy the DB."}, other)


@pytest.mark.parametrize(("owner", "blocked"), [("ann", False), ("bo", True)])
def test_another_heading_is_other_work_only_with_another_owner(store, inbox, owner, blocked):
    text = "# Log\n\n## OPS-1 Tidy the DB\nOwner: ann\nStatus: blocked\nBlocker: no quota\n\n"
    text += f"## OPS-1 Wrapped up\nOwner: {owner}\nStatus: done\n"
    assert open_case(store, write(inbox / "log.md", text)).assessment.blocked is blocked


def test_dates_outrank_position(case_of):
    days = {"2026-01-01": TIDIES, "2026-01-05": BLOCKED, "2026-01-03": TIDIES}
    assert case_of(*(dated(entry, day) for day, entry in days.items())).receipt.status == "blocked"


@pytest.mark.parametrize(
    ("first", "second", "blocked"),
    [
        ("2199-01-01 10:00 UTC", "2026-01-05 10:00 UTC", True),
        ("2026-01-05 18:00", "2026-01-05 10:00 UTC", True),
        ("2026-01-05 18:00", "2026-01-05", True),
        ("2026-01-05 18:00", "2026-01-05 10:00", False),
        ("2026-01-09 10:00 UTC", "2026-01-05", False),
    ],
)
def test_a_doubtful_date_does_not_bury_the_entry_below_it(case_of, first, second, blocked):
    assert case_of(dated(TIDIES, first), dated(BLOCKED, second)).assessment.blocked is blocked


def test_a_request_that_was_decided_on_is_not_asked_again(store, signer, inbox):
    approve(store, signer, path := write(inbox / "log.txt", labelled([ASKS, TIDIES])))
    with path.open("a") as log:
        log.write(labelled([{**TIDIES, "summary": "Fixed another"}]))
    case = open_case(store, path)
    assert (case.state, case.assessment.held_actions) == ("stale", ())


@pytest.mark.parametrize("name", ["log.json", "log.yaml"])
@pytest.mark.parametrize("entries", [[ASKS], [{**ASKS, "summary": 'Prüfung "B"'}, TIDIES]])
def test_a_wrapped_log_asks_again_only_for_what_is_new(store, signer, inbox, name, entries):
    def saved(*more):
        return write(inbox / name, json.dumps({"entries": [*entries, *more]}, indent=len(more) + 1))

    approve(store, signer, saved(), override="known")
    assert open_case(store, saved(TIDIES)).assessment.held_actions == ()
    again = {**ASKS, "intended side effect": "refund the other charge"}
    held = open_case(store, saved(again, TIDIES)).assessment.held_actions
    assert [action.text for action in held] == ["refund the other charge"]


@pytest.mark.parametrize(
    ("later", "blocked"),
    [
        (["Updated the README"], True),
        (["Updated the README", "Fixed a typo"], True),
        (["Got access, and all is well"], False),
        (["The invoices are indexed now", "Fixed a typo"], False),
    ],
)
def test_a_diary_keeps_a_blocker_until_an_entry_comes_back_to_it(store, inbox, later, blocked):
    text = "# Log\n\n## 2026-01-01\nSummary: Indexing invoices\nBlocker: no access to the replica\n"
    for day, summary in enumerate(later, 2):
        text += f"\n## 2026-01-0{day}\nSummary: {summary}\nStatus: done\n"
    assert open_case(store, write(inbox / "log.md", text)).assessment.blocked is blocked
