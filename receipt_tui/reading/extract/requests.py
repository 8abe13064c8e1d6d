"""What a handoff asks of a person in its sentences. A request for approval is held; the rest are open questions."""

from typing import NamedTuple

from receipt_tui.reading.extract.asked_actions import (
    Planned,
    Request,
    act_near,
    actions_asked,
    actions_awaited,
    class_of_form,
)
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.extract.told_acts import named_commands
from receipt_tui.reading.phrases.asks import (
    Ask,
    ask_in,
    hands_over,
    is_a_courtesy,
    is_a_proposal,
    may_ask,
    may_hand_over,
    names_required_step,
)
from receipt_tui.reading.phrases.clauses import parse
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.wording import is_settled, opens_with_nothing
from receipt_tui.reading.syntax.outline import Node, last_line
from receipt_tui.receipt.facts import OPENING_LINES, is_buried
from receipt_tui.receipt.receipt import Fact, Item

_ASKS_NOTHING = frozenset({"rollback", "unsafe_actions", "not_done", "scope", "changed"})
_ALREADY_OPEN = frozenset({"blockers", "open_questions", "publish_blockers"})
_ABOUT_NOW = frozenset(
    {"status", "summary", "next_actions", "blockers", "open_questions", "claimed_approvals"}
)
_PROPOSAL, _OFFER = cue("proposal"), cue("offer")
_BLANK = "____"
_CLOSING_LINES = 8
_MOST_BLOCKERS = 5


class _Context(NamedTuple):
    """What the rest of the file says that bears on a request."""

    planned: Planned
    last_approval: int
    last_line: int
    is_proposal: bool


def read_asks(draft: Draft, statements: list[Statement], acts: list[Fact], nodes: list[Node]) -> None:
    context = _Context(
        {act.line or 0: act for act in acts if act.kind == "act" and act.mood == "planned"},
        max((fact.line or 0 for fact in draft.values.get("facts", ()) if fact.kind == "approved"), default=0),
        last_line(nodes),
        _is_an_open_proposal(draft),
    )
    requests = [request for each in statements if (request := _sort_ask(draft, each, context))]
    is_free = draft.traits.free_form
    if is_free:
        _doubt_a_lone_task(draft, statements, context.last_line)
    own_fields = (
        ("intended", "publish_blockers") if is_free else ("intended", "publish_blockers", "unsafe_actions")
    )
    if any(name in draft.values for name in own_fields):
        draft.progress += ["awaiting-approval"] if requests else []
        return
    if requests:
        actions = actions_asked(draft, requests, context.planned, nodes)
    else:
        actions = actions_awaited(draft) if is_free else []
    for action in actions:
        action.action_class = action.action_class or class_of_form(statements)
        draft.add("intended", action)
    # A proposal waits for a decision, even if it never asks for one.
    if context.is_proposal and not actions and "open_questions" not in draft.values:
        draft.add("open_questions", Item(text=draft.values["title"], line=draft.lines["title"]))


def _sort_ask(draft: Draft, statement: Statement, context: _Context) -> Request | None:
    """Returns a request for approval. A question or a task is added as one, and what may be either as a hint."""
    is_question = _is_question(statement)
    may_head_tasks = statement.node.kind == "heading" and may_hand_over(statement.cues)
    if not (is_question or may_head_tasks or may_ask(statement.cues) or _is_unfilled(statement)):
        return None
    # A question over a section is answered by that section, unless the section closes the file.
    is_answered = statement.node.kind == "heading" and statement.node.children
    is_put = is_question and not (is_answered and statement.line < context.last_line - 2 * _CLOSING_LINES)
    ask = ask_in(statement.sentence, is_question=is_put) or _unfilled_approval(statement)
    ask = ask or _required_step(statement) or _step_to_approve(statement)
    is_undecided = "undecided" in statement.sentence.senses
    if not (ask or is_question or is_undecided) or not _is_heard(draft, statement):
        return None
    if (text := _with_its_subject(statement)) is None:
        return None
    is_put_now = ask and _is_put_now(draft, statement, ask, context)
    # To choose among a proposal's options is to approve one.
    is_a_choice = context.is_proposal and statement.line >= context.last_line - _CLOSING_LINES
    if ask and is_put_now and (ask.kind == "approval" or is_a_choice):
        return Request(statement, text, ask.outright, _is_direct(statement))
    if is_put_now or (_is_open_question(statement, context.last_line) if is_question else not ask):
        is_listed = statement.setting.field in _ALREADY_OPEN
        if not is_listed and (is_question or not _is_a_blocker(draft, statement)):
            draft.add("open_questions", Item(text=text, line=statement.line))
    elif ask or statement.node.kind != "heading":
        draft.add("facts", Fact(kind="hint", text=text, line=statement.line))
    return None


