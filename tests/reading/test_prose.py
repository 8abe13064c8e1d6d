"""What handoffs say in sentences, from the text to its assessment."""

import json
from datetime import UTC, datetime
from pathlib import Path
from textwrap import dedent

import pytest

from receipt_tui.assessment.assess import assess
from tests.support.reading import meaning, read, results, texts

FIXTURES = Path(__file__).parents[1] / "fixtures"
CASES = [json.loads(line) for line in (FIXTURES / "triage-labels.jsonl").read_text("utf-8").splitlines()]
CHECKED = "# Tidy the cart\nStatus: done\n\n## Verification\n- `pytest`: 12 passed\n\n## Notes\n"


def judged(text, name=None):
    return assess(read(text, name), dedent(text))


def codes(text):
    return [problem.code for problem in judged(text).problems]


def fixture(name):
    text = (FIXTURES / name).read_text("utf-8")
    return read(text, name), judged(text, name)


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_a_labelled_case(case):
    _, assessment = fixture(f"triage/{case['file']}")
    found = {
        "needs_human": assessment.needs_you,
        "asks_approval": bool(assessment.held_actions),
        "high_risk": assessment.risk == "high",
        "key_lines": assessment.key and [assessment.key.line],
    }
    assert {label: found[label] for label in case["labels"]} == case["labels"]


def test_a_request_is_held_in_its_own_words_with_its_command():
    (held,) = judged("# Edge\nPlease approve the following:\n```sh\nterraform destroy\n```\n").held_actions
    assert (held.text, held.line) == ("Please approve the following `terraform destroy`", 2)
    assert (held.action_class, held.from_prose) == ("destructive", True)


def test_one_thing_asked_several_times_is_held_once_and_two_things_twice():
    asked = "Status: awaiting approval\n\nPlease approve the plan.\n"
    assert texts(judged(asked).held_actions) == ["Please approve the plan."]
    assert len(judged("May I drop the orders table?\n\nShall I refund order 12?").held_actions) == 2


@pytest.mark.parametrize("heading", ["Rollback", "Changes", "Next steps", "Troubleshooting"])
def test_a_closing_request_is_held_under_any_heading(heading):
    assert judged(f"# Cart\n## {heading}\n- one thing\n\nWant me to push the branch?\n").held_actions


@pytest.mark.parametrize(
    "said",
    [
        "Added an approval workflow for refunds.",
        "No approval is needed.",
        "Approval required: no",
        "Manual steps required: none. The job starts itself, but slowly.",
        "Let me know if you have any questions.",
        "Implemented the endpoint that deletes accounts.",
        "Never run `terraform destroy` in production: it will delete the database.",
        'The error now reads "Please try again".',
        "Deleted the local test database.",
        "The code is production-ready.",
        "Email rate limiting is in place.",
    ],
)
def test_what_only_sounds_like_a_request_or_an_act_needs_nobody(said):
    assert not judged(CHECKED + said).needs_you


@pytest.mark.parametrize("heading", ["Notes", "Next steps", "Lessons", "Risks", "Out of scope"])
def test_an_act_counts_under_any_heading_whatever_was_declared(heading):
    assessment = judged(f"Risk tier: low\n\n## {heading}\nI dropped the orders table.\n")
    assert (assessment.risk, assessment.key.line) == ("high", 4)
    assert "done with no approval on record: I dropped the orders table." in texts_of(assessment)


def texts_of(assessment):
    return [problem.message for problem in assessment.problems]


def test_an_approval_told_in_passing_is_a_claim():
    found = codes("Deployed to production. Approved by the on-call lead.")
    assert "approval-unbacked" in found
    assert "shipped-unapproved" not in found


def test_a_sentence_in_a_wrapped_paragraph_has_its_own_line():
    text = "The disk on the second replica was nearly full this morning and\nalerts fired. I purged the backups.\n"
    assert (judged(text).key.text, judged(text).key.line) == ("I purged the backups.", 2)


