"""One file of a diff, with line numbers and syntax colours. A line is worked on only when it is in view."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from pygments.lexer import Lexer  # type: ignore[import-untyped]
from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]
from pygments.token import Comment, Keyword, Literal, Name  # type: ignore[import-untyped]

from receipt_tui.console.content.lines import Span, fit, over, wrap
from receipt_tui.console.content.paragraphs import LONGEST_PIECE, Paragraph, TextBlock
from receipt_tui.text.visible import one_line
from receipt_tui.workspace.patches import FileDiff

_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})")
_SIGNS = {"+": ("added", "good strong"), "-": ("removed", "bad strong")}
_TOKEN_TONES = ((Comment, "dim"), (Keyword, "accent"), (Literal, "warn"), (Name.Function, "strong"))
# A lexer's patterns can take far more than linear time on a long line.
_LONGEST_COLOURED = 300


class DiffBlock(TextBlock):
    """Build it in a thread: the file's secrets are masked here."""

    def __init__(self, file: FileDiff, notes: Sequence[Paragraph] = ()) -> None:
        super().__init__([*notes, *([Paragraph("", file.note, tone="found")] if file.note else [])])
        self._first_line = len(self.pieces)
        self.pieces += _numbered(file.lines())
        self._digits = len(str(max((piece.line or 0 for piece in self.pieces), default=0)))
        lexer = find_lexer_class_for_filename(PurePath(file.path).name[-100:])
        self._lexer: Lexer | None = lexer(stripnl=False, ensurenl=False) if lexer else None

    def lines(self, index: int, width: int) -> list[list[Span]]:
        piece = self.pieces[index]
        if index < self._first_line:
            return super().lines(index, width)
        background, sign_tone = _SIGNS.get(piece.tag, ("", "dim"))
        # A folded line has no sign, so that it can't pass for one that is added or removed.
        gutter = [Span(f"{piece.line or '':>{self._digits}} ", "dim"), Span(f"{piece.tag:1} ", sign_tone)]
        text = one_line(piece.text)
        tones, start, lines = self._tones(piece, text), 0, []
        for part in wrap(text, width - self._digits - 3, at_spaces=False):
            end = start + len(part)
            spans = [
                Span(text[max(a, start) : min(b, end)], tone) for a, b, tone in tones if a < end and b > start
            ]
            lines.append(over(background, fit([*gutter, *spans], width)))
            start, gutter = end, [Span(" " * (self._digits + 3))]
        return lines

    def _tones(self, piece: Paragraph, text: str) -> list[tuple[int, int, str]]:
        """Stretches that together are the whole text, whatever the lexer makes of it."""
        if piece.tone or not self._lexer or len(text) > _LONGEST_COLOURED:
            return [(0, len(text), piece.tone)]
        stretches, start = [], 0
        for kind, value in self._lexer.get_tokens(text):
            tone = next((tone for parent, tone in _TOKEN_TONES if kind in parent), "")
            stretches.append((start, start := start + len(value), tone))
        return [*stretches, (start, len(text), "")]


def _numbered(lines: Sequence[str]) -> Iterator[Paragraph]:
    """A removed line has its number in the old file, and any other its number in the new one."""
    old = new = 0
    for line in lines:
        sign, text = line[:1], line[1:]
        if sign not in ("+", "-", " "):
            if hunk := _HUNK.match(line):
                old, new = int(hunk[1]), int(hunk[2])
            yield Paragraph("", line[:LONGEST_PIECE], tone="accent" if hunk else "dim")
            continue
        yield Paragraph(sign, text[:LONGEST_PIECE], line=old if sign == "-" else new)
        for start in range(LONGEST_PIECE, len(text), LONGEST_PIECE):
            yield Paragraph("", text[start : start + LONGEST_PIECE], tone=_SIGNS.get(sign, ("",))[0])
        old, new = old + (sign != "+"), new + (sign != "-")
