import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Call, Request
from tests.support.gating import approve, set_policy
from tests.support.people import enrol
from tests.support.processes import run, start, until
from tests.support.receipts import write_card


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.messages.append(f"{body['title']}\n{body['message']}")
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.messages, server.status, server.url = (
            [],
            200,
            f"json://127.0.0.1:{server.server_port}/secret-path",
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_sends_title_tier_and_path_once_across_restarts_edits_and_renames(inbox, server):
    path = write_card(inbox)
    assert run("notify", server.url, "--once").returncode == 0
    assert server.messages == [f"receipt-tui: 1 new\nHIGH: Drop the unused carts table ({path})"]
    write_card(inbox, claimed_result="Rehearsed twice")
    run("notify", server.url, "--once")
    path.rename(inbox / "renamed.json")
    run("notify", server.url, "--once")
    assert len(server.messages) == 1


def test_an_overdue_receipt_is_sent_once_more(inbox, server):
    write_card(inbox)
    for overdue in ("1h", "0.001s", "0.001s"):
        run("notify", server.url, "--once", "--overdue", overdue)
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
        run("notify", server.url, "--once")
        approve(store, signer, path := waiter.ticket.reference.path)
        run("notify", server.url, "--once")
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
    run("notify", server.url, "--once")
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
