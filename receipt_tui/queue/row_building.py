"""From files to queue rows."""

import time
import zlib
from collections.abc import Sequence

from receipt_tui.assessment.rules.held_actions import is_request
from receipt_tui.queue.rows import Row
from receipt_tui.receipt.dating import dating_of
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.receipt.task_names import plain_words, work_name
from receipt_tui.receipt.terms import OPEN_STATES
from receipt_tui.review.cases import Case, read_many
from receipt_tui.review.gist import key_of, needs_you, project_of, written_at
from receipt_tui.review.probing import is_probed_unasked
from receipt_tui.review.quorum import quorum_of
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import counted
from receipt_tui.text.durations import utc_now
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.states import approved_until

_LONGEST_CELL = 300
_LONGEST_BLOCKERS = 2_000
# File times are coarse, so a file this fresh could change again without its stamp changing.
_FRESH_SECONDS = 0.02
_FRESH_SECONDS_WITHOUT_FRACTIONS = 2


def read_rows(store: Store, files: Sequence[str]) -> dict[str, tuple[Row, ...]]:
    """A file that has gone has no rows."""
    started, found = time.time(), {}
    for file, cases in zip(files, read_many(store, map(store.inbox.joinpath, files), "row"), strict=True):
        found[file] = tuple(_row_of(case, file, started) for case in cases)
    return found


def _row_of(case: Case, file: str, started: float) -> Row:
    receipt, assessment, waiting = case.receipt, case.assessment, case.history.waiting
    key = key_of(case)
    key_text = _cell(key.text if key else None)
    quorum, written = quorum_of(case, utc_now()), written_at(case)
    signers_note = quorum.describe() if quorum else ""
    quotable = bool(key and key.text != receipt.title)
    headline = signers_note if quorum and quorum.signed else _headline(case, quotable)
    board, sender = case.board, case.sender or ""
    notes = [remark for remark in case.history.remarks if remark.text]
    if board and board.status:
        headline = _cell("; ".join(filter(None, (board.status, headline))))
    related, at = receipt.task_id or receipt.trace_id, _time_of(receipt, written)
    until = approved_until(case.history, utc_now()) if case.state == "approved" else None
    fresh = _FRESH_SECONDS if case.modified % 1 else _FRESH_SECONDS_WITHOUT_FRACTIONS
    return Row(
        file=file,
        part=case.reference.part,
        stamp=0 if started - fresh < case.modified < time.time() + fresh else case.stamp,
        digest=case.digest,
        title=_cell(receipt.title),
        task_id=_cell(receipt.task_id),
        owner=_cell(receipt.owner),
        status=_cell(receipt.status),
        risk=assessment.risk,
        state=case.state,
        own_state=case.state,
        blocked=assessment.blocked,
        blockers="\n".join(item.text for item in receipt.blockers if item.text != key_text)[
            :_LONGEST_BLOCKERS
        ],
        headline=headline,
        at=at,
        control_failure=assessment.control_failure,
        trace_id=_cell(receipt.trace_id),
        step=step_of(receipt),
        waiting=len(waiting),
        deadline=min((hold.deadline.timestamp() for hold in waiting), default=0),
        expires=until.timestamp() if until else 0,
        own_need=needs_you(case),
        key_text=key_text,
        key_line=(key and key.line) or 0,
        project=_cell(project_of(receipt)),
        branch=_cell(receipt.branch),
        agent=_cell(receipt.owner or (receipt.call.host if receipt.call else None)),
        priority=_cell(receipt.priority),
        urgency=assessment.urgency,
        due=receipt.due.timestamp() if receipt.due else 0,
        signers_note=signers_note,
        work=_work(receipt, sender),
        probed=int(is_probed_unasked(case)),
        only_asks=_only_asks(case),
        dating=dating_of(receipt.handed_off_at, written) if receipt.handed_off_at else "undated",
        written=written if related else 0,
        url=_cell(board.url) if board else "",
        post=_cell(board.status) if board else "",
        board_waits=bool(board and board.needs_you),
        sender=sender,
        taken_by=case.history.taken_by or "",
        note=_cell(f"{notes[-1].identity.partition('@')[0]}: {notes[-1].text}") if notes else "",
    )


def _time_of(receipt: Receipt, written: float) -> float:
    """A run log is as old as its last call."""
    if receipt.traits.recorded and receipt.performed and (last := receipt.performed[-1].at):
        return min(last.timestamp(), written)
    return receipt.handed_off_at.timestamp() if receipt.handed_off_at else written


def _work(receipt: Receipt, sender: str) -> int:
    """One task id is often shared out, so the same work also has the same sender, owner, project and name."""
    if not receipt.task_id or is_request(receipt):
        return 0
    words = [plain_words(receipt.owner), plain_words(project_of(receipt)), work_name(receipt)]
    return zlib.crc32(ascii([sender, words]).encode()) | 1


def _only_asks(case: Case) -> bool:
    asks = all(problem.code == "open-question" for problem in case.assessment.problems if problem.needs_you)
    return bool(case.receipt.note) and asks and not case.assessment.blocked


def step_of(receipt: Receipt) -> int | None:
    """Prose that names a trace is a link of it too, though it has lost its slots. See `Row.step`."""
    chained = receipt.trace_id and (receipt.note or receipt.traits.free_form)
    return ((receipt.note and receipt.note.step) or 0) if chained else None


def _cell(text: str | None) -> str:
    # Masked before it is cut, since half a secret would no longer be recognised.
    return mask_secrets(text)[:_LONGEST_CELL] if text and len(text) > _LONGEST_CELL else text or ""


def _headline(case: Case, quotable: bool) -> str:
    receipt, problems, history = case.receipt, case.assessment.problems, case.history
    if case.state == "stale":
        decision = case.earlier[-1].decision
        return f"changed since {decision.identity} {decision.verdict} it"
    if case.state in ("missed", "abandoned"):
        return f"the agent {history.how_it_ended(history.holds[-1])} before anybody decided"
    if case.state not in OPEN_STATES and history.decisions:
        return f"{history.decisions[-1].decision.verdict} by {history.decisions[-1].decision.identity}"
    if case.unreadable or case.assessment.control_failure:
        return _cell(problems[0].message)
    if quotable:
        return ""
    counts = {
        "failed check": sum(check.result == "fail" for check in receipt.evidence),
        "open question": len(receipt.open_questions),
    }
    if any(counts.values()):
        return ", ".join(counted(count, what) for what, count in counts.items() if count)
    if case.assessment.held_actions:
        return "needs approval"
    is_asked = any(each.needs_you for each in problems)
    if case.assessment.risk == "high" and not is_asked:
        return _cell(case.assessment.risk_reason.removesuffix(f": {receipt.title}"))
    if not is_asked and (unclear := sum(check.result == "unclear" for check in receipt.evidence)):
        return f"{counted(unclear, 'check')} with no clear result"
    listed = sorted(
        (each for each in problems if each.severity != "advice"),
        key=lambda each: (not each.needs_you, each.for_agent),
    )
    if listed and listed[0].code == "no-evidence":
        return "no checks reported"  # Its message is advice for the agent.
    return _cell(listed[0].message) if listed else ""
