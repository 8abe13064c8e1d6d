import json
import os
import time

import pytest

import receipt_tui
from receipt_tui.assessment.assess import assess
from receipt_tui.queue import queue
from receipt_tui.queue.queue import Queue
from receipt_tui.review import cases, deciding, operators, sources
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from tests.support.people import enrol
from tests.support.receipts import card, write_card


def states(store):
    return {row.name: row.state for row in Queue(store).refresh().rows}


def aged(path):
    """A file that was written this very moment is read again at the next scan."""
    os.utime(path, (time.time() - 60.5,) * 2)
    return path


@pytest.fixture
def files_read(monkeypatch):
    read, real = [], sources.read_file
    monkeypatch.setattr(sources, "read_file", lambda path, inbox: read.append(path.name) or real(path, inbox))
    return read


def test_a_warm_start_reads_only_what_changed(store, inbox, files_read):
    for name in "abc":
        aged(write_card(inbox, f"{name}.json", task=f"Drop table {name}"))
    assert set(states(store).values()) == {"held"}

    files_read.clear()
    (inbox / "a.json").unlink()
    before = (inbox / "b.json").stat()
    write_card(inbox, "b.json", task="Drop table x")
    os.utime(inbox / "b.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    titles = [row.title for row in Queue(store).refresh().rows]
    assert (sorted(titles), files_read) == (["Drop table c", "Drop table x"], ["b.json"])


def test_a_warm_start_keeps_the_order_across_the_index_files(store, inbox, files_read):
    for number in range(100):
        tier = ("human-approval", "auto-then-verify", "auto")[number % 3]
        aged(write_card(inbox, f"{number * 37 % 100}.json", task=f"Tidy page {number}", risk_tier=tier))
    first = Queue(store).refresh().rows
    files_read.clear()
    assert (Queue(store).refresh().rows, files_read) == (first, [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[]",
        lambda text: '{"rows": 3}',
        lambda text: text.replace('"held"', '"done"'),
        lambda text: text.replace('"at":[', '"at":["x",'),
        lambda text: text.replace('"title":["Drop', '"title":["Keep'),
    ],
)
def test_a_damaged_index_is_rebuilt(store, inbox, damage, files_read):
    aged(write_card(inbox))
    expected = Queue(store).refresh().rows
    (shard,) = (store.home / "index").rglob("*.json")
    shard.write_text(damage(shard.read_text()))
    assert Queue(store).refresh().rows == expected
    files_read.clear()
    assert (Queue(store).refresh().rows, files_read) == (expected, [])


def test_a_decision_that_left_the_file_alone_reaches_a_cached_row(store, inbox, signer):
    aged(write_card(inbox, "a.json"))
    aged(write_card(inbox, "twin.json"))
    assert states(store) == {"a.json": "held", "twin.json": "held"}
    deciding.reject(store, signer, open_case(store, inbox / "a.json"), "no")
    assert states(store) == {"a.json": "rejected", "twin.json": "rejected"}


def test_removing_a_signer_brings_their_unused_approval_back_to_the_queue(store, inbox, signer):
    leaver = enrol(store, signer, "leaver@example.com")
    deciding.approve(store, leaver, open_case(store, write_card(inbox)), Terms())
    aged(inbox / "card.json")
    assert states(store) == {"card.json": "approved"}
    operators.remove_signer(store, signer, leaver.identity)
    assert states(store) == {"card.json": "held"}


def test_a_cached_approval_expires(store, inbox, signer, monkeypatch):
    approval = deciding.approve(store, signer, open_case(store, write_card(inbox)), Terms()).decision
    aged(inbox / "card.json")
    assert states(store) == {"card.json": "approved"}
    monkeypatch.setattr(time, "time", lambda: approval.expires_at.timestamp() + 1)
    assert Queue(store).refresh().lapsed == 1
    assert states(store) == {"card.json": "expired"}


def test_new_labels_make_the_files_be_read_again(store, inbox):
    (inbox / "a.md").write_text("# Tidy the docs\n\n## Snags\n- the wiki is down\n")
    aged(inbox / "a.md")
    assert not Queue(store).refresh().rows[0].blocked
    (store.home / "config.toml").write_text('[labels]\nblockers = ["Snags"]\n')
    assert Queue(Store()).refresh().rows[0].blocked


@pytest.mark.parametrize("name", ["rules.py", "new/folder/words.toml"])
def test_a_change_to_any_file_of_the_program_makes_the_files_be_read_again(
    store, inbox, tmp_path, monkeypatch, files_read, name
):
    assert os.path.samefile(queue._PACKAGE, receipt_tui.__path__[0])
    source = tmp_path / "package" / name
    source.parent.mkdir(parents=True)
    source.write_text("one")
    monkeypatch.setattr(queue, "_PACKAGE", str(tmp_path / "package"))
    aged(write_card(inbox))
    states(store)
    write_card(source.parent / "__pycache__")
    states(store)
    assert files_read == ["card.json"]
    source.write_text("other")
    states(store)
    assert files_read == ["card.json"] * 2


def test_read_only_writes_no_home(inbox):
    write_card(inbox)
    store = Store(read_only=True)
    assert states(store) == {"card.json": "held"}
    assert not store.home.exists()


def test_links_pipes_and_binaries_are_rows_that_name_the_cause(store, inbox, tmp_path):
    outside = write_card(tmp_path / "outside")
    (inbox / "link.json").symlink_to(outside)
    (inbox / "folder").symlink_to(outside.parent)
    os.mkfifo(inbox / "pipe.json")
    (inbox / "blob.json").write_bytes(bytes(range(256)))
    (inbox / "run.log").write_text("attached")
    write_card(inbox / ".git")
    snapshot = Queue(store).refresh()
    causes = {row.file: row.reason for row in snapshot.rows if row.state == "unreadable"}
    assert causes.keys() == {"link.json", "folder", "pipe.json", "blob.json"} and len(snapshot.rows) == 4
    assert "symbolic link" in causes["link.json"] and "not a regular file" in causes["pipe.json"]
    assert snapshot.skipped == 2


def test_a_name_that_is_not_unicode_is_indexed(store, inbox):
    name = os.fsdecode(b"caf\xe9.json")
    try:
        aged(write_card(inbox, name))
    except OSError:
        pytest.skip("this file system takes only Unicode names")
    assert states(store) == states(store) == {name: "held"}


def test_each_task_of_a_log_is_a_row(store, inbox):
    lines = [json.dumps(card(task=f"Drop {name}") | {"task_id": name}) for name in ("DB-1", "DB-2")]
    (inbox / "log.jsonl").write_text("\n".join(lines) + "\n")
    assert states(store) == {"log.jsonl#1": "held", "log.jsonl#2": "held"}


def test_workers_give_the_same_rows_as_reading_in_process(store, inbox, monkeypatch, files_read):
    for number in range(300):
        aged(write_card(inbox, f"{number % 3}/{number}.json", task=f"Drop table {number}"))
    expected = Queue(Store(read_only=True)).refresh().rows
    files_read.clear()
    monkeypatch.setattr(queue, "_WORTH_WORKERS", 100)
    monkeypatch.setattr(queue, "_WORTH_SCANNING_ASIDE", 100)
    reports = []
    assert Queue(store).refresh(lambda *report: reports.append(report)).rows == expected
    assert len(files_read) < 100 and reports[-1] == (300, 300)


def test_a_file_that_trips_a_bug_is_one_unreadable_row(store, inbox, monkeypatch):
    def assess_or_trip(receipt, *arguments, **options):
        return {"fine": assess}[receipt.title](receipt, *arguments, **options)

    monkeypatch.setattr(cases, "assess", assess_or_trip)
    write_card(inbox, "fine.json", task="fine")
    write_card(inbox, "odd.json", task="classified")
    fine, odd = Queue(store).refresh().rows
    assert (fine.state, odd.state) == ("held", "unreadable")
    assert "KeyError" in odd.reason and "classified" not in odd.reason


def test_a_row_whose_title_is_its_key_statement_says_why_it_is_high(store, inbox):
    (inbox / "a.md").write_text(
        "# Production database cleanup\n## Tests\n- `pytest`: 3 passed\n- `ruff check`\n"
    )
    (row,) = Queue(store).refresh().rows
    assert (row.risk, row.headline) == ("high", "it deletes or overwrites something")
