"""Seeded fuzzing. `RECEIPT_TUI_FUZZ=20000` runs that many examples of each property."""

import json
import os
from contextlib import suppress

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from receipt_tui.errors import Unreadable
from receipt_tui.reading.reader import read_receipts
from receipt_tui.reading.syntax.decode import decode_text, plain_data
from tests.support.reading import meaning, read

fuzz = settings(
    max_examples=int(os.environ.get("RECEIPT_TUI_FUZZ", "120")),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

KEYS = """
    task status summary evidence checks result check blockers blocking rollback how who open_items claimed_result
    risk_tier risk approved_by approval by at amount actions tool action_class facts sources trace_id step id runs
    metadata outcome credentialSubject action authorization receipt_version receipt_decisions entries date owner
    commit branch next_steps passed failed skipped intended performed confirmation scope title phase checklist other
"""
VALUES = [
    *(
        "",
        " ",
        "none",
        "done",
        "blocked",
        "pass",
        "1 failed",
        "OPS-1",
        "OPS-2",
        "2026-01-02",
        "01/02/2026",
        "0",
    ),
    *(
        "2026-01-02 25:61 +99:99",
        "9999-12-31 23:59 -12",
        "2026-01-02 10:00 no/where",
        "1,200 EUR",
        "²",
        "a; b",
    ),
    *("`a: b`", "a\nb", "high (why)", "[x]", ", by x", "ブロック", "true", "why?"),
]
MARKS = [
    *(
        "",
        "",
        "",
        "# ",
        "## ",
        "### ",
        "- ",
        "  - ",
        "\t",
        "1. ",
        "- [ ] ",
        "- [x] ",
        "> ",
        "| ",
        "**",
        "<!-- ",
        "<",
    ),
    *(
        "</",
        "```",
        "```json\n{",
        "---\n",
        "===\n",
        "|---|---|\n",
        "## Entry 1\n",
        "## 2026-01-02\n",
        "--> ",
        "\r",
    ),
]
keys = st.sampled_from(KEYS.split())
values = st.sampled_from(VALUES) | st.text(max_size=8)
scalars = values | st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False)
data = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=6),
    max_leaves=25,
)
documents = st.dictionaries(keys, data, max_size=8)
lines = st.tuples(
    st.sampled_from(MARKS),
    keys | st.just(""),
    st.sampled_from([": ", ": ", ":** ", ">", " | ", " and ", "", "："]),
    values,
    st.sampled_from(["\n", "\n", "\n\n", "\r\n", ""]),
).map("".join)
prose = st.lists(lines, max_size=25).map("".join)
names = st.sampled_from(["a.md", "a.json", "a.jsonl", "a.yaml", "-"])


def reads_or_refuses(text, name):
    try:
        readings = read_receipts(text, name, {})
    except Unreadable:
        return
    covered = readings.preamble + "".join(part.text for part in readings.parts)
    assert sorted("".join(covered.split())) == sorted("".join(text.split()))
    assert 0 <= readings.newest < len(readings.parts)
    last_line = text.count("\n") + text.count("\r") + len(text.splitlines()) + 1
    for part in readings.parts:
        assert part.receipt.title.strip()
        assert all(1 <= line <= last_line for line in part.receipt.lines.values())
        json.loads(part.receipt.model_dump_json())


@fuzz
@given(st.binary(max_size=60), names)
def test_any_bytes_read_or_are_refused(raw, name):
    with suppress(Unreadable):
        reads_or_refuses(decode_text(raw), name)


@fuzz
@given(prose, names)
def test_any_text_reads_or_is_refused(text, name):
    reads_or_refuses(text, name)
    reads_or_refuses(text, "a.txt")


@fuzz
@given(st.lists(documents | data, min_size=1, max_size=3), st.integers(0, 400))
def test_any_data_reads_or_is_refused_whole_or_cut_short(entries, cut):
    for name, text in (
        ("a.json", json.dumps(entries[0], indent=1)),
        ("a.json", json.dumps(entries)),
        ("a.jsonl", "\n".join(map(json.dumps, entries))),
        ("a.jsonl", "\n".join(map(json.dumps, [{"receipt_tui_run": 1}, *entries]))),
        ("a.yaml", yaml.safe_dump_all(entries)),
        ("a.yaml", yaml.safe_dump(entries)),
    ):
        reads_or_refuses(text, name)
        reads_or_refuses(text[:cut], name)


@fuzz
@given(documents)
def test_any_native_receipt_reads_or_is_refused(document):
    reads_or_refuses(json.dumps({"receipt_tui": 1, "title": "Restart", **document}), "a.json")


@fuzz
@given(data)
def test_plain_json_is_what_the_json_module_reads(value):
    assert plain_data(json.dumps(value), "json") == value


@fuzz
@given(prose, prose)
def test_a_part_reads_the_same_whatever_another_tasks_entry_holds(own, other):
    def first_part(text):
        readings = read_receipts(
            f"## Entry 1\nTask id: A-1\n{own}\n## Entry 2\nTask id: B-2\n{text}", "a.md", {}
        )
        return readings.preamble + readings.parts[0].text, meaning(readings.parts[0].receipt)

    with suppress(Unreadable):
        (text, said), (text_after, said_after) = first_part(""), first_part(other)
        assert text != text_after or said == said_after


SAVED = """\
# Swap the search index

**Task:** OPS-7
Status: blocked
Handoff time: 2026-05-02 10:30 UTC

## Validation
- `make unit`: 12 passed
- `make e2e`: 1 failed

| Check | Result |
|---|---|
| lint | pass |

Blockers:
    - no maintenance window
    - no second reviewer

Rollback: point the alias back
"""


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\n\n").encode(),
        lambda text: text.replace("\n", "  \n").encode("utf-16"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace(": ", ":\u00a0").encode(),
        lambda text: text.replace("- ", "* ").rstrip().encode(),
        lambda text: f"\n\n{text}".replace("Status", "STATUS").replace("Blockers", "blockers").encode(),
    ],
)
def test_a_file_means_the_same_however_it_was_saved(save):
    saved = read_receipts(decode_text(save(SAVED)), "a.md", {}).parts[0].receipt
    assert meaning(saved) == meaning(read(SAVED))


@fuzz
@given(st.lists(st.tuples(st.sampled_from(["", "## ", "- ", "  - "]), keys), min_size=1, max_size=8))
def test_nothing_that_a_file_says_is_hidden(labels):
    text = "".join(f"{mark}{key}: word{number}x\n" for number, (mark, key) in enumerate(labels))
    shown = "".join(part.receipt.model_dump_json() for part in read_receipts(text, "a.md", {}).parts)
    assert [number for number in range(len(labels)) if f"word{number}x" not in shown] == []
