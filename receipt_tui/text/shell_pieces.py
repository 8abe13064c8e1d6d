"""Where the words and here-documents of a shell script lie. No quote is open at the start of one."""

import re
from contextlib import suppress
from typing import NamedTuple

from receipt_tui.text.shell_grammar import Node, NotShell, Parser, Word

_MOST_PIECES = 20_000
_EXPANDED = re.compile(r"[\\`]|\$\(")


class Piece(NamedTuple):
    start: int
    end: int
    command_start: int
    """Where the outermost command that it belongs to begins."""
    is_script: bool = False
    """It is a text that a shell may read as commands of its own."""


def pieces_of(script: str, offset: int) -> list[Piece]:
    """As far as the script is certain to be shell. `offset` is where it starts in the whole text."""
    finder = _PieceFinder(script, offset)
    with suppress(NotShell):
        finder.whole()
    return finder.pieces


def as_written_until(text: str, start: int, end: int) -> int:
    """Between backticks or in an unquoted here-document, a shell changes the text from this place on."""
    expanded = _EXPANDED.search(text, start, end)
    return expanded.start() if expanded else end


class _PieceFinder(Parser):
    def __init__(self, text: str, offset: int) -> None:
        super().__init__(text, depth=0)
        self.pieces: list[Piece] = []
        self._offset, self._command_start, self._open_words = offset, 0, 0

    def pipeline(self) -> Node:
        if not (self._open_words or self.awaited):
            self._command_start = self.at
        return super().pipeline()

    def word(self) -> Word:
        start = self.at
        self._open_words += 1
        word = super().word()
        self._open_words -= 1
        self._note(start, self.at)
        return word

    def here_document(self, mark: str, quoted: bool, strips_tabs: bool) -> str:
        start, text = self.at, super().here_document(mark, quoted, strips_tabs)
        self._note(start, self.at if quoted else as_written_until(self.text, start, self.at), is_script=True)
        return text

    def _note(self, start: int, end: int, is_script: bool = False) -> None:
        if len(self.pieces) == _MOST_PIECES:
            raise NotShell("too many words")
        offset = self._offset
        self.pieces.append(Piece(offset + start, offset + end, offset + self._command_start, is_script))
