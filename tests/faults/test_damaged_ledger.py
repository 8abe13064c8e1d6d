"""A damaged ledger closes the gate, and the restore that its message describes works."""

import os
import random
import re
import shutil
from contextlib import suppress

import pytest

from receipt_tui.errors import LedgerDamaged, ReceiptError
from receipt_tui.gate import gate
from receipt_tui.review import operators
from receipt_tui.shift.audit import audit, back_up
from receipt_tui.storage.store import Store
from tests.faults.sizes import size
from tests.support.gating import approve, denial, edit_ledger, hold, reject, revoke, spend, write
from tests.support.people import enrol
from tests.support.processes import run

DAMAGE = {
    "deleted": lambda store: store.ledger.path.unlink(),
    "emptied": lambda store: write(store.ledger.path, b""),
    "overwritten": lambda store: write(store.ledger.path, b"not a database" * 999),
    "cut in half": lambda store: os.truncate(store.ledger.path, store.ledger.path.stat().st_size // 2),
    "edited": lambda store: edit_ledger(store, "UPDATE entries SET span = NULL WHERE seq = 1"),
}


def move_away(store, *patterns):
    (aside := store.home.parent / "damaged").mkdir()
    for file in [file for pattern in patterns for file in store.home.glob(pattern)]:
        file.rename(aside / file.name)


def restore(store, backup):
    store.ledger.close()
    move_away(store, "ledger.sqlite3*")
    shutil.copy(backup / "ledger.sqlite3", store.home)


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_gate_closes_until_the_backup_is_restored(store, signer, tmp_path, kind):
    approve(store, signer, path := hold(store))
    back_up(store, tmp_path / "backup")
    store.ledger.close()
    DAMAGE[kind](store)
    for attempt in (
        lambda: spend(store, path),
        lambda: denial(store, path),
        lambda: approve(store, signer, path),
    ):
        with pytest.raises(LedgerDamaged, match="To restore it"):
            attempt()
    assert "To restore it" in audit(store).findings[-1]
    restore(store, tmp_path / "backup")
    assert not audit(store).findings
    approve(store, signer, path)
    assert spend(store, path)


def test_the_commands_say_so_and_run_nothing(store, signer, tmp_path):
    approve(store, signer, path := hold(store))
    assert run("audit", "--backup", tmp_path / "backup").returncode == 0
    store.ledger.close()
    DAMAGE["overwritten"](store)
    for code, *command in [(2, "wait", path), (125, "run", "touch", tmp_path / "ran")]:
        result = run(*command)
        assert (result.returncode, "To restore it" in result.stderr) == (code, True)
    assert not (tmp_path / "ran").exists()
    restore(store, tmp_path / "backup")
    assert run("audit").returncode == 0


def test_a_restore_brings_back_no_spent_or_revoked_approval_and_no_removed_signer(store, signer, tmp_path):
    leaver = enrol(store, signer, "leaver@example.com")
    paths = spent, revoked = hold(store), hold(store)
    for path in paths:
        approve(store, signer, path)
    while_approved = revoked.read_bytes()
    back_up(store, tmp_path / "backup")
    assert spend(store, spent)
    revoke(store, signer, revoked)
    operators.remove_signer(store, signer, leaver.identity)
    restore(store, tmp_path / "backup")
    assert any(str(revoked) in finding for finding in audit(store).findings)
    write(revoked, while_approved)
    for path in paths:
        assert "before the ledger was restored" in denial(store, path)
    assert [member.active for member in operators.list_signers(store)] == [True, False]


def test_without_a_backup_one_starts_again(store, inbox, signer, tmp_path):
    approve(store, signer, path := write(inbox / "held.txt"))
    store.ledger.close()
    DAMAGE["overwritten"](store)
    move_away(store, "ledger.sqlite3*", "allowed_signers")
    assert run("init", "--identity", signer.identity, "--key", tmp_path / "oncall.key").returncode == 0
    assert denial(store, path)
    approve(store, signer, path)
    assert spend(store, path)


def test_no_flipped_bit_brings_back_a_rejected_or_spent_approval(store, signer):
    paths = rejected, spent = hold(store), hold(store)
    for path in paths:
        approve(store, signer, path)
    while_approved = rejected.read_bytes()
    reject(store, signer, rejected)
    write(rejected, while_approved)
    spend(store, spent)
    approve(store, signer, hold(store))
    store.ledger.close()
    whole, chance = store.ledger.path.read_bytes(), random.Random(1)
    # Most of so small a file is empty space.
    in_use = [offset for offset, byte in enumerate(whole) if byte]
    # An index that has lost an entry is the damage that no hash shows.
    digests = [
        match.end() - 1
        for path in paths
        for match in re.finditer(gate.pin(store, path).digest.encode(), whole)
    ]
    store.ledger.close()
    for offset in digests + chance.sample(in_use, size(150, 5_000)):
        damaged = bytearray(whole)
        damaged[offset] ^= 1 << chance.randrange(8)
        for file in store.home.glob("ledger.sqlite3-*"):
            file.unlink()
        write(store.ledger.path, bytes(damaged))
        fresh = Store()
        for path in paths:
            with suppress(ReceiptError):
                assert denial(fresh, path), f"a flipped bit at {offset} opened the gate"
        fresh.ledger.close()
