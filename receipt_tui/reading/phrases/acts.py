"""The high-risk act that a sentence tells of: a verb, what it is done to, and its mood.

An action's own text is read generously, since it is known to be an action. Elsewhere the verb needs its target:
most mentions of deleting or publishing are about code that does so.
"""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from receipt_tui.reading.phrases.clauses import Clause, Sentence, parse, parse_name
from receipt_tui.reading.phrases.commands import class_of_quoted_command, commands_in
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.lexicon import UNKNOWN, Senses
from receipt_tui.reading.phrases.moods import mood_of
from receipt_tui.receipt.amounts import money_in
from receipt_tui.receipt.facts import Mood
from receipt_tui.receipt.terms import ActionClass


class Act(NamedTuple):
    action_class: ActionClass
    mood: Mood
    targets: Senses
    """Empty when the verb names nothing that would make it high-risk."""


class _Verb(NamedTuple):
    action_class: ActionClass
    targets: frozenset[str]
    weak: bool = False
    """Without a target it is ordinary work, even as an action."""


def _verb(action_class: ActionClass, targets: str, *, weak: bool = False) -> _Verb:
    return _Verb(action_class, frozenset(targets.split()), weak)


# A verb that is among its own targets needs no other.
_VERBS = {
    "rewrite": _verb("destructive", "rewrite"),
    "delete": _verb("destructive", "live data records hosting"),
    "remove": _verb("destructive", "live data bulk", weak=True),
    "migrate": _verb("destructive", "live hosting"),
    "refund": _verb("spend", "refund"),
    "pay": _verb("spend", "money sum"),
    "transfer": _verb("spend", "sum funds", weak=True),
    "grant": _verb("permission-changing", "credential privilege live"),
    "assign": _verb("permission-changing", "privilege", weak=True),
    "replace": _verb("permission-changing", "credential", weak=True),
    "go-live": _verb("external-send", "go-live"),
    "publish": _verb("external-send", "publish"),
    "release": _verb("external-send", "live registry version outsiders hosting"),
    "deploy": _verb("external-send", "live hosting registry version"),
    "send": _verb("external-send", "outsiders sent-mail bulk"),
    "share": _verb("external-send", "outsiders", weak=True),
    "upload": _verb("external-send", "registry live", weak=True),
    "sign": _verb("external-send", "legal", weak=True),
    "change": _verb("external-send", "live bulk hosted", weak=True),
    "provision": _verb("spend", "hosting sum", weak=True),
    "change-access": _verb("permission-changing", "change-access"),
}
VERBS = frozenset(_VERBS)
_HUNDREDS = r"(?i)\d[\d,.]{2,12}|\d[\d.]{0,5}[km]"
_REACH = 8
_OBJECT_REACH = 5
_COMMON_NOUNS = frozenset({"records", "credential", "money"})
"""Any text about code has these, so they count only close to the verb."""
_TARGETS = frozenset().union(*(verb.targets for verb in _VERBS.values())) - VERBS
_STRONG_VERBS = frozenset(sense for sense, verb in _VERBS.items() if not verb.weak)
_FOR_WEAK_VERBS = frozenset({"records"}).union(*(verb.targets for verb in _VERBS.values() if verb.weak))
_STRONG_CUES = cue(" ".join(_STRONG_VERBS))
# These are a sign even with no target. Deleting, sending and releasing are everyday words.
_TELLING_CUES = cue("rewrite refund go-live change-access publish deploy migrate pay grant")
_TARGET_CUES = cue(" ".join(_TARGETS - {"sum", "bulk", "sent-mail", "hosted"}) + " mail")
_TARGETED_CUES = [
    (
        cue(sense),
        cue(
            " ".join(verb.targets - {"sum", "bulk"}).replace("sent-mail", "mail").replace("hosted", "hosting")
        ),
    )
    for sense, verb in _VERBS.items()
]
_VERB_CUES = cue(" ".join(VERBS))
_MOVING, _COUNTED, _NUMBER, _RECORDS = (
    cue("transfer"),
    cue("change send remove"),
    cue("number"),
    cue("records data"),
)
_LIVE, _PLACING = cue("live"), cue("on to self")
_SUBJECT_CUES = cue("delete remove migrate grant deploy release publish live incident")
_GUARDED = frozenset({"live", "data", "privilege", "outsiders", "registry", "hosting", "funds", "provider"})
GUARDED_CUES = cue(" ".join(_GUARDED))
_NOT_A_DEED = frozenset({"code", "rehearsal", "dry-run", "look", "author", "check", "not"})
_PAST_ENDINGS = ("ed", "é", "í", "ei", "ил", "ал", "ял", "ул", "ила", "ала")
"""In English, and after "I" in the Romance languages and Russian."""
_OTHER_WORK = frozenset({"code", "proceed", "author", "check", "look", "review"})
_NOT_AN_OPERATION = frozenset({"code", "rehearsal", "dry-run", "guide", "not", "not-after", "if-after"})
_MEANS = frozenset({"with", "by", "after", "because", "and"})
_LASTING = frozenset({"publish", "release", "deploy", "go-live", "change"})
"""Of these, "it is deployed" tells what was done. Of others, as in "rows are deleted", it tells what code does."""
_OBJECTS = _TARGETS | {"break", "the", "to", "on", "and", "again", "whole", "number", "name", "mail"}
_LEADS_A_VERB = frozenset({"break", "aux", "self", "and", "done", "tick", "again", "but", "version", "name"})
_FOLLOWS_A_VERB = frozenset(
    {"break", "on", "to", "done", "tick", "and", "the", "pass", "with", "unknown-sign"}
)


