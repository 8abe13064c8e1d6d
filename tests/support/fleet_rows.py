"""Rows that a login sends with plain SQL, past the program's own checks."""

import json

from receipt_tui.storage.entries import new_id
from receipt_tui.storage.postgres.server import ADD, values_to_add
from receipt_tui.storage.postgres.wire import Posted

AT = "2030-01-01T00:00:00Z"


def row_values(machine, chain="1" * 64, kind="hold", agent=None, facts=None, **columns):
    """A well-linked row for the end of that chain."""
    agent, id = machine.membership.login if agent is None else agent, columns.pop("id", new_id())
    last = "SELECT n, hash FROM receipt_tui.entries WHERE agent = %s AND chain = %s ORDER BY n DESC LIMIT 1"
    n, previous = next(iter(machine.sql(last, agent, chain)), (0, None))
    body = json.dumps({"id": id, **(facts or {"at": AT, "deadline": AT, "live_call": False})})
    row = Posted(agent, chain, n + 1, id, kind, None, None, body, None, None)._replace(**columns)
    ((era,),) = machine.sql("SELECT receipt_tui.news(NULL, 0, NULL) ->> 'era'")
    return values_to_add(row._replace(hash=row.hash or row.hash_after(previous)), era)


def insert(machine, *arguments, **columns):
    assert machine.sql(ADD, *row_values(machine, *arguments, **columns)) == [(True,)]
