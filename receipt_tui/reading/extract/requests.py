"""What a handoff asks of a person in its sentences. A request for approval is held; the rest are open questions."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.operations import staged_commands
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.extract.told_acts import named_commands
from receipt_tui.reading.phrases.acts import acts_in, class_of_action
from receipt_tui.reading.phrases.asks import Ask, ask_in, is_a_proposal, may_ask, names_required_step
from receipt_tui.reading.phrases.clauses import parse, parse_name
from receipt_tui.reading.phrases.commands import class_of_quoted_command
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.wording import is_settled, opens_with_nothing
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Action, Fact, Item
from receipt_tui.receipt.terms import ActionClass

_ASKS_NOTHING = frozenset({"rollback", "unsafe_actions", "not_done", "scope", "changed"})
_ALREADY_OPEN = frozenset({"blockers", "open_questions", "publish_blockers"})
_ABOUT_NOW = frozenset(
    {"status", "summary", "next_actions", "blockers", "open_questions", "claimed_approvals"}
)
_PROPOSAL = cue("proposal")
_CLOSING_LINES = 8
_NEARBY_LINES = 6
_FORM_LINES = 15
_MOST_REQUESTS = 50


class _Asked(NamedTuple):
    statement: Statement
    text: str
    outright: bool


class _Context(NamedTuple):
    """What the rest of the file says that bears on a request."""

    planned: dict[int, Fact]
    """The high-risk acts that are planned, by their line."""
    last_approval: int
    last_line: int


def read_asks(draft: Draft, statements: list[Statement], acts: list[Fact], nodes: list[Node]) -> None:
    context = _Context(
        {act.line or 0: act for act in acts if act.kind == "act" and act.mood == "planned"},
        max((fact.line or 0 for fact in draft.values.get("facts", ()) if fact.kind == "approved"), default=0),
        _last_line(nodes),
    )
    requests = [request for each in statements if (request := _sort_ask(draft, each, context))]
    names_its_own = "intended" in draft.values or "publish_blockers" in draft.values
    if requests and not (names_its_own or ("unsafe_actions" in draft.values and not draft.traits.free_form)):
        staged = (command for _, command in staged_commands(nodes, draft.fields.named))
        for action in _named_by_label(draft, requests[0]) or _held(requests, context, staged):
            action.action_class = action.action_class or _class_of_form(statements)
            draft.add("intended", action)
    elif requests:
        draft.progress.append("awaiting-approval")
    elif draft.traits.free_form and not names_its_own and (pending := _pending_form(draft)):
        draft.add("intended", pending)
    elif "awaiting-approval" in draft.progress and draft.traits.free_form and not names_its_own:
        line = draft.lines.get("claimed_approvals") or draft.lines.get("status")
        action_class = _class_of_form(statements)
        draft.add(
            "intended",
            Action(text=draft.values["title"], line=line, action_class=action_class, from_prose=True),
        )
    elif draft.traits.free_form:
        _note_proposal(draft)


def _sort_ask(draft: Draft, statement: Statement, context: _Context) -> _Asked | None:
    """Returns a request for approval. A question or a task is added as one, and what may be either as a hint."""
    is_question = _is_question(statement)
    if not (is_question or may_ask(statement.cues) or statement.node.ticked is False):
        return None
    # A question over a section is answered by that section.
    is_put = is_question and not (statement.node.kind == "heading" and statement.node.children)
    ask = ask_in(statement.sentence, is_question=is_put) or _unticked_approval(statement)
    ask = ask or _required_step(statement)
    is_undecided = "undecided" in statement.sentence.senses
    if not (ask or is_question or is_undecided) or not _is_heard(draft, statement):
        return None
    if (text := _with_its_subject(statement)) is None:
        return None
    is_put_now = ask and _is_put_now(draft, statement, ask, context)
    if ask and is_put_now and ask.kind == "approval":
        return _Asked(statement, text, ask.outright)
    if is_put_now or (_is_open_question(statement, context.last_line) if is_question else not ask):
        if statement.setting.field not in _ALREADY_OPEN and (
            is_question or not _is_a_blocker(draft, statement)
        ):
            draft.add("open_questions", Item(text=text, line=statement.line))
    elif ask or statement.node.kind != "heading":
        draft.add("facts", Fact(kind="hint", text=text, line=statement.line))
    return None


def _is_a_blocker(draft: Draft, task: Statement) -> bool:
    """Whether the blockers already hold this task, or wait for the person it names. It isn't listed twice."""
    blockers = draft.values.get("blockers", ())[:_MOST_REQUESTS]
    if task.node.children and any(each.line == task.node.children[0].line for each in blockers):
        return True
    people = {clause.texts[place] for clause in task.sentence.clauses for place in clause.places("person")}
    return any(people.intersection(clause.texts) for each in blockers for clause in parse(each.text).clauses)


