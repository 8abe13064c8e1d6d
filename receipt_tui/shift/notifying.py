"""Which receipts a notifier has yet to announce. What was sent is kept in the home, so restarts repeat nothing."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from math import inf
from pathlib import Path
from typing import Any, Literal, NamedTuple

from receipt_tui.queue.rows import Row
from receipt_tui.storage.home import home_folder
from receipt_tui.storage.locks import locked
from receipt_tui.storage.tiny import open_table
from receipt_tui.text.hashing import sha256_of

FORMAT_VERSION = 1
_LONGEST_WARNING = 15 * 60
# A host that gives up and tries again every minute is one wait to the person who is told.
_SAME_WAIT_SECONDS = 5 * 60

Occasion = Literal["new", "waiting", "about to time out", "missed", "to countersign", "overdue"]


class Notice(NamedTuple):
    row: Row
    occasion: Occasion


class Outlook(NamedTuple):
    sent: bool
    """False when sending failed. The notices are then due again."""
    next_due: float
    """When the next reminder is due."""


@dataclass(frozen=True)
class _Told:
    """What a channel has heard about one receipt."""

    digest: str
    first_seen: float
    overdue: bool = False
    deadline: float = 0
    """The deadline of the last wait that was seen."""
    remind_at: float = 0
    """0 once the reminder has been sent."""
    missed: bool = False
    signers_note: str = ""


def announce(
    home: Path, channel: str, rows: Iterable[Row], overdue_after: float, send: Callable[[list[Notice]], bool]
) -> Outlook:
    """Sends what is due among the `rows` that need a person. `channel` names the inbox and the address."""
    # An address is a secret, so only its hash is stored.
    folder = home_folder(home, "notified", sha256_of(os.fsencode(channel))[:16])
    with locked(folder / ".lock"):
        table, now = open_table(folder / "sent.json", "sent"), time.time()
        stored: dict[str, Any] = next((document["receipts"] for document in table.all()), {})
        before = {key: _Told(**told) for key, told in stored.items()}
        renamed = {told.digest: told for told in before.values()}
        after, notices = {}, []
        for row in rows:
            told = before.get(_key(row)) or renamed.get(row.digest)
            if row.needs_you:
                after[_key(row)], occasion = _news(row, told, now, overdue_after)
                notices += [Notice(row, occasion)] if occasion else []
            elif told and row.state == "abandoned":
                after[_key(row)] = told  # Its host may be between two tries.
        if notices and not send(notices):
            return Outlook(False, inf)
        if after != before:
            receipts = {key: asdict(told) for key, told in after.items()}
            table.upsert({"version": FORMAT_VERSION, "receipts": receipts}, lambda _: True)
    return Outlook(
        True, min((told.remind_at for told in after.values() if told.remind_at > now), default=inf)
    )


def _news(row: Row, known: _Told | None, now: float, overdue_after: float) -> tuple[_Told, Occasion | None]:
    """What the channel will have heard, and the one thing that is worth a message."""
    old = known or _Told(row.digest, now)
    # A handoff time in the future must not keep it from ever being overdue.
    overdue = old.overdue or now - min(row.at, old.first_seen) >= overdue_after
    told = replace(old, digest=row.digest, overdue=overdue, signers_note=row.signers_note)
    occasion: Occasion | None = "overdue" if overdue != old.overdue else None if known else "new"
    if known and row.signers_note.split()[:1] not in ([], ["0"], old.signers_note.split()[:1]):
        occasion = "to countersign"
    if row.missed and not old.missed:
        return replace(told, missed=True), "missed"
    if not row.waiting:
        return told, occasion
    told = replace(told, deadline=row.deadline)
    if row.deadline != old.deadline and now > old.deadline + _SAME_WAIT_SECONDS:
        warning = min(_LONGEST_WARNING, (row.deadline - now) / 2)
        return replace(told, remind_at=row.deadline - warning, missed=False), "waiting" if known else "new"
    if 0 < old.remind_at <= now:
        return replace(told, remind_at=0), "about to time out"
    return told, occasion


def _key(row: Row) -> str:
    """A receipt that is merely edited is not news. One that becomes readable or riskier is."""
    return f"{row.key} {row.risk} {row.state == 'unreadable'}"
