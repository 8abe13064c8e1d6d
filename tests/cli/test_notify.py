import pytest

from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Call, Request
from tests.support.gating import approve, set_policy
from tests.support.people import enrol
from tests.support.processes import run, start, until
from tests.support.receipts import write_card
from tests.support.webhook import running_webhook


@pytest.fixture
def server():
    with running_webhook() as server:
        yield server


def notify_once(server, *options):
    """It must succeed, since a crash would pass for having nothing to send."""
    notified = run("notify", server.url, "--once", *options)
    assert notified.returncode == 0, notified.stderr


def test_sends_title_tier_and_path_once_across_restarts_edits_and_renames(inbox, server):
    path = write_card(inbox)
    notify_once(server)
    assert server.messages == [f"receipt-tui: 1 new\nHIGH: Drop the unused carts table ({path})"]
    write_card(inbox, claimed_result="Rehearsed twice")
    notify_once(server)
    path.rename(inbox / "renamed.json")
    notify_once(server)
    assert len(server.messages) == 1


def test_an_overdue_receipt_is_sent_once_more(inbox, server):
    write_card(inbox)
    for overdue in ("1h", "0.001s", "0.001s"):
        notify_once(server, "--overdue", overdue)
    assert [message.split("\n")[0] for message in server.messages] == [
        "receipt-tui: 1 new",
        "receipt-tui: 1 overdue",
    ]


def test_an_unverified_receipt_wakes_nobody(inbox, server):
    (inbox / "a.md").write_text("# Tidy the docs\n\nStatus: in progress\n")
    assert "Unverified" in run("list").stdout
    assert run("notify", server.url, "--once", "--overdue", "0.001s").returncode == 0 and not server.messages


def test_a_waiting_agent_is_announced_with_its_project_its_time_and_who_may_sign(store, signer, server):
    enrol(store, signer, "second@example.com")
    set_policy(store, "[[approval]]\npeople = 2\n")
    request = Request("git push", "git push", "external-send", call=Call("Bash", project="/srv/shop"))
    with gate.Waiter(store, request, 7_000) as waiter:
        waiter.poll()
        notify_once(server)
        approve(store, signer, path := waiter.ticket.reference.path)
        notify_once(server)
        first, second = server.messages
        assert "project shop · agent waiting, 1h left · 0 of 2" in first
        assert "1 to countersign" in second
        for said in (
            second.replace("＠", "@"),
            run("show", path).stdout,
            run("report").stdout,
            run("list").stdout,
        ):
            assert "1 of 2, signed by oncall@example.com; second@example.com may sign" in said


def test_what_failed_is_sent_again_and_the_url_is_neither_printed_nor_stored(store, inbox, server):
    write_card(inbox)
    server.status = 500
    failed = run("notify", server.url, "--once")
    assert failed.returncode == 1 and "secret-path" not in failed.stderr
    server.status = 200
    assert run("notify", server.url, "--once").returncode == 0 and len(server.messages) == 1
    assert not any(b"secret-path" in file.read_bytes() for file in store.home.rglob("*.json"))


def test_receipt_text_triggers_no_mention_and_leaks_no_secret(inbox, server):
    token = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    write_card(inbox, "@all.json", task=f"Drop @everyone <!channel> <@U1> [go](https://example.com) {token}")
    notify_once(server)
    (message,) = server.messages
    assert "everyone" in message
    assert not any(bad in message for bad in ("@", "<", "](", "://", token[4:20], "snapshot"))


def test_runs_without_a_console_and_gathers_a_burst(store, inbox, server):
    store.home.mkdir()
    (store.home / "config.toml").write_text(f'notify = ["{server.url}"]')
    for number in range(25):
        write_card(inbox, f"{number}.json", task=f"Drop table {number}")
    with start("notify", "--filter", "risk:high") as notifier:
        try:
            assert until(lambda: server.messages)[0].endswith("and 5 more, none of them riskier")
            (inbox / "medium.txt").write_text("Task: Tidy the docs\nBlocker: no access\n")
            write_card(inbox, "late.json", task="Drop the late table")
            until(lambda: len(server.messages) == 2)
        finally:
            notifier.terminate()
    assert server.messages[1] == f"receipt-tui: 1 new\nHIGH: Drop the late table ({inbox}/late.json)"
