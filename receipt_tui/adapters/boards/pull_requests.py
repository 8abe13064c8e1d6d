"""The pull requests of one repository, as a board. github.py and gitea.py add what differs."""

import os
import re
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar, TypedDict

from receipt_tui.adapters.boards.board import (
    Act,
    Declined,
    Item,
    ItemError,
    Listed,
    NeedsMending,
    Outdated,
    Post,
    Posted,
    mark_of,
)
from receipt_tui.adapters.boards.forge_api import ForgeApi, Missing, Token
from receipt_tui.adapters.boards.forge_replies import Named, Pull, Review, Statuses
from receipt_tui.reading.dialects.pull_request import CiCheck, PullRequest, pull_request_text
from receipt_tui.storage.board_records import Memory
from receipt_tui.storage.board_settings import ForgeSettings
from receipt_tui.text.inert import without_references

# A deleted pull request leaves no trace among the latest changes.
_FULL_LIST_SECONDS = 3_600
_RUNNING_HEAD_START_SECONDS = 600
_DONE: dict[Act, str] = {
    "approve": "approving review posted",
    "approve in part": "posted as a comment, since only a part is approved",
    "answer": "answer posted",
    "reject": "changes requested",
}


class _Known(TypedDict):
    version: str
    head: str
    wanted: bool
    checks: str
    check_at: float
    """CI is asked about the lowest first. It is set back for a pull request whose checks still run."""


