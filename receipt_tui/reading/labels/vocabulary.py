"""From a label as written to the field that it stands for."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

from receipt_tui.errors import BadInput
from receipt_tui.reading.labels.spellings import DETAILS, FIELDS, GUIDES, LOOKALIKES
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.text.folding import folded

LONGEST_LABEL = 120
_SHORT, _MOST_SPACES = 30, 6
_PLAIN_LABEL = re.compile(
    r"[^\w(]*+(?:\d[\d.]*+ )?((?:[A-Z]++[a-z]*+|[a-z]++)(?:[ _](?:[A-Z]++[a-z]*+|[a-z]{2,}+))*+)[^\w()]*+"
)
"""Most labels are words and nothing else, and are spared the other patterns."""
_BRACKETED = re.compile(r"\([^()]*\)")
_CAMEL_HUMP = re.compile(r"[A-Z](?<=[a-z][A-Z])(?=[a-z])")
_NUMBERING = re.compile(r"^[\W_]*+(?:\d[\d.]*+|(?:[a-z]|[ivx]{2,4})[.)](?= )|[一二三四五六七八九十]、)")
_WORD = re.compile(r"[^\W_]+")
_JOINER = re.compile(r"(?i)\s?[/&+,、・]\s?| (?:and|or|y|e|et|und|[–—-]) |_and_|[与和と]")
_MAY_JOIN = re.compile(r"[/&+,、・与和と_ ](?:(?<! )|(?i:and|or|y|e|et|und|[–—-]) )")
"""Far quicker to try, as it starts with one of a few signs."""
_JOINABLE = ("blockers", "open_questions", "next_actions", "rollback", "risks", "evidence", "boundaries")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Meaning(NamedTuple):
    field: str
    rank: int
    """Lower for the spellings that say it more surely."""
    exact: bool = True


@lru_cache(maxsize=512)  # A label is asked for its key, and later in its file for its words.
def words_of(label: str) -> str:
    """The label's words in lower case, without accents, numbering, brackets or plural endings."""
    label = label[:LONGEST_LABEL]
    if plain := _PLAIN_LABEL.fullmatch(label):
        return f"{plain[1].lower().replace('_', ' ')} ".replace("s ", " ").rstrip()
    label = folded(_CAMEL_HUMP.sub(r" \g<0>", label) if _CAMEL_HUMP.search(label) else label).replace("'", "")
    if not label.isascii():
        label = label.replace("résumé", "summary")  # Without its accents it is another label.
        label = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", label)))
    if "(" in label:
        label = _BRACKETED.sub(" ", label.replace("(s)", ""))
    if numbering := _NUMBERING.match(label):
        label = label[numbering.end() :]
    return f"{' '.join(_WORD.findall(label))} ".replace("s ", " ")[:-1]


def _singular(words: str) -> str:
    return " ".join([word.removesuffix("s") for word in words.split()])


@lru_cache(maxsize=4096)
def key_of(label: str) -> str:
    """What two spellings of one label share."""
    return words_of(label).replace(" ", "")


def is_wordy(label: str) -> bool:
    """No spelling has that many words before a bracket."""
    return len(label) > LONGEST_LABEL or label.partition("(")[0].count(" ") > _MOST_SPACES


def _spellings(listed: str) -> list[str]:
    return [spelling.strip() for spelling in listed.split(",")]


def _listed_keys(spelling: str) -> tuple[str, str]:
    """`key_of` for our own table, and for the same run together, where only a last plural can be seen."""
    return _singular(spelling).replace(" ", ""), spelling.replace(" ", "").removesuffix("s")


def _cue(spelling: str) -> str:
    """A starred spelling as the text to look for in `^ some words $`."""
    start = {"* ": " "}.get(spelling[:2], "" if spelling[0] == "*" else "^ ")
    end = {" *": " "}.get(spelling[-2:], "" if spelling[-1] == "*" else " $")
    return start + _singular(spelling.strip("*")) + end


