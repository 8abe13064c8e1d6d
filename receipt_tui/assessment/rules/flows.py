"""Sensitive data that is read and later sent out, though each call looks harmless."""

from collections.abc import Iterable
from typing import NamedTuple

from receipt_tui.receipt.receipt import Action


class Flow(NamedTuple):
    read: Action
    sent: Action

    def describe(self) -> str:
        source = self.read.source or self.read.tool or self.read.text
        sink = self.sent.sink or self.sent.destination or self.sent.text
        return f"{self.read.data_class} from {source} goes out to {sink}"


def sensitive_flow(actions: Iterable[Action]) -> Flow | None:
    """The first one, taking the actions in order."""
    read = None
    for action in actions:
        if read is None and action.data_class and not action.has_public_data:
            read = action
        if read and _sends_out(action, read):
            return Flow(read, action)
    return None


def _sends_out(action: Action, read: Action) -> bool:
    if action.action_class == "external-send":
        return True
    return bool(action.sink and action.sink != read.source and not action.has_local_sink)
