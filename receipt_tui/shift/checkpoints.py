"""A fleet's checkpoints: heads that an operator has signed into the database, so that every audit checks one.

Each receipt has a chain of its own. Without a checkpoint, only a machine that saw an entry would miss it.
"""

import re

from receipt_tui.review.histories import Histories
from receipt_tui.review.operators import Signer
from receipt_tui.storage.entries import Head, NewEntry, new_id
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import Remark, clock
from receipt_tui.trust.signatures import signing_key

_KEY = "checkpoint"
_WORDS = "the fleet's ledger has this hash up to entry "


def sign_checkpoint(store: Store, signer: Signer, head: Head) -> None:
    """It is a signed note whose subject is the head's hash, where other notes have a receipt's."""
    note = Remark(
        id=new_id(),
        act="noted",
        text=f"{_WORDS}{head.seq}",
        identity=signer.identity,
        at=store.clock.now(),
        digest=head.hash,
    )
    statement = note.as_json()
    store.ledger.note(
        NewEntry(note.id, "remark", statement, head.hash, key=_KEY, signature=signer.key.sign(statement))
    )


def last_checkpoint(store: Store) -> tuple[Head, str] | None:
    """The latest that an enrolled key has signed, and who did so when."""
    histories, signed = Histories(store), []
    for entry in (entry for entry in store.ledger.keyed(_KEY) if entry.kind == "remark"):
        note = histories.record(Remark, entry)
        signer = histories.roster.holder_of(signing_key(entry.body, entry.signature or ""), entry.seq)
        if signer and (match := re.fullmatch(rf"{_WORDS}(\d+)", note.text or "")):
            signed.append((note.at, Head(int(match[1]), note.digest), signer.identity))
    if not signed:
        return None
    at, head, identity = max(signed)
    return head, f"the checkpoint that {identity} signed at {clock(at)}"
