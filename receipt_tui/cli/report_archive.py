"""`report` and `archive`."""

import time

import click

from receipt_tui.cli.listing import row_json, whole_queue
from receipt_tui.cli.options import duration_option, json_option, pass_store
from receipt_tui.cli.output import emit, emit_all, emit_json, progress, say, short_path
from receipt_tui.storage.store import Store


@click.command(epilog="Example: receipt-tui report --since 12h > handover.md")
@duration_option("--since", default="8h", help="How far back the decisions go.")
@json_option
@pass_store
def report_command(store: Store, since: float, as_json: bool) -> None:
    """Print a Markdown handover: what is open or missed, finished unattended, decided or still live."""
    from receipt_tui.shift.handover import handover_of

    snapshot = whole_queue(store)
    handover = handover_of(store, snapshot, since)
    if not as_json:
        return emit_all(handover.markdown())
    finished = {case.digest for case in handover.finished}
    return emit_json(
        {
            "since": handover.since.isoformat(),
            "open": [row_json(f"{store.inbox}/", row) for row in handover.open_rows],
            "missed": [row_json(f"{store.inbox}/", row) for row in handover.missed()],
            "finished": [row_json(f"{store.inbox}/", row) for row in snapshot.rows if row.digest in finished],
            "decided": [decision.model_dump(mode="json") for decision in handover.decided],
            "live": [
                {**approval.model_dump(mode="json"), "uses_left": uses} for approval, uses in handover.live
            ],
            "waited_seconds": handover.waits(),
        }
    )


@click.command(
    epilog="Example: receipt-tui archive --older-than 7d, then receipt-tui list --archived --filter refund"
)
@duration_option("--older-than", default=None, help="Leave newer receipts where they are.")
@click.option("--dry-run", is_flag=True, help="Only list what would move.")
@json_option
@pass_store
def archive_command(store: Store, older_than: float | None, dry_run: bool, as_json: bool) -> None:
    """Move settled receipts to the archive. Live approvals, and traces that are still open, stay."""
    from receipt_tui.shift.archive import archivable, archive

    files = archivable(whole_queue(store).rows, time.time() - older_than if older_than else float("inf"))
    moves: list[dict[str, str | None]] = [
        {"from": str(store.inbox / file), "to": None} for file in files if dry_run
    ]
    try:
        with progress("archiving") as report:
            for source, target in () if dry_run else archive(store, files):
                moves.append({"from": str(source), "to": str(target)})
                report(len(moves), len(files))
    finally:
        if as_json:
            emit_json(moves)
        else:
            emit(*(" -> ".join(short_path(path) for path in move.values() if path) for move in moves))
    say(f"{len(moves)} {'would be ' * dry_run}archived")