def may_name_a_verb(cues: int) -> bool:
    return bool(cues & _STRONG_CUES)


def may_tell_of_act(cues: int, text: str) -> bool:
    """Whether it may have a verb with its target, or one that is a sign by itself."""
    if cues & _TELLING_CUES or (cues & _MOVING and cues & _NUMBER and money_in(text)):
        return True
    if not cues & _TARGET_CUES:
        return False
    if (cues & _LIVE and cues & _PLACING) or (
        cues & _COUNTED and cues & _RECORDS and re.search(_HUNDREDS, text)
    ):
        return True
    return bool(cues & _cues_of_targets(cues & _VERB_CUES))


@lru_cache(maxsize=1024)
def _cues_of_targets(verbs: int) -> int:
    return reduce(or_, [targets for verb, targets in _TARGETED_CUES if verbs & verb], 0)


def acts_in(sentence: Sentence, text: str, above: Senses = UNKNOWN) -> Iterator[Act]:
    """`above` are the senses of the headings above, which may name the target."""
    has_sum = not sentence.senses.isdisjoint(("pay", "transfer", "provision")) and bool(money_in(text))
    verbs = VERBS if has_sum or not sentence.senses.isdisjoint(_FOR_WEAK_VERBS) else _STRONG_VERBS
    for index, clause in enumerate(sentence.clauses):
        if "live" in clause.senses and (unlisted := _unlisted_verb(clause)) is not None:
            yield Act("external-send", mood_of(sentence, index, unlisted) or "done", frozenset({"live"}))
        if clause.senses.isdisjoint(verbs):
            continue
        for place, word in enumerate(clause.words):
            if word.isdisjoint(verbs):
                continue
            near = _near(sentence, index, place) | ({"sum"} if has_sum else UNKNOWN)
            if "past" in word and _is_bulk(clause, place):
                near |= {"bulk"}
            if "hosting" in near and _is_done_at_a_host(clause, place):
                near |= {"hosted"}
            if "mail" in near and _is_real_mail(clause, place, near):
                near |= {"sent-mail"}
            for sense, verb in _VERBS.items():
                if sense not in word:
                    continue
                targets = verb.targets & (near | {sense} | (UNKNOWN if verb.weak else above & {"live"}))
                if (targets or not verb.weak) and not _is_harmless(clause, place, near | word, targets):
                    yield Act(verb.action_class, _mood(sentence, index, place), targets)


def _unlisted_verb(clause: Clause) -> int | None:
    """No list has every verb. Whatever "I …ed in production" is, it is a change, unless it is known as a look."""
    place = _place_of_verb(clause)
    if clause.at(place) or not clause.texts[place].endswith(_PAST_ENDINGS):
        return None
    is_object = bool(place) and clause.has_after(place, 2, "live")
    is_there = any(_is_where(clause, each) for each in clause.places("live")[:_REACH])
    is_harmless = not clause.between(place, len(clause.words)).isdisjoint(("look", "code", "aux", "dry-run"))
    return place if (is_object or is_there) and not is_harmless else None


