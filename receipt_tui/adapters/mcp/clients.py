"""What the proxy must know about its client: how long it waits, and what it shows to its model."""

from typing import NamedTuple

from receipt_tui.adapters.mcp.messages import Message, text_block

REMARKS_KEY = "receipt_tui_operator"
_CLIENT_INFO = "io.modelcontextprotocol/clientInfo"


class Client(NamedTuple):
    host: str | None = None
    """Its name among our hooks."""
    patience: float = 3
    """A little under its default timeout for a tool. OpenAI Agents has the shortest, at 5 seconds."""
    shows_only_structured: bool = False
    """When a result has `structuredContent`, its model sees nothing else."""

    def add_remarks(self, result: Message, remarks: str) -> None:
        if isinstance(result.get("content"), list):
            result["content"].append(text_block(remarks))
        if self.shows_only_structured and isinstance(result.get("structuredContent"), dict):
            result["structuredContent"][REMARKS_KEY] = remarks


_KNOWN = {
    "claude-code": Client("claude-code", 570, shows_only_structured=True),
    "codex-mcp-client": Client("codex", 50, shows_only_structured=True),
    "gemini-cli-mcp-client": Client("gemini", 570),
}


def client_named_in(request: Message) -> Client | None:
    """A client gives its name in the handshake or, where there is none, in each request."""
    match request.get("params"):
        case {"clientInfo": {"name": str(name)}}:
            return _KNOWN.get(name, Client())
        case {"_meta": dict(meta)} if isinstance(meta.get(_CLIENT_INFO), dict):
            return client_named_in({"params": {"clientInfo": meta[_CLIENT_INFO]}})
    return None


def make_room_for_remarks(listing: Message) -> None:
    """A client refuses a result that breaks the tool's schema, so a closed schema must name our key."""
    match listing:
        case {"result": {"tools": list(tools)}}:
            for tool in tools:
                match tool:
                    case {"outputSchema": dict(schema)} if _is_closed(schema):
                        schema["properties"] = {
                            **schema.get("properties", {}),
                            REMARKS_KEY: {"type": "string"},
                        }


def _is_closed(schema: Message) -> bool:
    limits = (schema.get(name, True) for name in ("additionalProperties", "unevaluatedProperties"))
    return isinstance(schema.get("properties", {}), dict) and any(limit not in (True, {}) for limit in limits)
