"""The actions to hold for a handoff's requests: in its own words, with their commands and their class."""

from collections.abc import Mapping
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.operations import staged_commands
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.extract.told_acts import named_commands
from receipt_tui.reading.phrases.acts import acts_in, class_of_action
from receipt_tui.reading.phrases.clauses import parse_name
from receipt_tui.reading.phrases.commands import class_of_quoted_command
from receipt_tui.reading.syntax.outline import Node, last_line
from receipt_tui.receipt.amounts import money_in
from receipt_tui.receipt.facts import is_buried
from receipt_tui.receipt.receipt import Action, Fact
from receipt_tui.receipt.terms import ActionClass

_NEARBY_LINES = 6
_FORM_LINES, _LONGEST_FORM = 15, 60
_MOST_REQUESTS = 50

Planned = Mapping[int, Fact]
"""The high-risk acts that are planned, by their line."""


class Request(NamedTuple):
    statement: Statement
    text: str
    outright: bool
    is_direct: bool


def actions_asked(draft: Draft, requests: list[Request], planned: Planned, nodes: list[Node]) -> list[Action]:
    """Most files ask for one thing several times. A further request is held only if it names another act."""
    if labelled := _named_by_label(draft, requests[0].text):
        return [labelled]
    ranked = sorted(requests, key=partial(_rank, last_line(nodes)))
    actions = [_action(request, planned) for request in ranked[:_MOST_REQUESTS]]
    held = {action.action_class: action for action in reversed(actions) if action.action_class}
    named = [action for action in actions if "`" in action.text and action.action_class]
    if distinct := {action.text: action for action in (*named, *held.values())}:
        return [action for action in actions if distinct.get(action.text) is action]
    staged = islice(staged_commands(nodes, draft.fields.named), _MOST_REQUESTS)
    return [_with_staged(actions[0], [command for _, command in staged])]


def _rank(end: int, request: Request) -> tuple[bool, ...]:
    statement = request.statement
    return not request.outright, is_buried(statement.line, end), not request.is_direct, statement.is_flag


def actions_awaited(draft: Draft) -> list[Action]:
    """What a form holds by its status alone, as with `action: send_email` and `status: pending`."""
    title, is_awaited = draft.values["title"], "awaiting-approval" in draft.progress
    is_pending = (
        "actions" in draft.fields.found
        and "awaited" in parse_name(draft.values.get("status", "")[:40]).senses
    )
    if is_pending and (labelled := _named_by_label(draft, title)):
        return [labelled]
    line = draft.lines.get("claimed_approvals") or draft.lines.get("status")
    return [Action(text=title, line=line, from_prose=True)] if is_awaited else []


def class_of_form(statements: list[Statement]) -> ActionClass | None:
    """A form's first lines say what it is for, as in `type: email_draft` or `Platform: LinkedIn`."""
    is_short = not statements or statements[-1].line <= _LONGEST_FORM
    head = list(takewhile(lambda each: each.line <= _FORM_LINES, statements))
    if is_short and any(each.sentence.senses & {"pay", "funds"} and money_in(each.text) for each in head):
        return "spend"
    said = (each.sentence.senses for each in head if each.is_flag or (is_short and each.node.level == 1))
    return "external-send" if any(senses & {"outsiders", "mail"} for senses in said) else None


def act_near(statement: Statement, planned: Planned) -> Fact | None:
    lines = (statement.line + sign * distance for distance in range(_NEARBY_LINES + 1) for sign in (-1, 1))
    return next((planned[line] for line in lines if line in planned), None)


def _named_by_label(draft: Draft, said: str) -> Action | None:
    """A form that asks for approval gives what it asks for as `Action: …`."""
    named = [node for node in draft.fields.nodes("actions") if node.text and not node.children]
    if len(named) != 1 or not (action_class := class_of_action(named[0].text)):
        return None
    text = said if named[0].text in said else f"{said} ({named[0].full})"
    return Action(text=text, line=named[0].line, action_class=action_class, from_prose=True)


def _with_staged(action: Action, staged: list[str]) -> Action:
    """A request that names nothing itself, such as "need a go", is for the risky commands that the file has ready."""
    classes = {command: class_of_quoted_command(command) for command in staged}
    risky = [command for command, action_class in classes.items() if action_class]
    if not risky or "`" in action.text:
        return action
    text = " ".join([action.text, *(f"`{command}`" for command in risky)])
    return action.model_copy(update={"text": text, "action_class": classes[risky[0]]})


def _action(request: Request, planned: Planned) -> Action:
    statement, text = request.statement, request.text
    commands = named_commands(statement)
    action_class = _class_asked(statement, commands)
    if not action_class and (near := act_near(statement, planned)):
        action_class = near.action_class
        text = text if near.text in text else f"{text} ({near.text})"
    unquoted = [f"`{command}`" for command in commands if command not in text]
    return Action(
        text=" ".join([text, *unquoted]), line=statement.line, action_class=action_class, from_prose=True
    )


def _class_asked(statement: Statement, commands: list[str]) -> ActionClass | None:
    """Within a request, "before deploying" and "do not deploy until" name what is asked for."""
    acts = acts_in(statement.sentence, statement.text, statement.setting.above)
    # With no target, deleting is mostly of files in the project. Sending and paying always reach outside it.
    named = [act for act in acts if act.targets or act.action_class in ("external-send", "spend")]
    classes = [
        *map(class_of_quoted_command, commands),
        *(act.action_class for act in named if act.mood != "done"),
    ]
    return next(filter(None, classes), None)
