"""A password on a held command line reaches no file, file name or screen."""

import pytest

from receipt_tui.gate import gate, tool_calls
from receipt_tui.gate.later_results import Report, finish_later
from receipt_tui.receipt.calls import Call, Result
from tests.support.gating import approve
from tests.support.processes import run


@pytest.mark.parametrize(
    "command",
    [
        "mysql -u root -pswordfish -e 'DROP TABLE carts'",
        "curl -u admin:swordfish https://example.com",
        "sshpass -p swordfish ssh web1 uptime",
        "docker login -u ci -p swordfish",
        "redis-cli -a swordfish flushall",
        "redis-cli AUTH swordfish",
        "vault login swordfish",
        "mysql -p'my swordfish' shop",
        "echo swordfish | sudo -S make dev",
        "make dev PASSWORD=swordfish",
        "DB_PASSWORD=swordfish pytest --password swordfish | tail",
    ],
)
def test_it_is_masked_wherever_the_call_is_written_or_shown(store, signer, tmp_path, command):
    call = Call("Bash", {"command": command}, command=command, cwd=str(tmp_path / "shop"), run_id="run-1")
    prepared = tool_calls.prepare(store, call)
    with gate.Waiter(store, prepared.request, 60) as waiter:
        waiter.poll()
        path = waiter.ticket.reference.path
        approve(store, signer, path)
        tool_calls.conclude(store, prepared, waiter.poll())
    finish_later(store, call, Report(None, Result(0)))
    files = [file for folder in (store.inbox, store.home) for file in folder.rglob("*") if file.is_file()]
    assert [file.name for file in files if b"swordfish" in file.name.encode() + file.read_bytes()] == []
    assert "[masked]" in path.read_text()
    explained = run("explain", "--", command).stdout
    assert "Held for an operator" in explained and "swordfish" not in explained
