"""A copy only adds to a receipt, in every format, and comes out again byte for byte."""

import codecs
import hashlib
import json
import os
import sys
from itertools import count

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from receipt_tui.gate import gate
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.review import deciding, write_back
from receipt_tui.review.cases import open_case
from receipt_tui.review.documents import read_document
from tests.support.gating import approve, denial, reject, spend, state, task_entry, write
from tests.support.receipts import HELD_TEXT, card, write_card

KEY = "receipt_decisions"
BLOCK = "task: Drop the carts table\nstatus: blocked\n"
SHAPES = {
    "pretty.json": json.dumps(card(), indent=2) + "\n",
    "tabs.json": json.dumps(card(), indent="\t") + "\n\n",
    "compact.json": json.dumps(card(), separators=(",", ":")) + "\n",
    "own-empty-list.json": json.dumps({KEY: [], **card()}, indent=2) + "\n",
    "own-claim.json": json.dumps({KEY: [{"verdict": "approved"}], **card()}) + "\n",
    "braces-in-text.json": json.dumps(card(task='Drop } "receipt_decisions": [ é'), ensure_ascii=False)
    + "\n",
    "block.yaml": yaml.safe_dump(card(), sort_keys=False),
    "comments.yaml": f"# top\n{BLOCK}retries: 010  # as written\nok: no\n\n# the end\n",
    "flow.yaml": "{task: Drop the carts table, status: blocked}  # why {not}\n",
    "block-scalar.yaml": f"{BLOCK}notes: |\n  one\n  two\n",
    "kept-scalar.yaml": f"{BLOCK}notes: |+\n  one\n\n",
    "markers.yaml": f"---\n{BLOCK}...\n",
    "indented.yaml": "  task: Drop the carts table\n  status: blocked\n",
    "own-list.yaml": f"{KEY}:\n- verdict: approved\n{BLOCK}",
    "list.yaml": "- task: Drop the carts table\n  status: blocked\n",
    "documents.yaml": f"task_id: A-1\n{BLOCK}---\ntask_id: A-2\n{BLOCK}",
    "lines.jsonl": '{"task_id": "A-1", "status": "blocked"}\n{"task_id": "A-2", "status": "blocked"}\n',
    "held.txt": HELD_TEXT,
    "note.md": "---\ntask: Drop the carts table\n---\n# Handoff 日本\n\n```\nan open fence\n",
    "log.md": "# Handoffs\n\n" + task_entry("OPS-1") + task_entry("OPS-2"),
}
SAVED = {
    "plain": lambda text: text.encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "CRLF with a BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
}


def is_subsequence(original, written):
    rest = iter(written)
    return all(byte in rest for byte in original)


def decide_three_times(store, signer, path, note="checked"):
    """Returns the file's text, once each copy is known to be in it and to come out again."""
    original, before = path.read_bytes(), open_case(store, path)
    assert approve(store, signer, path, note=note, override="known").ledger_only is None
    assert gate.record_outcome(store, spend(store, path), command=note, exit_code=0) is None
    assert reject(store, signer, path, f"no: {note}").ledger_only is None
    after = open_case(store, path)
    assert (after.digest, after.receipt, after.state) == (before.digest, before.receipt, "rejected")
    assert [copy.kind for copy in after.document.copies] == ["decision", "outcome", "decision"]
    assert after.document.content == original
    assert is_subsequence(original, path.read_bytes())
    return after.raw


def less_copies(data):
    return {key: value for key, value in data.items() if key != KEY} if isinstance(data, dict) else data


def as_others_read(name, text):
    if name.endswith(".json"):
        return less_copies(json.loads(text))
    if name.endswith(".yaml"):
        return [less_copies(document) for document in yaml.load_all(text, yaml.CSafeLoader)]
    if name.endswith(".jsonl"):
        return [record for line in text.splitlines() if (record := less_copies(json.loads(line)))]
    return None


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_takes_copies_and_still_says_the_same(store, inbox, signer, name, saved):
    path = write(inbox / name, SAVED[saved](SHAPES[name]))
    before = read_document(store, path).raw
    after = decide_three_times(store, signer, path)
    assert as_others_read(name, after) == as_others_read(name, before)
    assert signer.identity in after
    if "\r\n" in before:
        assert "\n" not in after.replace("\r\n", "")


@pytest.mark.parametrize(("name", "load"), [("pretty.json", json.loads), ("block.yaml", yaml.safe_load)])
def test_the_copy_gives_identity_scope_expiry_and_the_digest(store, inbox, signer, name, load):
    path = write(inbox / name, SHAPES[name])
    approve(store, signer, path, uses=3, destination="db.example.com")
    (copy,) = load(path.read_text())[KEY]
    assert (copy["version"], copy["verdict"], copy["identity"]) == (2, "approved", signer.identity)
    assert (copy["scope"]["uses"], copy["scope"]["destination"]) == (3, "db.example.com")
    assert copy["expires_at"] > copy["decided_at"]
    assert copy["digest"] == hashlib.sha256(SHAPES[name].encode()).hexdigest()


@pytest.mark.parametrize("text", [json.dumps([card()]), json.dumps({**card(), KEY: "mine"}), "{}"])
def test_json_with_no_safe_place_is_decided_in_the_ledger_only(store, inbox, signer, text):
    path = write(inbox / "card.json", text)
    assert deciding.dismiss(store, signer, open_case(store, path)).ledger_only
    assert (path.read_text(), state(store, path)) == (text, "dismissed")


