"""Whether a producer's words say that a check passed. Good news needs every clause understood; bad news needs one."""

import re
from typing import Literal

from receipt_tui.reading.phrases.clauses import Clause, Sentence, parse
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.lexicon import Senses
from receipt_tui.reading.phrases.moods import mood_of
from receipt_tui.reading.phrases.remembering import remembered
from receipt_tui.reading.phrases.wording import is_placeholder
from receipt_tui.receipt.terms import Result

Verdict = Literal["fail", "doubt", "skipped", "pass", "aside", "unknown"]
"""What one clause says, the gravest first. An `aside` is understood and changes nothing, such as a duration."""

_GRAVEST_FIRST: tuple[Verdict, ...] = ("fail", "doubt", "skipped", "pass", "aside")
_OUTCOMES = frozenset(
    {"pass", "attested", "tick", "cross", "fail", "fault", "skip", "doubt", "exit", "ratio", "given-up"}
)
_MAY_TELL = cue(" ".join(_OUTCOMES))
_LONGEST_VERDICT = 20
"""In more words than this, a failure with no count is part of a story."""
_MEASURES = frozenset({"number", "measure", "name", "minor", "ratio"})
_UNDERSTOOD = _MEASURES | _OUTCOMES | {"check", "filler", "aux", "the", "and", "or", "again", "wanted", "all"}
_OUT_OF = r"\b(\d{1,9}) (?:out )?of (\d{1,9})\b"
_OUTPUT = re.compile(
    r"`(?=[^`]*?(?:\d (?:pass|fail|err|ok)|(?:pass|fail)\w{0,3}[=:] ?\d|exit \d)|\w{2,7}`)([^`]*)`"
)


@remembered
def result_of(text: str) -> Result | None:
    """None when the words say nothing about a result."""
    if is_placeholder(text):
        return "unclear"
    if " of " in text:
        text = re.sub(_OUT_OF, r"\1/\2", text)
    if not (cues_in(text) & _MAY_TELL or "/" in text):
        return None
    # Code and paths say nothing about a result, but quoted output does.
    return result_in(parse(_OUTPUT.sub(_unquoted, text) if "`" in text else text))


def _unquoted(code: re.Match[str]) -> str:
    is_output = not code[1].isalnum() or not parse(code[1]).senses.isdisjoint(("pass", "fail", "skip"))
    return code[1] if is_output else code[0]


def result_in(sentence: Sentence) -> Result | None:
    if sentence.senses.isdisjoint(_OUTCOMES):
        return None
    verdicts = _standing(sentence, [_verdict(sentence, index) for index in range(len(sentence.clauses))])
    if "fail" in verdicts:
        return "fail"
    if "skipped" in verdicts and "pass" not in verdicts:
        return "skipped"
    # "12 skipped, 0 failed" ran nothing.
    skipped_some = any("skip" in clause.senses and "zero" not in clause.senses for clause in sentence.clauses)
    only_skipped = skipped_some and sentence.senses.isdisjoint(("pass", "tick"))
    if "doubt" in verdicts or "skipped" in verdicts or only_skipped:
        return "unclear"
    if "pass" not in verdicts:
        return None
    return "unclear" if "unknown" in verdicts or sentence.clauses[-1].end == "?" else "pass"


def _standing(sentence: Sentence, verdicts: list[Verdict]) -> list[Verdict]:
    """Without the check's name, and without what came before it was fixed or run again."""
    clauses, start = sentence.clauses, 0
    while start + 1 < len(clauses) and verdicts[start] == "unknown":
        start += 1
        if clauses[start - 1].end not in (":", "(", ")", "→", "->", "—", "–", " - ", "|"):
            start = 0
            break
    for index in range(len(clauses) - 1, start, -1):
        clause = clauses[index]
        is_again = "again" in clause.senses or clauses[index - 1].end in ("→", "->")
        if verdicts[index] == "pass" and is_again and all(map(_is_of_the_same_check, clause.words)):
            return verdicts[index:]
    # A tick stands for the name beside it and the one clause that tells what was seen.
    if "tick" in clauses[0].senses and clauses[0].end != "," and verdicts[1:2] == ["unknown"]:
        return [verdicts[0], *verdicts[2:]]
    return verdicts[start:]


