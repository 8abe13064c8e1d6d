"""A relay of JSON-RPC lines in front of an MCP server. It needs no SDK, so any protocol version passes."""
