"""What a hook's pass lets through the proxy, and what it doesn't."""

import pytest

from receipt_tui.gate import passes, tool_calls
from receipt_tui.receipt.calls import Call, Request
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case
from tests.support.gating import set_policy
from tests.support.on_call import OnCall


@pytest.fixture
def admission(store, signer):
    on_call = OnCall(store, signer)
    with on_call.meanwhile(on_call.approve):
        return tool_calls.admit(store, Call("mcp__billing__close_order", {"order": 7}, host="codex"), 60)


def take(store, host="codex", tool="close-order", order=7, action_class=None):
    call = Call(tool, {"order": order}, host="mcp")
    return passes.take_pass(store, host, Request("Task", "act", action_class, call=call))


def test_a_pass_is_for_one_try_of_that_call_from_that_host(store, admission):
    assert take(store, host="gemini") is take(store, tool="refund") is take(store, order=8) is None
    assert take(store).use_id == admission.permit.use_id
    assert take(store) is None


def test_a_pass_ends_with_the_call(store, admission):
    tool_calls.finish(store, admission)
    assert take(store) is None


def test_a_revocation_ends_a_pass(store, signer, admission):
    deciding.reject(store, signer, open_case(store, admission.permit.ticket.reference), "no")
    assert take(store) is None


def test_a_pass_does_not_dodge_the_rules_for_the_proxy_s_class(store, admission):
    set_policy(store, '[[approval]]\nclass = "permission-changing"\npeople = 2\n')
    assert take(store, action_class="permission-changing") is None
    assert take(store)
