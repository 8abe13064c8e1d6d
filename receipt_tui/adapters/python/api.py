"""The Python API: `Gate`. Whatever it raises, the action must not run."""

import os
import threading
from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, Unpack

from receipt_tui.adapters.python.approval import Approval, log
from receipt_tui.adapters.python.guard import Guard
from receipt_tui.errors import BadInput, StorageError
from receipt_tui.gate import gate
from receipt_tui.gate.gate import Ticket
from receipt_tui.gate.held_commands import HeldCommand, as_approved, describe_command, run_held
from receipt_tui.queue.query import parse_query
from receipt_tui.queue.rows import Row
from receipt_tui.receipt.calls import Attempt, Request
from receipt_tui.receipt.terms import ACTION_CLASSES, ActionClass
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import parse_duration
from receipt_tui.trust.decisions import Decision

if TYPE_CHECKING:
    from receipt_tui.queue.queue import Queue

Duration = str | float | timedelta
"""As in "10m", or in seconds."""
StrPath = str | os.PathLike[str]


class Details(TypedDict, total=False):
    """What a receipt says of its action. The gate enforces the destination and the amount."""

    action_class: ActionClass
    destination: str
    amount: str
    rollback: str


class Intent(TypedDict, total=False):
    """What is about to be done. What is left out is taken from the held action."""

    action: str
    destination: str
    amount: str


class RunOptions(TypedDict, total=False):
    task: str
    action_class: ActionClass
    rollback: str


class Finished(NamedTuple):
    exit_code: int
    """As a shell reports it."""
    remarks: list[str]
    """The operator's note, conditions and answers."""


