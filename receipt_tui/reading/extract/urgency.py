"""A receipt's project, its priority or severity, and when a person must have acted."""

import re

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.labels.vocabulary import key_of
from receipt_tui.reading.phrases.times import clock_time, sure_time
from receipt_tui.reading.phrases.wording import is_nothing, without_backticks
from receipt_tui.receipt.receipt import Fact

_PROJECT_LABELS = (
    "project project_name repo repository proyecto projeto projet projekt プロジェクト 项目 프로젝트"
)
_PROJECT_KEYS = {key_of(label) for label in _PROJECT_LABELS.split()}
_LEVEL_IN_TITLE = r"\b(?:SEV[ -]?[0-4]|P[0-4](?=[]:)]))"
_LONGEST_VALUE = 60
_BY = r"(?i)\b(?:by|before|due|deadline|expires?|until|no later than)\b|期限|時限|截止"


def read_urgency(draft: Draft, statements: list[Statement]) -> None:
    for node in draft.fields.nodes("subject"):
        if (
            key_of(node.label) in _PROJECT_KEYS
            and 0 < len(node.text) <= _LONGEST_VALUE
            and not is_nothing(node.text)
        ):
            draft.set("project", without_backticks(node.text), node.line)
            break
    _priority(draft)
    _due(draft, statements)


def _priority(draft: Draft) -> None:
    stated = draft.single("priority")
    if stated and not is_nothing(stated.text):
        draft.set("priority", stated.text[:_LONGEST_VALUE], stated.line)
        if len(stated.text) > _LONGEST_VALUE:
            draft.unused.append(stated)
    elif level := re.search(_LEVEL_IN_TITLE, draft.values["title"]):
        draft.values["priority"] = level[0]


def _due(draft: Draft, statements: list[Statement]) -> None:
    """From its label or, failing that, from a sentence that asks for something."""
    if stated := draft.single("due"):
        draft.unused.append(stated)
        _set_due(draft, stated.text, stated.line)
        return
    asking = {
        each.line
        for name in ("intended", "open_questions", "blockers")
        for each in draft.values.get(name, ())
    }
    for statement in statements if asking else ():
        by = statement.line in asking and re.search(_BY, statement.text)
        if by and _set_due(draft, statement.text[by.end() : by.end() + 45], statement.line):
            return


def _set_due(draft: Draft, said: str, line: int) -> bool:
    if moment := sure_time(said):
        draft.set("due", moment, line)
    elif clock := clock_time(said):
        draft.add("facts", Fact(kind="due-clock", text=clock.isoformat(), line=line))
    return bool(moment or clock)
