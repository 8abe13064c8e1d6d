"""A Hermes kanban board. Every change goes through the `hermes` command; its database is only read.

`hermes kanban list` doesn't show that a card was blocked anew, and `show` costs a process for each card.
"""

import fcntl
import json
import os
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from receipt_tui.adapters.boards.board import (
    BoardError,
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
from receipt_tui.adapters.boards.hermes_cards import AUTHOR, Card, card_marks, read_card
from receipt_tui.storage.board_records import Memory
from receipt_tui.storage.board_settings import HermesSettings

_COMMAND_SECONDS = 60
# A worker's context cuts each comment at 2,048 characters.
_LONGEST_COMMENT = 1_900
_UNSTARTED = ("ready", "todo", "scheduled")


class Hermes:
    own_account = False

    def __init__(self, settings: HermesSettings, memory: Memory) -> None:
        self._settings, self._memory = settings, memory
        ours = {name: value for name, value in os.environ.items() if name.startswith(("HERMES_", "HOME"))}
        self._asked_as = mark_of(settings.command, ours)
        """All that decides where Hermes keeps the board."""

    def changes(self) -> dict[str, Listed]:
        with self._reading() as database:
            return {id: Listed(mark) for id, mark in card_marks(database).items()}

    def read(self, key: str) -> Item | None:
        card = self._card(key)
        return card.as_item(self._settings.board) if card else None

    def post(self, key: str, version: str, post: Post) -> Posted:
        with self._writing() as lock:
            card = self._card(key)
            if post.act == "withdraw":
                return self._withdraw(lock, card, version, post)
            if not card or card.version != version:
                raise Outdated("the card has changed" if card else "the card has gone")
            if post.act == "reject":
                return self._keep_blocked(lock, self._comment(lock, card, post))
            if not card.kind and not card.has_comment(_comments(post)[0]):
                raise Outdated(f"the card had moved to {card.status}")
            for each in (*post.together_with, post):
                card = self._comment(lock, card, each)
            return self._unblock(lock, card, version)

    def close(self) -> None:
        pass

    def _comment(self, lock: int, card: Card, post: Post) -> Card:
        for text in _comments(post):
            if not card.has_comment(text):
                card, said = self._change(lock, card, "comment", "--author", AUTHOR, "--", card.id, text)
                if not card.has_comment(text):
                    raise ItemError(f"Hermes did not add the comment: {said}")
        return card

    def _unblock(self, lock: int, card: Card, version: str) -> Posted:
        if card.version != version:
            raise Outdated("the card has changed")
        if card.status == "triage":
            raise Declined(
                "the comment is there, but Hermes unblocks no card in triage: move it to Ready on its dashboard"
            )
        if card.status != "blocked":
            return Posted(f"commented; the card is {card.status}")
        after, said = self._change(lock, card, "unblock", card.id)
        if after.status == "blocked" and after.version == version:
            raise ItemError(f"the comment is there, but Hermes did not unblock the card: {said}")
        if after.was_unblocked_at_another_handoff_than(card):
            self._keep_blocked(lock, after)
            raise Outdated("the card has changed")
        return Posted("commented and unblocked")

    def _withdraw(self, lock: int, card: Card | None, version: str, post: Post) -> Posted:
        """The approval's comment gives its expiry, so only a person's change of mind is news to the worker."""
        was_told = card and any(post.decision_id in text for text in card.our_comments)
        if not card or not was_told or not post.by_a_person or (card.kind and card.version != version):
            return Posted("")
        return self._keep_blocked(lock, self._comment(lock, card, post))

    def _keep_blocked(self, lock: int, card: Card) -> Posted:
        if card.status == "ready":
            # A second block of the same kind would send the card to triage, and a reason would add a run.
            kind = "capability" if card.block_kind == "needs_input" else "needs_input"
            card, said = self._change(lock, card, "block", "--kind", kind, card.id)
            if card.status == "ready":
                raise ItemError(f"the comment is there, but Hermes did not block the card again: {said}")
        if card.kind:
            return Posted(f"commented; the card stays {'in ' * (card.status == 'triage')}{card.status}")
        danger = "will start by itself" if card.status in _UNSTARTED else "is under way"
        return Posted(f"commented, but the card {danger}: stop it in Hermes", needs_you=True)

    def _change(self, lock: int, card: Card, *arguments: str) -> tuple[Card, str]:
        """The card afterwards, and what Hermes said. A failed command exits 0, so only the card tells."""
        done = self._run("--board", self._settings.board, *arguments, lock=lock)
        if not (after := self._card(card.id)):
            raise Outdated("the card has gone")
        return after, _last_words(done)

    def _card(self, id: str) -> Card | None:
        with self._reading() as database:
            return read_card(database, id)

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        path = self._database()
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=10)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda data: data.decode(errors="replace")
                database.execute("BEGIN")
                yield database
        except sqlite3.Error as error:
            self._memory.pop("database", None)
            raise BoardError(f"can't read {path} as a board of Hermes 0.19: {error}") from None

    @contextmanager
    def _writing(self) -> Iterator[int]:
        """`hermes` inherits this lock, so a command that outlives us ends before the next one looks."""
        folder = os.open(self._database().parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield folder
        finally:
            os.close(folder)

    def _database(self) -> Path:
        if (known := self._memory.get("database", {}).get(self._asked_as)) and os.path.exists(known):
            return Path(known)
        done, slug = self._run("boards", "list", "--json"), self._settings.board
        try:
            paths = {board["slug"]: Path(board["db_path"]).absolute() for board in json.loads(done.stdout)}
        except (ValueError, TypeError, KeyError):
            raise BoardError(f"`hermes kanban boards list` failed: {_last_words(done)}") from None
        if slug not in paths:
            raise NeedsMending(f"Hermes has no such board: it has {', '.join(paths)}")
        if not paths[slug].exists():
            raise NeedsMending(f"{paths[slug]} doesn't exist: run `hermes kanban init`, or set HERMES_HOME")
        self._memory["database"] = {self._asked_as: str(paths[slug])}
        return paths[slug]

    def _run(self, *arguments: str, lock: int | None = None) -> subprocess.CompletedProcess[str]:
        command = self._settings.command
        try:
            return subprocess.run(
                [command, "kanban", *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd="/",
                pass_fds=() if lock is None else (lock,),
                timeout=_COMMAND_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise BoardError(f"`hermes` did not end within {_COMMAND_SECONDS} s") from None
        except OSError as error:
            raise NeedsMending(
                f"can't run {command} ({error.strerror}): put it on the PATH, or set `command`"
            ) from None


def _comments(post: Post) -> list[str]:
    """A long one is split, as a worker must not see an approval without its conditions."""
    text = "\n".join(post.lines)
    pieces = [text[start : start + _LONGEST_COMMENT] for start in range(0, len(text), _LONGEST_COMMENT)]
    return [
        (f"(part {number} of {post.decision_id}) {piece}" if number > 1 else piece).strip()
        for number, piece in enumerate(pieces, 1)
    ]


def _last_words(done: subprocess.CompletedProcess[str]) -> str:
    lines = (done.stderr.strip() or done.stdout.strip()).splitlines()
    return lines[-1][:200] if lines else f"it printed nothing and exited {done.returncode}"