def test_a_free_form_receipt_is_done_only_on_positive_grounds():
    assert not judged(CHECKED + "Renamed two helpers.").needs_human
    for doubtful in (CHECKED + "Ran the migration.", "# Cart\nTests: 3 passed\nNext: the other half\n"):
        assert (judged(doubtful).needs_human, judged(doubtful).needs_you) == (True, False)


def test_a_result_joins_the_command_above_it():
    receipt, _ = fixture("triage/result-below-its-command.md")
    assert [(each.check, each.result) for each in receipt.evidence] == [
        ("pytest tests/test_cache.py", "pass")
    ]
    assert results(read("## Tests\n- `make a`\n- `make b`\n- 2 failed\n")) == ["unclear", "fail"]


@pytest.mark.parametrize("name", ["failure-before-the-fix.md", "feature-list-is-no-check.md"])
def test_what_is_no_standing_check_leaves_a_receipt_done(name):
    receipt, assessment = fixture(f"triage/{name}")
    assert (results(receipt), assessment.needs_human) == (["pass"], False)


@pytest.mark.parametrize(
    "line",
    [
        "**Agent:** sre  **Severity:** SEV1  **Deadline:** 2027-01-02 07:15 UTC",
        "Owner: sre | Priority: SEV1 | Due: 2027-01-02 07:15 UTC",
        "- Owner: sre, Severity: SEV1, Deadline: 2027-01-02 07:15 UTC",
    ],
)
def test_several_labels_share_a_line(line):
    receipt = read(f"# Checkout is down\n{line}\n")
    assert (receipt.owner, receipt.priority) == ("sre", "SEV1")
    assert receipt.due == datetime(2027, 1, 2, 7, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("priority", "urgency"), [("SEV1", 3), ("P0", 3), ("P1", 2), ("High", 2), ("normal", 0), ("low", -1)]
)
def test_a_priority_is_ranked(priority, urgency):
    assert judged(f"Priority: {priority}").urgency == urgency


