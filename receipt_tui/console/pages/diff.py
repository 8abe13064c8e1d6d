"""The changes that a receipt is about: its files above, and the chosen file's diff below."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from receipt_tui.console.content.diff_block import DiffBlock
from receipt_tui.console.content.lines import Line, Span, cell, span
from receipt_tui.console.content.paragraphs import Paragraph, TextBlock
from receipt_tui.console.pages.browser import Browser
from receipt_tui.review.case_diffs import diff_of
from receipt_tui.review.cases import Case
from receipt_tui.text.brevity import counted
from receipt_tui.workspace.patches import FileDiff

_CHANGE_WIDTH, _COUNT_WIDTH = 9, 8


class DiffPage(Browser[FileDiff]):
    heading = "Diff"
    when_empty = "No file is changed."

    def __init__(self, case: Case) -> None:
        super().__init__(case.receipt.title)
        self._case = case
        self._notes: list[Paragraph] = []

    def read(self) -> Sequence[FileDiff]:
        diff = diff_of(self.console.store, self._case)
        added, removed = sum(file.added for file in diff.files), sum(file.removed for file in diff.files)
        self.subject = f"{counted(len(diff.files), 'file')} +{added:,} -{removed:,} · {diff.title}"
        self._notes = [Paragraph("!", note, "warn strong", "found") for note in diff.notes]
        return diff.files

    def on_mount(self) -> None:
        self.switch_half()

    def heads(self, width: int) -> Line:
        heads = {"CHANGE": _CHANGE_WIDTH, "ADDED": _COUNT_WIDTH, "REMOVED": _COUNT_WIDTH}
        return [Span(" "), *(cell(head, size, "dim") for head, size in heads.items()), Span("FILE", "dim")]

    def line_of(self, item: FileDiff, width: int) -> Line:
        return [
            Span(" "),
            cell(item.change, _CHANGE_WIDTH, "bad" if item.change == "deleted" else "dim"),
            cell(f"+{item.added:,}" if item.added else "", _COUNT_WIDTH, "good"),
            cell(f"-{item.removed:,}" if item.removed else "", _COUNT_WIDTH, "bad"),
            span(f"{item.old_path} → {item.path}" if item.old_path else item.path),
        ]

    def show_detail(self) -> None:
        self.list.styles.height = min(self.list.lines_needed, max(3, self.app.size.height // 4))
        self.detail.styles.height = "1fr"
        if file := self.list.current:
            self.detail.show(TextBlock([Paragraph("", "reading…", tone="dim")]))
            self.run_worker(self._show_file(file), group="file", exclusive=True)
        else:
            self.detail.show(TextBlock(self._notes))

    def hints(self) -> Iterable[tuple[str, str]]:
        moves = ("next_receipt", "next file"), ("previous_receipt", "previous"), ("page_down", "read on")
        return ("back", "back"), *moves, ("next_pane", "files or lines")

    def own_actions(self) -> Mapping[str, Callable[[], object]]:
        return {
            **super().own_actions(),
            "next_receipt": partial(self.list.move, 1),
            "previous_receipt": partial(self.list.move, -1),
            "open": self.switch_half,
            "page_down": self._read_on,
            "mark": self._read_on,
        }

    def _read_on(self) -> None:
        """A page down or, at the end of a file, on to the next."""
        if self.list.active or not self.detail.at_end:
            self.scroller.navigate("page_down")
        elif self.list.index + 1 < len(self.list.items):
            self.list.move(1)
        else:
            self.tell("That is the end of the last file", "accent")

    async def _show_file(self, file: FileDiff) -> None:
        notes = self._notes if file is self.list.items[0] else []
        self.detail.show(await asyncio.to_thread(DiffBlock, file, notes))