def tells_of_a_deed(sentence: Sentence) -> bool:
    """Whether someone did something, by a verb in no list, to what an operator guards. It is too weak to flag."""
    for clause in sentence.clauses[:_REACH]:
        place = _place_of_verb(clause)
        if place == len(clause.words) or not _is_past(clause, place):
            continue
        near = clause.between(place + 1, place + _REACH)
        if not near.isdisjoint(_GUARDED) and (near | clause.words[place]).isdisjoint(_NOT_A_DEED):
            return True
    return False


def _place_of_verb(clause: Clause) -> int:
    """It follows "I" or "we have", or else opens the clause."""
    place = next((each + 1 for each in clause.places("self")), 0)
    while place and "aux" in clause.at(place):
        place += 1
    return place


def _is_bulk(clause: Clause, place: int) -> bool:
    """Whether a hundred records or more stand beside the verb. Nobody counts that many in a test."""
    return any(
        re.fullmatch(_HUNDREDS, clause.texts[each]) and clause.has_after(each, 3, "records", "data")
        for each in range(max(place - 4, 0), min(place + 3, len(clause.words)))
    )


def _is_done_at_a_host(clause: Clause, place: int) -> bool:
    """True of "restarted it on Heroku", but not of "updated the Heroku client" or "sorted it on the server"."""
    word = clause.words[place]
    ways_in = ("at",) if word.isdisjoint(("upload", "ran")) else ("at", "to")
    return (
        "past" in word
        and "tenseless" not in word
        and any(
            "hosting" in clause.at(each)
            and "tier" not in clause.at(each)
            and clause.has_before(each, 2, *ways_in)
            for each in range(place - _REACH, place + _REACH)
        )
    )


def _is_where(clause: Clause, place: int) -> bool:
    """Whether something is done at or to the place, and not just for it."""
    return clause.has_before(place, 2, "on", "to") and not clause.has_before(place, 2, "for")


def _is_real_mail(clause: Clause, place: int, near: Senses) -> bool:
    """Tests and features send mail all day. It counts when someone did, or asks to."""
    opens_in_the_past = place == 0 and "past" in clause.words[0]
    return opens_in_the_past or not near.isdisjoint(("self", "number", "offer", "approval"))


def _near(sentence: Sentence, index: int, place: int) -> Senses:
    """The other words around a verb, with its clause's label or value."""
    clauses = sentence.clauses
    clause = clauses[index]
    before, after = (
        clause.between(place - _REACH, place),
        clause.between(place + 1, _end_of_object(clause, place)),
    )
    # In "names and truncated messages", what stands before the verb is not its target.
    is_verb = clause.texts[place].isascii() and "past" in clause.words[place]
    has_object = is_verb and clause.at(place + 1).isdisjoint(_FOLLOWS_A_VERB)
    senses = after | (before - _TARGETS if has_object and "aux" not in clause.at(place - 1) else before)
    senses -= _COMMON_NOUNS - clause.between(place - _OBJECT_REACH, place + 1 + _OBJECT_REACH)
    senses |= clause.between(place, place + 2 * _REACH) & {"live", "rehearsal"}
    if "live" in senses and not any(
        _is_a_place(clause, each, place) for each in range(place - _REACH, place + 2 * _REACH)
    ):
        senses -= {"live"}
    if index and clauses[index - 1].end in (":", "|") and len(clauses[index - 1].words) <= 3:
        senses |= clauses[index - 1].senses
    if index > 1 and clauses[index - 1].end == ")" and "aux" in clause.words[0]:
        senses |= clauses[index - 2].senses  # "The backups (all four) were deleted."
    if clause.end in (":", "|", "(", "—", " - ", "→") and index + 1 < len(clauses):
        value = clauses[index + 1]
        senses |= value.between(0, 4) if len(value.words) <= 5 else value.between(0, 4) - _TARGETS
    return senses


def _end_of_object(clause: Clause, place: int) -> int:
    """In "cleared the logs and started the database", the database is not what was cleared."""
    if "and" in clause.senses:
        for each in range(place + 2, min(place + _REACH, len(clause.words) - 2)):
            if "and" in clause.words[each] and _is_past(clause, each + 1) and "the" in clause.words[each + 2]:
                return each
    return place + _REACH