def _unticked_approval(statement: Statement) -> Ask | None:
    """An unticked "Approved by the owner"."""
    if statement.node.ticked is not False or not statement.sentence.clauses:
        return None
    clause = statement.sentence.clauses[0]
    is_approval = (
        not clause.between(0, 3).isdisjoint(("approval", "approved")) and "code" not in clause.senses
    )
    return Ask("approval", outright=len(clause.words) <= 5) if is_approval else None


def _required_step(statement: Statement) -> Ask | None:
    """A heading such as "Restart required" hands a step to its reader."""
    is_heading = statement.node.kind == "heading" and statement.setting.field not in ("changed", "evidence")
    return Ask("task", outright=True) if is_heading and names_required_step(statement.sentence) else None


def _note_proposal(draft: Draft) -> None:
    """A proposal waits for a decision, even if it never asks for one."""
    title, line = draft.values["title"], draft.lines.get("title")
    is_open = "finished" not in draft.progress and "open_questions" not in draft.values
    if line and is_open and cues_in(title) & _PROPOSAL and is_a_proposal(parse(title)):
        draft.add("open_questions", Item(text=title, line=line))


def _last_line(nodes: list[Node]) -> int:
    return _last_line(nodes[-1].children) or nodes[-1].line if nodes else 0


def _is_heard(draft: Draft, statement: Statement) -> bool:
    field, senses = statement.setting.field, statement.sentence.senses
    if statement.text.startswith(("Q:", "Q.")):
        return False
    if (
        field == "aside"
        or statement.node.ticked
        or "courtesy" in senses
        or statement.node.label.startswith("`")
    ):
        return False
    # A closing question stands under whichever heading came last.
    if _is_direct(statement):
        return True
    return field not in _ASKS_NOTHING and (
        draft.traits.free_form or field not in ("boundaries", "claimed_approvals")
    )


def _is_direct(statement: Statement) -> bool:
    return _is_question(statement) or not statement.sentence.senses.isdisjoint(("request", "please"))


def _is_question(statement: Statement) -> bool:
    return statement.text.rstrip('*_")').endswith(("?", "？"))


def _with_its_subject(statement: Statement) -> str | None:
    """A heading such as "Approval request" with the first thing below it. None when that is nothing, or settled."""
    node = statement.node
    if is_settled(statement.text) or (node.label and node.text and opens_with_nothing(node.text)):
        return None
    if not node.children or node.kind == "row" or (node.text and node.label and node.kind != "heading"):
        is_empty = node.kind in ("list", "map", "literal", "string") and not node.text and not node.children
        return None if is_empty else statement.text
    first = node.children[0]
    while first.children and not first.text and first.kind != "row" and not first.is_record:
        first = first.children[0]
    said = first.inline() if first.is_record else first.full
    if (said and opens_with_nothing(said)) or first.ticked:
        return None
    is_complete = len(statement.sentence) > 5 or first.kind == "code" or not statement.is_last
    return statement.text if is_complete else f"{statement.text.rstrip(':')}: {said}"


def _is_put_now(draft: Draft, statement: Statement, ask: Ask, context: _Context) -> bool:
    """A standing rule, an old wait and a feature's behaviour are worded much like a request."""
    setting, senses = statement.setting, statement.sentence.senses
    not_now = {"guide"} if statement.node.kind == "heading" else {"guide", "history", "earlier"}
    if setting.above & not_now and senses.isdisjoint(("request", "offer")):
        return False
    was_given = "finished" in draft.progress and context.last_approval > statement.line
    if was_given and not _is_direct(statement):
        return False
    if ask.outright:
        return setting.field != "boundaries" or (ask.kind == "approval" and "until" not in senses)
    if setting.field in ("boundaries", "evidence"):
        return False
    if "forbid" in senses and not named_commands(statement) and setting.field != "status":
        return False
    stands_out = setting.field in _ABOUT_NOW or statement.node.kind == "heading"
    return stands_out or bool(named_commands(statement) or _act_near(statement, context))