class Gate:
    """One inbox and home. Any number of threads and tasks may share it."""

    def __init__(
        self,
        inbox: StrPath | None = None,
        *,
        home: StrPath | None = None,
        owner: str | None = None,
        timeout: Duration = "10m",
    ) -> None:
        self.store = Store(Path(inbox) if inbox else None, Path(home) if home else None)
        self.owner = owner or os.environ.get("RECEIPT_TUI_AGENT")
        self.timeout = _in_seconds(timeout)
        self._listing = threading.Lock()

    def hold(self, task: str, action: str, **details: Unpack[Details]) -> Ticket:
        """Writes a held receipt, and returns at once."""
        return gate.hold(self.store, self._request(task, action, details))

    def verify(self, receipt: Ticket | StrPath, **intent: Unpack[Intent]) -> list[Decision]:
        """The signed approvals that cover the receipt, or `Denied`. Uses nothing up."""
        return [each.decision for each in gate.verify(self.store, self._pin(receipt), Attempt(**intent))]

    def wait(
        self, receipt: Ticket | StrPath, *, timeout: Duration | None = None, **intent: Unpack[Intent]
    ) -> Approval:
        """Blocks for a decision, and spends one use of it."""
        return self._wait(self._pin(receipt), timeout, Attempt(**intent))

    async def wait_async(
        self, receipt: Ticket | StrPath, *, timeout: Duration | None = None, **intent: Unpack[Intent]
    ) -> Approval:
        return await self._wait_async(self._pin(receipt), timeout, Attempt(**intent))

    def ask(
        self, task: str, action: str, *, timeout: Duration | None = None, **details: Unpack[Details]
    ) -> Approval:
        """Holds and waits. If the caller gives up, the receipt leaves the queue until it asks again."""
        return self._wait(self._request(task, action, details), timeout)

    async def ask_async(
        self, task: str, action: str, *, timeout: Duration | None = None, **details: Unpack[Details]
    ) -> Approval:
        return await self._wait_async(self._request(task, action, details), timeout)

    def run(
        self, command: Sequence[StrPath], *, timeout: Duration | None = None, **options: Unpack[RunOptions]
    ) -> Finished:
        """Holds, waits, runs exactly that command on this process's streams, and records the result."""
        held = self._describe(command, **options)
        return self._run(held, gate.wait(self.store, held.request, self._seconds(timeout)))

    async def run_async(
        self, command: Sequence[StrPath], *, timeout: Duration | None = None, **options: Unpack[RunOptions]
    ) -> Finished:
        """Once the command has started, cancelling leaves it to finish and be recorded."""
        import asyncio

        held = self._describe(command, **options)
        with gate.Waiter(self.store, held.request, self._seconds(timeout)) as waiter:
            permit = await waiter.wait_async()
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self._run, held, permit))

    def guard(
        self,
        task: str | None = None,
        *,
        timeout: Duration | None = None,
        unshown: Collection[str] = (),
        **details: Unpack[Details],
    ) -> Guard:
        """A decorator that holds each call. The texts may name its arguments, as in `amount="{euros} EUR"`."""
        if not isinstance(task, str | None):
            raise BadInput("write the decorator with its parentheses: @gate.guard()")
        template = self._request(task or "", "", details)
        return Guard(
            template,
            frozenset(unshown),
            lambda request: self._wait(request, timeout),
            lambda request: self._wait_async(request, timeout),
        )

    def pending(self, filter: str = "") -> list[Row]:
        """The open queue, worst first. Only the files that changed since the last call are read."""
        query = parse_query(filter)
        with self._listing:
            self._queue.look_in_on_agents()
            snapshot = self._queue.refresh()
        if snapshot.error:  # An empty list would pass for "nothing to do".
            raise StorageError(snapshot.error)
        return list(snapshot.view(query).rows)

    @cached_property
    def _queue(self) -> "Queue":
        from receipt_tui.queue.queue import Queue

        return Queue(self.store)

    def _request(self, task: str, action: str, details: Details) -> Request:
        _check_texts({"task": task, "action": action, **details})
        return Request(task, action, owner=self.owner, **details)

    def _pin(self, receipt: Ticket | StrPath) -> Ticket:
        return receipt if isinstance(receipt, Ticket) else gate.pin(self.store, os.fspath(receipt))

    def _describe(
        self,
        command: Sequence[StrPath],
        task: str | None = None,
        action_class: ActionClass | None = None,
        rollback: str | None = None,
    ) -> HeldCommand:
        if isinstance(command, str) or not command:
            raise BadInput('give the command as a list of words, as in ["terraform", "apply"]')
        _check_texts({"task": task, "action_class": action_class, "rollback": rollback})
        words = [os.fspath(word) for word in command]
        return describe_command(self.store, words, task, action_class, self.owner, rollback)

    def _run(self, held: HeldCommand, permit: gate.Permit) -> Finished:
        held = as_approved(self.store, held, permit)
        ran = run_held(self.store, permit, held)
        if ran.exit_code is None:
            raise BadInput(f"{held.words[0]}: {'; '.join(ran.troubles)}")
        for trouble in ran.troubles:
            log.warning("receipt-tui: %s", trouble)
        return Finished(ran.exit_code, permit.remarks())

    def _wait(
        self, subject: Ticket | Request, timeout: Duration | None, attempt: Attempt | None = None
    ) -> Approval:
        return self._approval(subject, gate.wait(self.store, subject, self._seconds(timeout), attempt))

    async def _wait_async(
        self, subject: Ticket | Request, timeout: Duration | None, attempt: Attempt | None = None
    ) -> Approval:
        with gate.Waiter(self.store, subject, self._seconds(timeout), attempt) as waiter:
            return self._approval(subject, await waiter.wait_async())

    def _approval(self, subject: Ticket | Request, permit: gate.Permit) -> Approval:
        return Approval(self.store, permit, subject.action if isinstance(subject, Request) else None)

    def _seconds(self, timeout: Duration | None) -> float:
        return self.timeout if timeout is None else _in_seconds(timeout)


def _in_seconds(duration: Duration) -> float:
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    return parse_duration(duration if isinstance(duration, str) else f"{duration:f}s")


def _check_texts(fields: dict[str, object]) -> None:
    for name, value in fields.items():
        if not isinstance(value, str | None):
            raise BadInput(f"{name} must be a text, not {type(value).__name__}")
    if (declared := fields.get("action_class")) and declared not in ACTION_CLASSES:
        raise BadInput(f"'{declared}' is not an action class: use one of {', '.join(ACTION_CLASSES)}")
