"""Live approvals, standing ones included, and then the latest decisions."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from receipt_tui.console.availability import why_not_sign
from receipt_tui.console.commands.decide import revoke_case
from receipt_tui.console.content.code import numbered_text
from receipt_tui.console.content.lines import RISK_TONES, RISK_WORDS, WIDE, Line, Span, cell, clock
from receipt_tui.console.content.paragraphs import Paragraph, section
from receipt_tui.console.content.records import VERDICT_TONES, decision_text, runtime_text, uses_left
from receipt_tui.console.pages.browser import Browser
from receipt_tui.console.pages.text import TextPage
from receipt_tui.errors import ReceiptError
from receipt_tui.review.cases import recall_case
from receipt_tui.review.past_decisions import Past, latest_change, live_approvals, past_decisions
from receipt_tui.text.brevity import counted
from receipt_tui.text.durations import format_duration, utc_now

_LATEST = 500


class HistoryPage(Browser[Past]):
    heading = "History"
    when_empty = "Nothing has been decided yet."

    def __init__(self) -> None:
        super().__init__()
        self._read_at: object = None
        self._live: list[Past] = []

    def read(self) -> Sequence[Past]:
        store = self.console.store
        self._read_at = latest_change(store)
        self._live = live = live_approvals(store)
        ids = {past.signed.decision.id for past in live}
        latest = list(islice(past_decisions(store), _LATEST))
        older = "; `receipt-tui log` has the older ones" if len(latest) == _LATEST else ""
        self.subject = f"{counted(len(live), 'live approval')} · {counted(len(latest), 'decision')}{older}"
        return live + [past for past in latest if past.signed.decision.id not in ids]

    def cursor_in(self, items: Sequence[Past]) -> int:
        current = self.list.current
        return next(
            (at for at, past in enumerate(items) if current and past.signed.seq == current.signed.seq), 0
        )

    def heads(self, width: int) -> Line:
        heads = zip(("WHEN", "VERDICT", "RISK", "BY", "TITLE", "NOW"), _columns(width), strict=True)
        return [Span(" "), *(cell(head, size, "dim") for head, size in heads)]

    def line_of(self, item: Past, width: int) -> Line:
        decision, standing = item.signed.decision, item.signed.scope.standing
        when, verdict, risk, by, title, now = _columns(width)
        state = _state(item)
        return [
            Span(" "),
            cell(clock(decision.decided_at), when, "dim"),
            cell("standing" if standing else decision.verdict, verdict, VERDICT_TONES[decision.verdict]),
            cell(RISK_WORDS[decision.risk], risk, RISK_TONES[decision.risk]),
            cell(decision.identity, by, "dim"),
            cell(standing.describe() if standing else decision.title, title),
            cell(state.text, now, state.tone),
        ]

    def detail_of(self, item: Past) -> Iterable[Paragraph]:
        decision = item.signed.decision
        yield Paragraph("", decision.title, tone="strong")
        yield from decision_text(item.signed, item.history, utc_now())
        yield Paragraph("  file", decision.location, literal=True)
        if decision.verdict == "approved":
            yield from section(
                "Runtime evidence, recorded by the gate", runtime_text(item.history), "found strong"
            )

    def hints(self) -> Iterable[tuple[str, str]]:
        return ("revoke", "revoke"), ("open", "receipt as decided"), *super().hints()

    def why_not(self, action: str) -> str | None:
        current = self.list.current
        if action == "revoke":
            live = current and current.status(utc_now()) in ("live", "void")
            return why_not_sign(self.console) or (None if live else "That is not a live approval")
        if action in ("open", "raw"):
            return None if current else "No decision is selected"
        return super().why_not(action)

    def own_actions(self) -> Mapping[str, Callable[[], object]]:
        return {**super().own_actions(), "revoke": self._revoke, "open": self._open, "raw": self._open}

    async def _revoke(self) -> None:
        if past := self.list.current:
            await revoke_case(
                self.console, await asyncio.to_thread(recall_case, self.console.store, past.signed)
            )

    async def _open(self) -> None:
        if past := self.list.current:
            case = partial(recall_case, self.console.store, past.signed)
            where = past.signed.decision.location
            await self.app.push_screen(TextPage("As decided", where, lambda: numbered_text(case().raw)))

    def tick(self) -> None:
        super().tick()
        self._reload_if_changed()
        self.list.redraw()

    def after_signing(self) -> None:
        self._reload_if_changed()

    def _reload_if_changed(self) -> None:
        now = utc_now()
        with suppress(ReceiptError):  # The main screen's banner tells of a damaged ledger.
            lapsed = any(past.status(now) != "live" for past in self._live)
            if lapsed or self._read_at != latest_change(self.console.store):
                self._live = []
                self.load()


def _columns(width: int) -> tuple[int, ...]:
    fixed = (17, 10, 5, 26, 36) if width >= WIDE else (11, 10, 0, 9, 23)
    return *fixed[:4], width - 1 - sum(fixed), fixed[4]


def _state(past: Past) -> Span:
    decision, now = past.signed.decision, utc_now()
    if not past.signed.verified:
        return Span("signature not verified", "bad strong")
    if (status := past.status(now)) == "live" and decision.expires_at:
        left = format_duration((decision.expires_at - now).total_seconds())
        return Span(f"live {left}, {uses_left(past.signed, past.history)}", "good strong")
    unknown = any(
        decision.id in use.decision_ids and not past.history.outcome_of(use) for use in past.history.uses
    )
    return (
        Span(f"{status}, outcome unknown", "warn") if unknown else Span(status or decision.note or "", "dim")
    )
