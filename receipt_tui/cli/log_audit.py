"""`log`, `standing` and `audit`."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import click

from receipt_tui.cli.options import duration_option, json_option, pass_store
from receipt_tui.cli.output import emit, emit_all, emit_json, progress, say, short_path
from receipt_tui.cli.summaries import decision_json
from receipt_tui.review import past_decisions
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import format_duration, utc_now
from receipt_tui.text.visible import one_line
from receipt_tui.trust.decisions import clock


@click.command(epilog="Example: receipt-tui log --since 8h")
@duration_option("--since", default=None, help="Only this far back.")
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Only the latest N.")
@json_option
@pass_store
def log_command(store: Store, since: float | None, limit: int | None, as_json: bool) -> None:
    """List the decisions, newest first. With --json, each has its signed statement and signature."""
    start = utc_now() - timedelta(seconds=since) if since else None
    _print(islice(past_decisions.past_decisions(store, start), limit), as_json)


@click.command(epilog="Example: receipt-tui standing, then receipt-tui revoke rt-...")
@json_option
@pass_store
def standing_command(store: Store, as_json: bool) -> None:
    """List the live standing approvals."""
    _print(past_decisions.live_approvals(store, standing_only=True), as_json)


@click.command(epilog='Example: receipt-tui audit --head "$(cat last-head)" --export ledger.jsonl')
@click.option(
    "--head",
    metavar="SEQ:HASH",
    help="A chain head from an earlier audit, which the ledger must still reach.",
)
@click.option(
    "--export",
    type=click.File("w"),
    metavar="FILE",
    help="Write the ledger as JSON Lines; - is standard output.",
)
@click.option(
    "--backup",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Copy the ledger and allowed_signers into this new folder. Safe while others work.",
)
@json_option
@pass_store
def audit_command(
    store: Store, head: str | None, export: TextIO | None, backup: Path | None, as_json: bool
) -> None:
    """Verify the ledger's chain, every signature, and the receipts against the ledger.

    Exit 1 on any finding. A receipt that was only edited after its decision is listed as stale, and is no finding.
    """
    from receipt_tui.shift.audit import audit, back_up, exported

    with progress("auditing") as report:
        result = audit(store, head, report)
    if export:
        export.writelines(f"{json.dumps(record, default=repr)}\n" for record in exported(store))
    tell = say if export and export.name == "<stdout>" else emit
    if as_json and tell is emit:
        emit_json({"ok": not result.findings, **vars(result)})
    else:
        tell(*(f"- {finding}" for finding in result.findings))
        tell(*(f"  {note}" for note in result.notes))
        tell(f"{result.entries} entries, {result.signatures} signatures, {result.receipts} receipts checked")
        tell(f"chain head {result.head}", "FAILED" if result.findings else "OK")
    if backup:
        back_up(store, backup)
        say(f"backed up to {backup}")
    sys.exit(1 if result.findings else 0)


def _print(decisions: Iterable[past_decisions.Past], as_json: bool) -> None:
    """Each is printed as soon as it is verified, so the newest don't wait for the rest."""
    if not as_json:
        return _page(line for past in decisions for line in _lines(past))
    print("[", end="")
    for place, past in enumerate(decisions):
        print("," * bool(place), end="")
        emit_json(decision_json(past.signed, past.history))
    return print("]")


def _page(lines: Iterator[str]) -> None:
    """On a terminal, more than a screenful goes through the user's pager, which takes only what is looked at."""
    height = os.get_terminal_size().lines if sys.stdout.isatty() and sys.stdin.isatty() else 0
    first = list(islice(lines, height))
    if height and len(first) == height:
        click.echo_via_pager(f"{one_line(line)}\n" for line in chain(first, lines))
    else:
        emit_all(chain(first, lines))


def _lines(past: past_decisions.Past) -> Iterator[str]:
    decision, status = past.signed.decision, past.status(now := utc_now())
    notes = [decision.describe(), status, not past.signed.verified and "NOT VERIFIED"]
    if status == "live" and decision.expires_at:
        uses = "" if past.uses_left is None else f" and {past.uses_left} of its uses"
        notes.append(f"{format_duration((decision.expires_at - now).total_seconds())}{uses} left")
    yield f"{clock(decision.decided_at)}  {decision.id}  {decision.title}  ({short_path(decision.location)})"
    yield "    " + " · ".join(note for note in notes if note)
