"""Routes each line between client and server. Only `tools/call` stops at the gate."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from receipt_tui.adapters.mcp import messages
from receipt_tui.adapters.mcp.clients import client_named_in, make_room_for_remarks
from receipt_tui.adapters.mcp.messages import Message, RequestId, encode
from receipt_tui.adapters.mcp.proxied_calls import Calls, StillPending, is_same_call
from receipt_tui.adapters.refusals import STILL_PENDING, refusal_for
from receipt_tui.errors import BadInput, ReceiptError
from receipt_tui.storage.debug_log import log_bug

if TYPE_CHECKING:
    from receipt_tui.adapters.python.approval import Approval


@dataclass
class _Batch:
    """A batch with a tool call in it goes on message by message, and its answers are gathered again."""

    unanswered: set[RequestId]
    responses: list[Message] = field(default_factory=list)


class Relay:
    def __init__(
        self,
        calls: Calls,
        to_client: Callable[[bytes], None],
        to_server: Callable[[bytes], None],
        warn: Callable[[str], None],
    ) -> None:
        self._calls, self._to_client, self._to_server, self._warn = calls, to_client, to_server, warn
        self._waiting: dict[RequestId, tuple[Message, asyncio.Task[None]]] = {}
        self._running: dict[RequestId, tuple[Message, Approval]] = {}
        self._batches: dict[RequestId, _Batch] = {}
        self._listings: set[RequestId | None] = set()

    def from_client(self, line: bytes) -> None:
        try:
            found = messages.read_client_line(line)
            self._require_new_ids(messages.members(found))
        except BadInput as error:
            self.refuse(str(error), line)
            return
        for message in messages.members(found):
            self._learn_from(message)
        if not any(map(messages.is_call, messages.members(found))):
            for message in messages.members(found):
                self._notice_cancellation(message)
            # JSON allows a bare CR between tokens, and some servers would start a new message there.
            self._to_server(line.replace(b"\r", b""))
            return
        if isinstance(found, list):
            batch = _Batch({id for id in map(messages.request_id, found) if id is not None})
            self._batches.update(dict.fromkeys(batch.unanswered, batch))
        for message in messages.members(found):
            if messages.is_call(message):
                self._gate(message)
            else:
                self._notice_cancellation(message)
                self._to_server(encode(message))

    def from_server(self, line: bytes) -> None:
        found = messages.read_leniently(line) if self._running or self._batches or self._listings else []
        id = messages.response_id(found[0]) if len(found) == 1 else None
        if id is None:
            self._to_client(line)
            return
        rewritten = id in self._running and self._calls.report(*self._running.pop(id), found[0])
        if id in self._listings:
            self._listings.remove(id)
            make_room_for_remarks(found[0])
            rewritten = True
        if rewritten or id in self._batches:
            self._respond(id, found[0])
        else:
            self._to_client(line)

    def refuse(self, cause: str, line: bytes = b"") -> None:
        """Answers each request that can be made out in the line, so that the client doesn't wait for it."""
        text = f"receipt-tui did not pass this message on: {cause}"
        self._warn(text)
        for id in dict.fromkeys(map(messages.request_id, messages.read_leniently(line))) or [None]:
            self._to_client(encode(messages.protocol_error(id, text)))

    def stop_holding(self) -> None:
        """One side has gone, so nothing that is held can run."""
        for id, (_, task) in list(self._waiting.items()):
            task.cancel()
            self._respond(id, messages.tool_error(id, refusal_for("the session ended")))
        self._waiting.clear()
        self._calls.close()

    def close(self) -> None:
        self.stop_holding()
        for id in list(self._running):
            self._record_unknown_outcome(id, "the server ended before it answered")

    def _learn_from(self, message: Message) -> None:
        self._calls.client = client_named_in(message) or self._calls.client
        if message.get("method") == "tools/list" and self._calls.client.shows_only_structured:
            self._listings.add(messages.request_id(message))

    def _require_new_ids(self, found: list[Message]) -> None:
        ids = [id for id in map(messages.request_id, found) if id is not None]
        in_use = any(id in self._waiting or id in self._running or id in self._batches for id in ids)
        if in_use or len(set(ids)) < len(ids):
            raise BadInput("its id belongs to another request that is still open")

    def _gate(self, request: Message) -> None:
        id, params = request["id"], request["params"]
        try:
            approval = self._calls.resumed(params)
            if approval or self._calls.let_through(params):
                self._forward(request, approval)
            else:
                self._waiting[id] = params, asyncio.create_task(self._hold(request))
        except Exception as error:
            self._deny(id, error)

    async def _hold(self, request: Message) -> None:
        id = request["id"]
        try:
            self._forward(request, await self._calls.approval_for(request["params"]))
        except StillPending:
            self._respond(id, messages.tool_error(id, STILL_PENDING))
        except Exception as error:
            self._deny(id, error)
        del self._waiting[id]

    def _forward(self, request: Message, approval: "Approval | None") -> None:
        """Written anew from what was judged, so that the server can't read anything else in it."""
        if approval and approval.new_arguments is not None:
            self._to_server(
                encode({**request, "params": {**request["params"], "arguments": approval.new_arguments}})
            )
        else:
            self._to_server(encode(request))
        if approval:
            self._running[request["id"]] = request["params"], approval

    def _deny(self, id: RequestId, error: Exception) -> None:
        expected = isinstance(error, ReceiptError | OSError)
        if not expected:
            self._warn(f"the gate met {log_bug(error, home=None)}")
        cause = error if expected else "the gate met an internal error"
        self._respond(id, messages.tool_error(id, refusal_for(cause)))

    def _notice_cancellation(self, message: Message) -> None:
        if (id := messages.cancelled_id(message)) is None:
            return
        if id in self._waiting:
            params, task = self._waiting.pop(id)
            task.cancel()
            if not any(is_same_call(params, other) for other, _ in self._waiting.values()):
                self._calls.give_up(params)
        if id in self._running:
            self._record_unknown_outcome(id, "the client cancelled it after it had started")
        self._respond(id, None)

    def _record_unknown_outcome(self, id: RequestId, why: str) -> None:
        _, approval = self._running.pop(id)
        approval.error = f"{why}, so it may or may not have taken effect"
        approval.record()

    def _respond(self, id: RequestId, response: Message | None) -> None:
        """A cancelled request has no response."""
        if batch := self._batches.pop(id, None):
            batch.unanswered.remove(id)
            batch.responses += [response] if response else []
            if batch.responses and not batch.unanswered:
                self._to_client(encode(batch.responses))
        elif response:
            self._to_client(encode(response))
