"""Carrying decisions to a board. What is due follows from the ledger, and what is done from the board itself."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from receipt_tui.adapters.boards.board import (
    Board,
    BoardError,
    Declined,
    ItemError,
    NeedsMending,
    Outdated,
    Post,
    Report,
)
from receipt_tui.adapters.boards.post_text import decision_post, withdrawal_post
from receipt_tui.adapters.boards.touching import refresh_row
from receipt_tui.errors import ReceiptError
from receipt_tui.review.histories import Histories
from receipt_tui.review.operators import current_operator
from receipt_tui.storage.board_records import BOARDS, ItemRecord, PostRecord, Records, signing_mark
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import Decision
from receipt_tui.trust.history import History, Signed

_DECLINED_RETRY_SECONDS = 60
_UNFINISHED = ("pending", "failed")


class Poster:
    """It lives for one round of syncing, under the board's lock."""

    def __init__(
        self,
        store: Store,
        board: Board,
        folder: Path,
        records: Records,
        report: Report,
        insist: bool,
    ) -> None:
        """With `insist`, a post that the board has declined is tried again at once."""
        self._store, self._board, self._folder = store, board, folder
        self._records, self._report, self._insist = records, report, insist
        self._tried: set[tuple[str, str]] = set()
        self.outage: BoardError | None = None
        """Once there is one, the board is left alone for this round."""

    def settle(self, record: ItemRecord) -> None:
        """Posts what is due for the item, and notes what its row should say."""
        before, histories = asdict(record), Histories(self._store)
        path = self._folder / record.file
        watched = {digest: histories.of(digest, at=path) for digest in record.watched}
        marks = self._signing_marks(watched.values())
        record.signed_here = sorted({*record.signed_here, *marks})
        due = [(digest, *each) for digest in watched for each in self._due(record, digest, watched[digest])]
        # A new verdict replaces the reviewer's old one, which then needs no withdrawing.
        for digest, decision, post in sorted(due, key=lambda each: each[2].act == "withdraw"):
            self._send(record, digest, decision, post)

        now = self._store.clock.now()
        for digest, history in watched.items():
            posts = (record.posts.get(each.decision.id) for each in history.decisions)
            if not history.in_force(now) and not any(post and post.state in _UNFINISHED for post in posts):
                record.watched.remove(digest)
        current = watched.get(record.digest) or histories.of(record.digest, at=path)
        record.status, record.needs_you = _status(record, current, now)
        if asdict(record) != before or marks:
            self._save(record, done_with=marks.values())

    def _signing_marks(self, histories: Iterable[History]) -> dict[str, Path]:
        ids = (each.decision.id for history in histories for each in history.decisions)
        marks = {id: signing_mark(self._store.home, self._folder.name, id) for id in ids}
        return {id: mark for id, mark in marks.items() if mark.exists()}

    def _due(self, record: ItemRecord, digest: str, history: History) -> Iterator[tuple[Decision, Post]]:
        now, is_current = self._store.clock.now(), digest == record.digest
        in_force = history.in_force(now) if is_current else []
        agreed = in_force if history.quorums(in_force) else []
        for signed in history.decisions:
            decision, known = signed.decision, record.posts.get(signed.decision.id)
            is_latest_no = signed is history.decisions[-1] and decision.verdict in ("rejected", "answered")
            if not signed.verified or (known and known.state == "withdrawn"):
                continue
            if signed in agreed or (is_latest_no and is_current):
                if (not known or known.state in _UNFINISHED) and self._is_ours_to_post(record, decision):
                    quorum = tuple(decision_post(each.decision) for each in agreed)
                    yield decision, replace(decision_post(decision), together_with=quorum)
            elif decision.verdict != "approved":
                if known and known.state in _UNFINISHED:
                    record.posts[decision.id] = PostRecord("dropped", "")
            elif known or signed not in in_force:
                why = _why_ended(signed, history, is_current, now)
                if isinstance(why, Decision) and why.verdict == "rejected" and not self._board.own_account:
                    record.posts[decision.id] = PostRecord("withdrawn", "")  # The rejection says it all.
                else:
                    yield decision, withdrawal_post(decision, why)

    def _is_ours_to_post(self, record: ItemRecord, decision: Decision) -> bool:
        if not self._board.own_account:
            return True
        # One person's two machines share no lock, so only the one that signed it posts it.
        if self._store.fleet and decision.id not in record.signed_here:
            return False
        with suppress(ReceiptError):
            operator = current_operator(self._store)
            return bool(operator and operator.enrolled and operator.identity == decision.identity)
        return False

    def _send(self, record: ItemRecord, digest: str, decision: Decision, post: Post) -> None:
        known = record.posts.get(decision.id)
        is_too_soon = known and time.time() < known.retry_at and not self._insist
        if (decision.id, post.act) in self._tried or (is_too_soon and known and known.act == post.act):
            return
        self._tried.add((decision.id, post.act))
        if not known:
            record.posts[decision.id] = PostRecord("pending", f"post pending for {record.name}")
            record.status, record.needs_you = record.posts[decision.id].text, False
            self._save(record)
        result = self._attempt(record, digest, decision, post)
        if result.text:
            self._report(record.name, result.text, result.needs_you)
        elif known and known.state == "posted":
            result.text = known.text
        record.posts[decision.id] = result

    def _attempt(self, record: ItemRecord, digest: str, decision: Decision, post: Post) -> PostRecord:
        what = "withdrawal" if post.act == "withdraw" else "post"
        outcome = partial(PostRecord, act=post.act)
        file = f"{BOARDS}/{self._folder.name}/{record.file}"
        if post.act not in ("withdraw", "reject") and not decision.location.endswith(file):
            return outcome("dropped", "not posted: it was decided on a copy of this file", True)
        try:
            if self.outage:
                raise self.outage
            posted = self._board.post(record.key, record.versions.get(digest, ""), post)
        except Outdated as error:
            if post.act == "withdraw":
                return outcome("dropped", f"not withdrawn: {error}" if post.by_a_person else "")
            return outcome("dropped", f"not posted: {error}", post.act == "reject")
        except Declined as error:
            return outcome("failed", f"{what} failed: {error}", True, time.time() + _DECLINED_RETRY_SECONDS)
        except BoardError as error:
            self.outage = self.outage if isinstance(error, ItemError) else error
            if isinstance(error, NeedsMending):
                return outcome("failed", f"{what} failed: {error}", True)
            return outcome("pending", f"{what} pending: {error}", True)
        return outcome("withdrawn" if post.act == "withdraw" else "posted", *posted)

    def _save(self, record: ItemRecord, done_with: Iterable[Path] = ()) -> None:
        self._records.save(record)
        for mark in done_with:
            mark.unlink(missing_ok=True)
        refresh_row(self._folder / record.file)


