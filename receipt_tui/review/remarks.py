"""Taking a receipt and leaving a note. Both are signed, so that no agent can speak for an operator."""

from typing import Literal

from receipt_tui.errors import BadInput, Conflict, Refused
from receipt_tui.review.cases import Case
from receipt_tui.review.histories import Histories
from receipt_tui.review.operators import Signer
from receipt_tui.storage.entries import Chain, NewEntry, new_id
from receipt_tui.storage.store import Store
from receipt_tui.trust.decisions import Remark

LONGEST_NOTE = 2_000


def take(store: Store, signer: Signer, case: Case) -> Remark:
    """Taking it over from a colleague is allowed, but only from one whom `case` showed."""
    return _record(store, signer, case, "took")


def give_back(store: Store, signer: Signer, case: Case) -> Remark:
    if not case.history.taken_by:
        raise Refused(f"nobody has taken {case.reference}")
    return _record(store, signer, case, "gave back")


def leave_note(store: Store, signer: Signer, case: Case, text: str) -> Remark:
    return _record(store, signer, case, "noted", checked_note(text))


def checked_note(text: str) -> str:
    if not 0 < len(text.strip()) <= LONGEST_NOTE:
        raise BadInput(f"a note needs some text, of at most {LONGEST_NOTE:,} characters")
    return text.strip()


def _record(
    store: Store,
    signer: Signer,
    case: Case,
    act: Literal["took", "gave back", "noted"],
    text: str | None = None,
) -> Remark:
    store.require_writable()
    store.catch_up()
    Histories(store).roster.require_signer(signer.identity, signer.key.public_key)
    remark, statement = Remark(
        id=new_id(), act=act, text=text, identity=signer.identity, at=store.clock.now(), digest=case.digest
    ).as_stored()
    new = NewEntry(
        remark.id, "remark", statement, case.digest, case.reference.location, None, signer.key.sign(statement)
    )
    while True:
        seen = store.ledger.versions(Chain("digest", case.digest))
        taker = Histories(store).of(case.digest, at=case.path).taken_by
        if act != "noted" and taker not in (None, case.history.taken_by, signer.identity):
            raise Conflict(f"{taker} took {case.reference} meanwhile")
        if store.ledger.add_if_unchanged(new, seen):
            return remark
