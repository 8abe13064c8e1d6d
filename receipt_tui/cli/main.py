"""The entry point. A command's module is imported only when that command runs."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from receipt_tui.cli.faults import bugs_logged, errors_explained
from receipt_tui.cli.options import Place, inbox_option, require_terminal
from receipt_tui.console import garbage

# Each command is the function `NAME_command` in the module given.
COMMANDS = {
    "list": "listing",
    "show": "show",
    "check": "check",
    "schema": "check",
    "seam": "seam_trace",
    "trace": "seam_trace",
    "approve": "approve_reject",
    "reject": "approve_reject",
    "answer": "approve_reject",
    "revoke": "approve_reject",
    "dismiss": "approve_reject",
    "take": "take_note",
    "note": "take_note",
    "verify": "hold_wait",
    "hold": "hold_wait",
    "wait": "hold_wait",
    "run": "run",
    "hook": "hook",
    "mcp": "mcp",
    "explain": "explain",
    "log": "log_audit",
    "standing": "log_audit",
    "audit": "log_audit",
    "report": "report_archive",
    "archive": "report_archive",
    "notify": "notify",
    "sync": "sync",
    "init": "signers",
    "signers": "signers",
    "fleet": "fleet",
    "demo": "demo",
    "doctor": "doctor",
    "completion": "completion",
}

EXAMPLES = """\b
Examples:
  receipt-tui                              open the console
  receipt-tui demo                         try it in a sandbox
  receipt-tui list --filter risk:high      what needs a human most
  receipt-tui run -- terraform apply       run a command once it is approved
"""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"receipt_tui.cli.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with errors_explained():
            return super().invoke(ctx)


@click.group(
    cls=Commands,
    invoke_without_command=True,
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@inbox_option
@click.option("--read-only", is_flag=True, help="Look, but decide and write nothing.")
@click.version_option(package_name="receipt-tui")
@click.pass_context
def receipt_tui(context: click.Context, inbox: Path | None, read_only: bool) -> None:
    """Triage the receipts that agents hand over, and sign decisions that their gates enforce.

    Without a command, opens the console. Exit 0 is yes, 1 is no, 2 is a wrong call or an unreadable file.
    """
    context.obj = place = Place(inbox, read_only)
    if context.invoked_subcommand is None:
        require_terminal()
        from receipt_tui.console.launch import open_console

        open_console(place.store())


def main() -> None:
    with garbage.for_a_command(), bugs_logged():
        receipt_tui(prog_name="receipt-tui")
