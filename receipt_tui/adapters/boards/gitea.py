"""Pull requests on Gitea."""

import time
from typing import ClassVar

from receipt_tui.adapters.boards.board import Act, ItemError, NeedsMending, Post
from receipt_tui.adapters.boards.forge_api import Token
from receipt_tui.adapters.boards.forge_replies import GitRef, Pull, Review
from receipt_tui.adapters.boards.pull_requests import PullRequests, token_in

_CATCH_UP_TRIES, _CATCH_UP_SECONDS = 20, 0.25


class Gitea(PullRequests):
    page_size: ClassVar = {"limit": 50}
    oldest_first: ClassVar = {"sort": "oldest"}
    latest_change_first: ClassVar = {"sort": "recentupdate"}
    events: ClassVar[dict[Act, str]] = {
        "approve": "APPROVED",
        "approve in part": "COMMENT",
        "answer": "COMMENT",
        "reject": "REQUEST_CHANGES",
    }
    checked_per_round = 8

    def find_token(self) -> Token:
        if token := token_in("GITEA_TOKEN"):
            return token
        raise NeedsMending("there is no token: set GITEA_TOKEN")

    def diff_of(self, pull: Pull) -> str:
        """Gitea makes it from a ref of its own, which follows a push a moment later than the head does."""
        for _ in range(_CATCH_UP_TRIES):
            if self._is_at_head(pull):
                diff = self.api.text(f"{self.repo}/pulls/{pull.number}.diff", "text/plain")
                if self._is_at_head(pull):
                    return diff
                break
            time.sleep(_CATCH_UP_SECONDS)
        raise ItemError("the server is still taking in a push")

    def dismiss(self, path: str, message: str) -> None:
        self.send("POST", f"{path}/dismissals", {"message": message})

    def take_back(self, pull: Pull, review: Review, post: Post) -> None:
        self.send("DELETE", f"{self.repo}/pulls/{pull.number}/reviews/{review.id}")

    def _is_at_head(self, pull: Pull) -> bool:
        refs = self.api.get(list[GitRef], f"{self.repo}/git/refs/pull/{pull.number}/head")
        return any(ref.object.sha == pull.head.sha for ref in refs)
