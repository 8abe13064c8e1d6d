"""The high-risk effect that a few words describe.

An action's own text is read generously, since it is known to be an action. A title or summary counts only
where a clause says outright that the thing is to be done or was done: most mentions of deleting or publishing
are about code that does so.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from receipt_tui.receipt.terms import ActionClass
from receipt_tui.text.folding import folded


class Effect(NamedTuple):
    action_class: ActionClass
    clause: str
    past: bool = False


class _Sense(NamedTuple):
    action_class: ActionClass
    objects: frozenset[str]
    alone: Literal["anywhere", "in an action", "never"]
    """Where the verb counts without one of its objects."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LIVE = "production prod live "
_DATA = _LIVE + "database db table bucket record row backup snapshot cluster volume account customer"
_PEOPLE = "customer client subscriber partner vendor supplier press public newsletter everyone external"
_MONEY = "customer card invoice payment payout money fund eur usd gbp € $ £ vendor supplier budget spend bid"
_ACCESS = "credential password permission privilege role admin access secret certificate iam acl firewall"
_LEGAL = "contract nda legal tos"

_VERBS: tuple[tuple[str, _Sense], ...] = (
    (
        "delete drop purge wipe truncate erase destroy decommission",
        _Sense("destructive", _set(_DATA), "in an action"),
    ),
    ("remove overwrite terminate", _Sense("destructive", _set(_DATA) - {"table", "row"}, "never")),
    ("migrate", _Sense("destructive", _set(_LIVE + "database db"), "in an action")),
    ("run apply execute", _Sense("destructive", _set("migration"), "never")),
    ("publish unpublish tweet", _Sense("external-send", _set(_LIVE + _PEOPLE), "anywhere")),
    ("deploy release ship", _Sense("external-send", _set(_LIVE + _PEOPLE + " npm pypi"), "in an action")),
    ("push promote roll apply restart merge", _Sense("external-send", _set("production prod"), "never")),
    ("email mail announce", _Sense("external-send", _set(_PEOPLE + " user"), "in an action")),
    ("send", _Sense("external-send", _set(_PEOPLE + " email sms"), "in an action")),
    ("post notify message reply share upload forward", _Sense("external-send", _set(_PEOPLE), "never")),
    ("sign accept change update amend", _Sense("external-send", _set(_LEGAL) - {"contract"}, "never")),
    ("sign", _Sense("external-send", _set(_LEGAL), "never")),
    ("refund reimburse", _Sense("spend", _set(_MONEY), "anywhere")),
    ("pay charge buy purchase spend", _Sense("spend", _set(_MONEY), "in an action")),
    (
        "transfer wire issue send raise increase",
        _Sense("spend", _set(_MONEY + " refund") - {"customer"}, "never"),
    ),
    ("grant revoke rotate", _Sense("permission-changing", _set(_ACCESS + " token key"), "in an action")),
    ("replace reset regenerate", _Sense("permission-changing", _set(_ACCESS + " token") - {"role"}, "never")),
    ("give change disable", _Sense("permission-changing", _set(_ACCESS + " mfa 2fa"), "never")),
)
_PAST = {"send": "sent", "pay": "paid", "buy": "bought", "spend": "spent", "run": "ran", "give": "gave"}
_DOUBLED = {"drop": "dropp", "ship": "shipp", "transfer": "transferr", "run": "runn", "reset": "resett"}

_NEGATIONS = _set(
    "no not never without nothing none neither nor cannot avoid don't didn't won't wasn't hasn't"
)
_UNREAL = _set("will would could should can may might must if once when until before be ready how")
_BEFORE_PAST = _set("i we was were been has have is are now already also successfully just")
_REHEARSAL = _set("staging sandbox local locally dry dry-run draft temp temporary scratch preview mock copy")
_ABOUT_CODE = _set(
    "code test helper import function method class button doc readme flag feature endpoint support script "
    "comment mode handler logic bug fix fixture workflow flow form ui api module parser note guide "
    "typo validation"
)
_COMMANDS: dict[ActionClass, str] = {
    "destructive": r"\brm -[a-z]{0,5}[rf]|\bforce.push|\bpush (?:-f\b|--force)|reset --hard|\bdeletion\b",
    "external-send": (
        r"\b(?:(?:terraform|tofu|kubectl) apply|go(?:ing)? live|publication|prod(?:uction)? deployment)\b"
    ),
    "spend": r"\bpay(?:ment|out) (?:of|to)\b",
    "permission-changing": r"\bch(?:mod|own)\b|\b(?:key|token|secret|credential) rotation\b",
}
_ASIDE = (
    r"\bout[- ]of[- ]scope\b|\bnot (?:allowed|permitted|in scope)\b|\bforbidden\b"
    r"|\bto (?:undo|revert|roll back)\b|\brollback\b"
)
_LONGEST_PROSE = 4_000


