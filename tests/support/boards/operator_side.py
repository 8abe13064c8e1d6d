"""What the operator does and sees, by the real commands. They run in this process, which is far quicker."""

import json
from datetime import timedelta

from click.testing import CliRunner

from receipt_tui.adapters.syncing import syncers
from receipt_tui.cli.main import receipt_tui
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store


def command(*arguments, status=0):
    done = CliRunner().invoke(receipt_tui, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def configure(store, text):
    store.home.mkdir(exist_ok=True)
    (store.home / "config.toml").write_text(text)


def sync(status=0):
    return command("sync", "--once", status=status)


def rows(*options):
    """As the inbox is, without a sync."""
    return json.loads(command("--read-only", "list", "--json", *options).stdout)


def the_row():
    (row,) = rows("--all")
    return row


def decide(verdict, *options):
    """By the command, which posts at once."""
    return command(verdict, the_row()["path"], *options)


def the_case(store):
    return open_case(store, the_row()["path"])


def approve_unposted(store, signer, **terms):
    """As when the process is killed right after signing. Returns the decision."""
    return deciding.approve(store, signer, the_case(store), Terms(**terms)).decision


def sync_later(monkeypatch, seconds):
    """One round in this process, with its clock put forward."""
    store, news = Store(), []
    later = store.clock.now() + timedelta(seconds=seconds)
    with monkeypatch.context() as patch:
        patch.setattr(store.clock, "now", lambda: later)
        for syncer in syncers(store):
            syncer.once(news.append)
    return news
