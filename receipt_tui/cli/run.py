"""`run`: hold a command, wait, run exactly that command, and record what happened."""

import signal
import subprocess
import sys
from pathlib import Path

import click

from receipt_tui.cli.hold_wait import give_up_on_signals
from receipt_tui.cli.options import Place, class_option, duration_option, inbox_option, owner_option
from receipt_tui.cli.output import say, short_path
from receipt_tui.errors import ReceiptError
from receipt_tui.gate import gate
from receipt_tui.gate.held_commands import as_approved, describe_command, run_held
from receipt_tui.receipt.calls import Request
from receipt_tui.receipt.terms import ActionClass
from receipt_tui.storage.debug_log import log_bug
from receipt_tui.storage.store import Store

NOT_RUN = 125
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog="Example: receipt-tui run --task 'OPS-212 Rotate the token' -- terraform apply plan.out",
)
@click.option("--task", metavar="TEXT", help="What the work is about. Default: the command.")
@class_option
@duration_option("--timeout", default="10m", help="How long to wait for a decision.")
@click.option("--rollback", metavar="TEXT", help="How to undo it.")
@owner_option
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
        store = place.store(inbox)
        held = describe_command(store, command, task, action_class, owner, rollback)
        permit = _wait(store, held.request, timeout)
        held = as_approved(store, held, permit)
        relay = _SignalRelay()
    except (ReceiptError, OSError, KeyboardInterrupt) as error:
        say(f"receipt-tui: not run: {str(error) or 'interrupted'}")
        sys.exit(NOT_RUN)
    except Exception as error:
        print(f"receipt-tui stopped on {log_bug(error, home=None)}", file=sys.stderr)
        sys.exit(NOT_RUN)
    say(*(f"receipt-tui: {remark}" for remark in permit.remarks()))
    ran = run_held(store, permit, held, relay.see_through)
    say(*(f"receipt-tui: {trouble}" for trouble in ran.troubles))
    sys.exit(NOT_RUN if ran.exit_code is None else ran.exit_code)


def _wait(store: Store, request: Request, timeout: float) -> gate.Permit:
    with gate.Waiter(store, request, timeout) as waiter:
        permit = waiter.poll()
        if not permit and waiter.ticket:
            say(f"receipt-tui: waiting for a decision on {short_path(waiter.ticket.reference)}")
            if lack := gate.lack_of_signers(store):
                say(f"receipt-tui: {lack}")
        return permit or waiter.wait()


class _SignalRelay:
    """Passes signals on and outlives the command, so that its end is recorded.

    It listens from before the command starts. The terminal's own signals reach the command directly.
    """

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []
        for number in (signal.SIGTERM, signal.SIGHUP, *_FROM_TERMINAL):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._receive)

    def _receive(self, number: int, _: object) -> None:
        if not self._child:
            self._early.append(number)
        elif number not in _FROM_TERMINAL:
            self._child.send_signal(number)

    def see_through(self, child: "subprocess.Popen[bytes]") -> int:
        self._child = child
        for number in self._early:
            child.send_signal(number)
        return child.wait()