def _is_of_the_same_check(word: Senses) -> bool:
    """In "unit failed, now lint passes", the pass is another check's."""
    return "whole" in word or (
        "check" not in word and "name" not in word and not word.isdisjoint(_UNDERSTOOD)
    )


def _verdict(sentence: Sentence, index: int) -> Verdict:
    clause = sentence.clauses[index]
    if clause.senses.isdisjoint(_OUTCOMES):
        is_aside = _is_understood(clause, 0) and ("but" not in clause.senses or "minor" in clause.senses)
        is_a_fix = all("fixed" in word or "again" in word for word in clause.words)
        return "aside" if is_aside or is_a_fix else "unknown"
    places = [place for place, word in enumerate(clause.words) if not word.isdisjoint(_OUTCOMES)]
    counts_follow = "number" in clause.at(places[0] + 1) and "number" not in clause.between(0, places[0])
    found = {_word_verdict(sentence, index, place, _count(clause, place, counts_follow)) for place in places}
    verdict: Verdict = next((each for each in _GRAVEST_FIRST if each in found), "unknown")
    if verdict != "pass" or "tick" in clause.senses:
        return verdict
    is_whole = _is_a_name(clause, places[0]) and _is_understood(clause, places[-1] + 1)
    return "pass" if is_whole and not _is_hedged(clause, places[-1]) else "doubt"


def _is_hedged(clause: Clause, place: int) -> bool:
    is_partial = clause.senses & {"hedge", "rate"} or "percent" in clause.between(0, place + 1)
    return bool(is_partial) and "100%" not in clause.texts


def _is_a_name(clause: Clause, end: int) -> bool:
    """Whether the words before `end` only name the check. In "the host melted and the build passed" they don't."""
    joints = [place for place in clause.places("and") if place < end]
    return not (joints and any(text.endswith("ed") for text in clause.texts[: joints[-1]]))


def _is_understood(clause: Clause, start: int) -> bool:
    """Whether the words from `start` only measure the check, or say what it ran on."""
    words = clause.words[start:]
    if start and words and "check" in words[-1] and "that" not in words[0]:
        return True
    names_a_place = False
    for word in words:
        if "on" in word or "and" in word:
            names_a_place = "on" in word or (names_a_place and "again" not in word and len(words) <= 4)
        elif (
            not word.isdisjoint(("not", "that"))
            or (names_a_place and "with" in word)
            or (not (names_a_place or "but" in word or "with" in word) and word.isdisjoint(_UNDERSTOOD))
        ):
            return False
    return True


def _count(clause: Clause, place: int, counts_follow: bool) -> int | None:
    """0 or 1, for none or some of the word at `place`: `2 unit tests failed`, or `pass=9 fail=0`."""
    number = place + 1 if counts_follow else _number_before(clause, place)
    if number is None and place + 2 == len(clause.words):
        number = place + 1
    if number is None or "number" not in clause.at(number):
        return None
    is_http_status = clause.texts[place] == "error" and len(clause.texts[number]) == 3
    return None if is_http_status else int("zero" not in clause.words[number])


def _number_before(clause: Clause, place: int) -> int | None:
    """In "a 15 minute timeout" there is none, as the number counts something else."""
    for other in range(place - 1, place - 4, -1):
        word = clause.at(other)
        if "number" in word:
            return other
        if word & _OUTCOMES or (word and word.isdisjoint(("check", "filler", "aux", "unknown-sign"))):
            break
    return None