def _forms() -> dict[str, list[tuple[_Sense, bool]]]:
    """Each spelling of each verb, with its senses and whether it is the past tense."""
    forms: dict[str, list[tuple[_Sense, bool]]] = {}
    for verbs, sense in _VERBS:
        for verb in verbs.split():
            root = _DOUBLED.get(verb, verb.removesuffix("e"))
            past = _PAST.get(verb, re.sub("(?<=[lf])y$", "i", root) + "ed")
            for form in (verb, verb + "s", root + "ing", past):
                forms.setdefault(form, []).append((sense, form == past))
    return forms


_FORMS = _forms()


def words_of(text: str) -> list[str]:
    return re.findall(r"[€$£]|[^\W_]+(?:['-][^\W_]+)*", folded(text))


def class_of_action(text: str) -> ActionClass | None:
    """The high-risk class of an action's text or of a tool's name, if it has one."""
    for clause, words in _affirmed_clauses(text, is_action=True):
        nouns = _singular(words)
        for action_class, pattern in _COMMANDS.items():
            if re.search(pattern, folded(clause)):
                return action_class
        if words[0] in ("read", "list", "get", "draft", "review", "check", "preview", "inspect"):
            continue
        rehearsal = bool(nouns & _REHEARSAL) and not nouns & _set(_LIVE)
        senses = [sense for word in words for sense, _ in _FORMS.get(word, ())]
        for sense in senses:
            if nouns & sense.objects:
                return sense.action_class
        for sense in senses:
            if sense.alone != "never" and not rehearsal:
                return sense.action_class
    return None


def effect_in_prose(text: str) -> Effect | None:
    """The first high-risk effect that a title, summary or next step states outright."""
    text = text[:_LONGEST_PROSE]
    if _FORMS.keys().isdisjoint(words_of(text)):
        return None
    for clause, words in _affirmed_clauses(text, is_action=False):
        nouns = _singular(words)
        if nouns & (_REHEARSAL | _ABOUT_CODE) and not nouns & {"production", "prod"}:
            continue
        for place, word in enumerate(words):
            if word in _UNREAL:
                break
            for sense, past in _FORMS.get(word, ()):
                if _is_main_verb(words, place, past) and (sense.alone == "anywhere" or nouns & sense.objects):
                    return Effect(sense.action_class, clause.strip(), past)
    return None


def _is_main_verb(words: list[str], place: int, past: bool) -> bool:
    if place == 0:
        return not words[0].endswith("s")
    return past and (words[place - 1] in _BEFORE_PAST or words[place + 1 : place + 2] == ["to"])


def _affirmed_clauses(text: str, is_action: bool) -> Iterator[tuple[str, list[str]]]:
    """Each clause up to its negation, leaving out what is put out of scope or told as a way back."""
    for sentence in re.split(r"[.;!?](?:\s|$)|\n|\bbut\b", text):
        if aside := re.search(_ASIDE, sentence, re.I):
            # An action still stands when its rollback follows in the same breath.
            sentence = sentence[: aside.start()] if is_action else ""
        listing_negated = False
        for clause in re.split(r"[,:(]\s|[()—–]| - |\b(?:and|then)\b", sentence):
            words = words_of(clause)
            cut = next((place for place, word in enumerate(words) if word in _NEGATIONS), None)
            if cut is not None:
                # "Did not deploy, publish or delete" negates the whole list.
                listing_negated = any(word in _FORMS for word in words[cut + 1 : cut + 3])
                if words[cut] in ("nothing", "none") or (words[cut] != "without" and not is_action):
                    continue
                words = words[:cut]
                clause = " ".join(clause.split()[:cut])
            elif listing_negated and (len(words) <= 2 or "or" in words):
                continue
            if words:
                yield clause, words


def _singular(words: list[str]) -> set[str]:
    return {*words, *(word.removesuffix("s") for word in words)}
