from functools import partial

import pytest

from receipt_tui.review.past_decisions import past_decisions
from tests.support.receipts import write_card, write_native


@pytest.fixture(autouse=True)
def _in_colour(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def high(inbox):
    """Writes a held high-risk receipt. A lower `day` makes it older."""

    def write(title, day=10, name=None, **changes):
        when = f"2024-01-{day:02}T00:00:00Z"
        return write_card(inbox, name or f"{title}.json", task=title, handed_off_at=when, **changes)

    return write


@pytest.fixture
def medium(inbox):
    return partial(write_native, inbox)


@pytest.fixture
def decisions(store):
    """Reads what the ledger holds, oldest first."""
    return lambda: [past.signed.decision for past in past_decisions(store)][::-1]