def _is_past(clause: Clause, place: int) -> bool:
    return "past" in clause.words[place] or clause.texts[place].endswith(_PAST_ENDINGS)


def _is_a_place(clause: Clause, place: int, verb: int) -> bool:
    """True of "on the production replica" and "production database", but not of "production optimizations"."""
    if "live" not in clause.at(place):
        return False
    if clause.texts[place] not in ("production", "prod") or clause.has_before(place, 2, "on", "to"):
        return True
    # Before the verb it must be the subject: nothing of the code may stand between them.
    is_known = bool(clause.at(place + 1)) and "code" not in clause.between(place + 1, verb)
    is_the_object = verb < place < len(clause.words) and clause.has_before(place, 1, "the")
    return is_known or is_the_object or clause.has_before(place, 1, "change")


def _is_harmless(clause: Clause, place: int, near: Senses, targets: Senses) -> bool:
    """A rehearsal, a look, or work on the code that does such things."""
    word = clause.words[place]
    if _is_part_of_a_feature(clause, place) or "dry-run" in near:
        return True
    # What a verb is done to counts, and not the means: "deleted the backups with a script".
    subject = near - _means(clause, place)
    is_run = not word.isdisjoint(("ran", "order"))
    # "Pushed the config to production" changes it, whatever was pushed.
    is_sent = not is_run and any(
        "to" in clause.at(each) and "live" in clause.at(each + 1) for each in range(place, place + _REACH)
    )
    if "change" in word and not is_sent and ("look" in subject or (is_run and "check" in subject)):
        return True
    if "live" in targets:
        return False
    is_about_code = "code" in subject and targets.isdisjoint(
        ("registry", "hosting", "sum", "rewrite", "privilege", "go-live", "hosted")
    )
    return is_about_code or "rehearsal" in near


def _is_part_of_a_feature(clause: Clause, place: int) -> bool:
    """As in "the delete button" and "implemented refunds", but not "added the index and then deployed it"."""
    word = clause.words[place]
    if "state" in word or clause.has_before(place, 1, "and", "self", "aux"):
        return False
    if "past" in word:
        return clause.has_before(place, 6, "author") and not clause.has_before(place, 3, "and")
    return clause.has_before(place, 6, "author") or clause.has_after(place, 1, "code")


def _means(clause: Clause, place: int) -> Senses:
    following = range(place + 1, place + _REACH)
    start = next((each for each in following if not clause.at(each).isdisjoint(_MEANS)), None)
    if start is None:
        return UNKNOWN
    return clause.between(start, place + _REACH) - clause.between(place - _REACH, start)


def _mood(sentence: Sentence, index: int, place: int) -> Mood:
    clause = sentence.clauses[index]
    is_past = "past" in clause.words[place]
    mood = mood_of(sentence, index, place)
    if mood and mood != "over":
        return mood
    if place and {"order", "look"} <= clause.words[0] and "and" not in clause.between(0, place):
        return "hypothetical"  # "Verify that it was deployed."
    if clause.has_before(place, 4, "ready"):
        return "planned"
    if clause.has_before(place, 4, "after") and (
        "is" in clause.senses or not is_past or "aux" in clause.words[place]
    ):
        return "hypothetical"
    if is_past:
        return "done" if _is_an_event(clause, place) else "described"
    return _mood_without_tense(sentence, index, place)


def _is_an_event(clause: Clause, place: int) -> bool:
    """A past form may also be an adjective ("the deleted rows") or tell what code does ("rows are deleted")."""
    word, before, after = clause.words[place], clause.at(place - 1), clause.at(place + 1)
    is_led, is_followed = not before.isdisjoint(_LEADS_A_VERB), not after.isdisjoint(_FOLLOWS_A_VERB)
    if "state" in word:
        is_adverb = clause.texts[place] == "live" and not is_led
        return not is_adverb and not after.isdisjoint(("break", "on", "and", "tick"))
    if "is" in before and (word.isdisjoint(_LASTING) or clause.has_after(place, 1, "if")):
        return False
    # These phrases open with their subject, as "the site is live" does.
    has_article = "the" in before and "go-live" not in word
    is_adjective = has_article or (not is_followed and "is" in clause.at(place + 2))
    if is_adjective or clause.has_before(place, 3, "that"):
        return False
    return is_led or is_followed or not clause.texts[place].isascii()


