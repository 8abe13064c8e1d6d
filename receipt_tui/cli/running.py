"""`run`: hold a command, wait, run exactly that command, and record what happened."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click

from receipt_tui.cli.gating import give_up_on_signals
from receipt_tui.cli.options import Place, class_option, duration_option, inbox_option
from receipt_tui.cli.output import say, short_path
from receipt_tui.core.calls import Call, Request
from receipt_tui.core.crashes import crash_report
from receipt_tui.core.errors import BadInput, ReceiptError
from receipt_tui.core.terms import HIGH_RISK_CLASSES, ActionClass
from receipt_tui.desk import gate, tool_calls
from receipt_tui.desk.desk import Desk

NOT_RUN = 125
_LONGEST_CONFIRMATION = 1_000


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog="Example: receipt-tui run --task 'OPS-212 Rotate the token' -- terraform apply plan.out",
)
@click.option("--task", metavar="TEXT", help="What the work is about. Default: the command.")
@class_option
@duration_option("--timeout", default="10m", help="How long to wait for a decision.")
@click.option("--rollback", metavar="TEXT", help="How to undo it.")
@click.option(
    "--owner", metavar="NAME", envvar="RECEIPT_TUI_AGENT", help="The agent. Default: RECEIPT_TUI_AGENT."
)
@inbox_option
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@click.pass_obj
def run_command(
    place: Place,
    task: str | None,
    action_class: ActionClass | None,
    timeout: float,
    rollback: str | None,
    owner: str | None,
    inbox: Path | None,
    command: tuple[str, ...],
) -> None:
    """Run a command once it is approved. Exits as the command did, or 125 if it was not run.

    The command may write a confirmation id to the file that RECEIPT_TUI_CONFIRMATION names.
    """
    give_up_on_signals()
    try:
        desk = place.desk(inbox)
        program = shutil.which(command[0])
        if not program:
            raise BadInput(f"{command[0]}: no such command")
        request = _request(desk, command, owner, action_class)
        permit = _wait(desk, replace(request, task=task or request.task, rollback=rollback), timeout)
    except (ReceiptError, OSError, KeyboardInterrupt) as error:
        say(f"receipt-tui: not run: {str(error) or 'interrupted'}")
        sys.exit(NOT_RUN)
    except Exception as error:
        print(crash_report(error), file=sys.stderr)
        sys.exit(NOT_RUN)
    say(*(f"receipt-tui: {remark}" for remark in permit.remarks()))
    sys.exit(_run(desk, permit, program, command))


def _request(
    desk: Desk, command: tuple[str, ...], owner: str | None, declared: ActionClass | None
) -> Request:
    here = os.getcwd()
    run_id = os.environ.get("RECEIPT_TUI_RUN")
    call = Call("shell", host="run", command=shlex.join(command), cwd=here, project=here, run_id=run_id)
    ruling = tool_calls.judge_call(desk, call)
    tool_calls.require_not_denied(ruling)
    # The agent's word can raise the class that policy gives, but not lower it.
    if declared and declared != "read" and ruling.action_class not in HIGH_RISK_CLASSES:
        ruling = replace(ruling, action_class=declared, reason=f"the agent declared it {declared}")
    elif ruling.effect == "allow":
        ruling = replace(ruling, reason="the agent asked for approval")
    call = replace(
        call, rule=ruling.rule, policy_version=ruling.policy_version, simple_words=ruling.simple_words
    )
    return replace(tool_calls.request_for(call, ruling), owner=owner)


def _wait(desk: Desk, request: Request, timeout: float) -> gate.Permit:
    with gate.Waiter(desk, request, timeout) as waiter:
        permit = waiter.poll()
        if not permit and waiter.ticket:
            say(f"receipt-tui: waiting for a decision on {short_path(waiter.ticket.reference)}")
        return permit or waiter.wait_out()


def _run(desk: Desk, permit: gate.Permit, program: str, command: tuple[str, ...]) -> int:
    started, code, error = time.monotonic(), None, None
    with tempfile.NamedTemporaryFile("r", prefix="receipt-tui-", errors="replace") as confirmation:
        try:
            environment = {**os.environ, "RECEIPT_TUI_CONFIRMATION": confirmation.name}
            code = _see_through(
                subprocess.Popen(command, executable=program, env=environment, close_fds=False)
            )
        except OSError as failure:
            error = f"it could not be started: {failure.strerror}"
            say(f"receipt-tui: not run: {error}")
        confirmed = confirmation.read(_LONGEST_CONFIRMATION).strip() or None
    try:
        seconds = round(time.monotonic() - started, 3)
        gate.record_outcome(
            desk,
            permit,
            command=shlex.join(command),
            exit_code=code,
            seconds=seconds,
            confirmation=confirmed,
            error=error,
        )
    except ReceiptError as failure:
        say(f"receipt-tui: the outcome was not recorded: {failure}")
    return NOT_RUN if code is None else code


def _see_through(child: "subprocess.Popen[bytes]") -> int:
    """Passes signals on and outlives the command, so that its end is recorded. Ctrl+C reaches it directly."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: child.send_signal(received))
    code = child.wait()
    return 128 - code if code < 0 else code
