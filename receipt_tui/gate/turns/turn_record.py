"""One turn, as the ledger's notes tell it."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from receipt_tui.gate.runs import Note
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES, ActionClass, Risk


class RecordedCall(NamedTuple):
    note: Note
    result: Note
    """Empty when the host reported none."""

    @property
    def text(self) -> str:
        """What ran, which another hook may have changed."""
        return str(self.result.get("ran") or self.note.get("text", ""))

    @property
    def action_class(self) -> ActionClass | None:
        return (self.result if "ran" in self.result else self.note).get("action_class")

    @property
    def risk(self) -> Risk | None:
        return (self.result if "ran" in self.result else self.note).get("risk")

    @property
    def at(self) -> datetime:
        return datetime.fromisoformat(self.note["at"])

    @property
    def ended_at(self) -> datetime:
        return datetime.fromisoformat((self.result or self.note)["at"])

    @property
    def refusal(self) -> str | None:
        return self.note.get("refusal")

    @property
    def was_approved(self) -> bool:
        return "use_id" in self.note

    @property
    def escaped_the_gate(self) -> bool:
        """Another hook turned it into a call that needs a decision, and that has none."""
        return bool(self.result.get("ungated"))

    @property
    def reaches_out(self) -> bool:
        """Whether it may have had an effect that git's view of the project doesn't show."""
        if self.refusal:
            return False
        is_consequential = self.action_class in HIGH_RISK_CLASSES and self.risk != "low"
        was_let_out = self.was_approved and self.action_class != "read" and self.risk != "low"
        return (
            self.risk == "high"
            or is_consequential
            or self.escaped_the_gate
            or (was_let_out and "checks" not in self.note)
        )

    @property
    def edited(self) -> list[str]:
        """The files that one of the host's own tools wrote."""
        return [] if self.refusal or "error" in self.result else self.note.get("edits", [])

    @property
    def may_have_written(self) -> bool:
        """Whether it is a command that can change files. Checks, `git add` and `git commit` don't count."""
        is_plain = "edits" not in self.note and "checks" not in self.note
        is_plain &= not self.text.startswith(("git add", "git commit"))
        return is_plain and not self.refusal and self.action_class in ("write", "destructive")

    def outcome(self) -> str:
        if self.refusal:
            return f"not run: {self.refusal}"
        if not self.result:
            return "no result was reported"
        code = self.result.get("exit_code")
        return str(
            self.result.get("error")
            or self.result.get("remark")
            or ("ran" if code is None else f"exit {code}")
        )

    def describe(self) -> str:
        return self.outcome() if self.refusal else f"{self.outcome()}; {self.decision()}"

    def decision(self) -> str:
        if self.escaped_the_gate:
            return "rewritten by another hook, with no approval"
        approvers = " and ".join(self.note.get("approved_by", ()))
        return f"approved by {approvers}" if approvers else "let through by policy"


class TurnRecord(NamedTuple):
    task: str | None
    prompts: list[str]
    calls: list[RecordedCall]
    """Oldest first."""
    model: str | None
    started_at: datetime | None
    unsettled: list[Note]
    """The run's earlier receipts that a later prompt or check may settle."""
    previous_end: Note

    @property
    def is_empty(self) -> bool:
        return self.started_at is None


def turn_in(notes: Iterable[Note]) -> TurnRecord:
    """`notes` are a run's, newest first. The turn is all that follows the last end."""
    own: list[Note] = []
    previous_end: Note = {}
    for note in notes:
        if note["what"] == "end":
            previous_end = note
            break
        own.append(note)
    own.reverse()
    prompts = [note for note in own if note["what"] == "prompt"]
    latest = prompts[-1] if prompts else previous_end
    return TurnRecord(
        task=latest.get("task"),
        prompts=[note["prompt"] for note in prompts if "prompt" in note],
        calls=calls_in(own),
        model=next((note["model"] for note in reversed(own) if "model" in note), None),
        started_at=datetime.fromisoformat(own[0]["at"]) if own else None,
        unsettled=latest.get("unsettled", []),
        previous_end=previous_end,
    )


def calls_in(notes: list[Note]) -> list[RecordedCall]:
    """`notes` are oldest first."""
    results = {note["of"]: note for note in notes if note["what"] == "result"}
    return [RecordedCall(note, results.get(note["id"], {})) for note in notes if note["what"] == "call"]
