"""What a sentence asks of a person: an approval, an answer or a task."""

from typing import Literal, NamedTuple

from receipt_tui.reading.phrases.acts import VERBS
from receipt_tui.reading.phrases.clauses import Clause, Sentence
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.reading.phrases.lexicon import UNKNOWN, Senses
from receipt_tui.reading.phrases.moods import mood_of

_WAITING = frozenset({"awaited", "needed", "until", "blocked", "ready"})
_NO_LONGER = frozenset({"not", "not-after", "zero", "nothing", "earlier", "given"})
_ACTS_ASKED = frozenset({"deploy", "publish", "release", "delete", "send", "pay", "refund"})
_LONGEST_STEP = 30
_ASKING = cue("request heading on-approval handover approval please undecided lacking")
_IN_AN_ASK = frozenset(
    {"request", "handover", "heading", "on-approval", "approval", "approved", "panel", "todo", "lacking"}
    | {"once", "until", "awaited", "needed", "please"}
)
_WAITING_CUES = cue("awaited needed until yet once todo")
_OF_A_PERSON = cue("person you manual decision approved credential step deploy migrate")
_LONGEST_HEADING = 7
_WHO_CUES = cue("you person manual answer credential")
_WHAT_CUES = cue("will needed awaited question step opening")
_NOT_LEFT = _NO_LONGER | {
    "past",
    "finished",
    "fixed",
    "tick",
    "guide",
    "if",
    "can",
    "check",
    "code",
    "author",
}
_PANEL, _OF_A_SERVICE = cue("panel"), cue("hosting provider")


class Ask(NamedTuple):
    kind: Literal["approval", "task"]
    outright: bool
    """It is put to the reader now. Otherwise it may as well be a standing rule, or how a feature works."""


def may_ask(cues: int) -> bool:
    if cues & _ASKING or (cues & _WAITING_CUES and cues & _OF_A_PERSON):
        return True
    return bool(cues & _PANEL and cues & _OF_A_SERVICE)


def names_required_step(heading: Sentence) -> bool:
    for clause in heading.clauses:
        is_step = "step" in clause.senses or not clause.senses.isdisjoint(("deploy", "migrate", "grant"))
        # In the middle, as in "footer needs work", it is a finding.
        if is_step and len(clause.words) <= 6 and any("needed" in word for word in _ends(clause)):
            return heading.senses.isdisjoint(_NO_LONGER | {"if", "finished", "fixed", "tick", "guide"})
    return False


def may_hand_over(cues: int) -> bool:
    return bool(cues & _WHO_CUES and cues & _WHAT_CUES)


def hands_over(heading: Sentence) -> bool:
    """Whether it joins work that is left with a person, as do "Next steps (manual)" and "Questions for you"."""
    senses = heading.senses
    if len(heading) > _LONGEST_HEADING or not senses.isdisjoint(_NOT_LEFT):
        return False
    ends = UNKNOWN.union(*(word for clause in heading.clauses for word in _ends(clause)))
    if len(heading) <= 3 and senses & {"answer", "credential"} and ends & {"needed", "awaited"}:
        return True
    if "decision" in senses and senses & {"will", "needed", "awaited", "opening"}:
        return True
    # "Admin actions" and "manual steps" may be the product's. What is yours, or still to come, is not.
    if "step" in senses and ("you" in senses or any("person" in each.senses for each in heading.clauses[1:])):
        return True
    is_for_a_person = senses & {"you", "manual"} or ("person" in senses and not {"user", "awaited"} <= senses)
    return bool(is_for_a_person and senses & {"will", "needed", "awaited", "question"})


def _ends(clause: Clause) -> list[Senses]:
    """Its first and last words, apart from marks."""
    words = [word for word, text in zip(clause.words, clause.texts, strict=True) if text[0].isalnum()]
    return words[:1] + words[-1:]


def is_a_proposal(title: Sentence) -> bool:
    """True of "Cleanup proposal" and "Proposal for the archive", but not of "Fix the proposal form"."""
    return "finished" not in title.senses and any(
        "proposal" in word and clause.senses.isdisjoint(("author", "code"))
        for clause in title.clauses
        for word in _ends(clause)
    )


def is_a_courtesy(sentence: Sentence) -> bool:
    """True of "Anything else?", but not of "Shall I commit it, or is there anything else?"."""
    if "courtesy" not in sentence.senses:
        return False
    words = [word for clause in sentence.clauses for word in clause.words]
    before = words[: next(place for place, word in enumerate(words) if "courtesy" in word)]
    return not {"offer", "or"} <= UNKNOWN.union(*before)


