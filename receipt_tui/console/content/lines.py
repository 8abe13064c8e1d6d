"""Single lines of styled text. Outside text enters through `span` or `cell`, which make it visible."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from receipt_tui.receipt.terms import Risk
from receipt_tui.text.visible import one_line

WIDE = 120
"""From this many columns on, the panes stand side by side."""
RISK_WORDS: dict[Risk, str] = {"high": "HIGH", "medium": "MED", "low": "LOW"}
RISK_TONES: dict[Risk, str] = {"high": "bad strong", "medium": "warn", "low": "good"}
# Far wider than a screen, so that a secret which this cuts in half is never in view.
_LONGEST_SPAN = 2_000


class Span(NamedTuple):
    text: str
    tone: str = ""
    action: str | None = None
    """What a click on it does."""


Line = Sequence[Span]


def span(text: str, tone: str = "", action: str | None = None) -> Span:
    return Span(_shown(text[:_LONGEST_SPAN]), tone, action)


def cell(text: str, width: int, tone: str = "") -> Span:
    """A span of exactly that width, whose last column is a gap."""
    return Span(_clip(span(text).text, width - 1) + " ", tone) if width > 0 else Span("")


def cells(line: Line, width: int) -> list[Span]:
    """The same for several spans."""
    return [*fit(line, width - 1), Span(" ")] if width > 0 else []


def width_of(line: Line) -> int:
    return sum(cell_len(piece.text) for piece in line)


def fit(line: Line, width: int, filler: str = " ", tone: str = "") -> list[Span]:
    """Brings the line to that width, by cutting it with an ellipsis or by filling it."""
    fitted: list[Span] = []
    for piece in line:
        needed = cell_len(piece.text)
        if needed > width:
            return [*fitted, piece._replace(text=_clip(piece.text, width))]
        fitted.append(piece)
        width -= needed
    return [*fitted, Span(filler * width, tone)]


def spread(left: Line, right: Line, width: int, filler: str = " ", tone: str = "") -> list[Span]:
    """`right` stands at the edge. When they don't both fit, it keeps no more than a third of the line."""
    room = min(width_of(right), max(width - width_of(left), width // 3))
    return [*fit(left, width - room, filler, tone), *fit(right, room)]


def over(tone: str, line: Line) -> list[Span]:
    """Puts the line on that tone's background. Badges keep their own background."""
    return [Span(text, f"{tone} {own}", action) for text, own, action in line]


def joined(pieces: Iterable[Span | None], between: str = " · ") -> list[Span]:
    line: list[Span] = []
    for piece in pieces:
        if piece and piece.text:
            line += [Span(between, "dim"), piece] if line else [piece]
    return line


def wrap(text: str, width: int, at_spaces: bool = True) -> list[str]:
    """Breaks text into lines. It drops nothing but the space at which a line is broken."""
    lines, width = [], max(width, 2)
    while cell_len(text) > width:
        end = width if text.isascii() else _characters_in(text, width)
        space = text.rfind(" ", 1, end + 1) if at_spaces else -1
        lines.append(text[: space if space > 0 else end])
        text = text[space + 1 if space > 0 else end :]
    return [*lines, text] if text or not lines else lines


def folded_once(line: Line, width: int, indent: int) -> list[Line]:
    """The line, and what doesn't fit on an indented second one."""
    for at, piece in enumerate(line):
        if (room := width - width_of(line[:at])) < cell_len(piece.text):
            is_long = len(piece.text) > width // 3  # A short phrase moves down whole.
            first = wrap(piece.text[: width * 2], room)[0] if room > 1 and is_long else ""
            rest = piece._replace(text=piece.text[len(first) :].removeprefix(" "))
            return [[*line[:at], piece._replace(text=first)], [Span(" " * indent), rest, *line[at + 1 :]]]
    return [line]


def clock(moment: datetime) -> str:
    """Local time, with the date unless it is today."""
    try:
        local = moment.astimezone()
    except (OverflowError, ValueError):  # A receipt may claim the year 1 or 9999.
        return moment.isoformat()
    today = local.date() == datetime.now().astimezone().date()
    return f"{local:%H:%M:%S}" if today else f"{local:%Y-%m-%d %H:%M}"


_shown = lru_cache(maxsize=2_048)(one_line)


def _clip(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return set_cell_size(text, width)
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""


def _characters_in(text: str, width: int) -> int:
    return max(1, len(set_cell_size(text, width).rstrip(" ")))
