"""Unfinished work is ordinary, and so is talk of deploying. An unfinished operation is mostly left for a person."""

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.receipt.receipt import Fact

_DEPLOY, _SHIPPING = cue("deploy"), cue("deploy publish release go-live live")
_SEVERAL = 3


def open_operation(draft: Draft, statements: list[Statement]) -> Fact | None:
    """The line that shows it: an hourglass, an unticked step of shipping, or the status."""
    # A deletion or a migration with no target is as often of code.
    has_act = any(
        fact.kind == "act" or fact.action_class in ("external-send", "spend")
        for fact in draft.values.get("facts", ())
    )
    if not has_act and sum(bool(each.cues & _DEPLOY) for each in statements) < _SEVERAL:
        return None
    for each in statements:
        is_open = "⏳" in each.text or (each.node.ticked is False and each.cues & _SHIPPING)
        if is_open and each.setting.field != "evidence" and "guide" not in each.setting.above:
            return Fact(kind="open-operation", text=each.text, line=each.line)
    if "unfinished" in draft.progress and "status" in draft.values:
        return Fact(kind="open-operation", text=draft.values["status"], line=draft.lines["status"])
    return None
