"""The word lists, and the senses of a word or phrase.

Each file in `words/` is one language. `[a b]` gives the senses a and b to the spellings below it, which commas
separate. `(x|y)` is either, and `stem*` is any word that starts so. An indented line is an example, for the tests.
The longest phrase wins, so `fail closed` under `[harmless]` keeps `fail` from being a failure.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse, product
from pathlib import Path
from sys import intern
from typing import Any

from receipt_tui.reading.phrases.compiled import compiled

Senses = frozenset[str]
Branch = dict[str, Any]
"""The words that may come next in a phrase. Under `END` are the senses of the phrase that ends here."""
_Phrase = tuple[Sequence[str], Senses]

END = ""
UNKNOWN: Senses = frozenset()
UNKNOWN_SIGN: Senses = frozenset({"unknown-sign"})
"""Chinese, Japanese and Korean are read sign by sign, so a run of these counts as one unknown word."""
BREAK: Senses = frozenset({"break"})
FOLDER = Path(__file__).with_name("words")
LANGUAGES = {
    "latin": ("english", "spanish", "portuguese", "french", "german"),
    "cyrillic": ("russian",),
    "han": ("chinese", "japanese"),
    "hangul": ("korean",),
}

_BREAKS = frozenset([*",;:()[]{}|.!?—–→⇒。、·•【】", "->", "=>", " - "])
_SHAPES = (
    (r"0+", "number zero"),
    (r"\d+", "number"),
    (r"v\d+(?:\.\w+)*|(?:\w+@)?\d+\.\d+\.\w[\w.]*", "version measure"),
    (r"100(?:\.0+)?%", "measure"),
    (r"[\d.]+%", "measure percent"),
    (r"\d+/\d+", "ratio"),
    (r"[\d.]+(?:[a-zµ]{1,3}[\d.]*){0,3}|[\da-f]{7,40}", "measure"),
    (r"\d+(?:,\d{3})+", "number"),
    (r"[^@`\"]+@[a-z][\w-]*\.[a-z.]+", "outsiders"),
    (r"[`\"“「].*|--.*|.*\w[./_]\w.*|https?:.*", "name"),
)
_SHAPE = "|".join(f"({pattern})" for pattern, _ in _SHAPES)
_NAME, _NAMED_IN_CODE = frozenset({"name"}), frozenset({"live", "version", "rehearsal"})
_SITE, _HOSTING = r"`?https?://[\w.-]{1,100}?\.([\w-]+\.\w+)(?:[/:`]|$)", frozenset({"hosting"})
_JOINTS = re.compile('[-/._"`&]')
_SHORTEST_STEM = 3
_MOST_REMEMBERED = 50_000


@dataclass(slots=True)
class Term:
    senses: Senses
    """What it means when it starts no longer phrase."""
    branch: Branch | None = None
    keys: tuple[str, ...] = ()
    """How the lists may spell it: itself, and the stems that it starts with."""


def script_of(word: str) -> str:
    first = word[0]
    if "\u3040" <= first <= "\u9fff":
        return "han"
    return "hangul" if "가" <= first <= "힣" else "cyrillic" if "а" <= first <= "ӿ" else "latin"


def entries(text: str) -> Iterator[tuple[Senses, str]]:
    """Each line of spellings, with its senses."""
    senses = UNKNOWN
    for line in text.splitlines():
        if line.startswith("["):
            senses = frozenset(line[1:-1].split())
        elif line[:1] not in ("", " ", "#"):
            yield senses, line


def phrases_in(line: str) -> Iterator[str]:
    for spelling in line.split(", "):
        if "(" in spelling:
            pieces = spelling.replace(")", "(").split("(")
            yield from map("".join, product(*[piece.split("|") for piece in pieces]))
        else:
            yield spelling


class Table:
    """The phrases of the languages that share a script."""

    def __init__(self, script: str) -> None:
        self.starting: dict[str, list[_Phrase]] = defaultdict(list)
        """The phrases that each word starts. Few are ever met, so their branches are built only then."""
        self.words: set[str] = set()
        self.cued: dict[str, Senses] = {}
        """The senses of the phrases that each word is the rarest of. By sign, it is their first two signs."""
        self.paired: dict[str, list[tuple[str, str, Senses]]] = defaultdict(list)
        """Instead, for phrases in plain letters: their longest two neighbours with their senses, by either word."""
        self.by_sign = script in ("han", "hangul")
        for file in _lists_in(script):
            for senses, line in entries(file.read_text("utf-8")):
                for phrase in phrases_in(line):
                    self._add(phrase, senses)
        self.words.update(self.cued, self.paired)
        self._stems = {word[:_SHORTEST_STEM] for word in self.words if word[-1] == "*"}
        accented = [] if self.by_sign else sorted(filterfalse(str.isascii, self.words), reverse=True)
        self._with_accents = dict(zip(_without_accents(" ".join(accented)).split(), accented, strict=True))

    def _add(self, phrase: str, senses: Senses) -> None:
        words = [*map(intern, phrase.split())]  # With one copy of each, the table loads quicker.
        if self.by_sign:
            _join(self.cued, words[0][:2], senses)
            self.starting[phrase[0]].append(("".join(words), senses))
            self.words.update(*words)
            return
        self.starting[words[0]].append((words, senses))
        self.words.update(words)
        if not "".join(words).isalpha():
            words = _JOINTS.sub(" ", phrase).split() or words
        if len(words) == 1:
            _join(self.cued, words[0], senses)
        elif "*" in phrase or not phrase.isascii():
            _join(self.cued, max(words, key=_rarity), senses)
        else:
            first, second = words if len(words) == 2 else _longest_pair(words)
            self.paired[first].append(pair := (first, second, senses))
            self.paired[second].append(pair)

    def _branch(self, first: str) -> Branch:
        root: Branch = {}
        for words, senses in self.starting.get(first, ()):
            branch = root
            for word in words[1:]:
                branch = branch.setdefault(word, {})
            _join(branch, END, senses)
        return root

    def term(self, word: str) -> Term | None:
        keys = self.keys(word)
        if not keys:
            return None
        branch: Branch = {}
        for key in reversed(keys):
            branch |= self._branch(key)
        senses = branch.pop(END, _by_shape(word).senses)
        return Term(senses, branch or None, keys)

    def keys(self, word: str) -> tuple[str, ...]:
        """The surest first. People leave accents out, and French and English join words with an apostrophe."""
        if "'" in word and (bare := re.sub(r"^[a-z]{1,2}'(?=\w\w\w)|'s$", "", word)) != word:
            return (word, *self.keys(bare)) if word in self.words else self.keys(bare)
        spelled = word if word in self.words else self._with_accents.get(_without_accents(word), word)
        # An accent elsewhere makes another word: "público" is not "publicó".
        keys = [word if any("\xe0" <= sign <= "\xff" and sign not in spelled for sign in word) else spelled]
        if word[:_SHORTEST_STEM] in self._stems:
            keys += [f"{word[:end]}*" for end in range(min(len(word), 20), _SHORTEST_STEM - 1, -1)]
        return tuple([key for key in keys if key in self.words])


def _rarity(word: str) -> tuple[bool, int]:
    """A word with an accent is not also an English one, as "production" and "validation" are."""
    return len(word) > 2 and not word.isascii(), len(word)


def _longest_pair(words: list[str]) -> tuple[str, str]:
    longest, most, first = (words[0], words[1]), 0, words[0]
    for second in words[1:]:
        if (length := len(first) + len(second)) > most:
            longest, most = (first, second), length
        first = second
    return longest


def _join(table: dict[Any, Any], key: object, senses: Senses) -> None:
    table[key] = table[key] | senses if key in table else senses


def _without_accents(word: str) -> str:
    return word if word.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))


def _lists_in(script: str) -> list[Path]:
    return [FOLDER / f"{language}.txt" for language in LANGUAGES[script]]


@cache
def table_for(script: str) -> Table:
    return compiled(script, [Path(__file__), *_lists_in(script)], lambda: Table(script))


class _Terms(dict[str, Term]):
    """Each word is looked up once. A script's lists are loaded when the first word in it is met."""

    def __missing__(self, word: str) -> Term:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        term = Term(BREAK) if word in _BREAKS else table_for(script_of(word)).term(word) or _by_shape(word)
        if len(word) < 60:
            self[word] = term
        return term


def _by_shape(word: str) -> Term:
    if script_of(word) in ("han", "hangul"):
        return Term(UNKNOWN_SIGN)
    if word[0] == "`" and len(word) < 60 and "://" not in word:
        # Code is a name, though it may name a place or a version: `production`, `db-prod-2`, `v1.4.0`.
        parts = [] if " " in word else [part for part in re.split("[`_:-]", word) if part]
        return Term(_NAME.union(*(TERMS[part].senses & _NAMED_IN_CODE for part in parts)))
    if site := re.match(_SITE, word):
        # An address is a name, though its site may be a hosting service.
        return Term(_NAME | (_HOSTING if site[1] in table_for("latin").starting else UNKNOWN))
    shape = None if word.isalpha() else re.fullmatch(_SHAPE, word[:200])
    return Term(frozenset(_SHAPES[shape.lastindex - 1][1].split()) if shape and shape.lastindex else UNKNOWN)


TERMS = _Terms()
