"""What differs between the agent CLIs, and the parts of a hook event that they share."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from receipt_tui.errors import BadInput
from receipt_tui.receipt.calls import Call, Result

Event = dict[str, Any]
Arguments = dict[str, Any]
_TRANSCRIPT_TAIL_BYTES = 2 * 2**20


class Host(ABC):
    name: str
    shared_settings: str
    """A project's settings file for the whole team. Release 0.1.0 wrote its entries there."""
    private_settings: str | None = None
    """A project's settings file that is never committed. An entry that is also in the user's file runs once."""
    next_step: str
    """What the user must do before the host runs a new hook."""

    before_event: str
    after_events: tuple[str, ...]
    prompt_event: str
    stop_event: str
    cut_off_events: tuple[str, ...]
    """After one of these, a turn that is still open will get no closing message."""
    cut_off_seconds = 30

    timeout_units_per_second = 1
    blocking_settings: ClassVar[dict[str, str]] = {}
    """The settings of an entry that make the host block a call when the hook fails."""
    start_variable: str | None = None
    """Names the folder in which the agent started, if hooks may run in another."""
    trusts_by_position = False
    """Whether it skips a hook that has moved in its file, until that is trusted again."""
    approval: ClassVar[dict[str, Any] | None] = None
    """What to print for a call that a human approved."""
    go_on = "block"
    """The decision that keeps the agent from stopping."""

    @property
    def events(self) -> tuple[str, ...]:
        return self.before_event, *self.reporting_events

    @property
    def reporting_events(self) -> tuple[str, ...]:
        """Those that only tell us something. They are never blocked."""
        return *self.after_events, self.prompt_event, self.stop_event, *self.cut_off_events

    @abstractmethod
    def user_settings(self) -> Path:
        """The one settings file that it loads wherever it starts."""

    @abstractmethod
    def describe(self, call: Call, event: Event) -> Call:
        """Adds what is known about the host's own tools."""

    @abstractmethod
    def result(self, event: Event) -> Result: ...

    @abstractmethod
    def output(self, event: Event) -> str:
        """What a command printed."""

    def model(self, event: Event) -> str | None:
        return event.get("model")

    def closing_message(self, event: Event) -> str:
        return event.get("last_assistant_message") or ""

    def replacing(self, sent: Arguments, new: Arguments) -> dict[str, Any]:
        """The reply that runs the operator's edit of a call. Without `allow`, Codex would run the original."""
        return {"permissionDecision": "allow", "updatedInput": new}

    def turns_hooks_off(self, settings: dict[str, Any]) -> str | None:
        """The name of the setting that turns hooks off, if it is set."""
        return None


def folder_named(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).absolute()


def transcript_records(event: Event, holding: str) -> Iterator[dict[str, Any]]:
    """The lines near the end of the host's transcript that have that text in them, newest first."""
    with suppress(OSError), open(event.get("transcript_path") or "", "rb") as transcript:
        transcript.seek(max(0, transcript.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES))
        tail = transcript.read()
        end = len(tail)
        while (found := tail.rfind(holding.encode(), 0, end)) >= 0:
            end = tail.rfind(b"\n", 0, found) + 1
            with suppress(ValueError):
                if isinstance(record := json.loads(tail[end:].partition(b"\n")[0]), dict):
                    yield record


def text(values: dict[str, Any], key: str) -> str:
    if not isinstance(value := values.get(key), str):
        raise BadInput(f"the hook's input has no text under '{key}'")
    return value
