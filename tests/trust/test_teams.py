"""Roles, time limits, two people, changes of signers, concurrent deciders and read-only mode."""

import sys
from datetime import timedelta

import pytest

from receipt_tui.errors import BadInput, Conflict, Refused
from receipt_tui.gate import gate, permits
from receipt_tui.gate.held_commands import describe_command
from receipt_tui.queue.queue import Queue
from receipt_tui.receipt.calls import Request
from receipt_tui.review import deciding, operators, write_back
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.shift.archive import archive
from receipt_tui.storage.local.pipes import EVERYTHING, Bell
from receipt_tui.storage.store import Desk
from tests.support.gating import approve, claim, denial, hold, reject, revoke, set_policy, state, write
from tests.support.people import enrol, make_key, signer_with
from tests.support.receipts import write_card

FINANCE_ONLY = '[[approval]]\nclass = "spend"\nroles = ["finance"]\n'
TWO_PEOPLE = '[[approval]]\nrisk = "high"\npeople = 2\n'


@pytest.fixture
def second(desk, signer):
    return enrol(desk, signer, "finance@example.com", ["finance"])


def test_a_role_is_needed_only_where_policy_asks_for_it(desk, signer, second):
    set_policy(desk, FINANCE_ONLY)
    with pytest.raises(Refused, match="the role finance"):
        approve(desk, signer, refund := hold(desk))
    approve(desk, second, refund)
    approve(desk, signer, reading := hold(desk, "read the log", "read"))
    assert denial(desk, refund) is denial(desk, reading) is None


def test_the_gate_applies_todays_policy_and_roles(desk, signer, second):
    approve(desk, signer, by_admin := hold(desk))
    approve(desk, second, by_finance := hold(desk))
    set_policy(desk, FINANCE_ONLY)
    assert "the role finance" in denial(desk, by_admin)
    assert (state(desk, by_admin), state(desk, by_finance)) == ("held", "approved")
    operators.add_signer(desk, signer, second.identity, second.key.public_key, [])
    assert "the role finance" in denial(desk, by_finance)


@pytest.mark.parametrize("declared", [None, "read", "write", "destructive"])
def test_declaring_another_class_does_not_dodge_a_rule(desk, signer, declared):
    set_policy(desk, FINANCE_ONLY)
    with pytest.raises(Refused, match="the role finance"):
        approve(desk, signer, hold(desk, "refund the charge", declared))


def test_telling_of_an_action_as_done_does_not_dodge_a_rule(desk, inbox, signer):
    set_policy(desk, FINANCE_ONLY)
    path = write(
        inbox / "done.txt", "Task: FIN-1\nStatus: done\nSummary: Refunded the charge to the customer\n"
    )
    assert not open_case(desk, path).assessment.held_actions
    with pytest.raises(Refused, match="the role finance"):
        approve(desk, signer, path)


def test_declaring_a_low_tier_does_not_dodge_a_rule(desk, inbox, signer):
    set_policy(desk, TWO_PEOPLE)
    approve(desk, signer, path := write_card(inbox, risk_tier="auto"))
    assert "2 different people" in denial(desk, path)


@pytest.mark.parametrize("declared", ["read", "write", "spend"])
def test_the_class_that_policy_gives_a_command_outlasts_a_declared_one(desk, signer, declared):
    set_policy(desk, '[[approval]]\nclass = "exec"\nroles = ["release"]\n')
    request = describe_command(desk, [sys.executable, "job.py"], declared=declared).request
    with gate.Waiter(desk, request, 60) as waiter, pytest.raises(Refused, match="the role release"):
        waiter.poll()
        approve(desk, signer, waiter.ticket.reference)


def test_the_longest_time_caps_the_default_and_refuses_more(desk, signer):
    approve(desk, signer, before_the_rule := hold(desk))
    set_policy(desk, '[[approval]]\nmax_for = "15m"\n')
    assert "15m at most" in denial(desk, before_the_rule)
    with pytest.raises(Refused, match="15m at most"):
        approve(desk, signer, hold(desk), seconds=901)
    decision = approve(desk, signer, hold(desk)).decision
    assert decision.expires_at - decision.decided_at == timedelta(minutes=15)


