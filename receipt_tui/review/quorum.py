"""How far a receipt has got under a rule that wants several people to approve."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from receipt_tui.receipt.terms import OPEN_STATES
from receipt_tui.review.cases import Case
from receipt_tui.review.histories import Histories
from receipt_tui.trust.history import Signed

_MOST_NAMED = 5


class Quorum(NamedTuple):
    signed: tuple[str, ...]
    needed: int
    may_sign: tuple[str, ...]
    """The other enrolled people whom policy allows to approve it."""

    def describe(self) -> str:
        count = f"{len(self.signed)} of {self.needed}"
        so_far = f"{count}, signed by {', '.join(self.signed)}" if self.signed else f"{count} signed"
        names = [*self.may_sign[:_MOST_NAMED]]
        if more := len(self.may_sign) - len(names):
            names.append(f"{more} more")
        if len(self.signed) + len(self.may_sign) < self.needed:
            return f"{so_far}; too few people may sign it, so enrol another signer"
        return f"{so_far}; {' or '.join(names)} may sign"


def quorum_of(case: Case, now: datetime) -> Quorum | None:
    """None unless the case waits for an approval that takes several people."""
    history = case.history
    if not (history.rules and case.document and (case.state in OPEN_STATES or history.waiting)):
        return None
    from receipt_tui.review.approval_terms import Terms, requirement_for  # Most homes have no rules.

    live = history.live(now)
    if history.quorums(live) or not (live or case.assessment.held_actions or history.waiting):
        return None
    requirement = history.requirement(live[0]) if live else requirement_for(case, Terms())
    if requirement.people < 2:
        return None
    signed = _most_in_agreement(live)
    others = (
        member.identity
        for member in Histories(case.document.store).roster.members
        if member.active
        and member.identity not in signed
        and not requirement.objection_to_signer(member.identity, member.roles, case.receipt.owner)
    )
    return Quorum(signed, requirement.people, tuple(dict.fromkeys(others)))


def _most_in_agreement(approvals: list[Signed]) -> tuple[str, ...]:
    """People count together only where they approved the same action, in the same words."""
    people: dict[tuple[str | None, ...], dict[str, None]] = defaultdict(dict)
    for approval in approvals:
        for action_id in [action.id for action in approval.scope.actions] or [""]:
            people[action_id, approval.scope.replacement][approval.decision.identity] = None
    return max(map(tuple, people.values()), key=len, default=())
