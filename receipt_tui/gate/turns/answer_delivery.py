"""Carries an operator's answer to the agent whose turn ended on a question."""

from contextlib import suppress
from pathlib import Path

from receipt_tui.errors import Denied
from receipt_tui.gate import runs
from receipt_tui.gate.gate import Ticket, Waiter
from receipt_tui.gate.turns import opening
from receipt_tui.gate.turns.opening import FROM_OPERATOR, Agent
from receipt_tui.review.documents import Reference
from receipt_tui.review.histories import Histories
from receipt_tui.storage.store import Store


def wait_for_answer(store: Store, agent: Agent, path: Path, digest: str, timeout: float) -> str | None:
    """What the agent should go on with. None lets it stop: nobody answered, or the turn was dismissed."""
    with suppress(Denied), Waiter(store, Ticket(Reference(path), digest), timeout) as waiter:
        waiter.watch()
    said = what_was_said(store, digest)
    if not said or opening.has_died(agent.process):
        return None
    before = opening.latest_prompt_or_end(store, agent.run_id)
    unsettled = [each for each in before.get("unsettled", []) if each["digest"] != digest]
    opening.begin(store, agent, None, None)
    facts = {"prompt": said, "task": before.get("task"), "unsettled": unsettled}
    runs.add_note(store.notes, agent.run_id, "prompt", facts)
    return said


def what_was_said(store: Store, digest: str) -> str | None:
    """Only a current signer's words are passed on."""
    history = Histories(store).of(digest)
    last = history.decisions[-1] if history.decisions else None
    if not last or not last.signer or not last.signer.active:
        return None
    decision = last.decision
    if decision.verdict == "approved" and history.quorums(history.approvals):
        asked = "; ".join(action.text for action in last.scope.actions)
        opening_words = f"{decision.identity} agrees{f' to: {asked}' if asked else '.'}"
    elif decision.verdict == "rejected":
        opening_words = f"{decision.identity} says no."
    elif decision.verdict == "answered":
        opening_words = f"{decision.identity} has answered."
    else:
        return None
    return "\n".join([f"{FROM_OPERATOR} {opening_words}", *decision.remarks()])
