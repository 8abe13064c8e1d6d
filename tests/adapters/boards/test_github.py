"""Faults and costs, which only a mock can stage."""

import threading
import time

import pytest

from receipt_tui.adapters.boards import forge_api
from receipt_tui.adapters.syncing import syncers
from receipt_tui.storage.store import Store
from tests.support.boards.github_description import Operation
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
from tests.support.boards.programs import GH, GITHUB_DESCRIPTION, need_installed
from tests.support.processes import start, until

need_installed(GITHUB_DESCRIPTION, GH)


def posts(github):
    return [request for request in github.requests if request[0] == "POST"]


def test_the_description_catches_a_wrong_request_and_a_wrong_reply(github):
    operation = Operation("POST", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews")
    with pytest.raises(AssertionError, match="APPROVED"):
        operation.check_request({}, {"event": "APPROVED"})
    with pytest.raises(AssertionError, match="required"):
        operation.check_reply(200, {"id": 1})


def test_every_page_is_read_and_an_unchanged_board_costs_a_few_requests(github, store):
    numbers = [
        github.open(f"Change {number}", labels=["agent"] * (number % 25 == 0)) for number in range(250)
    ]
    configure(store, github.settings + 'label = "agent"\n')
    sync()
    assert len(rows()) == 10
    github.requests.clear()
    assert sync().stdout == ""
    assert len(github.requests) == 9

    github.push(numbers[0])
    github.set_state(numbers[25], "closed")
    for number in numbers[126:]:
        github.set_state(number, "closed")
    assert "#1: changed" in sync().stdout
    assert len(rows()) == 5


def test_ci_of_every_pull_request_gets_its_turn(github):
    numbers = [github.open(f"Change {number}") for number in range(6)]
    sync()
    for number in numbers:
        github.set_status(number, "deploy/preview", "error")
    assert (sync().stdout + sync().stdout).count("changed") == 6


def test_a_following_sync_asks_conditionally_posts_and_ends_on_sigterm(github, store, signer):
    configure(store, github.settings + 'every = "0.2s"\n')
    number = github.open()
    with start("sync") as following:
        try:
            until(lambda: any(status == 304 for *_, status in github.requests))
            approve_unposted(store, signer)
            until(lambda: github.reviews(number))
        finally:
            following.terminate()
        assert following.wait(60) == 0
        assert "approving review posted as oncall" in following.stdout.read()


@pytest.mark.parametrize(
    "reply",
    [(200, {}, ""), (200, {}, "null"), (200, {}, "<html>Sign in</html>"), (502, {}, ""), (404, {}, {}), None],
)
def test_a_bad_reply_takes_nothing_out_of_the_queue(github, reply):
    github.open()
    sync()
    github.intercept = lambda *_: reply
    assert "acme/shop: " in sync(status=1).stderr
    assert len(rows()) == 1


def test_an_empty_list_is_confirmed_before_anything_leaves(github):
    kept, deleted = github.open("Kept"), github.open("Deleted")
    sync()
    del github.pulls[deleted]
    github.intercept = lambda method, path, answer: (200, {}, []) if "/pulls?" in path else answer()
    sync()
    assert the_row()["task_id"] == f"acme/shop#{kept}"


def test_a_redirect_is_not_followed(github):
    github.intercept = lambda *_: (301, {"Location": f"{github.url}/elsewhere"}, "")
    assert "correct `url` or `repo`" in sync(status=1).stderr
    assert len(github.requests) == 1


def test_a_diff_that_is_refused_or_fails_holds_back_no_pull_request(github):
    large, broken, _ = github.open("Large"), github.open("Broken"), github.open("Fine")
    replies = {
        github.head(large): (406, {}, {"message": "diff too large"}),
        github.head(broken): (500, {}, ""),
    }
    github.intercept = lambda method, path, answer: replies.get(path.rpartition("...")[2]) or answer()
    sync()
    assert sorted(row["title"] for row in rows()) == ["Broken", "Fine", "Large"]
    assert "diff too large" in command("show", rows("--filter", "Large")[0]["path"]).stdout
    replies.clear()
    assert sync().stdout == f"acme/shop#{broken}: changed\n"


@pytest.mark.parametrize(
    ("status", "headers", "message", "seconds"),
    [
        (403, {"retry-after": "600"}, "You have exceeded a secondary rate limit", 600),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": 900}, "API rate limit exceeded", 900),
        (429, {}, "", 60),
    ],
)
def test_a_rate_limit_is_waited_out_across_processes(github, monkeypatch, status, headers, message, seconds):
    number = github.open()
    sync()
    started = time.time()
    headers = {name: int(started) + each if "reset" in name else each for name, each in headers.items()}
    limited = status, headers, {"message": message}
    github.intercept = lambda method, path, answer: limited if method == "POST" else answer()
    decide("approve")
    refused = time.time()
    assert "post pending: the server's rate limit holds" in rows()[0]["post"]

    github.intercept = lambda method, path, answer: answer()
    github.requests.clear()
    monkeypatch.setattr(time, "time", lambda: started + seconds - 2)
    sync_later(monkeypatch, 0)
    assert not github.requests
    monkeypatch.setattr(time, "time", lambda: refused + seconds + 2)
    sync_later(monkeypatch, 0)
    assert len(github.reviews(number)) == 1


@pytest.mark.parametrize("reply", [None, (502, {}, "")])
@pytest.mark.parametrize("arrives", [True, False])
def test_a_post_whose_reply_is_lost_is_made_once(github, store, signer, monkeypatch, reply, arrives):
    github.open()
    sync()
    approve_unposted(store, signer)
    made = []

    def lose_the_first_reply(method, path, answer):
        if method != "POST":
            return answer()
        if posts(github):
            made.append(answer())
            return made[-1]
        made.extend([answer()] if arrives else [])
        return reply

    github.intercept = lose_the_first_reply
    monkeypatch.setattr(forge_api, "STRAY_WRITE_SECONDS", 0)
    assert "post pending" in sync_later(monkeypatch, 0)[0].text
    sync_later(monkeypatch, 0)
    assert len(made) == 1 and the_row()["post"] == "approving review posted as oncall"


def test_after_a_kill_the_next_sync_waits_for_the_request_that_was_under_way(
    github, store, signer, monkeypatch
):
    number = github.open()
    sync()
    approve_unposted(store, signer)
    reached, go_on = threading.Event(), threading.Event()

    def stall(method, path, answer):
        if method == "POST":
            reached.set()
            go_on.wait(60)
        return answer()

    github.intercept = stall
    with start("sync", "--once") as killed:
        assert reached.wait(60)
        killed.kill()
    assert "pending" in the_row()["post"]

    def let_it_land(seconds):
        if seconds > 0:
            go_on.set()
            until(lambda: posts(github))

    monkeypatch.setattr(forge_api, "STRAY_WRITE_SECONDS", 600)
    monkeypatch.setattr(forge_api, "sleep", let_it_land)
    for syncer in syncers(Store()):
        syncer.once(print)
    assert go_on.is_set() and len(posts(github)) == len(github.reviews(number)) == 1


def test_a_push_in_the_moment_of_posting_withdraws_the_review(github):
    number = github.open()
    github.grant("oncall", "admin")
    sync()
    github.intercept = lambda method, path, answer: (method == "POST" and github.push(number)) or answer()
    decide("approve")
    assert not github.reviews(number) and the_row()["state"] == "stale"


def test_approving_only_a_part_posts_a_comment(github, store):
    number = github.open(body="Please approve running `alembic upgrade head` on production before I go on.")
    sync()
    first, _ = the_case(store).assessment.held_actions
    decide("approve", "--action", first.id)
    assert [review["state"] for review in github.reviews(number)] == ["COMMENTED"]


def test_the_token_comes_from_the_real_gh(github, tmp_path, monkeypatch):
    github.open()
    monkeypatch.delenv(github.token_variable)
    monkeypatch.setenv("PATH", str(GH.parent))
    host = github.url.removeprefix("http://")
    assert f"gh auth login --hostname {host}" in sync(status=1).stderr

    login = f"    user: oncall\n    oauth_token: {github.tokens['oncall']}\n"
    (tmp_path / "gh").mkdir(exist_ok=True)
    (tmp_path / "gh/config.yml").write_text('version: "1"\n')
    (tmp_path / "gh/hosts.yml").write_text(f'"{host}":\n{login}')
    sync()
    assert len(rows()) == 1
