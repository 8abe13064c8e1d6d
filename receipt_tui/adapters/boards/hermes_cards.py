"""Cards as the database of a Hermes board holds them, and as receipts."""

import json
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from receipt_tui.adapters.boards.board import Item, mark_of
from receipt_tui.storage.board_records import ItemKind
from receipt_tui.text.secrets import masked_values

AUTHOR = "receipt-tui"
_TASK = "id, title, body, assignee, status, priority, tenant, workspace_path, branch_name, project_id, result"
_RUN = "id, profile, status, outcome, summary, error, metadata, started_at, ended_at"
# Triage also holds rough ideas, which nobody has handed over.
_HANDED_OVER = "(status IN ('blocked', 'done') OR (status = 'triage' AND block_recurrences > 0))"
_BLOCKS = ("blocked", "block_loop_detected", "gave_up")
_KINDS: dict[str, ItemKind] = {"blocked": "blocked card", "triage": "card in triage", "done": "finished card"}

Values = dict[str, Any]


def card_marks(database: sqlite3.Connection, id: str | None = None) -> dict[str, str]:
    """Hermes records an event with every change to a card."""
    rows = database.execute(
        "SELECT id, status, (SELECT max(id) FROM task_events WHERE task_id = tasks.id) "
        f"FROM tasks WHERE {_HANDED_OVER}" + (" AND id = ?" if id else " ORDER BY status = 'done'"),
        [id] if id else [],
    )
    return {key: f"{status} {event}" for key, status, event in rows if re.fullmatch(r"[\w-]{1,100}", key)}


@dataclass(frozen=True)
class Card:
    task: Values
    block_kind: str | None
    mark: str | None
    """None unless it is blocked or finished."""
    run: Values | None
    """The last one that has ended."""
    events: list[Values]
    comments: list[Values]

    @property
    def id(self) -> str:
        return str(self.task["id"])

    @property
    def status(self) -> str:
        return str(self.task["status"])

    @property
    def kind(self) -> ItemKind | None:
        return _KINDS[self.status] if self.mark else None

    @property
    def our_comments(self) -> list[str]:
        return [comment["body"] for comment in self.comments if comment["author"] == AUTHOR]

    def has_comment(self, text: str) -> bool:
        """Anyone can name any author, so only the very same words count."""
        return text in self.our_comments

    @cached_property
    def _blocks(self) -> list[Values]:
        """The blocks that others made. Our own are known by having no reason and following our comment."""
        return [
            event
            for before, event in zip([None, *self.events], self.events, strict=False)
            if event["kind"] in _BLOCKS and not (_is_our_comment(before) and event["run_id"] is None)
        ]

    @property
    def handoff(self) -> str:
        """A block with no reason adds no run. A finished card's events don't count, as Hermes prunes them."""
        blocks = "done" if self.status == "done" else len(self._blocks)
        return f"{self.run['id'] if self.run else 0}.{blocks}"

    @property
    def version(self) -> str:
        return mark_of(self.handoff, self.run, *(self.task[name] for name in ("title", "body", "result")))

    def was_unblocked_at_another_handoff_than(self, before: "Card") -> bool:
        """Whether somebody blocked it anew in the moment between our look and our unblocking."""
        unblocked = max((event["id"] for event in self.events if event["kind"] == "unblocked"), default=0)
        return any(block["id"] < unblocked for block in self._blocks[len(before._blocks) :])

    def as_item(self, board: str) -> Item | None:
        if not self.mark or not self.kind:
            return None
        text = json.dumps(masked_values(self._receipt(board)), indent=2, ensure_ascii=False) + "\n"
        name = f"Hermes card {self.id}"
        return Item(f"{self.id}.json", self.kind, name, self.mark, self.version, lambda _: text, self.handoff)

    def _receipt(self, board: str) -> Values:
        """In the shape of `hermes kanban show --json`, less the events, earlier runs and later comments."""
        run, comments = dict(self.run or {}), self._handoff_comments()
        if run and not run["metadata"]:
            # Workers are told to put their checks in a comment before they block, as a block takes none.
            run["metadata"] = next(filter(None, (_object_in(each["body"]) for each in comments[::-1])), None)
        task = {
            **self.task,
            "priority": self.task["priority"] or None,
            "board": board,
            "handoff": self.handoff,
        }
        if self.status != "done":
            task["status"] = "blocked"
            if run.get("outcome") != "blocked" or not run["summary"]:
                task["blocked_reason"] = run.get("error") or "it was blocked, and no reason was given"
        if self.status == "triage":
            task["column"] = "triage"
        parts = {"task": _filled(task), "comments": comments}
        return {**_filled(parts), "runs": [_filled(run)] if run else []}

    def _handoff_comments(self) -> list[Values]:
        """The comments written since the card was last unblocked and before it was handed over."""
        ends = [event for event in self.events if event["kind"] == "completed"] + self._blocks
        end = max((event["id"] for event in ends), default=0)
        start = max((e["id"] for e in self.events if e["kind"] == "unblocked" and e["id"] < end), default=0)
        written = [event for event in self.events if event["kind"] == "commented"]
        times = {event["created_at"] for event in written if start < event["id"] < end}
        later = sum(event["id"] > end for event in written)
        echo = f"BLOCKED: {self.run and self.run['summary']}"
        return [
            comment
            for comment in self.comments[: len(self.comments) - later]
            if comment["created_at"] in times and comment["author"] != AUTHOR and comment["body"] != echo
        ]


def read_card(database: sqlite3.Connection, id: str) -> Card | None:
    def rows(query: str) -> list[Values]:
        return [dict(row) for row in database.execute(query, [id])]

    tasks = rows(f"SELECT {_TASK}, block_kind FROM tasks WHERE id = ?")
    if not tasks:
        return None
    runs = rows(
        f"SELECT {_RUN} FROM task_runs WHERE task_id = ? AND ended_at IS NOT NULL ORDER BY id DESC LIMIT 1"
    )
    for run in runs:
        run["metadata"] = _object_in(run["metadata"] or "")
    return Card(
        tasks[0],
        tasks[0].pop("block_kind"),
        card_marks(database, id).get(id),
        runs[0] if runs else None,
        rows("SELECT id, kind, run_id, payload, created_at FROM task_events WHERE task_id = ? ORDER BY id"),
        rows("SELECT author, body, created_at FROM task_comments WHERE task_id = ? ORDER BY id"),
    )


def _is_our_comment(event: Values | None) -> bool:
    if not event or event["kind"] != "commented":
        return False
    return (_object_in(event["payload"] or "") or {}).get("author") == AUTHOR


def _object_in(text: str) -> Values | None:
    """The JSON object in a text, which may have a sentence or a code fence around it."""
    with suppress(ValueError, RecursionError):
        found: Values = json.loads(text[text.index("{") : text.rindex("}") + 1])
        return found
    return None


def _filled(values: Values) -> Values:
    return {name: value for name, value in values.items() if value not in (None, "", [])}