def ask_in(sentence: Sentence, *, is_question: bool) -> Ask | None:
    if is_a_courtesy(sentence) or (not is_question and sentence.senses.isdisjoint(_IN_AN_ASK)):
        return None
    found = [ask for index in range(len(sentence.clauses)) if (ask := _ask_in(sentence, index, is_question))]
    return max(found, key=lambda ask: (ask.outright, ask.kind == "approval"), default=None)


def _ask_in(sentence: Sentence, index: int, is_question: bool) -> Ask | None:
    clause = sentence.clauses[index]
    senses = clause.senses
    # Chinese, Japanese and Korean leave "which" where its answer would stand.
    asks_which = clause.opens_with("which") or "which-inside" in clause.senses
    if is_question and not asks_which and _asks_leave(sentence, clause):
        return Ask("approval", outright=True)
    for sense, kind in (("request", "approval"), ("handover", "task")):
        for place in clause.places(sense):
            if "noun" in clause.words[place] and place and len(clause.words) > 5:
                continue  # "The approval request expires on Monday."
            if "zero" in clause.at(place - 1):
                continue
            mood = None if "until" in clause.words[place] else mood_of(sentence, index, place)
            if mood in (None, "planned") and not _is_a_feature(clause, place, 1):
                return Ask("approval" if kind == "approval" else "task", outright=True)
    if _is_a_persons_todo(sentence, index):
        return Ask("task", outright=True)
    if "heading" in senses and len(clause.words) == 1:
        return Ask("approval" if "approval" in senses else "task", outright=True)
    if "on-approval" in senses:
        return Ask("approval", outright="self" in sentence.senses)
    if "approval" in senses or {"not", "yet", "approved"} <= senses:
        return _approval(sentence, index)
    if "panel" in senses and _is_a_step_in_a_panel(sentence, index):
        return Ask("task", outright=True)
    if "lacking" in senses and _lacks_access(clause):
        return Ask("task", outright=True)
    if "you" in senses and _waits_for_the_reader(sentence, clause):
        return Ask("task", outright=True)
    if not senses.isdisjoint(("person", "you", "manual", "answer", "please", "credential")):
        return _task(sentence, index)
    return None


def _asks_leave(question: Sentence, clause: Clause) -> bool:
    """True of "Shall I go on?", "Do I have your approval?" and a bare "Deploy now?"."""
    if "offer" in clause.senses or (
        "approval" in clause.senses and question.senses & {"you", "self", "can", "if"}
    ):
        return True
    acts = [
        word
        for word in clause.words
        if not word.isdisjoint(_ACTS_ASKED) and word.isdisjoint(("past", "noun", "habit"))
    ]
    return bool(acts) and len(question.clauses) <= 2 and len(question) <= 4


def _lacks_access(clause: Clause) -> bool:
    """As in "I don't have the key", or "it takes a login, which I don't have"."""
    place = clause.places("lacking")[0]
    is_last = place + 1 == len(clause.words) and "that" in clause.words[0]
    is_a_deed = clause.has_after(place, 2, *VERBS)  # Chinese says "I have not" and "I have no" alike.
    return is_last or (clause.has_after(place, 4, "credential", "privilege") and not is_a_deed)


def _is_a_persons_todo(sentence: Sentence, index: int) -> bool:
    """As in "TODO (owner): renew the lease"."""
    label = sentence.clauses[0]
    return index == 1 and label.opens_with("todo") and "person" in sentence.clauses[1].words[0]


def _waits_for_the_reader(sentence: Sentence, clause: Clause) -> bool:
    """Whatever the step is: "once you …, I'll go on"."""
    is_awaited = any(clause.has_before(place, 1, "once", "until") for place in clause.places("you"))
    return is_awaited and "self" in sentence.senses and not sentence.senses.isdisjoint(("will", "can"))


def _is_a_step_in_a_panel(sentence: Sentence, index: int) -> bool:
    """An agent can't sign in to a service's dashboard, so a step to take there is a person's."""
    clause = sentence.clauses[index]
    place = clause.places("panel")[0]
    if clause.between(place - 2, place + 3).isdisjoint(("hosting", "provider")):
        return False
    if len(sentence.clauses) > _LONGEST_STEP or not 4 <= len(sentence) <= _LONGEST_STEP:
        return False
    if not sentence.senses.isdisjoint(("past", "done", "tick", "look", "aux", "because", "habit")):
        return False
    is_a_link = clause.end == ":" and len(clause.words) <= 3
    return not is_a_link and mood_of(sentence, index, place) in (None, "planned")


