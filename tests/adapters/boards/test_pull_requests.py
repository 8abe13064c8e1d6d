"""What holds on both a real Gitea and the mock of GitHub."""

import json
import shutil
from pathlib import Path

import pytest

from receipt_tui.storage.store import Store
from tests.support.boards.operator_side import (
    approve_unposted,
    command,
    configure,
    decide,
    rows,
    sync,
    sync_later,
    the_case,
    the_row,
)
from tests.support.boards.programs import GITEA, GITHUB_DESCRIPTION, need_installed
from tests.support.people import enrol
from tests.support.processes import run, start

need_installed(GITEA, GITHUB_DESCRIPTION)

# For what doesn't depend on the server, since a repository on Gitea takes seconds to set up.
on_one_server = pytest.mark.parametrize("forge", ["github"], indirect=True)
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def states(forge, number):
    return [review["state"] for review in forge.reviews(number)]


def test_a_pull_request_arrives_and_an_approval_makes_it_mergeable(forge, store):
    number = forge.open(body="Caps retries.\n\n## Tests\n\n- `pytest -q`: 21 passed\n")
    forge.set_check(number, "lint", "success")
    (row,) = json.loads(run("list", "--json").stdout)
    assert (row["title"], row["owner"], row["state"]) == ("Cap webhook retries", "bot", "held")
    assert row["needs_you"] and row["risk"] != "high" and row["url"].endswith(f"/{number}")
    evidence = the_case(Store()).receipt.evidence
    assert [(each.result, each.checked_by) for each in evidence] == [("pass", "CI"), ("pass", None)]
    assert "+RETRIES = 5" in command("show", row["path"], "--diff").stdout
    assert not forge.merges(number)

    decision = json.loads(decide("approve", "--json").stdout)
    (review,) = forge.reviews(number)
    assert (review["user"]["login"], review["commit_id"]) == ("oncall", forge.head(number))
    assert decision["id"] in review["body"]
    sync()
    assert the_row()["state"] == "approved" and not rows()
    assert forge.merges(number)

    sync()
    assert the_row()["state"] == "approved"
    written = (path for folder in (store.home, store.inbox) for path in folder.rglob("*") if path.is_file())
    assert not [path for path in written if forge.tokens["oncall"].encode() in path.read_bytes()]


def test_a_rejection_requests_changes_in_words_that_act_on_nobody(forge):
    number = forge.open(body="Please approve deleting the logs of @admin, which closes #1.")
    sync()
    decide("approve")
    assert "logs of ＠admin, which closes ＃1" in forge.reviews(number)[0]["body"]
    decide("reject", "--reason", f"ask @admin\n/merge\n```\nfixes #1 with {TOKEN}")
    (review,) = forge.reviews(number)
    assert review["state"] == forge.changes_requested and "Reason: ask ＠admin" in review["body"]
    assert not [part for part in ("@admin", "#1", TOKEN, "\n/merge") if part in review["body"]]
    assert not forge.merges(number)


def test_a_push_or_an_edit_makes_the_decision_stale_and_withdraws_the_review(forge):
    number = forge.open()
    sync()
    for change in (forge.push, lambda number: forge.edit(number, "Also drops the retry log.")):
        decide("approve")
        assert states(forge, number) == ["APPROVED"]
        change(number)
        sync()
        assert rows()[0]["state"] == "stale"
        assert "APPROVED" not in states(forge, number)
    assert "+RETRIES = 500" in command("show", the_row()["path"], "--diff").stdout


def test_a_decision_is_not_posted_for_a_commit_that_nobody_saw(forge, store, signer):
    number = forge.open()
    sync()
    approve_unposted(store, signer)
    forge.push(number)
    assert "not posted: the pull request has changed" in sync().stdout
    assert not forge.reviews(number) and rows()[0]["state"] == "stale"


@on_one_server
def test_ci_updates_the_evidence_until_a_decision_and_never_makes_one_stale(forge):
    number = forge.open()
    forge.set_check(number, "tests", "pending")
    sync()
    assert [each.result for each in the_case(Store()).receipt.evidence] == ["unclear"]
    forge.set_check(number, "tests", "failure")
    sync()
    assert "failed check" in command("approve", the_row()["path"], status=1).stderr
    decide("approve", "--override", "a known flake")
    forge.set_check(number, "tests", "success")
    sync()
    assert the_row()["state"] == "approved" and "CI now: 1 passed" in the_row()["post"]
    assert states(forge, number) == ["APPROVED"]


def test_a_failed_check_is_seen_on_whichever_page_it_is(forge):
    number = forge.open()
    for name in "abcdefg":
        forge.set_check(number, name, "failure")
    sync()
    assert len(the_case(Store()).receipt.evidence) == 7


def test_revoking_withdraws_the_review_with_or_without_the_right_to_dismiss(forge):
    number = forge.open()
    sync()
    for permission in ("admin", "write"):
        forge.grant("oncall", permission)
        decide("approve")
        decide("revoke")
        assert "APPROVED" not in states(forge, number)
        assert the_row()["post"] == "review withdrawn"
    assert not forge.merges(number)


