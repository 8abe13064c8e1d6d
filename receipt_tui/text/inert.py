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
# Look-alikes for what chat services turn into mentions, links or markup: @all, <!channel>, [text](url), `code`.
_CHAT_MARKS = str.maketrans(
    {"@": "＠", "<": "‹", ">": "›", "[": "［", "]": "］", "`": "ˋ", "&": "＆", "\\": "＼"}
)
_MARKDOWN_MARKS = r"[\\`*_\[\]<>|~&$!#]"


def without_references(text: str) -> str:
    """One line with its secrets masked, which mentions nobody and refers to no issue."""
    text = one_line(text)
    for pattern, look_alike in _REFERENCES:
        text = re.sub(pattern, look_alike, text)
    return text


def for_chat(text: str) -> str:
    """One line with its secrets masked, in which a chat service finds no mention, link or markup."""
    return one_line(text).translate(_CHAT_MARKS).replace("://", "：//")


def for_markdown(text: str) -> str:
    """One line with its secrets masked, with no link, image or HTML, and no mention if it is pasted into a chat."""
    return re.sub(r"(?<![^\W_])@", "＠", re.sub(_MARKDOWN_MARKS, r"\\\g<0>", one_line(text)))
