"""What every dialog shares: its layout, its keys, and the guards that keep a stray key from deciding."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Generic, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import SelectionList

from receipt_tui.console.content.lines import Line, Span, span, spread, wrap
from receipt_tui.console.content.paragraphs import Paragraph, TextBlock
from receipt_tui.console.keyed import PASTE_IGNORED, KeyedScreen
from receipt_tui.console.widgets.canvas import Bar, Invoked
from receipt_tui.console.widgets.form_fields import Field, TextField
from receipt_tui.console.widgets.text_view import TextView
from receipt_tui.errors import BadInput, ReceiptError

T = TypeVar("T")

_LEAST_SUBJECT_LINES = 4
_STATUS_LINES = 3
_FRAME_LINES = _STATUS_LINES + 3


class Unfinished(BadInput):
    """The form can't be sent until this field is put right."""

    def __init__(self, field: Field, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Subject:
    """What a form is about. It can't be sent before the first `essential` pieces have been on the screen."""

    block: TextBlock
    essential: int = 0

    @classmethod
    def of(cls, essential: Iterable[Paragraph], more: Iterable[Paragraph] = ()) -> "Subject":
        block = TextBlock(essential)
        count = len(block.pieces)
        block.pieces += TextBlock(more).pieces
        return cls(block, count)


class Form(KeyedScreen[T | None], ModalScreen[T | None], Generic[T], inherit_bindings=False):
    """It starts in a field. Enter sends it from `last_field`; from any other it moves on, last to the button."""

    BINDINGS = [
        Binding("tab,down", "app.focus_next"),
        Binding("shift+tab,up", "app.focus_previous"),
        Binding("pagedown", "scroll_subject('page_down')", priority=True),
        Binding("pageup", "scroll_subject('page_up')", priority=True),
    ]

    key_hint = "tab field"
    guarded = True
    """Whether an Enter that came with a paste is ignored."""

    def __init__(self, heading: str, verb: str, subject: Subject, classes: str = "") -> None:
        super().__init__()
        self.subject_view = TextView(subject.block, id="subject")
        self.last_field: Widget | None = None
        self._heading, self._verb, self._essential = heading, verb, subject.essential
        self._dialog_classes = classes
        self._rows: list[Widget] = []
        self._labels: list[Bar] = []
        self._status = Bar(self._status_lines, id="status")
        self._buttons = Bar(self._button_lines, id="buttons")
        self._buttons.can_focus = True
        self._message: Span | None = None
        self._drawn_at = inf

    @property
    def is_drawn(self) -> bool:
        return self._drawn_at < inf

    def result(self) -> T:
        """Raises `Unfinished` or another `ReceiptError`, which the form shows."""
        raise NotImplementedError

    def preview(self) -> str:
        return ""

    def edited(self) -> None:
        """Called after any key or click."""
        for bar in (*self._labels, self._status, self._buttons):
            bar.redraw()

    def add_row(self, *labelled: tuple[str, Widget]) -> Widget:
        parts = [part for label, field in labelled for part in (self._label(label, field), field)]
        for _, field in labelled[:-1]:
            field.add_class("beside")
        self._rows.append(Widget(*parts, classes="row"))
        return self._rows[-1]

    def show_row(self, row: Widget, wanted: bool = True) -> None:
        if row.display != wanted:
            row.display = wanted
            self.share_height()

    def compose(self) -> ComposeResult:
        self._fields = Widget(*self._rows, id="fields")
        dialog = Widget(
            self.subject_view, self._fields, *self.below_fields(), id="dialog", classes=self._dialog_classes
        )
        dialog.border_title = Content(span(self._heading).text)
        self.subject_view.display = bool(self.subject_view.block.pieces)
        self._fields.display = bool(self._rows)
        yield dialog

    def below_fields(self) -> Sequence[Widget]:
        return self._status, self._buttons

    def on_mount(self) -> None:
        self.share_height()
        self.set_focus(self.first_field())
        self.call_after_refresh(self._note_drawn)
        self.set_interval(1, self._status.redraw)

    def first_field(self) -> Widget:
        return self.last_field or self.focus_chain[0]

    def share_height(self) -> None:
        room = self.app.size.height - _FRAME_LINES
        wanted = sum(_height_of(row) for row in self._rows if row.display)
        for_fields = max(1, min(wanted, room - _LEAST_SUBJECT_LINES - 1))
        self._fields.styles.max_height = for_fields
        self.subject_view.styles.max_height = max(2, room - for_fields)

    def on_resize(self) -> None:
        self.share_height()

    @on(events.DescendantFocus)
    @on(SelectionList.SelectedChanged)
    def _field_changed(self) -> None:
        self.edited()

    def on_text_view_seen(self) -> None:
        self._status.redraw()

    async def press(self, event: events.Key) -> bool:
        early, keystrokes = event.time < self._drawn_at, self.console.keystrokes
        if not self.is_mounted:
            return False
        if event.key in ("escape", "ctrl+c"):
            self.dismiss(None)
        elif event.key not in ("enter", "ctrl+j"):
            # A quick typist's first letters are kept. They are only text, in plain view.
            if not early or (event.is_printable and isinstance(self.focused, TextField)):
                self._message = None
                await super().press(event)
                self.edited()
        elif self.guarded and early and keystrokes.burst:
            self.dismiss(None)
            keystrokes.is_pasted = True
            self.console.tell(PASTE_IGNORED)
        elif self.guarded and (early or keystrokes.burst or await keystrokes.more_follow()):
            self.tell("That Enter came too soon, or with pasted text, so it was ignored: press it again")
        else:
            await self._advance(send=self.focused in (self.last_field, self._buttons))
        return True

    def action_scroll_subject(self, movement: str) -> None:
        self.subject_view.navigate(movement)

    def paste(self, text: str) -> None:
        if isinstance(self.focused, TextField):
            self.focused.paste(text)
            self.edited()

    def tell(self, text: str, tone: str = "warn") -> None:
        self._message = span(text, tone)
        self.edited()

    def on_invoked(self, message: Invoked) -> None:
        message.stop()
        if message.action == "edited":
            self.edited()
        elif message.time >= self._drawn_at:
            self.app.call_later(self._click, message.action)

    async def submit(self, send: bool) -> None:
        result = self.result()
        if send:
            self.dismiss(result)
        else:
            self.set_focus(self._buttons)
            self.tell("")

    async def _click(self, action: str) -> None:
        if self.app.screen is not self:
            return
        if action == "cancel":
            self.dismiss(None)
        else:
            await self._advance(send=True)

    async def _advance(self, send: bool) -> None:
        if self.subject_view.pieces_seen < self._essential:
            self.subject_view.show_unseen()
            self.tell("")
            return
        try:
            await self.submit(send)
        except ReceiptError as error:
            if isinstance(error, Unfinished):
                self.set_focus(error.field)
            self.tell(str(error))

    def _note_drawn(self) -> None:
        self._drawn_at = time.monotonic()
        self.edited()

    def _label(self, text: str, field: Widget) -> Bar:
        def lines(_: int) -> list[Line]:
            return [[Span(f"▸{text}", "accent strong") if self.focused is field else Span(f" {text}", "dim")]]

        self._labels.append(Bar(lines, classes="label"))
        return self._labels[-1]

    def _status_lines(self, width: int) -> list[Line]:
        message = self._message if self._message and self._message.text else None
        if not message and self.is_drawn and self.subject_view.pieces_seen < self._essential:
            message = Span("There is more to read before you can sign: enter or pgdn shows it", "warn")
        preview = span(self.preview(), "found")
        said = _two_lines(message, width) if message else []
        return [*_two_lines(preview, width)[: _STATUS_LINES - len(said)], *said]

    def _button_lines(self, width: int) -> list[Line]:
        ready = self.focused in (self._buttons, self.last_field)
        marks = "▸" if self.focused is self._buttons else " "
        buttons = [
            Span(marks, "accent strong"),
            Span(f" {self._verb} ", "chosen" if ready else "bar strong", "send"),
            Span("  "),
            Span(" Cancel ", "bar", "cancel"),
        ]
        keys = f"enter {self._verb.lower() if ready else 'next'} · {self.key_hint} · esc cancel"
        return [spread(buttons, [Span(keys, "dim")], width)]


def _two_lines(text: Span, width: int) -> list[Line]:
    first, *rest = wrap(text.text, width)
    return [[Span(line, text.tone)] for line in (first, " ".join(rest)) if line]


def _height_of(row: Widget) -> int:
    return max(int(part.styles.height.value) if part.styles.height else 1 for part in row.children)
