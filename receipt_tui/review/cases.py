"""A case: one receipt as it was at one moment, with what the rules and the ledger say about it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from typing import Literal, NamedTuple

from receipt_tui.assessment.assess import assess
from receipt_tui.assessment.assessment import Assessment, Problem
from receipt_tui.assessment.rules.codes import worst_first
from receipt_tui.assessment.rules.same_action import high_risk_class
from receipt_tui.errors import BadInput, ReceiptError, Unreadable
from receipt_tui.reading.abridged import abridged
from receipt_tui.receipt.dating import next_at
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Receipt
from receipt_tui.receipt.terms import State
from receipt_tui.review.board_items import LOOK_ALIKE, BoardItem, board_item
from receipt_tui.review.case_states import is_sent_again, undecided_state, was_missed
from receipt_tui.review.documents import Document, Reference, document_from, locate, part_of
from receipt_tui.review.earlier_entries import DecidedLog, with_earlier_entries
from receipt_tui.review.histories import Histories
from receipt_tui.review.recorded import (
    as_backed,
    as_claimed,
    assess_recorded_turn,
    is_told_in_turns,
    with_record_problems,
)
from receipt_tui.review.sources import Source, Steps, handfuls, in_lockstep, source_at
from receipt_tui.storage.debug_log import log_bug
from receipt_tui.storage.entries import LedgerEntry
from receipt_tui.storage.store import Store
from receipt_tui.text.hashing import sha256_of
from receipt_tui.trust.history import History, Signed
from receipt_tui.trust.states import settled_state

Depth = Literal["whole", "assessment", "row"]
"""How much of a file is read. `assessment` leaves out its sections, and `row` also most calls of a run log."""
_LAST_MOMENT = 2**33


@dataclass(frozen=True)
class Case:
    reference: Reference
    digest: str
    content: bytes
    """What the digest was taken over."""
    raw: str
    """The whole file as text, our copies included."""
    receipt: Receipt
    assessment: Assessment
    state: State
    history: History
    earlier: tuple[Signed, ...] = ()
    """Decisions on earlier versions of it."""
    unreadable: str | None = None
    """The cause, when the file could not be read. The receipt then has only the file's name as its title."""
    modified: float = 0
    stamp: int = 0
    document: Document | None = None
    board: BoardItem | None = None
    """The card or pull request that `sync` wrote exactly this receipt for."""

    @property
    def sender(self) -> str | None:
        """The login of another machine that sent exactly this file, as the fleet's database vouches."""
        fleet = self.document and self.document.store.fleet
        return fleet.mirror.sender_of(self.path, self.document.digest) if fleet and self.document else None

    @property
    def path(self) -> Path:
        return self.reference.path

    @property
    def at(self) -> datetime:
        return self.receipt.handed_off_at or _moment_of(self.modified)

    def raw_line(self, line: int) -> int:
        """The reader counts lines without our copies. This gives the same line's number in the file."""
        for start, height in self.document.copy_lines if self.document else ():
            line += height * (start <= line)
        return line

    def with_problems(self, problems: list[Problem], state: State) -> "Case":
        merged = worst_first(list(dict.fromkeys([*problems, *self.assessment.problems])))
        assessment = replace(self.assessment, problems=tuple(merged))
        return replace(self, assessment=assessment, state=state)


def open_case(store: Store, name: str | Path | Reference) -> Case:
    """The receipt in a file, on its own. A file that can't be read gives a case too; one that is missing doesn't."""
    reference = name if isinstance(name, Reference) else locate(store, name)
    try:
        return read_cases(store, reference.path, only=reference.part)[0]
    except FileNotFoundError:
        raise BadInput(f"{reference.path}: no such file") from None


def open_even_if_gone(store: Store, name: str | Path) -> Case:
    """As `open_case`, for a revocation: an agent must not escape one by taking the file away for a while."""
    reference = locate(store, name)
    try:
        return read_cases(store, reference.path, only=reference.part)[0]
    except FileNotFoundError:
        source, cause = Source(reference.path, b""), Unreadable("no such file")
        gone = _unreadable(Histories(store), store, source, cause, reference.part)
    if not gone.earlier:
        raise BadInput(f"{reference.path}: no such file")
    return gone


def require_readable(case: Case) -> Case:
    if case.unreadable:
        raise Unreadable(f"{case.path}: {case.unreadable}")
    return case


