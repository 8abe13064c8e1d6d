import pytest

from receipt_tui.shift import notifying
from tests.support.rows import row


@pytest.fixture
def told(tmp_path, monkeypatch):
    def told(now, state="held", **changes):
        """The occasions that are sent at that time."""
        monkeypatch.setattr(notifying.time, "time", lambda: now)
        sent, rows = [], [row("a", state, at=now, **changes)]
        told.outlook = notifying.announce(tmp_path, "url", rows, 10**6, lambda new: not sent.extend(new))
        return [notice.occasion for notice in sent]

    return told


def test_a_wait_is_announced_repeated_before_its_deadline_and_then_missed(told):
    waits = {"waiting": 1, "deadline": 1_600}
    assert (told(1_000, **waits), told.outlook.next_due) == (["new"], 1_300)
    assert [told(now, **waits) for now in (1_299, 1_300, 1_400)] == [[], ["about to time out"], []]
    assert [told(now, "missed") for now in (1_601, 1_700)] == [["missed"], []]
    assert told(5_000, waiting=1, deadline=50_000) == ["waiting"]
    assert told.outlook.next_due == 50_000 - 15 * 60


def test_a_host_that_tries_again_each_minute_does_not_repeat_them(told):
    sent = []
    for start in range(1_000, 3_000, 60):
        sent += told(start, waiting=1, deadline=start + 50) + told(start + 40, waiting=1, deadline=start + 50)
        sent += told(start + 55, "missed") + told(start + 56, "abandoned", needs_you=False)
    assert sent == ["new", "about to time out", "missed"]
