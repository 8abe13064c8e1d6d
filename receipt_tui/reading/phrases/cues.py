"""A quick test for whether a line is worth parsing. Most lines of a handoff have no word that matters."""

import re

from receipt_tui.reading.phrases.lexicon import script_of, table_for
from receipt_tui.text.folding import folded

_PLAIN = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "'" else ord(" ") for byte in range(256)
).lower()
_PIECE = r"[\u3040-\u9fff]+|[가-힣]+|[a-z0-9ß-öø-ɏа-ӿ']+|[?⏳]"
_MOST_REMEMBERED = 100_000
_quiet: set[bytes] = set()
_cues: set[bytes] = set()


def has_cue(text: str) -> bool:
    """Whether it asks a question, or holds the rarest word of a phrase that a fact can be built on."""
    if "?" in text or "\x1b" in text:
        return True
    words = text.encode(errors="replace").translate(_PLAIN).split()
    if _quiet.issuperset(words):
        return False
    if not _cues.isdisjoint(words):
        return True
    if len(_quiet) + len(_cues) > _MOST_REMEMBERED:
        _quiet.clear()
        _cues.clear()
    for word in words:
        if word not in _quiet:
            is_cue = _is_cue(word.decode())
            if len(word) < 40:
                (_cues if is_cue else _quiet).add(word)
            if is_cue:
                return True
    return False


def _is_cue(word: str) -> bool:
    if word.isascii():
        return table_for("latin").is_cue(word.strip("'"))
    pieces = re.findall(_PIECE, folded(word))
    return any(piece == "?" or table_for(script_of(piece)).is_cue(piece) for piece in pieces)
