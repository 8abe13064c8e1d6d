"""Small dialogs that decide nothing: one value to type, or one item to pick."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from textual.binding import Binding
from textual.widget import Widget

from receipt_tui.console.content.lines import Line, Span, span, spread
from receipt_tui.console.content.paragraphs import Paragraph, TextBlock
from receipt_tui.console.forms.form import Form, Subject
from receipt_tui.console.widgets.form_fields import TextField
from receipt_tui.console.widgets.item_list import ItemList
from receipt_tui.errors import BadInput, ReceiptError

T = TypeVar("T")


class Prompt(Form[T]):
    def __init__(
        self, verb: str, about: Paragraph, label: str, default: str, parse: Callable[[str], T]
    ) -> None:
        super().__init__(verb, verb, Subject.of((), [about]), "small")
        self._default, self._parse = default, parse
        self.last_field = self._field = TextField(default)
        self.add_row((label, self._field))

    def result(self) -> T:
        return self._parse(self._field.text or self._default)


class Option(NamedTuple, Generic[T]):
    value: T
    name: str
    detail: str = ""
    key: str = ""
    why_not: str | None = None


class Picker(Form[T]):
    BINDINGS = [
        Binding("down", "move('down')"),
        Binding("up", "move('up')"),
        Binding("ctrl+d", "delete", priority=True),
    ]

    guarded = False

    def __init__(
        self, heading: str, options: Sequence[Option[T]], delete: Callable[[T], None] | None = None
    ) -> None:
        super().__init__(heading, "Choose", Subject(TextBlock()))
        self._options, self._delete, self._searched = list(options), delete, ""
        self._list: ItemList[Option[T]] = ItemList(
            _option_line, empty=lambda: [[Span("Nothing matches", "dim")]], id="choices"
        )
        self._list.items = self._options
        self._list.styles.height = max(3, min(len(options), 14))
        self.last_field = self._search = TextField("type to narrow, ↑ ↓ to choose")
        self.add_row(("Find", self._search))

    def below_fields(self) -> Sequence[Widget]:
        return self._list, *super().below_fields()

    def action_move(self, movement: str) -> None:
        self._list.navigate(movement)

    action_scroll_subject = action_move

    def action_delete(self) -> None:
        if self._delete and (current := self._list.current):
            try:
                self._delete(current.value)
            except ReceiptError as error:
                return self.tell(str(error))
            self._options.remove(current)
            self._narrow()
        return None

    def edited(self) -> None:
        if self._search.text != self._searched:
            self._narrow()
        super().edited()

    def preview(self) -> str:
        current = self._list.current
        return (current and current.why_not) or ("ctrl+d deletes it" if self._delete else "")

    def result(self) -> T:
        current = self._list.current
        if not current or current.why_not:
            raise BadInput(current.why_not if current else "Nothing matches")
        return current.value

    def _narrow(self) -> None:
        self._searched = self._search.text
        words = self._searched.casefold().split()
        found = [
            each
            for each in self._options
            if all(word in f"{each.name} {each.detail}".casefold() for word in words)
        ]
        self._list.show(sorted(found, key=lambda each: not each.name.casefold().startswith(" ".join(words))))


def _option_line(option: Option[T], width: int) -> Line:
    name = span(f" {option.name:17} ", "dim" if option.why_not else "strong")
    return spread([name, span(option.detail, "dim")], [span(f" {option.key} ", "accent strong")], width)
