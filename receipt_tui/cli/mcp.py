"""`mcp`: gates the tool calls that go to an MCP server."""

import asyncio
import os
import sys

import click

from receipt_tui.cli.options import duration_option, owner_option, pass_store_as_it_is, profile_option
from receipt_tui.cli.output import say
from receipt_tui.storage.store import Store

EXAMPLES = """\b
Examples, as the server's command in an MCP client's settings:
  receipt-tui mcp --inbox /srv/inbox -- python billing_server.py
  receipt-tui mcp --owner support-bot --patience 50s -- node mail-server.js
"""


@click.command("mcp", epilog=EXAMPLES, context_settings={"allow_interspersed_args": False})
@click.argument("server", nargs=-1, required=True, metavar="-- SERVER...")
@duration_option("--timeout", default="10m", help="How long a call stays held before it is refused.")
@duration_option(
    "--patience",
    default=None,
    help='How long a request waits before it is told "still pending". Keep it under the client\'s timeout. '
    "Default: 9m30s for Claude Code and Gemini CLI, 50s for Codex, 3s for any other client.",
)
@owner_option
@click.option(
    "--run-id",
    envvar="RECEIPT_TUI_RUN",
    show_envvar=True,
    metavar="ID",
    help="Give the proxies of one run the same id to follow data between servers. Default: a new one.",
)
@profile_option
@pass_store_as_it_is
def mcp_command(
    store: Store,
    server: tuple[str, ...],
    timeout: float,
    patience: float | None,
    owner: str | None,
    run_id: str | None,
    profile: str,
) -> None:
    """Start an MCP server behind the gate, over standard input and output.

    Each tools/call is let through, held or denied by policy. Everything else passes unchanged.
    Exits as the server did.
    """
    from receipt_tui.adapters.mcp.proxied_calls import Options
    from receipt_tui.adapters.mcp.stdio import serve

    options = Options(run_id or f"mcp-{os.urandom(8).hex()}", owner or "mcp", timeout, patience, profile)
    sys.exit(asyncio.run(serve(store, server, options, lambda text: say(*text.splitlines()))))
