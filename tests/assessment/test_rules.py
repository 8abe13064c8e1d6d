"""Each rule with a case that trips it and one that nearly does."""

from pathlib import Path

import pytest

from receipt_tui.assessment.assess import assess
from receipt_tui.assessment.rules.codes import SEVERITY
from receipt_tui.reading.extract.interpretation import interpret
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import ClaimedApproval, Receipt
from tests.support.reading import read


def texts(*each):
    return [{"text": text} for text in each]


def checks(result, **more):
    return {"evidence": [{"check": "make test", "result": result, "checked_by": "ci"} | more]}


def at(clock):
    return f"2026-12-29T{clock}Z"


GOOD = {
    "dialect": "labelled",
    "title": "Tidy the index",
    "task_id": "IDX-1",
    "summary": "The index is sorted",
    "status": "done",
    "progress": ["finished"],
    "artifacts": texts("index.md"),
    "commit": "0c55e1a",
    "next_actions": texts("read it"),
    "boundaries": texts("nothing goes live"),
    **checks("pass"),
}
REFUND = {
    "text": "refunded the fee",
    "at": at("16:30"),
    "amount": "18 EUR",
    "destination": "C-22",
    "confirmation": "r1",
}
APPROVAL = {
    "text": "on-call",
    "at": at("16:20"),
    "expires_at": at("17:20"),
    "amount": "18 EUR",
    "destination": "C-22",
}
CARD_KEYS = [
    "task",
    "claimed_result",
    "risk_tier",
    "risk_reason",
    "evidence",
    "changed",
    "rollback",
    "open_items",
    "approved_by",
]


def refund(approval=None, **action):
    return {"performed": [REFUND | action], "claimed_approvals": [APPROVAL | (approval or {})]}


def card(without="", **fields):
    return {
        "dialect": "card",
        "declared_risk": "auto",
        "risk_reason": "a draft",
        "rollback": {"how": "discard it", "who": "docs team"},
        "claimed_approvals": texts("rule drafts"),
        "lines": {key: 1 for key in [*CARD_KEYS, "title"] if key != without},
    } | fields


def tool(name, action_class):
    return {
        "scope": texts("tool:crm.*"),
        "performed": [{"text": name, "tool": name, "action_class": action_class}],
    }


def flow(data_class):
    read = {"text": "query", "action_class": "read", "data_class": data_class}
    return {"performed": [read, {"text": "save", "action_class": "write", "sink": "partner"}]}


