"""What producers mean by their words: nothing, an unfilled template, a matter that is settled."""

import re

from receipt_tui.reading.phrases.clauses import Clause, Sentence, parse
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.remembering import remembered
from receipt_tui.receipt.terms import RISKS, Risk
from receipt_tui.text.folding import folded

_DECORATION = " \t\n_*`~\"'.。!()（）[]-–—✅✓✔🟢🎉\ufe0f"
_EMPTY_VALUES = frozenset(
    {"", "none", "nothing", "n/a", "na", "nil", "null", "no", "false", "0", "{}", "empty", "/"}
)
_PLACEHOLDER = re.compile(
    r"\[[^\[\]]{2,200}\]|<[^<>@:]{2,200}>|\{\{?[^{}:]{2,200}\}\}?|\$\{\w+\}|yyyy-mm-dd.{0,20}|\.{3}|…|_{3,}"
    r"|tbd|todo|xxx+|pass ?[/|] ?fail|yes ?[/|] ?no|[\w`-]+(?: \| [\w`-]+){2,}"
)
_OPEN_AFTER_ALL = frozenset({"but", "awaited", "still"})
_ALL_IS_WELL = frozenset({"ready", "finished", "pass", "fixed", "fine"})
_TROUBLE = frozenset({"fail", "fault", "unable"})
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_LONGEST_OPENING = 60
_OPENING_SIGNS = 30
_MAY_BE_NOTHING, _MAY_BE_SETTLED, _MAY_NOT_BLOCK = (
    cue("nothing not"),
    cue("settled tick"),
    cue("not-blocking"),
)


def bare(text: str) -> str:
    """In lower case, without the marks and punctuation around it."""
    return folded(text).strip(_DECORATION)


def without_backticks(text: str) -> str:
    return text[1:-1] if text.count("`") == 2 and text[0] == text[-1] == "`" else text


def is_placeholder(text: str) -> bool:
    return (
        len(text) < 300
        and (len(text) < 32 or not text[0].isalnum() or " | " in text)
        and _PLACEHOLDER.fullmatch(text.strip(" \n_*`").lower() or text) is not None
    )


def is_blank(text: str) -> bool:
    """Empty, unfilled, or the one word for nothing."""
    return bare(text) in _EMPTY_VALUES or is_placeholder(text)


@remembered
def is_nothing(text: str) -> bool:
    """`None.` and its kin, unless a real item follows."""
    words = bare(text)
    if words in _EMPTY_VALUES or is_placeholder(text):
        return True
    if not (cues_in(words[:_OPENING_SIGNS]) & _MAY_BE_NOTHING or words.startswith(("0", "zero"))):
        return False
    sentence = parse(words)
    if not sentence.clauses or not _is_nothing(sentence.clauses[0]) or "?" in words:
        return False
    later = frozenset().union(*(clause.senses for clause in sentence.clauses[1:]))
    ends_well = not sentence.clauses[-1].senses.isdisjoint(("pass", "fixed")) and "not" not in later
    return sentence.senses.isdisjoint(("until",) if ends_well else ("but", "until")) and later.isdisjoint(
        ("awaited", "blocked", "still", "needed") if "not" not in later else ()
    )


def opens_with_nothing(text: str) -> bool:
    """Whether its first clause says "none", whatever follows."""
    clauses = parse(bare(text[:200])).clauses
    return is_blank(text) or (bool(clauses) and _is_nothing(clauses[0]))


def _is_nothing(clause: Clause) -> bool:
    """True of "None at this time" and "No known blockers", but not of "No access" or "None of them start"."""
    words = clause.words[:_LONGEST_OPENING]
    start = next(
        (
            place
            for place, word in enumerate(words)
            if word.isdisjoint(("qualifier", "matter")) or "nothing" in word
        ),
        0,
    )
    first, rest = words[start], words[start + 1 :]
    if "nothing" in first and (not rest or not rest[0].isdisjoint(("qualifier", "matter"))):
        return True
    if first.isdisjoint(("nothing", "not", "zero")):
        return False
    matter = next((place for place, word in enumerate(rest[:4]) if "matter" in word), None)
    if matter is None:
        return not rest
    return not rest[matter + 1 :] or not rest[matter + 1].isdisjoint(("qualifier", "matter", "or"))


