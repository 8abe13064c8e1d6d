"""`doctor`: checks the set-up and the hooks."""

import sys
from pathlib import Path

import click

from receipt_tui.adapters.hooks import HOST_NAMES, host_named
from receipt_tui.adapters.hooks.proof import check_hook, is_meant_for
from receipt_tui.cli.options import Place, inbox_option, json_option
from receipt_tui.cli.output import emit_all, emit_json
from receipt_tui.errors import BadInput
from receipt_tui.shift.checkups import Checkup, check_set_up
from receipt_tui.storage.store import Store

EXAMPLES = """\b
Examples:
  receipt-tui doctor                            the set-up, and the hooks of this directory
  receipt-tui doctor ~/src/shop --host codex    fail unless that project gates Codex
"""


@click.command("doctor", epilog=EXAMPLES)
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--host", "required", type=click.Choice(HOST_NAMES), multiple=True, help="Require its hook.")
@inbox_option
@json_option
@click.pass_obj
def doctor_command(
    place: Place, project: Path, required: tuple[str, ...], inbox: Path | None, as_json: bool
) -> None:
    """Check the home, ledger, signer, inbox and policy, and send a test call through PROJECT's hooks.

    PROJECT may be any folder in which an agent starts, such as a subfolder or a worktree.
    Exits 1 if a check fails. Warnings leave the exit code alone.
    """
    try:
        store = place.store(inbox)
    except BadInput as error:
        checkups = [Checkup("settings", "failed", str(error))]
    else:
        checkups = [*check_set_up(store), *_check_hooks(store, project.resolve(), required)]
    if as_json:
        emit_json([checkup._asdict() for checkup in checkups])
    else:
        width = max(len(checkup.subject) for checkup in checkups)
        emit_all(f"{status:<7}  {subject:<{width}}  {detail}" for subject, status, detail in checkups)
    sys.exit(1 if any(checkup.status == "failed" for checkup in checkups) else 0)


def _check_hooks(store: Store, project: Path, required: tuple[str, ...]) -> list[Checkup]:
    hosts = [
        host
        for host in map(host_named, HOST_NAMES)
        if host.name in required or is_meant_for(store, host, project)
    ]
    if not hosts:
        return [Checkup("hooks", "warning", f"none in {project}: `receipt-tui hook HOST --install` adds one")]
    return [checkup for host in hosts for checkup in check_hook(store, host, project)]