class PullRequests(ABC):
    own_account = True

    headers: ClassVar[dict[str, str]] = {}
    page_size: ClassVar[dict[str, int]]
    oldest_first: ClassVar[dict[str, str]]
    latest_change_first: ClassVar[dict[str, str]]
    events: ClassVar[dict[Act, str]]
    checked_per_round: ClassVar[int]
    """CI changes nothing in the list of pull requests, so they take turns at being asked about."""

    def __init__(self, settings: ForgeSettings, memory: Memory) -> None:
        self.settings, self._memory = settings, memory
        self.api = ForgeApi(settings.api, self.headers, self._token, memory)
        self.repo = f"/repos/{settings.repo}"

    @abstractmethod
    def find_token(self) -> Token: ...

    @abstractmethod
    def diff_of(self, pull: Pull) -> str: ...

    @abstractmethod
    def dismiss(self, path: str, message: str) -> None:
        """`path` is the review's."""

    @abstractmethod
    def take_back(self, pull: Pull, review: Review, post: Post) -> None:
        """Ends our own approval when this account may not dismiss reviews."""

    def checks_of(self, commit: str) -> list[CiCheck]:
        pages = self.api.pages(Statuses, f"{self.repo}/commits/{commit}/status", **self.page_size)
        return [
            CiCheck(name=each.context, state=each.state, detail=each.description, url=each.target_url)
            for page, _ in pages
            for each in page.statuses or ()
        ]

    def changes(self) -> dict[str, Listed]:
        memory = self._memory
        if memory.get("settings") != repr(self.settings):
            memory.update(settings=repr(self.settings), listed_at=0, since=0)
        try:
            if abs(time.time() - memory["listed_at"]) > _FULL_LIST_SECONDS:
                self._list_all()
            else:
                self._list_latest()
        except Missing:
            raise NeedsMending("the server has no such repository, or the token may not see it") from None
        self._look_at_ci()
        return {key: Listed(_mark(known), known["wanted"]) for key, known in self._known.items()}

    def read(self, key: str) -> Item | None:
        pull = self._pull(key)
        if not pull or pull.state != "open":
            return None
        checks = self._note_checks(self._known[key], pull.head.sha)
        diff, no_diff = None, None
        try:
            diff = self.diff_of(pull)
        except ItemError as error:
            no_diff = str(error)
            if not isinstance(error, Declined):
                self._known[key].update({"checks": "try again", "check_at": 0})
        header = PullRequest(
            repository=self.settings.repo,
            number=pull.number,
            url=pull.html_url,
            author=pull.user.name if pull.user else None,
            opened_at=pull.created_at,
            branch=pull.head.ref,
            into=pull.base.ref,
            commit=pull.head.sha,
            merges_itself=bool(pull.auto_merge) or None,
            no_diff=no_diff,
            checks=checks,
        )
        return Item(
            f"{key}.md",
            "pull request",
            header.name,
            _mark(self._known[key]),
            pull.version,
            partial(pull_request_text, header, pull.title, pull.body or ""),
            url=pull.html_url,
            diff=diff,
            checks=_summary(checks),
        )

    def post(self, key: str, version: str, post: Post) -> Posted:
        self.api.wait_for_stray_write()
        pull = self._pull(key)
        if not pull:
            raise Outdated("the pull request has gone")
        pages = self.api.pages(list[Review], f"{self.repo}/pulls/{key}/reviews", **self.page_size)
        reviews = [review for page, _ in pages for review in page]
        if post.act == "withdraw":
            return self._withdraw(pull, reviews, post)
        ours = [review for review in reviews if self._is_ours(review)]
        if not any(_is_about(review, post) for review in ours):
            if pull.state != "open" or pull.version != version:
                raise Outdated(f"the pull request {'has changed' if pull.state == 'open' else 'is closed'}")
            if any(review.state == "PENDING" for review in ours):
                raise Declined("you have an unfinished review of it: submit or delete that first")
            self.review(pull, self.events[post.act], post)
        return Posted(f"{_DONE[post.act]} as {self._login}")

    def close(self) -> None:
        self.api.close()

    def review(self, pull: Pull, event: str, post: Post) -> None:
        # Nothing in a code block is a mention, a link or an image.
        text = "\n".join(["```text", *map(without_references, post.lines), "```"])
        body = {"commit_id": pull.head.sha, "event": event, "body": text}
        self.send("POST", f"{self.repo}/pulls/{pull.number}/reviews", body)

    def send(self, method: str, path: str, body: dict[str, Any] | None = None) -> None:
        self.api.send(method, path, body)

    def _withdraw(self, pull: Pull, reviews: list[Review], post: Post) -> Posted:
        if pull.state != "open":
            raise Outdated("the pull request is closed")
        for review in _approving_reviews(reviews):
            if not _is_about(review, post):
                continue
            try:
                path = f"{self.repo}/pulls/{pull.number}/reviews/{review.id}"
                self.dismiss(path, without_references(post.lines[0]))
            except Declined:
                if not self._is_ours(review):
                    who = review.user.name if review.user else "its author"
                    raise Declined(f"only {who} or an administrator can withdraw that review") from None
                self.take_back(pull, review, post)
        was_there = any(_is_about(review, post) for review in reviews)
        return Posted("review withdrawn" if was_there else "")

    @property
    def _known(self) -> dict[str, _Known]:
        """The open pull requests, by number."""
        known: dict[str, _Known] = self._memory.setdefault("open", {})
        return known

    def _list_all(self) -> None:
        latest, is_all = next(self._latest())
        if is_all:
            self._take_all(latest)
        else:
            pages = self._pages(state="open", **self.oldest_first)
            self._take_all([pull for page, _ in pages for pull in page])
        since = max((pull.updated_at.timestamp() for pull in latest), default=0)
        self._memory.update(since=since, listed_at=time.time())
        # One that was closed meanwhile may have moved another to a page that we had read already.
        if not is_all and any(
            pull.state != "open" and pull not in latest and pull.updated_at.timestamp() >= since
            for pull in self._list_latest()
        ):
            self._memory["listed_at"] = 0

    def _list_latest(self) -> list[Pull]:
        since, found = self._memory["since"], []
        for page, is_last in self._latest():
            found += page
            if is_last:
                self._take_all(found)
            elif not page or page[-1].updated_at.timestamp() < since:
                self._take(found)
                break
        self._memory["since"] = max([since, *(pull.updated_at.timestamp() for pull in found)])
        return found

    def _latest(self) -> Iterator[tuple[list[Pull], bool]]:
        return self._pages(state="all", **self.latest_change_first)

    def _pages(self, **query: str) -> Iterator[tuple[list[Pull], bool]]:
        return self.api.pages(list[Pull], f"{self.repo}/pulls", **query, **self.page_size)

    def _take_all(self, pulls: list[Pull]) -> None:
        """Pages shift while they are read, so one that is missing is asked for before it counts as gone."""
        self._take(pulls)
        for key in self._known.keys() - {str(pull.number) for pull in pulls}:
            self._pull(key)

    def _take(self, pulls: Iterable[Pull]) -> None:
        for pull in pulls:
            key = str(pull.number)
            if pull.state == "open":
                known = self._known.get(key) or _Known(
                    version="", head="", wanted=False, checks="", check_at=0
                )
                known.update({"version": pull.version, "head": pull.head.sha, "wanted": self._matches(pull)})
                self._known[key] = known
            else:
                self._known.pop(key, None)

    def _pull(self, key: str) -> Pull | None:
        try:
            pull = self.api.get(Pull, f"{self.repo}/pulls/{key}")
        except Missing:
            try:
                next(self._latest())
            except Missing:
                raise NeedsMending("the token may no longer see the repository") from None
            self._known.pop(key, None)
            return None
        self._take([pull])
        return pull

    def _matches(self, pull: Pull) -> bool:
        wanted = self.settings
        reviewers = [self._login.casefold() if name == "@me" else name for name in wanted.reviewers]
        return (
            (wanted.drafts or not pull.draft)
            and _any_of(wanted.authors, [pull.user])
            and _any_of(wanted.labels, pull.labels or ())
            and _any_of(reviewers, [*(pull.requested_reviewers or ()), *(pull.requested_teams or ())])
        )

    def _look_at_ci(self) -> None:
        read = [known for known in self._known.values() if known["checks"] and known["wanted"]]
        for known in sorted(read, key=lambda each: each["check_at"])[: self.checked_per_round]:
            try:
                self._note_checks(known, known["head"])
            except ItemError:
                known.update({"checks": ""})  # So it is read again, which tells of the failure.

    def _note_checks(self, known: _Known, commit: str) -> list[CiCheck]:
        checks = sorted(self.checks_of(commit), key=lambda check: check.name)
        may_change = not checks or any(check.result == "unclear" for check in checks)
        known["checks"] = mark_of([check.model_dump() for check in checks])
        known["check_at"] = time.time() - _RUNNING_HEAD_START_SECONDS * may_change
        return checks

    @cached_property
    def _login(self) -> str:
        return self.api.get(Named, "/user").name

    def _is_ours(self, review: Review) -> bool:
        return review.user is not None and review.user.name == self._login

    def _token(self) -> Token:
        vars(self).pop("_login", None)  # A new token may be another account's.
        named = self.settings.token_env
        token = token_in(named) if named else self.find_token()
        if not token:
            raise NeedsMending(f"there is no token: set {named}")
        if not re.fullmatch(r"[!-~]+", token.value):
            raise NeedsMending(f"the token from {token.source} has spaces or unusual characters in it")
        return token


