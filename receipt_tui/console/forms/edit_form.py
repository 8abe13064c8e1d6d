"""Changing a held command or its arguments, before the approve form."""

from collections.abc import Callable

from textual.binding import Binding
from textual.widgets import TextArea

from receipt_tui.console.forms.form import Form, Subject
from receipt_tui.console.widgets.form_fields import NOT_TEXT
from receipt_tui.errors import BadInput, Refused
from receipt_tui.review.approval_terms import Replacement

_LONGEST_CALL = 20_000
_LINES = 8


class _CallField(TextArea):
    BINDINGS = [Binding("ctrl+n", "break_line")]

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        return character is not None and not NOT_TEXT.match(character)

    def action_break_line(self) -> None:
        self.put("\n")

    def put(self, text: str) -> None:
        if not _is_plain(text) or len(self.text) + len(text) > _LONGEST_CALL:
            raise BadInput("That is too long, or has control characters")
        self.replace(text, *self.selection, maintain_selection_offset=False)


class EditForm(Form[Replacement]):
    key_hint = "ctrl+n new line"

    def __init__(self, subject: Subject, text: str, judge: Callable[[str], Replacement | None]) -> None:
        if not _is_plain(text) or len(text) > _LONGEST_CALL:
            raise Refused(
                "This call is too long to edit here, or has control characters: use `approve --replace`"
            )
        super().__init__("Change the call", "Review", subject)
        self._judge = judge
        self.last_field = self._call = _CallField(
            text, compact=True, highlight_cursor_line=False, classes="field"
        )
        self._call.cursor_blink, self._call.styles.height = False, _LINES
        self.add_row(("Run instead", self._call))

    def on_mount(self) -> None:
        self._call.move_cursor(self._call.document.end)

    def paste(self, text: str) -> None:
        if self.focused is self._call:
            self._call.put(text.replace("\r\n", "\n").replace("\r", "\n"))

    def preview(self) -> str:
        return "Policy judges the new call, and the approve form shows it before you sign"

    def result(self) -> Replacement:
        if replacement := self._judge(self._call.text):
            return replacement
        raise BadInput("That is the call as it is held: change it, or cancel and approve it")


def _is_plain(text: str) -> bool:
    """The editor draws its text as it is, so nothing in it may act on the terminal."""
    return not NOT_TEXT.search(text.replace("\n", "").replace("\t", ""))