def _word_verdict(sentence: Sentence, index: int, place: int, count: int | None) -> Verdict:
    clause = sentence.clauses[index]
    word = clause.words[place]
    if "tick" in word:
        return "pass"
    if "cross" in word:
        end = place + (3 if "counted" in clause.at(place + 1) else 2)
        return "aside" if "zero" in clause.between(place - 1, end) else "fail"
    if "given-up" in word and word.isdisjoint(("fail", "fault")):
        return "fail" if index and not place else "unknown"
    if "ratio" in word:
        return _ratio_verdict(sentence, clause, place)
    if "exit" in word:
        code = clause.at(place + 1)
        if ("tick" in sentence.clauses[0].words[0] or "wanted" in sentence.senses) and "zero" not in code:
            return "doubt"  # The check may be that it exits so.
        return "unknown" if "number" not in code else "pass" if "zero" in code else "fail"
    if "skip" in word:
        return "skipped" if count is None else "aside"
    if "doubt" in word:
        return "fail" if "grave" in word and len(sentence) == 1 else "aside" if count == 0 else "doubt"
    if "fail" in word or "fault" in word:
        return _bad_word_verdict(sentence, index, place, count)
    if count == 0:
        return "doubt"
    mood = mood_of(sentence, index, place)
    if mood == "negated":
        near = clause.between(place - 2, place + 2)
        is_denied = "not" in clause.at(place - 1) or "flag" in clause.at(place + 1) or "not-after" in near
        return "fail" if "pass" in word and (is_denied or {"not", "all"} <= near) else "doubt"
    if mood and not (mood == "over" and "earlier" not in sentence.senses):
        return "doubt"
    return "doubt" if "look" in clause.words[0] and "order" in clause.words[0] else "pass"


def _ratio_verdict(sentence: Sentence, clause: Clause, place: int) -> Verdict:
    done, total = (int(part[:9]) for part in clause.texts[place].split("/"))
    if not _is_understood(clause, place + 1):
        return "aside" if done == total else "doubt"
    if done == total:
        return "pass" if total else "doubt"
    return "fail" if done < total and "pass" in clause.senses and "skip" not in sentence.senses else "doubt"


def _bad_word_verdict(sentence: Sentence, index: int, place: int, count: int | None) -> Verdict:
    clause = sentence.clauses[index]
    word, mood = clause.words[place], mood_of(sentence, index, place)
    if "order" in clause.words[0] or mood in ("hypothetical", "forbidden"):
        return "doubt"
    if count == 0 or (mood == "negated" and count is None):
        return "pass"
    following = (
        sentence.clauses[index + 1].senses if clause.end == "(" and sentence.clauses[index + 1 :] else ()
    )
    if "wanted" in clause.senses or "wanted" in following:
        return "pass"
    # "Fixed the 3 failing tests" is over. "The fixed version fails" is not.
    is_mended = clause.opens_with("fixed") and "the" not in clause.words[0]
    if (
        mood == "over"
        and "still" not in clause.senses
        and (is_mended or "fixed" not in clause.between(0, place))
    ):
        return "aside"
    # "Confirmed that the new tests fail" may be good news or bad.
    if "attested" in sentence.senses and "still" not in clause.between(0, place + 1) and "past" not in word:
        return "doubt"
    if count:
        return "fail"
    is_ticked = "tick" in sentence.senses and sentence.senses.isdisjoint(("but", "still"))
    # Beside a tick, "fails" and "error" describe the behaviour that was checked.
    if is_ticked and ("past" not in word or (index == 0 and len(clause.words) > 4)):
        return "aside"
    if "fault" in word:
        return "fail" if len(clause.words) == 1 and index <= 1 and len(sentence) < 12 else "doubt"
    if len(sentence) > _LONGEST_VERDICT:
        return "doubt"
    has_subject = "still" in word or clause.has_before(place, 4, "check", "name", "still", "with")
    return "fail" if has_subject or len(clause.words) <= 4 or place == 0 or "past" in word else "doubt"


def is_counted(sentence: Sentence, *outcomes: str) -> bool:
    """Whether one of these outcomes has its number, as in "12 passed" and "2 tests failed"."""
    return any(
        clause.has_before(place, 1 + ("check" in clause.at(place - 1)), "number", "ratio")
        for clause in sentence.clauses
        for outcome in outcomes
        for place in clause.places(outcome)
    )


def was_failing_before(text: str) -> bool | None:
    sentence = parse(text)
    for sense, is_old in (("old-fault", True), ("new-fault", False)):
        for clause in sentence.clauses:
            for place in clause.places(sense):
                return is_old != (clause.has_before(place, 2, "not"))
    return None
