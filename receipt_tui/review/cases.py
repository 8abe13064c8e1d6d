"""A case: one receipt as it was at one moment, with what the rules and the ledger say about it."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from receipt_tui.assessment.assess import assess
from receipt_tui.assessment.assessment import Assessment, Problem
from receipt_tui.assessment.rules.codes import worst_first
from receipt_tui.errors import BadInput, ReceiptError, Unreadable
from receipt_tui.receipt.receipt import Action, Approval, Receipt
from receipt_tui.receipt.terms import State
from receipt_tui.review.documents import Document, Reference, document_from, locate, reference_at, sha256
from receipt_tui.review.histories import Trails, utc_now
from receipt_tui.storage.files import read_file, stamp_of
from receipt_tui.storage.local.sqlite_ledger import Entry
from receipt_tui.storage.store import Desk
from receipt_tui.trust.history import Signed, Trail
from receipt_tui.trust.states import settled_state

# A writer can set a file's time to a year that `datetime` doesn't have.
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
    trail: Trail
    earlier: tuple[Signed, ...] = ()
    """Decisions on earlier versions of it."""
    unreadable: str | None = None
    """The cause, when the file could not be read. The receipt then has only the file's name as its title."""
    modified: float = 0
    stamp: int = 0
    document: Document | None = None

    @property
    def path(self) -> Path:
        return self.reference.path

    @property
    def at(self) -> datetime:
        return self.receipt.handed_off_at or datetime.fromtimestamp(
            min(max(self.modified, 0), _LAST_MOMENT), UTC
        )

    def raw_line(self, line: int) -> int:
        """A reading's line, counted in `raw`: our copies may stand above it."""
        for copy in self.document.copies if self.document else ():
            span = copy.span or ""
            start = self.raw.find(span.strip()[:200])
            if start >= 0 and self.raw.count("\n", 0, start) + 1 <= line:
                line += span.count("\n")
        return line

    def with_problems(self, problems: list[Problem], state: State) -> "Case":
        merged = worst_first(list(dict.fromkeys([*problems, *self.assessment.problems])))
        assessment = replace(self.assessment, problems=tuple(merged))
        return replace(self, assessment=assessment, state=state)


def open_case(desk: Desk, name: str | Path | Reference) -> Case:
    """The receipt in a file, on its own. A file that can't be read gives a case too; one that is missing doesn't."""
    reference = name if isinstance(name, Reference) else locate(desk, name)
    try:
        return read_cases(desk, reference.path, only=reference.part)[0]
    except FileNotFoundError:
        raise BadInput(f"{reference.path}: no such file") from None


def open_even_if_gone(desk: Desk, name: str | Path) -> Case:
    """For a revocation, which an agent must not escape by taking the file away for a while."""
    reference = locate(desk, name)
    try:
        return read_cases(desk, reference.path, only=reference.part)[0]
    except FileNotFoundError:
        gone = _unreadable(Trails(desk), desk, reference, b"", "", Unreadable("no such file"), 0, 0)
    if not gone.earlier:
        raise BadInput(f"{reference.path}: no such file")
    return gone


def require_readable(case: Case) -> Case:
    if case.unreadable:
        raise Unreadable(f"{case.path}: {case.unreadable}")
    return case


def read_cases(desk: Desk, path: Path, trails: Trails | None = None, only: int | None = None) -> list[Case]:
    """Every receipt in the file, or `only` that part. Raises `FileNotFoundError`."""
    try:
        data, status = read_file(path, desk.inbox)
    except Unreadable as error:
        modified, stamp = 0.0, 0
        with suppress(PermissionError):
            status = _status_or_gone(path)
            modified, stamp = status.st_mtime, stamp_of(status)
        identity = f"{modified} {error}".encode()
        reference = Reference(path, only or 0)
        return [_unreadable(trails or Trails(desk), desk, reference, identity, "", error, modified, stamp)]
    return cases_from(desk, path, data, trails, only, status.st_mtime, stamp_of(status))


def cases_from(
    desk: Desk,
    path: Path,
    data: bytes,
    trails: Trails | None = None,
    only: int | None = None,
    modified: float = 0,
    stamp: int = 0,
) -> list[Case]:
    """The same for bytes in hand, such as standard input. `path` gives the name."""
    trails = trails or Trails(desk)
    try:
        document = document_from(desk, path, data, modified, stamp)
        indexes = range(len(document.readings.parts)) if only is None else [document.index_of(only)]
        return [_case(trails, document, index) for index in indexes]
    except Unreadable as error:
        cause = error
    except ReceiptError:
        raise
    except Exception as error:  # One file that trips a bug must not take the whole queue down.
        cause = Unreadable(f"an internal error ({type(error).__name__}) while reading it: please report this")
    raw = data.decode(errors="replace")
    return [_unreadable(trails, desk, Reference(path, only or 0), data, raw, cause, modified, stamp)]


