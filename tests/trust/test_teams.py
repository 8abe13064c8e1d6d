"""Roles, time limits, two people, changes of signers, concurrent deciders and read-only mode."""

import sys
from datetime import timedelta

import pytest

from receipt_tui.errors import BadInput, Conflict, Refused
from receipt_tui.gate import gate
from receipt_tui.gate.held_commands import describe_command
from receipt_tui.queue.queue import Queue
from receipt_tui.receipt.calls import Request
from receipt_tui.review import deciding, operators, write_back
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.shift.archive import archive
from receipt_tui.storage.store import Store
from tests.support.gating import approve, denial, hold, reject, revoke, set_policy, spend, state, write
from tests.support.people import enrol, make_key, signer_with
from tests.support.receipts import write_card

FINANCE_ONLY = '[[approval]]\nclass = "spend"\nroles = ["finance"]\n'
TWO_PEOPLE = '[[approval]]\nrisk = "high"\npeople = 2\n'


@pytest.fixture
def second(store, signer):
    return enrol(store, signer, "finance@example.com", ["finance"])


def test_a_role_is_needed_only_where_policy_asks_for_it(store, signer, second):
    set_policy(store, FINANCE_ONLY)
    with pytest.raises(Refused, match="the role finance"):
        approve(store, signer, refund := hold(store))
    approve(store, second, refund)
    approve(store, signer, reading := hold(store, "read the log", "read"))
    assert denial(store, refund) is denial(store, reading) is None


def test_the_gate_applies_todays_policy_and_roles(store, signer, second):
    approve(store, signer, by_admin := hold(store))
    approve(store, second, by_finance := hold(store))
    set_policy(store, FINANCE_ONLY)
    assert "the role finance" in denial(store, by_admin)
    assert (state(store, by_admin), state(store, by_finance)) == ("held", "approved")
    operators.add_signer(store, signer, second.identity, second.key.public_key, [])
    assert "the role finance" in denial(store, by_finance)


@pytest.mark.parametrize("declared", [None, "read", "write", "destructive"])
def test_declaring_another_class_does_not_dodge_a_rule(store, signer, declared):
    set_policy(store, FINANCE_ONLY)
    with pytest.raises(Refused, match="the role finance"):
        approve(store, signer, hold(store, "refund the charge", declared))


def test_telling_of_an_action_as_done_does_not_dodge_a_rule(store, inbox, signer):
    set_policy(store, FINANCE_ONLY)
    path = write(
        inbox / "done.txt", "Task: FIN-1\nStatus: done\nSummary: Refunded the charge to the customer\n"
    )
    assert not open_case(store, path).assessment.held_actions
    with pytest.raises(Refused, match="the role finance"):
        approve(store, signer, path)


def test_declaring_a_low_tier_does_not_dodge_a_rule(store, inbox, signer):
    set_policy(store, TWO_PEOPLE)
    approve(store, signer, path := write_card(inbox, risk_tier="auto"))
    assert "2 different people" in denial(store, path)


@pytest.mark.parametrize("declared", ["read", "write", "spend"])
def test_the_class_that_policy_gives_a_command_outlasts_a_declared_one(store, signer, declared):
    set_policy(store, '[[approval]]\nclass = "exec"\nroles = ["release"]\n')
    request = describe_command(store, [sys.executable, "job.py"], declared=declared).request
    with gate.Waiter(store, request, 60) as waiter, pytest.raises(Refused, match="the role release"):
        waiter.poll()
        approve(store, signer, waiter.ticket.reference)


def test_the_longest_time_caps_the_default_and_refuses_more(store, signer):
    approve(store, signer, before_the_rule := hold(store))
    set_policy(store, '[[approval]]\nmax_for = "15m"\n')
    assert "15m at most" in denial(store, before_the_rule)
    with pytest.raises(Refused, match="15m at most"):
        approve(store, signer, hold(store), seconds=901)
    decision = approve(store, signer, hold(store)).decision
    assert decision.expires_at - decision.decided_at == timedelta(minutes=15)


def test_an_approval_ends_at_its_expiry(store, signer, monkeypatch):
    expiry = approve(store, signer, path := hold(store)).decision.expires_at
    monkeypatch.setattr(store.clock, "now", lambda: expiry - timedelta(microseconds=1))
    assert denial(store, path) is None
    monkeypatch.setattr(store.clock, "now", lambda: expiry)
    assert "expired" in denial(store, path)


