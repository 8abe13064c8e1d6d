"""A quick first look at a text, which spares it the patterns that can't match."""

from collections.abc import Iterable
from itertools import islice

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
        self._known: set[bytes] = set()
        self._suggested: dict[bytes, set[str]] = {}
        """By each known word, the hints whose longest word is in it."""

    def found_in(self, text: str) -> set[str]:
        # Texts repeat their words, so each word is searched only once.
        words = set(_words(text))
        possible = self._learn(new) if (new := words - self._known) else set()
        for word in self._suggested.keys() & words:
            possible |= self._suggested[word]
        return set(filter(text.__contains__, (*possible, *self._only_signs)))

    def _learn(self, words: set[bytes]) -> set[str]:
        """The hints that these words suggest. Some of the words are remembered."""
        present = list(filter(b" ".join(words).decode().__contains__, self._by_longest_word))
        if len(self._known) < _MOST_REMEMBERED:
            kept = [word for word in islice(words, _MOST_REMEMBERED) if len(word) <= _LONGEST_REMEMBERED]
            for piece in present:
                encoded = piece.encode()
                for word in [word for word in kept if encoded in word]:
                    self._suggested.setdefault(word, set()).update(self._by_longest_word[piece])
            self._known.update(kept)
        return {hint for piece in present for hint in self._by_longest_word[piece]}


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
