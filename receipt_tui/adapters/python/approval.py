"""What an agent holds between the gate and its action."""

import logging
import threading
import time
from contextvars import ContextVar
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from receipt_tui.errors import BadInput, Denied, ReceiptError
from receipt_tui.gate.gate import Permit, record_outcome
from receipt_tui.storage.store import Store

_current: ContextVar["Approval"] = ContextVar("approval")
log = logging.getLogger("receipt_tui")


class Approval:
    """One spent use of a signed approval. Act in its `with` block, which records what happened."""

    def __init__(
        self,
        store: Store,
        permit: Permit,
        command: str | None = None,
        new_arguments: dict[str, Any] | None = None,
    ) -> None:
        self._store, self._permit, self._command = store, permit, command
        self._entered = threading.Lock()
        self._started = time.monotonic()
        self.new_arguments = new_arguments
        """For an adapter: what the operator signed in place of the tool's arguments."""
        self.decisions = permit.decisions
        self.confirmation: str | None = None
        """Set it to the id that the other system gave the action, and it is recorded."""
        self.exit_code: int | None = None
        self.error: str | None = None
        """Set it for a failure that is not an exception."""

    @property
    def receipt(self) -> Path:
        return self._permit.ticket.reference.path

    @property
    def approved_by(self) -> str:
        return ", ".join(decision.identity for decision in self.decisions)

    @property
    def remarks(self) -> list[str]:
        """The operator's note, conditions and answers."""
        return self._permit.remarks()

    @property
    def message(self) -> str | None:
        """The remarks as text for a model."""
        return "\n".join([f"Approved by {self.approved_by}:", *self.remarks]) if self.remarks else None

    def record(self) -> None:
        """The action has run, so a failure here is only logged: raising would invite a second try."""
        try:
            record_outcome(
                self._store,
                self._permit,
                command=self._command,
                exit_code=self.exit_code,
                seconds=round(time.monotonic() - self._started, 3),
                confirmation=None if self.confirmation is None else str(self.confirmation),
                error=self.error,
            )
        except (ReceiptError, OSError) as error:
            log.warning("receipt-tui: the outcome of %s was not recorded: %s", self.receipt, error)

    def __enter__(self) -> Self:
        if not self._entered.acquire(blocking=False):
            raise Denied("this approval has been acted on already: wait for another")
        self._started = time.monotonic()
        self._token = _current.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is not None:
            self.error = describe_error(error)
        self.record()
        _current.reset(self._token)


def current_approval() -> Approval:
    """The approval under which the calling function or tool runs."""
    try:
        return _current.get()
    except LookupError:
        raise BadInput("current_approval() works only inside an approved function or block") from None


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
