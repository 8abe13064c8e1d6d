"""The approval check, against a plain restatement of its rules, over random histories."""

from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receipt_tui.errors import Denied
from receipt_tui.receipt.calls import Attempt
from receipt_tui.receipt.receipt import Action
from receipt_tui.trust.authority import ApprovalRule
from receipt_tui.trust.coverage import covering
from receipt_tui.trust.decisions import Decision, Scope, Use
from receipt_tui.trust.history import History, Signed
from receipt_tui.trust.roster import Member

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def mostly(usual, *others):
    return st.sampled_from([usual] * 5 + list(others))


events = st.fixed_dictionaries(
    {
        "verdict": mostly("approved", "approved", "rejected", "revoked", "dismissed"),
        "who": st.sampled_from("abc"),
        "signer": mostly("enrolled", "removed", "forged", "without the role"),
        "seconds_left": mostly(1, 0, -1),
        "actions": mostly("12", "1", "2"),
        "destination": mostly(None, "here", "there"),
        "limit": mostly(None, 5, 10),
        "uses": st.integers(1, 2),
        "spent": mostly(0, 1, 2),
    }
)


def signed_from(event, seq):
    scope = Scope(
        actions=[Action(id=id, text="act") for id in event["actions"]],
        partial=event["actions"] != "12",
        destination=event["destination"],
        amount=event["limit"] and f"{event['limit']} EUR",
        uses=event["uses"],
    )
    decision = Decision(
        id=str(seq),
        verdict=event["verdict"],
        identity=event["who"],
        scope=scope,
        decided_at=NOW,
        expires_at=NOW + timedelta(seconds=event["seconds_left"]),
        digest="d",
        location="l",
        title="t",
        risk="high",
    )
    roles = () if event["signer"] == "without the role" else ("on-call",)
    member = Member(
        event["who"], f"key {event['who']}", roles, 0, 99 if event["signer"] == "removed" else None
    )
    return Signed(decision, seq, "", "", None if event["signer"] == "forged" else member)


def counts(event, later, action, destination, amount):
    return (
        all(each["verdict"] == "approved" for each in (event, *later))
        and event["signer"] == "enrolled"
        and event["seconds_left"] > 0
        and event["spent"] < event["uses"]
        and (action or "12") in event["actions"]
        and event["destination"] == destination
        and (amount <= (event["limit"] or 0) if amount else event["limit"] is None)
    )


@settings(max_examples=400)
@given(
    happened=st.lists(events, max_size=5),
    people=st.integers(1, 2),
    action=st.sampled_from([None, "1", "2", "3"]),
    destination=st.sampled_from([None, "here"]),
    amount=st.sampled_from([None, 5, 6, 11]),
)
def test_the_gate_opens_exactly_when_enough_people_cover_the_attempt(
    happened, people, action, destination, amount
):
    numbered = list(enumerate(happened, 1))
    history = History(
        rules=(ApprovalRule(roles=("on-call",), people=people),),
        decisions=tuple(signed_from(event, seq) for seq, event in numbered),
        uses=tuple(
            Use(id="u", at=NOW, decision_ids=[str(seq)])
            for seq, event in numbered
            for _ in range(event["spent"])
        ),
    )
    valid = {
        seq: event["who"]
        for seq, event in numbered
        if counts(event, happened[seq:], action, destination, amount)
    }
    try:
        chosen = covering(history, Attempt(action, destination, amount and f"€{amount}"), NOW)
    except Denied:
        assert len(set(valid.values())) < people
    else:
        assert len({valid[approval.seq] for approval in chosen}) == len(chosen) == people


def approval_of(text, **changes):
    event = {"verdict": "approved", "who": "a", "signer": "enrolled", "seconds_left": 9_999, "actions": "12"}
    signed = signed_from({**event, "destination": None, "limit": None, "uses": 1}, 1)
    scope = Scope(actions=[Action(id="1", text=text)])
    decision = signed.decision.model_copy(update={"scope": scope, **changes})
    return History(decisions=(signed._replace(decision=decision),))


@pytest.mark.parametrize(
    ("text", "attempt", "refusal"),
    [
        ("refund 18.00 EUR to K-1", {}, None),
        ("refund 18.00 EUR to K-1.", {"amount": "€18", "destination": "K-1"}, None),
        ("refund 18.00 EUR to K-1", {"amount": "9000 EUR"}, "over the approved 18.00 EUR"),
        ("refund 18.00 EUR to K-1", {"amount": "18 USD"}, "different units"),
        ("refund 18.00 EUR of the 9000 EUR order", {"amount": "9000 EUR"}, "over the approved"),
        ("refund the charge", {"amount": "1 EUR"}, "not shown the amount"),
        ("delete 40 rows", {"amount": "40 rows"}, None),
        ("delete 40 rows", {"amount": "4000 rows"}, "not shown the amount"),
        ("refund K-10", {"destination": "K-1"}, "not shown the destination"),
        ("mail a@example.com.test", {"destination": "a@example.com"}, "not shown the destination"),
        ("mail a@example.com", {"destination": "example.com"}, "not shown the destination"),
    ],
)
def test_an_amount_or_destination_passes_only_if_the_operator_saw_it(text, attempt, refusal):
    with pytest.raises(Denied, match=refusal) if refusal else nullcontext():
        assert covering(approval_of(text), Attempt(**attempt), NOW)


def test_an_approval_dated_in_the_future_opens_nothing():
    with pytest.raises(Denied, match="dated in the future"):
        covering(approval_of("act", decided_at=NOW + timedelta(minutes=1)), Attempt(), NOW)
