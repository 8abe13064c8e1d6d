"""Which receipts a notifier has yet to announce. What was sent is kept in the home, so restarts repeat nothing."""

import hashlib
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from receipt_tui.queue.rows import Row
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.locks import locked
from receipt_tui.storage.store import Store
from receipt_tui.storage.tiny import open_table

FORMAT_VERSION = 1


class Notice(NamedTuple):
    row: Row
    overdue: bool


def announce(
    store: Store, channel: str, rows: list[Row], overdue_after: float, send: Callable[[list[Notice]], bool]
) -> bool:
    """Sends what is due among the open `rows`. False when `send` failed, and it is then due again."""
    store.require_writable()
    # A channel's address is a secret, so only its hash is stored.
    folder = home_folder(
        store.home, "notified", hashlib.sha256(os.fsencode(f"{store.inbox}\0{channel}")).hexdigest()[:16]
    )
    with locked(folder / ".lock"):
        table, now = open_table(folder / "sent.json", "sent"), time.time()
        before: dict[str, Any] = next((document["receipts"] for document in table.all()), {})
        renamed = {sent["digest"]: sent for sent in before.values()}
        after, notices = {}, []
        for row in rows:
            sent = before.get(_key(row)) or renamed.get(row.digest)
            first_seen = sent["first_seen"] if sent else now
            # A handoff time in the future must not keep it from ever being overdue.
            overdue = now - min(row.at, first_seen) >= overdue_after or bool(sent and sent["overdue"])
            if not sent or overdue != sent["overdue"]:
                notices.append(Notice(row, overdue))
            after[_key(row)] = {"digest": row.digest, "first_seen": first_seen, "overdue": overdue}
        if notices and not send(notices):
            return False
        if after != before:
            table.upsert({"version": FORMAT_VERSION, "receipts": after}, lambda _: True)
    return True


def _key(row: Row) -> str:
    """A receipt that is merely edited is not news. One that becomes readable or riskier is."""
    return f"{row.key} {row.risk} {row.state == 'unreadable'}"
