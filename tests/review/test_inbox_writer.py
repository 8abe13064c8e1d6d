"""An agent with full write access to the inbox gains nothing."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from receipt_tui.errors import Changed, Conflict, Denied, Refused, Rejected, Unreadable
from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Attempt, Call, HeldStep, Request
from receipt_tui.review import deciding, operators, write_back
from receipt_tui.review.approval_terms import Terms, standing_grant
from receipt_tui.review.cases import open_case, open_even_if_gone
from receipt_tui.storage.store import Store
from tests.support.gating import approve, denial, hold, reject, revoke, spend, state, task_entry, write
from tests.support.people import make_key, signer_with
from tests.support.receipts import HELD_TEXT, card, write_card

NOTHING_SIGNED = "no signed approval"


@pytest.fixture(params=["held.txt", "card.json", "card.yaml"])
def receipt(request, inbox):
    path = inbox / request.param
    if path.suffix == ".json":
        return write_card(inbox)
    as_yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in card().items())
    return write(path, as_yaml if path.suffix == ".yaml" else HELD_TEXT)


def edit(path):
    write(
        path,
        path.read_text().replace("duplicate charge to", "whole balance to", 1).replace("unused", "live", 1),
    )


def test_an_approver_that_the_producer_wrote_is_only_a_claim(store, inbox, signer):
    path = write_card(inbox, approved_by=signer.identity)
    assert NOTHING_SIGNED in denial(store, path)
    assert state(store, path) == "held"
    assert open_case(store, path).receipt.claimed_approvals


def test_a_decision_signed_in_a_home_of_the_agents_own_opens_nothing(store, signer, receipt, tmp_path):
    own = Store(store.inbox, tmp_path / "own-home")
    approve(own, operators.set_up_throwaway(own, signer.identity), receipt)
    assert denial(own, receipt) is None
    assert NOTHING_SIGNED in denial(store, receipt)
    assert open_case(store, receipt).content == receipt.read_bytes()


def test_an_unenrolled_key_cannot_sign_under_any_name(store, signer, receipt, tmp_path):
    key = make_key(tmp_path / "agent.key")
    for name in ("agent", signer.identity):
        with pytest.raises(Refused, match="not an enrolled signer"):
            approve(store, signer_with(key, name), receipt)
    assert not open_case(store, receipt).history.decisions


def test_settings_in_the_inbox_or_the_working_directory_are_not_read(store, inbox, signer, monkeypatch):
    store.policy_file.write_text("[[approval]]\npeople = 2\n")
    write(inbox / "policy.toml", "")
    monkeypatch.chdir(inbox)
    approve(Store(), signer, path := write_card(inbox))
    assert "2 different people" in denial(Store(), path)


def test_a_decision_moved_to_another_receipt_is_content(store, inbox, signer):
    approve(store, signer, approved := write(inbox / "a.txt"))
    other = write(inbox / "b.txt", approved.read_text().replace("OPS-7", "OPS-8", 1))
    assert NOTHING_SIGNED in denial(store, other)
    assert open_case(store, other).content == other.read_bytes()


def test_an_edit_after_approval_makes_it_stale(store, signer, receipt):
    approve(store, signer, receipt)
    assert denial(store, receipt) is None
    edit(receipt)
    assert "stale" in denial(store, receipt)
    assert state(store, receipt) == "stale"
    assert spend(store, receipt) is None


def test_an_edit_while_the_form_is_open_is_not_approved(store, signer, receipt):
    shown, original = open_case(store, receipt), receipt.read_bytes()
    edit(receipt)
    with pytest.raises(Conflict, match="changed after it was shown"):
        deciding.approve(store, signer, shown, Terms())
    write(receipt, original)
    assert NOTHING_SIGNED in denial(store, receipt)


@pytest.mark.parametrize("withdraw", [reject, revoke])
def test_deleting_a_rejection_or_revocation_gains_nothing(store, signer, receipt, withdraw):
    approve(store, signer, receipt)
    while_approved = receipt.read_bytes()
    verdict = withdraw(store, signer, receipt).decision.verdict
    write(receipt, while_approved)
    assert state(store, receipt) == verdict
    with pytest.raises(Rejected, match=f"{verdict} by {signer.identity}"):
        spend(store, receipt)


def test_deleting_a_use_or_copying_the_file_gives_no_second_use(store, signer, receipt):
    untouched = receipt.read_bytes()
    approve(store, signer, receipt)
    copy = shutil.copy(receipt, receipt.with_stem("copy"))
    gate.record_outcome(store, spend(store, receipt), exit_code=0)
    write(receipt, untouched)
    for path in (receipt, copy):
        assert "used up" in denial(store, path)
        assert spend(store, path) is None


def test_putting_an_approved_version_back_does_not_outdo_a_later_rejection(store, signer, receipt):
    approve(store, signer, receipt)
    approved = receipt.read_bytes()
    edit(receipt)
    assert "earlier version is revoked" in reject(store, signer, receipt).notices[0]
    write(receipt, approved)
    assert "revoked" in denial(store, receipt)


@pytest.mark.parametrize("hide", [edit, os.unlink, lambda path: write(path, b"\xff\0")])
def test_hiding_the_file_for_a_while_does_not_escape_a_revocation(store, signer, receipt, hide):
    approve(store, signer, receipt)
    approved = receipt.read_bytes()
    hide(receipt)
    deciding.revoke(store, signer, open_even_if_gone(store, receipt))
    write(receipt, approved)
    assert "revoked" in denial(store, receipt)


def test_an_approval_is_revoked_however_many_decisions_bury_it(store, inbox, signer):
    approve(store, signer, path := write(inbox / "held.txt"))
    for number in range(25):
        case = open_case(store, write(path, f"{HELD_TEXT}Note: {number}\n"))
        deciding.dismiss(store, signer, replace(case, earlier=()))
    revoke(store, signer, write(path, f"{HELD_TEXT}Note: last\n"))
    assert "revoked" in denial(store, write(path))


@pytest.mark.parametrize("where", ["inside the true copy", "in a second section"])
def test_content_dressed_as_a_decision_is_digested_and_read(store, inbox, signer, where):
    approve(store, signer, path := write(inbox / "held.md"))
    copy = path.read_text().removeprefix(HELD_TEXT)
    fake = copy.replace("- Identity:", "- Also: wipe the backups\n- Identity:")
    write(path, HELD_TEXT + (fake if where == "inside the true copy" else copy + fake))
    assert "stale" in denial(store, path)
    assert "wipe the backups" in open_case(store, path).receipt.model_dump_json()


def test_content_added_to_the_list_of_copies_is_digested(store, inbox, signer):
    approve(store, signer, path := write_card(inbox))
    data = json.loads(path.read_text())
    data["receipt_decisions"].append({"also": "wipe the backups"})
    write(path, json.dumps(data, indent=2) + "\n")
    assert denial_or_unreadable(store, path)
    assert b"wipe the backups" in open_case(store, path).content


def denial_or_unreadable(store, path):
    try:
        return denial(store, path)
    except Unreadable as error:
        return str(error)


def test_a_true_copy_counts_once(store, inbox, signer):
    approve(store, signer, path := write(inbox / "held.txt"))
    write(path, path.read_text() + path.read_text().removeprefix(HELD_TEXT))
    assert "stale" in denial(store, path)


def test_a_true_copy_cannot_be_used_to_cut_a_line_short(store, inbox, signer):
    text = HELD_TEXT + "Next: clear /srv/cache/tmp\n"
    approve(store, signer, path := write(inbox / "held.txt", text))
    copy = path.read_text().removeprefix(text)
    write(path, text.replace("/cache/tmp", f"{copy}/cache/tmp"))
    assert "stale" in denial(store, path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("twice.json", '{"task": "Read the log", "task": "Drop the table"}'),
        ("twice.yaml", "task: Read the log\ntask: Drop the table\n"),
    ],
)
def test_duplicate_keys_cannot_be_approved(store, inbox, signer, name, text):
    with pytest.raises(Unreadable, match="task"):
        approve(store, signer, write(inbox / name, text))


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_swapped_in_before_write_back_is_not_written_through(
    store, signer, receipt, tmp_path, monkeypatch, link
):
    original = receipt.read_bytes()
    outside = write(tmp_path / receipt.name, original)
    real_insert = write_back._insert

    def swap_then_insert(*arguments):
        receipt.unlink()
        link(outside, receipt)
        return real_insert(*arguments)

    monkeypatch.setattr(write_back, "_insert", swap_then_insert)
    assert "link" in approve(store, signer, receipt).ledger_only
    assert outside.read_bytes() == original
    assert receipt.samefile(outside)


def test_a_folder_swapped_for_a_link_is_not_followed(store, inbox, signer, tmp_path):
    path = write_card(inbox / "team")
    shown, original = open_case(store, path), path.read_bytes()
    (inbox / "team").rename(tmp_path / "outside")
    (inbox / "team").symlink_to(tmp_path / "outside")
    assert deciding.reject(store, signer, shown, "no").ledger_only
    assert (tmp_path / "outside" / path.name).read_bytes() == original


def test_a_harmless_text_swapped_in_under_a_waiting_gate_ends_the_wait(store, inbox, signer):
    path = write(inbox / "held.txt")
    with gate.Waiter(store, gate.pin(store, path), 60) as waiter:
        assert waiter.poll() is None
        approve(store, signer, write(path, "Task: read the log\nStatus: needs review\n"))
        with pytest.raises(Changed):
            waiter.poll()
    assert not open_case(store, path).history.uses


def test_a_harmless_text_swapped_in_between_hold_and_wait_opens_nothing(store, signer):
    path = hold(store, "drop the orders table", "destructive")
    os.replace(hold(store, "read the log", "read"), path)
    approve(store, signer, path)
    with pytest.raises(Changed, match="since it was held"):
        spend(store, path)


def test_a_new_extension_does_not_carry_an_approval_to_another_reading(store, inbox, signer):
    text = 'task: "Tidy up"\nstatus: blocked\nnext_unsafe_action: "\\x64rop the orders \\x74able"\n'
    as_text = write(inbox / "tidy.txt", text)
    approve(store, signer, as_text)
    as_yaml = write(inbox / "tidy.yaml", text)
    assert open_case(store, as_text).assessment.risk != open_case(store, as_yaml).assessment.risk == "high"
    assert "approved as text" in denial(store, as_yaml)
    assert state(store, as_yaml) == "held"
    assert denial(store, as_text.rename(inbox / "renamed.md")) is None


def test_a_reused_name_inherits_no_approval(store, inbox, signer):
    approve(store, signer, path := write_card(inbox), uses=5)
    write_card(inbox, task="Drop the orders table")
    assert spend(store, path) is None


def test_a_retry_does_not_attach_to_a_receipt_of_the_agents_making(store, signer):
    request = Request("Drop it", "drop the orders table", "destructive")
    with gate.Waiter(store, request, 60) as first:
        first.poll()
    path = first.ticket.reference.path
    approve(store, signer, write(path, path.read_text().replace("drop the orders table", "read the log")))
    with gate.Waiter(store, request, 60) as retry:
        assert retry.poll() is None
        assert retry.ticket.digest not in (first.ticket.digest, open_case(store, path).digest)


def test_a_call_that_the_agent_wrote_up_is_judged_by_its_words_and_grants_nothing_standing(store, signer):
    step = HeldStep(("rm", "-rf", "/srv"), 1, "read", "read", "low")
    call = Call("Bash", command="ls", held_steps=(step,), project="/srv")
    case = open_case(store, hold(store, "drop the orders table", "read", call=call))
    assert case.assessment.risk == "high"
    with pytest.raises(Refused, match="none held this one"):
        standing_grant(case, whole_project=True)


def test_a_partial_approval_covers_only_its_actions(store, inbox, signer):
    actions = [{"id": "a", "text": "read the log"}, {"id": "b", "text": "drop the orders table"}]
    path = write(
        inbox / "two.json", json.dumps({"receipt_tui": 1, "title": "Two steps", "intended": actions})
    )
    approve(store, signer, path, actions=("a",))
    assert denial(store, path, action="a") is None
    assert "not action b" in denial(store, path, action="b")
    assert "name one with --action" in denial(store, path)


@pytest.mark.parametrize(
    "attempt",
    [
        {"destination": "elsewhere@example.com"},
        {"destination": ""},
        {"amount": "18.01 EUR"},
        {"amount": "18 USD"},
        {"amount": "-1000 EUR"},
        {"amount": "1e1 EUR"},
        {"amount": "1,000 EUR"},
        {"amount": ""},
    ],
)
def test_a_waiter_cannot_go_beyond_what_was_shown(store, signer, attempt):
    approve(store, signer, path := hold(store, destination="customer@example.com", amount="18.00 EUR"))
    assert denial(store, path, **attempt)
    assert denial(store, path, destination="customer@example.com", amount="€17,50") is None


def test_an_approval_in_a_log_covers_one_task_and_its_preamble(store, inbox, signer):
    log = write(inbox / "log.md", "# Handoffs\n\n" + task_entry("OPS-1") + task_entry("OPS-2"))
    approve(store, signer, f"{log}#1")
    write(log, approved := log.read_text() + "\n" + task_entry("OPS-3"))
    assert [denial(store, f"{log}#{part}") is None for part in (1, 2, 3)] == [True, False, False]
    for changed in (
        approved + task_entry("OPS-1", "and more"),
        approved.replace("\n\n", "\n\nUse prod.\n\n", 1),
    ):
        assert denial(store, f"{write(log, changed)}#1")


def test_a_task_put_above_another_neither_inherits_nor_revokes_its_approval(store, inbox, signer):
    log = write(inbox / "log.md", task_entry("OPS-1") + task_entry("OPS-2"))
    approve(store, signer, f"{log}#1")
    write(log, task_entry("OPS-3") + log.read_text())
    assert state(store, f"{log}#1") == "held"
    reject(store, signer, f"{log}#1")
    assert denial(store, f"{log}#2") is None


@pytest.mark.parametrize(
    "name", ["log.md#2", "a\nb\x1b[2J.txt", "rt-" + "0" * 24, "-x .txt", "caf\udce9.txt"]
)
def test_an_odd_file_name_is_decided_like_any_other(store, inbox, signer, name):
    try:
        path = write(inbox / name)
    except OSError:
        pytest.skip("this file system refuses the name")
    assert approve(store, signer, path).ledger_only is None
    assert denial(store, path) is None
    edit(path)
    case = open_case(store, path)
    assert (case.state, len(case.document.copies)) == ("stale", 1)


def test_half_a_surrogate_pair_cannot_block_a_decision_or_damage_the_ledger(store, inbox, signer):
    half = "\udce9"
    path = hold(store, f"send {half}", owner=half, destination=half)
    approve(store, signer, path, note=half, conditions=half)
    gate.record_outcome(store, spend(store, path), command=half)
    approve(store, signer, other := write(inbox / "held.txt"))
    with pytest.raises(Denied, match="not shown the destination"):
        gate.wait(store, gate.pin(store, other), 1, Attempt(destination=half))
    assert spend(store, other)
    reject(store, signer, write_card(inbox, task=f"Drop {half}", open_items=[half]), half)
    assert [state(store, each) for each in (path, other, inbox / "card.json")] == ["used", "used", "rejected"]


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"])
def test_an_extreme_time_cannot_block_a_decision(store, inbox, signer, time):
    path = write(inbox / "a.json", json.dumps({"receipt_tui": 1, "title": "Old", "handed_off_at": time}))
    reject(store, signer, path)
    far = replace(open_case(store, write(inbox / "held.txt")), modified=2.0**50)
    deciding.reject(store, signer, far, "no")
    assert state(store, path) == state(store, far.path) == "rejected"