def read_cases(store: Store, path: Path, only: int | None = None) -> list[Case]:
    """Every receipt in the file, or `only` that part. Raises `FileNotFoundError`."""
    source = source_at(path, store.inbox)
    return in_lockstep([_steps_to_cases(store, Histories(store), source, only)])[0]


def cases_from(
    store: Store, path: Path, data: bytes, only: int | None = None, modified: float = 0
) -> list[Case]:
    """The receipts in bytes that have been read already, as from standard input. `path` gives the name."""
    return in_lockstep([_steps_to_cases(store, Histories(store), Source(path, data, modified), only)])[0]


def read_many(store: Store, paths: Iterable[Path], depth: Depth = "whole") -> Iterator[list[Case]]:
    """The cases of each file in turn. One that has gone has none."""
    histories = Histories(store)
    for sources in handfuls(paths, store.inbox):
        steps = [_steps_to_cases(store, histories, source, None, depth) for source in sources if source]
        found = iter(in_lockstep(steps))
        yield from (next(found) if source else [] for source in sources)


def _steps_to_cases(
    store: Store, histories: Histories, source: Source, only: int | None, depth: Depth = "whole"
) -> Steps[list[Case]]:
    path, data, modified, stamp, cause = source
    try:
        if not cause:
            document = document_from(store, path, data, modified, stamp)
            if depth != "whole":
                text = abridged(document.text) if depth == "row" and not document.copies else document.text
                document = replace(document, text=text, with_sections=False)
            yield
            indexes = range(len(document.digests)) if only is None else [document.index_of(only)]
            yield
            pasts = [_past_of(histories, document, index) for index in indexes]
            yield
            return [_case(document, index, past) for index, past in zip(indexes, pasts, strict=True)]
    except Unreadable as error:
        cause = error
    except ReceiptError:
        raise
    except Exception as error:  # One file that trips a bug must not take the whole queue down.
        cause = Unreadable(f"reading it ended in {log_bug(error, store.home)}")
    return [_unreadable(histories, store, source, cause, only or 0)]


def recall_case(store: Store, signed: Signed) -> Case:
    """The receipt as it was when that decision was made, even if its file has changed or gone."""
    decision = signed.decision
    content = store.ledger.content(decision.digest) or b""
    reference = Reference.at(decision.location)
    case = cases_from(store, reference.path, content, 0, decision.decided_at.timestamp())[0]
    history = Histories(store).of(decision.digest, at=decision.location)
    state = settled_state(history, store.clock.now()) or case.state
    return replace(
        case, reference=reference, digest=decision.digest, history=history, state=state, earlier=()
    )


def as_judged(receipt: Receipt, history: History) -> Receipt:
    """Policy gives a tool call its class. One that an agent wrote up itself is judged by its words."""
    forged = receipt.call and receipt.intended and not history.held_by_gate
    return receipt.model_copy(update={"call": None}) if forged else receipt


class _Past(NamedTuple):
    reference: Reference
    history: History
    earlier: tuple[Signed, ...]


def _past_of(histories: Histories, document: Document, index: int) -> _Past:
    digest, parts = document.digests[index], document.readings.parts
    reference = Reference(document.path, index + 1 if len(parts) > 1 else 0)
    history = histories.of(digest, document.read_as, document.path)
    earlier = _earlier(histories, document.store, reference, digest, document.copies)
    if reference.part:  # A task's number changes when an entry is put above it.
        earlier = tuple(each for each in earlier if each.decision.task_id == parts[index].receipt.task_id)
    return _Past(reference, history, earlier)