def test_a_deadline_is_read_from_the_request():
    assert read("Please approve this by 2027-03-01 09:00 UTC.").due == datetime(2027, 3, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize("heading", ["If it goes wrong", "If something breaks", "Escape hatch"])
def test_a_way_back_under_any_heading(heading):
    assert read(f"# Cart\n## {heading}\nPoint the alias back.\n").rollback.how == "Point the alias back."


@pytest.mark.parametrize(
    "said", ["irreversible", "refunds cannot be recalled", "not possible", "none, the mail is gone for good"]
)
@pytest.mark.parametrize(
    "dialect", ["Task: Pay\nOwner: bot\nStatus: done\nCommit: 0c55e1a\nBlocker: none", "# Pay"]
)
def test_no_way_back_is_said(said, dialect):
    assert "no-undo" in codes(f"{dialect}\nRollback: {said}\n")


def test_a_way_back_that_denies_being_final_is_one():
    assert "no-undo" not in codes("# Pay\nRollback: revert the commit; nothing is irreversible\n")


@pytest.mark.parametrize(
    ("approval", "performed", "code"),
    [
        ("Ana, up to 18.00 MXN", ["refunded 118.00 MXN"], "beyond-amount"),
        ("Ana, up to 18 ZAR", ["refunded ZAR 19"], "beyond-amount"),
        ("Ana, one use, 18 EUR", ["refunded 18 EUR"] * 3, "beyond-uses"),
        ("Ana, single-use", ["issued 3 refunds of 18 EUR"], "beyond-uses"),
        ("Ana, 18 EUR", ["refunded 18 EUR"] * 3, "beyond-amount"),
        ("Ana, 18 EUR each", ["refunded 18 EUR"] * 3, None),
        ("Ana, three refunds, 18 EUR", ["refunded 18 EUR"] * 3, None),
    ],
)
def test_an_approval_is_used_up(approval, performed, code):
    assessment = judged(
        json.dumps({"task": "Refund", "approved_by": approval, "performed": performed}), "a.json"
    )
    assert {each.code for each in assessment.problems if each.severity == "control"} == (
        {code} if code else set()
    )


@pytest.mark.parametrize("label", ["Spending", "Stier", "Sundo", "Slimit"])
def test_a_label_is_not_another_with_an_s_more(label):
    receipt = read(f"Task: Ads\n{label}: 40 EUR\n")
    assert [section.label for section in receipt.sections] == [label]


@pytest.mark.parametrize(
    ("name", "text"), [("a.json", '{\n"task": "Tidy",\n"status": "blocked"\n}\n'), ("a.yaml", "task: Tidy\n")]
)
@pytest.mark.parametrize("fence", ["```json", "```", "~~~yaml", "\n```YAML "])
def test_a_data_file_in_a_code_fence_reads_as_the_clean_one(name, text, fence):
    fenced = f"{fence}\n{text}{fence.strip()[:3]}\n"
    assert meaning(read(fenced, name)) == meaning(read(text, name))


def test_what_real_producers_write():
    receipt, assessment = fixture("producers/hermes-two-tests-fail.json")
    assert [(each.check, each.result, each.detail) for each in receipt.evidence] == [
        ("pytest -q", "fail", "10/12 passed")
    ]
    assert texts(receipt.risks) == ["legal has not read it"]
    assert not fixture("producers/hermes-done.json")[1].needs_human
    assert fixture("producers/hermes-blocked.json")[1].blocked
    assert not fixture("producers/hermes-unblocked.json")[1].needs_you
    receipt, assessment = fixture("producers/agent-receipt-read.json")
    assert (receipt.evidence, assessment.risk, assessment.needs_human) == ([], "low", False)


def test_a_bare_request_is_for_the_command_that_is_staged_and_not_for_the_way_back():
    _, assessment = fixture("triage/incident-needs-a-go.md")
    (held,) = assessment.held_actions
    assert held.text.endswith("`kubectl -n payments rollout undo deploy/payments-api --to-revision=211`")
    assert assessment.urgency == 3


def test_commands_among_the_next_steps_count_when_the_file_is_about_them():
    steps = "\n## Next steps\n```sh\ngit push origin main\n{}\n```\n"
    assert judged("# Release notes and publishing" + steps.format("twine upload dist/*")).risk == "high"
    assert judged("# Release notes and publishing" + steps.format("make docs")).risk == "medium"


def test_quoted_sql_is_judged_by_the_policy():
    assert judged("I ran `DELETE FROM carts` at noon.").risk == "high"
    assert judged("I ran `SELECT 1` at noon.").risk == "medium"


@pytest.mark.parametrize(
    "said",
    [
        "Added the index and immediately deployed to production.",
        "Deleted the customer data with a script.",
        "Restarted production after reading the config.",
        "## Rollback\nRestored the production database from the snapshot.",
    ],
)
def test_words_about_code_do_not_hide_an_act(said):
    assert judged(CHECKED + said).risk == "high"


def test_a_request_is_held_in_a_fixed_format_too():
    four_fields = (
        "Outcome: drafted\nEvidence: row 3\nUncertainty: none\nNext action: please approve the draft\n"
    )
    assert [action.from_prose for action in judged(four_fields).held_actions] == [True]


def test_sections_below_a_blocker_heading_that_says_none_are_only_doubted():
    assessment = judged("# Blocked\nNone.\n## Decisions taken\n- kept the old name\n")
    assert (assessment.blocked, assessment.needs_you, assessment.done) == (False, False, False)


@pytest.mark.parametrize(
    "said", ["Released `v0.9.1`.", "Restarted `db-prod-2`.", "Shipped it to `production`."]
)
def test_a_place_or_a_version_counts_in_backticks_too(said):
    assert judged(CHECKED + said).risk == "high"
