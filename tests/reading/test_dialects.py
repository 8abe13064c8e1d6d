import json
from datetime import UTC, datetime

import pytest
import yaml

from receipt_tui.errors import Unreadable
from receipt_tui.receipt.calls import Call
from receipt_tui.receipt.receipt import Action, Item, Receipt
from tests.support.reading import meaning, read, results, texts

CARD = {
    "task": "Archive the 2024 invoices",
    "claimed_result": "Copied to cold storage",
    "risk_tier": "auto-then-verify",
    "risk_reason": "finance reads them",
    "evidence": [{"check": "counts match", "checked_by": "count script", "result": "pass"}],
    "changed": ["archive/2024"],
    "rollback": {"how": "copy them back", "who": "storage on-call"},
    "open_items": ["the index is stale"],
    "approved_by": "rule archives",
}
CARD_AS_TEXT = """\
TASK: Archive the 2024 invoices
CLAIMED RESULT: Copied to cold storage
RISK TIER: auto-then-verify (finance reads them)
EVIDENCE: counts match, by count script, pass
CHANGED: archive/2024
ROLLBACK: copy them back; storage on-call
OPEN ITEMS: the index is stale
APPROVED BY: rule archives
"""
CARD_AS_MARKDOWN = """\
## Task
Archive the 2024 invoices
## Claimed result
Copied to cold storage
## Risk tier
auto-then-verify
## Risk reason
finance reads them
## Evidence
| Check | Checked by | Result |
|---|---|---|
| counts match | count script | pass |
## Changed
- archive/2024
## Rollback
- How: copy them back
- Who: storage on-call
## Open items
- the index is stale
## Approved by
rule archives
"""
CARD_AS_YAML = yaml.safe_dump(CARD, sort_keys=False)
LABELLED = """\
Task: PAY-9
Handoff time: 2026-05-02 10:30 UTC
Owner: payout-bot
Status: completed
Summary: Pay the May invoice
Commit: 1a2b3c4 on may-payout, not pushed
Approval boundary: nothing else is paid
Next unsafe action: paying June
Before action:
  - intended side effect: pay 40.00 EUR to supplier S-12
  - approval: Robin (finance lead), 2026-05-02 10:00 UTC, expires 2026-05-02 11:00 UTC
  - scope: at most 45.00 EUR
After action:
  - performed side effect: paid 40.00 EUR to supplier S-12 at 2026-05-02 10:20 UTC
  - confirmation: tx_88
  - not done: no receipt was mailed
  - mitigation: recall the transfer
"""


def at(hour, minute=0):
    return datetime(2026, 5, 2, hour, minute, tzinfo=UTC)


def test_a_card_and_the_line_of_each_reading():
    card = read(CARD_AS_YAML, "card.yaml")
    assert (card.dialect, card.title, card.summary) == ("card", CARD["task"], CARD["claimed_result"])
    assert (card.rollback.how, card.rollback.who) == ("copy them back", "storage on-call")
    assert [(each.checked_by, each.result, each.line) for each in card.evidence] == [
        ("count script", "pass", 6)
    ]
    assert card.open_questions == [Item(text="the index is stale", line=15)]
    for name, text in (("card.yaml", CARD_AS_YAML), ("card.json", json.dumps(CARD, indent=1))):
        lines = read(text, name).lines
        assert all(key in text.splitlines()[lines[key] - 1] for key in CARD)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("card.yaml", CARD_AS_YAML),
        ("-", CARD_AS_YAML),
        ("-", json.dumps(CARD)),
        ("card.json", json.dumps([CARD])),
        ("card.json", json.dumps({"handoff": CARD})),
        ("card.txt", CARD_AS_TEXT),
        ("card.md", CARD_AS_MARKDOWN),
        ("card.md", f"---\n{CARD_AS_YAML}---\n"),
        ("comment.md", f"```json\n{json.dumps(CARD, indent=2)}\n```\n"),
        ("comment.md", f"## Handoff\n```yaml\n{CARD_AS_YAML}```\n"),
        ("comment.md", f"```\n{CARD_AS_TEXT}```\n"),
    ],
)
def test_a_card_means_the_same_in_every_encoding(name, text):
    assert meaning(read(text, name)) == meaning(read(CARD))


def test_a_cards_blank_key_is_present_and_its_missing_key_is_not():
    card = read(
        {key: value for key, value in (CARD | {"task": " ", "approved_by": None}).items() if key != "changed"}
    )
    assert {"task", "approved_by"} <= card.lines.keys()
    assert {"title", "changed"}.isdisjoint(card.lines)
    assert card.claimed_approvals == []


@pytest.mark.parametrize("items", ["No action taken on the index", ["index (resolved)"]])
def test_whatever_a_card_lists_as_open_is_open(items):
    assert len(read(CARD | {"open_items": items}).open_questions) == 1


