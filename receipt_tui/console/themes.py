"""Colours, and the styles that stand in for them under NO_COLOR. Text names a tone, never a colour."""

from functools import cache
from typing import NamedTuple

from rich.style import Style
from textual.theme import Theme


class Colours(NamedTuple):
    background: str
    bar: str
    cursor: str
    frame: str
    text: str
    dim: str
    accent: str
    found: str
    good: str
    warn: str
    bad: str
    added: str
    removed: str


_COLOURS = {
    "dark": Colours(
        *["#12151b", "#222833", "#293a55", "#434d5e", "#dde3ec", "#94a0b2"],
        *["#6cb6ff", "#cfb0ff", "#7fd49b", "#f0c062", "#ff7b7b", "#14301f", "#3a1a1e"],
    ),
    "light": Colours(
        *["#fcfcfa", "#e8eaee", "#d3e3fa", "#aab2bf", "#1d232c", "#586273"],
        *["#0a58b8", "#6a32b8", "#14682f", "#855400", "#b81c24", "#dff5e3", "#fde4e4"],
    ),
}
THEME_NAMES = tuple(_COLOURS)
COLOURLESS = "ansi-dark"
_WITHOUT_COLOUR = {
    "strong": "bold",
    "dim": "dim",
    "accent": "bold",
    "found": "italic",
    "bad": "bold",
    "alarm": "bold reverse",
    "notice": "reverse",
    "chosen": "bold reverse",
    "cursor": "reverse not dim",
    "resting": "underline",
}


def textual_theme(name: str) -> Theme:
    colours = _COLOURS[name]
    return Theme(
        name,
        primary=colours.accent,
        warning=colours.warn,
        error=colours.bad,
        success=colours.good,
        foreground=colours.text,
        background=colours.background,
        surface=colours.bar,
        panel=colours.cursor,
        dark=name == "dark",
        variables={"border-blurred": colours.frame, "text-muted": colours.dim, "text-disabled": colours.dim},
    )


@cache
def style_of(theme: str, tones: str) -> Style:
    """`tones` are names with spaces between; a later one is laid over an earlier one."""
    table = _tones(_COLOURS[theme]) if theme in _COLOURS else _WITHOUT_COLOUR
    return Style.chain(*(Style.parse(table.get(tone, "none")) for tone in ("plain", *tones.split())))


def _tones(colours: Colours) -> dict[str, str]:
    return {
        "plain": f"{colours.text} on {colours.background}",
        "strong": "bold",
        "dim": colours.dim,
        "frame": colours.frame,
        "accent": colours.accent,
        "found": f"italic {colours.found}",
        "good": colours.good,
        "warn": colours.warn,
        "bad": colours.bad,
        "alarm": f"bold {colours.background} on {colours.bad}",
        "notice": f"bold {colours.background} on {colours.warn}",
        "chosen": f"bold {colours.background} on {colours.accent}",
        "bar": f"on {colours.bar}",
        "added": f"on {colours.added}",
        "removed": f"on {colours.removed}",
        "cursor": f"on {colours.cursor}",
        "resting": f"on {colours.bar}",
    }
