"""`report`, `archive` and `notify`."""

import sys
import threading
import time
from datetime import timedelta

import click

from receipt_tui.cli.list_show import row_json, whole_queue
from receipt_tui.cli.options import catch_up, duration_option, json_option, pass_store, pass_store_as_it_is
from receipt_tui.cli.output import emit, emit_all, emit_json, progress, say, short_path
from receipt_tui.errors import BadInput
from receipt_tui.queue.query import parse_query
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.storage.store import Store

# Lets a file be finished and a burst be gathered before anyone is woken.
_GATHER_SECONDS = 1
_LOOK_SECONDS = 15


@click.command(epilog="Example: receipt-tui report --since 12h > handover.md")
@duration_option("--since", default="8h", help="How far back the decisions go.")
@json_option
@pass_store
def report_command(store: Store, since: float, as_json: bool) -> None:
    """Print a Markdown handover: what is open or missed, finished unattended, decided or still live."""
    from receipt_tui.review import past_decisions
    from receipt_tui.shift.handover import Handover, finished_turns
    from receipt_tui.text.durations import utc_now

    now = utc_now()
    start = now - timedelta(seconds=since)
    snapshot = whole_queue(store)
    handover = Handover(
        start,
        now,
        snapshot.view(parse_query("")).rows,
        [
            past.signed.decision
            for past in past_decisions.past_decisions(store, start)
            if past.signed.verified
        ],
        [(past.signed.decision, past.uses_left) for past in past_decisions.live_approvals(store)],
        finished_turns(store, snapshot.rows, start),
    )
    if not as_json:
        return emit_all(handover.markdown())
    finished = {case.digest for case in handover.finished}
    return emit_json(
        {
            "since": start.isoformat(),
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


@click.command(epilog="Example: receipt-tui notify ntfys://ntfy.example.com/on-call --filter risk:high")
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option("--filter", "query", default="", metavar="QUERY", help="Only receipts that match.")
@duration_option("--overdue", default="30m", help="When an open receipt is announced once more.")
@click.option("--once", is_flag=True, help="Send what is due and exit: 1 if something could not be sent.")
@pass_store_as_it_is
def notify_command(store: Store, urls: tuple[str, ...], query: str, overdue: float, once: bool) -> None:
    """Send a message to apprise URLs when a receipt needs you. Default: `notify` in config.toml."""
    from receipt_tui.adapters.notifications import Channel
    from receipt_tui.gate.turns.opening import finish_abandoned
    from receipt_tui.queue.following import Follower
    from receipt_tui.shift.notifying import Outlook, announce

    wanted = parse_query(query)
    channels = [
        Channel(url, number, str(store.inbox)) for number, url in enumerate(urls or store.settings.notify, 1)
    ]
    if not channels:
        raise BadInput(f"give an apprise URL, or set `notify` in {store.home / 'config.toml'}")

    store.require_writable()

    def announce_all(snapshot: Snapshot) -> Outlook:
        rows = snapshot.view(wanted).rows
        outlooks = {
            channel: announce(store.home, f"{store.inbox}\0{channel.url}", rows, overdue, channel.send)
            for channel in channels
        }
        failed = [channel for channel, outlook in outlooks.items() if not outlook.sent]
        say(*(f"{channel.name} did not take the message; it will be sent again" for channel in failed))
        return Outlook(not failed, min(outlook.next_due for outlook in outlooks.values()))

    finish_abandoned(store)
    if once:
        catch_up(store)
        sys.exit(0 if announce_all(whole_queue(store)).sent else 1)

    changed, crashes = threading.Event(), list[Exception]()
    follower = Follower(store, lambda _: changed.set(), crashes.append, lambda: finish_abandoned(store))
    follower.start()
    next_due = float("inf")
    try:
        while not crashes:
            if changed.wait(min(_LOOK_SECONDS, max(overdue, _GATHER_SECONDS), next_due - time.time())):
                time.sleep(_GATHER_SECONDS)
            changed.clear()
            snapshot, next_due = follower.snapshot, float("inf")
            if snapshot.error:
                say(snapshot.error)
            if snapshot.loaded and not snapshot.unread:
                next_due = announce_all(snapshot).next_due
        raise crashes[0]
    finally:
        follower.stop()
