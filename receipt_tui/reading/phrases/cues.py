"""The senses that a text may have, found without parsing it. Most lines of a handoff have no word that matters.

A phrase is cued by its rarest word, or its longest two neighbours, so the answer may hold too much and never too
little. Senses are bits here, which makes a line cost about one lookup for each word.
"""

import re
from functools import cache, lru_cache, reduce
from operator import add, or_

from receipt_tui.reading.phrases.lexicon import Senses, Table, script_of, table_for
from receipt_tui.text.folding import folded

_PLAIN = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == 39 else 32 for byte in range(256)).lower()
_PIECE = re.compile(r"[a-z0-9ß-öø-ɏа-ӿ']+|[^\W\x00-ӿ]+|[^\s!-~、。]")
_MOST_REMEMBERED = 100_000
_bits: dict[str, int] = {}
_Pairs = dict[bytes, int]
"""The bits of each word that makes a pair after some first one."""
_NO_CUE = (0, None)
_WORDS: dict[bytes, tuple[int, _Pairs | None]] = {}
"""A plain dict, since Python looks a key up faster in one than in a subclass."""


def cue(senses: str) -> int:
    """The bits for these senses, which spaces separate."""
    return _bits_of(frozenset(senses.split()))


def cues_in(text: str) -> int:
    if "\x1b" in text:
        text = folded(text)
    found, pairs = 0, None
    for word in text.encode("utf-8", "replace").translate(_PLAIN).split():
        if pairs and word in pairs:
            found |= pairs[word]
        try:
            bits, pairs = _WORDS[word]
        except KeyError:
            bits, pairs = _learn(word)
        if bits:
            found |= bits
    return found


def _pairs_after(word: str) -> _Pairs | None:
    pairs: _Pairs = {}
    for first, second, senses in table_for("latin").paired.get(word, ()):
        if first == word:
            pairs[second.encode()] = pairs.get(second.encode(), 0) | _bits_of(senses)
    return pairs or None


@lru_cache(maxsize=1024)
def _cued_as_half_a_pair(word: str) -> int:
    return reduce(or_, [_bits_of(senses) for *_, senses in table_for("latin").paired.get(word, ())], 0)


@cache
def _bits_of(senses: Senses) -> int:
    return sum(_bits.setdefault(sense, 1 << len(_bits)) for sense in senses)


def _learn(word: bytes) -> tuple[int, _Pairs | None]:
    if len(_WORDS) > _MOST_REMEMBERED:
        _WORDS.clear()
    text = word.decode()
    pieces = [text] if word.isascii() else _PIECE.findall(folded(text))
    found = 0
    for piece in pieces:
        found |= _cued_by(piece)
    if not word.isalnum():
        # With an accent, an apostrophe or a sign on it, a word is in no pair as written, so it cues them alone.
        for key in (
            key for piece in pieces if piece < "\u0400" for key in table_for("latin").keys(piece.strip("'"))
        ):
            found |= _cued_as_half_a_pair(key)
    pairs = _pairs_after(text)
    cues = (found, pairs) if found or pairs else _NO_CUE
    if len(word) < 30:
        _WORDS[word] = cues
    return cues


def _cued_by(piece: str) -> int:
    if piece[0] >= "\u3040" and (script := script_of(piece)) != "latin":
        signs = _sign_cues(table_for(script))
        found = 0
        for cued in signs.keys() & {*piece, *map(add, piece, piece[1:])}:
            found |= signs[cued]
        return found
    return _cued_by_word(piece.strip("'") or piece) | (_NUMBER if piece[0].isdigit() else 0)


@lru_cache(maxsize=4096)
def _cued_by_word(word: str) -> int:
    table = table_for(script_of(word))
    return reduce(or_, [_bits_of(table.cued[key]) for key in table.keys(word) if key in table.cued], 0)


@cache
def _sign_cues(table: Table) -> dict[str, int]:
    return {signs: _bits_of(senses) for signs, senses in table.cued.items()}


_NUMBER = cue("number zero version")
