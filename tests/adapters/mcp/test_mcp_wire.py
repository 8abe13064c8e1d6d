"""The proxy line by line, in front of a server that notes each byte it gets. These need no SDK."""

import json
import signal
import sys

import pytest

from receipt_tui.adapters.mcp.messages import MAX_MESSAGE_BYTES
from receipt_tui.adapters.mcp.proxied_calls import MAX_HELD_CALLS
from tests.support.mcp_wire import Session, request
from tests.support.on_call import OnCall
from tests.support.processes import run, until


@pytest.fixture
def on_call(store, signer):
    return OnCall(store, signer)


@pytest.fixture
def connect(tmp_path, on_call):
    sessions = []

    def start(*options):
        sessions.append(Session(tmp_path / "received", "--patience", "1m", *options))
        return sessions[-1]

    yield start
    for session in sessions:
        with session.process:
            session.process.terminate()


def call(id, name="refund", **arguments):
    return request(id, "tools/call", name=name, arguments=arguments, _meta={"progressToken": id})


def cancel(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


def refusal(response):
    assert response["result"]["isError"]
    return response["result"]["content"][0]["text"]


def test_other_messages_pass_byte_for_byte(connect):
    session = connect()
    lines = [
        '{ "method":"x/later", "params": {"n": 1.10000000000000000001, "t": "é\u2028"} }'.encode(),
        b'{"jsonrpc":"2.0","id":"from-server","result":{}}',
        b'[{"id":1,"method":"ping"}, {"id":2,"method":"ping"}]',
    ]
    for line in lines:
        session.send(line)
    assert [each["id"] for each in session.read()] == [1, 2]
    assert session.reached_server() == lines


def test_a_retry_attaches_to_its_receipt_and_only_a_retry_spends_the_use(connect, on_call):
    session = connect("--patience", "0.05s")
    assert "still pending" in refusal(session.ask(call(1, order=1, to="a")))
    assert "still pending" in refusal(session.ask(call(2, to="a", order=1)))
    [case] = on_call.waiting()
    on_call.approve(case)
    until(lambda: not on_call.cases()[0].history.waiting)
    assert [case.state for case in on_call.cases()] == ["approved"]
    assert session.reached_server() == []

    assert "still pending" in refusal(session.ask(call(3, order=2, to="a")))
    assert session.ask(call(4, order=1, to="a")) == {"id": 4, "result": {"content": []}}
    assert "still pending" in refusal(session.ask(call(5, order=1, to="a")))
    assert list(map(json.loads, session.reached_server())) == [call(4, order=1, to="a")]


def test_a_rejection_between_retries_reaches_the_next_one(connect, on_call):
    session = connect("--patience", "0.05s")
    session.ask(call(1))
    on_call.reject("wrong customer")
    until(lambda: not on_call.cases()[0].history.waiting)
    assert "wrong customer" in refusal(session.ask(call(2)))
    assert session.reached_server() == []


def test_one_approval_runs_one_of_two_equal_calls(connect, on_call):
    session = connect()
    session.send(call(1))
    session.send(call(2))
    session.reached_server()
    on_call.approve()
    assert "isError" not in session.read()["result"]
    on_call.reject("only once")
    assert "only once" in refusal(session.read())
    assert len(session.reached_server()) == 1


def test_a_policy_that_denies_binds_a_call_that_is_already_held(connect, on_call):
    session = connect()
    session.send(call(1))
    [case] = on_call.waiting()
    on_call.store.policy_file.write_text('[[rule]]\ntools = ["*"]\neffect = "deny"\nreason = "a freeze"')
    on_call.approve(case)
    assert "a freeze" in refusal(session.read())
    assert "a freeze" in refusal(session.ask(call(2, "other")))
    on_call.store.policy_file.write_text("[[rule")
    assert "policy.toml" in refusal(session.ask(call(3)))
    assert session.reached_server() == []


@pytest.mark.parametrize("how", ["cancelled", "closed", "terminated", "killed"])
def test_a_call_whose_client_has_gone_never_runs(connect, on_call, how):
    session = connect()
    session.send(call(1))
    [case] = on_call.waiting()
    if how == "cancelled":
        session.send(cancel(1))
    elif how == "closed":
        session.process.stdin.close()
    else:
        session.process.send_signal(signal.SIGTERM if how == "terminated" else signal.SIGKILL)
    until(lambda: on_call.cases()[0].state == "abandoned")
    on_call.approve(case)
    if how == "cancelled":
        session.reached_server()
    else:
        session.process.wait(60)
    assert not session.log.exists() or b"tools/call" not in session.log.read_bytes()
    assert on_call.cases()[0].history.uses == ()


def test_a_server_that_dies_in_an_approved_call_ends_the_proxy(connect, on_call):
    session = connect()
    session.send(call(1, "crash"))
    on_call.approve()
    assert session.process.wait(60) == 7
    assert "the server ended" in on_call.cases()[0].history.outcomes[0].error


def test_a_batch_is_gated_call_by_call_and_answered_as_one(connect, on_call):
    session = connect()
    session.send(
        [call(1, order=1), request("1", "ping"), call(2, order=2), call(3, order=3), {"method": "x/note"}]
    )
    cases = {case.receipt.call.arguments["order"]: case for case in on_call.waiting(3)}
    session.send(cancel(3))
    on_call.reject("not that one", cases[2])
    on_call.approve(cases[1])
    answers = {each["id"]: each for each in session.read()}
    assert answers.keys() == {1, "1", 2}
    assert "not that one" in refusal(answers[2])
    assert [json.loads(line)["id"] for line in session.reached_server() if b"tools/call" in line] == [1]


def test_what_parsers_could_read_differently_does_not_reach_the_server(connect, on_call):
    on_call.store.policy_file.write_text('[[rule]]\ntools = ["*"]\neffect = "allow"')
    session, start = connect(), b'{"id":1,"method":"tools/call","params":'
    for line, id, cause in [
        (b'{"id":1,"method":"tools/call","method":"ping"}', 1, "appears twice"),
        (start + b'{"name":"a","arguments":{"to":"x","to":"y"}}}', 1, "appears twice"),
        (b'{"id":1,"method":"ping","Method":"tools/call"}', 1, "another spelling"),
        (start + b'{"name":"a","NAME":"b"}}', 1, "another spelling"),
        (b'{"id":1,"method":"Tools/Call "}', 1, "another spelling"),
        (b'{"id":1,"method":["tools/call"]}', 1, "not a text"),
        (start + b'{"name":"a","arguments":{"n":1e999}}}', 1, "finite"),
        (start + b'{"name":"a","arguments":"{}"}}', 1, "must be an object"),
        (start + b'["a"]}', 1, "the tool's name"),
        (b'{"method":"tools/call","params":{"name":"a"}}', None, "as its id"),
        (b"[[" + start + b'{"name":"a"}}]]', None, "not a JSON-RPC object"),
        (b'{"method":"ping"} ' + start + b'{"name":"a"}}', None, "not JSON"),
        (start + b'{"name":"\xff"}}', None, "not UTF-8"),
        (b"[" * 100_000, None, "nested too deeply"),
        (b" " * (MAX_MESSAGE_BYTES + 1) + start + b'{"name":"a"}}', None, "over the limit"),
    ]:
        response = session.ask(line)
        assert (response["id"], cause in response["error"]["message"]) == (id, True), cause
    assert session.reached_server() == []


def test_a_carriage_return_cannot_start_another_message(connect):
    session = connect()
    session.send(b'{"method":"x/note","params":\r' + json.dumps(call(1)).encode() + b"\r}\r")
    assert [json.loads(line)["method"] for line in session.reached_server()] == ["x/note"]


def test_an_open_request_s_id_cannot_be_used_again(connect):
    session = connect()
    session.send(call(1))
    assert "still open" in session.ask(request(1, "ping"))["error"]["message"]


def test_a_made_up_request_state_skips_no_approval(connect):
    session = connect("--patience", "0.05s")
    made_up = request(1, "tools/call", name="refund", requestState="x", inputResponses={})
    assert "still pending" in refusal(session.ask(made_up))


def test_held_calls_are_limited(connect):
    session = connect()
    for number in range(MAX_HELD_CALLS + 1):
        session.send(call(number, order=number))
    assert "waiting for a decision already" in refusal(session.read())


def test_a_large_answer_is_delivered_whole_before_the_proxy_exits():
    ended = run("mcp", "--", sys.executable, "-c", "print('x' * 5_000_000)")
    assert (ended.returncode, len(ended.stdout), ended.stderr) == (0, 5_000_001, "")


def test_a_server_that_cannot_start_is_named():
    failed = run("mcp", "--", "no-such-server")
    assert (failed.returncode, failed.stdout) == (2, "")
    assert "can't start the server no-such-server" in failed.stderr
