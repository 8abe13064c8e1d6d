"""`hook`: gates the tool calls of an agent CLI."""

import json
import math
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click

from receipt_tui.adapters.hooks import HOST_NAMES, events, host_named
from receipt_tui.adapters.hooks.host import Host
from receipt_tui.adapters.hooks.install import GRACE_SECONDS, install
from receipt_tui.cli.options import Place, duration_option, inbox_option
from receipt_tui.cli.output import emit, say
from receipt_tui.errors import Denied, ReceiptError
from receipt_tui.storage.store import Store

_BLOCK = 2
_FOLDER = click.Path(file_okay=False, path_type=Path)

EXAMPLES = """\b
Examples:
  receipt-tui hook claude-code --install ~/src/shop
  receipt-tui hook gemini --install ~/src/shop --inbox ~/inbox --timeout 30m
"""


@click.command("hook", epilog=EXAMPLES)
@click.argument("host_name", type=click.Choice(HOST_NAMES))
@click.option(
    "--install",
    "install_into",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    is_flag=False,
    flag_value=".",
    metavar="[PROJECT]",
    help="Merge the hook into this project's settings for the host. Default: the current directory.",
)
@duration_option("--timeout", default="10m", help="How long a held call waits before it is blocked.")
@inbox_option
@click.option(
    "--home", type=_FOLDER, metavar="DIR", help="The home. Default: RECEIPT_TUI_HOME or the platform's."
)
@click.option(
    "--project", type=_FOLDER, metavar="DIR", help="Where edits go through. Default: the agent's directory."
)
@click.pass_obj
def hook_command(
    place: Place,
    host_name: str,
    install_into: Path | None,
    timeout: float,
    inbox: Path | None,
    home: Path | None,
    project: Path | None,
) -> None:
    """Gate the tool calls of Claude Code, Codex or Gemini CLI.

    The host runs this for each tool call, with the event on standard input. Exit 0 lets the call go on.
    Exit 2 blocks it, and the reason goes to the model.
    """
    host = host_named(host_name)
    if install_into:
        store = Store(inbox or place.inbox, home, place.read_only)
        target = project if project and install_into == Path() else install_into
        _install(store, host, target.resolve(), timeout)
        return
    if sys.stdin.isatty():
        raise click.UsageError("this expects the host's event on standard input; to set it up, add --install")
    # With no handler, the alarm ends even a hook that is stuck outside Python. The shell then exits 2.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(math.ceil(timeout) + GRACE_SECONDS)
    signal.signal(signal.SIGTERM, _give_up)
    try:
        event = events.read_event(sys.stdin.buffer)
        reply = events.answer(
            Store(inbox or place.inbox, home, place.read_only), host, event, project, timeout
        )
    except (ReceiptError, OSError) as error:
        _block(f"receipt-tui: {error}")
    except BaseException as error:  # Any other exit code lets some host run the tool.
        from receipt_tui.storage.debug_log import log_bug

        _block(*f"receipt-tui stopped on {log_bug(error)}".splitlines())
    finally:
        signal.alarm(0)
    if reply:
        print(json.dumps(reply))


def _install(store: Store, host: Host, project: Path, timeout: float) -> None:
    changed = install(store, host, project, timeout)
    emit(f"{'Installed' if changed else 'Already installed'} in {project / host.settings_file}")
    say(f"Held calls go to {store.inbox}.", host.next_step, "Then check it with `receipt-tui doctor` there.")


def _give_up(*_: object) -> NoReturn:
    raise Denied("the hook was stopped before anyone decided")


def _block(*reason: str) -> NoReturn:
    say(*reason)
    sys.exit(_BLOCK)
