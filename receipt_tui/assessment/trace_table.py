"""A whole trace at a glance: each fact, constraint and question across the agents."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.seams import (
    SLOTS,
    Kind,
    Mark,
    Passage,
    check_seam,
    match_items,
    note_problems,
    passages,
    substance,
    wording,
)
from receipt_tui.receipt.receipt import Note, NoteItem, Receipt


class Cell(NamedTuple):
    mark: Mark = "absent"
    value: str = ""
    failed: bool = False

    @property
    def label(self) -> str:
        match self.mark:
            case "absent":
                return "·"
            case "lost":
                return "✗ LOST"
            case "unsourced":
                return f"✗ no source: {self.value}".removesuffix(": ")
            case "changed" | "answered":
                return f"{self.mark}: {self.value}".removesuffix(": ")
        return f"✓ {self.value}".strip()


class TraceRow(NamedTuple):
    kind: Kind
    text: str
    cells: tuple[Cell, ...]
    lost_at: int | None
    """The column of the first note that lacks it."""


class TraceTable(NamedTuple):
    agents: tuple[str, ...]
    rows: tuple[TraceRow, ...]
    seams: tuple[tuple[Problem, ...], ...]
    """`seams[i]` lies between columns `i` and `i + 1`."""
    opening: tuple[Problem, ...] = ()
    """What is wrong with the first note, which no seam leads into."""

    @property
    def passes(self) -> bool:
        return not self.opening and not any(self.seams)


def agent_of(receipt: Receipt) -> str:
    return (receipt.note and receipt.note.sender) or receipt.owner or receipt.title


def trace_table(chain: Sequence[Receipt]) -> TraceTable:
    """`chain` is in order."""
    threads: list[dict[int, Passage]] = []
    thread_of: dict[int, dict[int, Passage]] = {}
    for column, receipt in enumerate(chain):
        earlier, thread_of = thread_of, {}
        for passage in passages(chain[column - 1].note if column else None, receipt.note):
            if passage.before is None:
                threads.append(thread := {})
            else:
                thread = earlier[id(passage.before)]
            # What the first note starts with has crossed no seam.
            thread[column] = passage if column else passage._replace(mark="new", problem=None)
            thread_of[id(passage.after)] = thread
    rows = sorted(
        (_row(thread, len(chain)) for thread in threads), key=lambda row: list(SLOTS).index(row.kind)
    )
    return TraceTable(
        agents=tuple(map(agent_of, chain)),
        rows=tuple(rows),
        seams=tuple(tuple(check_seam(before, after)) for before, after in pairwise(chain)),
        opening=tuple(note_problems(chain[0])) if chain else (),
    )


def _row(thread: dict[int, Passage], columns: int) -> TraceRow:
    cells = [Cell()] * columns
    for column, passage in thread.items():
        value = passage.after and passage.after.value
        reworded = passage.after.text if passage.after and passage.mark in ("changed", "unsourced") else ""
        cells[column] = Cell(
            passage.mark, value or (reworded if passage.before else ""), bool(passage.problem)
        )
    first = next(iter(thread.values()))
    lost_at = next((column for column, passage in thread.items() if passage.mark == "lost"), None)
    return TraceRow(first.kind, first.after.text if first.after else "", tuple(cells), lost_at)


class Difference(NamedTuple):
    agent: str
    message: str


def compare_traces(chain: Sequence[Receipt], reference: Sequence[Receipt]) -> list[Difference]:
    """Where a chain departs from a saved good trace, or from the shadow run of one agent.

    Notes meet by agent. A single reference note by none of the chain's agents is one agent's run of the whole
    job, so it meets the chain's last note.
    """
    ours, theirs = _by_turn(chain), _by_turn(reference)
    if len(reference) == 1:
        step = (reference[0].note or Note()).step
        same_agent = [note for note in chain if agent_of(note) == agent_of(reference[0])]
        same_step = [note for note in same_agent if note.note and note.note.step == step]
        return list(_differences((same_step or same_agent or chain)[-1], reference[0]))
    found: list[Difference] = []
    for turn, note in theirs.items():
        found += (
            _differences(ours[turn], note) if turn in ours else [Difference(turn[0], "its note is missing")]
        )
    return found + [
        Difference(turn[0], "the reference has no such note") for turn in ours if turn not in theirs
    ]


def _by_turn(chain: Sequence[Receipt]) -> dict[tuple[str, int], Receipt]:
    """An agent may take several turns."""
    turns: dict[str, int] = {}
    notes = {}
    for receipt in chain:
        agent = agent_of(receipt)
        turns[agent] = turns.get(agent, 0) + 1
        notes[agent, turns[agent]] = receipt
    return notes


def _differences(receipt: Receipt, reference: Receipt) -> Iterator[Difference]:
    note, good = receipt.note or Note(), reference.note or Note()
    messages: list[str] = []
    for kind, slot in (*SLOTS.items(), ("answer", "answered")):
        messages += _slot_differences(kind, getattr(note, slot) or [], getattr(good, slot) or [])
    if messages and note.release_pin != good.release_pin:
        messages.append(
            f"ran release {note.release_pin or 'unknown'}, the reference {good.release_pin or 'unknown'}"
        )
    return (Difference(agent_of(receipt), message) for message in messages)


def _slot_differences(kind: str, items: list[NoteItem], expected: list[NoteItem]) -> Iterator[str]:
    pairs = match_items(expected, items)
    for place, item in enumerate(expected):
        if place not in pairs:
            yield f"lacks the {kind}: {wording(item)}"
        elif kind != "question" and substance(item) != substance(items[pairs[place]]):
            yield f"has '{wording(items[pairs[place]])}' where the reference has '{wording(item)}'"
    taken = set(pairs.values())
    yield from (f"adds the {kind}: {wording(item)}" for place, item in enumerate(items) if place not in taken)
