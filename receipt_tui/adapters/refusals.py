"""What a model reads in place of a tool's result."""

STILL_PENDING = (
    "This call has not run: it is still pending a human's approval in receipt-tui. "
    "Call it again with exactly the same arguments to keep waiting."
)


def refusal_for(cause: Exception | str) -> str:
    return f"receipt-tui did not run this call: {cause}"
