"""What a crash may print."""

import traceback


def crash_report(error: BaseException) -> str:
    """Where it happened, without the message or any variable: those can hold receipts and keys."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"{frames}receipt-tui stopped on an internal error ({type(error).__name__}). Please report the lines above."