def test_an_approval_ends_at_its_expiry(desk, signer, monkeypatch):
    expiry = approve(desk, signer, path := hold(desk)).decision.expires_at
    monkeypatch.setattr(permits, "utc_now", lambda: expiry - timedelta(microseconds=1))
    assert denial(desk, path) is None
    monkeypatch.setattr(permits, "utc_now", lambda: expiry)
    assert "expired" in denial(desk, path)


def test_two_people_must_approve_and_one_use_spends_both(desk, signer, second):
    set_policy(desk, TWO_PEOPLE)
    path = hold(desk)
    opened_together = open_case(desk, path)
    assert "2 different people" in approve(desk, signer, path).notices[0]
    assert (state(desk, path), claim(desk, path)) == ("held", None)
    deciding.approve(desk, second, opened_together, Terms())
    assert {decision.identity for decision in claim(desk, path).decisions} == {
        signer.identity,
        second.identity,
    }
    approve(desk, signer, path)
    assert claim(desk, path) is None


def test_one_person_is_not_two(desk, signer, tmp_path):
    set_policy(desk, TWO_PEOPLE)
    other_key = signer_with(make_key(tmp_path / "laptop.key"), signer.identity.upper())
    operators.add_signer(desk, signer, other_key.identity, other_key.key.public_key)
    path = hold(desk)
    for who in (signer, signer, other_key):
        approve(desk, who, path)
    assert "2 different people" in denial(desk, path)
    with pytest.raises(Refused, match="each person needs their own"):
        operators.add_signer(desk, signer, "alias@example.com", signer.key.public_key)


def test_two_people_who_approve_different_actions_settle_nothing(desk, inbox, signer, second):
    set_policy(desk, TWO_PEOPLE)
    actions = '[{"text": "drop the carts table"}, {"text": "drop the orders table"}]'
    path = write(inbox / "two.json", f'{{"receipt_tui": 1, "title": "Drop", "intended": {actions}}}')
    approve(desk, signer, path, actions=("1",))
    approve(desk, second, path, actions=("2",))
    assert state(desk, path) == "held"
    assert "2 different people" in denial(desk, path, action="1")


@pytest.mark.parametrize(
    "owner", ["oncall@example.com", "OnCall", "@oncall", "Me <ONCALL@example.com>", "On Call"]
)
def test_nobody_approves_a_handoff_that_they_own(desk, signer, second, owner):
    with pytest.raises(Refused, match="owns this handoff"):
        approve(desk, signer, path := hold(desk, owner=owner))
    approve(desk, second, path)
    approve(desk, signer, hold(desk, owner="oncall-bot"))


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
def test_a_mistake_in_the_rules_closes_the_gate(desk, signer, policy):
    approve(desk, signer, path := hold(desk))
    set_policy(desk, policy)
    with pytest.raises(BadInput, match=r"policy\.toml"):
        claim(desk, path)


def test_a_removed_signer_opens_nothing_and_stays_verifiable(desk, signer, second):
    approve(desk, second, path := hold(desk))
    operators.remove_signer(desk, signer, second.identity)
    assert "no longer a signer" in denial(desk, path)
    assert open_case(desk, path).trail.decisions[0].verified
    with pytest.raises(Refused, match="not an enrolled signer"):
        approve(desk, second, path)
    operators.add_signer(desk, signer, second.identity, second.key.public_key)
    assert "no longer a signer" in denial(desk, path)


def test_only_an_administrator_changes_the_signers(desk, signer, second, tmp_path):
    stranger = signer_with(make_key(tmp_path / "stranger.key"), "agent")
    for author in (second, stranger, operators.Signer(signer.identity, second.key)):
        with pytest.raises(Refused, match="administrator"):
            operators.add_signer(desk, author, "agent", stranger.key.public_key, ["admin"])
    with pytest.raises(Refused, match="no administrator"):
        operators.remove_signer(desk, signer, signer.identity)
    assert [member.identity for member in operators.list_signers(desk)] == [signer.identity, second.identity]


def test_an_enrolled_key_cannot_sign_as_somebody_else(desk, signer, second):
    with pytest.raises(Refused, match="not an enrolled signer"):
        approve(desk, operators.Signer(signer.identity, second.key), hold(desk))


