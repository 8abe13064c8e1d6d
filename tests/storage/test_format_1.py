"""A home and an inbox as format 1 wrote them. Every later release must open them."""

import json
import shutil
from pathlib import Path

import pytest

from receipt_tui.errors import StorageError
from receipt_tui.review import operators
from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from receipt_tui.storage.store import Store
from tests.support.gating import denial, edit_ledger, spend

FROZEN = Path(__file__).parents[1] / "fixtures/format-1"
HEAD = "13:efa0cae9c37353912fc753dc8a9d80ef0715ffa92a3d6ecef4d7a1bbe7b5780f"
COPIES = {
    "used.json": ["decision", "outcome"],
    "approved.yaml": ["decision"],
    "rejected.md": ["decision"],
    "revoked.txt": ["decision", "decision"],
}


@pytest.fixture
def store(tmp_path, monkeypatch):
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True)
    monkeypatch.delenv("RECEIPT_TUI_INBOX")
    edit_ledger(store := Store(), (FROZEN / "ledger.sql").read_text())
    return store


def test_it_opens_whole_and_audits_clean(store):
    result = audit(store, HEAD)
    assert (result.findings, result.head, result.signatures, result.receipts) == ([], HEAD, 8, 4)
    cases = {name: open_case(store, store.inbox / name) for name in COPIES}
    assert {name: [copy.kind for copy in case.document.copies] for name, case in cases.items()} == COPIES
    for name in ("used.json", "rejected.md", "revoked.txt"):
        assert cases[name].state == Path(name).stem
    assert cases["used.json"].history.outcomes[0].confirmation == "m-141"
    signers = {member.identity: member.active for member in operators.list_signers(store)}
    assert signers == {"oncall@example.com": True, "finance@example.com": False}


def test_its_approval_opens_the_gate_within_its_terms_and_the_chain_goes_on(store, monkeypatch):
    path = store.inbox / "approved.yaml"
    then = open_case(store, path).history.decisions[0].decision.decided_at
    monkeypatch.setattr(store.clock, "now", lambda: then)
    assert "only for the destination" in denial(store, path, destination="elsewhere")
    assert [bool(spend(store, path, destination="db.example.com")) for _ in range(3)] == [True, True, False]
    assert not audit(store, HEAD).findings


def test_a_command_that_its_hook_held_is_still_read(store):
    call = {"tool": "Bash", "host": "codex", "command": "git push", "simple_words": ["git", "push"]}
    held = {
        "receipt_tui": 1,
        "title": "git push",
        "intended": [{"id": "1", "text": "git push"}],
        "call": call,
    }
    (store.inbox / "held.json").write_text(json.dumps(held))
    case = open_case(store, store.inbox / "held.json")
    assert (case.state, case.receipt.call.command) == ("held", "git push")


def test_a_ledger_of_a_later_format_is_refused(store):
    edit_ledger(store, "PRAGMA user_version = 3")
    with pytest.raises(StorageError, match="has format 3: upgrade"):
        denial(store, store.inbox / "approved.yaml")
