"""The Markdown handover for the next operator."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

from receipt_tui.errors import BadInput
from receipt_tui.queue.query import parse_query
from receipt_tui.queue.rows import Row
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.review.cases import Case, open_case
from receipt_tui.review.past_decisions import live_approvals, past_decisions
from receipt_tui.storage.inbox.run_logs import TURNS_FOLDER
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import counted
from receipt_tui.text.durations import format_duration, utc_now
from receipt_tui.text.inert import for_markdown
from receipt_tui.trust.decisions import Decision, clock


@dataclass(frozen=True)
class Handover:
    since: datetime
    now: datetime
    open_rows: Sequence[Row]
    decided: Sequence[Decision]
    live: Sequence[tuple[Decision, int | None]]
    """Approvals, with the uses that they have left."""
    finished: Sequence[Case]
    """The turns that needed nobody."""

    def missed(self) -> list[Row]:
        return [row for row in self.open_rows if row.missed]

    def waits(self) -> list[float]:
        """From handoff to the first decision, in seconds."""
        first = {
            each.digest: each for each in sorted(self.decided, key=lambda each: each.decided_at, reverse=True)
        }
        return [
            max(0, (each.decided_at - each.asked_at).total_seconds())
            for each in first.values()
            if each.asked_at
        ]

    def markdown(self) -> Iterator[str]:
        yield f"# Handover, {clock(self.since)} to {clock(self.now)}"
        columns = "Risk | State | Waited | Project | Task | Title | Why | File"
        needed = (row for row in self.open_rows if row.needs_you and not row.missed)
        yield from _section("Open", columns, map(self._open, needed))
        unverified = [row for row in self.open_rows if not row.needs_you]
        for heading, rows in (("Missed", self.missed()), ("Unverified", unverified)):
            yield from _section(heading, columns, map(self._open, rows)) if rows else ()
        if self.finished:
            columns = "Time | Project | Branch | Agent | Task | Changed | Checks"
            yield from _section("Finished unattended", columns, map(_finished, self.finished))
        yield from _section(
            "Still live",
            "Title | Approved by | Scope | Expires | Uses left",
            (self._live(*each) for each in self.live),
        )
        yield from _section(
            "Decided", "Time | Verdict | By | Risk | Title | Note", map(_decided, self.decided)
        )
        yield from ("", "## Waiting times", "")
        waits, oldest = self.waits(), min((row.at for row in self.open_rows), default=None)
        if waits:
            usual, longest = format_duration(median(waits)), format_duration(max(waits))
            yield f"- Handoff to decision: median {usual}, longest {longest}"
        if oldest is not None:
            yield f"- Oldest open receipt: {format_duration(self.now.timestamp() - oldest)}"
        yield f"- Agents waiting now: {sum(row.waiting for row in self.open_rows)}"

    def _open(self, row: Row) -> list[object]:
        now = self.now.timestamp()
        waited = format_duration(now - row.at)
        return [
            row.risk,
            row.state,
            waited,
            row.project,
            row.task_id,
            row.title,
            row.reason_at(now),
            row.name,
        ]

    def _live(self, approval: Decision, uses: int | None) -> list[object]:
        scope = approval.scope and approval.scope.describe()
        expires = approval.expires_at and clock(approval.expires_at)
        return [approval.title, approval.identity, scope, expires, "no limit" if uses is None else uses]


def handover_of(store: Store, snapshot: Snapshot, seconds: float) -> Handover:
    """The queue as it is now, and what was decided or finished in the last `seconds`."""
    now = utc_now()
    since = now - timedelta(seconds=seconds)
    return Handover(
        since,
        now,
        snapshot.view(parse_query("")).rows,
        [past.signed.decision for past in past_decisions(store, since) if past.signed.verified],
        [(past.signed.decision, past.uses_left) for past in live_approvals(store)],
        _finished_turns(store, snapshot.rows, since),
    )


def _finished_turns(store: Store, rows: Iterable[Row], since: datetime) -> list[Case]:
    """Oldest first. Only what the ledger backs counts: any agent can write that it has finished."""
    cases = []
    for row in sorted(rows, key=lambda row: row.at):
        if row.state == "done" and row.at >= since.timestamp() and TURNS_FOLDER in row.file.split("/")[:-1]:
            with suppress(BadInput):
                cases.append(open_case(store, store.inbox / row.file))
    return [case for case in cases if case.history.recorded]


def _finished(case: Case) -> list[object]:
    receipt = case.receipt
    commit = receipt.commit and f"commit {receipt.commit[:8]}, {'pushed' if receipt.pushed else 'not pushed'}"
    passed = "; ".join(f"{check.check} passed" for check in receipt.evidence if check.result == "pass")
    # A turn whose own checks failed, or that had none, is done once a later turn's pass.
    was_settled = receipt.turn and receipt.turn.findings
    return [
        clock(case.at),
        receipt.project,
        receipt.branch,
        receipt.owner,
        receipt.title,
        ", ".join(filter(None, [counted(len(receipt.changed), "file"), commit])),
        "passed in a later turn" if was_settled else passed or "none needed",
    ]


def _decided(decision: Decision) -> list[object]:
    note = "; ".join(filter(None, [decision.note, decision.override and f"override: {decision.override}"]))
    return [
        clock(decision.decided_at),
        decision.verdict,
        decision.identity,
        decision.risk,
        decision.title,
        note,
    ]


def _section(heading: str, columns: str, rows: Iterable[list[object]]) -> list[str]:
    lines = [f"| {' | '.join(for_markdown(str(cell or '')) for cell in row)} |" for row in rows]
    table = [f"| {columns} |", "|" + "---|" * (columns.count("|") + 1), *lines]
    return ["", f"## {heading} ({len(lines)})", "", *(table if lines else ["None."])]