class Vocabulary:
    def __init__(self, extra: tuple[tuple[str, tuple[str, ...]], ...]) -> None:
        self._exact: dict[str, Meaning] = {}
        self._cues: dict[str, list[tuple[int, str, Meaning]]] = {}
        """Starred spellings by their longest word, or by their first sign where they may stand inside a word."""
        order = count()
        for field, listed in (LOOKALIKES | FIELDS | GUIDES).items():
            for rank, spelling in enumerate(_spellings(listed)):
                if "*" in spelling:
                    cue = _cue(spelling)
                    word = max(cue.split(), key=len) if spelling.isascii() else cue.lstrip("^ ")[0]
                    self._cues.setdefault(word, []).append(
                        (next(order), cue, Meaning(field, rank, exact=False))
                    )
                else:
                    self._exact |= dict.fromkeys(_listed_keys(spelling), Meaning(field, rank))
        for field, spellings in extra:
            if field not in FIELDS:
                raise BadInput(
                    f"labels: there is no field '{field}'; the fields are {', '.join(sorted(FIELDS))}"
                )
            for spelling in spellings:
                if not key_of(spelling):
                    raise BadInput(f"labels: the spelling '{spelling}' for {field} has no letters")
                self._exact[key_of(spelling)] = Meaning(field, 0)
        self.meaning = lru_cache(maxsize=4096)(self._look_up)

    def exact(self, label: str) -> Meaning | None:
        """`meaning` without the starred spellings, which cost far more to try."""
        return None if len(label) > _SHORT and is_wordy(label) else self._exact.get(key_of(label))

    def is_label(self, text: str) -> bool:
        """Whether these words alone are a field's label."""
        return self.exact(text) is not None

    def fields_joined_in(self, label: str) -> list[str]:
        """The fields that a label such as `Risks and blockers` names, in its order."""
        meanings = (self.meaning(half) for half in _JOINER.split(label))
        return list(dict.fromkeys(meaning.field for meaning in meanings if meaning))

    def _look_up(self, label: str) -> Meaning | None:
        if len(label) > LONGEST_LABEL:
            return None
        if exact := self._exact.get(key_of(label)):
            return exact
        # A heading may join two labels, or run on after a dash.
        halves = _JOINER.split(label) if _MAY_JOIN.search(label) else [label]
        padded = f"^ {words_of(label)} $"
        if len(halves) > 1:
            padded += "".join([f" ^ {words_of(half)} $" for half in halves])
        cued = self._cues.keys() & (padded.split() if padded.isascii() else {*padded, *padded.split()})
        fitting = cued and [each for cue in cued for each in self._cues[cue] if each[1] in padded]
        if fitting:
            return min(fitting)[2]
        if len(halves) == 1:
            return None
        named = (self._exact.get(key_of(half)) for half in halves)
        return next((each._replace(exact=False) for each in named if each and each.field in _JOINABLE), None)


_vocabulary = lru_cache(maxsize=8)(Vocabulary)


def vocabulary_with(labels: Mapping[str, Sequence[str]]) -> Vocabulary:
    """The built-in spellings and a team's own. Raises `BadInput` for an unknown field."""
    return _vocabulary(tuple((field, tuple(spellings)) for field, spellings in labels.items()))


@cache
def detail_keys(name: str) -> dict[str, int]:
    ranked = reversed(list(enumerate(_spellings(DETAILS[name]))))
    return {key: rank for rank, spelling in ranked for key in _listed_keys(spelling)}


def detail(record: Node, name: str) -> Node | None:
    """The child of `record` that best spells the detail `name`."""
    if not record.children:
        return None
    ranks = detail_keys(name)
    best, best_rank = None, len(ranks) * 2
    for child in record.children:
        rank = ranks.get(key_of(child.label), best_rank)
        if rank < best_rank:
            best, best_rank = child, rank
    return best


def detail_text(record: Node, name: str) -> str | None:
    found = detail(record, name)
    return (found and found.unlabelled().inline()) or None


def child(node: Node | None, label: str) -> Node | None:
    """The child with this label, however it is written."""
    key = key_of(label)
    return next((each for each in node.children if key_of(each.label) == key), None) if node else None


def child_text(node: Node | None, label: str) -> str | None:
    found = child(node, label)
    return (found and found.unlabelled().inline()) or None
