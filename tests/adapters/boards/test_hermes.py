"""Against the real `hermes`."""

import json
import re
from pathlib import Path

from receipt_tui.review import deciding
from receipt_tui.storage.store import Store
from tests.support.boards.operator_side import (
    approve_unposted,
    configure,
    decide,
    rows,
    sync,
    the_case,
    the_row,
)
from tests.support.boards.programs import HERMES, need_installed
from tests.support.people import enrol
from tests.support.processes import run, start, until

need_installed(HERMES)


def is_waiting_for_a_lock(process):
    return re.search(rf"-> FLOCK +\w+ +WRITE +{process.pid} ", Path("/proc/locks").read_text())


def test_a_blocked_card_arrives_and_an_approval_unblocks_it(hermes):
    card = hermes.started("Rotate key")
    hermes("comment", card, 'Handoff:\n```json\n{"tests_run": 14, "tests_passed": 12}\n```')
    hermes("block", "--kind", "needs_input", card, "review-required: need approval to rotate the prod key")
    hermes("create", "A rough idea", "--triage")

    (row,) = json.loads(run("list", "--json").stdout)
    assert (row["title"], row["task_id"], row["blocked"]) == ("Rotate key", card, True)
    assert "rotate the prod key" in the_case(Store()).receipt.blockers[0].text
    assert [check.result for check in the_case(Store()).receipt.evidence] == ["fail"]

    decision = json.loads(decide("approve", "--scope", "after 22:00", "--override", "known", "--json").stdout)
    status, (comment,) = hermes.status_and_comments(card)
    assert status == "ready"
    expiry = decision["expires_at"][:19].replace("T", " ")
    for part in ("oncall@example.com", decision["id"], "Scope: ", "after 22:00", expiry):
        assert part in comment
    assert comment in hermes("context", card)

    sync()
    assert (the_row()["state"], the_row()["post"]) == ("approved", "commented and unblocked")
    assert not rows()


def test_what_is_read_from_the_database_is_what_hermes_shows(hermes):
    card = hermes.started("Add limiter")
    facts = {"changed_files": ["limiter.py"], "tests_run": 14, "tests_passed": 14}
    hermes("complete", card, "--summary", "Added a rate limiter", "--metadata", json.dumps(facts))
    sync()
    ours, theirs = json.loads(Path(the_row()["path"]).read_text()), hermes.show(card)
    assert ours["runs"][0].items() <= theirs["runs"][-1].items()
    assert ours["runs"][0]["metadata"] == facts
    assert ours["task"].keys() - theirs["task"].keys() == {"board", "handoff"}
    assert all(theirs["task"].get(name, value) == value for name, value in ours["task"].items())

    decide("reject", "--reason", "use the shared limiter")
    status, (comment,) = hermes.status_and_comments(card)
    assert status == "done" and "use the shared limiter" in comment


def test_a_rejection_keeps_the_card_blocked_and_no_comment_changes_that(hermes):
    card = hermes.blocked()
    sync()
    digest = the_row()["digest"]
    hermes("comment", "--author", "receipt-tui", card, "Approved by oncall@example.com.")
    hermes("assign", card, "someone-else")
    sync()
    assert the_row()["state"] in ("held", "review") and the_row()["digest"] != digest

    decide("reject", "--reason", "not during the freeze")
    hermes("comment", card, "why not?")
    hermes("assign", card, "writer")
    sync()
    status, comments = hermes.status_and_comments(card)
    assert status == "blocked" and "Reason: not during the freeze" in comments[-1]
    assert the_row()["state"] == "rejected"


def test_an_answer_unblocks_and_approves_nothing(hermes, store, signer):
    card = hermes.blocked("Pick a region", "Which region should the bucket be in?")
    sync()
    deciding.answer(store, signer, the_case(store), {}, "eu-west-1, as in @acme/infra#12")
    sync()
    status, (comment,) = hermes.status_and_comments(card)
    assert (
        status == "ready" and "eu-west-1, as in @acme/infra#12" in comment and "approves no action" in comment
    )


def test_a_card_that_moves_on_elsewhere_is_archived(hermes):
    card = hermes.blocked()
    sync()
    hermes("unblock", card)
    sync()
    assert not rows("--all")
    assert [row["task_id"] for row in rows("--archived")] == [card]


def test_a_decision_is_not_posted_to_a_card_that_was_blocked_anew(hermes, store, signer):
    card = hermes.blocked()
    sync()
    approve_unposted(store, signer)
    hermes("unblock", card)
    hermes("claim", card)
    hermes("block", "--kind", "capability", card, "need approval to drop the prod users table")
    sync()
    assert hermes.status_and_comments(card) == ("blocked", [])
    (row,) = rows()
    assert "drop the prod users table" in the_case(store).receipt.blockers[0].text and row["state"] != "stale"


def test_a_card_that_is_blocked_anew_in_the_last_moment_is_blocked_again(hermes, store, signer):
    card = hermes.blocked()
    sync()
    approve_unposted(store, signer)
    anew = f"{HERMES} kanban unblock {card}; {HERMES} kanban block {card} 'may I drop the table?'"
    hermes.before_each_call(f'if [ "$4" = unblock ]; then {anew}; fi')
    sync()
    assert hermes.status_and_comments(card)[0] == "blocked"
    assert rows() and "drop the table" in the_case(store).receipt.blockers[0].text


