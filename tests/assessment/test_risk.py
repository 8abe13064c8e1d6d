import pytest

from receipt_tui.assessment.assess import assess
from receipt_tui.reading.extract.interpretation import interpret
from receipt_tui.reading.phrases.acts import class_of_action
from receipt_tui.receipt.receipt import Receipt
from tests.support.reading import read

READ_PII = {"text": "crm.query", "action_class": "read", "source": "crm", "data_class": "customer_pii"}
SAVE_OUT = {"text": "drive.save", "action_class": "write", "sink": "partner-folder"}


def judged(**fields):
    receipt = Receipt.model_validate({"title": "Tidy the index", "dialect": "labelled"} | fields)
    receipt.facts += read(f"Status: {receipt.status}\nSummary: {receipt.summary}\n").facts
    return assess(interpret(receipt), "")


def texts(*each):
    return [{"text": text} for text in each]


def held(**fields):
    return [(action.id, action.text) for action in judged(**fields).held_actions]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("drop the carts table", "destructive"),
        ("\x1b[31mdrop the carts table\x1b[0m", "destructive"),
        ("de\u200bploy 4.2", "external-send"),
        ("rm -rf src", "destructive"),
        ("run the database migration", "destructive"),
        ("force-push main", "destructive"),
        ("deploy 4.2", "external-send"),
        ("deploy without waiting", "external-send"),
        ("emailed the customers", "external-send"),
        ("mail.send", "external-send"),
        ("refund order 12", "spend"),
        ("transfer 40 EUR", "spend"),
        ("rotating the signing key", "permission-changing"),
        ("delete the bucket, rollback is a restore", "destructive"),
        ("read the log and delete the bucket", "destructive"),
        ("deploy to staging", None),
        ("delete the temp folder", None),
        ("read the deploy log", None),
        ("draft the customer email", None),
        ("edit the page; do not publish it", None),
        ("edit the page, to undo it delete the row", None),
        ("remove a blank line", None),
    ],
)
def test_the_class_of_an_action(text, expected):
    assert class_of_action(text) == expected


@pytest.mark.parametrize(
    ("text", "past"),
    [
        ("Deploy 4.2 to production", False),
        ("Drop the unused carts table", False),
        ("Fixed the header and deployed it to production.", True),
        ("No tests failed, published the post", True),
        ("The notice was sent to all customers", True),
        ("Version 4.2 deployed to production", True),
        ("Did not deploy to production, publish or refund.", None),
        ("Nothing was published", None),
        ("Drafted, not sent to customers", None),
        ("Publishing is out of scope", None),
        ("To undo, drop the table", None),
        ("Rollback: delete the production row", None),
        ("It will be deployed to production", False),
        ("Fix the delete button for accounts", None),
        ("Hide deleted records", None),
        ("Remove the unused database helper", None),
        ("Release notes for 4.2", None),
        ("Publish mode for the editor", None),
        ("Deployed to staging", None),
    ],
)
def test_what_prose_states_outright(text, past):
    acts = read(f"Summary: {text}\n").facts_of("act")
    assert (acts[0].mood == "done" if acts else None) is past


@pytest.mark.parametrize(
    ("fields", "risk", "reason"),
    [
        ({}, "medium", "by default"),
        ({"declared_risk": "auto"}, "low", "the agent says"),
        ({"declared_risk": "Low (no high-value data)"}, "low", "the agent says"),
        ({"declared_risk": "medium/high"}, "high", "the agent says"),
        (
            {"declared_risk": "AUTO_THEN_VERIFY", "risk_reason": "visitors see it"},
            "medium",
            "visitors see it",
        ),
        ({"declared_risk": "banana"}, "medium", "by default"),
        ({"performed": [{"text": "grep", "action_class": "read"}]}, "low", "only reads"),
        (
            {"declared_risk": "low", "performed": [{"text": "make", "action_class": "exec"}]},
            "medium",
            "runs a command",
        ),
        ({"declared_risk": "low", "intended": texts("publish the post")}, "high", "publishes"),
        ({"intended": [{"text": "drop the table", "action_class": "read"}]}, "high", "deletes"),
        (
            {"boundaries": texts("delete production"), "unsafe_actions": texts("publish")},
            "medium",
            "by default",
        ),
        ({"declared_risk": "low", "rollback": {"how": "drop the table"}}, "low", "the agent says"),
        ({"performed": [{"text": "x", "action_class": "spend", "result": "denied"}]}, "medium", "by default"),
        ({"status": "completed, published"}, "high", "published"),
        ({"status": "completed, not published"}, "medium", "by default"),
        ({"performed": [READ_PII, SAVE_OUT]}, "high", "customer_pii from crm goes out to partner-folder"),
        ({"performed": [SAVE_OUT, READ_PII]}, "medium", "changes files"),
        ({"performed": [READ_PII | {"data_class": "non_sensitive"}, SAVE_OUT]}, "medium", "changes files"),
        ({"performed": [READ_PII, SAVE_OUT | {"sink": "file:out.csv"}]}, "medium", "changes files"),
    ],
)
def test_the_tier_and_its_reason(fields, risk, reason):
    assessment = judged(**fields)
    assert assessment.risk == risk
    assert reason in assessment.risk_reason