def recall_case(desk: Desk, signed: Signed) -> Case:
    """The receipt as it was when that decision was made, even if its file has changed or gone."""
    decision = signed.decision
    content = desk.ledger.content(decision.digest) or b""
    file, part = reference_at(decision.location)
    trails = Trails(desk)
    case = cases_from(desk, Path(file), content, trails, 0, decision.decided_at.timestamp())[0]
    trail = trails.of(decision.digest)
    state = settled_state(trail, utc_now()) or case.state
    reference = Reference(Path(file), part if part > 1 else 0)
    return replace(case, reference=reference, digest=decision.digest, trail=trail, state=state, earlier=())


def _status_or_gone(path: Path) -> os.stat_result:
    try:
        return path.lstat()
    except NotADirectoryError:
        raise FileNotFoundError(path) from None


def as_judged(receipt: Receipt, trail: Trail) -> Receipt:
    """Policy gives a tool call its class. One that an agent wrote up itself is judged by its words."""
    forged = receipt.call and receipt.intended and not trail.held_by_gate
    return receipt.model_copy(update={"call": None}) if forged else receipt


def _case(trails: Trails, document: Document, index: int) -> Case:
    readings, digest = document.readings, document.digests[index]
    part, several = readings.parts[index], len(readings.parts) > 1
    reference = Reference(document.path, index + 1 if several else 0)
    trail = trails.of(digest, document.read_as)
    earlier = _earlier(trails, document.desk, reference, digest, document.copies)
    if several:  # A task's number changes when an entry is put above it.
        earlier = tuple(each for each in earlier if each.decision.task_id == part.receipt.task_id)

    approvals = [each for each in trail.approvals if each.verified]
    signed = [
        _as_approval(each, action)
        for each in (*_uncancelled(earlier), *approvals)
        for action in each.scope.actions or [Action(text=each.decision.title)]
    ]
    text = readings.preamble + part.text if several else document.text
    assessment = assess(
        as_judged(part.receipt, trail), text, approved=bool(trail.quorums(approvals)), signed=signed
    )
    state = settled_state(trail, utc_now()) or _undecided_state(assessment, trail, bool(earlier))
    return Case(
        reference,
        digest,
        document.content_of(index),
        document.raw,
        part.receipt,
        assessment,
        state,
        trail,
        earlier,
        modified=document.modified,
        stamp=document.stamp,
        document=document,
    )


def _undecided_state(assessment: Assessment, trail: Trail, decided_earlier: bool) -> State:
    if decided_earlier and not trail.decisions:
        return "stale"
    if trail.holds and trail.holds[-1].live_call and not trail.waiting:
        return "abandoned"
    if assessment.held_actions or trail.waiting:
        return "held"
    return "review" if assessment.needs_human or trail.decisions else "done"


def _earlier(
    trails: Trails, desk: Desk, reference: Reference, digest: str, copies: tuple[Entry, ...] = ()
) -> tuple[Signed, ...]:
    """Found by where the file is, and by the copies that it brought along when it was renamed."""
    here = desk.ledger.at(reference.location)
    archived = max((entry.seq for entry in here if entry.kind == "archive"), default=0)
    carried = [copy for copy in copies if reference_at(copy.location or "")[1] == (reference.part or 1)]
    entries = {entry.seq: entry for entry in (*(entry for entry in here if entry.seq > archived), *carried)}
    return tuple(
        trails.signed(entry)
        for _, entry in sorted(entries.items())
        if entry.kind == "decision" and entry.digest != digest
    )


def _uncancelled(decisions: tuple[Signed, ...]) -> list[Signed]:
    return [approval for approval in Trail(decisions=decisions).approvals if approval.verified]


def _as_approval(signed: Signed, action: Action) -> Approval:
    decision, scope = signed.decision, signed.scope
    return Approval(
        text=scope.describe(),
        by=decision.identity,
        authority=", ".join(signed.signer.roles if signed.signer else ()) or "enrolled signer",
        at=decision.decided_at,
        expires_at=decision.expires_at,
        action=action.text,
        destination=scope.destination or action.destination,
        amount=scope.amount or action.amount,
        link=decision.id,
    )


def _unreadable(
    trails: Trails,
    desk: Desk,
    reference: Reference,
    content: bytes,
    raw: str,
    error: Unreadable,
    modified: float,
    stamp: int,
) -> Case:
    path = reference.path
    # With the path in the digest, dismissing one empty file doesn't hide the next.
    content = b"unreadable\0" + os.fsencode(path) + b"\0" + content
    digest = sha256(content)
    trail = trails.of(digest)
    problem = Problem("unreadable", "error", str(error))
    return Case(
        Reference(path),
        digest,
        content,
        raw,
        Receipt(title=os.fsencode(path.name).decode(errors="backslashreplace"), dialect="general"),
        Assessment("medium", "it can't be read, so it is unrated", problems=(problem,)),
        settled_state(trail, utc_now()) or "unreadable",
        trail,
        _earlier(trails, desk, reference, digest),
        unreadable=str(error),
        modified=modified,
        stamp=stamp,
    )
