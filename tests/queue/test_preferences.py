import json

import pytest

from receipt_tui.errors import BadInput, Refused
from receipt_tui.queue import preferences
from receipt_tui.storage.accounts import account_folder
from receipt_tui.storage.store import Store


@pytest.mark.parametrize(
    "damage", ["", '{"preferences": {"1": {"fil', "[]", '{"preferences": {"1": {"filters": 3}}}']
)
def test_a_damaged_preferences_file_loses_nothing(store, damage):
    preferences.save_filter(store, "mine", "owner:bot")
    preferences.snooze(store, ["digest"], 60)
    (account_folder(store.home) / "preferences.json").write_text(damage)
    assert preferences.saved_filters(store.home) == {"mine": "owner:bot"}

    preferences.save_filter(store, "more", "risk:high")
    assert set(preferences.saved_filters(store.home)) == {"mine", "more"}
    assert set(preferences.snoozes(store.home)) == {"digest"}
    assert [path.read_text() for path in account_folder(store.home).glob("*.damaged-*")] == [damage]


def test_preferences_of_a_newer_version_are_left_alone(store):
    preferences.save_filter(store, "mine", "owner:bot")
    file, newer = (
        account_folder(store.home) / "preferences.json",
        json.dumps({"preferences": {"1": {"version": 2}}}),
    )
    file.write_text(newer)
    with pytest.raises(BadInput, match="newer"):
        preferences.snooze(store, ["digest"], 60)
    assert file.read_text() == newer


def test_read_only_saves_no_preferences(store):
    with pytest.raises(Refused):
        preferences.snooze(Store(read_only=True), ["digest"], 60)
    assert not store.home.exists()