def may_be_something(text: str) -> bool:
    """For text that `is_nothing`: whether it is unfilled, or runs on into words that could be a real item."""
    if bare(text) in _EMPTY_VALUES:
        return False
    if is_placeholder(text):
        return True
    sentence = parse(bare(text))
    plain = ("nothing", "not", "zero", "qualifier", "matter", "the", "on", "filler", "not-blocking")
    says_more = sum(word.isdisjoint(plain) for clause in sentence.clauses for word in clause.words) > 1
    is_denied = any("not" in clause.senses for clause in sentence.clauses[1:])
    return says_more and (
        is_denied or not sentence.senses.isdisjoint(_TROUBLE) or sentence.senses.isdisjoint(_ALL_IS_WELL)
    )


def is_settled(text: str) -> bool:
    """Marked as resolved, answered or done."""
    if text.startswith("~~"):
        return parse(text.rpartition("~~")[2]).senses.isdisjoint(_OPEN_AFTER_ALL)
    if not cues_in(text) & _MAY_BE_SETTLED:
        return False
    sentence = parse(text)
    if sentence.senses.isdisjoint(("settled", "tick")) or not sentence.senses.isdisjoint(_OPEN_AFTER_ALL):
        return False
    opening = sentence.clauses[0]
    if "tick" in opening.words[0] or ("settled" in opening.words[0] and _is_a_mark(opening)):
        return True
    is_conditional = not sentence.senses.isdisjoint(("if", "until", "not", "needed", "hedge", "will"))
    return not is_conditional and any(map(_is_a_mark, sentence.clauses))


def _is_a_mark(clause: Clause) -> bool:
    """Whether it marks a matter as over, as do "fixed in 3f2a" and "the outage is now resolved"."""
    for place in clause.places("settled"):
        after = clause.at(place + 1)
        opens = all(not word.isdisjoint(("again", "all", "tick", "done")) for word in clause.words[:place])
        if opens and not after.isdisjoint(("break", "on", "with", "by", "number")):
            return True
        is_state = not clause.at(place - 1).isdisjoint(("aux", "again", "unknown-sign"))
        if "break" in after and is_state and "not" not in clause.senses:
            return True
    return False


def is_not_blocking(text: str) -> bool:
    senses = parse(text).senses if cues_in(text) & _MAY_NOT_BLOCK else ()
    return "not-blocking" in senses and "blocked" not in senses


def says_no_way_back(sentence: Sentence) -> bool:
    """Whether it calls something irreversible or denies a reversal, as in "refunds cannot be recalled"."""
    for clause in sentence.clauses:
        for place in clause.places("irreversible"):
            if clause.between(place - 3, place).isdisjoint(("not", "nothing")):
                return True
        for place in clause.places("reversal"):
            near = clause.between(place - 3, place + 4)
            is_denied = (
                "not" in clause.at(place - 1) or "unable" in near or "not-after" in clause.at(place + 1)
            )
            if is_denied and near.isdisjoint(("needed", "forbid", "nothing")):
                return True
    return False


def tier_named(text: str) -> Risk | None:
    """What follows a bracket, comma or dash is the reason, whose words don't count."""
    if not text:
        return None
    senses = next(
        (clause.senses for clause in parse(text[:200].replace("_", " ").replace("/", " ")).clauses), ()
    )
    if "approval" in senses and "person" in senses:
        return "high"  # The handoff card calls it `human-approval`.
    return next((risk for risk in reversed(RISKS) if risk in senses), None)


def truth(text: str) -> bool | None:
    return _TRUTHS.get(bare(text)) if len(text) < 20 else None
