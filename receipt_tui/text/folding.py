"""Text as a person reads it, for matching words against. What is shown and signed stays as written."""

import re
import unicodedata

# Colour codes come with pasted output. They and the invisible characters would split or join words.
_COLOUR = r"\x1b\[[\d;]{0,30}m"
# Not NFKC, which turns some characters into 18 and would multiply the cost of a file.
_PLAIN = (
    {full_width: chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"), "")
    | dict.fromkeys(map(ord, "\xa0\u202f\u3000"), " ")
    | {ord("’"): "'"}
)
_NOT_PLAIN = re.compile("[\uff01-\uff5e\xad\u200b-\u200f\u2060\ufeff\xa0\u202f\u3000’]")


def folded(text: str) -> str:
    """In lower case, with plain letters, spaces and apostrophes."""
    if "\x1b" in text:
        text = re.sub(_COLOUR, "", text)
    if not text.isascii():
        for sign in set(_NOT_PLAIN.findall(text)):
            text = text.replace(sign, _PLAIN[ord(sign)])
        text = unicodedata.normalize("NFC", text)
    return text.lower()
