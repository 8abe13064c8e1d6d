"""The forms that allow nothing: reject, answer, send back, revoke and dismiss."""

from typing import NamedTuple

from textual.widget import Widget

from receipt_tui.console.forms.answers import AnswerFields
from receipt_tui.console.forms.form import Form, Subject, Unfinished
from receipt_tui.console.widgets.form_fields import TextField
from receipt_tui.review.cases import Case

_ANSWERED = "Your open questions are answered. Carry on from the answers and hand over again."


class Rejection(NamedTuple):
    reason: str
    answers: dict[int, str]


class RejectionForm(Form[Rejection]):
    def __init__(self, heading: str, subject: Subject) -> None:
        super().__init__(heading, "Reject", subject)
        self.last_field = self._reason = TextField("what the agent will read")
        self.add_row(("Reason", self._reason))

    def preview(self) -> str:
        return "The reason reaches the agent, and any earlier approval is cancelled"

    def result(self) -> Rejection:
        if not self._reason.text:
            raise Unfinished(self._reason, "Give a reason: it is what the agent will read")
        return Rejection(self._reason.text, {})


class AnswerForm(Form[Rejection]):
    def __init__(self, case: Case, subject: Subject) -> None:
        super().__init__("Answer and send back", "Send", subject)
        self._answers = AnswerFields(self, case)
        self.last_field = [*self._answers.fields.values()][-1]

    def first_field(self) -> Widget:
        return self._answers.fields[1]

    def preview(self) -> str:
        return "Signed as a rejection that carries the answers. To answer and allow it too, approve instead"

    def result(self) -> Rejection:
        fields = [*self._answers.fields.values()]
        if self.focused in fields[:-1]:
            raise Unfinished(fields[fields.index(self.focused) + 1], "")
        if not (answers := self._answers.given()):
            raise Unfinished(fields[0], "Answer at least one question")
        return Rejection(_ANSWERED, answers)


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
