"""A quick first look at a text, which spares it the patterns that can't match."""

from collections.abc import Iterable
from functools import cached_property

Span = tuple[int, int]

_ONLY_WORDS = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_LONG_TEXT = 200
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 50_000, 16


def _words(text: str) -> list[bytes]:
    return text.encode().translate(_ONLY_WORDS).split()


class Hints:
    """Pieces of lower-case ASCII text to look for."""

    def __init__(self, hints: Iterable[str]) -> None:
        self._hints = list(hints)
        self._without_hints: set[bytes] = set()

    @cached_property
    def _by_longest_word(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for hint in self._hints:
            found.setdefault(max(_words(hint), key=len, default=b"").decode(), []).append(hint)
        return found

    def found_in(self, text: str) -> set[str]:
        if len(text) < _LONG_TEXT:
            return set(filter(text.__contains__, self._hints))
        # Texts repeat their words, so hints are first looked for in the words that are not known to have none.
        doubtful = set(_words(text)) - self._without_hints
        listed = b" ".join(doubtful).decode()
        present = list(filter(listed.__contains__, self._by_longest_word))
        if len(self._without_hints) < _MOST_REMEMBERED:
            clear = [word for word in doubtful if len(word) <= _LONGEST_REMEMBERED]
            for piece in map(str.encode, filter(None, present)):
                clear = [word for word in clear if piece not in word]
            self._without_hints.update(clear)
        return {hint for word in present for hint in self._by_longest_word[word] if hint in text}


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