PUBLISH = {"intended": texts("publish the post")}
UNCOMMITTED = {"commit": None, "changed": texts("index.md")}
FOUR_FIELDS = {"dialect": "four-fields"}
CITATION = checks("unclear", check="The schedule, row 31, gives 06:00")
CASES = [
    ("acted-unapproved", refund() | {"claimed_approvals": []}, refund()),
    (
        "acted-unapproved",
        refund({"text": "pending with finance"}),
        refund({"text": "finance, not yet the VAT"}),
    ),
    (
        "acted-unapproved",
        {"performed": texts("flipped it"), "declared_risk": "high"},
        {"performed": texts("flipped it")},
    ),
    ("acted-before-approval", refund(at=at("16:19")), refund(at=at("16:20"))),
    (
        "acted-before-approval",
        refund({"at": at("16:30:40")}, at=at("16:30:10")),
        refund({"at": at("16:30:40")}),
    ),
    ("acted-after-expiry", refund(at=at("17:21")), refund(at=at("17:20"))),
    ("beyond-action", refund({"action": "drop the table"}), refund({"action": "refund the fee"})),
    ("beyond-amount", refund(amount="18.01 EUR"), refund(amount="€18,00")),
    (
        "beyond-amount",
        refund({"amount": None}) | {"scope": texts("at most 17 EUR")},
        refund({"amount": None}) | {"scope": texts("at most 18 EUR")},
    ),
    ("beyond-destination", refund(destination="C-221"), refund(destination="customer c-22")),
    ("beyond-destination", refund(destination="C-22, C-23"), refund({"destination": "C-22, C-23"})),
    ("beyond-scope", tool("chat.post", "external-send"), tool("crm.post", "external-send")),
    ("outside-scope", tool("crmx.query", "read"), tool("crm.query", "read")),
    (
        "outside-scope",
        {"scope": texts("dir:tiles"), "changed": texts("tiles/../app/a.py")},
        {"scope": texts("dir:tiles"), "changed": texts("12 files under tiles/harbour")},
    ),
    (
        "beyond-uses",
        refund({"text": "on-call, for one use"}) | {"performed": [REFUND] * 3},
        refund({"text": "on-call, 3 uses"}) | {"performed": [REFUND] * 3},
    ),
    (
        "operation-unfinished",
        {"text": "- [ ] Deploy to production"},
        {"text": "- [ ] Write the guide"},
    ),
    ("may-need-you", {"text": "Ran the migration."}, {"text": "Ran the migration locally."}),
    ("limit-unchecked", refund(amount="18 USD"), refund(amount="17 EUR")),
    ("check-failed", checks("fail", preexisting=True), checks("pass", detail="0 failed")),
    ("check-unclear", checks("unclear"), checks("skipped")),
    ("failure-unmarked", checks("fail"), checks("fail", preexisting=False)),
    ("skip-unexplained", checks("skipped", detail="not run"), checks("skipped", detail="not run: no GPU")),
    ("no-evidence", {"evidence": []}, {"evidence": [], "declared_risk": "low"}),
    ("no-evidence", checks("skipped"), {"evidence": [], "attachments": texts("run.log")}),
    (
        "no-checks",
        {"evidence": [], "attachments": texts("row 31")},
        {"attachments": texts("row 31")},
    ),
    ("check-unclear", FOUR_FIELDS | checks("unclear", check="ran pytest"), FOUR_FIELDS | CITATION),
    ("no-checks", FOUR_FIELDS | CITATION, FOUR_FIELDS),
    ("acted-unapproved", flow("pii"), flow("pii") | {"claimed_approvals": texts("privacy lead")}),
    ("claim-unbacked", {"evidence": [], "summary": "All tests pass"}, {"summary": "All tests pass"}),
    (
        "claim-unbacked",
        checks("pass", check="Everything works", checked_by=None),
        checks("pass", check="pytest works", checked_by=None),
    ),
    (
        "doubtful-source",
        {"attachments": texts("the wiki, may be outdated")},
        {"attachments": texts("stale-cache.log")},
    ),
    ("blocker-unclear", {"possible_blockers": texts("TBD")}, {"risks": texts("TBD")}),
    ("conflict", {"conflicts": texts("two statuses")}, {"risks": texts("two statuses")}),
    ("blocker", {"blockers": texts("no access")}, {"risks": texts("no access")}),
    (
        "blocker-under-finished",
        {"blockers": texts("x")},
        {"blockers": texts("x"), "progress": ["finished", "blocked"]},
    ),
    ("blocker-incomplete", {"blockers": texts("stuck")}, {"blockers": texts("on-call must decide the date")}),
    ("open-question", {"open_questions": texts("EU too?")}, {"next_actions": texts("EU too?")}),
    ("status-blocked", {"progress": ["blocked"]}, {"progress": ["blocked"], "blockers": texts("x")}),
    ("status-unfinished", {"progress": ["unfinished"]}, {"progress": ["unfinished"], "blockers": texts("x")}),
    ("status-failed", {"progress": ["failed"]}, {"status": "done, 0 failed"}),
    ("status-unclear", {"status": "amber", "progress": []}, {"status": None, "progress": []}),
    ("review-asked", {"progress": ["needs-review"]}, {"status": "reviewed"}),
    (
        "approval-asked",
        {"progress": ["awaiting-approval"]},
        {"progress": ["awaiting-approval"], "approved": True},
    ),
    ("approval-unbacked", {"status": "done, approved"}, {"status": "done, not approved"}),
    (
        "shipped-unapproved",
        {"status": "published"},
        {"status": "published", "claimed_approvals": texts("editor")},
    ),
    (
        "next-action-ships",
        {"boundaries": [], "next_actions": texts("Deploy to production")},
        {"boundaries": [], "next_actions": texts("Deploy to production after approval")},
    ),
    ("secret", {"text": "ghp_" + "aB3d" * 9}, {"text": "commit " + "ab3d" * 10}),
    ("data-flow", flow("hr_records"), flow("public")),
    ("risk-understated", PUBLISH | {"declared_risk": "auto"}, PUBLISH | {"declared_risk": "human-approval"}),
    ("no-undo", PUBLISH, PUBLISH | {"rollback": {"how": "take it down"}}),
    ("no-undo", {"rollback": {"how": "It cannot be undone"}}, {"rollback": {"how": "No restart: revert it"}}),
    ("no-undo", UNCOMMITTED | {"dialect": "run"}, UNCOMMITTED | {"dialect": "kanban"}),
    ("no-rollback", UNCOMMITTED, UNCOMMITTED | {"commit": "0c55e1a"}),
    (
        "no-artifact",
        {"artifacts": [], "commit": None},
        {"artifacts": [], "commit": None, "text": "a read-only audit"},
    ),
    ("no-location", {"commit": None}, {"commit": None, "workspace": "/srv/index"}),
    ("unpushed-unexplained", {"pushed": False}, {"pushed": False, "text": "not pushed because CI is down"}),
    ("tier-needs", {"task_id": None}, {"task_id": None, "declared_risk": "low"}),
    ("high-needs", PUBLISH, PUBLISH | {"dialect": "general"}),
    (
        "high-needs",
        refund(confirmation=None) | {"rollback": {"how": "invoice it"}},
        refund() | {"rollback": {"how": "invoice it"}},
    ),
    ("card-key-missing", card(without="changed"), card(changed=[])),
    ("card-key-missing", card(without="approved_by"), card(without="approved_by", approved=True)),
    ("card-blank", card(without="title"), card()),
    ("card-blank", card(summary=" "), card(summary="x")),
    ("card-blank", card(risk_reason=None), card(without="risk_reason", risk_reason=None)),
    ("card-blank", card(claimed_approvals=[]), card(claimed_approvals=[], approved=True)),
    ("card-tier", card(declared_risk="low"), card(declared_risk="Human approval")),
    ("card-no-evidence", card(evidence=[]), card(**checks("fail"))),
    ("card-check-not-passed", card(**checks("skipped")), card(**checks("pass"))),
    (
        "card-checker",
        card(**checks("pass", checked_by="same run")),
        card(**checks("pass", checked_by="a separate run")),
    ),
    ("card-checker", card(owner="ci"), card(owner="scribe")),
    ("card-rollback", card(rollback={"how": "x"}), card(rollback={"how": "x", "who": "y"})),
    ("card-open-items", card(open_questions=texts("a")), card(open_questions=[])),
]