def _is_a_feature(clause: Clause, place: int, reach: int = 2) -> bool:
    return clause.has_after(place, reach, "code") or clause.has_before(place, 6, "author")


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
    is_supposed = "until" not in near and mood_of(sentence, index, place) == "hypothetical"
    if is_supposed or (_is_a_feature(clause, place) and "awaited" not in clause.words[0]):
        return None
    if "please" in near:
        return Ask("approval", outright=True)
    is_asked = "self" in clause.senses and "you" in clause.between(place - 1, place + 1)
    if is_asked and near.isdisjoint(_NO_LONGER | {"with", "by", "past"}):
        return Ask("approval", outright=True)
    if "rule" in sentence.senses or "number" in clause.at(place - 1):
        return None
    # "Nothing ships until Ana approves", "do not run this without approval".
    is_banned = {"with", "not"} <= near and not sentence.senses.isdisjoint(("forbid", "forbid-after"))
    is_withheld = {"with", "not", "you"} <= clause.between(place - 3, place + 1) and len(
        clause.places("not")
    ) > 1
    if is_withheld and not is_banned and "past" not in near:
        return Ask("approval", outright=True)  # "I won't run it without your approval."
    if "until" in near or is_banned:
        return Ask("approval", outright="until" in near or "yet" in sentence.senses)
    if near.isdisjoint(_WAITING) or not near.isdisjoint(_NO_LONGER):
        is_lacking = {"not", "yet"} <= clause.between(place - 3, place + 3)
        return Ask("approval", outright=False) if is_lacking else None
    # "Pending approvals are listed."
    if "habit" in clause.senses or (
        clause.has_before(place, 1, "awaited") and clause.has_after(place, 1, "is")
    ):
        return None
    # "This needs sign-off" and "the owner must approve", but not "large orders need approval".
    is_personal = len(clause.words) <= 4 or not clause.senses.isdisjoint(("self", "you", "proceed"))
    is_about_the_work = clause.opens_with("work", "person") or "person" in clause.words[place]
    is_about_the_work = is_about_the_work or {"needed", "approval"} <= clause.between(0, 3)
    return Ask(
        "approval", outright=is_personal or is_about_the_work or not near.isdisjoint(("awaited", "blocked"))
    )


def _task(sentence: Sentence, index: int) -> Ask | None:
    clause = sentence.clauses[index]
    if "please" in clause.words[0] and "if" not in sentence.clauses[0].words[0]:
        return Ask("task", outright=True)
    if "rule" in sentence.senses:
        return None
    for place, word in enumerate(clause.words):
        if word.isdisjoint(("awaited", "needed", "until", "please")) or _is_a_feature(clause, place):
            continue
        # Further on, a denial is of something else: "you must add it, as no default exists".
        further = clause.between(place + 3, place + 5) - clause.between(place - 6, place + 3)
        is_over = "until" not in word and bool(
            (_around(sentence, index, place) - (further & {"not"})) & _NO_LONGER
        )
        # "Before the next release, you need to …" supposes nothing.
        is_supposed = mood_of(sentence, index, place) == "hypothetical" and not (
            index and sentence.clauses[0].opens_with("before")
        )
        if not (is_over or is_supposed) and (ask := _wait(clause, place)):
            return ask
    return None


def _wait(clause: Clause, place: int) -> Ask | None:
    """Whether what is awaited or needed at `place` is a person's to give."""
    word, close = clause.words[place], clause.between(place - 4, place + 4)
    is_named = not close.isdisjoint(("person", "you"))
    is_wanted = (
        clause.has_before(place, 1, "self")
        and clause.has_after(place, 2, "answer")
        and "to" not in clause.at(place + 1)
    )
    if "answer" in close and (is_named or is_wanted or "decision" in close or "please" in word):
        return Ask("task", outright="until" not in word or "you" in close)
    is_own_need = clause.has_before(place, 2, "self") or (
        "awaited" in word and (place == 0 or clause.has_after(place, 1, "on"))
    )
    if (is_own_need and "credential" in close) or ("awaited" in word and is_named):
        return Ask("task", outright=True)
    reach = 5 if "person" in clause.words[0] and "user" not in clause.words[0] else 2
    has_subject = "you" in word or clause.has_before(place, reach, "person", "you")
    if "needed" not in word or clause.has_before(place, 2, "your") or not (has_subject or "manual" in close):
        return None
    # "The user must log in" and "conflicts require manual merging" may tell how the product works.
    is_described = clause.texts[place].startswith("requir") and clause.has_after(place, 1, "manual")
    # "You need the parent's key to read it" explains, and gives no task.
    is_described = is_described or "the" in clause.at(place + 1)
    return Ask("task", outright=not (is_described or clause.has_before(place, 2, "user")))


def tells_of_approval(sentence: Sentence) -> bool:
    """Whether it says that someone approved, as in "with the owner's approval"."""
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
