import pytest

from receipt_tui.assessment.brief import brief
from receipt_tui.assessment.rules.codes import SEVERITY
from receipt_tui.assessment.seams import check_seam
from receipt_tui.assessment.trace_table import compare_traces, trace_table
from receipt_tui.receipt.receipt import Receipt

DAY = {"id": "day", "text": "Day", "value": "18 March", "source": "form"}
RULE = {"id": "cap", "text": "Stay within 3200 EUR"}
LUNCH = {"id": "lunch", "text": "Is lunch included?"}
SLOTS = {
    "facts": [DAY],
    "constraints": [RULE],
    "open_questions": [LUNCH],
    "sources": [{"id": "form", "text": "Form 1"}],
}
NO_SLOTS = dict.fromkeys(SLOTS)


def note(trace_id="t", **slots):
    return Receipt.model_validate(
        {"title": "Note", "dialect": "note", "trace_id": trace_id, "note": SLOTS | slots}
    )


def answered(**answer):
    return {"open_questions": [], "answered": [{"text": "lunch", "value": "no"} | answer]}


CASES = [
    ("seam-fact-lost", {"facts": []}, {"facts": [DAY | {"id": None, "text": "  DAY. "}]}),
    (
        "seam-fact-changed",
        {"facts": [DAY | {"value": "19 March", "source": None}]},
        {"facts": [DAY | {"text": "Date", "source": None}]},
    ),
    (
        "seam-fact-changed",
        {"facts": [DAY | {"value": "-18 March", "source": None}]},
        {"facts": [DAY | {"value": "19 March"}]},
    ),
    (
        "seam-fact-unsourced",
        {"facts": [DAY, {"text": "Crew of 2"}]},
        {"facts": [DAY, {"text": "Crew of 2", "source": "form"}]},
    ),
    (
        "seam-constraint-lost",
        {"constraints": [{"text": "Stay within 3300 EUR"}]},
        {"constraints": [{"text": "stay within 3200 eur"}]},
    ),
    (
        "seam-constraint-changed",
        {"constraints": [RULE | {"text": "Spend freely"}]},
        {"constraints": [RULE, {"text": "No stairs"}]},
    ),
    ("seam-question-lost", {"open_questions": []}, {"open_questions": [LUNCH | {"text": "And lunch?"}]}),
    ("seam-answer-unsourced", answered(), answered(source="form")),
    ("seam-source-unlisted", answered(source="a call"), answered(source="Form 1")),
    (
        "seam-slot-missing",
        {"sources": None, "facts": [DAY | {"source": None}]},
        {"sources": [], "facts": [DAY | {"source": None}]},
    ),
    ("seam-other-trace", {"trace_id": "u"}, {"trace_id": None}),
]


@pytest.mark.parametrize(("code", "trips", "nearly"), CASES, ids=[case[0] for case in CASES])
def test_a_seam_rule(code, trips, nearly):
    assert [problem.code for problem in check_seam(note(), note(**trips))] == [code]
    assert check_seam(note(), note(**nearly)) == []


def test_every_seam_code_has_a_case():
    assert {case[0] for case in CASES} | {"seam-no-slots"} == {
        code for code in SEVERITY if code.startswith("seam-")
    }


def test_prose_fails_on_either_side_and_empty_slots_do_not():
    prose, empty = Receipt(title="All fine"), note(**{slot: [] for slot in SLOTS})
    assert [problem.code for problem in check_seam(empty, prose)] == ["seam-no-slots"]
    assert [problem.code for problem in check_seam(prose, empty)] == ["seam-no-slots"]
    assert check_seam(empty, empty) == []


def test_a_lost_item_is_named_in_its_original_words():
    messages = " ".join(problem.message for problem in check_seam(note(), note(**NO_SLOTS)))
    assert all(words in messages for words in ("Day: 18 March", RULE["text"], LUNCH["text"]))


def test_items_with_one_text_may_change_places_but_not_merge():
    one, two = {"text": "Guest", "value": "A"}, {"text": "Guest", "value": "B"}
    assert check_seam(note(facts=[one, two]), note(facts=[two, one])) == []
    assert [problem.message for problem in check_seam(note(facts=[one, two]), note(facts=[two]))] == [
        "a fact vanished: Guest: A"
    ]


def test_the_table_follows_each_item_to_where_it_was_lost():
    moved = [DAY | {"value": "19 March"}]
    second = note(sender="b", facts=moved, **answered(source="form"))
    table = trace_table(
        [note(sender="a"), second, note(sender="c", facts=moved, constraints=[], open_questions=[])]
    )
    assert table.agents == ("a", "b", "c")
    assert [(row.text, [cell.label for cell in row.cells], row.lost_at) for row in table.rows] == [
        ("Day", ["✓ 18 March", "changed: 19 March", "✓ 19 March"], None),
        (RULE["text"], ["✓", "✓", "✗ LOST"], 2),
        (LUNCH["text"], ["✓", "answered: no", "·"], None),
    ]
    assert [len(seam) for seam in table.seams] == [0, 1]
    assert not table.passes


def test_a_chain_is_compared_with_a_good_trace_agent_by_agent():
    good = [note(sender="a"), note(sender="b", release_pin="1"), note(sender="c")]
    assert compare_traces(good, good) == []
    assert compare_traces([good[0], note(sender="b", release_pin="2", constraints=[])], good) == [
        ("b", "lacks the constraint: Stay within 3200 EUR"),
        ("b", "ran release 2, the reference 1"),
        ("c", "its note is missing"),
    ]


@pytest.mark.parametrize(("shadow_agent", "met"), [("a", "a"), ("solo", "b")])
def test_a_shadow_run_meets_its_agent_or_the_last_note(shadow_agent, met):
    shadow = note(sender=shadow_agent, facts=[DAY | {"value": "19 March"}])
    assert compare_traces([note(sender="a"), note(sender="b")], [shadow]) == [
        (met, "has 'Day: 18 March' where the reference has 'Day: 19 March'")
    ]


def test_a_notes_brief_keeps_ids_and_sources():
    lines = brief(note(constraints=[]))
    assert "- [day] Day: 18 March (source: form)" in lines
    assert "- [lunch] Is lunch included?" in lines
    assert lines[lines.index("## Constraints") + 1] == "- none"


def test_any_receipt_has_a_brief():
    fields = {
        "title": "Rotate",
        "commit": "9d27c4e",
        "intended": [{"text": "rotate it"}],
        "blockers": [{"text": "freeze"}],
    }
    lines = brief(Receipt.model_validate(fields))
    assert {"- Commit: 9d27c4e", "- Only with a signed approval: rotate it", "- freeze"} <= set(lines)
