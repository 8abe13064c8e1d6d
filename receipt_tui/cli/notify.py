"""`notify`."""

import sys

import click

from receipt_tui.cli.listing import whole_queue
from receipt_tui.cli.options import catch_up, duration_option, pass_store_as_it_is
from receipt_tui.cli.output import say
from receipt_tui.errors import BadInput
from receipt_tui.queue.query import parse_query
from receipt_tui.storage.store import Store


@click.command(epilog="Example: receipt-tui notify ntfys://ntfy.example.com/on-call --filter risk:high")
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option("--filter", "query", default="", metavar="QUERY", help="Only receipts that match.")
@duration_option("--overdue", default="30m", help="When an open receipt is announced once more.")
@click.option("--once", is_flag=True, help="Send what is due and exit: 1 if something could not be sent.")
@pass_store_as_it_is
def notify_command(store: Store, urls: tuple[str, ...], query: str, overdue: float, once: bool) -> None:
    """Send a message to apprise URLs when a receipt needs you. Default: `notify` in config.toml."""
    from receipt_tui.shift.notifier import Notifier

    wanted = parse_query(query)
    if not (urls := urls or store.settings.notify):
        raise BadInput(f"give an apprise URL, or set `notify` in {store.home / 'config.toml'}")
    notifier = Notifier(store, urls, wanted, overdue, say)
    if not once:
        notifier.follow()
    catch_up(store)
    sys.exit(0 if notifier.announce(whole_queue(store)).sent else 1)
