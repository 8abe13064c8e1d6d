"""`demo`: the console on a throwaway inbox, with a real process held at the gate."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from receipt_tui.cli.options import require_terminal
from receipt_tui.cli.output import say
from receipt_tui.review import operators
from receipt_tui.storage.store import Store

_PACKAGE = Path(__file__).parent.parent
_REQUEST = [
    "--task=DEMO-1 Approve me: a real process is waiting",
    "--class=external-send",
    "--owner=demo-agent",
    "--rollback=nothing to undo, this is a sandbox",
    "--timeout=1h",
]
_SCRIPT = """\
echo "status-page-$$" > "$RECEIPT_TUI_CONFIRMATION"
cat > ../inbox/.demo.tmp <<END
Task: DEMO-2
Owner: demo-agent
Status: completed
Summary: You approved, so the demo agent went on (process $$)
Risk tier: high
Before action:
  - intended side effect: announce the all-clear to subscribers
Validation:
  - status page written: passed
Rollback: nothing to undo, this is a sandbox
END
mv ../inbox/.demo.tmp ../inbox/demo-agent-went-on.txt
echo "published the status page"
"""


@click.command(epilog="Example: receipt-tui demo")
def demo_command() -> None:
    """Try the console in a sandbox: sample receipts, a throwaway key, and an agent that waits for you."""
    from receipt_tui.console.launch import open_console

    require_terminal()
    for name in ("RECEIPT_TUI_KEY", "RECEIPT_TUI_DATABASE", "RECEIPT_TUI_FLEET"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="receipt-tui-demo-") as folder:
        sandbox = Path(folder)
        # A wheel carries the samples; a checkout has them as its inbox.
        shutil.copytree(
            next(filter(Path.is_dir, [_PACKAGE / "samples", _PACKAGE.parent / "inbox"])), sandbox / "inbox"
        )
        store = Store(sandbox / "inbox", sandbox / "home")
        signer = operators.set_up_throwaway(store, "you@example.com")
        with _start_agent(store, sandbox / "project") as agent:
            try:
                open_console(store, signer)
            finally:
                agent.terminate()
            said, _ = agent.communicate()
    say("The demo agent said:", *(f"  {line}" for line in said.splitlines()), "The sandbox is removed.")


def _start_agent(store: Store, project: Path) -> "subprocess.Popen[str]":
    project.mkdir()
    (project / "publish-status-page.sh").write_text(_SCRIPT)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "receipt_tui", "run", *_REQUEST, "--", "sh", "publish-status-page.sh"],
        cwd=project,
        env={**os.environ, "RECEIPT_TUI_HOME": str(store.home), "RECEIPT_TUI_INBOX": str(store.inbox)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
