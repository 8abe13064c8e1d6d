"""`approve`, `reject`, `revoke`, `dismiss`, `verify` and `log`, as real processes."""

import json
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from receipt_tui.review.cases import open_case
from tests.support.gating import approve, denial, hold, state, task_entry, write
from tests.support.processes import run
from tests.support.receipts import write_card


def ran(code, *arguments):
    result = run(*arguments)
    assert result.returncode == code, result.stderr
    return result


def signed(*arguments):
    return json.loads(ran(0, *arguments, "--json").stdout)


def lifetime(decision):
    return datetime.fromisoformat(decision["expires_at"]) - datetime.fromisoformat(decision["decided_at"])


def test_approve_verify_revoke_and_log(inbox, signer):
    path = write(inbox / "refund.txt")
    assert "no signed approval" in ran(1, "verify", path).stderr
    decision = signed("approve", path)
    assert (decision["scope"]["uses"], lifetime(decision)) == (1, timedelta(hours=1))
    assert "refund the duplicate charge" in decision["scope"]["actions"][0]["text"]
    assert f"Identity: {signer.identity}" in path.read_text()
    assert signer.identity in ran(0, "verify", path).stdout
    assert signed("verify", path)["approved"]

    ran(0, "revoke", path, "--note", "wrong customer")
    assert "wrong customer" in json.loads(ran(1, "verify", path, "--json").stdout)["reason"]
    assert "no live approval" in ran(1, "revoke", path).stderr
    assert [(each["verdict"], each["verified"], each.get("status")) for each in signed("log")] == [
        ("revoked", True, None),
        ("approved", True, "cancelled"),
    ]
    assert len(ran(0, "log", "-n", "1", "--since", "1h").stdout.splitlines()) == 2


def test_every_option_of_approve_is_signed_and_enforced(store, inbox, signer):
    receipt = {
        "receipt_tui": 1,
        "title": "Two refunds",
        "intended": [{"id": "a", "text": "refund A"}, {"id": "b", "text": "refund B"}],
        "open_questions": [{"text": "Which account?"}, {"text": "Tell the customer?"}],
    }
    path = write(inbox / "two.json", json.dumps(receipt))
    decision = signed(
        *("approve", path, "--action", "b", "--scope", "after noon", "--for", "90s", "--uses", "3"),
        *("--destination", "main", "--amount", "20 EUR", "--answer", "1=the main one", "--override", "later"),
        *("--note", "thanks", "--digest", open_case(store, path).digest.upper()),
    )
    scope = decision["scope"]
    assert ([each["id"] for each in scope["actions"]], scope["uses"]) == (["b"], 3)
    assert (scope["conditions"], decision["note"], lifetime(decision).seconds) == ("after noon", "thanks", 90)
    assert decision["answers"] == [{"question": "Which account?", "answer": "the main one"}]
    assert (decision["override"], decision["taken_on"]) == ("later", ["question 2: Tell the customer?"])

    within = ("--action", "b", "--destination", "main", "--amount", "€20")
    assert "conditions (not enforced): after noon" in ran(0, "verify", path, *within).stdout
    assert "over the approved" in ran(1, "verify", path, *within, "--amount", "20.01 EUR").stderr
    assert "none was given" in denial(store, path, action="b", amount="1 EUR")
    assert "no amount was given" in denial(store, path, action="b", destination="main")


@pytest.mark.parametrize(
    ("changes", "options", "code", "says"),
    [
        ({"evidence": [{"check": "restore", "checked_by": "ci", "result": "fail"}]}, [], 1, "failed check"),
        ({"open_items": ["Is EU included?"]}, ["--override", " "], 1, "question 1: Is EU included?"),
        ({}, ["--digest", "0" * 64], 1, "has changed"),
        ({}, ["--answer", "1=yes"], 2, "no open question 1"),
        ({}, ["--answer", "yes"], 2, "N=TEXT"),
        ({}, ["--action", "9"], 2, "holds no action"),
        ({}, ["--for", "60"], 2, "a number and a unit"),
        ({}, ["--uses", "0"], 2, "--uses"),
        ({}, ["--amount", "1.000 EUR"], 2, "thousands or a fraction"),
        ({}, ["--destination", ""], 2, "is empty"),
        ({}, ["--standing", "project"], 1, "only for a call that a gate has held"),
    ],
)
def test_approve_refuses_and_writes_nothing(store, inbox, signer, changes, options, code, says):
    path = write_card(inbox, **changes)
    before = path.read_bytes(), store.feed.head()
    assert says in ran(code, "approve", path, *options).stderr
    assert (path.read_bytes(), store.feed.head()) == before


