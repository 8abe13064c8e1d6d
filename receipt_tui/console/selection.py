"""What is listed, marked and on show. The screen draws this, and the commands change it."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from receipt_tui.console.feed import Feed, Listing, ListingRequest
from receipt_tui.queue.query import parse_query
from receipt_tui.queue.rows import Row

if TYPE_CHECKING:
    from receipt_tui.console.content.shown import Shown
    from receipt_tui.review.cases import Case
    from receipt_tui.workspace.findings import Finding


class Selection:
    def __init__(self, feed: Feed) -> None:
        self.listing = Listing()
        self.request = ListingRequest()
        self.filter = ""
        self.marks: dict[tuple[str, int], Row] = {}
        """Each as it was when it was marked, so that a later edit is not decided on unseen."""
        self.shown: Shown | None = None
        self.probed: dict[str, list[Finding]] = {}
        """What the probes found, by the receipt's digest."""
        self._feed = feed

    @property
    def case(self) -> "Case":
        """For an action that is available only with a receipt on show."""
        assert self.shown
        return self.shown.case

    def set_filter(self, text: str) -> None:
        """Raises `BadInput`, and then leaves the filter as it was."""
        query = parse_query(text)
        self.filter = text.strip()
        self._ask(replace(self.request, query=query))

    def set_snoozes(self, snoozes: dict[str, float]) -> None:
        self._ask(
            replace(self.request, snoozes=snoozes, only_snoozed=self.request.only_snoozed and bool(snoozes))
        )

    def list_snoozed(self, only: bool) -> None:
        self._ask(replace(self.request, only_snoozed=only))

    def end_due_snoozes(self) -> None:
        now = time.time()
        self.set_snoozes({digest: until for digest, until in self.request.snoozes.items() if until > now})

    def _ask(self, request: ListingRequest) -> None:
        if request != self.request:
            self.request = request
            self._feed.ask(request)
