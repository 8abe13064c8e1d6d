"""Queue rows for tests of ordering and filtering."""

from receipt_tui.queue.row_table import RowTable
from receipt_tui.queue.rows import Row


def row(file, state="review", needs_you=True, **changes):
    blank = dict.fromkeys(["title", "task_id", "owner", "status", "blockers", "headline"], "")
    fields = {"part": 0, "stamp": 1, "digest": file, "risk": "medium", "blocked": False, "at": 100.0}
    fields |= {"own_need": needs_you and state != "done", "work": int(bool(changes.get("task_id")))}
    fields |= {"written": changes.get("at", fields["at"])}
    return Row(file=file, state=state, own_state=state, **{**blank, **fields, **changes})


def table_of(rows):
    return RowTable([each] for each in rows)
