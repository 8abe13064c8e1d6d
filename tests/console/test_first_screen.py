import subprocess
import sys

from receipt_tui.queue.queue import Queue
from tests.support.receipts import write_card

# In a process of its own, since it forks.
PROGRAM = """
from receipt_tui.console import first_screen
from receipt_tui.storage.store import Store
first_screen._HUGE, first_screen._PATIENCE_SECONDS = 50, 60
first = first_screen.prefetch(Store())
snapshot = first and first.take().snapshot
print(first and (len(snapshot.rows), snapshot.loaded))
"""


def first_screen():
    return subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).strip()


def test_a_huge_inbox_shows_a_few_files_first_and_its_index_once_it_has_one(store, inbox):
    for number in range(200):
        write_card(inbox, f"{number}.json", task=f"Drop table {number}")
    assert first_screen() == "(20, False)"
    Queue(store).refresh()
    assert first_screen() == "None"