def _is_open_question(statement: Statement, last_line: int) -> bool:
    """One that closes the text or speaks to the reader. Elsewhere the writer mostly goes on to answer it."""
    node, sentence = statement.node, statement.sentence
    if node.kind in ("heading", "row") or node.ticked is not None or not sentence.clauses:
        return False
    is_rhetorical = not statement.is_last and "which" in sentence.clauses[0].words[0]
    if "you" not in sentence.senses and (
        node.children or is_rhetorical or "guide" in statement.setting.above
    ):
        return False
    if "matter" in sentence.senses and len(sentence) <= 3:
        return False  # "Questions or issues?"
    speaks_to_the_reader = statement.is_last and not sentence.senses.isdisjoint(("you", "offer", "self"))
    return speaks_to_the_reader or node.line >= last_line - _CLOSING_LINES


def _act_near(statement: Statement, context: _Context) -> Fact | None:
    lines = (statement.line + sign * distance for distance in range(_NEARBY_LINES + 1) for sign in (-1, 1))
    return next((context.planned[line] for line in lines if line in context.planned), None)


def _named_by_label(draft: Draft, request: _Asked) -> list[Action]:
    """A form that asks for approval gives what it asks for as `Action: …`."""
    named = [node for node in draft.fields.nodes("actions") if node.text and not node.children]
    if len(named) != 1 or not (action_class := class_of_action(named[0].text)):
        return []
    text = request.text if named[0].text in request.text else f"{request.text} ({named[0].full})"
    return [Action(text=text, line=named[0].line, action_class=action_class, from_prose=True)]


def _pending_form(draft: Draft) -> Action | None:
    """`action: send_email` with `status: pending` waits for approval, and needs no sentence to say so."""
    named = draft.fields.nodes("actions")
    if len(named) != 1 or "awaited" not in parse_name(draft.values.get("status", "")[:40]).senses:
        return None
    action_class = class_of_action(named[0].text)
    text = f"{draft.values['title']} ({named[0].full})"
    return action_class and Action(text=text, line=named[0].line, action_class=action_class, from_prose=True)


def _class_of_form(statements: list[Statement]) -> ActionClass | None:
    """A form's first lines say what it is for, as in `type: email_draft` or `Platform: LinkedIn`."""
    for each in takewhile(lambda each: each.line <= _FORM_LINES, statements):
        if (each.is_flag or each.node.level == 1) and not each.sentence.senses.isdisjoint(
            ("outsiders", "mail")
        ):
            return "external-send"
    return None


def _held(requests: list[_Asked], context: _Context, staged: Iterator[str]) -> list[Action]:
    """Most files ask for one thing several times. A further request is held only if it names another act."""
    ranked = sorted(requests, key=lambda each: (not each.outright, not _is_direct(each.statement)))
    actions = [_action(request, context) for request in ranked[:_MOST_REQUESTS]]
    held = {action.action_class: action for action in reversed(actions) if action.action_class}
    named = [action for action in actions if "`" in action.text and action.action_class]
    distinct = {action.text: action for action in (*named, *held.values())}
    if distinct:
        return [action for action in actions if distinct.get(action.text) is action]
    return [_with_staged(actions[0], staged)]


def _with_staged(action: Action, staged: Iterator[str]) -> Action:
    """A request that names nothing itself, such as "need a go", is for the risky commands that the file has ready."""
    classes = {command: class_of_quoted_command(command) for command in islice(staged, _MOST_REQUESTS)}
    risky = [command for command, action_class in classes.items() if action_class]
    if not risky or "`" in action.text:
        return action
    text = " ".join([action.text, *(f"`{command}`" for command in risky)])
    return action.model_copy(update={"text": text, "action_class": classes[risky[0]]})


def _action(request: _Asked, context: _Context) -> Action:
    statement, text, _ = request
    commands = named_commands(statement)
    action_class = _class_asked(statement, commands)
    if not action_class and (near := _act_near(statement, context)):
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
