"""`sync`."""

import signal
import sys
from queue import SimpleQueue

import click

from receipt_tui.adapters.syncing import SyncNews, following, syncers
from receipt_tui.cli.options import pass_store_as_it_is
from receipt_tui.cli.output import emit, say
from receipt_tui.errors import BadInput
from receipt_tui.storage.store import Store


@click.command(epilog="Example: receipt-tui sync --once")
@click.option("--once", is_flag=True, help="Sync once and exit: 1 if something could not be fetched or sent.")
@pass_store_as_it_is
def sync_command(store: Store, once: bool) -> None:
    """Keep the inbox in step with the fleet's database, and with each [[board]] in config.toml."""
    store.require_writable()
    each = syncers(store)
    if not each:
        raise BadInput(
            f"there is nothing to sync with: set a database, or add a [[board]] to {store.home / 'config.toml'}"
        )
    faults = []

    def tell(news: SyncNews) -> None:
        (say if news.fault else emit)(f"{news.source}: {news.text}")
        sys.stdout.flush()
        if news.fault and once:
            faults.append(news)

    if once:
        for syncer in each:
            syncer.once(tell)
        if not faults and sys.stderr.isatty():
            say("Everything is in step.")
        sys.exit(1 if faults else 0)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    crashes = SimpleQueue[Exception]()
    with following(each, tell, crashes.put):
        raise crashes.get()
