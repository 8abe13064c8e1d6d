"""A quick first look at a text, which spares it the patterns that can't match."""

from collections.abc import Iterable
from itertools import filterfalse, islice

Span = tuple[int, int]

_ONLY_WORDS = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 50_000, 16


def _words(text: str) -> list[bytes]:
    return text.encode().translate(_ONLY_WORDS).split()


class Hints:
    """Pieces of lower-case ASCII text to look for."""

    def __init__(self, hints: Iterable[str]) -> None:
        self._by_longest_word: dict[str, list[str]] = {}
        for hint in hints:
            self._by_longest_word.setdefault(max(_words(hint), key=len, default=b"").decode(), []).append(
                hint
            )
        self._only_signs = self._by_longest_word.pop("", [])
        self._without_hints: set[bytes] = set()

    def found_in(self, text: str) -> set[str]:
        possible = self._only_signs
        # Texts repeat their words, so hints are first looked for in the words that are not known to have none.
        if doubtful := set(filterfalse(self._without_hints.__contains__, _words(text))):
            present = list(filter(b" ".join(doubtful).decode().__contains__, self._by_longest_word))
            possible = possible + [hint for word in present for hint in self._by_longest_word[word]]
            self._remember(doubtful, present)
        return set(filter(text.__contains__, possible))

    def _remember(self, words: set[bytes], present: list[str]) -> None:
        if len(self._without_hints) < _MOST_REMEMBERED:
            clear = [word for word in islice(words, _MOST_REMEMBERED) if len(word) <= _LONGEST_REMEMBERED]
            for piece in map(str.encode, present):
                clear = [word for word in clear if piece not in word]
            self._without_hints.update(clear)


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
