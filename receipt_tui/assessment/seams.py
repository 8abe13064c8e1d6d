"""What a handoff note lost, changed or made up, compared with the note before it."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.receipt.receipt import Note, NoteItem, Receipt

Kind = Literal["fact", "constraint", "question"]
Mark = Literal["absent", "new", "kept", "changed", "answered", "lost", "unsourced"]
SLOTS: dict[Kind, str] = {"fact": "facts", "constraint": "constraints", "question": "open_questions"}


class Passage(NamedTuple):
    """What became of one item at one seam."""

    kind: Kind
    mark: Mark
    before: NoteItem | None
    after: NoteItem | None
    problem: Problem | None = None


def check_seam(before: Receipt, after: Receipt) -> list[Problem]:
    """Empty when the handoff passes."""
    problems = []
    if before.trace_id and after.trace_id and before.trace_id != after.trace_id:
        message = f"the notes are of different traces: {before.trace_id} and {after.trace_id}"
        problems.append(problem("seam-other-trace", message, after.lines.get("trace_id")))
    if not has_slots(before):
        message = "the earlier note is prose with no slots, so nothing can be shown to have been carried"
        problems.append(problem("seam-no-slots", message))
    problems += [passage.problem for passage in passages(before.note, after.note) if passage.problem]
    return [*problems, *note_problems(after)]


def has_slots(receipt: Receipt) -> bool:
    note = receipt.note
    return note is not None and any(getattr(note, slot) is not None for slot in (*SLOTS.values(), "sources"))


def note_problems(receipt: Receipt) -> Iterator[Problem]:
    """The faults that need no neighbour to be seen."""
    note = receipt.note
    if note is None or not has_slots(receipt):
        yield problem(
            "seam-no-slots", "prose with no slots: add facts, constraints, open_questions and sources"
        )
        return
    for slot in (*SLOTS.values(), "sources"):
        if getattr(note, slot) is None:
            yield problem("seam-slot-missing", f"the slot {slot} is missing: add it, even when empty")
    listed = {
        normalised(name) for item in note.sources or () for name in (item.id, item.text, item.value) if name
    }
    for items in (note.facts, note.constraints, note.open_questions, note.answered):
        for item in items or ():
            if item.source and not _is_listed(item.source, listed):
                message = f"the source '{item.source}' is not listed under sources: {wording(item)}"
                yield problem("seam-source-unlisted", message, item.line)


def passages(before: Note | None, after: Note | None) -> Iterator[Passage]:
    """Each item of either note, once."""
    before, after = before or Note(), after or Note()
    for kind, slot in SLOTS.items():
        earlier, later = getattr(before, slot) or [], getattr(after, slot) or []
        carried = match_items(earlier, later)
        answers = match_items(earlier, after.answered) if kind == "question" else {}
        for place, item in enumerate(earlier):
            if place in carried:
                yield _carried(kind, item, later[carried[place]])
            elif place in answers:
                yield _answered(item, after.answered[answers[place]])
            else:
                fate = "was neither carried nor answered" if kind == "question" else "vanished"
                lost = problem(f"seam-{kind}-lost", f"a {kind} {fate}: {wording(item)}")
                yield Passage(kind, "lost", item, None, lost)
        taken = set(carried.values())
        yield from (_new(kind, item) for place, item in enumerate(later) if place not in taken)


def match_items(items: Sequence[NoteItem], others: Sequence[NoteItem]) -> dict[int, int]:
    """For each of `items`, its place in `others`: by id, else by normalised text. None is taken twice."""
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    # Value comes before text alone, so that items with the same text may change places.
    for key in (_by_id, _by_wording, _by_text, _by_any_name):
        free: dict[str, list[int]] = {}
        for place in reversed(range(len(others))):
            if place not in taken and (name := key(others[place])):
                free.setdefault(name, []).append(place)
        for index, item in enumerate(items):
            if index not in pairs and (places := free.get(key(item))):
                pairs[index] = places.pop()
                taken.add(pairs[index])
    return pairs


def normalised(text: str) -> str:
    """Case, spacing and closing punctuation don't count. Signs and separators within do: -5 is not 5."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".?!;。 ")


def wording(item: NoteItem) -> str:
    return f"{item.text}: {item.value}" if item.value and item.value != item.text else item.text


def substance(item: NoteItem) -> str:
    """What must not change unnoticed: the value, or the text where there is no value."""
    return normalised(item.value or item.text)


def _by_id(item: NoteItem) -> str:
    return normalised(item.id or "")


def _by_wording(item: NoteItem) -> str:
    return normalised(wording(item))


def _by_text(item: NoteItem) -> str:
    return normalised(item.text)


def _by_any_name(item: NoteItem) -> str:
    """An answer may name its question's id where its own text would be."""
    return _by_id(item) or _by_text(item)


def _is_listed(source: str, listed: set[str]) -> bool:
    return normalised(source) in listed or all(normalised(part) in listed for part in source.split(","))


def _carried(kind: Kind, before: NoteItem, after: NoteItem) -> Passage:
    if (
        kind == "question"
        or substance(before) == substance(after)
        or _by_wording(before) == _by_wording(after)
    ):
        return Passage(kind, "kept", before, after)
    if after.source:
        return Passage(kind, "changed", before, after)
    message = f"a {kind} changed without a source: '{wording(before)}' became '{wording(after)}'"
    return Passage(kind, "unsourced", before, after, problem(f"seam-{kind}-changed", message, after.line))


def _answered(question: NoteItem, answer: NoteItem) -> Passage:
    if answer.source:
        return Passage("question", "answered", question, answer)
    message = f"a question was answered without a source: {question.text}"
    return Passage(
        "question", "unsourced", question, answer, problem("seam-answer-unsourced", message, answer.line)
    )


def _new(kind: Kind, item: NoteItem) -> Passage:
    if kind != "fact" or item.source:
        return Passage(kind, "new", None, item)
    message = f"a new fact has no source: {wording(item)}"
    return Passage(kind, "unsourced", None, item, problem("seam-fact-unsourced", message, item.line))
