"""The signers, and which changes to them are allowed."""

import re
from collections.abc import Set
from datetime import datetime
from typing import NamedTuple

from receipt_tui.errors import BadInput, Refused
from receipt_tui.trust.decisions import SignerChange

ADMIN = "admin"


def require_plain_name(name: str, what: str = "identity") -> str:
    """`allowed_signers` gives a meaning to spaces, quotes, commas and wildcards."""
    if not re.fullmatch(r"\w[\w.+@:/=-]{0,199}", name):
        raise BadInput(f"'{name}' can't be used as {what}: use letters, digits and . + @ - _ with no spaces")
    return name


class Member(NamedTuple):
    identity: str
    public_key: str
    roles: tuple[str, ...]
    added_seq: int
    removed_seq: int | None = None
    removed_at: datetime | None = None
    listed: bool = True
    """Whether the key still stands in `allowed_signers`."""

    @property
    def active(self) -> bool:
        return self.removed_seq is None and self.listed


class Roster(NamedTuple):
    members: tuple[Member, ...] = ()
    last_change: str | None = None

    def holder_of(self, public_key: str | None, seq: int | None = None) -> Member | None:
        """Who had that key enrolled at ledger entry `seq`, or has now."""
        for member in self.members:
            ended = member.removed_seq is not None and (seq is None or member.removed_seq < seq)
            if member.public_key == public_key and not ended and (seq is None or member.added_seq < seq):
                return member
        return None

    def limited_to(self, listed_words: Set[str]) -> "Roster":
        """Shuts out each member whose key is not among the words of `allowed_signers`."""
        members = (
            member if member.public_key.split()[1] in listed_words else member._replace(listed=False)
            for member in self.members
        )
        return Roster(tuple(members), self.last_change)

    def require_signer(self, identity: str, signed_with: str | None) -> Member:
        member = self.holder_of(signed_with)
        if not (member and member.active and member.identity == identity):
            raise Refused(f"{identity} is not an enrolled signer with this key")
        return member

    def require_administrator(self, identity: str, signed_with: str | None) -> None:
        author = self.holder_of(signed_with)
        if not (author and author.identity == identity and ADMIN in author.roles):
            raise Refused("only an enrolled administrator can change the signers or a fleet's rules")

    def after(self, change: SignerChange, signed_with: str | None, seq: int) -> "Roster":
        """The roster once the change is made. Raises `Refused` for one that may not be made."""
        if change.follows != self.last_change:
            raise Refused("the signers changed meanwhile: look at them and try again")
        founding = not self.members and change.change == "add" and signed_with == change.public_key
        if not founding:
            self.require_administrator(change.identity, signed_with)

        present = self.holder_of(change.public_key)
        if present and present.identity != change.signer:
            raise Refused(f"that key belongs to {present.identity}: each person needs their own")
        if change.change == "remove":
            if not present:
                raise Refused(f"{change.signer} is not enrolled with that key")
            changed = present._replace(removed_seq=seq, removed_at=change.at)
        elif present:
            changed = present._replace(roles=tuple(change.roles), listed=True)
        else:
            changed = Member(change.signer, change.public_key, tuple(change.roles), seq)

        members = (*(member for member in self.members if member is not present), changed)
        if not any(ADMIN in member.roles and member.removed_seq is None for member in members):
            raise Refused("that would leave no administrator: enrol another one first")
        return Roster(members, change.id)
