"""Reading the client's messages, and writing the few that the proxy sends itself."""

import json
from typing import Any

from receipt_tui.errors import BadInput
from receipt_tui.text.strict_json import read_json

Message = dict[str, Any]
RequestId = str | int

MAX_MESSAGE_BYTES = 64 * 1024 * 1024
TOOL_CALL = "tools/call"
_INVALID_REQUEST = -32600


def read_client_line(line: bytes) -> Message | list[Message]:
    """Raises `BadInput` for anything in which a server might find another tool call than we do."""
    try:
        found: Message | list[Message] = read_json(line.decode())
    except UnicodeDecodeError:
        raise BadInput("it is not UTF-8") from None
    for message in members(found):
        _check(message)
    return found


def read_leniently(line: bytes) -> list[Message]:
    """The messages in a line that is only looked at, never judged."""
    try:
        return [message for message in members(json.loads(line)) if isinstance(message, dict)]
    except (ValueError, RecursionError):
        return []


def members(found: Message | list[Message]) -> list[Message]:
    return found if isinstance(found, list) else [found]


def is_call(message: Message) -> bool:
    return message.get("method") == TOOL_CALL


def request_id(message: Message) -> RequestId | None:
    return _as_id(message.get("id")) if "method" in message else None


def response_id(message: Message) -> RequestId | None:
    return None if "method" in message else _as_id(message.get("id"))


def cancelled_id(message: Message) -> RequestId | None:
    params = message.get("params")
    if message.get("method") == "notifications/cancelled" and isinstance(params, dict):
        return _as_id(params.get("requestId"))
    return None


def encode(found: Message | list[Message]) -> bytes:
    return json.dumps(found, separators=(",", ":")).encode() + b"\n"


def protocol_error(id: RequestId | None, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": _INVALID_REQUEST, "message": text}}


def tool_error(id: RequestId, text: str) -> Message:
    """A result, since a model is shown those. 2026-07-28 requires `resultType`; older clients ignore it."""
    result = {"content": [text_block(text)], "isError": True, "resultType": "complete"}
    return {"jsonrpc": "2.0", "id": id, "result": result}


def text_block(text: str) -> Message:
    return {"type": "text", "text": text}


def _as_id(value: object) -> RequestId | None:
    return value if isinstance(value, str | int) and not isinstance(value, bool) else None


def _check(message: object) -> None:
    if not isinstance(message, dict):
        raise BadInput("it is not a JSON-RPC object")
    _refuse_other_spellings(message, ("id", "method", "params"))
    method = message.get("method", "")
    if not isinstance(method, str):
        raise BadInput("its method is not a text")
    if not is_call(message):
        if _loosely(method) == TOOL_CALL:
            raise BadInput(f"its method is another spelling of {TOOL_CALL}")
        return
    params = message.get("params")
    if request_id(message) is None:
        raise BadInput(f"{TOOL_CALL} needs a text or a whole number as its id")
    if not isinstance(params, dict) or not isinstance(params.get("name"), str):
        raise BadInput(f"{TOOL_CALL} needs params with the tool's name")
    if not isinstance(params.get("arguments"), dict | None):
        raise BadInput(f"the arguments of {TOOL_CALL} must be an object")
    _refuse_other_spellings(params, ("name", "arguments"))


def _refuse_other_spellings(found: Message, keys: tuple[str, ...]) -> None:
    for key in found:
        if key not in keys and _loosely(key) in keys:
            raise BadInput(f"the key {key[:100]!r} is another spelling of {_loosely(key)!r}")


def _loosely(text: str) -> str:
    """Go's JSON decoder ignores the case of keys, and a C string ends at its first NUL."""
    return text.partition("\0")[0].strip().casefold()
