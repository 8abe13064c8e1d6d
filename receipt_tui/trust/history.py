"""All that the ledger says about one version of one receipt."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from receipt_tui.receipt.terms import Syntax
from receipt_tui.trust.authority import ApprovalRule, Requirement, requirement
from receipt_tui.trust.decisions import (
    Decision,
    Hold,
    Outcome,
    Release,
    Remark,
    Scope,
    TurnNote,
    Use,
    WorkspaceReport,
)
from receipt_tui.trust.roster import Member

ApprovalStatus = Literal["live", "used", "expired", "cancelled", "void"]
_CLOCK_DRIFT = timedelta(seconds=5)


class Signed(NamedTuple):
    decision: Decision
    seq: int
    statement: str
    signature: str
    signer: Member | None
    """Who was enrolled with the signing key at the time; None when the signature doesn't verify."""
    misplaced: str | None = None
    """Why it doesn't belong where it stands, as when it was copied from another ledger."""

    @property
    def verified(self) -> bool:
        return self.signer is not None

    def is_postdated(self, now: datetime) -> bool:
        """Such an approval would otherwise last far longer than its signer, or policy, allowed."""
        return self.decision.decided_at > now + _CLOCK_DRIFT

    @property
    def scope(self) -> Scope:
        return self.decision.scope or Scope(uses=0)


class History(NamedTuple):
    rules: tuple[ApprovalRule, ...] = ()
    decisions: tuple[Signed, ...] = ()
    uses: tuple[Use, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    holds: tuple[Hold, ...] = ()
    releases: tuple[Release, ...] = ()
    waiting: tuple[Hold, ...] = ()
    """The holds whose agents are still there."""
    read_as: Syntax | None = None
    """How the file in hand is read, where there is one."""
    restored_seq: int = 0
    """Where the ledger was restored from a backup. What followed the backup is lost, uses included."""
    turn_notes: tuple[TurnNote, ...] = ()
    damaged_seq: int = 0
    """The last entry about this receipt that a fleet's replica refused. It may have been a use or a rejection."""
    remarks: tuple[Remark, ...] = ()
    reports: tuple[WorkspaceReport, ...] = ()

    @property
    def taken_by(self) -> str | None:
        """The operator who has said that they are dealing with it."""
        last = next((remark for remark in reversed(self.remarks) if remark.act != "noted"), None)
        return last.identity if last and last.act == "took" else None

    @property
    def recorded(self) -> bool:
        """Whether a hook wrote this receipt from its record of a turn."""
        return any(note.event == "written" for note in self.turn_notes)

    @property
    def has_unseen_rewrite(self) -> bool:
        """Something else ran in place of the approved call, and nobody has signed anything since."""
        last_signed = self.decisions[-1].decision.decided_at if self.decisions else None
        return any(each.rewritten and last_signed and each.at >= last_signed for each in self.outcomes)

    @property
    def held_by_gate(self) -> bool:
        """Whether a gate wrote this receipt about a real call. Any other is an agent's own account."""
        return any(hold.live_call for hold in self.holds)

    @property
    def approvals(self) -> list[Signed]:
        """The approvals that no later rejection, revocation or dismissal has cancelled."""
        last_no = max((each.seq for each in self.decisions if each.decision.verdict != "approved"), default=0)
        return [each for each in self.decisions if each.seq > last_no]

    def requirement(self, approval: Signed) -> Requirement:
        return requirement(self.rules, approval.decision.risk, approval.decision.classes)

    def objection(self, approval: Signed) -> str | None:
        """Why the approval counts for nothing under today's signers and policy."""
        if not approval.signer:
            return "the approval's signature is not from an enrolled key"
        if not approval.signer.active:
            return f"{approval.signer.identity} is no longer a signer"
        if approval.seq < self.restored_seq:
            return "the approval is from before the ledger was restored, so it may have been used or revoked"
        if approval.misplaced:
            return approval.misplaced
        if approval.seq < self.damaged_seq:
            return "a later entry about this receipt is malformed, so it must be approved again"
        if self.read_as and approval.decision.read_as != self.read_as:
            return f"it was approved as {approval.decision.read_as}, and under this name it is {self.read_as}"
        return self.requirement(approval).objection(approval.decision, approval.signer.roles)

    def uses_left(self, approval: Signed) -> int | None:
        """None when there is no limit."""
        if approval.scope.uses is None:
            return None
        return approval.scope.uses - sum(approval.decision.id in use.decision_ids for use in self.uses)

    def status(self, approval: Signed, now: datetime) -> ApprovalStatus:
        left = self.uses_left(approval)
        if left is not None and left <= 0:
            return "used"
        if any(each.seq > approval.seq and each.decision.verdict != "approved" for each in self.decisions):
            return "cancelled"
        if not approval.decision.expires_at or now >= approval.decision.expires_at:
            return "expired"
        return "void" if self.objection(approval) or approval.is_postdated(now) else "live"

    def live(self, now: datetime) -> list[Signed]:
        return [approval for approval in self.approvals if self.status(approval, now) == "live"]

    def in_force(self, now: datetime) -> list[Signed]:
        """The approvals that have neither expired nor been voided, even those whose uses are spent."""
        return [
            each
            for each in self.approvals
            if now < (each.decision.expires_at or now) and not self.objection(each)
        ]

    def people_needed(self, approvals: list[Signed]) -> int:
        return max((self.requirement(approval).people for approval in approvals), default=1)

    def quorum(self, approvals: list[Signed]) -> list[Signed]:
        """As many approvals as policy asks for, or none. They must agree on any replacement, and the latest wins."""
        for wording in dict.fromkeys(each.scope.replacement for each in reversed(approvals)):
            if chosen := self._enough_people(
                [each for each in approvals if each.scope.replacement == wording]
            ):
                return chosen
        return []

    def _enough_people(self, approvals: list[Signed]) -> list[Signed]:
        """The first approvals that make up the number. No two may share a person or a key."""
        chosen: list[Signed] = []
        seen: set[str] = set()
        for approval in approvals:
            marks = {
                approval.decision.identity.casefold(),
                approval.signer.public_key if approval.signer else "",
            }
            if seen.isdisjoint(marks):
                chosen.append(approval)
                seen |= marks
                if len(chosen) >= self.people_needed(chosen):
                    return chosen
        return []

    def quorums(self, approvals: list[Signed]) -> list[list[Signed]]:
        """A quorum for each action that has one. Approvals of different actions don't add up."""
        by_action: dict[str, list[Signed]] = {}
        for approval in approvals:
            for action_id in [action.id for action in approval.scope.actions] or [""]:
                by_action.setdefault(action_id, []).append(approval)
        return [chosen for naming in by_action.values() if (chosen := self.quorum(naming))]

    def outcome_of(self, use: Use) -> Outcome | None:
        return next((outcome for outcome in self.outcomes if outcome.use_id == use.id), None)

    def has_stopped_waiting(self, now: datetime) -> bool:
        """Whether each hold has ended or is past its deadline. The ledger alone can't tell that an agent has died."""
        return all(now >= hold.deadline or self.how_it_ended(hold) != "died" for hold in self.holds)

    def how_it_ended(self, hold: Hold) -> str:
        """For a hold that no longer waits: `went through`, a release's reason, or `died`."""
        if any(use.hold_id == hold.id for use in self.uses):
            return "went through"
        return next((release.why for release in self.releases if release.hold_id == hold.id), "died")
