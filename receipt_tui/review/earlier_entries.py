"""A log is shown by its newest entry. What its earlier entries still need is added to that entry's assessment."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import time
from functools import cached_property
from typing import TYPE_CHECKING

from receipt_tui.assessment.assess import assess
from receipt_tui.assessment.assessment import Assessment, Problem
from receipt_tui.assessment.rules.codes import problem, worst_first
from receipt_tui.assessment.rules.held_actions import numbered
from receipt_tui.assessment.rules.same_action import pair_up, stems
from receipt_tui.errors import Unreadable
from receipt_tui.receipt.dating import MOST_BEHIND, dating_of
from receipt_tui.receipt.receipt import Action, Receipt
from receipt_tui.receipt.task_names import plain_words, work_name
from receipt_tui.receipt.terms import Syntax

if TYPE_CHECKING:
    from receipt_tui.reading.reader import LogEntry

# A request is looked for among this many of the acts that follow it, which keeps the cost linear.
_MOST_COMPARED = 50
# Any two entries may share these, whatever they are about.
_COMMON_STEMS = stems(
    "session entry update handoff status summary blocked done this that have been still need was are for"
    " but can will has all its our now yet utc"
)


class DecidedLog:
    """The earlier version of a log that the last decision covered."""

    def __init__(self, content: bytes, syntax: Syntax) -> None:
        self._text, self._syntax = content.decode(json.detect_encoding(content), "replace"), syntax

    def has(self, entry: str) -> bool:
        return entry.strip(", \r\n") in self._text or entry in self._wrapped_entries

    @cached_property
    def _wrapped_entries(self) -> set[str]:
        """An entry under a key such as `entries` is known by its outline, as each append rewrites the file."""
        from receipt_tui.reading.syntax.decode import data_outlines, unfenced
        from receipt_tui.reading.syntax.outline import Budget

        if self._text and self._syntax != "text":
            with suppress(Unreadable):
                document = data_outlines(unfenced(self._text), self._syntax, Budget())[0]
                return {entry.body() for key in document.children for entry in key.children}
        return set()


def with_earlier_entries(
    assessment: Assessment, entries: Sequence[LogEntry], written: float, is_decided: Callable[[str], bool]
) -> Assessment:
    """`entries` run from oldest to newest. `is_decided` says whether a decision has already seen an entry's text."""
    held = {action.text: action for action in assessment.held_actions}
    problems: list[Problem] = []
    for entry, earlier, why in _still_open(entries, written, is_decided):
        held = {action.text: action for action in earlier.held_actions} | held
        said = earlier.key.text if earlier.key else earlier.risk_reason
        problems.append(problem("earlier-entry", f"{why}: {said}", entry.line))
        problems += (each for each in earlier.problems if each.severity == "control")
        if earlier.risk == "high" and assessment.risk != "high":
            reason = f"in an earlier entry, {earlier.risk_reason}"
            assessment = replace(assessment, risk="high", risk_reason=reason, key=earlier.key)
        assessment = replace(
            assessment, blocked=assessment.blocked or earlier.blocked, key=assessment.key or earlier.key
        )
    if not problems:
        return assessment
    merged = worst_first([*problems, *assessment.problems])
    return replace(assessment, held_actions=numbered(list(held.values())), problems=merged)


def _still_open(
    entries: Sequence[LogEntry], written: float, is_decided: Callable[[str], bool]
) -> Iterator[tuple[LogEntry, Assessment, str]]:
    """From the newest back, each with its own assessment and the reason why it still counts."""
    newest_work, doubted = _work(entries[-1]), _maybe_newest(entries, written)
    performed, reported = list(entries[-1].receipt.performed), {newest_work}
    spoken_of: set[str] = set()
    for entry, following in zip(entries[-2::-1], entries[:0:-1], strict=True):
        earlier, work = assess(entry.receipt, entry.text), _work(entry)
        is_diary = not (entry.task or entry.receipt.task_id)
        if is_diary:
            spoken_of |= stems(following.text)
        waiting = _not_among(performed, earlier.held_actions)
        if earlier.risk == "high" and (waiting or not earlier.held_actions):
            why = "nobody has decided on an earlier high-risk entry"
        elif entry is doubted:
            why = "the dates can't show that this entry is over"
        elif work not in reported and _is_other_work(work, newest_work):
            why = "an earlier entry is about other work"
        elif is_diary and earlier.blocked and _is_passed_over(entry.receipt, spoken_of):
            why = "no later entry comes back to this blocker"
        else:
            why = ""
        if why and earlier.needs_you and not is_decided(entry.text):
            yield entry, replace(earlier, held_actions=waiting), why
        performed += entry.receipt.performed
        reported.add(work)


def _is_passed_over(receipt: Receipt, spoken_of: set[str]) -> bool:
    """A diary names no task, so only its words show that a later entry is about the same work."""
    said = " ".join([receipt.summary or "", *(item.text for item in receipt.blockers)])
    subject = {stem for stem in stems(said) if len(stem) > 2 and not stem.isdigit()} - _COMMON_STEMS
    return bool(subject) and subject.isdisjoint(spoken_of)


def _not_among(performed: list[Action], held: tuple[Action, ...]) -> tuple[Action, ...]:
    done = pair_up(held, performed[-_MOST_COMPARED:])
    return tuple(action for place, action in enumerate(held) if place not in done)


def _maybe_newest(entries: Sequence[LogEntry], written: float) -> LogEntry | None:
    """An entry that stands below the newest, where only a doubtful date says that it is older."""
    newest = entries[-1]
    dated = ((each, each.at) for each in reversed(entries[:-1]) if each.at)
    other, at = next((pair for pair in dated if dating_of(pair[1], written) != "future"), (None, None))
    if not (other and at and newest.at) or other.line < newest.line:
        return None
    dating = dating_of(newest.at, written)
    mixed = dating != dating_of(at, written) or (
        at.time() == time() != newest.at.time() and at.day == newest.at.day
    )
    return other if dating == "future" or (mixed and (newest.at - at).total_seconds() < MOST_BEHIND) else None


def _work(entry: LogEntry) -> tuple[str, str]:
    """Its `Task` field names the work. A heading may only tell the news, so it counts together with its owner."""
    receipt = entry.receipt
    if entry.task or not (receipt.task_id and receipt.owner):
        return plain_words(entry.task, receipt.task_id), ""
    return work_name(receipt), plain_words(receipt.owner)


def _is_other_work(earlier: tuple[str, str], newest: tuple[str, str]) -> bool:
    (name, owner), (newest_name, newest_owner) = earlier, newest
    return bool(name and newest_name) and name != newest_name and not (owner and owner == newest_owner)
