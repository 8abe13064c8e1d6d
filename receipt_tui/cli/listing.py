"""`list`."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import click

from receipt_tui.cli.options import json_option, pass_store
from receipt_tui.cli.output import emit_all, emit_json, fit, progress, say, short_path, width_of
from receipt_tui.errors import BadInput
from receipt_tui.queue.inbox_notices import InboxNotices
from receipt_tui.queue.query import parse_query
from receipt_tui.queue.rows import Row
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.review.in_step import bring_in_step
from receipt_tui.storage.settings import users_inbox
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import format_duration

_TITLE_WIDTH = 44
_REASON_WIDTH = 56
_WIDEST_NAME = 20


@click.command(epilog="Example: receipt-tui list --filter 'risk:high -owner:bot' --json")
@click.option(
    "--filter", "query", default="", metavar="QUERY", help="As in the console: status:blocked task:OPS-212."
)
@click.option("--all", "settled_too", is_flag=True, help="Add the settled receipts.")
@click.option("--archived", is_flag=True, help="List the archive instead of the inbox.")
@json_option
@pass_store
def list_command(store: Store, query: str, settled_too: bool, archived: bool, as_json: bool) -> None:
    """List the open queue: what needs you, worst first, and then what is only unverified."""
    parsed = parse_query(query)
    if archived:
        store = store.looking_at(store.archive, store.read_only)
    elif store.settings.boards and not store.read_only:
        _sync_boards(store)
    if store.fleet and not archived:
        bring_in_step(store, thorough=True)
    if not archived and (notice := InboxNotices(store).current()):
        say(notice)
    snapshot = Snapshot() if archived and not store.inbox.exists() else whole_queue(store)
    rows, hidden_high = snapshot.view(parsed, settled_too or archived)
    if as_json:
        emit_json([row_json(f"{store.inbox}/", row) for row in rows])
    elif rows:
        emit_all(_table(f"{short_path(store.inbox)}/", rows))
    else:
        say("No receipt matches." if query or archived else "The queue is empty.")
    if hidden_high:
        say(f"The filter hides {hidden_high} high-risk.")


def _sync_boards(store: Store) -> None:
    """A board that can't be reached is named, and what came from it earlier is still listed."""
    from receipt_tui.adapters.boards.board_sync import sync_in_passing

    with progress("fetching from the boards") as report:
        faults = sync_in_passing(store, report)
    say(*(f"{fault.source}: {fault.text}" for fault in faults))


def whole_queue(store: Store) -> Snapshot:
    """An inbox that can't be seen whole is an error: an empty answer would pass for "nothing to do"."""
    from receipt_tui.queue.queue import Queue

    # The user's own inbox is made when the first receipt is held.
    if not store.inbox.is_dir() and store.inbox != users_inbox().resolve():
        raise BadInput(f"the inbox {store.inbox} doesn't exist: make it, or name another with --inbox")
    with progress("reading") as report:
        snapshot = Queue(store).refresh(report)
    if snapshot.error:
        raise BadInput(snapshot.error)
    return snapshot


def row_json(folder: str, row: Row) -> dict[str, Any]:
    return {
        "path": folder + row.name,
        "title": row.title,
        "task_id": row.task_id or None,
        "risk": row.risk,
        "state": row.state,
        "blocked": row.blocked,
        "reason": row.reason or None,
        "owner": row.owner or None,
        "status": row.status or None,
        "waiting": row.waiting,
        "at": _moment(row.at),
        "digest": row.digest,
        "needs_you": row.needs_you,
        "key_text": row.key_text or None,
        "key_line": row.key_line or None,
        "project": row.project or None,
        "branch": row.branch or None,
        "priority": row.priority or None,
        "due": _moment(row.due) if row.due else None,
        "deadline": _moment(row.deadline) if row.waiting else None,
        "approvals": row.signers_note or None,
        "url": row.url or None,
        "post": row.post or None,
        "sender": row.sender or None,
        "taken_by": row.taken_by or None,
        "note": row.note or None,
    }


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _table(folder: str, rows: Sequence[Row]) -> Iterator[str]:
    now = time.time()
    task_width = _column_width("TASK", {row.task_id for row in rows})
    project_width = _column_width("PROJECT", {row.project for row in rows})
    sender_width = _column_width("FROM", {row.sender for row in rows})
    # The names of those who may still sign are not cut off.
    half_signed = (
        row for row in rows if row.signers_note and (row.waiting or row.signers_note in row.reason)
    )
    why_width = max([_REASON_WIDTH, *(width_of(row.reason_at(now)) for row in half_signed)])
    state_width = _column_width("STATE", {row.state for row in rows})

    def line(
        risk: str, state: str, age: str, sender: str, project: str, task: str, title: str, why: str, file: str
    ) -> str:
        columns = (project, project_width), (task, task_width), (title, _TITLE_WIDTH), (why, why_width)
        cells = [fit(text, width) for text, width in ((sender, sender_width), *columns) if width]
        return f"{risk:<6}  {state:<{state_width}}  {age:>4}  " + "  ".join([*cells, file])

    yield line("RISK", "STATE", "AGE", "FROM", "PROJECT", "TASK", "TITLE", "WHY", "FILE")
    for heading, grouped in groupby(rows, _heading):
        section = list(grouped)
        if heading:
            yield from ("", f"{heading} ({len(section):,})")
        for row in section:
            age, why = format_duration(now - row.at), row.reason_at(now)
            yield line(
                row.risk,
                row.state,
                age,
                row.sender,
                row.project,
                row.task_id,
                row.title,
                why,
                folder + row.name,
            )


def _heading(row: Row) -> str:
    return "" if row.needs_you else "Unverified" if row.is_open else "Settled"


def _column_width(heading: str, cells: set[str]) -> int:
    """0 for a column that no row fills."""
    widest = max(map(width_of, cells))
    return widest and min(_WIDEST_NAME, max(len(heading), widest))
