"""From files to queue rows."""

import time
from collections.abc import Iterable
from contextlib import suppress

from receipt_tui.queue.rows import Row
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.receipt.terms import OPEN_STATES, counted
from receipt_tui.review.cases import Case, read_cases
from receipt_tui.review.histories import Histories
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import utc_now
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.states import approved_until

_LONGEST_CELL = 300
_LONGEST_BLOCKERS = 2_000
# File times are coarse, so a file this fresh could change again without its stamp changing.
_FRESH_SECONDS = 0.02
_FRESH_SECONDS_WITHOUT_FRACTIONS = 2


def read_rows(store: Store, files: Iterable[str]) -> dict[str, tuple[Row, ...]]:
    """A file that has gone has no rows."""
    histories, found = Histories(store), {}
    for file in files:
        started, cases = time.time(), []
        with suppress(FileNotFoundError):
            cases = read_cases(store, store.inbox / file, histories)
        found[file] = tuple(_row_of(case, file, started) for case in cases)
    return found


def _row_of(case: Case, file: str, read_at: float) -> Row:
    receipt, assessment, waiting = case.receipt, case.assessment, case.history.waiting
    headline = _headline(case)
    until = approved_until(case.history, utc_now()) if case.state == "approved" else None
    fresh = _FRESH_SECONDS if case.modified % 1 else _FRESH_SECONDS_WITHOUT_FRACTIONS
    return Row(
        file=file,
        part=case.reference.part,
        stamp=0 if abs(read_at - case.modified) < fresh else case.stamp,
        digest=case.digest,
        title=_cell(receipt.title),
        task_id=_cell(receipt.task_id),
        owner=_cell(receipt.owner),
        status=_cell(receipt.status),
        risk=assessment.risk,
        state=case.state,
        own_state=case.state,
        blocked=assessment.blocked,
        blockers="\n".join(item.text for item in receipt.blockers if item.text != headline)[
            :_LONGEST_BLOCKERS
        ],
        headline=headline,
        at=case.at.timestamp(),
        control_failure=assessment.control_failure,
        trace_id=_cell(receipt.trace_id),
        step=step_of(receipt),
        waiting=len(waiting),
        deadline=min((hold.deadline.timestamp() for hold in waiting), default=0),
        expires=until.timestamp() if until else 0,
    )


def step_of(receipt: Receipt) -> int | None:
    """Prose that names a trace is a link of it too, though it has lost its slots. See `Row.step`."""
    chained = receipt.trace_id and (receipt.note or receipt.traits.free_form)
    return ((receipt.note and receipt.note.step) or 0) if chained else None


def _cell(text: str | None) -> str:
    # Masked before it is cut, since half a secret would no longer be recognised.
    return mask_secrets(text)[:_LONGEST_CELL] if text and len(text) > _LONGEST_CELL else text or ""


def _headline(case: Case) -> str:
    receipt, problems, history = case.receipt, case.assessment.problems, case.history
    if case.state == "stale":
        decision = case.earlier[-1].decision
        return f"changed since {decision.identity} {decision.verdict} it"
    if case.state == "abandoned":
        return f"the agent's call ended: {history.how_it_ended(history.holds[-1])}"
    if case.state in OPEN_STATES and (live := history.live(utc_now())):
        return f"approved by {live[0].decision.identity}; needs {history.people_needed(live)} people"
    if case.state not in OPEN_STATES and history.decisions:
        return f"{history.decisions[-1].decision.verdict} by {history.decisions[-1].decision.identity}"
    if case.unreadable or case.assessment.control_failure:
        return _cell(problems[0].message)
    if receipt.blockers:
        return _cell(receipt.blockers[0].text)
    counts = {
        "failed check": sum(check.result == "fail" for check in receipt.evidence),
        "open question": len(receipt.open_questions),
    }
    if any(counts.values()):
        return ", ".join(counted(count, what) for what, count in counts.items() if count)
    if case.assessment.held_actions:
        return "needs approval"
    if unclear := sum(check.result == "unclear" for check in receipt.evidence):
        return f"{counted(unclear, 'check')} with no clear result"
    return _cell(next((problem.message for problem in problems if problem.severity != "advice"), None))
