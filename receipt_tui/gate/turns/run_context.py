"""What a run has done so far, for whoever decides on one of its calls."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from receipt_tui.errors import Unreadable
from receipt_tui.gate import runs
from receipt_tui.gate.turns import opening
from receipt_tui.gate.turns.check_runs import check_runs, is_current, latest_runs
from receipt_tui.gate.turns.last_edit import last_edit_time
from receipt_tui.gate.turns.turn_record import calls_in
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.store import Store
from receipt_tui.text.visible import first_line
from receipt_tui.workspace.changes import changes_since

_NOTES_READ = 600
_SHOWN = 5


class RunContext(NamedTuple):
    """Masked lines that are ready to show, the newest last."""

    task: str | None
    checks: list[str]
    calls: list[str]


def run_context(store: Store, call: Call) -> RunContext:
    if not call.run_id:
        return RunContext(None, [], [])
    calls = calls_in(list(islice(runs.notes_of(store.notes, call.run_id), _NOTES_READ))[::-1])
    checks, changes = latest_runs(check_runs(calls))[-_SHOWN:], None
    if checks:
        with suppress(Unreadable):
            changes = changes_since(runs.folder_of(store.home, call.run_id) / opening.START_FOLDER)
    last_edit = last_edit_time(calls, changes)
    return RunContext(
        opening.latest_prompt_or_end(store, call.run_id).get("task"),
        [f"{run.shown}: {run.describe(is_current(run, last_edit))}" for run in checks],
        [f"{first_line(each.text)}: {each.outcome()}" for each in calls[-_SHOWN:]],
    )
