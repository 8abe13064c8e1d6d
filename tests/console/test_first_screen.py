import subprocess
import sys

import pytest

from receipt_tui.queue.queue import Queue
from tests.support.receipts import write_card

# In a process of its own, since it forks.
PROGRAM = """
from receipt_tui.console import first_screen
from receipt_tui.storage.store import Store
first_screen._HUGE, first_screen._PATIENCE_SECONDS = 150, 60
first = first_screen.prefetch(Store())
print(first and [(len(snapshot.rows), snapshot.loaded) for snapshot, _ in first.screens()])
"""


def first_screen():
    return subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).strip()


def test_a_huge_inbox_shows_a_few_files_first_and_its_index_once_it_has_one(store, inbox):
    for number in range(200):
        write_card(inbox, f"{number}.json", task=f"Drop table {number}")
    assert first_screen() == "[(20, False)]"
    Queue(store).refresh()
    assert first_screen() == "None"


@pytest.mark.parametrize(
    ("unread", "screens"),
    [(0, []), (20, [(20, True)]), (100, [(5, False), (100, True)]), (101, [(20, False)])],
)
def test_some_dozens_of_new_files_are_glimpsed_and_then_shown_whole(inbox, unread, screens):
    for number in range(unread):
        write_card(inbox, f"{number}.json", task=f"Drop table {number}")
    assert first_screen() == str(screens)
