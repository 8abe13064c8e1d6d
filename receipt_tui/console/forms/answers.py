"""A field for each open question."""

from typing import Any

from receipt_tui.console.forms.form import Form
from receipt_tui.console.widgets.form_fields import TextField
from receipt_tui.review.cases import Case

MOST_ANSWERS = 20
"""Later questions are answered with `--answer`, or taken on together."""


class AnswerFields:
    def __init__(self, form: Form[Any], case: Case) -> None:
        questions = case.receipt.open_questions[:MOST_ANSWERS]
        self.fields = {number: TextField(question.text) for number, question in enumerate(questions, 1)}
        for number, field in self.fields.items():
            form.add_row((f"Answer ?{number}", field))

    def given(self) -> dict[int, str]:
        return {number: field.text for number, field in self.fields.items() if field.text}
