"""What a case adds to a receipt's own words: the file's time, and the limits of its approvals."""

import json
import os
from datetime import UTC, datetime

import pytest

from receipt_tui.review.cases import open_case
from tests.support.gating import approve

ASKED = """Task: FIN-71
Owner: ledger-bot
Status: awaiting approval
Before action:
  - intended side effect: refund 18.00 EUR to customer C-2291
Rollback: invoice it again
"""


@pytest.mark.parametrize(("hour", "day"), [(6, 2), (9, 2), (22, 3)])
def test_a_deadline_with_no_date_takes_the_files_day(store, hour, day):
    path = store.inbox / "incident.md"
    path.write_text("# Checkout is down\nDeadline: the budget is gone by 07:15 UTC\n")
    written = datetime(2026, 3, 2, hour, tzinfo=UTC).timestamp()
    os.utime(path, (written, written))
    assert open_case(store, path).receipt.due == datetime(2026, 3, day, 7, 15, tzinfo=UTC)


@pytest.mark.parametrize(("refunds", "codes"), [(1, []), (3, ["beyond-uses"] * 2)])
def test_a_signed_approval_for_one_use_covers_one_refund(store, signer, refunds, codes):
    path = store.inbox / "refund.txt"
    path.write_text(ASKED)
    approve(store, signer, path, override="known")
    with path.open("a") as file:
        file.write(
            "\nAfter action:\n"
            + "  - performed side effect: refunded 18.00 EUR to customer C-2291\n" * refunds
        )
    problems = open_case(store, path).assessment.problems
    assert [problem.code for problem in problems if problem.severity == "control"] == codes


@pytest.mark.parametrize(
    ("approval", "performed", "codes"),
    [
        ("up to 18 EUR, once", ["6 EUR"] * 2, {"beyond-uses"}),
        ("twice, up to 18 EUR", ["6 EUR"] * 3, {"beyond-uses"}),
        ("twice, up to 18 EUR", ["6 EUR"] * 2, set()),
        ("up to 18 EUR once the bank agrees", ["6 EUR"] * 2, set()),
        ("up to 100 pesos", ["900 pesos"], {"beyond-amount"}),
        ("up to 100 kr", ["90 kronor"], set()),
    ],
)
def test_limits_in_everyday_words(store, approval, performed, codes):
    path = store.inbox / "refund.json"
    refunds = [f"refunded {amount}" for amount in performed]
    path.write_text(json.dumps({"task": "Refund", "approved_by": f"Ana, {approval}", "performed": refunds}))
    problems = open_case(store, path).assessment.problems
    assert {problem.code for problem in problems if problem.severity == "control"} == codes
