"""Cuts a sentence into clauses, and gives each word its senses. Every other reader of words starts here."""

import re
from dataclasses import replace
from operator import attrgetter

from receipt_tui.reading.phrases.lexicon import BREAK, END, TERMS, UNKNOWN, UNKNOWN_SIGN, Senses, Term
from receipt_tui.reading.phrases.remembering import remembered
from receipt_tui.text.folding import folded

_LETTERS = "a-z0-9ß-öø-ɏа-ӿ"
_TOKEN = re.compile(
    rf"https?://[^\s)]++|[{_LETTERS}]++(?:(?:['./@_]|(?<=\d),(?=\d\d\d\b))[{_LETTERS}]++)*+%?"
    r"|`[^`]*+`|\"[^\"]{1,80}+\"|“[^“”]{1,80}+”|「[^「」]{1,80}+」|--[a-z][\w-]*+|[-=]>| - "
    r"|[^\s\-*_#=~\"'`<>+/\\\ufe0f]"
)
_PORTUGUESE = re.compile(
    r"ão\b|ões\b|\b(?:[Ff]oi|[Ff]oram|[Jj]á|[Vv]ocê|painel)\b|(?:[ai]d[oa]s?|ei|\bes[st][ae] \w{1,20}) no [A-Z]"
)
"""There, "no" means "in the" and denies nothing."""
_FILE_NAME = r"(?<![\w-])[\w-]++\.md\b"
"""Reports list other reports, and the name `release-complete.md` tells of no release."""
_SENSES = attrgetter("senses")


class Clause:
    __slots__ = ("end", "senses", "texts", "words")

    def __init__(self, words: list[Senses], texts: list[str], end: str) -> None:
        self.words = words
        """The senses of each word. A phrase counts as one word."""
        self.texts = texts
        self.end = end
        """The mark that ends it."""
        self.senses: Senses = UNKNOWN.union(*words)

    def places(self, sense: str) -> list[int]:
        return (
            [place for place, word in enumerate(self.words) if sense in word] if sense in self.senses else []
        )

    def at(self, place: int) -> Senses:
        return self.words[place] if 0 <= place < len(self.words) else BREAK

    def between(self, start: int, end: int) -> Senses:
        return UNKNOWN.union(*self.words[start if start > 0 else 0 : end]) if end > 0 else UNKNOWN

    def has_before(self, place: int, reach: int, *senses: str) -> bool:
        return not self.between(place - reach, place).isdisjoint(senses)

    def has_after(self, place: int, reach: int, *senses: str) -> bool:
        return not self.between(place + 1, place + 1 + reach).isdisjoint(senses)

    def opens_with(self, *senses: str) -> bool:
        """Whether one of its first two words has one of the senses. The first is often a mark or an article."""
        return self.has_after(-1, 2, *senses)


class Sentence:
    __slots__ = ("clauses", "senses")

    def __init__(self, clauses: list[Clause]) -> None:
        self.clauses = clauses
        self.senses = clauses[0].senses if len(clauses) == 1 else UNKNOWN.union(*map(_SENSES, clauses))

    def __len__(self) -> int:
        return sum([len(clause.words) for clause in self.clauses])


def parse_name(text: str) -> Sentence:
    """For a status or a key, where `in_progress` and `done/merged` are words and not names."""
    return parse(text.replace("_", " ").replace("/", ", "))


@remembered
def parse(text: str) -> Sentence:
    if ".md" in text and "-" in text:
        text = re.sub(_FILE_NAME, lambda name: name[0].replace("-", "_"), text)
    tokens = _TOKEN.findall(folded(text))
    terms = list(map(TERMS.__getitem__, tokens))
    if "no" in tokens and _PORTUGUESE.search(text):
        terms = [replace(term, senses=TERMS["em"].senses) if term is TERMS["no"] else term for term in terms]
    clauses: list[Clause] = []
    words: list[Senses] = []
    texts: list[str] = []
    count, resume = len(terms), 0
    for index, term in enumerate(terms):
        if index < resume:
            continue
        senses, branch = term.senses, term.branch
        if senses is UNKNOWN and not branch:
            words.append(senses)
            texts.append(tokens[index])
            continue
        ahead = index + 1
        while branch and ahead < count:
            for key in terms[ahead].keys:
                if key in branch:
                    branch = branch[key]
                    ahead += 1
                    if END in branch:
                        senses, resume = branch[END], ahead
                    break
            else:
                break
        if senses is BREAK:
            if words and not (
                tokens[index] == ":" and "counted" in words[-1] and _is_value(terms, index + 1)
            ):
                clauses.append(Clause(words, texts, tokens[index]))
                words, texts = [], []
            continue
        if "but" in senses and words:
            clauses.append(Clause(words, texts, ","))
            words, texts = [], []
        elif senses is UNKNOWN_SIGN and words and words[-1] is UNKNOWN_SIGN:
            continue
        words.append(senses)
        texts.append(tokens[index])
    if words:
        clauses.append(Clause(words, texts, ""))
    return Sentence(clauses)


def _is_value(terms: list[Term], index: int) -> bool:
    """`failed: 0` and `success: false` are each one clause, and `success: no issues` is two."""
    value, after, *_ = [*(term.senses for term in terms[index : index + 2]), BREAK, BREAK]
    return "number" in value or "ratio" in value or ("flag" in value and after is BREAK)
