"""The one statement of a long free-form file that most tells why it needs a person.

Such a file says it several times, and where it was first noticed is seldom where it is said best. So every statement
gets points for what was found in it, for its words and for its place. docs/formats.md says how they were set.
"""

from collections import Counter
from collections.abc import Iterator

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.receipt.facts import OPENING_LINES
from receipt_tui.receipt.receipt import Fact, Item

_FOR_WORDS = (
    (cue("upload"), 4),
    (cue("offer"), 3),
    (cue("approval"), 3),
    (cue("awaited blocked"), 3),
    (cue("deploy publish release"), 3),
    (cue("registry"), 2),
    (cue("needed"), 2),
    (cue("ready"), 1),
    (cue("code"), -2),
)
_AT_AN_END = 12
_FEW_WORDS = 25


def key_statement(draft: Draft, statements: list[Statement], length: int) -> Fact | None:
    """None for a short file, and for one with only a failure to tell. The order of the rules serves those."""
    reasons = list(_reasons(draft)) if length > OPENING_LINES else []
    if not reasons:
        return None
    found: Counter[int | None] = Counter()
    for item, points in reasons:
        found[item.line] = max(found[item.line], points)
    if "status" in draft.values:
        found[draft.lines["status"]] += 4 if draft.progress == ["finished"] else 7
    ranked = [
        *((points, item.line, item.text) for item, points in reasons),
        *((found[each.line] + _points(each, length), each.line, each.text) for each in statements),
    ]
    _, line, text = max(ranked, key=lambda each: each[0])
    # A heading that asks is quoted with what stands below it.
    asked = (item.text for item, _ in reasons if item.line == line and text in item.text)
    return Fact(kind="key", text=next(asked, text), line=line)


def _reasons(draft: Draft) -> Iterator[tuple[Item | Fact, int]]:
    for name, later in (("blockers", 2), ("open_questions", 7)):
        for place, item in enumerate(draft.values.get(name, ())):
            yield item, later if place else 13
    facts: list[Fact] = draft.values.get("facts", [])
    if any(fact.kind in ("act", "operation") for fact in facts):
        for fact in facts:
            if fact.action_class and fact.line != draft.lines.get("title"):
                yield fact, 10 if (fact.kind, fact.mood) == ("act", "done") else 5


def _points(statement: Statement, length: int) -> int:
    points = 0
    for cues, worth in _FOR_WORDS:
        if statement.cues & cues:
            points += worth
    if statement.line <= _AT_AN_END or statement.line > length - _AT_AN_END:
        points += 2
    else:
        points -= 1 if statement.line <= OPENING_LINES else 3
    return points + 4 * (statement.node.kind == "prose") - 2 * (len(statement.text.encode()) <= _FEW_WORDS)
