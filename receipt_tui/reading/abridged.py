"""A run log cut down to the calls that can change its assessment. A queue row needs no more of it."""

import json
from contextlib import suppress
from typing import Any

from receipt_tui.receipt.limits import MAX_LINES

_RUN_LOG = '{"receipt_tui_run": 1,'
_ROUTINE_CLASSES = (None, "read", "write", "exec")
_ROUTINE_KEYS = frozenset({"at", "tool", "text", "action_class", "rule", "policy_version", "decision_id"})


def abridged(text: str) -> str:
    """Any other text, and a run log that is not as we write it, comes back whole. Lines keep their numbers."""
    if not text.startswith(_RUN_LOG) or "\r" in text:
        return text
    lines = text.removesuffix("\n").split("\n")
    with suppress(ValueError, RecursionError, TypeError, AttributeError):
        calls = json.loads(f"[{','.join(lines)}]")
        if len(calls) == len(lines) <= MAX_LINES:
            kept = [""] * len(lines)
            for number in _telling(calls):
                kept[number] = lines[number]
            return "\n".join(kept) + "\n"
    return text


def _telling(calls: list[dict[str, Any]]) -> set[int]:
    """The first routine call of each class, every other call, and the last line for its time."""
    kept, first_of_class = {len(calls) - 1}, dict[object, int]()
    for number, call in enumerate(calls):
        action_class = call.get("action_class")
        if action_class in _ROUTINE_CLASSES and _ROUTINE_KEYS.issuperset(call) and call.get("text"):
            first_of_class.setdefault((action_class, not call.get("decision_id")), number)
        else:
            kept.add(number)
    return kept.union(first_of_class.values())
