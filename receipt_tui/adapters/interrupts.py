"""The two steps that the MCP proxy and the framework adapters share.

Answering an interrupt waits for the decision and spends nothing. The use is spent as the tool starts, so an
answer that is saved and replayed, or revoked meanwhile, runs nothing.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.adapters.python.approval import Approval
from receipt_tui.adapters.refusals import refusal_for
from receipt_tui.errors import ReceiptError
from receipt_tui.gate import tool_calls
from receipt_tui.gate.gate import Ticket, Waiter, verify, wait
from receipt_tui.gate.redaction import action_text
from receipt_tui.receipt.calls import Attempt, Call
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.adapters.python.api import Gate


class Answer(NamedTuple):
    refusal: str | None = None
    """What the model is told when the tool must not run."""
    approved_by: str | None = None


@dataclass(frozen=True)
class Interrupts:
    """Calls that a framework stopped for. Policy can deny or label them, but not spare them a decision."""

    gate: "Gate"

    async def answer_all(self, calls: Sequence[Call]) -> list[Answer]:
        """All are in the queue together, and may be decided in any order."""
        async with asyncio.TaskGroup() as group:
            waits = [group.create_task(self._answer(call)) for call in calls]
        return [each.result() for each in waits]

    def spend(self, call: Call) -> Approval:
        """Spends the use. A call that comes here unanswered, or with other arguments, is held now."""
        return spend(self.gate.store, self._prepare(call), self.gate.timeout)

    async def spend_async(self, call: Call) -> Approval:
        await watch(self.gate.store, self._prepare(call), self.gate.timeout)
        return spend(self.gate.store, self._prepare(call), 0)

    async def _answer(self, call: Call) -> Answer:
        try:
            ticket = await watch(self.gate.store, self._prepare(call), self.gate.timeout)
            approvers = [
                each.decision.identity
                for each in verify(self.gate.store, ticket, Attempt(editable=call.editable))
            ]
        except (ReceiptError, OSError) as error:
            return Answer(refusal=refusal_for(error))
        return Answer(approved_by=", ".join(approvers))

    def _prepare(self, call: Call) -> tool_calls.Prepared:
        return tool_calls.prepare(self.gate.store, call, agent=self.gate.owner, always_hold=True)


async def watch(store: Store, prepared: tool_calls.Prepared, timeout: float) -> Ticket:
    """Holds the call until it is approved, and spends nothing."""
    assert prepared.request
    with Waiter(store, prepared.request, timeout) as waiter:
        await waiter.watch_async()
    assert waiter.ticket
    return waiter.ticket


def spend(store: Store, prepared: tool_calls.Prepared, timeout: float) -> Approval:
    """Takes a use for a held call, and puts the call in its run log."""
    assert prepared.request
    permit = wait(store, prepared.request, timeout)
    call = tool_calls.conclude(store, prepared, permit)
    return Approval(store, permit, action_text(call), call.arguments if permit.replacement else None)
