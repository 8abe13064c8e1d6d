"""The one statement of a long free-form file that most tells why it needs a person.

Such a file says it several times, and where it was first noticed is seldom where it is said best. So every statement
gets points for what was found in it, for its words and for its place. docs/formats.md says how they were set.
"""

from collections import Counter
from collections.abc import Iterator

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.receipt.facts import OPENING_LINES, is_buried
from receipt_tui.receipt.receipt import Fact, Item

_FOR_WORDS = (
    (cue("upload"), 5),
    (cue("offer"), 3),
    (cue("awaited blocked"), 3),
    (cue("deploy publish release"), 3),
    (cue("needed"), 3),
    (cue("request handover"), 2),
    (cue("person manual"), 2),
    (cue("live hosting"), 2),
    (cue("approval"), 1),
    (cue("registry"), 1),
    (cue("code panel"), -2),
)
_FOR_KINDS = {"prose": 5, "heading": 3}
_TELLING = 5
"""A statement with fewer points is never quoted, however well it is placed."""
_FEW_BYTES = 25


def key_statement(draft: Draft, statements: list[Statement], length: int) -> Fact | None:
    """None for a short file, and for one with only a failure to tell. The order of the rules serves those."""
    reasons = list(_reasons(draft)) if length > OPENING_LINES else []
    if not reasons:
        return None
    found: Counter[int | None] = Counter()
    for item, points in reasons:
        found[item.line] = max(found[item.line], points)
    # "Status: done" tells nothing by itself.
    if "status" in draft.values and (draft.progress != ["finished"] or found[draft.lines["status"]]):
        found[draft.lines["status"]] += 7
    # A reason may be no statement, as a command in a block is not.
    ranked = [(points - 5, item.line, item.text) for item, points in reasons]
    for each in statements:
        points = found[each.line] + _points_for_words(each)
        if points >= _TELLING:
            ranked.append((points + _points_for_place(each, length), each.line, each.text))
    _, line, text = max(ranked, key=lambda each: each[0])
    # A heading that asks is quoted with what stands below it.
    asked = (item.text for item, _ in reasons if item.line == line and text in item.text)
    return Fact(kind="key", text=next(asked, text), line=line)


def _reasons(draft: Draft) -> Iterator[tuple[Item | Fact, int]]:
    for name, later in (("blockers", 6), ("open_questions", 9)):
        for place, item in enumerate(draft.values.get(name, ())):
            yield item, later if place else 13
    facts: list[Fact] = draft.values.get("facts", [])
    acts = [fact for fact in facts if fact.kind in ("act", "operation")]
    if any(act.prominent or act.mood == "done" for act in acts):
        for fact in facts:
            # A title that only names its subject is on the screen anyway.
            is_told = fact.kind == "act" and fact.mood != "described"
            if fact.action_class and (is_told or fact.line != draft.lines.get("title")):
                yield fact, _points_for_act(fact)


def _points_for_act(fact: Fact) -> int:
    """Shipping is told many times over. A deletion, a payment or a change of access may be told only once."""
    if (fact.kind, fact.mood) != ("act", "done"):
        return 5
    return 10 if fact.action_class == "external-send" else 15


def _points_for_words(statement: Statement) -> int:
    return sum([worth for cues, worth in _FOR_WORDS if statement.cues & cues])


def _points_for_place(statement: Statement, length: int) -> int:
    points = _FOR_KINDS.get(statement.node.kind, 0) + 3 * (statement.setting.field == "next_actions")
    if is_buried(statement.line, length):
        points -= 2 if statement.line <= OPENING_LINES else 5
    return points - 2 * (len(statement.text.encode()) <= _FEW_BYTES)