def test_a_labelled_receipt_before_and_after_acting():
    receipt = read(LABELLED, "pay.txt")
    assert (receipt.dialect, receipt.task_id, receipt.title) == ("labelled", "PAY-9", "Pay the May invoice")
    assert (receipt.commit, receipt.branch, receipt.pushed) == ("1a2b3c4", "may-payout", False)
    assert texts(receipt.boundaries + receipt.unsafe_actions) == ["nothing else is paid", "paying June"]
    (intended,), (performed,), (approval,) = receipt.intended, receipt.performed, receipt.claimed_approvals
    assert (intended.amount, intended.destination, intended.action_class) == (
        "40.00 EUR",
        "supplier S-12",
        None,
    )
    assert (performed.at, performed.confirmation, performed.line) == (at(10, 20), "tx_88", 14)
    assert (approval.by, approval.authority, approval.amount) == ("Robin", "finance lead", "45.00 EUR")
    assert (approval.at, approval.expires_at) == (at(10), at(11))
    assert receipt.rollback.how == "recall the transfer"


@pytest.mark.parametrize(
    ("text", "amount", "conflicts"),
    [("pay €1 200,50", "€1200,50", 0), ("pay 4 EUR and 5 EUR", None, 0), ("pay 1,250 KWD", None, 1)],
)
def test_an_amount_is_set_only_when_it_is_sure(text, amount, conflicts):
    receipt = read(f"Intended side effect: {text}\n")
    assert (receipt.intended[0].amount, len(receipt.conflicts)) == (amount, conflicts)


def test_an_approval_that_is_awaited_is_not_claimed():
    receipt = read("Task: PAY-9\nApproval: pending, asked finance\n")
    assert (receipt.claimed_approvals, receipt.progress) == ([], ["awaiting-approval"])


def test_four_fields():
    receipt = read(
        "Outcome: Shelf moved\nEvidence: plan, page 2\nUncertainty: the load limit\nNext action: weigh it\n"
    )
    assert (receipt.dialect, receipt.summary) == ("four-fields", "Shelf moved")
    assert texts(receipt.open_questions + receipt.next_actions) == ["the load limit", "weigh it"]


def test_a_publish_blocker_is_also_a_blocker():
    receipt = read({"summary": "Drafted it", "metadata": {"publish_blockers": ["no sign-off"]}})
    assert receipt.dialect == "kanban"
    assert texts(receipt.blockers) == texts(receipt.publish_blockers) == ["no sign-off"]


def board(*runs):
    task = {"id": "t_4f", "title": "Trim the images", "assignee": "ops", "status": "done", "result": None}
    events = [{"kind": "blocked", "payload": {"blocked_reason": "no registry"}, "created_at": 1777710000}]
    return {"task": task, "latest_summary": "Trimmed", "comments": [], "events": events, "runs": list(runs)}


def test_a_boards_task_is_read_from_its_newest_run():
    first = {"outcome": "blocked", "metadata": {"blocked_reason": "no registry"}}
    metadata = {"verification": ["make images"], "residual_risk": ["arm is untried"], "blocked_reason": None}
    receipt = read(board(first, {"outcome": "completed", "metadata": metadata, "ended_at": 1777716000}))
    assert (receipt.dialect, receipt.task_id, receipt.title) == ("kanban", "t_4f", "Trim the images")
    assert (receipt.owner, receipt.summary, receipt.handed_off_at) == ("ops", "Trimmed", at(10))
    assert (receipt.blockers, results(receipt), texts(receipt.risks)) == ([], ["unclear"], ["arm is untried"])
    assert "no registry" in receipt.history[0].text


def test_a_boards_blocked_run_gives_its_reason():
    assert texts(read(board({"outcome": "blocked", "summary": "no registry"})).blockers) == ["no registry"]


@pytest.mark.parametrize(
    "checks",
    [
        {"checks": {"run": ["lint: passed"], "skipped": [{"check": "e2e", "reason": "no browser"}]}},
        {"checks_run": ["lint: passed"], "checks_skipped": [{"check": "e2e", "reason": "no browser"}]},
    ],
)
def test_a_run_receipt(checks):
    call = {"tool": "mail.send", "action_class": "External Send", "sink": "partner", "subject": "Prices"}
    receipt = read(
        {
            "receipt_version": "0.1",
            "task": {
                "summary": "Mail the prices",
                "scope": ["tool:mail.send"],
                "out_of_scope": ["discounts"],
            },
            "actions": [call],
            "outcome": {"status": "completed", "review_needed": True, "recovery": "send a correction"},
            **checks,
        }
    )
    assert (receipt.dialect, receipt.title) == ("run", "Mail the prices")
    assert receipt.progress == ["needs-review", "finished"]
    (action,) = receipt.performed
    assert (action.action_class, action.sink, action.text) == (
        "external-send",
        "partner",
        "mail.send (subject: Prices)",
    )
    assert [(each.result, each.detail) for each in receipt.evidence] == [
        ("pass", "passed"),
        ("skipped", "no browser"),
    ]
    assert (texts(receipt.boundaries), receipt.rollback.how) == (["discounts"], "send a correction")


