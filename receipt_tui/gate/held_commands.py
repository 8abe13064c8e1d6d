"""A command behind the gate: how it is put to the operator, and running exactly that once it is approved."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from receipt_tui.errors import BadInput, ReceiptError
from receipt_tui.gate import gate, tool_calls
from receipt_tui.gate.held_calls import as_held, request_for
from receipt_tui.gate.redaction import action_text
from receipt_tui.receipt.calls import Call, Request
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES, RISKS, ActionClass, risk_of_class
from receipt_tui.storage.store import Store

_LONGEST_CONFIRMATION = 1_000


class HeldCommand(NamedTuple):
    """Fixed before the wait, so that what was shown is what runs."""

    request: Request
    words: tuple[str, ...]
    program: str
    folder: str


class Ran(NamedTuple):
    exit_code: int | None
    """As a shell reports it. None when the command could not be started."""
    troubles: list[str]


def describe_command(
    store: Store,
    words: Sequence[str],
    task: str | None = None,
    declared: ActionClass | None = None,
    owner: str | None = None,
    rollback: str | None = None,
) -> HeldCommand:
    """Raises `Denied` for a command that policy denies. Any other is held, even one that policy allows."""
    # The program goes in the receipt, so that a retry under another PATH is another request.
    program, here = _program(words[0]), os.getcwd()
    run_id = os.environ.get("RECEIPT_TUI_RUN")
    call = Call(
        "shell", host="run", command=shlex.join(words), cwd=here, project=here, run_id=run_id, editable=True
    )
    ruling = tool_calls.judge_call(store, call)
    tool_calls.require_not_denied(ruling)
    # The agent may declare a class, but the approval rules for the class that policy gives still apply.
    call = call._replace(known_class=ruling.action_class, arguments={"program": program})
    if declared and declared != "read" and ruling.action_class not in HIGH_RISK_CLASSES:
        risk = max(ruling.risk, risk_of_class(declared), key=RISKS.index)
        ruling = ruling._replace(action_class=declared, risk=risk, reason=f"the agent declared it {declared}")
    elif declared in HIGH_RISK_CLASSES and ruling.risk != "high":
        ruling = ruling._replace(risk="high", reason=f"the agent declared it {declared}")
    elif ruling.effect == "allow":
        ruling = ruling._replace(reason="the agent asked for approval")
    call = as_held(call, ruling)
    if declared:
        steps = (
            step._replace(action_class=ruling.action_class, risk=ruling.risk) for step in call.held_steps
        )
        call = call._replace(held_steps=tuple(steps))
    request = request_for(call, ruling)
    request = request._replace(task=task or request.task, owner=owner, rollback=rollback)
    return HeldCommand(request, tuple(words), program, here)


def as_approved(store: Store, held: HeldCommand, permit: gate.Permit) -> HeldCommand:
    """The held command, or the one that the operator signed in its place."""
    if not (permit.replacement and held.request.call):
        return held
    from receipt_tui.gate.replacements import call_in_its_place  # It loads the previews.

    call, _ = call_in_its_place(store, held.request.call, permit)
    words = tuple(shlex.split(call.command or ""))
    return held._replace(
        words=words, program=held.program if words[0] == held.words[0] else _program(words[0])
    )


def _program(name: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    raise BadInput(f"{name}: no such command")


def run_held(
    store: Store,
    permit: gate.Permit,
    held: HeldCommand,
    wait_for: Callable[["subprocess.Popen[bytes]"], int] = subprocess.Popen.wait,
) -> Ran:
    """Runs it on this process's streams, and records the outcome."""
    started, code, troubles = time.monotonic(), None, []
    with tempfile.NamedTemporaryFile("r", prefix="receipt-tui-", errors="replace") as confirmation:
        environment = {**os.environ, "RECEIPT_TUI_CONFIRMATION": confirmation.name}
        try:
            child = subprocess.Popen(
                held.words, executable=held.program, cwd=held.folder, env=environment, close_fds=False
            )
        except OSError as failure:
            troubles.append(f"it could not be started: {failure.strerror}")
        else:
            status = wait_for(child)
            code = 128 - status if status < 0 else status
        confirmed = confirmation.read(_LONGEST_CONFIRMATION).strip()
    try:
        gate.record_outcome(
            store,
            permit,
            command=action_text(Call("shell", command=shlex.join(held.words), cwd=held.folder)),
            exit_code=code,
            seconds=round(time.monotonic() - started, 3),
            confirmation=confirmed or None,
            error=troubles[0] if troubles else None,
        )
    except ReceiptError as failure:
        troubles.append(f"the outcome was not recorded: {failure}")
    return Ran(code, troubles)