def _case(document: Document, index: int, past: _Past) -> Case:
    readings, digest, (reference, history, earlier) = document.readings, document.digests[index], past
    part = readings.parts[index]
    settled = settled_state(history, document.store.clock.now())
    sent_again = is_sent_again(document, digest, history, settled)
    approvals = [each for each in history.approvals if each.verified and not sent_again]
    signed = [
        _as_approval(each, action)
        for each in (*(earlier and _uncancelled(earlier)), *approvals)
        for action in each.scope.actions or [Action(text=each.decision.title)]
    ]
    text = readings.preamble + part.text if reference.part else document.text
    board = board_item(document.store, document.path, digest, history)
    look_alike = part.receipt.traits.from_server and not board
    receipt = as_claimed(part.receipt) if look_alike else part.receipt
    receipt = _with_dated_deadline(as_backed(receipt, history), document.modified)
    if receipt.turn:
        assessment = assess_recorded_turn(receipt, receipt.turn, history)
    else:
        approved = bool(history.quorums(approvals))
        assessment = assess(as_judged(receipt, history), text, approved=approved, signed=signed)
    assessment = with_record_problems(assessment, part.receipt, history)
    if part.entries:
        decided = document.store.ledger.content(earlier[-1].decision.digest) if earlier else None
        has_seen = DecidedLog(decided or b"", document.syntax).has
        assessment = with_earlier_entries(assessment, part.entries, document.modified or inf, has_seen)
    if look_alike:
        assessment = replace(assessment, problems=worst_first([LOOK_ALIKE, *assessment.problems]))
    changed = bool(earlier) and not (board and board.is_handed_over_anew_since(earlier[-1].decision.digest))
    reopened = (sent_again and assessment.needs_you) or (
        settled in ("used", "expired") and was_missed(history)
    )
    state = settled if settled and not reopened else undecided_state(assessment, history, changed)
    if state == "review" and not history.decisions and is_told_in_turns(receipt):
        state = "superseded"
    return Case(
        reference,
        digest,
        document.content_of(index),
        document.raw,
        receipt,
        assessment,
        state,
        history,
        earlier,
        modified=document.modified,
        stamp=document.stamp,
        document=document,
        board=board,
    )


def _earlier(
    histories: Histories,
    store: Store,
    reference: Reference,
    digest: str,
    copies: tuple[LedgerEntry, ...] = (),
) -> tuple[Signed, ...]:
    """The decisions on other versions of it: those made at its place, and those that its copies tell of."""
    here = store.ledger.at(reference.location)
    archived = max((entry.seq for entry in here if entry.kind == "archive"), default=0)
    carried = [copy for copy in copies if part_of(copy) == (reference.part or 1)]
    entries = {entry.seq: entry for entry in (*(entry for entry in here if entry.seq > archived), *carried)}
    return tuple(
        histories.signed(entry)
        for _, entry in sorted(entries.items())
        if entry.kind == "decision" and entry.digest != digest
    )


def _uncancelled(decisions: tuple[Signed, ...]) -> list[Signed]:
    return [approval for approval in History(decisions=decisions).approvals if approval.verified]


def _with_dated_deadline(receipt: Receipt, modified: float) -> Receipt:
    """A deadline such as "by 07:15" takes its day from when the receipt was written."""
    if receipt.due or not (clocks := receipt.facts_of("due-clock")):
        return receipt
    written = _moment_of(modified) if modified else datetime.now(UTC)
    return receipt.model_copy(update={"due": next_at(clocks[0].text, receipt.handed_off_at or written)})


def _moment_of(file_time: float) -> datetime:
    """A writer can set a file's time to a year that `datetime` doesn't have."""
    return datetime.fromtimestamp(min(max(file_time, 0), _LAST_MOMENT), UTC)


def _as_approval(signed: Signed, action: Action) -> ClaimedApproval:
    from receipt_tui.reading.phrases.acts import class_of_action

    decision, scope = signed.decision, signed.scope
    return ClaimedApproval(
        text=scope.describe(),
        by=decision.identity,
        authority=", ".join(signed.signer.roles if signed.signer else ()) or "enrolled signer",
        at=decision.decided_at,
        expires_at=decision.expires_at,
        action=action.text,
        destination=scope.destination or action.destination,
        amount=scope.amount or action.amount,
        link=decision.id,
        uses=scope.uses if scope.actions else None,
        is_for_each=True,
        implied_class=high_risk_class(action) or class_of_action(action.text),
    )


def _unreadable(histories: Histories, store: Store, source: Source, error: Unreadable, part: int) -> Case:
    path = source.path
    # With the path in the digest, dismissing one empty file doesn't hide the next.
    content = b"unreadable\0" + os.fsencode(path) + b"\0" + source.data
    digest = sha256_of(content)
    history = histories.of(digest, at=path)
    problem = Problem("unreadable", "error", str(error))
    return Case(
        Reference(path),
        digest,
        content,
        "" if source.error else source.data.decode(errors="replace"),
        Receipt(title=os.fsencode(path.name).decode(errors="backslashreplace"), dialect="general"),
        Assessment("medium", "by default, as it can't be read", problems=(problem,)),
        settled_state(history, store.clock.now()) or "unreadable",
        history,
        _earlier(histories, store, Reference(path, part), digest),
        unreadable=str(error),
        modified=source.modified,
        stamp=source.stamp,
    )