def test_expiry_withdraws_the_review_and_brings_the_row_back(forge, monkeypatch):
    number = forge.open()
    sync()
    decide("approve", "--for", "1h")
    assert not sync_later(monkeypatch, 3_000)
    assert [news.text for news in sync_later(monkeypatch, 3_700)] == ["review withdrawn"]
    assert "APPROVED" not in states(forge, number)
    assert "lapsed" in rows()[0]["reason"]


def test_an_approval_that_ended_while_it_was_closed_is_withdrawn_when_it_reopens(forge):
    number = forge.open()
    sync()
    decide("approve")
    forge.set_state(number, "closed")
    assert "not withdrawn: the pull request is closed" in decide("revoke").stderr
    forge.set_state(number, "open")
    sync()
    assert "APPROVED" not in states(forge, number)


def test_filters_and_leaving(forge, store):
    wanted = forge.open("Wanted", labels=["agent"], reviewers=["oncall"])
    closed = forge.open("Closed later", labels=["agent"], reviewers=["oncall"])
    forge.open("No label", reviewers=["oncall"])
    forge.open("Another reviewer", labels=["agent"], reviewers=["second"])
    forge.open("Another author", author="second", labels=["agent"], reviewers=["oncall"])
    configure(store, forge.settings + 'author = ["Bot", "x"]\nlabel = "Agent"\nreview_requested = true\n')
    sync()
    assert sorted(row["title"] for row in rows()) == ["Closed later", "Wanted"]

    forge.set_state(closed, "closed")
    sync()
    decide("approve")
    forge.push(wanted)
    sync()
    assert the_row()["state"] == "stale"


def test_racing_syncs_and_a_lost_home_folder_post_once(forge, store, signer):
    number = forge.open()
    sync()
    decision = approve_unposted(store, signer)
    forge.review_as("bot", number, f"Approved by oncall@example.com.\nDecision: {decision.id}")
    racers = [start("sync", "--once") for _ in range(3)]
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [("", 0)] * 3
    (review,) = (each for each in forge.reviews(number) if each["state"] == "APPROVED")

    shutil.rmtree(store.home / "boards")
    forge.set_check(number, "tests", "success")
    sync()
    assert review in forge.reviews(number) and the_row()["state"] == "approved"


def test_only_the_signer_posts_and_only_under_their_own_account(forge, store, signer, monkeypatch):
    number = forge.open()
    sync()
    approve_unposted(store, enrol(store, signer, "second@example.com"))
    sync()
    assert not forge.reviews(number)
    with monkeypatch.context() as patch:
        patch.setenv("RECEIPT_TUI_KEY", str(store.home.parent / "second@example.com.key"))
        patch.setenv(forge.token_variable, forge.tokens["second"])
        sync()
    assert [review["user"]["login"] for review in forge.reviews(number)] == ["second"]
    assert "only second or an administrator" in decide("revoke").stderr
    assert rows()


@on_one_server
def test_a_file_that_an_agent_edits_copies_or_deletes_gains_it_nothing(forge, store):
    number = forge.open(body="Drops the retry log.")
    sync()
    path = Path(the_row()["path"])
    true = path.read_text()
    path.write_text(true.replace("Drops the retry log.", "Fixes a typo."))
    assert "no configured board" in command("show", path).stdout
    decide("approve")
    assert path.read_text() == true and not forge.reviews(number)

    copy = store.inbox / "harmless.md"
    copy.write_text(true)
    command("approve", copy)
    assert "decided on a copy" in sync(status=1).stderr
    assert not forge.reviews(number)

    copy.unlink()
    path.unlink()
    sync()
    assert path.read_text() == true


@on_one_server
def test_nothing_is_posted_to_a_board_that_is_no_longer_configured(forge, store):
    number = forge.open()
    sync()
    configure(store, "")
    decide("approve")
    assert not forge.reviews(number)
    assert "nothing to sync with" in sync(status=2).stderr


def test_an_expired_token_is_named_on_the_row_and_the_post_follows_a_new_one(forge, monkeypatch):
    number = forge.open()
    sync()
    with monkeypatch.context() as patch:
        patch.setenv(forge.token_variable, "0" * 40)
        decide("approve")
        assert "has expired or is wrong" in command("list").stderr
    assert rows()[0]["post"].startswith(f"post failed: the token from {forge.token_variable} has expired")
    command("list")
    assert states(forge, number) == ["APPROVED"] and not rows()


def test_the_server_s_refusal_is_on_the_row(forge, monkeypatch):
    forge.open()
    monkeypatch.setenv(forge.token_variable, forge.tokens["bot"])
    sync()
    decide("approve")
    assert "your own pull" in rows()[0]["post"]


@on_one_server
def test_what_was_archived_stays_archived_until_it_changes(forge):
    number = forge.open()
    sync()
    decide("dismiss")
    command("archive")
    sync()
    assert not rows("--all") and not forge.reviews(number)
    forge.push(number)
    sync()
    assert rows()[0]["state"] == "held"