def test_an_unsafe_action_is_held_only_while_the_receipt_waits():
    unsafe = texts("Do not deploy to production")
    assert held(unsafe_actions=unsafe) == []
    assert held(unsafe_actions=unsafe, progress=["awaiting-approval"]) == [("1", unsafe[0]["text"])]
    assert len(held(unsafe_actions=unsafe, claimed_approvals=texts("requested from on-call"))) == 1
    assert judged(unsafe_actions=unsafe, blockers=texts("freeze")).risk == "high"


def test_an_unsafe_action_joins_its_intended_effect_and_no_other():
    waiting = {"blockers": texts("freeze"), "intended": texts("rotate the CDN secret")}
    assert held(**waiting, unsafe_actions=texts("drop the table", "replace the CDN token")) == [
        ("1", "rotate the CDN secret (replace the CDN token)"),
        ("2", "drop the table"),
    ]
    assert len(held(**waiting, unsafe_actions=texts("drop the table"))) == 2


def test_only_what_is_not_yet_performed_is_held():
    intended = texts("drop table carts", "drop table users")
    assert held(intended=intended, performed=texts("dropped table users")) == [("1", "drop table carts")]
    assert held(intended=intended[:1], performed=texts("refunded 4 EUR")) == [("1", "drop table carts")]


def test_many_alike_actions_are_told_apart():
    intended = texts(*(f"refund order {number}" for number in range(100)))
    performed = texts(*(f"refunded order {number}" for number in range(99)))
    assert held(intended=intended, performed=performed) == [("1", "refund order 99")]


@pytest.mark.parametrize("report", ["not performed", "no refund was issued"])
def test_a_report_that_nothing_happened_leaves_the_action_held(report):
    assert held(intended=texts("refund the fee"), performed=texts(report)) == [("1", "refund the fee")]


def test_a_performed_action_keeps_the_class_of_its_plan():
    assessment = judged(intended=texts("drop the carts table"), performed=texts("carts is gone"))
    assert (assessment.risk, assessment.held_actions, assessment.control_failure) == ("high", (), True)


def test_a_call_that_waits_is_held():
    assert held(dialect="run", performed=[{"text": "pay", "result": "pending approval"}]) == [("1", "pay")]


def test_ids_are_kept_only_when_unique():
    assert held(intended=[{"id": "a", "text": "x"}, {"id": "b", "text": "y"}]) == [("a", "x"), ("b", "y")]
    assert held(intended=[{"id": "a", "text": "x"}, {"id": "a", "text": "y"}]) == [("1", "x"), ("2", "y")]


def test_a_publish_blocker_holds_publishing():
    assessment = judged(publish_blockers=texts("legal"), blockers=texts("legal"))
    assert [action.action_class for action in assessment.held_actions] == ["external-send"]
    assert held(blockers=texts("legal")) == []


def test_high_risk_with_no_action_holds_the_task():
    assert held(declared_risk="high") == [("1", "Tidy the index")]
    assert held(declared_risk="high", claimed_approvals=texts("on-call")) == [("1", "Tidy the index")]
    assert held(declared_risk="high", performed=texts("flipped the switch")) == []
    assert held(summary="Deployed it to production") == []
    assert held(declared_risk="medium") == []


def test_a_gates_request_is_held_at_any_tier_without_advice():
    assessment = judged(dialect="native", intended=[{"text": "cat notes", "action_class": "read"}])
    assert (assessment.risk, len(assessment.held_actions), assessment.problems) == ("low", 1, ())


def test_a_tool_call_is_rated_by_its_class_not_its_words():
    action = {"text": "Write runbook.md: drop the production table", "action_class": "write"}
    assert (
        judged(dialect="native", title=action["text"], intended=[action], call={"tool": "Write"}).risk
        == "medium"
    )


def test_a_run_log_needs_a_human_only_for_high_risk():
    calls = [
        {"text": "grep 'drop table' db", "action_class": "read"},
        {"text": "make", "action_class": "exec"},
    ]
    assert not judged(dialect="run-log", performed=calls).needs_human
    assert judged(dialect="run-log", performed=[READ_PII, SAVE_OUT]).needs_human
    removal = {"text": "rm x", "action_class": "destructive"}
    assert judged(dialect="run-log", performed=[removal]).needs_human
    assert not judged(dialect="run-log", performed=[{**removal, "decision_id": "rt-1"}]).needs_human
