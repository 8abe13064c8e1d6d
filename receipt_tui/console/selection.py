"""What is listed, marked and on show. The screen draws this, and the commands change it."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from receipt_tui.console.arrangement import Grouping, what_became_of
from receipt_tui.console.feed import Feed, Listing, ListingRequest
from receipt_tui.queue.query import parse_query
from receipt_tui.queue.rows import Row

if TYPE_CHECKING:
    from receipt_tui.console.content.shown import Shown
    from receipt_tui.review.cases import Case
    from receipt_tui.workspace.findings import Finding

MOST_MARKS = 1_000


class Selection:
    def __init__(self, feed: Feed) -> None:
        self.listing = Listing()
        self.request = ListingRequest()
        self.filter = ""
        self.marks: dict[tuple[str, int], Row] = {}
        """The listed rows that are marked, each as it was then, so that a later edit is not decided on unseen."""
        self._hidden_marks: dict[tuple[str, int], Row] = {}
        self.shown: Shown | None = None
        self.probed: dict[str, list[Finding]] = {}
        """What the probes found, by the receipt's digest."""
        self._feed = feed

    @property
    def case(self) -> "Case":
        """For an action that is available only with a receipt on show."""
        assert self.shown
        return self.shown.case

    def unverified(self) -> Iterator[Row]:
        """Those that are listed."""
        arranged = self.listing.arranged
        for start, heading in arranged.headings.items():
            if heading.section == "unverified":
                yield from (arranged.rows[index] for index in range(start, start + heading.size))

    def show(self, listing: Listing) -> None:
        """A mark ends when its row is settled or deleted, and doesn't count while a filter hides the row."""
        marked = [*(self._hidden_marks | self.marks).values()]
        self.listing, self.marks, self._hidden_marks = listing, {}, {}
        for was, now in zip(marked, what_became_of(marked, listing.snapshot.rows), strict=True):
            if now and (now.is_open or not was.is_open):
                marks = self._hidden_marks if listing.arranged.index_of(now) is None else self.marks
                marks[now.key] = was if now.key == was.key else now

    def clear_marks(self) -> None:
        self.marks, self._hidden_marks = {}, {}

    def group_by(self, grouping: Grouping) -> None:
        self._ask(self.request._replace(grouping=grouping))

    def set_filter(self, text: str) -> None:
        """Raises `BadInput`, and then leaves the filter as it was."""
        query = parse_query(text)
        self.filter = text.strip()
        self._ask(self.request._replace(query=query))

    def set_snoozes(self, snoozes: dict[str, float]) -> None:
        self._ask(
            self.request._replace(snoozes=snoozes, only_snoozed=self.request.only_snoozed and bool(snoozes))
        )

    def list_snoozed(self, only: bool) -> None:
        self._ask(self.request._replace(only_snoozed=only))

    def end_due_snoozes(self) -> None:
        now = time.time()
        self.set_snoozes({digest: until for digest, until in self.request.snoozes.items() if until > now})

    def _ask(self, request: ListingRequest) -> None:
        if request != self.request:
            self.request = request
            self._feed.ask(request)
