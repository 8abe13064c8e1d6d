"""What every framework adapter must do. Each test module supplies the real framework."""

import pytest

from receipt_tui import Gate, current_approval
from receipt_tui.review import deciding
from tests.support.on_call import OnCall

LOST_ORDER = 404


class FrameworkContract:
    def run(self, gate, orders):
        """The model calls `refund` for each order in one step. Returns the text that it then sees."""
        raise NotImplementedError

    def answer(self, gate):
        """Answers an interrupt for order 1041. Returns a function that resumes from that same saved point."""
        raise NotImplementedError

    @pytest.fixture(autouse=True)
    def _billing(self, store, signer):
        self.on_call, self.refunded = OnCall(store, signer), []

        def refund(order: int) -> str:
            """Refund an order."""
            if order == LOST_ORDER:
                raise LookupError("no such order")
            self.refunded.append(order)
            return f"refunded {order}"

        self.refund = refund

    def test_an_approved_call_runs_once_and_the_model_reads_the_note(self):
        with self.on_call.meanwhile(self.on_call.approve, note="tell the customer", conditions="only today"):
            seen = self.run(Gate(owner="billing-bot"), [1041])
        assert self.refunded == [1041]
        assert "refunded 1041" in seen and "tell the customer" in seen and "only today" in seen
        [case] = self.on_call.cases()
        assert (case.state, case.receipt.owner) == ("used", "billing-bot")
        assert (case.receipt.call.tool, case.receipt.call.arguments) == ("refund", {"order": 1041})
        assert [outcome.error for outcome in case.history.outcomes] == [None]

    def test_the_operator_s_arguments_run_in_place_of_the_model_s(self):
        with self.on_call.meanwhile(self.on_call.approve_instead, '{"order": "7"}'):
            seen = self.run(Gate(), [1041])
        assert self.refunded == [7] and 'In its place ran: {"order": "7"}' in seen
        assert self.on_call.cases()[0].history.outcomes[0].command == 'refund {"order": "7"}'

    def test_a_rejected_call_does_not_run_and_the_model_sees_why(self):
        with self.on_call.meanwhile(self.on_call.reject, "refunded yesterday"):
            seen = self.run(Gate(), [1041])
        assert self.refunded == []
        assert "rejected by oncall@example.com: refunded yesterday" in seen

    def test_an_unanswered_call_does_not_run(self):
        assert "nobody decided" in self.run(Gate(timeout=0.2), [1041])
        assert self.refunded == []
        assert [case.state for case in self.on_call.cases()] == ["missed"]

    def test_a_call_does_not_run_once_the_ledger_is_damaged(self):
        with self.on_call.meanwhile(self.on_call.damage_the_ledger):
            assert "the gate is closed" in self.run(Gate(), [1041])
        assert self.refunded == []

    def test_a_call_does_not_run_when_the_gate_crashes_after_the_answer(self, monkeypatch):
        with self.on_call.meanwhile(self.on_call.approve):
            resume = self.answer(Gate())
        monkeypatch.setattr("receipt_tui.gate.tool_calls.prepare", lambda *_, **__: 1 / 0)
        with pytest.raises(Exception, match="division by zero"):
            resume()
        assert self.refunded == []

    def test_policy_can_deny_a_call_but_not_let_it_through(self):
        policy = self.on_call.store.policy_file
        policy.write_text('[[rule]]\ntools = ["refund"]\neffect = "deny"\nreason = "refunds are frozen"')
        assert "refunds are frozen" in self.run(Gate(), [1041])
        policy.write_text('[[rule]]\ntools = ["refund"]\neffect = "allow"')
        assert "nobody decided" in self.run(Gate(timeout=0.2), [1042])
        assert self.refunded == []

    def test_the_calls_of_one_step_wait_together_and_are_decided_in_any_order(self):
        orders = list(range(1, 10))

        def decide_backwards():
            cases = {case.receipt.call.arguments["order"]: case for case in self.on_call.waiting(len(orders))}
            for order in reversed(orders):
                if order % 2:
                    self.on_call.approve(cases[order])
                else:
                    self.on_call.reject(f"not order {order}", cases[order])

        with self.on_call.meanwhile(decide_backwards):
            seen = self.run(Gate(), orders)
        assert sorted(self.refunded) == [1, 3, 5, 7, 9]
        assert all(f"not order {order}" in seen for order in (2, 4, 6, 8))

    def test_resuming_one_saved_answer_twice_runs_the_tool_once(self):
        with self.on_call.meanwhile(self.on_call.approve, uses=5):
            resume = self.answer(Gate())
        assert "refunded 1041" in resume()
        assert "already been let through" in resume()
        assert self.refunded == [1041]

    def test_an_approval_revoked_before_the_resume_runs_nothing(self):
        with self.on_call.meanwhile(self.on_call.approve):
            resume = self.answer(Gate())
        deciding.revoke(self.on_call.store, self.on_call.signer, self.on_call.cases()[0])
        assert "revoked by" in resume()
        assert self.refunded == []

    def test_a_tool_s_exception_is_recorded(self):
        with self.on_call.meanwhile(self.on_call.approve):
            self.run_failing(Gate(), [LOST_ORDER])
        [outcome] = self.on_call.cases()[0].history.outcomes
        assert outcome.error == "LookupError: no such order"

    def run_failing(self, gate, orders):
        with pytest.raises(LookupError):
            self.run(gate, orders)

    def test_a_tool_can_record_a_confirmation(self):
        def refund(order: int) -> str:
            """Refund an order."""
            current_approval().confirmation = f"re_{order}"
            return "done"

        self.refund = refund
        with self.on_call.meanwhile(self.on_call.approve):
            self.run(Gate(), [1041])
        assert self.on_call.cases()[0].history.outcomes[0].confirmation == "re_1041"