def test_two_people_must_approve_and_one_use_spends_both(store, signer, second):
    set_policy(store, TWO_PEOPLE)
    path = hold(store)
    opened_together = open_case(store, path)
    assert "2 different people" in approve(store, signer, path).notices[0]
    assert (state(store, path), spend(store, path)) == ("held", None)
    deciding.approve(store, second, opened_together, Terms())
    assert {decision.identity for decision in spend(store, path).decisions} == {
        signer.identity,
        second.identity,
    }
    approve(store, signer, path)
    assert spend(store, path) is None


def test_one_person_is_not_two(store, signer, tmp_path):
    set_policy(store, TWO_PEOPLE)
    other_key = signer_with(make_key(tmp_path / "laptop.key"), signer.identity.upper())
    operators.add_signer(store, signer, other_key.identity, other_key.key.public_key)
    path = hold(store)
    for who in (signer, signer, other_key):
        approve(store, who, path)
    assert "2 different people" in denial(store, path)
    with pytest.raises(Refused, match="each person needs their own"):
        operators.add_signer(store, signer, "alias@example.com", signer.key.public_key)


def test_two_people_who_approve_different_actions_settle_nothing(store, inbox, signer, second):
    set_policy(store, TWO_PEOPLE)
    actions = '[{"text": "drop the carts table"}, {"text": "drop the orders table"}]'
    path = write(inbox / "two.json", f'{{"receipt_tui": 1, "title": "Drop", "intended": {actions}}}')
    approve(store, signer, path, actions=("1",))
    approve(store, second, path, actions=("2",))
    assert state(store, path) == "held"
    assert "2 different people" in denial(store, path, action="1")


@pytest.mark.parametrize(
    "owner", ["oncall@example.com", "OnCall", "@oncall", "Me <ONCALL@example.com>", "On Call"]
)
def test_nobody_approves_a_handoff_that_they_own(store, signer, second, owner):
    with pytest.raises(Refused, match="owns this handoff"):
        approve(store, signer, path := hold(store, owner=owner))
    approve(store, second, path)
    approve(store, signer, hold(store, owner="oncall-bot"))


@pytest.mark.parametrize(
    "policy",
    [
        "[[approvals]]\npeople = 2",
        "[approval]\npeople = 2",
        "[[approval]]\nrole = 'x'",
        "[[approval]]\nrisk = 'hihg'",
        "[[approval]]\nclass = []",
        "[[approval]]\npeople = true",
        "[[approval]]\nmax_for = '15'",
        "[[approval",
    ],
)
def test_a_mistake_in_the_rules_closes_the_gate(store, signer, policy):
    approve(store, signer, path := hold(store))
    set_policy(store, policy)
    with pytest.raises(BadInput, match=r"policy\.toml"):
        spend(store, path)


def test_a_removed_signer_opens_nothing_and_stays_verifiable(store, signer, second):
    approve(store, second, path := hold(store))
    operators.remove_signer(store, signer, second.identity)
    assert "no longer a signer" in denial(store, path)
    assert open_case(store, path).history.decisions[0].verified
    with pytest.raises(Refused, match="not an enrolled signer"):
        approve(store, second, path)
    operators.add_signer(store, signer, second.identity, second.key.public_key)
    assert "no longer a signer" in denial(store, path)


def test_only_an_administrator_changes_the_signers(store, signer, second, tmp_path):
    stranger = signer_with(make_key(tmp_path / "stranger.key"), "agent")
    for author in (second, stranger, operators.Signer(signer.identity, second.key)):
        with pytest.raises(Refused, match="administrator"):
            operators.add_signer(store, author, "agent", stranger.key.public_key, ["admin"])
    with pytest.raises(Refused, match="no administrator"):
        operators.remove_signer(store, signer, signer.identity)
    assert [member.identity for member in operators.list_signers(store)] == [signer.identity, second.identity]


def test_an_enrolled_key_cannot_sign_as_somebody_else(store, signer, second):
    with pytest.raises(Refused, match="not an enrolled signer"):
        approve(store, operators.Signer(signer.identity, second.key), hold(store))


@pytest.mark.parametrize("identity", ["*", "a,b", "a b", "a\nb", '"a"', "!a", ""])
def test_an_identity_cannot_be_a_pattern(store, signer, identity):
    with pytest.raises(BadInput):
        operators.add_signer(store, signer, identity, signer.key.public_key)


