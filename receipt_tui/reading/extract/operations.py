"""A free-form file that is about a high-risk operation as a whole, though no one sentence says so plainly.

"Deployed" may mean a laptop, and a block of commands may be a manual. Several such signs together are seldom chance,
so each sign has points, and their sum decides. docs/rules.md lists them.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.statements import Statement, handed_down
from receipt_tui.reading.extract.told_acts import commands_of_block
from receipt_tui.reading.phrases.acts import class_of_subject
from receipt_tui.reading.phrases.commands import class_of_step
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.syntax.outline import Node, last_line
from receipt_tui.receipt.facts import OPENING_LINES
from receipt_tui.receipt.receipt import Fact

_HIGH_RISK, _NEEDS_A_PERSON, _A_HINT = 8, 7, 4
_FOR_A_STAGED_COMMAND = 5
_NOT_STAGED = frozenset({"rollback", "evidence", "aside", "unsafe_actions", "boundaries", "resume"})
_NOT_TOLD = frozenset({"rollback", "aside", "unsafe_actions", "boundaries", "changed"})
_NOT_NOW = frozenset({"guide", "history", "undo", "forbid", "rehearsal"})
_SHIPS = ("deploy", "publish", "release", "go-live")
_SHIPPING, _SHIPPED_TO = cue("deploy publish release"), cue("registry hosting")
_AT_ITS_END, _A_SERVICE = cue("ready done tick"), cue("hosting provider")
_WAITING, _THE_READER, _OUTSIDERS = cue("awaited"), cue("you"), cue("outsiders")
_CODE, _REHEARSAL = cue("code"), cue("rehearsal")
_MOST_COMMANDS = 50


class _Signs(NamedTuple):
    subject: list[Fact]
    """The operation that the title names, if it names one."""
    shipping: list[Statement]
    """Those that speak of deploying, publishing or releasing."""
    done: list[Fact]
    planned: list[Fact]
    is_named: bool
    """The title, status or summary has the verb of an act."""
    is_real: bool
    """It names a hosting service."""
    is_stopped: bool


def facts_of_operation(draft: Draft, statements: list[Statement], nodes: list[Node]) -> list[Fact]:
    facts: list[Fact] = draft.values.get("facts", [])
    if any(fact.kind == "act" and (fact.mood == "done" or fact.prominent) for fact in facts):
        return []
    signs, length = _signs(draft, facts, statements, nodes), last_line(nodes)
    points = _points_for_acts(signs) + _points_for_shipping(signs.shipping, length)
    points += _points_for_the_rest(draft, statements)
    # Commands are slow to class, so that waits until one could matter.
    may_matter = signs.is_stopped or points + _FOR_A_STAGED_COMMAND >= _NEEDS_A_PERSON
    staged = list(_staged_acts(draft, nodes, signs)) if may_matter else []
    ahead = [*signs.planned, *staged]
    leads_up_to_it = bool(ahead and (signs.is_stopped or signs.is_named or signs.planned[2:]))
    points += _FOR_A_STAGED_COMMAND * bool(staged) + leads_up_to_it
    if length <= OPENING_LINES:
        points = (
            _HIGH_RISK
            if leads_up_to_it or (staged and signs.subject)
            else _points_in_a_short_file(signs, points)
        )

    shown_by = [*signs.done, *ahead, *signs.subject, *map(_as_an_act, signs.shipping[:1])]
    if points >= _NEEDS_A_PERSON and shown_by:
        kind = "act" if points >= _HIGH_RISK else "operation"
        return [shown_by[0].model_copy(update={"kind": kind, "prominent": True}), *staged]
    hints = [each.model_copy(update={"kind": "hint"}) for each in shown_by[:1] if points >= _A_HINT]
    return signs.subject or hints


def _signs(draft: Draft, facts: list[Fact], statements: list[Statement], nodes: list[Node]) -> _Signs:
    subject = _subject(draft, nodes)
    possible = [fact for fact in facts if fact.kind == "possible-act"]
    # A migration, unlike a deployment, is as often of code.
    classes = ("external-send", *(each.action_class for each in subject))
    return _Signs(
        subject,
        shipping=[each for each in statements if each.cues & _SHIPPING and _is_told_now(each)],
        done=[fact for fact in possible if fact.mood == "done" and fact.action_class in classes],
        planned=[fact for fact in facts if fact.kind == "act"],
        is_named=any(fact.prominent for fact in possible),
        is_real=_names_a_service(statements),
        is_stopped=any(name in draft.values for name in ("intended", "blockers", "open_questions")),
    )


def _points_in_a_short_file(signs: _Signs, points: int) -> int:
    """It has no room for asides, so two signs are enough. Its title alone is not."""
    if signs.done and (signs.subject or (signs.done[1:] and signs.is_real)):
        return _HIGH_RISK
    if any(each.node.ticked is False for each in signs.shipping):
        return max(points, _NEEDS_A_PERSON)
    return points if signs.shipping or signs.planned else min(points, _A_HINT)


def _points_for_acts(signs: _Signs) -> int:
    is_at_its_end = any(cues_in(each.text) & _AT_ITS_END for each in signs.subject)
    for_the_title = 5 * len(signs.subject) + 2 * is_at_its_end
    return for_the_title + 2 * signs.is_named + bool(signs.planned) + bool(signs.done) + signs.is_real


def _points_for_shipping(shipping: list[Statement], length: int) -> int:
    names_a_version = any("version" in each.sentence.senses for each in shipping)
    names_a_place = any(each.cues & _SHIPPED_TO for each in shipping)
    has_a_section = any(each.node.kind == "heading" for each in shipping)
    is_dense = len(shipping) > max(1, length // 30)
    return 3 * names_a_version + 2 * (names_a_place + has_a_section + is_dense)


def _points_for_the_rest(draft: Draft, statements: list[Statement]) -> int:
    """A report of finished work on code, tried locally, counts against."""

    def having(cues: int) -> int:
        return len([each for each in statements if each.cues & cues])

    for_it = (having(_WAITING) > 0) + (having(_THE_READER) > 0) + (having(_OUTSIDERS) > 2)
    against = (
        (having(_CODE) * 3 > len(statements)) + ("changed" in draft.values) + ("finished" in draft.progress)
    )
    return for_it - against - 2 * (having(_REHEARSAL) > 3)


def _names_a_service(statements: list[Statement]) -> bool:
    return any(
        each.cues & _A_SERVICE and each.sentence.senses & {"hosting", "provider"} for each in statements
    )


def _as_an_act(statement: Statement) -> Fact:
    return Fact(
        kind="act", text=statement.text, line=statement.line, action_class="external-send", mood="described"
    )


def _staged_acts(draft: Draft, nodes: list[Node], signs: _Signs) -> Iterator[Fact]:
    commands = list(islice(staged_commands(nodes, draft.fields.named), _MOST_COMMANDS))
    plain = [(line, command) for line, command in commands if "  # " not in command]
    # Where nothing waits, several commands with a comment beside each are a manual.
    is_a_manual = not signs.is_stopped and len(commands) - len(plain) > 2
    for line, command in plain if is_a_manual else commands:
        if action_class := class_of_step(command, on_real_data=signs.is_real):
            yield Fact(kind="act", text=command, line=line, action_class=action_class, mood="planned")


def _is_told_now(statement: Statement) -> bool:
    setting = statement.setting
    is_in_place = setting.field not in _NOT_TOLD and setting.above.isdisjoint(_NOT_NOW)
    return is_in_place and statement.node.level != 1 and not statement.sentence.senses.isdisjoint(_SHIPS)


def _subject(draft: Draft, nodes: list[Node]) -> list[Fact]:
    heading = next((node for node in nodes[:2] if node.level == 1), None)
    text, line = (
        (heading.full, heading.line) if heading else (draft.values["title"], draft.lines.get("title"))
    )
    # A file with no title goes by its first sentence, which may speak of anything.
    is_a_title = line and (heading or nodes[0].full == text or draft.fields.found.keys() & {"title", "task"})
    if not (is_a_title and (action_class := class_of_subject(text))):
        return []
    return [
        Fact(
            kind="possible-act",
            text=text,
            line=line,
            action_class=action_class,
            mood="described",
            prominent=True,
        )
    ]


def staged_commands(nodes: list[Node], fields: Mapping[int, str]) -> Iterator[tuple[int, str]]:
    """The commands in blocks of code with their lines, but for checks, ways back and manuals."""
    for node in nodes:
        if fields.get(id(node)) in _NOT_STAGED:
            continue
        below = staged_commands(node.children, fields) if node.children else commands_of_block(node)
        first = next(below, None)
        if first and not (node.kind == "heading" and handed_down(node) & _NOT_NOW):
            yield first
            yield from below