def _doubt_a_lone_task(draft: Draft, statements: list[Statement], end: int) -> None:
    """A report that needs someone says so early, late, in a heading or twice. One remark deep in it is a hint."""
    asked: list[Item] = draft.values.get("open_questions", [])
    if len(asked) != 1 or not is_buried(asked[0].line or 0, end):
        return
    own = [each for each in statements if each.line == asked[0].line]
    stands_out = any(
        each.node.kind == "heading" or each.setting.field in _ABOUT_NOW or _is_direct(each) for each in own
    )
    if own and not stands_out:
        del draft.values["open_questions"]
        draft.add("facts", Fact(kind="hint", text=asked[0].text, line=asked[0].line))


def _is_a_blocker(draft: Draft, task: Statement) -> bool:
    """Whether the blockers already hold this task, or wait for the person it names. It isn't listed twice."""
    blockers = draft.values.get("blockers", ())[:_MOST_BLOCKERS]
    if task.node.children and any(each.line == task.node.children[0].line for each in blockers):
        return True
    people = {clause.texts[place] for clause in task.sentence.clauses for place in clause.places("person")}
    clauses = (clause for each in blockers for clause in parse(each.text[:199]).clauses)
    return bool(people) and any(people.intersection(clause.texts) for clause in clauses)


def _is_unfilled(statement: Statement) -> bool:
    return statement.node.ticked is False or _BLANK in statement.text


def _unfilled_approval(statement: Statement) -> Ask | None:
    """An unticked "Approved by the owner", or a line left blank to sign on."""
    if not _is_unfilled(statement) or not statement.sentence.clauses:
        return None
    clause = statement.sentence.clauses[0]
    is_approval = (
        not clause.between(0, 3).isdisjoint(("approval", "approved")) and "code" not in clause.senses
    )
    return Ask("approval", outright=len(clause.words) <= 5) if is_approval else None


def _required_step(statement: Statement) -> Ask | None:
    """A heading such as "Restart required" hands a step to its reader."""
    is_heading = statement.node.kind == "heading" and statement.setting.field not in ("changed", "evidence")
    is_task = is_heading and (
        names_required_step(statement.sentence)
        or (statement.node.level > 1 and hands_over(statement.sentence))
    )
    return Ask("task", outright=True) if is_task else None


def _step_to_approve(statement: Statement) -> Ask | None:
    """Among the next steps, "Approve the plan" is no step of the agent's."""
    clauses = statement.sentence.clauses
    is_step = statement.setting.field in ("next_actions", "blockers") and statement.node.kind == "item"
    opens_so = clauses and {"approval", "offer"} <= clauses[0].words[0] and "code" not in clauses[0].senses
    return Ask("approval", outright=True) if is_step and opens_so else None


def _is_an_open_proposal(draft: Draft) -> bool:
    title = draft.values["title"]
    is_open = draft.traits.free_form and "title" in draft.lines and "finished" not in draft.progress
    return is_open and bool(cues_in(title) & _PROPOSAL) and is_a_proposal(parse(title))


def _is_heard(draft: Draft, statement: Statement) -> bool:
    field = statement.setting.field
    if statement.text.startswith(("Q:", "Q.")):
        return False
    if (
        field == "aside"
        or statement.node.ticked
        or is_a_courtesy(statement.sentence)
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
    words = (word for clause in statement.sentence.clauses for word in clause.words if "noun" not in word)
    return _is_question(statement) or any(not word.isdisjoint(("request", "please")) for word in words)


def _is_question(statement: Statement) -> bool:
    """A question in quotation marks is only told of. "Would you like me to:" goes on in a list."""
    if statement.cues & _OFFER and statement.node.children and statement.text.endswith(" me to"):
        return True
    return statement.text.rstrip("*_)").endswith(("?", "？"))


def _with_its_subject(statement: Statement) -> str | None:
    """A heading such as "Approval request" with the first thing below it. None when that is nothing, or settled."""
    node = statement.node
    says_none = node.label and node.text and _BLANK not in node.text and opens_with_nothing(node.text)
    if says_none or is_settled(statement.text):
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
    stands_out = context.is_proposal or setting.field in _ABOUT_NOW or statement.node.kind == "heading"
    stands_out = stands_out or (
        "on-approval" in senses
        and "hedge" not in senses
        and statement.line >= context.last_line - _CLOSING_LINES
    )
    return stands_out or bool(named_commands(statement) or act_near(statement, context.planned))


def _is_open_question(statement: Statement, end: int) -> bool:
    """One that closes the text or speaks to the reader. Elsewhere the writer mostly goes on to answer it."""
    node, sentence = statement.node, statement.sentence
    if node.kind in ("heading", "row") or node.ticked is not None or not sentence.clauses:
        return False
    is_rhetorical = not statement.is_last and "which" in sentence.clauses[0].words[0]
    if "you" not in sentence.senses and (
        node.children or is_rhetorical or "guide" in statement.setting.above
    ):
        return False
    if ("matter" in sentence.senses and len(sentence) <= 3) or sentence.clauses[0].opens_with("ready"):
        return False  # "Questions or issues?" and "Ready to try it?"
    speaks_to_the_reader = not sentence.senses.isdisjoint(("you", "offer", "self")) and (
        statement.is_last or end <= OPENING_LINES
    )
    return speaks_to_the_reader or node.line >= end - _CLOSING_LINES
