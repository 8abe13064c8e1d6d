"""The state of a receipt that no decision has settled."""

from receipt_tui.assessment.assessment import Assessment
from receipt_tui.receipt.terms import State
from receipt_tui.review.documents import Document
from receipt_tui.trust.history import History

_ENDED_AS: dict[str, State] = {"timed out": "missed", "covered": "superseded"}


def undecided_state(assessment: Assessment, history: History, decided_earlier: bool) -> State:
    if decided_earlier and not history.decisions:
        return "stale"
    if history.has_unseen_rewrite:
        return "review"
    if history.holds and history.holds[-1].live_call and not history.waiting:
        return _ENDED_AS.get(history.how_it_ended(history.holds[-1]), "abandoned")
    if was_missed(history) and (history.decisions or not assessment.held_actions):
        return "missed"
    if assessment.held_actions or history.waiting:
        return "held"
    return "review" if assessment.needs_human or history.decisions else "done"


def was_missed(history: History) -> bool:
    """Whether the last wait timed out, and nobody has decided anything since."""
    last = history.holds[-1] if history.holds and not history.waiting else None
    if not last or history.how_it_ended(last) != "timed out":
        return False
    return not history.decisions or history.decisions[-1].decision.decided_at < last.at


def is_sent_again(document: Document, digest: str, history: History, state: State | None) -> bool:
    """Whether the file is a new request that only has the same bytes as one that is over.

    The file that was decided on holds a copy of the decision, unless that copy could not be written.
    """
    if state not in ("used", "expired", "dismissed") or history.held_by_gate or not document.stamp:
        return False
    if any(copy.digest == digest for copy in document.copies):
        return False
    store, last = document.store, history.decisions[-1].decision
    ended = max([last.decided_at, *(use.at for use in history.uses)])
    if ended.timestamp() < document.modified <= store.clock.now().timestamp():
        return True
    if state == "dismissed":
        return False  # This file is older than the dismissal of the same text, so it has been seen.
    was_copied = any(entry.span for entry in store.ledger.with_ids([last.id]))
    return was_copied and not store.owed.owed_copies(document.path)
