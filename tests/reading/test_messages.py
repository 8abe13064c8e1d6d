import pytest

from receipt_tui.reading.reader import read_message
from tests.support.reading import texts


def test_a_message_is_never_cut_into_log_entries():
    message = "## 2026-03-01\nBlocker: the vault is sealed\n## 2026-03-02\nStatus: done\n"
    assert texts(read_message(message).blockers) == ["the vault is sealed"]


@pytest.mark.parametrize("filler", ["", "x" * 200_000, "a\n" * 60_000], ids=["none", "wide", "long"])
def test_a_message_past_a_limit_is_still_read_at_its_end(filler):
    assert texts(read_message(f"{filler}\nWe are blocked on the vault.").blockers) == [
        "We are blocked on the vault."
    ]


def test_an_empty_message_says_nothing():
    assert read_message(" \n").blockers == []
