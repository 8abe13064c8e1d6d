"""Accuracy on public handoff files, which are not part of the project."""

import json
from pathlib import Path

import pytest

from receipt_tui.assessment.assess import assess
from receipt_tui.reading.syntax.decode import decode_text
from tests.support.reading import read, results

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of public handoffs is not here")


def readings(receipt):
    return {
        "has_blocker": bool(receipt.blockers),
        "has_failed_check": "fail" in results(receipt),
        "has_check_result": "fail" in results(receipt) or "pass" in results(receipt),
        "has_rollback": bool(receipt.rollback and receipt.rollback.how),
        "has_next_action": bool(receipt.next_actions),
        "has_open_questions": bool(receipt.open_questions),
    }


@pytest.fixture(scope="module")
def scored():
    """Each labelled field: its file, its name, its label and whether the reader agrees."""
    labels = json.loads((CORPUS / "labels.json").read_bytes())
    fields = []
    for name in (name for name in labels if not name.startswith("_")):
        receipt = read(decode_text((CORPUS / name).read_bytes()), name)
        for field, label in labels[name].items():
            if isinstance(label, str):
                fields.append(
                    (name, field, label, label.lower() in f"{receipt.title} {receipt.task_id}".lower())
                )
            elif label is not None:
                fields.append((name, field, label, readings(receipt)[field] == label))
    return fields


def test_at_least_95_percent_of_the_labelled_fields_are_right(scored):
    wrong = [field for *field, agrees in scored if not agrees]
    assert len(wrong) <= len(scored) * 0.05, wrong


def test_no_blocker_or_failed_check_is_missed(scored):
    alarms = [each for each in scored if each[1] in ("has_blocker", "has_failed_check") and each[2]]
    assert alarms
    assert [name for name, _, _, agrees in alarms if not agrees] == []
    for name, *_ in alarms:
        text = decode_text((CORPUS / name).read_bytes())
        assert not assess(read(text, name), text).done, name
