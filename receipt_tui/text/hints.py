"""A quick first look at a text, which spares it the patterns that can't match."""

from collections.abc import Iterable

Span = tuple[int, int]

_ONLY_WORDS = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_LONG_TEXT = 1_000


def _words(text: str) -> list[bytes]:
    return text.encode().translate(_ONLY_WORDS).split()


class Hints:
    """Pieces of lower-case ASCII text to look for."""

    def __init__(self, hints: Iterable[str]) -> None:
        self._longest_words = {hint: max(_words(hint), key=len, default=b"").decode() for hint in hints}

    def found_in(self, text: str) -> set[str]:
        if len(text) < _LONG_TEXT:
            return set(filter(text.__contains__, self._longest_words))
        # A long text repeats its words, so each hint is first looked for in a list of them.
        words = b" ".join(set(_words(text))).decode()
        return {hint for hint, word in self._longest_words.items() if word in words and hint in text}


def lines_with(hints: Iterable[str], text: str) -> list[Span]:
    """The lines that have one of the hints in them, in order."""
    lines = set()
    for hint in hints:
        end = 0
        while (at := text.find(hint, end)) >= 0:
            start, end = text.rfind("\n", end, at) + 1, text.find("\n", at)
            end = len(text) if end < 0 else end
            lines.add((start, end))
    return sorted(lines)