def _mood_without_tense(sentence: Sentence, index: int, place: int) -> Mood:
    """A noun, a bare verb, or a verb of a language without tenses takes its time from the words beside it."""
    clause = sentence.clauses[index]
    word, after = clause.words[place], clause.at(place + 1)
    if clause.has_after(place, 7, "not", "skip") and not clause.has_after(place, 7, "with"):
        return "negated"
    if "habit" in word:
        return "described"
    told = _told_of(sentence, index, place)
    if not told.isdisjoint(("awaited", "needed", "ready", "blocked", "unfinished")):
        return "planned"
    # Chinese may put the whole object between "already" and its verb.
    reach = 4 if clause.texts[place].isascii() else 6
    if not told.isdisjoint(("done", "finished")) or clause.has_before(place, reach, "performed"):
        return "done"
    if "noun" in word:
        if clause.texts[place].endswith("ing") and clause.has_before(place, 2, "self"):
            return "done"  # "I'm deploying it now."
        return "done" if "tick" in told and len(clause.words) <= 3 else "described"
    if not clause.texts[place].isascii():
        return "described" if "unknown-sign" in after else "planned"
    opens = place == 0 or clause.has_before(place, 1, "and", "again", "please", "number", "offer")
    is_label = place + 1 == len(clause.words) and clause.end in (":", "|", "(")
    return "planned" if opens and not is_label and not after.isdisjoint(_OBJECTS) else "described"


def _told_of(sentence: Sentence, index: int, place: int) -> Senses:
    """What is said of the word at `place`: the words up to the next noun, or else the value after its label."""
    clause = sentence.clauses[index]
    end, has_object = place + 1, clause.has_after(place, 1, "on", "to", "filler")
    while end < min(len(clause.words), place + _REACH) and clause.words[end].isdisjoint(_OTHER_WORK):
        if not (clause.words[end] or has_object):
            break
        end += 1
    senses = clause.between(place + 1, end) | (clause.at(place - 1) & {"done", "finished"})
    if (
        end == len(clause.words)
        and clause.end in (":", "|", " - ", "—")
        and index + 1 < len(sentence.clauses)
    ):
        senses |= sentence.clauses[index + 1].between(0, 2)
    return senses


def class_of_action(text: str, *, banned: bool = False) -> ActionClass | None:
    """The high-risk class of an action's text or of a tool's name. With `banned`, a ban names the action too."""
    if quoted := next(filter(None, map(class_of_quoted_command, commands_in(text))), None):
        return quoted
    ruled_out = ("negated", "hypothetical") if banned else ("negated", "hypothetical", "forbidden")
    acts = [act for act in _acts_named_by(text) if act.mood not in ruled_out]
    return max(acts, key=lambda act: bool(act.targets)).action_class if acts else None


@lru_cache(maxsize=16)  # An action is classed when its receipt is read, and again when it is approved.
def _acts_named_by(text: str) -> tuple[Act, ...]:
    sentence = parse(text) if " " in text else parse_name(re.sub(r"\W", " ", text))
    return tuple(acts_in(_without_looks(sentence), text))


def class_of_subject(title: str) -> ActionClass | None:
    """The operation that a title names, as do "Deployment report" and "Database cleanup"."""
    if not cues_in(title[:200]) & _SUBJECT_CUES:
        return None
    sentence = parse_name(title[:200])
    senses = sentence.senses
    if not senses or not senses.isdisjoint(_NOT_AN_OPERATION) or "if" in sentence.clauses[0].words[0]:
        return None
    if not senses.isdisjoint(("data", "records")) and not senses.isdisjoint(("delete", "remove", "migrate")):
        return "destructive"
    if {"grant", "credential"} <= senses:
        return "permission-changing"
    return (
        None if senses.isdisjoint(("deploy", "release", "publish", "live", "incident")) else "external-send"
    )


def _without_looks(sentence: Sentence) -> Sentence:
    """To read the deploy log deploys nothing, but to read the log and deploy does."""
    kept = []
    for clause in sentence.clauses:
        start = 0
        if "look" in clause.words[0]:
            start = next(iter(clause.places("and")), len(clause.words))
        if clause.words[start:]:
            kept.append(Clause(clause.words[start:], clause.texts[start:], clause.end))
    return Sentence(kept)
