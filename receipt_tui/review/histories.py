"""Ledger entries as checked records."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from receipt_tui.errors import BadInput
from receipt_tui.receipt.terms import Syntax
from receipt_tui.storage.entries import RESTORE_KEY, RULES_KEY, Identity, LedgerEntry
from receipt_tui.storage.store import Store
from receipt_tui.trust.authority import ApprovalRule, parse_approval_rules
from receipt_tui.trust.decisions import (
    Decision,
    Hold,
    Outcome,
    Record,
    Release,
    Remark,
    RulesChange,
    TurnNote,
    Use,
    WorkspaceReport,
)
from receipt_tui.trust.history import History, Signed
from receipt_tui.trust.roster import Member, Roster

R = TypeVar("R", bound=Record)


class Histories:
    """Reads histories under the signers and the policy as they are when first needed. Make one per operation."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def roster(self) -> Roster:
        from receipt_tui.storage.allowed_signers import read_roster

        return read_roster(self._store.ledger, self._store.signers_file)

    @cached_property
    def _restored_seq(self) -> int:
        mark = self._store.ledger.last_keyed(RESTORE_KEY, "restore")
        return mark.seq if mark else 0

    @cached_property
    def identity(self) -> Identity:
        return self._store.ledger.identity()

    @cached_property
    def rules(self) -> tuple[ApprovalRule, ...]:
        return (*self._fleet_rules, *self.unpublished_rules) if self._store.database else self._own_rules

    @property
    def unpublished_rules(self) -> list[ApprovalRule]:
        """The rules of this home that the fleet's other gates don't know."""
        return [rule for rule in self._own_rules if self._store.database and rule not in self._fleet_rules]

    @cached_property
    def published_rules(self) -> RulesChange | None:
        """Only a fleet has them."""
        entry = self._store.database and self._store.ledger.last_keyed(RULES_KEY, "rules")
        return self.record(RulesChange, entry) if entry else None

    @cached_property
    def _fleet_rules(self) -> tuple[ApprovalRule, ...]:
        return parse_approval_rules(self.published_rules.approval if self.published_rules else [])

    @cached_property
    def _own_rules(self) -> tuple[ApprovalRule, ...]:
        table = self._store.policy_table()
        try:
            # A misspelt heading must not pass for "no rules".
            if unknown := sorted(table.keys() - {"version", "rule", "approval"}):
                raise BadInput(f"'{unknown[0]}' is not a policy key: use version, [[rule]] or [[approval]]")
            return parse_approval_rules(table.get("approval", []))
        except BadInput as error:
            raise BadInput(f"{self._store.policy_file}: {error}") from None

    def of(self, digest: str, read_as: Syntax | None = None, at: str | Path | None = None) -> History:
        """`at` is where the receipt lies, which in a fleet tells whose it is. The default is this machine's."""
        return self.told_by(self._store.ledger.about(digest, str(at) if at else None), read_as, at)

    def told_by(
        self, entries: Sequence[LedgerEntry], read_as: Syntax | None, at: str | Path | None
    ) -> History:
        """`entries` are all those about one digest."""
        if not entries:
            return History(self.rules)
        holds = self._records(Hold, "hold", entries)
        uses, releases = self._records(Use, "use", entries), self._records(Release, "release", entries)
        ended = {use.hold_id for use in uses} | {release.hold_id for release in releases}
        waiting = (
            hold
            for hold in holds
            if hold.id not in ended
            and self._store.clock.now() < hold.deadline
            and self._store.wake_ups.is_listening(entries[0].digest or "", hold.id)
        )
        decisions = tuple(self._decisions(entries, at))
        outcomes = self._records(Outcome, "outcome", entries)
        return History(
            self.rules,
            decisions,
            uses,
            outcomes,
            holds,
            releases,
            tuple(waiting),
            read_as,
            self._restored_seq,
            self._records(TurnNote, "turn", entries),
            damaged_seq=max((entry.seq for entry in entries if entry.kind == "fault"), default=0),
            remarks=tuple(self._remarks(entries)),
            reports=self._records(WorkspaceReport, "report", entries),
        )

    def _decisions(self, entries: Sequence[LedgerEntry], at: str | Path | None) -> Iterator[Signed]:
        # Each decision names the entry that it follows, which must be the last "no" or a later entry.
        # An approval that names any other was signed elsewhere, or before that "no".
        may_follow: set[str | None] = {None}
        for entry in entries:
            if entry.kind == "decision":
                signed = self.signed(entry)
                is_inherited = entry.seq <= self.identity.inherited
                if not is_inherited and (misplaced := self._misplacement(signed.decision, may_follow, at)):
                    signed = signed._replace(misplaced=misplaced)
                if signed.decision.verdict != "approved":
                    may_follow = set()
                yield signed
            may_follow.add(entry.id)

    def _misplacement(
        self, decision: Decision, may_follow: set[str | None], at: str | Path | None
    ) -> str | None:
        ledger, name = self._store.ledger, self.identity.name
        if decision.ledger != name:
            if (decision.ledger or "").partition("/")[0] == name.partition("/")[0]:
                return "the database has failed over or been restored since the approval, which may have been used"
            return "the approval was not given in this ledger, or is from before it was restored"
        if decision.agent != ledger.agent_at(str(at or self._store.inbox / "own")):
            return f"the approval was given to {decision.agent}"
        if decision.follows not in may_follow:
            return "the approval is not where it was signed: an entry before it is missing, or it was copied"
        if decision.rules and not ledger.with_ids([decision.rules]):
            return "the approval rules under which it was given are missing from the ledger"
        return None

    def _remarks(self, entries: Iterable[LedgerEntry]) -> Iterator[Remark]:
        for entry in (entry for entry in entries if entry.kind == "remark"):
            if self._signer_of(remark := self.record(Remark, entry), entry):
                yield remark

    def signed(self, entry: LedgerEntry) -> Signed:
        decision = self.record(Decision, entry)
        return Signed(
            decision, entry.seq, entry.body, entry.signature or "", self._signer_of(decision, entry)
        )

    def _signer_of(self, record: Decision | Remark, entry: LedgerEntry) -> Member | None:
        from receipt_tui.trust.signatures import signing_key

        signer = self.roster.holder_of(signing_key(entry.body, entry.signature or ""), entry.seq)
        return (
            signer
            if signer and signer.identity == record.identity and record.digest == entry.digest
            else None
        )

    def record(self, model: type[R], entry: LedgerEntry) -> R:
        try:
            record = model.model_validate_json(entry.body)
        except ValueError:
            raise self._store.ledger.damaged(f"entry {entry.seq} is not a {entry.kind} record") from None
        if record.id != entry.id:
            raise self._store.ledger.damaged(f"entry {entry.seq} repeats another record")
        if isinstance(record, Decision) and entry.location:
            record.location = entry.location
        return record

    def _records(self, model: type[R], kind: str, entries: Iterable[LedgerEntry]) -> tuple[R, ...]:
        return tuple([self.record(model, entry) for entry in entries if entry.kind == kind])
