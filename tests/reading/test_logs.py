import json

import pytest
import yaml

from receipt_tui.reading.reader import read_receipts
from tests.support.reading import read, texts

ENTRIES = [
    {"task": "OPS-1", "status": "blocked", "blocker": "no quota"},
    {"task": "OPS-2", "status": "started"},
    {"task": "OPS-1", "status": "done"},
]


def labelled(entry):
    return "".join(f"{key.title()}: {value}\n" for key, value in entry.items())


WRITERS = {
    "log.jsonl": lambda entries: "".join(json.dumps(entry) + "\n" for entry in entries),
    "lines.json": lambda entries: "".join(json.dumps(entry) + "\n" for entry in entries),
    "array.json": lambda entries: json.dumps(entries, indent=1),
    "documents.yaml": lambda entries: "# log\n" + yaml.safe_dump_all(entries, explicit_start=True),
    "list.yaml": yaml.safe_dump,
    "log.txt": lambda entries: "\n".join(map(labelled, entries)),
    "log.md": lambda entries: (
        "# Log\n\n" + "\n".join(f"## Entry {n}\n{labelled(entry)}" for n, entry in enumerate(entries, 1))
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_task_is_a_receipt_and_its_earlier_entries_are_history(name):
    text = WRITERS[name](ENTRIES)
    readings = read_receipts(text, name, {})
    first, second = (part.receipt for part in readings.parts)
    assert (first.task_id, first.status, first.blockers, readings.newest) == ("OPS-1", "done", [], 0)
    assert "no quota" in first.history[0].text
    assert (second.task_id, second.history) == ("OPS-2", [])
    assert "started" in text.splitlines()[second.lines["status"] - 1]


@pytest.mark.parametrize("name", WRITERS)
def test_every_character_is_in_the_preamble_or_a_part(name):
    text = WRITERS[name](ENTRIES)
    readings = read_receipts(text, name, {})
    covered = readings.preamble + "".join(part.text for part in readings.parts)
    assert sorted("".join(covered.split())) == sorted("".join(text.split()))


@pytest.mark.parametrize("name", WRITERS)
def test_another_tasks_entry_leaves_earlier_parts_alone(name):
    before = read_receipts(WRITERS[name](ENTRIES), name, {})
    after = read_receipts(WRITERS[name]([*ENTRIES, {"task": "OPS-3", "status": "done"}]), name, {})
    assert (after.preamble, after.parts[:2], after.newest) == (before.preamble, before.parts, 2)


@pytest.mark.parametrize("name", ["log.jsonl", "log.txt", "log.md", "documents.yaml"])
def test_a_second_task_leaves_the_text_of_a_lone_entry_alone(name):
    after = read_receipts(WRITERS[name](ENTRIES[:2]), name, {})
    assert after.preamble + after.parts[0].text == WRITERS[name](ENTRIES[:1])


def test_the_preamble_speaks_for_every_entry_and_the_entry_wins():
    text = "# Log\nOwner: night-bot\nBlocker: the freeze\n"
    text += "## Entry 1\nTask: A-1\n## Entry 2\nTask: A-2\nOwner: day-bot\n"
    receipts = [part.receipt for part in read_receipts(text, "log.md", {}).parts]
    assert [(each.owner, texts(each.blockers)) for each in receipts] == [
        ("night-bot", ["the freeze"]),
        ("day-bot", ["the freeze"]),
    ]


def test_dates_that_run_backwards_put_the_newest_first():
    receipt = read("# Log\n## 2026-04-02\nStatus: done\n## 2026-04-01\nStatus: blocked\n")
    assert (receipt.status, [entry.label for entry in receipt.history]) == ("done", ["2026-04-01"])


def test_a_preamble_may_say_that_the_newest_is_first():
    text = "# Log\nNewest first.\n## 2026-04-02 pm\nStatus: blocked\n## 2026-04-02 am\nStatus: done\n"
    assert read(text).status == "blocked"


def test_sections_after_a_backwards_log_are_not_buried():
    receipt = read("# Log\n## 2026-04-02\nMore.\n## 2026-04-01\nSome.\n## Blockers\n- no quota\n")
    assert texts(receipt.blockers) == ["no quota"]


def test_dated_sections_are_not_entries():
    receipt = read(
        "# Keys\n## Blockers as of 2026-04-01\n- no quota\n## Tests on 2026-04-02\n- unit: passed\n"
    )
    assert (texts(receipt.blockers), receipt.history) == (["no quota"], [])


def test_cards_without_ids_do_not_hide_each_other():
    cards = [{"task": task, "claimed_result": "done"} for task in ("Drop the table", "Fix a typo")]
    parts = read_receipts(json.dumps(cards), "cards.json", {}).parts
    assert [part.receipt.title for part in parts] == ["Drop the table", "Fix a typo"]


def test_a_log_wrapped_in_a_key():
    receipt = read({"entries": [ENTRIES[0], ENTRIES[2]]})
    assert (receipt.status, receipt.blockers, len(receipt.history)) == ("done", [], 1)
