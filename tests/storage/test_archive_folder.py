import pytest

from receipt_tui.storage.inbox.archive_folder import ArchiveFolder
from tests.support.gating import write


@pytest.mark.parametrize("mode", [0o600, 0o660, 0o644])
def test_an_archive_outside_the_home_opens_a_file_to_nobody_new(store, inbox, tmp_path, mode):
    (path := write(inbox / "held.txt")).chmod(mode)
    moved = ArchiveFolder(tmp_path / "archive", inbox, store.home).take_in(path, None)
    assert moved.stat().st_mode & 0o777 == mode
