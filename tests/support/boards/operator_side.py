"""What the operator does and sees, by the real commands."""

import json
from datetime import timedelta

from receipt_tui.adapters.syncing import syncers
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.store import Store
from tests.support.processes import run


def configure(store, text):
    store.home.mkdir(exist_ok=True)
    (store.home / "config.toml").write_text(text)


def sync(status=0):
    done = run("sync", "--once")
    assert done.returncode == status, done.stdout + done.stderr
    return done


def rows(*options):
    """As the inbox is, without a sync."""
    done = run("--read-only", "list", "--json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def the_row():
    (row,) = rows("--all")
    return row


def shown():
    return json.loads(run("show", the_row()["path"], "--json").stdout)


def decide(verdict, *options):
    """By the command, which posts at once."""
    done = run(verdict, the_row()["path"], *options)
    assert done.returncode == 0, done.stderr
    return done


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
