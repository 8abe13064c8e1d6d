"""A full disk or a read-only file: a clear error, a whole receipt, and a copy once it can be made."""

import resource
import subprocess
from contextlib import contextmanager, suppress

import pytest

from receipt_tui.review.cases import open_case
from receipt_tui.shift.audit import audit
from tests.support.gating import SUFFIXES, approve, denial, files_in, held_receipt, reject, state, write
from tests.support.processes import run

PAGE = 4_096


@contextmanager
def small_disk(folder):
    folder.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m,mode=700", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder):
    with suppress(OSError):
        write(folder / "filler", bytes(2**21))
    yield
    (folder / "filler").unlink()


def padded(path, length):
    """With blank lines, which every format allows."""
    return write(path, path.read_bytes().ljust(length, b"\n"))


def check_the_next_start_copies(store, originals):
    assert run("list").returncode == 0
    assert files_in(store.inbox).keys() == originals.keys()
    for name, original in originals.items():
        case = open_case(store, store.inbox / name)
        assert (case.content, len(case.document.copies)) == (original, len(case.history.decisions))
    assert not audit(store).findings


def test_a_full_inbox_leaves_each_receipt_whole(store, inbox, signer):
    with small_disk(inbox):
        # The start of a copy still fits into the last page.
        paths = [padded(held_receipt(inbox, 1, suffix), PAGE - 100) for suffix in SUFFIXES]
        originals = files_in(inbox)
        with filled(inbox):
            for path in paths:
                assert (
                    approve(store, signer, path).ledger_only == f"can't write {path}: no space left on device"
                )
                assert (path.read_bytes(), denial(store, path)) == (originals[path.name], None)
            held = run("hold", "--task", "Refund", "--action", "refund it")
            assert (held.returncode, "no space left" in held.stderr) == (2, True)
        check_the_next_start_copies(store, originals)


@pytest.mark.parametrize("in_use", [False, True], ids=["alone", "beside a console"])
def test_a_full_home_records_nothing_and_closes_the_gate(store, inbox, request, in_use):
    with small_disk(store.home):
        signer = request.getfixturevalue("signer")
        approved, held = held_receipt(inbox, 1, ".json"), held_receipt(inbox, 2, ".txt")
        approve(store, signer, approved)
        if not in_use:
            store.ledger.close()
        before = files_in(inbox)
        with filled(store.home):
            for result in (run("approve", held), run("wait", approved)):
                assert result.returncode == 2
                assert str(store.ledger.path) in result.stderr
                assert "disk is full" in result.stderr
        assert files_in(inbox) == before
        assert (state(store, held), state(store, approved)) == ("held", "approved")
        assert run("wait", approved).returncode == 0
        assert not audit(store).findings


@pytest.mark.parametrize("suffix", [".json", ".txt"])
def test_a_limit_on_file_size_leaves_the_receipt_whole(store, inbox, signer, suffix):
    """The same without the right to mount."""
    path = held_receipt(inbox, 1, suffix)
    originals = files_in(write(path, path.read_text() + (" " * 999 + "\n") * 300).parent)
    # The ledger keeps the content at the first decision, so the second one adds little to it.
    reject(store, signer, path)
    store.ledger.close()
    before = path.read_bytes()
    limit = (len(before) + 100,) * 2
    result = run("approve", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert (result.returncode, f"in the ledger only: can't write {path}" in result.stderr) == (0, True)
    assert files_in(inbox) == {path.name: before}
    check_the_next_start_copies(store, originals)


def test_a_read_only_file_is_left_alone(store, inbox, signer):
    paths = [held_receipt(inbox, 1, suffix) for suffix in SUFFIXES]
    originals = files_in(inbox)
    for path in paths:
        path.chmod(0o444)
        assert approve(store, signer, path).ledger_only.startswith(f"can't write {path}: ")
        assert (path.read_bytes(), denial(store, path)) == (originals[path.name], None)
        path.chmod(0o644)
    check_the_next_start_copies(store, originals)