def test_deciding_needs_an_operator_a_file_and_write_access(store, inbox, request):
    path = write_card(inbox)
    assert "receipt-tui init" in ran(2, "approve", path).stderr
    request.getfixturevalue("signer")
    assert "no such file" in ran(2, "revoke", inbox / "gone.json").stderr
    assert "read-only mode" in ran(1, "--read-only", "approve", path).stderr
    assert state(store, path) == "held"


def test_reject_takes_a_reason_or_the_receipts_own_problems(store, inbox, signer):
    log = write(inbox / "log.md", task_entry("OPS-1") + task_entry("OPS-2"))
    ran(2, "reject", log)
    assert signed("reject", f"{log}#1", "--reason", "wrong amount")["task_id"] == "OPS-1"
    assert "wrong amount" in denial(store, f"{log}#1")
    assert state(store, f"{log}#2") == "held"
    assert "rollback" in signed("reject", write_card(inbox, rollback=None), "--send-back")["note"]


def test_an_approval_whose_file_has_gone_is_revoked_by_name_or_by_id(store, signer):
    for by_name in (True, False):
        decision = approve(store, signer, path := hold(store)).decision
        approved = path.read_bytes()
        path.unlink()
        ran(0, "revoke", path if by_name else decision.id)
        assert "revoked" in denial(store, write(path, approved))


def test_dismiss_settles_any_row_and_allows_nothing(store, inbox, signer, tmp_path):
    (inbox / "link.md").symlink_to(write(tmp_path / "outside.md"))
    files = [write_card(inbox), write(inbox / "half.json", '{"task": "x'), write(inbox / "empty.md", "")]
    files.append(inbox / "link.md")
    ran(2, "approve", files[1])
    ran(2, "verify", files[1])
    assert len(signed("dismiss", *files, "--note", "seen")) == 4
    assert {state(store, file) for file in files} == {"dismissed"}
    assert "dismissed" in denial(store, files[0])
    assert files[1].read_text() == '{"task": "x'
    assert state(store, write(inbox / "next.md", "")) == state(store, write(files[1], "{")) == "unreadable"


def test_escapes_and_invisible_characters_are_visible_in_every_output(store, inbox, signer):
    odd = "\x1b[2J\x9b\u202e\u200b\U000e0041"
    path = write_card(inbox, f"a{odd}.json", task=f"Drop the table {odd}", open_items=[odd + "why?"])
    outputs = [
        ran(1, "approve", path),
        ran(0, "approve", path, "--answer", f"1={odd}", "--scope", odd),
        ran(0, "verify", path),
        ran(0, "wait", path),
        ran(0, "reject", path, "--reason", odd),
        ran(1, "wait", path),
        ran(0, "log"),
        ran(0, "log", "--json"),
        ran(0, "show", path),
    ]
    write(path, "{}")
    outputs += [ran(0, "dismiss", path), ran(0, "audit", "--export", "-")]
    for result in outputs:
        printed = result.stdout + result.stderr
        assert "\\u202e" in printed
        assert printed.replace("\n", "").isprintable()


CRASH = """
import sys
from receipt_tui.cli.main import main
from receipt_tui.review import deciding, operators

def fail(store, signer, case, *_, **__):
    raise ValueError(case.raw, operators.require_operator(store).key_file.path.read_text())

deciding._record = fail
main()
"""


def test_a_crash_prints_no_receipt_content_or_key(inbox, signer):
    command = [sys.executable, "-c", CRASH, "approve", write_card(inbox)]
    crashed = subprocess.run(command, capture_output=True, text=True)
    assert crashed.returncode == 70
    assert "internal error (ValueError)" in crashed.stderr
    assert "carts" not in crashed.stdout + crashed.stderr
    assert "PRIVATE KEY" not in crashed.stdout + crashed.stderr
