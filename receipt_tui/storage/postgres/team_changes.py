"""A fleet's signers and approval rules. Each home checks every change itself, back to the key that it pins."""

from typing import Any

from receipt_tui.errors import BadInput, Refused
from receipt_tui.storage.allowed_signers import enrolled
from receipt_tui.storage.entries import RULES_KEY
from receipt_tui.storage.interfaces import Ledger
from receipt_tui.storage.postgres.membership import Membership
from receipt_tui.trust.authority import parse_approval_rules
from receipt_tui.trust.decisions import RulesChange, SignerChange
from receipt_tui.trust.keys import fingerprint
from receipt_tui.trust.signatures import signing_key


def require_allowed(ledger: Ledger, kind: str, body: str, signature: str | None, pinned: Membership) -> None:
    """Raises `Refused` unless the change may follow what the ledger holds."""
    roster, key = enrolled(ledger), signing_key(body, signature or "")
    change: Any = (SignerChange if kind == "signer" else RulesChange).model_validate_json(body)
    if change.fleet not in (None, pinned.fleet):
        raise Refused("it was signed for another fleet")
    if isinstance(change, SignerChange):
        roster.after(change, key, seq=0)
        if not roster.members and pinned.founder not in ("", fingerprint(change.public_key)):
            raise Refused(f"the first signer's key is not the one that this home pins, {pinned.founder}")
        return
    roster.require_administrator(change.identity, key)
    before = ledger.last_keyed(RULES_KEY, "rules")
    if change.follows != (before and before.id):
        raise Refused("the rules changed meanwhile: look at them and try again")
    try:
        parse_approval_rules(change.approval)
    except BadInput as error:
        raise Refused(str(error)) from None
