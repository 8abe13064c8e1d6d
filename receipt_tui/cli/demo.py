"""`demo`: the console on a throwaway inbox, with a scripted coding agent at work behind the real hook."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from receipt_tui.cli.demo_agent import make_project
from receipt_tui.cli.options import require_terminal
from receipt_tui.cli.output import say
from receipt_tui.errors import BadInput
from receipt_tui.review import operators
from receipt_tui.storage.store import Store

_PACKAGE = Path(__file__).parent.parent


@click.command(epilog="Example: receipt-tui demo")
def demo_command() -> None:
    """Try the console in a sandbox: sample receipts, a throwaway key, and an agent that waits for you.

    The agent changes a small repository, tests and commits, and asks to push. Its turn then ends in a receipt
    with the diff, the test results and a question. Press w to see what it waits for.
    """
    from receipt_tui.console.launch import open_console

    require_terminal()
    if not shutil.which("git"):
        raise BadInput("the demo's agent works in a git repository: install git")
    for name in ("RECEIPT_TUI_KEY", "RECEIPT_TUI_DATABASE", "RECEIPT_TUI_FLEET"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="receipt-tui-demo-") as folder:
        sandbox = Path(folder).resolve()
        # A wheel carries the samples; a checkout has them as its inbox.
        shutil.copytree(
            next(filter(Path.is_dir, [_PACKAGE / "samples", _PACKAGE.parent / "inbox"])), sandbox / "inbox"
        )
        store = Store(sandbox / "inbox", sandbox / "home")
        signer = operators.set_up_throwaway(store, "you@example.com")
        with _start_agent(store, sandbox / "shop") as agent:
            try:
                open_console(store, signer)
            finally:
                agent.terminate()
            said, _ = agent.communicate()
    say("The demo agent said:", *(f"  {line}" for line in said.splitlines()), "The sandbox is removed.")


def _start_agent(store: Store, project: Path) -> "subprocess.Popen[str]":
    make_project(project)
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", "receipt_tui.cli.demo_agent"],
        cwd=project,
        env={**os.environ, "RECEIPT_TUI_HOME": str(store.home), "RECEIPT_TUI_INBOX": str(store.inbox)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
