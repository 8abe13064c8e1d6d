"""What a sentence asks of a person: an approval, an answer or a task."""

from typing import Literal, NamedTuple

from receipt_tui.reading.phrases.clauses import Clause, Sentence
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.reading.phrases.lexicon import Senses
from receipt_tui.reading.phrases.moods import mood_of

_WAITING = frozenset({"awaited", "needed", "until", "blocked", "ready"})
_NO_LONGER = frozenset({"not", "not-after", "zero", "earlier", "given", "tick"})
_ASKING = cue("request heading on-approval handover approval please undecided")
_WAITING_CUES = cue("awaited needed until yet")
_OF_A_PERSON = cue("person you manual decision approved credential")


class Ask(NamedTuple):
    kind: Literal["approval", "task"]
    outright: bool
    """It is put to the reader now. Otherwise it may as well be a standing rule, or how a feature works."""


def may_ask(cues: int) -> bool:
    return bool(cues & _ASKING or (cues & _WAITING_CUES and cues & _OF_A_PERSON))


def ask_in(sentence: Sentence, *, is_question: bool) -> Ask | None:
    if "courtesy" in sentence.senses:
        return None
    found = [ask for index in range(len(sentence.clauses)) if (ask := _ask_in(sentence, index, is_question))]
    return max(found, key=lambda ask: (ask.outright, ask.kind == "approval"), default=None)


def _ask_in(sentence: Sentence, index: int, is_question: bool) -> Ask | None:
    clause = sentence.clauses[index]
    senses = clause.senses
    if "offer" in senses and is_question and "which" not in clause.words[0]:
        return Ask("approval", outright=True)
    for sense, kind in (("request", "approval"), ("handover", "task")):
        for place in clause.places(sense):
            if mood_of(sentence, index, place) in (None, "planned") and not _is_a_feature(clause, place):
                return Ask("approval" if kind == "approval" else "task", outright=True)
    if "heading" in senses and len(clause.words) == 1:
        return Ask("task", outright=True)
    if "on-approval" in senses:
        return Ask("approval", outright="self" in sentence.senses)
    if "approval" in senses or {"not", "yet", "approved"} <= senses:
        return _approval(sentence, index)
    if not senses.isdisjoint(("person", "you", "manual", "answer", "please", "credential")):
        return _task(sentence, index)
    return None


def _is_a_feature(clause: Clause, place: int) -> bool:
    return "code" in clause.between(place + 1, place + 3) or "author" in clause.between(place - 6, place)


def _around(sentence: Sentence, index: int, place: int) -> Senses:
    """The words near `place`, with the value that follows a label."""
    clause = sentence.clauses[index]
    senses = clause.between(place - 6, place + 5)
    is_label = clause.end in (":", "|", "(") and len(clause.words) <= 4 and index + 1 < len(sentence.clauses)
    return senses | sentence.clauses[index + 1].between(0, 2) if is_label else senses


def _approval(sentence: Sentence, index: int) -> Ask | None:
    clause = sentence.clauses[index]
    place = (clause.places("approval") or clause.places("approved"))[0]
    near = _around(sentence, index, place)
    if _is_a_feature(clause, place) or (
        mood_of(sentence, index, place) == "hypothetical" and "until" not in near
    ):
        return None
    if "please" in near:
        return Ask("approval", outright=True)
    is_rule = "rule" in sentence.senses
    # "Do not run this without approval", "nothing ships until Ana approves".
    is_condition = "until" in near or (
        "with" in near and "not" in near and not sentence.senses.isdisjoint(("forbid", "forbid-after"))
    )
    if is_condition:
        return Ask("approval", outright="until" in near or "yet" in sentence.senses) if not is_rule else None
    if near.isdisjoint(_WAITING) or not (near - {"tick"}).isdisjoint(_NO_LONGER):
        return (
            Ask("approval", outright=False)
            if {"not", "yet"} <= clause.between(place - 3, place + 3)
            else None
        )
    if (
        is_rule
        or "habit" in clause.senses
        or ("is" in clause.at(place + 1) and "awaited" in clause.at(place - 1))
    ):
        return None
    is_personal = not clause.senses.isdisjoint(("self", "you")) or len(clause.words) <= 4
    # "This needs sign-off" and "the owner must approve", but not "large orders need approval".
    is_about_the_work = "proceed" in clause.senses or not (
        clause.between(0, 2) | clause.words[place]
    ).isdisjoint(("work", "person"))
    return Ask(
        "approval", outright=not near.isdisjoint(("awaited", "blocked")) or is_personal or is_about_the_work
    )


def _task(sentence: Sentence, index: int) -> Ask | None:
    clause = sentence.clauses[index]
    for place, word in enumerate(clause.words):
        if word.isdisjoint(("awaited", "needed", "until", "please")):
            continue
        if "please" in word and place == 0 and "if" not in sentence.clauses[0].words[0]:
            return Ask("task", outright=True)
        before, near = clause.between(place - 2, place), _around(sentence, index, place)
        if (not near.isdisjoint(_NO_LONGER - {"tick"}) and "until" not in word) or _is_a_feature(
            clause, place
        ):
            continue
        if mood_of(sentence, index, place) == "hypothetical" or "rule" in sentence.senses:
            continue
        close = clause.between(place - 4, place + 4)
        is_named = not close.isdisjoint(("person", "you"))
        if "answer" in close and (is_named or "decision" in close or "please" in word):
            return Ask("task", outright="until" not in word or "you" in close)
        is_own_need = "credential" in close and (
            "self" in before or ("awaited" in word and "on" in clause.at(place + 1))
        )
        if is_own_need or ("awaited" in word and is_named):
            return Ask("task", outright=True)
        if "needed" in word and ("manual" in close or not (before | word).isdisjoint(("person", "you"))):
            is_described = "user" in before or (
                clause.texts[place].startswith("requir") and "manual" in clause.at(place + 1)
            )
            return None if "your" in before else Ask("task", outright=not is_described)
    return None


def tells_of_approval(sentence: Sentence) -> bool:
    """ "Approved by Ana", "with the owner's approval"."""
    for index, clause in enumerate(sentence.clauses):
        for place in clause.places("approved"):
            if mood_of(sentence, index, place) in (None, "over") and not clause.senses.isdisjoint(
                ("by", "person", "you")
            ):
                return True
        for place in clause.places("approval"):
            near = _around(sentence, index, place)
            if not near.isdisjoint(("given", "with")) and near.isdisjoint(_WAITING | {"not", "if", "forbid"}):
                return True
    return False
