"""The Markdown handover for the next operator."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median

from receipt_tui.queue.rows import Row
from receipt_tui.text.durations import format_duration
from receipt_tui.text.visible import one_line
from receipt_tui.trust.decisions import Decision, clock

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$!#]")


@dataclass(frozen=True)
class Handover:
    since: datetime
    now: datetime
    open_rows: Sequence[Row]
    decided: Sequence[Decision]
    live: Sequence[tuple[Decision, int | None]]
    """Approvals, with the uses that they have left."""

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
        scope, expires = (
            approval.scope and approval.scope.describe(),
            approval.expires_at and clock(approval.expires_at),
        )
        return [approval.title, approval.identity, scope, expires, "no limit" if uses is None else uses]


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
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in rows]
    table = [f"| {columns} |", "|" + "---|" * (columns.count("|") + 1), *lines]
    return ["", f"## {heading} ({len(lines)})", "", *(table if lines else ["None."])]


def _cell(value: object) -> str:
    """No links, images or HTML; and no mention once the report is pasted into a chat."""
    text = _MARKDOWN.sub(r"\\\g<0>", one_line(str(value or "")))
    return re.sub(r"(?<![^\W_])@", "＠", text)
