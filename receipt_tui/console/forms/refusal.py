"""The forms that allow nothing: reject, answer, send back, revoke and dismiss."""

from typing import NamedTuple

from textual.widget import Widget

from receipt_tui.console.forms.answers import AnswerFields
from receipt_tui.console.forms.form import Form, Subject, Unfinished
from receipt_tui.console.widgets.form_fields import TextField
from receipt_tui.review.cases import Case


class RejectionForm(Form[str]):
    def __init__(self, heading: str, subject: Subject) -> None:
        super().__init__(heading, "Reject", subject)
        self.last_field = self._reason = TextField("what the agent will read")
        self.add_row(("Reason", self._reason))

    def preview(self) -> str:
        return "The reason reaches the agent, and any earlier approval is cancelled"

    def result(self) -> str:
        if not self._reason.text:
            raise Unfinished(self._reason, "Give a reason: it is what the agent will read")
        return self._reason.text


class Reply(NamedTuple):
    answers: dict[int, str]
    note: str | None


class AnswerForm(Form[Reply]):
    """A field for each question or, for a receipt that is blocked and has none, one for a reply."""

    def __init__(self, case: Case, subject: Subject) -> None:
        super().__init__("Answer", "Answer", subject)
        self._answers, self._note = AnswerFields(self, case), TextField("what the agent will read")
        if not self._answers.fields:
            self.add_row(("Answer", self._note))
        self._in_order = [*self._answers.fields.values()] or [self._note]
        self.last_field = self._in_order[-1]

    def first_field(self) -> Widget:
        return self._in_order[0]

    def preview(self) -> str:
        return "The agent gets your answer, and no action is allowed. To allow one too, approve instead"

    def result(self) -> Reply:
        fields = self._in_order
        if self.focused in fields[:-1]:
            raise Unfinished(fields[fields.index(self.focused) + 1], "")
        if not any(field.text for field in fields):
            raise Unfinished(fields[0], "Give at least one answer")
        return Reply(self._answers.given(), self._note.text or None)


class NoteForm(Form[str]):
    """Gives the note, which may be empty."""

    def __init__(self, heading: str, verb: str, subject: Subject, effect: str) -> None:
        super().__init__(heading, verb, subject)
        self._effect, self._note = effect, TextField("optional")
        self.add_row(("Note", self._note))

    def preview(self) -> str:
        return self._effect

    def result(self) -> str:
        return self._note.text


class SendBackForm(Form[bool]):
    """The one form that starts on its button: it has nothing to fill in, and saying no is safe."""

    def __init__(self, heading: str, subject: Subject) -> None:
        super().__init__(heading, "Send back", subject)

    def preview(self) -> str:
        return "Signed as a rejection, with these problems as the reason that the agent reads"

    def result(self) -> bool:
        return True
