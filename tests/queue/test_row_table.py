from hypothesis import given
from hypothesis import strategies as st

from receipt_tui.queue import row_table
from receipt_tui.queue.snapshot import Snapshot
from tests.support.rows import row, table_of


def no_seam(before, after):
    return ""


def states(rows, seam=no_seam):
    table = table_of(rows)
    table.relate(seam)
    return {each.file: each.state for each in table.ordered}


def test_order_is_risk_then_urgency_then_age():
    expected = [
        row("control failure", risk="high", control_failure=True, at=900),
        row("soon gives up", "held", risk="high", waiting=1, deadline=10, at=800),
        row("waits again", "used", risk="high", waiting=1, deadline=20, at=1),
        row("blocked", risk="high", blocked=True, at=5),
        row("held", "held", risk="high", at=6),
        row("old", risk="high", at=1),
        row("new", risk="high", at=2),
        row("medium", "held", waiting=1, deadline=1),
        row("low", "held", risk="low", at=0),
        row("settled", "approved", risk="high", at=0),
    ]
    assert table_of(reversed(expected)).ordered == expected


def test_what_needs_you_comes_first_and_a_priority_or_near_deadline_goes_before_age():
    expected = [
        row("held", "held", at=900),
        row("P0", urgency=3, at=800),
        row("due in an hour", due=13_600, at=700),
        row("due tonight", due=50_000, at=1),
        row("P1", urgency=2, at=600),
        row("old", at=1),
        row("due next week", due=600_000, at=2),
        row("low priority", urgency=-1, at=0),
        row("low risk", risk="low", at=0),
        row("unverified", needs_you=False, urgency=3, at=0),
        row("low and unverified", needs_you=False, risk="low"),
        row("settled", "approved", risk="high", at=0),
    ]
    table = table_of(reversed(expected))
    table.lapse(10_000)
    assert [each.file for each in table.ordered] == [each.file for each in expected]
    snapshot = Snapshot(table.ordered)
    assert (snapshot.needs_you_count(), snapshot.unverified_count(), snapshot.open_count("low")) == (9, 2, 2)
    table.lapse(590_000)
    assert table.ordered[4].file == "due next week"


def test_a_newer_receipt_supersedes_only_what_is_safe_to_hide():
    older = [
        row("review", task_id="A-1"),
        row("held", "held", task_id="A-1"),
        row("high", task_id="A-1", risk="high"),
        row("stale", "stale", task_id="A-1"),
        row("other task", task_id="A-2"),
    ]
    assert states([*older, row("newest", "done", task_id="A-1", at=200)]) == {
        "review": "superseded",
        "held": "held",
        "high": "review",
        "stale": "stale",
        "other task": "review",
        "newest": "done",
    }


def test_a_failed_seam_stays_in_the_queue_whatever_follows():
    chain = [row(f"step {step}", "done", trace_id="t", step=step, at=100 - step) for step in (1, 2, 3, 4)]
    found = states(chain, lambda before, after: "lost" * ((before.step, after.step) == (1, 2)))
    assert found == {"step 1": "superseded", "step 2": "review", "step 3": "superseded", "step 4": "done"}


def test_many_seams_are_checked_some_at_a_time_and_each_once():
    table, checked = table_of(row(str(step), "done", trace_id="t", step=step) for step in range(1, 122)), []
    for due in (70, 20, 0):
        table.relate(lambda before, after: checked.append(after.step) or "lost")
        assert len(table.seams_due) == due
    assert sorted(checked) == list(range(2, 122))
    assert sum(each.state == "review" for each in table.ordered) == 120


def test_an_approval_lapses_by_the_clock_alone():
    table = table_of([row("a", "approved", expires=50)])
    table.lapse(49)
    assert (table.ordered[0].state, table.lapsed) == ("approved", 0)
    table.lapse(50)
    assert (table.ordered[0].state, table.lapsed) == ("expired", 1)


changes = st.tuples(
    st.sampled_from("abcdef"),
    st.none()
    | st.fixed_dictionaries(
        {
            "state": st.sampled_from(["review", "done", "held", "expired"]),
            "task_id": st.sampled_from(["", "A-1", "A-2"]),
            "trace_id": st.sampled_from(["", "t", "u"]),
            "step": st.none() | st.integers(0, 3),
            "at": st.integers(0, 4),
            "needs_you": st.booleans(),
            "waiting": st.integers(0, 1),
        }
    ),
)


@given(st.lists(changes, max_size=25), st.sampled_from([1, 50]))
def test_following_changes_gives_the_same_as_starting_afresh(monkeypatch, steps, seams_at_once):
    def seam(before, after):
        return "lost" * (before.file < after.file)

    monkeypatch.setattr(row_table, "_SEAMS_AT_ONCE", seams_at_once)
    table, files = table_of([]), {}
    for file, fields in steps:
        files[file] = (row(file, **fields),) if fields else ()
        table.put({file: files[file]})
        table.relate(seam)
    fresh = table_of(each for rows in files.values() for each in rows)
    for _ in range(6):
        table.relate(seam)
        fresh.relate(seam)
    assert (table.ordered, table.by_file, table.awaited, table.lapsed) == (
        fresh.ordered,
        fresh.by_file,
        fresh.awaited,
        fresh.lapsed,
    )
