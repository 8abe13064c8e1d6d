"""Text of any length, ready to be wrapped a screenful at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len

from receipt_tui.console.content.lines import Span, wrap
from receipt_tui.text.visible import one_line, visible

LONGEST_PIECE = 4_000


class Paragraph(NamedTuple):
    """A paragraph that hangs from a short tag."""

    tag: str
    text: str
    tag_tone: str = "dim"
    tone: str = ""
    line: int | None = None
    """The line of the receipt that says it."""
    literal: bool = False
    """Code is folded at the edge, since a break at a space would hide that space."""
    attachment: int | None = None
    """Which of the receipt's attachments it names."""


GAP = Paragraph("", "")


class TextBlock:
    """Paragraphs made visible, and cut into pieces that are quick to wrap. Build a long one in a thread."""

    def __init__(self, paragraphs: Iterable[Paragraph] = ()) -> None:
        self.pieces = [piece for paragraph in paragraphs for piece in _pieces(paragraph)]
        if self.pieces[-1:] == [GAP]:
            self.pieces.pop()

    def height(self, width: int, most: int) -> int:
        """In lines at that width, counted no further than `most`."""
        total = 0
        for index in range(len(self.pieces)):
            if (total := total + len(self.lines(index, width))) >= most:
                return most
        return total

    def lines(self, index: int, width: int) -> list[list[Span]]:
        piece = self.pieces[index]
        tag = f"{piece.tag} " if piece.tag else ""
        indent = cell_len(tag)
        return [
            [Span(" " * indent if number else tag, piece.tag_tone), Span(text, piece.tone)]
            for number, text in enumerate(wrap(piece.text, width - indent, not piece.literal))
        ]


def section(heading: str, paragraphs: Iterable[Paragraph], tone: str = "dim strong") -> list[Paragraph]:
    """A heading with its paragraphs, or nothing when there are none."""
    body = list(paragraphs)
    return [Paragraph("", heading, tone=tone), *body, GAP] if body else []


def _pieces(paragraph: Paragraph) -> Iterator[Paragraph]:
    tag = one_line(paragraph.tag)
    for number, text in enumerate(visible(paragraph.text).split("\n")):
        if number and tag:
            # In code, a real line break must not look like a fold.
            tag = ("↳" if paragraph.literal else "").rjust(cell_len(tag))
        for start in range(0, len(text) or 1, LONGEST_PIECE):
            yield paragraph._replace(
                tag=" " * cell_len(tag) if start else tag, text=text[start : start + LONGEST_PIECE]
            )
