"""What a status means."""

from functools import lru_cache

from receipt_tui.reading.phrases.clauses import Sentence, parse_name
from receipt_tui.reading.phrases.moods import mood_of
from receipt_tui.reading.phrases.wording import is_placeholder
from receipt_tui.receipt.receipt import Progress

_MEANINGS: dict[str, Progress] = {
    "blocked": "blocked",
    "fail": "failed",
    "given-up": "failed",
    "unfinished": "unfinished",
    "finished": "finished",
    "pass": "finished",
}
_ORDER: tuple[Progress, ...] = (
    "awaiting-approval",
    "blocked",
    "failed",
    "needs-review",
    "unfinished",
    "finished",
)
_WAITS = frozenset({"awaited", "needed", "blocked", "ready"})
_MOST_WORDS = 12


def progress_of(status: str) -> tuple[Progress, ...]:
    """Several words may stand together. Of a status that runs on into prose, only the start counts."""
    return _progress_of(status[:200])


@lru_cache(maxsize=32)  # Most files have one of a few statuses.
def _progress_of(status: str) -> tuple[Progress, ...]:
    if is_placeholder(status):
        return ()
    start = " ".join(status.partition(". ")[0].strip().partition("\n")[0].split()[:_MOST_WORDS])
    sentence = parse_name(start)
    meant = {meaning for index in range(len(sentence.clauses)) for meaning in _meanings(sentence, index)}
    return tuple(meaning for meaning in _ORDER if meaning in meant)


def _meanings(sentence: Sentence, index: int) -> list[Progress]:
    clause = sentence.clauses[index]
    meant: list[Progress] = []
    if "not" not in clause.senses:
        waits = not clause.senses.isdisjoint(_WAITS)
        if "held" in clause.senses or (waits and "approval" in clause.senses):
            meant.append("awaiting-approval")
        elif ("review" in clause.senses and (waits or "on" in clause.senses or len(clause.words) == 1)) or {
            "awaited",
            "person",
        } <= clause.senses:
            meant.append("needs-review")
    if index == 0 and "opening" in clause.words[0]:
        meant.append("unfinished")
    if "fault" in clause.words[0] and len(clause.words) == 1:
        meant.append("failed")
    for sense, meaning in _MEANINGS.items():
        for place in clause.places(sense):
            mood = mood_of(sentence, index, place)
            if meaning == "finished" and (mood or "hedge" in clause.at(place - 1)):
                meant.append("failed" if sense == "pass" and mood == "negated" else "unfinished")
            elif mood not in ("negated", "over") and "zero" not in clause.at(place - 1):
                meant += [] if "fixed" in clause.at(place + 1) else [meaning]
    if {"not", "ready"} <= clause.senses:
        meant.append("unfinished")
    return meant