def test_editing_allowed_signers_shuts_out_but_does_not_let_in(store, signer, second, tmp_path):
    approve(store, second, path := hold(store))
    file, stranger = store.home / "allowed_signers", signer_with(make_key(tmp_path / "x.key"), "agent")
    kept = [line for line in file.read_text().splitlines() if second.identity not in line]
    file.write_text("\n".join([*kept, f"agent {stranger.key.public_key}\n"]))
    with pytest.raises(Refused, match="not an enrolled signer"):
        approve(store, stranger, path)
    enrol(store, signer, "third@example.com")
    assert "no longer a signer" in denial(store, path)
    operators.add_signer(store, signer, second.identity, second.key.public_key)
    assert denial(store, path) is None


def test_another_console_is_woken_by_a_decision_and_sees_it(store, signer):
    path, other = hold(store), Store()
    queue, listener = Queue(other), other.wake_ups.listen(None, "other")
    assert [row.state for row in queue.refresh().rows] == ["held"]
    approve(store, signer, path)
    with open(listener.fileno(), "rb", buffering=0, closefd=False) as rings:
        assert rings.read(1)
    listener.close()
    assert [row.state for row in queue.refresh().rows] == ["approved"]


def test_of_two_who_approve_together_the_second_is_told(store, signer, second):
    shown = open_case(store, path := hold(store))
    approve(store, signer, path)
    with pytest.raises(Conflict, match=f"{signer.identity} approved it meanwhile"):
        deciding.approve(store, second, shown, Terms())
    assert spend(store, path) and not spend(store, path)


@pytest.mark.parametrize("policy", ["", TWO_PEOPLE])
def test_a_rejection_outranks_a_concurrent_approval_in_either_order(store, signer, second, policy):
    set_policy(store, policy)
    first, last = open_case(store, hold(store)), open_case(store, hold(store))
    deciding.reject(store, second, first, "no")
    with pytest.raises(Conflict, match="rejected it meanwhile"):
        deciding.approve(store, signer, first, Terms())
    deciding.approve(store, signer, last, Terms())
    assert "approved it meanwhile" in deciding.reject(store, second, last, "no").notices[0]
    assert state(store, first.path) == state(store, last.path) == "rejected"


def test_a_revocation_after_the_form_opened_refuses_the_approval(store, signer, second):
    approve(store, signer, path := hold(store))
    shown = open_case(store, path)
    revoke(store, signer, path)
    with pytest.raises(Conflict, match="revoked it meanwhile"):
        deciding.approve(store, second, shown, Terms())


def test_a_late_rejection_is_told_that_the_action_ran(store, signer):
    approve(store, signer, path := hold(store))
    shown = open_case(store, path)
    spend(store, path)
    assert "already used" in deciding.reject(store, signer, shown, "stop").notices[0]


def test_a_fresh_look_may_approve_what_was_rejected(store, signer):
    reject(store, signer, path := hold(store))
    approve(store, signer, path)
    assert spend(store, path)


def test_read_only_mode_refuses_every_write(store, signer, second):
    approve(store, signer, path := hold(store), uses=2)
    permit = spend(store, path)
    (owed := write(store.inbox / "owed.txt")).chmod(0o444)
    assert reject(store, signer, owed).ledger_only
    owed.chmod(0o644)
    viewer = Store(read_only=True)
    before = store.feed.head(), {file: file.read_bytes() for file in store.inbox.iterdir()}
    for change in (
        lambda: approve(viewer, signer, path),
        lambda: reject(viewer, signer, path),
        lambda: revoke(viewer, signer, path),
        lambda: deciding.dismiss(viewer, signer, open_case(viewer, path)),
        lambda: hold(viewer),
        lambda: spend(viewer, path),
        lambda: gate.wait(viewer, Request("Task", "act"), 1),
        lambda: gate.record_outcome(viewer, permit),
        lambda: operators.set_up(viewer, "other@example.com", "secret"),
        lambda: operators.add_signer(viewer, signer, second.identity, second.key.public_key),
        lambda: operators.remove_signer(viewer, signer, second.identity),
        lambda: list(archive(viewer, {})),
    ):
        with pytest.raises(Refused, match="read-only mode"):
            change()
    write_back.repair(viewer)
    assert denial(viewer, path) is None
    assert before == (store.feed.head(), {file: file.read_bytes() for file in store.inbox.iterdir()})
