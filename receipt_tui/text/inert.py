"""Text for a comment on a board, where it must notify nobody and link to no issue."""

import re

from receipt_tui.text.visible import one_line

# Look-alikes for what a code host acts on: @name, #12, !12, GH-12, the address of an issue, and their entities.
_REFERENCES = (
    (r"(?<![A-Za-z0-9])@(?=\w)", "＠"),
    (r"#(?=\d)", "＃"),
    (r"!(?=\d)", "！"),
    (r"(?i)(?<=\bGH)-(?=\d)", "‑"),
    (r"(?i)(?:(?<=/issues)|(?<=/pull)|(?<=/pulls))/(?=\d)", "∕"),
    (r"(?i)&(?=[#＃]x?[0-9a-f]+;|commat;|num;|excl;)", "＆"),
)


def without_references(text: str) -> str:
    """One line with its secrets masked, which mentions nobody and refers to no issue."""
    text = one_line(text)
    for pattern, look_alike in _REFERENCES:
        text = re.sub(pattern, look_alike, text)
    return text
