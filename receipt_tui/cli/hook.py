"""`hook`: gates the tool calls of an agent CLI, and writes a receipt for each of its turns."""

import math
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from receipt_tui.adapters.hooks import HOST_NAMES, host_named, install
from receipt_tui.adapters.hooks.events import HookOptions
from receipt_tui.adapters.hooks.hook_entries import Pins, pins_in
from receipt_tui.adapters.hooks.host import Host
from receipt_tui.cli.faults import bugs_logged, errors_explained
from receipt_tui.cli.hook_call import answer_host
from receipt_tui.cli.options import Place, duration_option, inbox_option
from receipt_tui.cli.output import emit, say
from receipt_tui.receipt.terms import PROFILES
from receipt_tui.storage.files import replace_file
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.settings import invitation_file, users_inbox
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import format_duration, parse_duration

_FOLDER = click.Path(file_okay=False, path_type=Path)
_PROFILE_NOTES = {
    "routine": "tests, builds, commits and other local, reversible work go on without you. "
    "--profile strict holds those too.",
    "strict": "only reads and edits in the project go on without you. "
    "--profile routine also lets tests, builds and commits through.",
}

EXAMPLES = """\b
Examples:
  receipt-tui hook claude-code --install ~/src/shop
  receipt-tui hook gemini --install ~/src/shop --profile strict --timeout 30m
  receipt-tui hook codex --install ~/src/shop --wait-for-answer 2h
  receipt-tui hook codex --uninstall ~/src/shop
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
    help="Gate this project, its subfolders and its worktrees. Default: the current directory.",
)
@click.option(
    "--uninstall",
    "uninstall_from",
    type=_FOLDER,
    is_flag=False,
    flag_value=".",
    metavar="[PROJECT]",
    help="Remove this project's entries from the host's settings.",
)
@click.option(
    "--profile",
    type=click.Choice(PROFILES),
    help="What goes on without a human. Default: strict; a new install writes routine.",
)
@duration_option("--timeout", default="10m", help="How long a held call waits before it is blocked.")
@click.option(
    "--wait-for-answer",
    "answer_timeout",
    type=parse_duration,
    is_flag=False,
    flag_value="1h",
    metavar="[DURATION]",
    help="For an unattended agent: a turn that ends on a question waits this long (1h) for your answer.",
)
@inbox_option
@click.option(
    "--home", type=_FOLDER, metavar="DIR", help="The home. Default: RECEIPT_TUI_HOME or the platform's."
)
@click.option(
    "--project", type=_FOLDER, metavar="DIR", help="Where edits go through. Default: the agent's directory."
)
@click.option("--agent", type=int, metavar="PID", help="The agent's process, by which its death is noticed.")
@click.pass_obj
def hook_command(
    place: Place,
    /,
    host_name: str,
    install_into: Path | None,
    uninstall_from: Path | None,
    profile: str | None,
    inbox: Path | None,
    **given: Any,
) -> None:
    """Gate the tool calls of Claude Code, Codex or Gemini CLI, and get a receipt for each turn.

    The host runs this for each prompt, tool call and end of a turn, with the event on standard input.
    Exit 0 lets the agent go on. Exit 2 blocks a call, and the reason goes to the model.
    """
    options = HookOptions(host_name, inbox=inbox or place.inbox, read_only=place.read_only, **given)
    if install_into and uninstall_from:
        raise click.UsageError("give --install or --uninstall, not both")
    if named := install_into or uninstall_from:
        with bugs_logged(options.home), errors_explained():
            store = Store(options.inbox, options.home, options.read_only)
            store.require_writable()
            project = (options.project if options.project and named == Path() else named).resolve()
            if install_into:
                _install(store, host_named(host_name), project, options, profile)
            else:
                _uninstall(store, host_named(host_name), project)
    elif sys.stdin.isatty():
        raise click.UsageError("this expects the host's event on standard input; to set it up, add --install")
    else:
        sys.exit(answer_host(options._replace(profile=profile) if profile else options))


def _install(store: Store, host: Host, project: Path, options: HookOptions, profile: str | None) -> None:
    entries = install.earlier_install(host, project)
    earlier = pins_in(entries[0]) if entries else None
    kept = _profile_in_force(host, project, earlier) or ("strict" if entries else None)
    inbox = _inbox_for(store, project, earlier, options.inbox)
    pins = Pins(
        python=sys.executable,
        home=str(store.home),
        inbox=inbox,
        project=project,
        seconds=math.ceil(options.timeout),
        profile=profile or kept or "routine",
        answer_seconds=math.ceil(options.answer_timeout or 0),
    )
    changed = install.install(host, pins)
    files = " and ".join(map(str, changed.written))
    emit(f"Installed for {project} in {files}" if files else f"Already installed for {project}")
    emit(*(f"Removed the earlier entries from {file}" for file in changed.cleared))
    emit(
        f"Profile {pins.profile}{', as before' if kept and not profile else ''}: {_PROFILE_NOTES[pins.profile]}"
    )
    if pins.answer_seconds:
        emit(f"A turn that ends on a question waits {format_duration(pins.answer_seconds)} for your answer.")
    if os.environ.get("RECEIPT_TUI_DATABASE"):
        _keep_invitation(store)
    say(f"Held calls and each turn's receipt go to {inbox}.")
    if Path(inbox) != (store.settings.inbox or users_inbox()).resolve():
        say(f"To see them from any folder, run: {shlex.join(['receipt-tui', '--inbox', inbox])}")
    say(host.next_step, "Then check it with `receipt-tui doctor` there.")


def _keep_invitation(store: Store) -> None:
    assert store.fleet
    if store.fleet.membership.operator:
        return say(
            "This is an operator's login, which reads every agent's receipts: invite the agent on its own."
        )
    home_folder(store.home, "fleet")
    replace_file(invitation_file(store.home), f"{store.database}\n{store.membership}\n".encode(), mode=0o600)
    return emit(
        f"Kept this login in {invitation_file(store.home)}, as a host may hide variables from its hooks."
    )


def _profile_in_force(host: Host, project: Path, earlier: Pins | None) -> str | None:
    """That of its own entries, or else of a project around it. An install loosens neither unless it is told to."""
    if earlier:
        return earlier.profile
    around = install.project_at(host, project)
    return install.installed(host)[around].profile if around else None


def _inbox_for(store: Store, project: Path, earlier: Pins | None, given: Path | None) -> str:
    """An earlier install keeps its inbox unless another is named, or it was release 0.1.0's, in the project."""
    is_named = given or os.environ.get("RECEIPT_TUI_INBOX") or store.settings.inbox
    if earlier and not is_named and not Path(earlier.inbox).is_relative_to(project):
        return earlier.inbox
    return str(store.inbox)


def _uninstall(store: Store, host: Host, project: Path) -> None:
    changed = install.uninstall(host, project, store.home)
    files = [*changed.cleared, *changed.written]
    emit(*(f"Removed from {file}" for file in files))
    if around := install.project_at(host, project):
        emit(f"{project} is still gated as a part of {around}: uninstall there")
    elif not files:
        emit(f"Nothing is installed for {project}")
    if around and files:
        say(host.next_step)
