"""Text as a person reads it, for matching words against. What is shown and signed stays as written."""

import re
import unicodedata

# Colour codes come with pasted output. They and the invisible characters would split or join words.
_UNSEEN = r"\x1b\[[\d;]{0,30}m|[\xad\u200b-\u200f\u2060\ufeff]"


def folded(text: str) -> str:
    """In lower case, with plain letters, spaces and apostrophes."""
    if text.isascii() and "\x1b" not in text:
        return text.lower()
    return unicodedata.normalize("NFKC", re.sub(_UNSEEN, "", text)).lower().replace("’", "'")
