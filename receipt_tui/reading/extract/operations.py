"""A free-form file that is about a high-risk operation as a whole, though no one sentence says so plainly.

"Deployed" may mean a laptop, and a block of commands may be a manual. Two such signs together are seldom chance.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import islice

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.statements import handed_down
from receipt_tui.reading.extract.told_acts import commands_of_block
from receipt_tui.reading.phrases.acts import class_of_subject
from receipt_tui.reading.phrases.clauses import parse
from receipt_tui.reading.phrases.commands import class_of_step
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Fact

_NOT_STAGED = frozenset({"rollback", "evidence", "aside", "unsafe_actions", "boundaries", "resume"})
_NOT_NOW = frozenset({"guide", "history", "undo", "forbid", "rehearsal"})
_REAL_PLACES = frozenset({"hosting", "provider"})
_MAY_BE_REAL = cue("hosting provider")
_REMOTE_LOGIN = r"(?m)^ssh (?!git@)[\w-]+@"
_MOST_COMMANDS = 50


def facts_of_operation(draft: Draft, nodes: list[Node]) -> Iterator[Fact]:
    facts: list[Fact] = draft.values.get("facts", [])
    if any(fact.kind == "act" and (fact.mood == "done" or fact.prominent) for fact in facts):
        return
    subject = _subject(draft, nodes)
    done = [fact for fact in facts if fact.kind == "possible-act" and fact.mood == "done"]
    is_stopped = any(name in draft.values for name in ("intended", "blockers", "open_questions"))
    if not (subject or done[1:] or is_stopped):
        return
    is_real = cache(partial(_names_a_real_place, nodes))
    if subject:
        is_borne_out = any(fact.action_class and fact.line != subject.line for fact in facts) and is_real()
        yield subject.model_copy(update={"kind": "act"}) if is_borne_out else subject
    # A migration, unlike a deployment, is as often of code.
    is_deployed = len({fact.line for fact in done if fact.action_class == "external-send"}) > 1 and is_real()
    for fact in done:
        if (subject and subject.action_class == fact.action_class) or is_deployed:
            yield fact.model_copy(update={"kind": "act"})
    if subject or is_stopped:
        for line, command in islice(staged_commands(nodes, draft.fields.named), _MOST_COMMANDS):
            if action_class := class_of_step(command, on_real_data=is_real()):
                yield Fact(kind="act", text=command, line=line, action_class=action_class, mood="planned")


def _subject(draft: Draft, nodes: list[Node]) -> Fact | None:
    """The operation that the title names."""
    heading = next((node for node in nodes[:2] if node.level == 1), None)
    text, line = (
        (heading.full, heading.line) if heading else (draft.values["title"], draft.lines.get("title"))
    )
    if not (line and (action_class := class_of_subject(text))):
        return None
    return Fact(
        kind="possible-act", text=text, line=line, action_class=action_class, mood="described", prominent=True
    )


def _names_a_real_place(nodes: list[Node]) -> bool:
    """A hosting service, by its name or its address, or a server to log in to."""
    return any(_is_a_real_place(node) for top in nodes for node in top.walk())


def _is_a_real_place(node: Node) -> bool:
    if node.kind == "code":
        return "ssh " in node.text and re.search(_REMOTE_LOGIN, node.text) is not None
    return bool(cues_in(node.full) & _MAY_BE_REAL and parse(node.full).senses & _REAL_PLACES)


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
