"""Options that several commands share."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from receipt_tui.receipt.terms import ACTION_CLASSES, PROFILES, ActionClass, action_class_named
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import parse_duration


class Place(NamedTuple):
    """The options given before the command's name."""

    inbox: Path | None
    read_only: bool

    def store(self, inbox: Path | None = None) -> Store:
        return Store(inbox or self.inbox, read_only=self.read_only)


def _action_class(name: str) -> ActionClass:
    if known := action_class_named(name):
        return known
    raise ValueError(f"use one of {', '.join(ACTION_CLASSES)}")


RECEIPT_FILE = click.Path(readable=False)
"""Click checks nothing, since the name may be `FILE#N` and our own errors say more."""

owner_option = click.option(
    "--owner", metavar="NAME", envvar="RECEIPT_TUI_AGENT", help="The agent. Default: RECEIPT_TUI_AGENT."
)
inbox_option = click.option(
    "--inbox",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The inbox. Default: RECEIPT_TUI_INBOX, the configured one, ./inbox if it exists, or your own.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
profile_option = click.option(
    "--profile",
    type=click.Choice(PROFILES),
    default="strict",
    show_default=True,
    help="strict lets reads and edits in the project through. routine adds local, reversible work.",
)
class_option = click.option(
    "--class",
    "action_class",
    type=_action_class,
    metavar="CLASS",
    help=f"One of {', '.join(ACTION_CLASSES)}.",
)


def duration_option(*names: str, default: str | None, help: str) -> Callable[[Any], Any]:
    """An option such as `30m`, which reaches the command in seconds."""
    return click.option(
        *names, type=parse_duration, metavar="DURATION", default=default, show_default=True, help=help
    )


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("the console needs a terminal; in a script, use `receipt-tui list`")


def pass_store(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--inbox`, and passes the store as the first argument. In a fleet, it is first brought in step."""

    @pass_store_as_it_is
    @functools.wraps(command)
    def in_step(store: Store, /, **options: Any) -> None:
        catch_up(store)
        command(store, **options)

    return in_step


def catch_up(store: Store) -> None:
    from receipt_tui.gate.turns.opening import finish_abandoned

    finish_abandoned(store)
    if store.database:
        from receipt_tui.cli.output import say
        from receipt_tui.review.in_step import bring_in_step

        say(*(f"receipt-tui: {fault}" for fault in bring_in_step(store)))


def pass_store_as_it_is(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that needs no database, or that deals with it in its own way."""

    @inbox_option
    @click.pass_obj
    @functools.wraps(command)
    def with_store(place: Place, /, inbox: Path | None, **options: Any) -> None:
        command(place.store(inbox), **options)

    return with_store
