"""Whether a tool call goes through, waits for a human or is denied. No pydantic and no disk."""