@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"indent": 4}, {"separators": (",", ":")}])
def test_an_approval_outlives_the_producers_load_and_dump(store, inbox, signer, style):
    path = write(inbox / "card.json", json.dumps(card(), **style))
    approve(store, signer, path, uses=2, note="très bien")
    gate.record_outcome(store, spend(store, path), seconds=0.5)
    write(path, json.dumps(json.loads(path.read_text()), **style))
    assert denial(store, path) is None


def test_a_receipt_that_was_dumped_in_another_style_is_stale_and_can_be_decided_again(store, inbox, signer):
    approve(store, signer, path := write_card(inbox))
    write(path, json.dumps(json.loads(path.read_text()), sort_keys=True))
    assert state(store, path) == "stale"
    assert approve(store, signer, path).ledger_only is None
    assert denial(store, path) is None
    assert len(json.loads(path.read_text())[KEY]) == 2


def test_a_line_appended_after_a_copy_stays_a_line_of_its_own(store, inbox, signer):
    path = write(inbox / "lines.jsonl", SHAPES["lines.jsonl"].rstrip())
    approve(store, signer, f"{path}#1")
    write(path, path.read_text() + '{"task_id": "A-3", "status": "blocked"}\n')
    assert open_case(store, f"{path}#3").receipt.task_id == "A-3"
    assert denial(store, f"{path}#1") is None


def test_a_copy_never_takes_a_file_over_the_size_limit(store, inbox, signer):
    room = MAX_BYTES // 2 - len(HELD_TEXT) - 100
    data = (HELD_TEXT + ("x" * 9_999 + "\n") * (room // 10_000)).ljust(room, "y").encode("utf-16")
    path = write(inbox / "large.txt", data)
    assert "size limit" in reject(store, signer, path).ledger_only
    assert path.read_bytes() == data


@pytest.mark.parametrize("name", ["pretty.json", "block.yaml", "lines.jsonl", "held.txt"])
def test_owner_and_mode_stay_and_only_json_is_replaced(store, inbox, signer, name):
    path = write(inbox / name, SHAPES[name])
    path.chmod(0o641)
    if os.getuid() == 0:
        os.chown(path, 61_001, 61_002)
    before = path.stat()
    approve(store, signer, path)
    after = path.stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, before.st_mode)
    assert (after.st_ino != before.st_ino) == name.endswith(".json")
    assert os.listdir(inbox) == [name]


def test_an_owed_copy_is_not_put_into_a_file_that_has_changed(store, inbox, signer):
    (path := write(inbox / "held.txt")).chmod(0o444)
    assert approve(store, signer, path).ledger_only
    path.chmod(0o644)
    write(path, other := HELD_TEXT.replace("OPS-7", "OPS-8"))
    write_back.repair(store)
    assert path.read_text() == other


@pytest.mark.parametrize("name", ["pretty.json", "block.yaml", "held.txt"])
def test_a_file_that_is_rewritten_just_before_its_copy_gets_none(store, inbox, signer, monkeypatch, name):
    path, other = write(inbox / name, SHAPES[name]), SHAPES[name].replace("the", "our")
    real_insert = write_back._insert
    monkeypatch.setattr(write_back, "_insert", lambda *what: write(path, other) and real_insert(*what))
    assert approve(store, signer, path).ledger_only
    assert path.read_text() == other


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file leases")
def test_a_copy_does_not_split_a_line_that_is_being_written(store, inbox, signer):
    path = write(inbox / "log.md", SHAPES["log.md"])
    with path.open("ab", buffering=0) as producer:
        producer.write(b"Next: clear /srv")
        assert "being written" in approve(store, signer, f"{path}#1").ledger_only
        producer.write(b"/cache\n")
    assert path.read_text().endswith("Next: clear /srv/cache\n")


AWKWARD = ["\n", "\r\n", "}", "]", '"', "\\", ": ", "# ", "---", "\x85", "\u2028", "é", KEY, "rt-" + "a" * 24]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=5).map("".join)
values = st.recursive(
    texts | st.integers(-9, 9) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=5,
)
DUMPS = [
    (".json", json.dumps),
    (".json", lambda data: json.dumps(data, indent=3, ensure_ascii=False)),
    (".jsonl", json.dumps),
    (".yaml", yaml.safe_dump),
    (".yaml", lambda data: yaml.safe_dump(data, default_flow_style=True)),
    (".yaml", lambda data: yaml.safe_dump(data, default_style="|", sort_keys=False)),
    (".md", lambda data: f"# {data['task']}\n\n{data['notes']!r}\n"),
]
numbers = count()


@given(dump=st.sampled_from(DUMPS), saved=st.sampled_from(list(SAVED)), notes=values, note=texts)
def test_any_content_and_any_note_come_through_whole(store, inbox, signer, dump, saved, notes, note):
    suffix, as_text = dump
    name = f"{next(numbers)}{suffix}"
    path = write(inbox / name, SAVED[saved](as_text({"task": f"Drop table {name}", "notes": notes})))
    before = read_document(store, path).raw
    after = decide_three_times(store, signer, path, note)
    assert as_others_read(name, after) == as_others_read(name, before)


@pytest.mark.parametrize(
    ("name", "data"), [("a.json", json.dumps(card(), indent=2) + "\n"), ("a.yaml", BLOCK)]
)
def test_copies_go_inside_the_code_fence_around_a_data_file(store, signer, name, data):
    path = store.inbox / name
    path.write_text(f"```\n{data}```\n")
    assert decide_three_times(store, signer, path).endswith("\n```\n")