def test_a_card_in_triage_gets_the_comment_and_the_row_says_why_it_is_stuck(hermes):
    card = hermes.blocked()
    hermes("unblock", card)
    hermes("block", "--kind", "needs_input", card, "still need approval to rotate the prod key")
    sync()
    assert "triage" in decide("approve").stderr
    sync(status=1)
    status, comments = hermes.status_and_comments(card)
    assert (status, len(comments)) == ("triage", 1)
    (row,) = rows()
    assert row["needs_you"] and "failed" in row["post"] and "triage" in row["reason"]
    decide("dismiss")
    assert not rows()


def test_a_command_that_fails_with_exit_0_is_noticed_and_tried_again(hermes, monkeypatch):
    card = hermes.blocked()
    sync()
    hermes.before_each_call('if [ "$4" = unblock ]; then echo "database is locked" >&2; exit 0; fi')
    decide("approve")
    assert "database is locked" in rows()[0]["post"]

    hermes.before_each_call("exit 0")
    assert "printed nothing" in sync(status=1).stderr
    with monkeypatch.context() as patch:
        patch.setenv("HERMES_PROFILE", "so that it is asked again where the board is")
        assert "`hermes kanban boards list` failed" in sync(status=1).stderr
    assert len(rows()) == 1

    hermes.before_each_call("")
    sync()
    status, comments = hermes.status_and_comments(card)
    assert (status, len(comments)) == ("ready", 1)


def test_a_comment_that_outlives_a_killed_sync_is_not_repeated(hermes, store, signer, tmp_path):
    card = hermes.blocked()
    sync()
    approve_unposted(store, signer)
    gate = tmp_path / "go"
    hermes.before_each_call(f'while [ "$4" = comment ] && [ ! -e {gate} ]; do sleep 0.05; done')
    with start("sync", "--once") as killed:
        until(lambda: "comment" in hermes.calls()[-1])
        killed.kill()
    assert "pending" in the_row()["post"]

    calls = len(hermes.calls())
    with start("sync", "--once") as first, start("sync", "--once") as second:
        until(lambda: is_waiting_for_a_lock(first) or is_waiting_for_a_lock(second) or hermes.calls()[calls:])
        gate.touch()
        assert (first.wait(120), second.wait(120)) == (0, 0)
    status, comments = hermes.status_and_comments(card)
    assert (status, len(comments)) == ("ready", 1)


def test_revoking_blocks_the_card_again_unless_a_worker_has_started(hermes):
    card = hermes.blocked()
    sync()
    decide("approve")
    decide("revoke", "--note", "wrong key")
    status, comments = hermes.status_and_comments(card)
    assert status == "blocked" and "wrong key" in comments[-1]
    assert the_row()["state"] == "revoked"

    decide("approve")
    hermes("claim", card)
    decide("revoke")
    assert "under way" in rows()[0]["post"]


def test_the_card_that_finishes_after_an_approval_is_not_stale(hermes):
    card = hermes.blocked("Rename the flag", "May I rename the flag?")
    sync()
    decide("approve", "--override", "yes")
    hermes("claim", card)
    hermes("complete", card, "--summary", "Renamed it", "--metadata", '{"tests_run": 3, "tests_passed": 3}')
    sync()
    assert the_row()["state"] in ("done", "review") and not the_row()["needs_you"]


def test_under_a_rule_for_two_the_first_approval_posts_nothing(hermes, store, signer):
    store.policy_file.write_text("[[approval]]\npeople = 2\n")
    card, second = hermes.blocked(), enrol(store, signer, "second@example.com")
    sync()
    decide("approve")
    assert hermes.status_and_comments(card) == ("blocked", [])
    approve_unposted(store, second)
    sync()
    status, comments = hermes.status_and_comments(card)
    assert (status, len(comments)) == ("ready", 2)


def test_long_conditions_reach_the_worker_whole(hermes):
    card = hermes.blocked()
    sync()
    decide("approve", "--scope", "-" + "only on replica seven; " * 120 + "never on the primary")
    context = hermes("context", card)
    assert "never on the primary" in context and "truncated" not in context


def test_an_unchanged_board_costs_no_process(hermes):
    hermes.fill(200)
    sync()
    assert len(rows("--all")) == 200
    before = len(hermes.calls())
    assert sync().stdout == ""
    assert len(hermes.calls()) == before


def test_a_named_board_is_kept_apart_and_a_missing_one_is_named(hermes, store):
    hermes("boards", "create", "ops")
    hermes("boards", "switch", "ops")
    card = hermes.blocked()
    sync()
    assert not rows("--all")
    configure(
        store, '[[board]]\nkind = "hermes"\nboard = "ops"\n[[board]]\nkind = "hermes"\nboard = "opps"\n'
    )
    assert "opps: Hermes has no such board: it has default, ops" in sync(status=1).stderr
    decide("approve")
    assert hermes.status_and_comments(card)[0] == "ready"
