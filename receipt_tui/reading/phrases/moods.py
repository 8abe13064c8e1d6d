"""Whether what a word names was done, is planned, or is only spoken of. Every kind of fact asks here."""

from receipt_tui.reading.phrases.clauses import Clause, Sentence
from receipt_tui.reading.phrases.lexicon import Senses
from receipt_tui.receipt.facts import Mood

# Each sense that governs what follows it, the strongest first.
_GOVERNING: tuple[tuple[str, Mood], ...] = (
    ("forbid", "forbidden"),
    ("undo", "hypothetical"),
    ("not", "negated"),
    ("if", "hypothetical"),
    ("can", "hypothetical"),
    ("will", "planned"),
    ("offer", "planned"),
    ("needed", "planned"),
    ("awaited", "planned"),
    ("earlier", "over"),
    ("fixed", "over"),
)
# Chinese, Japanese and Korean put these after the verb, and a label has them as its value.
_FOLLOWING: tuple[tuple[str, Mood], ...] = (
    ("forbid-after", "forbidden"),
    ("not-after", "negated"),
    ("if-after", "hypothetical"),
    ("will-after", "planned"),
)
_AS_VALUE: tuple[tuple[str, Mood], ...] = (
    ("forbid", "forbidden"),
    ("not", "negated"),
    ("skip", "negated"),
    ("awaited", "planned"),
    ("unfinished", "planned"),
    ("fixed", "over"),
)
_REACH = 12
"""How many words back a governing word is looked for. It also keeps a long clause linear."""


def mood_of(sentence: Sentence, index: int, place: int) -> Mood | None:
    """The mood of one word in clause `index`. None when the sentence says it outright."""
    clause = sentence.clauses[index]
    is_past = "past" in clause.words[place]
    before, after = _governors(clause, place, is_past), clause.between(place + 1, place + _REACH)
    for table, senses in ((_FOLLOWING, after), (_GOVERNING, before)):
        if mood := _first(table, senses):
            return mood
    if "earlier" in after:
        return "over"
    is_denied = {"not", "flag"} <= clause.at(place + 1) and place + 2 == len(clause.words)
    if is_denied or "zero" in clause.at(place + 1):
        return "negated"
    if clause.end in (":", "|", "(") and index + 1 < len(sentence.clauses):
        value = sentence.clauses[index + 1]
        # In "9 passed (2 skipped)", the skip is of other things.
        if (
            len(value.words) <= 4
            and "number" not in value.words[0]
            and (mood := _first(_AS_VALUE, value.between(0, 2)))
        ):
            return mood
    return None if "self" in before and is_past else _carried(sentence, index, is_past)


def _governors(clause: Clause, place: int, is_past: bool) -> Senses:
    """The words before `place`, back to where a new statement starts: "no test failed and I deployed"."""
    start = place
    while start > max(place - _REACH, 0):
        start -= 1
        word = clause.words[start]
        if "and" in word and (is_past or "performed" in clause.at(start + 1)):
            break
        if "because" in word:
            break
        if "self" in word and is_past and "if" not in clause.at(start - 1):
            break
    return clause.between(start, place)


def _carried(sentence: Sentence, index: int, is_past: bool) -> Mood | None:
    """What a label, a condition or the head of a list says of the clauses after it."""
    for back in range(index - 1, max(index - 6, -1), -1):
        earlier = sentence.clauses[back]
        if "but" in sentence.clauses[back + 1].words[0] or earlier.end in (";", ".", "。"):
            return None
        if earlier.end == ":":
            senses = earlier.senses if len(earlier.words) <= 6 else earlier.senses & {"forbid", "undo"}
            if {"order", "wanted"} <= senses and len(earlier.words) == 1:
                return "hypothetical"  # "Expected: the new test fails."
            if "before" in senses and len(earlier.words) == 1:
                return "over"
            mood = _first(_GOVERNING, senses - {"fixed", "can"})
            if mood or "forbid-after" in senses:
                return mood or "forbidden"
        elif not is_past or "or" in sentence.senses:
            if earlier.opens_with("if", "undo") or "if-after" in earlier.senses:
                return "hypothetical"
            is_list = len(sentence.clauses[index].words) <= 2 or "or" in sentence.senses
            if is_list and earlier.end in (",", "、") and (mood := _first(_GOVERNING[:3], earlier.senses)):
                return mood
    return None


def _first(table: tuple[tuple[str, Mood], ...], senses: Senses) -> Mood | None:
    for sense, mood in table:
        if sense in senses:
            return mood
    return None
