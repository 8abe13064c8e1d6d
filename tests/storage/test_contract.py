"""What every backend must do, through the interfaces alone."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from multiprocessing.connection import wait

import pytest

from receipt_tui.storage.entries import Chain, Head, NewEntry, new_id, plain_entry
from receipt_tui.storage.store import Store
from tests.support.postgres import database_url, server  # noqa: F401

CONTENT = b"\xff bytes"
ONE, OTHER = hashlib.sha256(CONTENT).hexdigest(), "2" * 64
AT = "2030-01-01T00:00:00Z"
BODIES = {
    "hold": {"at": AT, "deadline": AT, "live_call": False},
    "release": {"at": AT, "why": "gave up"},
    "use": {"at": AT, "decision_ids": []},
    "decision": {
        "verdict": "approved",
        "identity": "a",
        "decided_at": AT,
        "digest": ONE,
        "title": "t",
        "risk": "low",
    },
}


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request, store, monkeypatch):
    if request.param == "sqlite":
        return store
    monkeypatch.setenv("RECEIPT_TUI_DATABASE", request.getfixturevalue("database_url"))
    from receipt_tui.shift.founding import found_fleet

    found_fleet(Store())
    return Store()


def new(kind="hold", digest=ONE, facts=None, **columns):
    id = new_id()
    body = {"version": 1, "id": id, **BODIES.get(kind, {}), **(facts or {})}
    return NewEntry(id, kind, json.dumps(body), digest, **columns)


def add(backend, entry):
    return backend.ledger.add_if_unchanged(entry, backend.ledger.versions(Chain("digest", entry.digest)))


def is_awake(listener, seconds):
    return bool(wait([listener], seconds))


def test_an_empty_ledger_answers_every_question(backend):
    ledger = backend.ledger
    assert ledger.versions(Chain("digest", ONE)) == {Chain("digest", ONE): 0}
    assert ledger.about(ONE) == ledger.keyed("k") == ledger.at("a.md") == list(ledger.newest("hold")) == []
    assert ledger.last_keyed("k", "hold") is ledger.content(ONE) is None
    assert backend.feed.head().seq == 0 and backend.owed.owing() == []


def test_entries_are_found_by_digest_key_id_and_kind(backend):
    ledger = backend.ledger
    first, second = ledger.note(new(key="k")), ledger.note(new(digest=OTHER, key="k"))
    release = ledger.note(new("release"))
    assert ledger.about(ONE) == [first, release]
    assert ledger.keyed("k") == [first, second]
    assert (ledger.last_keyed("k", "hold"), ledger.last_keyed("k", "use")) == (second, None)
    assert ledger.with_ids([release.id, first.id, "unknown"]) == [first, release]
    assert list(ledger.newest("hold")) == [second, first]
    assert all(entry.hash == entry.expected_hash() for entry in backend.upkeep.everything())


@pytest.mark.parametrize("kind", ["decision", "signer", "use"])
def test_what_grants_or_spends_cannot_be_noted(backend, kind):
    with pytest.raises(ValueError, match="only by add_if_unchanged"):
        backend.ledger.note(new(kind))
    assert backend.ledger.about(ONE) == []


@pytest.mark.parametrize("chain", [Chain("digest", ONE), Chain("key", "k")])
def test_a_swap_fails_once_a_chain_that_was_read_has_grown(backend, chain):
    ledger = backend.ledger
    seen = ledger.versions(chain)
    ledger.note(new(key="k"))
    assert ledger.add_if_unchanged(new("use", content=b"kept?"), seen) is None
    assert [entry.kind for entry in ledger.about(ONE)] == ["hold"] and ledger.content(ONE) is None
    assert ledger.add_if_unchanged(new("use"), ledger.versions(chain))


def test_another_chain_does_not_disturb_a_swap(backend):
    seen = backend.ledger.versions(Chain("digest", ONE))
    backend.ledger.note(new(digest=OTHER))
    backend.ledger.note(plain_entry("call", backend.clock.now(), {"run_id": "r"}))
    assert backend.ledger.add_if_unchanged(new("use"), seen)


def test_a_swap_fails_once_its_time_is_up(backend):
    seen, now = backend.ledger.versions(Chain("digest", ONE)), backend.clock.now()
    assert backend.ledger.add_if_unchanged(new("use"), seen, until=now) is None
    assert backend.ledger.add_if_unchanged(new("use"), seen, until=now + timedelta(hours=1))


def test_one_of_many_racers_wins(backend):
    def race(seen):
        return Store(backend.inbox, backend.home).ledger.add_if_unchanged(new("use"), seen)

    with ThreadPoolExecutor(8) as racers:
        for _ in range(5):
            seen = backend.ledger.versions(Chain("digest", ONE))
            assert sum(entry is not None for entry in racers.map(race, [seen] * 8)) == 1
    assert len(backend.ledger.about(ONE)) == 5


def test_approvals_are_found_until_they_expire(backend):
    now, here = backend.clock.now(), str(backend.inbox / "a.md")
    _, live, standing = (
        add(backend, new("decision", facts={"expires_at": (now + left).isoformat()}, key=key, location=here))
        for left, key in [(-timedelta(hours=1), None), (timedelta(hours=1), None), (timedelta(1), "standing")]
    )
    assert backend.ledger.unexpired(now, None) == [live]
    assert backend.ledger.unexpired(now, "standing") == [standing]
    assert len(backend.ledger.at(here)) == 3


def test_content_and_an_owed_copy_are_stored_with_their_entry(backend):
    path = backend.inbox / "a.md"
    entry = add(backend, new("decision", content=CONTENT, span="copy", location=str(path), copy_to=path))
    assert backend.ledger.content(ONE) == CONTENT
    assert (backend.owed.owing(), backend.owed.owed_copies(path)) == ([path], [entry])
    backend.owed.settle_copy(entry)
    assert backend.owed.owing() == []


def test_the_feed_tells_what_came_after_a_head(backend):
    backend.ledger.note(new())
    head = backend.feed.head()
    backend.ledger.note(new(digest=OTHER, location=str(backend.inbox / "b.md")))
    assert backend.feed.touched_since(head.seq) == [(OTHER, str(backend.inbox / "b.md"))]
    assert backend.feed.reaches(head) and not backend.feed.reaches(Head(head.seq, "another"))


def test_an_entry_wakes_those_who_wait_for_it(backend):
    listeners = [backend.wake_ups.listen(digest, new_id()) for digest in (ONE, None, OTHER)]
    backend.ledger.note(new())
    assert [is_awake(each, wait) for each, wait in zip(listeners, (10, 10, 0), strict=True)] == [
        True,
        True,
        False,
    ]
    listeners[0].clear()
    assert not is_awake(listeners[0], 0)
    for listener in listeners:
        listener.close()


def test_a_listener_is_present_until_it_closes(backend):
    listener = backend.wake_ups.listen(ONE, "a")
    assert backend.wake_ups.is_listening(ONE, "a") and not backend.wake_ups.is_listening(ONE, "b")
    assert backend.wake_ups.listeners()[ONE] == 1
    listener.close()
    assert not backend.wake_ups.is_listening(ONE, "a") and not backend.wake_ups.listeners()


def test_the_clock_has_a_zone_and_does_not_go_back(backend):
    first = backend.clock.now()
    assert first.utcoffset() is not None and first <= backend.clock.now()


def test_a_checkpoint_stays_passed_as_the_ledger_grows(backend):
    backend.ledger.note(new())
    backend.feed.catch_up()
    checkpoint = backend.upkeep.checkpoint()
    backend.ledger.note(new(digest=OTHER))
    assert backend.upkeep.passed(checkpoint)
    assert not backend.upkeep.passed(checkpoint._replace(hash=f"0{checkpoint.hash}"))


def test_a_decision_can_name_its_ledger_its_path_and_what_it_follows(backend):
    location = str(backend.inbox / "team" / "a.md")
    hold = backend.ledger.note(new(location=location))
    name = backend.ledger.identity().name
    backend.ledger.note(new(digest=OTHER))
    assert name and backend.ledger.identity() == (name, 0)
    assert backend.ledger.address_of(location)[1] == "team/a.md"
    assert backend.ledger.last_about(ONE, location) == hold.id