def _why_ended(approval: Signed, history: History, is_current: bool, now: datetime) -> Decision | str:
    later = history.decisions[history.decisions.index(approval) :]
    if no := next((each.decision for each in later if each.decision.verdict != "approved"), None):
        return no
    if not is_current:
        return "what it approved has changed"
    if now >= (approval.decision.expires_at or now):
        return "it has expired"
    return history.objection(approval) or "too few approvals are left"


def _status(record: ItemRecord, history: History, now: datetime) -> tuple[str, bool]:
    last = history.decisions[-1].decision if history.decisions else None
    dismissed = bool(last and last.verdict == "dismissed")
    posts = reversed(record.posts.values())
    if unfinished := next((post for post in posts if post.state in _UNFINISHED), None):
        return unfinished.text, unfinished.needs_you and not (dismissed and unfinished.state == "failed")
    posted = [
        record.posts[each.decision.id] for each in history.decisions if each.decision.id in record.posts
    ]
    if not last or not posted:
        return "", False
    if last.verdict == "approved" and record.marks and record.kind != "finished card":
        if not history.in_force(now):
            return "; ".join(filter(None, ("the approval has lapsed", posted[-1].text))), True
        if posted[-1].state != "posted":
            return f"{posted[-1].text}: approve it again", True
    return posted[-1].text, posted[-1].needs_you and not dismissed
