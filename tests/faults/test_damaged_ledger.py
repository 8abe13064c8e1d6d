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
from receipt_tui.storage.store import Desk
from tests.faults.sizes import size
from tests.support.gating import approve, claim, denial, edit_ledger, hold, reject, revoke, write
from tests.support.people import enrol
from tests.support.processes import run

DAMAGE = {
    "deleted": lambda desk: desk.ledger.path.unlink(),
    "emptied": lambda desk: write(desk.ledger.path, b""),
    "overwritten": lambda desk: write(desk.ledger.path, b"not a database" * 999),
    "cut in half": lambda desk: os.truncate(desk.ledger.path, desk.ledger.path.stat().st_size // 2),
    "edited": lambda desk: edit_ledger(desk, "UPDATE entries SET span = NULL WHERE seq = 1"),
}


def move_away(desk, *patterns):
    (aside := desk.home.parent / "damaged").mkdir()
    for file in [file for pattern in patterns for file in desk.home.glob(pattern)]:
        file.rename(aside / file.name)


def restore(desk, backup):
    desk.ledger.close()
    move_away(desk, "ledger.sqlite3*")
    shutil.copy(backup / "ledger.sqlite3", desk.home)


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_gate_closes_until_the_backup_is_restored(desk, signer, tmp_path, kind):
    approve(desk, signer, path := hold(desk))
    back_up(desk, tmp_path / "backup")
    desk.ledger.close()
    DAMAGE[kind](desk)
    for attempt in (
        lambda: claim(desk, path),
        lambda: denial(desk, path),
        lambda: approve(desk, signer, path),
    ):
        with pytest.raises(LedgerDamaged, match="To restore it"):
            attempt()
    assert "To restore it" in audit(desk).findings[-1]
    restore(desk, tmp_path / "backup")
    assert not audit(desk).findings
    approve(desk, signer, path)
    assert claim(desk, path)


def test_the_commands_say_so_and_run_nothing(desk, signer, tmp_path):
    approve(desk, signer, path := hold(desk))
    assert run("audit", "--backup", tmp_path / "backup").returncode == 0
    desk.ledger.close()
    DAMAGE["overwritten"](desk)
    for code, *command in [(2, "wait", path), (125, "run", "touch", tmp_path / "ran")]:
        result = run(*command)
        assert (result.returncode, "To restore it" in result.stderr) == (code, True)
    assert not (tmp_path / "ran").exists()
    restore(desk, tmp_path / "backup")
    assert run("audit").returncode == 0


def test_a_restore_brings_back_no_spent_or_revoked_approval_and_no_removed_signer(desk, signer, tmp_path):
    leaver = enrol(desk, signer, "leaver@example.com")
    paths = spent, revoked = hold(desk), hold(desk)
    for path in paths:
        approve(desk, signer, path)
    while_approved = revoked.read_bytes()
    back_up(desk, tmp_path / "backup")
    assert claim(desk, spent)
    revoke(desk, signer, revoked)
    operators.remove_signer(desk, signer, leaver.identity)
    restore(desk, tmp_path / "backup")
    assert any(str(revoked) in finding for finding in audit(desk).findings)
    write(revoked, while_approved)
    for path in paths:
        assert "before the ledger was restored" in denial(desk, path)
    assert [member.active for member in operators.list_signers(desk)] == [True, False]


def test_without_a_backup_one_starts_again(desk, inbox, signer, tmp_path):
    approve(desk, signer, path := write(inbox / "held.txt"))
    desk.ledger.close()
    DAMAGE["overwritten"](desk)
    move_away(desk, "ledger.sqlite3*", "allowed_signers")
    assert run("init", "--identity", signer.identity, "--key", tmp_path / "oncall.key").returncode == 0
    assert denial(desk, path)
    approve(desk, signer, path)
    assert claim(desk, path)


def test_no_flipped_bit_brings_back_a_rejected_or_spent_approval(desk, signer):
    paths = rejected, spent = hold(desk), hold(desk)
    for path in paths:
        approve(desk, signer, path)
    while_approved = rejected.read_bytes()
    reject(desk, signer, rejected)
    write(rejected, while_approved)
    claim(desk, spent)
    approve(desk, signer, hold(desk))
    desk.ledger.close()
    whole, chance = desk.ledger.path.read_bytes(), random.Random(1)
    # Most of so small a file is empty space.
    in_use = [offset for offset, byte in enumerate(whole) if byte]
    # An index that has lost an entry is the damage that no hash shows.
    digests = [
        match.end() - 1
        for path in paths
        for match in re.finditer(gate.pin(desk, path).digest.encode(), whole)
    ]
    desk.ledger.close()
    for offset in digests + chance.sample(in_use, size(150, 5_000)):
        damaged = bytearray(whole)
        damaged[offset] ^= 1 << chance.randrange(8)
        for file in desk.home.glob("ledger.sqlite3-*"):
            file.unlink()
        write(desk.ledger.path, bytes(damaged))
        fresh = Desk()
        for path in paths:
            with suppress(ReceiptError):
                assert denial(fresh, path), f"a flipped bit at {offset} opened the gate"
        fresh.ledger.close()
