import json

from hypothesis import given
from hypothesis import strategies as st

from receipt_tui.assessment.assess import assess
from receipt_tui.reading.abridged import abridged
from receipt_tui.reading.reader import read_receipts
from receipt_tui.receipt.terms import ACTION_CLASSES

HEADER = {"receipt_tui_run": 1, "run_id": "r"}
calls = st.fixed_dictionaries(
    {"tool": st.just("Bash"), "text": st.sampled_from(["ls", "make", "rm -rf data"])},
    optional={
        "action_class": st.sampled_from([*ACTION_CLASSES, "read", "exec", "Destructive"]),
        "decision_id": st.just("rt-1"),
        "data_class": st.just("pii"),
        "sink": st.just("example.com"),
    },
)


def log_of(records):
    return "".join(json.dumps(record) + "\n" for record in [HEADER, *records])


def assessed(text):
    return assess(read_receipts(text, "run.jsonl", {}).parts[0].receipt, text)


@given(st.lists(calls, max_size=12))
def test_it_is_assessed_like_the_whole_log(records):
    assert assessed(abridged(log_of(records))) == assessed(log_of(records))


def test_routine_calls_are_left_out():
    assert (
        len(abridged(log_of([{"tool": "Bash", "text": "ls", "action_class": "read"}] * 100)).split("{")) == 4
    )


def test_a_damaged_log_stays_whole():
    for damage in ('{"tool": "Ba', "[1]\n", '{"text": "a"}, {"text": "b"}\n'):
        text = log_of([{"text": "ls"}] * 3) + damage
        assert abridged(text) == text
