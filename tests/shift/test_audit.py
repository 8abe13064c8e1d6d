"""Tampering with the ledger: the audit finds it, and the gate stays closed."""

import hashlib
import json

import pytest
import yaml

from receipt_tui.errors import LedgerDamaged
from receipt_tui.gate import gate
from receipt_tui.review import operators
from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from receipt_tui.storage.entries import new_id
from receipt_tui.text.durations import utc_now
from receipt_tui.trust.decisions import SignerChange
from tests.support.gating import (
    approve,
    denial,
    edit_ledger,
    force_entry,
    held_receipt,
    hold,
    log_call,
    reject,
    spend,
    write,
)
from tests.support.people import enrol, make_key, signer_with
from tests.support.processes import run
from tests.support.receipts import HELD_TEXT, write_card

UNSEEN = "DROP TRIGGER on_edit; DROP TRIGGER on_removal;"


@pytest.fixture
def path(store, inbox, signer):
    """Entries: 1 the signer, 2 an approval, 3 its rejection, 4 another approval, 5 its use, 6 the outcome."""
    approve(store, signer, path := write(inbox / "held.txt"))
    reject(store, signer, path)
    approve(store, signer, other := write_card(inbox))
    gate.record_outcome(store, spend(store, other), exit_code=0)
    return path


def findings(store, head=None):
    return "\n".join(audit(store, head).findings)


def test_a_clean_audit_prints_a_head_and_exports_a_chain_that_can_be_checked_alone(store, path, tmp_path):
    result = json.loads(run("audit", "--json", "--export", tmp_path / "ledger.jsonl").stdout)
    assert (result["ok"], result["entries"], result["signatures"], result["receipts"]) == (True, 6, 4, 2)
    previous = None
    for entry in map(json.loads, (tmp_path / "ledger.jsonl").read_text().splitlines()):
        names = ("seq", "id", "kind", "digest", "location", "key", "body", "signature", "span")
        previous = hashlib.sha256(json.dumps([previous, *map(entry.get, names)]).encode()).hexdigest()
    assert result["head"] == f"6:{previous}"
    reject(store, operators.unlock(store), path)
    assert run("audit", "--head", result["head"]).returncode == 0
    assert run("audit", "--head", "six").returncode == 2


TAMPERING = {
    "edited": (
        "UPDATE entries SET body = replace(body, 'not now', 'fine') WHERE seq = 3",
        "entry 3 has been edited",
    ),
    "hidden": ("UPDATE entries SET digest = NULL WHERE seq = 3", "entry 3 has been edited"),
    "removed": ("DELETE FROM entries WHERE seq = 3", "entries 3 to 3 have been removed"),
    "reordered": (
        "UPDATE entries SET seq = -seq WHERE seq IN (2, 3); UPDATE entries SET seq = 5 + seq WHERE seq < 0",
        "entry 2 has been edited or moved",
    ),
    "cut short": ("DELETE FROM entries WHERE seq > 2", "entries have been removed"),
}


@pytest.mark.parametrize("kind", TAMPERING)
def test_any_change_to_an_entry_closes_the_gate(store, path, kind):
    edit_ledger(store, TAMPERING[kind][0])
    with pytest.raises(LedgerDamaged):
        denial(store, path)
    with pytest.raises(LedgerDamaged):
        spend(store, path)


@pytest.mark.parametrize("kind", TAMPERING)
def test_the_audit_finds_it_by_the_chain_alone(store, path, kind):
    script, says = TAMPERING[kind]
    edit_ledger(store, UNSEEN + script)
    assert says in findings(store)


@pytest.mark.parametrize("kind", ["edited", "reordered", "cut short"])
def test_the_gate_checks_the_entries_that_it_reads_and_the_tail(store, path, kind):
    edit_ledger(store, UNSEEN + TAMPERING[kind][0])
    with pytest.raises(LedgerDamaged):
        denial(store, path)


def test_a_tail_that_was_removed_without_a_trace_shows_against_a_kept_head(store, signer):
    enrol(store, signer, "second@example.com")
    log_call(store, "run-1")
    head = audit(store).head
    edit_ledger(store, UNSEEN + "DELETE FROM entries WHERE seq = 3; UPDATE sqlite_sequence SET seq = 2")
    log_call(store, "run-2")
    assert not findings(store)
    result = run("audit", "--head", head)
    assert (result.returncode, "no longer reaches" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    "forgery", ["changed terms", "a stranger's key", "a colleague's key", "another receipt"]
)
def test_a_forged_approval_with_a_good_hash_opens_nothing(store, signer, tmp_path, forgery):
    colleague = enrol(store, signer, "second@example.com")
    true = approve(store, signer, hold(store)).decision
    target = open_case(store, hold(store))
    digest = true.digest if forgery == "another receipt" else target.digest
    forged = true.model_copy(update={"id": new_id(), "digest": digest})
    signature = {
        "changed terms": signer.key.sign(true.as_json()),
        "a stranger's key": signer_with(make_key(tmp_path / "x.key"), "x").key.sign(forged.as_json()),
        "a colleague's key": colleague.key.sign(forged.as_json()),
        "another receipt": signer.key.sign(forged.as_json()),
    }[forgery]
    force_entry(store, forged.id, "decision", forged.as_json(), digest=target.digest, signature=signature)
    assert "not from an enrolled key" in denial(store, target.path)
    assert "is not signed by somebody who was enrolled" in findings(store)


