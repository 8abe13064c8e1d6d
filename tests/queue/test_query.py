import pytest

from receipt_tui.errors import BadInput
from receipt_tui.queue.query import parse_query
from receipt_tui.queue.snapshot import Snapshot
from tests.support.rows import row, table_of

SNAPSHOT = Snapshot(
    table_of(
        [
            row("token", "held", title="Rotate the token", task_id="OPS-212", owner="keyring-bot", risk="high",
                blocked=True, headline="on-call must decide", blockers="vault is sealed", status="patch-ready"),
            row("refund", "held", title="Refund a duplicate charge", task_id="OPS-21", owner="Ledger", risk="high",
                status="approved by finance"),
            row("notes", title="Straße names, https://example.com/a", status="incomplete", trace_id="T-1"),
            row("draft", "done", title="Draft", risk="low", status="complete"),
            row("signed", "approved", title="Refund shipping", risk="high"),
        ]
    ).ordered
)  # fmt: skip


def files(query, **options):
    return {each.file for each in SNAPSHOT.view(parse_query(query), **options).rows}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", {"token", "refund", "notes"}),
        ("REFUND", {"refund"}),
        ("sealed", {"token"}),
        ("decide", {"token"}),
        ("keyring", {"token"}),
        ("notes", {"notes"}),
        ("strasse", {"notes"}),
        ("rotate,refund", {"token", "refund"}),
        ("rotate refund", set()),
        ('"duplicate charge"', {"refund"}),
        ('"charge duplicate"', set()),
        ('"names, https"', {"notes"}),
        ('"duplicate ch', {"refund"}),
        ("https://example.com", {"notes"}),
        ("risk:high,medium -owner:bot", {"refund", "notes"}),
        ("-risk:high", {"notes"}),
        ("task:ops-21", {"refund"}),
        ("task:OPS", {"token", "refund"}),
        ('task:"the token"', {"token"}),
        ("trace:t-1", {"notes"}),
        ("status:blocked", {"token"}),
        ("status:patch-ready", {"token"}),
        ("status:done,held", {"token", "refund", "draft"}),
        ("status:complete", {"draft"}),
        ("status:approved", {"signed"}),
        ("-status:held", {"notes"}),
        ("status: -", {"token", "refund", "notes"}),
    ],
)
def test_grammar(query, expected):
    assert files(query) == expected


def test_all_reaches_settled_receipts():
    assert files("refund", settled_too=True) == {"refund", "signed"}


@pytest.mark.parametrize(
    ("query", "hidden"), [("", 0), ("refund", 1), ("risk:low", 2), ("status:approved", 2)]
)
def test_counts_the_open_high_risk_receipts_that_it_hides(query, hidden):
    assert SNAPSHOT.view(parse_query(query)).hidden_high == hidden


@pytest.mark.parametrize(("query", "named"), [("staus:held", "staus"), ("risk:severe", "severe")])
def test_a_typing_mistake_is_an_error_and_not_an_empty_queue(query, named):
    with pytest.raises(BadInput, match=named):
        parse_query(query)


def test_a_plain_word_finds_the_project_and_the_branch():
    rows = [row("a", project="shop", branch="discounts"), row("b", project="api")]
    snapshot = Snapshot(table_of(rows).ordered)
    for word in ("shop", "discounts"):
        assert [each.project for each in snapshot.view(parse_query(word)).rows] == ["shop"]
