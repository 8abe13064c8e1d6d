"""An agent with full write access to the inbox gains nothing."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from receipt_tui.errors import Changed, Conflict, Refused, Rejected, Unreadable
from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Attempt, Call, Request
from receipt_tui.review import deciding, operators, write_back
from receipt_tui.review.approval_terms import Terms, standing_grant
from receipt_tui.review.cases import open_case, open_even_if_gone
from receipt_tui.storage.store import Desk
from tests.support.gating import approve, claim, denial, hold, reject, revoke, state, task_entry, write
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


def test_an_approver_that_the_producer_wrote_is_only_a_claim(desk, inbox, signer):
    path = write_card(inbox, approved_by=signer.identity)
    assert NOTHING_SIGNED in denial(desk, path)
    assert state(desk, path) == "held"
    assert open_case(desk, path).receipt.claimed_approvals


def test_a_decision_signed_in_a_home_of_the_agents_own_opens_nothing(desk, signer, receipt, tmp_path):
    own = Desk(desk.inbox, tmp_path / "own-home")
    approve(own, operators.set_up_throwaway(own, signer.identity), receipt)
    assert denial(own, receipt) is None
    assert NOTHING_SIGNED in denial(desk, receipt)
    assert open_case(desk, receipt).content == receipt.read_bytes()


def test_an_unenrolled_key_cannot_sign_under_any_name(desk, signer, receipt, tmp_path):
    key = make_key(tmp_path / "agent.key")
    for name in ("agent", signer.identity):
        with pytest.raises(Refused, match="not an enrolled signer"):
            approve(desk, signer_with(key, name), receipt)
    assert not open_case(desk, receipt).trail.decisions


def test_settings_in_the_inbox_or_the_working_directory_are_not_read(desk, inbox, signer, monkeypatch):
    desk.policy_file.write_text("[[approval]]\npeople = 2\n")
    write(inbox / "policy.toml", "")
    monkeypatch.chdir(inbox)
    approve(Desk(), signer, path := write_card(inbox))
    assert "2 different people" in denial(Desk(), path)


def test_a_decision_moved_to_another_receipt_is_content(desk, inbox, signer):
    approve(desk, signer, approved := write(inbox / "a.txt"))
    other = write(inbox / "b.txt", approved.read_text().replace("OPS-7", "OPS-8", 1))
    assert NOTHING_SIGNED in denial(desk, other)
    assert open_case(desk, other).content == other.read_bytes()


def test_an_edit_after_approval_makes_it_stale(desk, signer, receipt):
    approve(desk, signer, receipt)
    assert denial(desk, receipt) is None
    edit(receipt)
    assert "stale" in denial(desk, receipt)
    assert state(desk, receipt) == "stale"
    assert claim(desk, receipt) is None


def test_an_edit_while_the_form_is_open_is_not_approved(desk, signer, receipt):
    shown, original = open_case(desk, receipt), receipt.read_bytes()
    edit(receipt)
    with pytest.raises(Conflict, match="changed after it was shown"):
        deciding.approve(desk, signer, shown, Terms())
    write(receipt, original)
    assert NOTHING_SIGNED in denial(desk, receipt)


@pytest.mark.parametrize("withdraw", [reject, revoke])
def test_deleting_a_rejection_or_revocation_gains_nothing(desk, signer, receipt, withdraw):
    approve(desk, signer, receipt)
    while_approved = receipt.read_bytes()
    verdict = withdraw(desk, signer, receipt).decision.verdict
    write(receipt, while_approved)
    assert state(desk, receipt) == verdict
    with pytest.raises(Rejected, match=f"{verdict} by {signer.identity}"):
        claim(desk, receipt)


def test_deleting_a_use_or_copying_the_file_gives_no_second_use(desk, signer, receipt):
    untouched = receipt.read_bytes()
    approve(desk, signer, receipt)
    copy = shutil.copy(receipt, receipt.with_stem("copy"))
    gate.record_outcome(desk, claim(desk, receipt), exit_code=0)
    write(receipt, untouched)
    for path in (receipt, copy):
        assert "used up" in denial(desk, path)
        assert claim(desk, path) is None


def test_putting_an_approved_version_back_does_not_outdo_a_later_rejection(desk, signer, receipt):
    approve(desk, signer, receipt)
    approved = receipt.read_bytes()
    edit(receipt)
    assert "earlier version is revoked" in reject(desk, signer, receipt).notices[0]
    write(receipt, approved)
    assert "revoked" in denial(desk, receipt)


@pytest.mark.parametrize("hide", [edit, os.unlink, lambda path: write(path, b"\xff\0")])
def test_hiding_the_file_for_a_while_does_not_escape_a_revocation(desk, signer, receipt, hide):
    approve(desk, signer, receipt)
    approved = receipt.read_bytes()
    hide(receipt)
    deciding.revoke(desk, signer, open_even_if_gone(desk, receipt))
    write(receipt, approved)
    assert "revoked" in denial(desk, receipt)


def test_an_approval_is_revoked_however_many_decisions_bury_it(desk, inbox, signer):
    approve(desk, signer, path := write(inbox / "held.txt"))
    for number in range(25):
        case = open_case(desk, write(path, f"{HELD_TEXT}Note: {number}\n"))
        deciding.dismiss(desk, signer, replace(case, earlier=()))
    revoke(desk, signer, write(path, f"{HELD_TEXT}Note: last\n"))
    assert "revoked" in denial(desk, write(path))


@pytest.mark.parametrize("where", ["inside the true copy", "in a second section"])
def test_content_dressed_as_a_decision_is_digested_and_read(desk, inbox, signer, where):
    approve(desk, signer, path := write(inbox / "held.md"))
    copy = path.read_text().removeprefix(HELD_TEXT)
    fake = copy.replace("- Identity:", "- Also: wipe the backups\n- Identity:")
    write(path, HELD_TEXT + (fake if where == "inside the true copy" else copy + fake))
    assert "stale" in denial(desk, path)
    assert "wipe the backups" in open_case(desk, path).receipt.model_dump_json()


def test_content_added_to_the_list_of_copies_is_digested(desk, inbox, signer):
    approve(desk, signer, path := write_card(inbox))
    data = json.loads(path.read_text())
    data["receipt_decisions"].append({"also": "wipe the backups"})
    write(path, json.dumps(data, indent=2) + "\n")
    assert denial_or_unreadable(desk, path)
    assert b"wipe the backups" in open_case(desk, path).content


def denial_or_unreadable(desk, path):
    try:
        return denial(desk, path)
    except Unreadable as error:
        return str(error)


def test_a_true_copy_counts_once(desk, inbox, signer):
    approve(desk, signer, path := write(inbox / "held.txt"))
    write(path, path.read_text() + path.read_text().removeprefix(HELD_TEXT))
    assert "stale" in denial(desk, path)


def test_a_true_copy_cannot_be_used_to_cut_a_line_short(desk, inbox, signer):
    text = HELD_TEXT + "Next: clear /srv/cache/tmp\n"
    approve(desk, signer, path := write(inbox / "held.txt", text))
    copy = path.read_text().removeprefix(text)
    write(path, text.replace("/cache/tmp", f"{copy}/cache/tmp"))
    assert "stale" in denial(desk, path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("twice.json", '{"task": "Read the log", "task": "Drop the table"}'),
        ("twice.yaml", "task: Read the log\ntask: Drop the table\n"),
    ],
)
def test_duplicate_keys_cannot_be_approved(desk, inbox, signer, name, text):
    with pytest.raises(Unreadable, match="task"):
        approve(desk, signer, write(inbox / name, text))


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_swapped_in_before_write_back_is_not_written_through(
    desk, signer, receipt, tmp_path, monkeypatch, link
):
    original = receipt.read_bytes()
    outside = write(tmp_path / receipt.name, original)
    real_insert = write_back._insert

    def swap_then_insert(*arguments):
        receipt.unlink()
        link(outside, receipt)
        return real_insert(*arguments)

    monkeypatch.setattr(write_back, "_insert", swap_then_insert)
    assert "link" in approve(desk, signer, receipt).ledger_only
    assert outside.read_bytes() == original
    assert receipt.samefile(outside)


def test_a_folder_swapped_for_a_link_is_not_followed(desk, inbox, signer, tmp_path):
    path = write_card(inbox / "team")
    shown, original = open_case(desk, path), path.read_bytes()
    (inbox / "team").rename(tmp_path / "outside")
    (inbox / "team").symlink_to(tmp_path / "outside")
    assert deciding.reject(desk, signer, shown, "no").ledger_only
    assert (tmp_path / "outside" / path.name).read_bytes() == original


def test_a_harmless_text_swapped_in_under_a_waiting_gate_ends_the_wait(desk, inbox, signer):
    path = write(inbox / "held.txt")
    with gate.Waiter(desk, gate.pin(desk, path), 60) as waiter:
        assert waiter.poll() is None
        approve(desk, signer, write(path, "Task: read the log\nStatus: needs review\n"))
        with pytest.raises(Changed):
            waiter.poll()
    assert not open_case(desk, path).trail.uses


def test_a_harmless_text_swapped_in_between_hold_and_wait_opens_nothing(desk, signer):
    path = hold(desk, "drop the orders table", "destructive")
    os.replace(hold(desk, "read the log", "read"), path)
    approve(desk, signer, path)
    with pytest.raises(Changed, match="since it was held"):
        claim(desk, path)


def test_a_new_extension_does_not_carry_an_approval_to_another_reading(desk, inbox, signer):
    text = 'task: "Tidy up"\nstatus: blocked\nnext_unsafe_action: "\\x64rop the orders \\x74able"\n'
    as_text = write(inbox / "tidy.txt", text)
    approve(desk, signer, as_text)
    as_yaml = write(inbox / "tidy.yaml", text)
    assert open_case(desk, as_text).assessment.risk != open_case(desk, as_yaml).assessment.risk == "high"
    assert "approved as text" in denial(desk, as_yaml)
    assert state(desk, as_yaml) == "held"
    assert denial(desk, as_text.rename(inbox / "renamed.md")) is None


def test_a_reused_name_inherits_no_approval(desk, inbox, signer):
    approve(desk, signer, path := write_card(inbox), uses=5)
    write_card(inbox, task="Drop the orders table")
    assert claim(desk, path) is None


def test_a_retry_does_not_attach_to_a_receipt_of_the_agents_making(desk, signer):
    request = Request("Drop it", "drop the orders table", "destructive")
    with gate.Waiter(desk, request, 60) as first:
        first.poll()
    path = first.ticket.reference.path
    approve(desk, signer, write(path, path.read_text().replace("drop the orders table", "read the log")))
    with gate.Waiter(desk, request, 60) as retry:
        assert retry.poll() is None
        assert retry.ticket.digest not in (first.ticket.digest, open_case(desk, path).digest)


def test_a_call_that_the_agent_wrote_up_is_judged_by_its_words_and_grants_nothing_standing(desk, signer):
    call = Call("Bash", command="ls", simple_words=("rm", "-rf", "/srv"), project="/srv")
    case = open_case(desk, hold(desk, "drop the orders table", "read", call=call))
    assert case.assessment.risk == "high"
    with pytest.raises(Refused, match="none held this one"):
        standing_grant(case, whole_project=True)


def test_a_partial_approval_covers_only_its_actions(desk, inbox, signer):
    actions = [{"id": "a", "text": "read the log"}, {"id": "b", "text": "drop the orders table"}]
    path = write(
        inbox / "two.json", json.dumps({"receipt_tui": 1, "title": "Two steps", "intended": actions})
    )
    approve(desk, signer, path, actions=("a",))
    assert denial(desk, path, action="a") is None
    assert "not action b" in denial(desk, path, action="b")
    assert "name one with --action" in denial(desk, path)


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
def test_a_waiter_cannot_go_beyond_what_was_shown(desk, signer, attempt):
    approve(desk, signer, path := hold(desk, destination="customer@example.com", amount="18.00 EUR"))
    assert denial(desk, path, **attempt)
    assert denial(desk, path, destination="customer@example.com", amount="€17,50") is None


def test_an_approval_in_a_log_covers_one_task_and_its_preamble(desk, inbox, signer):
    log = write(inbox / "log.md", "# Handoffs\n\n" + task_entry("OPS-1") + task_entry("OPS-2"))
    approve(desk, signer, f"{log}#1")
    write(log, approved := log.read_text() + "\n" + task_entry("OPS-3"))
    assert [denial(desk, f"{log}#{part}") is None for part in (1, 2, 3)] == [True, False, False]
    for changed in (
        approved + task_entry("OPS-1", "and more"),
        approved.replace("\n\n", "\n\nUse prod.\n\n", 1),
    ):
        assert denial(desk, f"{write(log, changed)}#1")


def test_a_task_put_above_another_neither_inherits_nor_revokes_its_approval(desk, inbox, signer):
    log = write(inbox / "log.md", task_entry("OPS-1") + task_entry("OPS-2"))
    approve(desk, signer, f"{log}#1")
    write(log, task_entry("OPS-3") + log.read_text())
    assert state(desk, f"{log}#1") == "held"
    reject(desk, signer, f"{log}#1")
    assert denial(desk, f"{log}#2") is None


@pytest.mark.parametrize(
    "name", ["log.md#2", "a\nb\x1b[2J.txt", "rt-" + "0" * 24, "-x .txt", "caf\udce9.txt"]
)
def test_an_odd_file_name_is_decided_like_any_other(desk, inbox, signer, name):
    try:
        path = write(inbox / name)
    except OSError:
        pytest.skip("this file system refuses the name")
    assert approve(desk, signer, path).ledger_only is None
    assert denial(desk, path) is None
    edit(path)
    case = open_case(desk, path)
    assert (case.state, len(case.document.copies)) == ("stale", 1)


def test_half_a_surrogate_pair_cannot_block_a_decision_or_damage_the_ledger(desk, inbox, signer):
    half = "\udce9"
    path = hold(desk, f"send {half}", owner=half, destination=half)
    approve(desk, signer, path, note=half, conditions=half)
    gate.record_outcome(desk, claim(desk, path), command=half)
    approve(desk, signer, other := write(inbox / "held.txt"))
    assert gate.wait(desk, gate.pin(desk, other), 1, Attempt(destination=half))
    reject(desk, signer, write_card(inbox, task=f"Drop {half}", open_items=[half]), half)
    assert [state(desk, each) for each in (path, other, inbox / "card.json")] == ["used", "used", "rejected"]


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"])
def test_an_extreme_time_cannot_block_a_decision(desk, inbox, signer, time):
    path = write(inbox / "a.json", json.dumps({"receipt_tui": 1, "title": "Old", "handed_off_at": time}))
    reject(desk, signer, path)
    far = replace(open_case(desk, write(inbox / "held.txt")), modified=2.0**50)
    deciding.reject(desk, signer, far, "no")
    assert state(desk, path) == state(desk, far.path) == "rejected"
