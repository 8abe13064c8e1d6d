"""The proxy's tool calls at the gate: let through, held across the client's retries, and reported on."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from receipt_tui.adapters.mcp.clients import Client
from receipt_tui.adapters.mcp.messages import Message
from receipt_tui.errors import Denied, TimedOut
from receipt_tui.gate import passes, tool_calls
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.store import Store

if TYPE_CHECKING:  # These need pydantic, which a server's start should not wait for.
    from receipt_tui.adapters.python.approval import Approval

MAX_HELD_CALLS = 100


@dataclass(frozen=True)
class Options:
    run_id: str
    owner: str
    timeout: float
    """How long a call stays held."""
    patience: float | None
    """How long one request for it goes unanswered. None takes the default for the client."""
    profile: str = "strict"


class StillPending(Exception):
    """The request must be answered before the operator has decided."""


_Watch = asyncio.Task[Exception | None]
"""A held call's wait. It spends nothing, and ends with the reason to refuse the call if there is one."""


class Calls:
    def __init__(self, store: Store, options: Options) -> None:
        self._store, self._options = store, options
        self.client = Client()
        self._keep_seconds = max(options.timeout, 60)
        self._held: dict[str, _Watch] = {}
        self._awaiting_input: dict[str, Approval] = {}

    def let_through(self, params: Message) -> bool:
        """False when it needs a decision. Raises when policy denies it."""
        prepared = self._prepare(params)
        if prepared.request is None:
            tool_calls.conclude(self._store, prepared, None)
            return True
        # The hook that left the pass also records the outcome and tells the model.
        return bool(self.client.host and passes.take_pass(self._store, self.client.host, prepared.request))

    async def approval_for(self, params: Message) -> "Approval | None":
        """Waits for the decision. The use is spent last, so never for a request that has been cancelled.

        None when policy has changed meanwhile, and lets the call through.
        """
        key, ends = _key(params), time.monotonic() + (self._options.patience or self.client.patience)
        from receipt_tui.adapters.interrupts import spend

        while (prepared := self._prepare(params)).request:
            watch = self._held.get(key) or self._hold(key, prepared)
            await asyncio.wait([watch], timeout=ends - time.monotonic())
            if not watch.done():
                raise StillPending
            first = self._forget(key, watch)
            if refusal := watch.result():
                raise refusal
            # It is held anew if an equal request took the use, or the approval has lapsed or policy changed.
            if first and self._prepare(params).request == prepared.request:
                with suppress(TimedOut):
                    return spend(self._store, prepared, 0)
        tool_calls.conclude(self._store, prepared, None)
        return None

    def give_up(self, params: Message) -> None:
        """The receipt is abandoned. A later try attaches to it again."""
        if (watch := self._held.get(key := _key(params))) and watch.cancel():
            self._forget(key, watch)

    def resumed(self, params: Message) -> "Approval | None":
        """The approval of a call that comes back with the input that its server asked for."""
        if not self._awaiting_input or not params.keys() & {"inputResponses", "requestState"}:
            return None
        return self._awaiting_input.pop(_key(params, params.get("requestState")), None)

    def report(self, params: Message, approval: "Approval", response: Message) -> bool:
        """Records the outcome. True when it has added the operator's remarks to the response."""
        result = response.get("result")
        if not isinstance(result, dict):
            approval.error = f"the server answered with an error: {json.dumps(response.get('error'))}"
        elif result.get("resultType") == "input_required":
            self._await_input(_key(params, result.get("requestState")), approval)
            return False
        else:
            _note_result(result, approval)
        approval.record()
        if approval.message and isinstance(result, dict):
            self.client.add_remarks(result, approval.message)
            return True
        return False

    def close(self) -> None:
        for watch in self._held.values():
            watch.cancel()
        for key, approval in list(self._awaiting_input.items()):
            self._stop_awaiting(key, approval)

    def _prepare(self, params: Message) -> tool_calls.Prepared:
        call = Call(
            params["name"],
            params.get("arguments") or {},
            host="mcp",
            run_id=self._options.run_id,
            editable=True,
            profile=self._options.profile,
        )
        return tool_calls.prepare(self._store, call, agent=self._options.owner)

    def _hold(self, key: str, prepared: tool_calls.Prepared) -> _Watch:
        if sum(not watch.done() for watch in self._held.values()) >= MAX_HELD_CALLS:
            raise Denied(f"{MAX_HELD_CALLS} calls are waiting for a decision already")
        watch = self._held[key] = asyncio.create_task(self._watch(prepared))
        # The answer is kept for the next retry, but not for ever.
        later = asyncio.get_running_loop().call_later
        watch.add_done_callback(lambda _: later(self._keep_seconds, self._forget, key, watch))
        return watch

    async def _watch(self, prepared: tool_calls.Prepared) -> Exception | None:
        from receipt_tui.adapters.interrupts import watch

        try:
            await watch(self._store, prepared, self._options.timeout)
        except Exception as error:
            return error
        return None

    def _forget(self, key: str, watch: _Watch) -> bool:
        if self._held.get(key) is not watch:
            return False
        del self._held[key]
        return True

    def _await_input(self, key: str, approval: "Approval") -> None:
        self._awaiting_input[key] = approval
        asyncio.get_running_loop().call_later(self._keep_seconds, self._stop_awaiting, key, approval)

    def _stop_awaiting(self, key: str, approval: "Approval") -> None:
        if self._awaiting_input.get(key) is approval:
            del self._awaiting_input[key]
            approval.error = "the server asked for more input, which the client never sent"
            approval.record()


def is_same_call(params: Message, other: Message) -> bool:
    return _key(params) == _key(other)


def _key(params: Message, state: object = None) -> str:
    """`_meta` is left out: each retry has a progress token of its own."""
    return json.dumps([params["name"], params.get("arguments") or {}, state], sort_keys=True)


def _note_result(result: Message, approval: "Approval") -> None:
    """The tool's output stays out of the receipt, since it may hold anything."""
    if result.get("isError"):
        approval.error = "the tool reported an error"
    if isinstance(task := result.get("task"), dict):
        approval.confirmation = f"started as task {task.get('taskId')}"
