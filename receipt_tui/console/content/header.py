"""The top of the main screen: the counts, the filter, who signs, and any trouble with the home."""

from receipt_tui.console.content.lines import (
    WIDE,
    Line,
    Span,
    fit,
    joined,
    over,
    span,
    spread,
    width_of,
    wrap,
)
from receipt_tui.console.feed import Listing
from receipt_tui.console.selection import Selection
from receipt_tui.queue.snapshot import Snapshot
from receipt_tui.storage.store import Store

_MOST_BANNER_LINES = 3


def header_line(selection: Selection, store: Store, identity: str, width: int) -> Line:
    wide, grouping = width >= WIDE, selection.request.grouping
    name = [span(f" {store.inbox.name[:24]} ", "chosen"), Span(" ")]
    left = [*name, *_counts(selection.listing, len(selection.marks), wide)]
    right = joined(
        [
            Span("snoozed only", "accent strong", "snoozed") if selection.request.only_snoozed else None,
            Span(f"by {grouping}", "accent strong", "group") if grouping != "risk" else None,
            span(f"/ {selection.filter}", "accent strong", "filter") if selection.filter else None,
            Span(" read-only ", "notice") if store.read_only else None,
        ]
    )
    signer = [Span(" · " if right else "", "dim"), span(identity, "dim")]
    if identity and not store.read_only and width_of([*left, *right, *signer]) + 2 <= width:
        right += signer
    return over("bar", spread(left, [Span(" "), *right, Span(" ")], width))


def banner_lines(snapshot: Snapshot, width: int) -> list[Line]:
    error = snapshot.error and f"The queue may be out of date: {snapshot.error}"
    return [
        over(tone, fit([Span(f" {line}")], width))
        for tone, text in (("alarm", error), ("notice", snapshot.notice))
        if text
        for line in wrap(span(text).text, width - 2)[:_MOST_BANNER_LINES]
    ]


def _counts(listing: Listing, marked: int, wide: bool) -> Line:
    """The most pressing first, since a narrow terminal cuts the end."""
    snapshot = listing.snapshot
    counts = [
        (snapshot.needs_you_count("high"), "high", "bad strong"),
        (listing.hidden_high, "high hidden", "alarm"),
        (snapshot.waiting, f"agent{'s' * (snapshot.waiting > 1)} waiting" if wide else "waiting", "notice"),
        (snapshot.missed, "missed", "bad strong"),
        (marked, "marked", "chosen"),
        (snapshot.unread, "to read", "accent"),
        (snapshot.needs_you_count("medium"), "medium" if wide else "med", "warn"),
        (snapshot.needs_you_count("low"), "low", "good"),
        (snapshot.unverified_count(), "unverified", "dim"),
        (len(listing.snoozed), "snoozed", "accent"),
        (snapshot.lapsed, "expired unused" if wide else "expired", "dim"),
        (snapshot.skipped, "skipped", "dim"),
    ]
    shown = [_count(count, what, tone) for count, what, tone in counts if count]
    if snapshot.connecting:
        return joined([Span("connecting…", "accent"), *shown])
    calm = snapshot.loaded and snapshot.unverified_count() and not snapshot.needs_you_count()
    return joined([Span("Nothing needs you", "good strong") if calm else None, *shown])


def _count(count: int, what: str, tone: str) -> Span:
    padding = " " if tone in ("alarm", "notice", "chosen") else ""
    return Span(f"{padding}{count:,} {what}{padding}", tone, "waiting" if what.endswith("waiting") else None)
