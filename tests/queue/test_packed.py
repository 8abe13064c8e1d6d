import json
import pickle
import tracemalloc

import pytest

from receipt_tui.queue.rows import Row
from tests.support.rows import row


def test_every_field_keeps_its_own_value_through_a_change_a_pickle_and_json():
    fields = {name: f"the {name}" for name in Row.__annotations__}
    made = Row(**fields)
    columns = json.loads(json.dumps(Row.to_columns([row("before"), made, row("after")])))
    for copy in (made._replace(), pickle.loads(pickle.dumps(made)), Row.from_columns(columns)[1]):
        assert {name: getattr(copy, name) for name in fields} == fields
        assert (copy, hash(copy)) == (made, hash(made))


@pytest.mark.parametrize("change", [{"title": "other"}, {"state": "held"}, {"note": "other"}])
def test_a_change_to_any_group_makes_another_row(change):
    assert row("a")._replace(**change) != row("a")


def test_a_field_that_does_not_exist_is_refused():
    with pytest.raises(TypeError, match="no field colour"):
        row("a", colour="red")


def test_rows_from_another_process_take_little_memory():
    sent = [pickle.dumps(row("a", owner=f"agent {number % 5}")) for number in range(2_000)]
    tracemalloc.start()
    rows = [pickle.loads(each) for each in sent]
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size / len(rows) < 250
