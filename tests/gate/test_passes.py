"""What a hook's pass lets through the proxy, and what it doesn't."""

import pytest

from receipt_tui.gate import gate, passes, tool_calls
from receipt_tui.receipt.calls import Call, Request
from receipt_tui.review import deciding
from receipt_tui.review.cases import open_case
from tests.support.gating import set_policy
from tests.support.on_call import OnCall


@pytest.fixture
def permit(store, signer):
    on_call = OnCall(store, signer)
    with on_call.meanwhile(on_call.approve):
        return tool_calls.admit(store, Call("mcp__billing__close_order", {"order": 7}, host="codex"), 60)[1]


def take(store, host="codex", tool="close-order", order=7, action_class=None):
    call = Call(tool, {"order": order}, host="mcp")
    return passes.take_pass(store, host, Request("Task", "act", action_class, call=call))


def test_a_pass_is_for_one_try_of_that_call_from_that_host(store, permit):
    assert take(store, host="gemini") is take(store, tool="refund") is take(store, order=8) is None
    assert take(store).use_id == permit.use_id
    assert take(store) is None


def test_a_pass_ends_with_the_call(store, permit):
    gate.record_outcome(store, permit)
    assert take(store) is None


def test_a_revocation_ends_a_pass(store, signer, permit):
    deciding.reject(store, signer, open_case(store, permit.ticket.reference), "no")
    assert take(store) is None


def test_a_pass_does_not_dodge_the_rules_for_the_proxy_s_class(store, permit):
    set_policy(store, '[[approval]]\nclass = "permission-changing"\npeople = 2\n')
    assert take(store, action_class="permission-changing") is None
    assert take(store)
