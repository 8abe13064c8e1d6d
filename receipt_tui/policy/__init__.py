"""What a command does, and whether a call may pass. No pydantic and no disk."""