def token_in(*variables: str) -> Token | None:
    tokens = (Token(os.environ.get(name, "").strip(), name) for name in variables)
    return next((token for token in tokens if token.value), None)


def _mark(known: _Known) -> str:
    return f"{known['version']} {known['checks']}"


def _any_of(wanted: Iterable[str], found: Iterable[Named | None]) -> bool:
    names = set(wanted)
    return not names or any(each.name.casefold() in names for each in found if each)


def _is_about(review: Review, post: Post) -> bool:
    return f"Decision: {post.decision_id}" in (review.body or "").splitlines()


def _approving_reviews(reviews: list[Review]) -> list[Review]:
    """A reviewer's later verdict replaces their earlier one."""
    verdicts = ("APPROVED", "CHANGES_REQUESTED", "REQUEST_CHANGES", "DISMISSED")
    last = {review.user and review.user.name: review for review in reviews if review.state in verdicts}
    return [review for review in last.values() if review.state == "APPROVED" and not review.dismissed]


def _summary(checks: list[CiCheck]) -> str:
    failed = [check.name for check in checks if check.result == "fail"]
    words = {"pass": "passed", "unclear": "unfinished", "skipped": "skipped"}
    counts = Counter(words[check.result] for check in checks if check.result in words)
    parts = [f"{', '.join(failed)} failed"] * bool(failed) + [f"{n} {word}" for word, n in counts.items()]
    return ", ".join(parts)