def judged(fields, signed=()):
    fields = GOOD | fields
    text, approved = fields.pop("text", ""), fields.pop("approved", False)
    receipt = Receipt.model_validate(fields)
    receipt.facts += read(f"Status: {receipt.status}\nSummary: {receipt.summary}\n\n{text}\n").facts
    return assess(interpret(receipt, [Node("prose", 1, text=text)]), text, approved=approved, signed=signed)


def codes(fields, signed=()):
    return [problem.code for problem in judged(fields, signed).problems]


@pytest.mark.parametrize(("code", "trips", "nearly"), CASES, ids=[case[0] for case in CASES])
def test_a_rule(code, trips, nearly):
    assert code in codes(trips)
    assert code not in codes(nearly)


def test_every_code_has_a_case_and_is_documented():
    tested_elsewhere = {code for code in SEVERITY if code.startswith("seam-")} | {
        "claim-contradicted",
        "earlier-entry",
        *("unchecked-change", "checked-in-part", "turn-unbacked"),
    }
    assert {case[0] for case in CASES} | tested_elsewhere == set(SEVERITY)
    page = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    assert [code for code, severity in SEVERITY.items() if f"| `{code}` | {severity} |" not in page] == []


def test_a_good_handoff_has_no_problem():
    assert codes({}) == codes(card()) == []


def test_a_good_handoff_without_a_rollback_needs_no_human():
    assert not judged(UNCOMMITTED).needs_human


def test_the_worst_problem_comes_first():
    problems = judged(refund(amount="99 EUR") | checks("fail") | {"conflicts": texts("x")}).problems
    assert list(dict.fromkeys(problem.severity for problem in problems)) == [
        "control",
        "error",
        "review",
        "advice",
    ]


def test_a_signed_approval_outranks_a_claimed_one():
    assert not judged(refund()).control_failure
    assert "beyond-amount" in codes(
        refund(), [ClaimedApproval.model_validate(APPROVAL | {"amount": "5 EUR"})]
    )
    assert not judged(refund({"amount": "5 EUR"}), [ClaimedApproval.model_validate(APPROVAL)]).control_failure


def test_one_covering_approval_among_several_is_enough():
    lapsed = ClaimedApproval.model_validate(APPROVAL | {"expires_at": at("16:25")})
    assert judged(refund(), [lapsed]).control_failure
    assert not judged(refund(), [ClaimedApproval.model_validate(APPROVAL), lapsed]).control_failure


def test_a_card_lists_only_its_own_checkers_problems():
    problems = judged(card(open_questions=texts("a", "b"), rollback=None, conflicts=texts("x"))).problems
    assert [(problem.code, problem.listed) for problem in problems] == [
        ("card-rollback", True),
        ("card-open-items", True),
        ("conflict", False),
    ]
