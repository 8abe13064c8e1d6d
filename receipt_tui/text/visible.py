"""Makes outside text safe to show."""

import re

from receipt_tui.text.secrets import mask_secrets

_UNUSUAL = r"[^\n -~]"
_INVISIBLE_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}
# Letters and marks that draw nothing: fillers, the grapheme joiner, the blank braille cell, variation selectors.
_BLANKS = "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"


def visible(text: str) -> str:
    """Mask secrets and spell out control, bidirectional and invisible characters. Line breaks stay."""
    return spelled_out(mask_secrets(text))


def spelled_out(text: str) -> str:
    """`visible`, for text that is masked already."""
    if text.isprintable() and (text.isascii() or not re.search(_BLANKS, text)):
        return text
    return re.sub(_UNUSUAL, _spell_out, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """`visible`, for a table cell or a message, where a line break could pass for another row."""
    return visible(text).strip("\n").replace("\n", " ⏎ ")


def first_line(text: str, longest: int = 100) -> str:
    """For a title or a quotation. It is masked before it is cut, since half a secret is no longer found."""
    masked = mask_secrets(text).strip()
    line = masked.partition("\n")[0]
    return line if line == masked and len(line) <= longest else f"{line[:longest]} …"


def _spell_out(match: re.Match[str]) -> str:
    import unicodedata  # Most hooks never get here.

    character, before = match[0], match.string[match.start() - 1 : match.start()]
    if character == "\t":
        return "    "
    if character == "\ufe0f" and before and unicodedata.category(before) in ("So", "Sm"):
        return ""  # It only asks for the symbol before it in colour.
    if unicodedata.category(character) in _INVISIBLE_CATEGORIES or re.match(_BLANKS, character):
        return character.encode("unicode_escape").decode()
    return character