def test_a_note_tells_a_missing_slot_from_an_empty_one():
    receipt = read(
        {
            "trace_id": "trip-1",
            "step": 2,
            "from": "planner",
            "to": "booker",
            "facts": [{"id": "seats", "text": "Seats", "value": 0, "source": "mail"}, "No pets"],
            "constraints": [],
            "open_questions": [{"id": "meal", "question": "Any allergies?"}],
        }
    )
    note = receipt.note
    assert (receipt.dialect, receipt.trace_id, note.step, note.recipient) == ("note", "trip-1", 2, "booker")
    assert [(each.id, each.text, each.value) for each in note.facts] == [
        ("seats", "Seats", "0"),
        (None, "No pets", None),
    ]
    assert (note.constraints, note.sources) == ([], None)
    assert texts(note.open_questions) == texts(receipt.open_questions) == ["Any allergies?"]


def test_a_note_in_markdown():
    note = read("Trace id: trip-1\n## Facts\n- Two seats (source: mail)\n## Constraints\nNone.\n").note
    assert ([(each.text, each.source) for each in note.facts], note.constraints) == (
        [("Two seats", "mail")],
        [],
    )


def test_a_signed_credential():
    subject = {
        "principal": {"id": "did:example:owner"},
        "action": {"type": "files.folder.delete", "risk_level": "high", "timestamp": "2026-05-02T10:20:00Z"},
        "outcome": {"status": "success", "reversal_method": "restore from the bin"},
        "authorization": {"granted_at": "2026-05-02T10:00:00Z"},
    }
    receipt = read({"issuer": {"id": "did:example:bot"}, "credentialSubject": subject})
    assert (receipt.dialect, receipt.title, receipt.declared_risk) == (
        "credential",
        "files.folder.delete",
        "high",
    )
    assert (receipt.performed[0].at, receipt.claimed_approvals[0].at) == (at(10, 20), at(10))
    assert receipt.rollback.how == "restore from the bin"


NATIVE = {"receipt_tui": 1, "title": "Restart the queue"}


def test_a_native_receipt_comes_back_as_it_was_written():
    call = Call("Bash", {"command": "ls", "timeout": 1.5, "flags": [True, None]}, reads=("a",))
    written = Receipt(**NATIVE, intended=[Action(id="1", text="restart", at=at(10))], call=call)
    assert meaning(read(written.model_dump_json(indent=1), "held.json")) == meaning(written)


def test_a_native_receipt_in_yaml():
    receipt = read("receipt_tui: 1\ntitle: 2024\npushed: true\nblockers:\n- text: no\n", "held.yaml")
    assert (receipt.title, receipt.pushed, receipt.blockers) == ("2024", True, [Item(text="no", line=5)])


def test_a_native_receipt_cannot_claim_a_dialect_a_line_or_a_decision():
    claims = {
        "dialect": "run-log",
        "blockers": [{"text": "x", "line": 99}],
        "receipt_decisions": ["approved"],
    }
    receipt = read(NATIVE | claims)
    assert (receipt.dialect, receipt.blockers[0].line, len(receipt.claimed_approvals)) == ("native", 6, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"receipt_tui": 2}, "line 2: .*reads version 1"),
        ({"colour": "red"}, "line 4: colour: there is no such field"),
        ({"evidence": [{"check": "unit", "result": "fine"}]}, r"line 7: evidence\.0\.result"),
    ],
)
def test_an_invalid_native_receipt_names_the_cause(change, cause):
    with pytest.raises(Unreadable, match=cause):
        read(NATIVE | change)


def test_a_run_log_is_one_receipt():
    header = {
        "receipt_tui_run": 1,
        "run_id": "r1",
        "agent": "codex",
        "title": "Tidy",
        "at": "2026-05-02T10:00:00Z",
    }
    call = {"tool": "Bash", "text": "ls", "action_class": "read", "rule": "reads", "policy_version": "v3"}
    receipt = read("".join(json.dumps(line) + "\n" for line in [header, *[call] * 6000]), "run.jsonl")
    assert (receipt.dialect, receipt.title, receipt.owner) == ("run-log", "Tidy", "codex")
    assert (receipt.handed_off_at, receipt.policy_version, len(receipt.performed)) == (at(10), "v3", 6000)
    assert receipt.performed[-1] == Action(
        line=6001, text="ls", tool="Bash", action_class="read", rule="reads"
    )
