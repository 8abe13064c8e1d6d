"""Ledger entries as checked records."""

from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from receipt_tui.errors import BadInput
from receipt_tui.receipt.terms import Syntax
from receipt_tui.storage.entries import RESTORE_KEY, LedgerEntry
from receipt_tui.storage.store import Store
from receipt_tui.trust.authority import ApprovalRule, parse_approval_rules
from receipt_tui.trust.decisions import Decision, Hold, Outcome, Record, Release, Use
from receipt_tui.trust.history import History, Signed
from receipt_tui.trust.roster import Roster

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
    def rules(self) -> tuple[ApprovalRule, ...]:
        table = self._store.policy_table()
        try:
            # A misspelt heading must not pass for "no rules".
            if unknown := sorted(table.keys() - {"version", "rule", "approval"}):
                raise BadInput(f"'{unknown[0]}' is not a policy key: use version, [[rule]] or [[approval]]")
            return parse_approval_rules(table.get("approval", []))
        except BadInput as error:
            raise BadInput(f"{self._store.policy_file}: {error}") from None

    def of(self, digest: str, read_as: Syntax | None = None) -> History:
        entries = self._store.ledger.about(digest)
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
            and self._store.wake_ups.is_listening(digest, hold.id)
        )
        decisions = tuple(self.signed(entry) for entry in entries if entry.kind == "decision")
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
        )

    def signed(self, entry: LedgerEntry) -> Signed:
        from receipt_tui.trust.signatures import signing_key

        decision = self.record(Decision, entry)
        signer = self.roster.holder_of(signing_key(entry.body, entry.signature or ""), entry.seq)
        genuine = signer and signer.identity == decision.identity and decision.digest == entry.digest
        return Signed(decision, entry.seq, entry.body, entry.signature or "", signer if genuine else None)

    def record(self, model: type[R], entry: LedgerEntry) -> R:
        try:
            record = model.model_validate_json(entry.body)
        except ValueError:
            raise self._store.ledger.damaged(f"entry {entry.seq} is not a {entry.kind} record") from None
        if record.id != entry.id:
            raise self._store.ledger.damaged(f"entry {entry.seq} repeats another record")
        return record

    def _records(self, model: type[R], kind: str, entries: Iterable[LedgerEntry]) -> tuple[R, ...]:
        return tuple(self.record(model, entry) for entry in entries if entry.kind == kind)