def test_a_true_approval_cannot_be_entered_again_after_its_rejection(store, path):
    approval = store.ledger.about(open_case(store, path).digest)[0]
    force_entry(
        store, new_id(), "decision", approval.body, digest=approval.digest, signature=approval.signature
    )
    with pytest.raises(LedgerDamaged, match="repeats another record"):
        denial(store, path)


@pytest.mark.parametrize("forgery", ["self-signed", "replayed"])
def test_a_signer_cannot_be_enrolled_by_writing_to_the_ledger(store, signer, forgery):
    removed = enrol(store, signer, "second@example.com")
    operators.remove_signer(store, signer, removed.identity)
    _, enrolment, removal = store.ledger.keyed("signers")
    body, signature = enrolment.body, enrolment.signature
    if forgery == "self-signed":
        changes = {"identity": removed.identity, "follows": removal.id, "at": utc_now(), "roles": ["admin"]}
        body = SignerChange.model_validate_json(body).model_copy(update=changes).as_json()
        signature = removed.key.sign(body)
    force_entry(store, new_id(), "signer", body, key="signers", signature=signature)
    with pytest.raises(LedgerDamaged, match="not signed by an administrator"):
        operators.list_signers(store)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda text: text.replace("decision: rejected", "decision: approved"), "not the ledger's"),
        (lambda text: HELD_TEXT, "is missing"),
        (lambda text: text + "\n## Receipt decision: approved\n", "not the ledger's"),
        (lambda text: text + "\0", "now can't be read"),
    ],
)
def test_a_receipt_that_disagrees_with_the_ledger_is_named(store, path, change, says):
    write(path, change(path.read_text()))
    assert f"{path}: " in findings(store)
    assert says in findings(store)


def resaved_json(text):
    return json.dumps(json.loads(text), indent=4, sort_keys=True)


EDITS = {
    "after action": (".txt", lambda text: text + "After action:\n  - performed side effect: refunded it\n"),
    "line ends": (".txt", lambda text: text.replace("\n", "\r\n")),
    "markdown formatter": (".md", lambda text: text.replace("\n- ", "\n* ").replace("_", "\\_")),
    "json formatter": (".json", resaved_json),
    "yaml formatter": (".yaml", lambda text: yaml.safe_dump(yaml.safe_load(text), width=40, indent=4)),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_receipt_is_stale_and_only_an_altered_copy_is_forged(store, inbox, signer, edit):
    suffix, change = EDITS[edit]
    approve(store, signer, path := held_receipt(inbox, 1, suffix), note="go on")
    gate.record_outcome(store, spend(store, path), exit_code=0, seconds=0.25)
    write(path, change(path.read_text()))
    result = run("audit")
    assert (result.returncode, f"{path}: stale" in result.stdout) == (0, True)
    write(path, path.read_bytes().replace(b"go on", b"go off", 1))
    assert "not the ledger's" in findings(store)


def test_a_true_copy_in_another_receipt_is_forged(store, inbox, path):
    write(inbox / "other.txt", path.read_text().replace("duplicate", "whole", 1))
    assert "other.txt: it holds a decision" in findings(store)


def test_workers_find_the_same(store, inbox, path, monkeypatch):
    write_card(inbox, "invented.json", receipt_decisions=[{"verdict": "approved"}])
    alone = audit(store)
    monkeypatch.setattr("receipt_tui.shift.audit._WORTH_WORKERS", 0)
    monkeypatch.setattr("receipt_tui.shift.audit._BATCH", 1)
    assert audit(store) == alone and alone.findings


def test_an_invented_decision_is_found_but_a_mention_is_not(store, inbox, path):
    write_card(
        inbox, "mention.json", task='Document "receipt_decisions": in the manual', receipt_decisions=[]
    )
    assert not findings(store)
    write_card(inbox, "invented.json", receipt_decisions=[{"verdict": "approved"}])
    assert "invented.json: it holds a decision" in findings(store)


def test_changed_content_and_changed_signers_are_found(store, path):
    edit_ledger(store, "UPDATE contents SET data = 'harmless'")
    with (store.home / "allowed_signers").open("a") as file:
        file.write("agent ssh-ed25519 AAAA\n")
    assert "the content that entry 2 decided on" in findings(store)
    assert "allowed_signers differs" in findings(store)
