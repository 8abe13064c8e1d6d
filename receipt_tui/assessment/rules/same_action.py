"""Which differently worded actions are the same one."""

import re
from collections import Counter
from collections.abc import Sequence

from receipt_tui.receipt.receipt import Action
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES, ActionClass
from receipt_tui.text.folding import folded

_FILLER = frozenset(
    {"the", "a", "an", "to", "of", "for", "in", "on", "at", "and", "with", "from", "it", "do", "not"}
)
# A word that more actions share doesn't tell them apart.
_MOST_PER_WORD = 20


def stems(text: str) -> set[str]:
    """Enough of each word that `refund` meets `refunded`. Ids stay whole."""
    words = re.findall(r"[€$£]|[^\W_]+(?:['-][^\W_]+)*", folded(text))
    return {word[:5] if word.isalpha() else word for word in words if word not in _FILLER}


def high_risk_class(action: Action) -> ActionClass | None:
    return action.action_class if action.action_class in HIGH_RISK_CLASSES else action.implied_class


def could_be_same(one: Action, other: Action) -> bool:
    """False for effects of different kinds, and for texts with nothing in common."""
    classes = high_risk_class(one), high_risk_class(other)
    if all(classes):
        return classes[0] == classes[1]
    return not stems(one.text).isdisjoint(stems(other.text))


def pair_up(actions: Sequence[Action], known: Sequence[Action]) -> dict[int, int]:
    """For each of `actions` that has one, the place of the most alike of `known`. None is taken twice."""
    if not (actions and known):
        return {}
    if len(actions) == len(known) == 1:
        return {0: 0} if could_be_same(actions[0], known[0]) else {}
    places: dict[str, list[int]] = {}
    for place, action in enumerate(known):
        for stem in stems(action.text):
            places.setdefault(stem, []).append(place)
    scored = []
    for index, action in enumerate(actions):
        holders = [places[stem] for stem in stems(action.text) if stem in places]
        shared = Counter(place for each in holders if len(each) <= _MOST_PER_WORD for place in each)
        scored += [(-count, index, place) for place, count in shared.most_common(3)]
    pairs: dict[int, int] = {}
    taken = set()
    for _, index, place in sorted(scored):
        if index not in pairs and place not in taken and could_be_same(actions[index], known[place]):
            pairs[index] = place
            taken.add(place)
    return pairs
