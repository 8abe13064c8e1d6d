"""Pull requests on GitHub and GitHub Enterprise."""

import subprocess
import time
from contextlib import suppress
from typing import Any, ClassVar

from receipt_tui.adapters.boards.board import Act, Declined, NeedsMending, Post
from receipt_tui.adapters.boards.forge_api import Token
from receipt_tui.adapters.boards.forge_replies import CheckRuns, Pull, Review
from receipt_tui.adapters.boards.pull_requests import PullRequests, token_in
from receipt_tui.reading.dialects.pull_request import CiCheck
from receipt_tui.storage.board_settings import is_loopback

# GitHub asks for this pause between requests that change something.
_WRITE_GAP_SECONDS = 1.0
_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_SERVER_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


class GitHub(PullRequests):
    headers: ClassVar = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    page_size: ClassVar = {"per_page": 100}
    oldest_first: ClassVar = {"sort": "created", "direction": "asc"}
    latest_change_first: ClassVar = {"sort": "updated", "direction": "desc"}
    events: ClassVar[dict[Act, str]] = {
        "approve": "APPROVE",
        "approve in part": "COMMENT",
        "answer": "COMMENT",
        "reject": "REQUEST_CHANGES",
    }
    checked_per_round = 4
    _wrote_at = float("-inf")

    def find_token(self) -> Token:
        """As `gh` chooses it, so that a token for github.com never goes to another server."""
        host = self.settings.host
        host = host.removeprefix("api.") if host.endswith(".ghe.com") else host
        names: tuple[str, ...] = (
            _TOKENS if host == "github.com" or host.endswith(".ghe.com") else _SERVER_TOKENS
        )
        if token := token_in(*names, *_TOKENS * is_loopback(self.settings.api)):
            return token
        with suppress(OSError, subprocess.TimeoutExpired):
            command = ["gh", "auth", "token", "--hostname", host]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", timeout=30)
            if done.returncode == 0 and (value := done.stdout.decode(errors="replace").strip()):
                return Token(value, "`gh auth token`")
        raise NeedsMending(f"there is no token: run `gh auth login --hostname {host}`, or set {names[0]}")

    def checks_of(self, commit: str) -> list[CiCheck]:
        pages = self.api.pages(CheckRuns, f"{self.repo}/commits/{commit}/check-runs", **self.page_size)
        try:
            runs = [
                CiCheck(name=run.name, state=run.conclusion or run.status, url=run.html_url)
                for page, _ in pages
                for run in page.check_runs
            ]
        except Declined as error:
            runs = [CiCheck(name="check runs", state="not readable with this token", detail=str(error))]
        return runs + super().checks_of(commit)

    def diff_of(self, pull: Pull) -> str:
        """By commits, so that a push in this moment can't change it."""
        path = f"{self.repo}/compare/{pull.base.sha}...{pull.head.sha}"
        return self.api.text(path, "application/vnd.github.diff")

    def dismiss(self, path: str, message: str) -> None:
        self.send("PUT", f"{path}/dismissals", {"message": message, "event": "DISMISS"})

    def take_back(self, pull: Pull, review: Review, post: Post) -> None:
        """A submitted review can't be deleted, but a later verdict replaces it."""
        self.review(pull, self.events["reject"], post)

    def send(self, method: str, path: str, body: dict[str, Any] | None = None) -> None:
        time.sleep(max(0, self._wrote_at + _WRITE_GAP_SECONDS - time.monotonic()))
        try:
            super().send(method, path, body)
        finally:
            self._wrote_at = time.monotonic()
