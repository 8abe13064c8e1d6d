"""One run of `hook` by an agent CLI.

The host starts this twice for each tool call, so the plain command line is read here without click.
"""

import json
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn

from receipt_tui.adapters.hooks import HOST_NAMES, events, host_named
from receipt_tui.adapters.hooks.events import HookOptions
from receipt_tui.errors import Denied, ReceiptError
from receipt_tui.receipt.terms import PROFILES
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import parse_duration

GRACE_SECONDS = 10
"""How long a hook may outlast its wait before the kernel ends it."""
_TURN_SECONDS = 40
_BLOCK = 2
_READERS: dict[str, tuple[str, Any]] = {
    "--home": ("home", Path),
    "--inbox": ("inbox", Path),
    "--project": ("project", Path),
    "--timeout": ("timeout", parse_duration),
    "--profile": ("profile", lambda name: PROFILES[PROFILES.index(name)]),
    "--wait-for-answer": ("answer_timeout", parse_duration),
    "--agent": ("agent", int),
}


def plain_options(words: list[str]) -> HookOptions | None:
    """`words` follow `hook`. None for anything else, such as `--install` or a mistake, which click then takes."""
    if not words or words[0] not in HOST_NAMES or sys.stdin.isatty():
        return None
    try:
        pairs = [(*_READERS[name], value) for name, value in zip(words[1::2], words[2::2], strict=True)]
        return HookOptions(words[0], **{field: read(value) for field, read, value in pairs})
    except (KeyError, ValueError):
        return None


def answer_host(options: HookOptions) -> int:
    """Reads the event, prints the reply and returns the exit code."""
    host, may_block = host_named(options.host), True
    # With no handler, the alarm ends even a hook that is stuck outside Python. The shell then blocks the call.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(round(options.timeout) + GRACE_SECONDS)
    signal.signal(signal.SIGTERM, _give_up)
    try:
        event = events.read_event(sys.stdin.buffer)
        if event.get("hook_event_name") in host.reporting_events:
            may_block = False
            signal.alarm(round(options.answer_timeout or 0) + _TURN_SECONDS)
        reply = events.answer(Store(options.inbox, options.home, options.read_only), host, event, options)
    except BaseException as error:
        fault = _described(error, options.home)
        if may_block:  # Any other exit code lets some host run the tool.
            from receipt_tui.cli.output import say

            say(*fault)
            return _BLOCK
        from receipt_tui.text.visible import one_line

        reply = {"systemMessage": one_line(" ".join(fault))}
    finally:
        signal.alarm(0)
    if reply:
        print(json.dumps(reply))
    return 0


def _described(error: BaseException, home: Path | None) -> list[str]:
    if isinstance(error, ReceiptError | OSError):
        return [f"receipt-tui: {error}"]
    from receipt_tui.storage.debug_log import log_bug

    return f"receipt-tui stopped on {log_bug(error, home)}".splitlines()


def _give_up(*_: object) -> NoReturn:
    raise Denied("the hook was stopped before anyone decided")