@pytest.mark.parametrize("identity", ["*", "a,b", "a b", "a\nb", '"a"', "!a", ""])
def test_an_identity_cannot_be_a_pattern(desk, signer, identity):
    with pytest.raises(BadInput):
        operators.add_signer(desk, signer, identity, signer.key.public_key)


def test_editing_allowed_signers_shuts_out_but_does_not_let_in(desk, signer, second, tmp_path):
    approve(desk, second, path := hold(desk))
    file, stranger = desk.home / "allowed_signers", signer_with(make_key(tmp_path / "x.key"), "agent")
    kept = [line for line in file.read_text().splitlines() if second.identity not in line]
    file.write_text("\n".join([*kept, f"agent {stranger.key.public_key}\n"]))
    with pytest.raises(Refused, match="not an enrolled signer"):
        approve(desk, stranger, path)
    enrol(desk, signer, "third@example.com")
    assert "no longer a signer" in denial(desk, path)
    operators.add_signer(desk, signer, second.identity, second.key.public_key)
    assert denial(desk, path) is None


def test_another_console_is_woken_by_a_decision_and_sees_it(desk, signer):
    path, other = hold(desk), Desk()
    queue, bell = Queue(other), Bell(other.home, EVERYTHING, "other")
    assert [row.state for row in queue.refresh().rows] == ["held"]
    approve(desk, signer, path)
    with open(bell.fileno(), "rb", buffering=0, closefd=False) as rings:
        assert rings.read(1)
    bell.close()
    assert [row.state for row in queue.refresh().rows] == ["approved"]


def test_of_two_who_approve_together_the_second_is_told(desk, signer, second):
    shown = open_case(desk, path := hold(desk))
    approve(desk, signer, path)
    with pytest.raises(Conflict, match=f"{signer.identity} approved it meanwhile"):
        deciding.approve(desk, second, shown, Terms())
    assert claim(desk, path) and not claim(desk, path)


@pytest.mark.parametrize("policy", ["", TWO_PEOPLE])
def test_a_rejection_outranks_a_concurrent_approval_in_either_order(desk, signer, second, policy):
    set_policy(desk, policy)
    first, last = open_case(desk, hold(desk)), open_case(desk, hold(desk))
    deciding.reject(desk, second, first, "no")
    with pytest.raises(Conflict, match="rejected it meanwhile"):
        deciding.approve(desk, signer, first, Terms())
    deciding.approve(desk, signer, last, Terms())
    assert "approved it meanwhile" in deciding.reject(desk, second, last, "no").notices[0]
    assert state(desk, first.path) == state(desk, last.path) == "rejected"


def test_a_revocation_after_the_form_opened_refuses_the_approval(desk, signer, second):
    approve(desk, signer, path := hold(desk))
    shown = open_case(desk, path)
    revoke(desk, signer, path)
    with pytest.raises(Conflict, match="revoked it meanwhile"):
        deciding.approve(desk, second, shown, Terms())


def test_a_late_rejection_is_told_that_the_action_ran(desk, signer):
    approve(desk, signer, path := hold(desk))
    shown = open_case(desk, path)
    claim(desk, path)
    assert "already used" in deciding.reject(desk, signer, shown, "stop").notices[0]


def test_a_fresh_look_may_approve_what_was_rejected(desk, signer):
    reject(desk, signer, path := hold(desk))
    approve(desk, signer, path)
    assert claim(desk, path)


def test_read_only_mode_refuses_every_write(desk, signer, second):
    approve(desk, signer, path := hold(desk), uses=2)
    permit = claim(desk, path)
    (owed := write(desk.inbox / "owed.txt")).chmod(0o444)
    assert reject(desk, signer, owed).ledger_only
    owed.chmod(0o644)
    viewer = Desk(read_only=True)
    before = desk.ledger.head(), {file: file.read_bytes() for file in desk.inbox.iterdir()}
    for change in (
        lambda: approve(viewer, signer, path),
        lambda: reject(viewer, signer, path),
        lambda: revoke(viewer, signer, path),
        lambda: deciding.dismiss(viewer, signer, open_case(viewer, path)),
        lambda: hold(viewer),
        lambda: claim(viewer, path),
        lambda: gate.ask(viewer, Request("Task", "act"), 1),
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
    assert before == (desk.ledger.head(), {file: file.read_bytes() for file in desk.inbox.iterdir()})
