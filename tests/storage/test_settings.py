"""A setting or a file of the home that can't be used is named with its cause."""

import pytest

from receipt_tui.errors import BadInput, StorageError
from receipt_tui.review import operators
from receipt_tui.storage.store import Store


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('inbox = "~receipts/inbox"', "inbox: there is no home folder for ~receipts"),
        ('roots = ["/srv", "~receipts"]', "roots: there is no home folder"),
        ('roots = [""]', "roots: '' is not a path"),
        (r'archive = "a\u0000b"', "archive: .* is not a path"),
        pytest.param("labels = " + "[" * 5_000, "it is nested too deeply", id="nesting"),
    ],
)
def test_a_bad_line_of_the_settings(store, line, cause):
    store.home.mkdir()
    (store.home / "config.toml").write_text(line)
    with pytest.raises(BadInput, match=f"config.toml: {cause}"):
        Store()


@pytest.mark.parametrize("name", ["RECEIPT_TUI_HOME", "RECEIPT_TUI_INBOX", "RECEIPT_TUI_KEY"])
def test_a_variable_that_lacks_the_slash_after_its_tilde(monkeypatch, name):
    monkeypatch.setenv(name, "~receipts")
    with pytest.raises(BadInput, match="no home folder for ~receipts"):
        operators.current_operator(Store())


def test_a_signers_file_that_cannot_be_read(store, signer):
    store.signers_file.unlink()
    store.signers_file.mkdir()
    with pytest.raises(StorageError, match="allowed_signers: is a directory"):
        operators.list_signers(store)
