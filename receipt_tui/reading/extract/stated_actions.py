"""Actions, claimed approvals and the rollback. A detail is set only when the text leaves no doubt."""

import re
from datetime import datetime

from receipt_tui.errors import BadInput
from receipt_tui.reading.extract.items import item_text, members
from receipt_tui.reading.labels.vocabulary import child, detail, detail_text
from receipt_tui.reading.phrases.clauses import Sentence, parse, parse_name
from receipt_tui.reading.phrases.times import AmbiguousTime, find_time
from receipt_tui.reading.phrases.wording import bare, is_nothing, says_no_way_back, truth
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.amounts import money_in, parse_amount, recipient_in
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Item, Rollback
from receipt_tui.receipt.terms import action_class_named

_ACTION_DETAILS = ("action_class", "destination", "amount", "at", "confirmation")
_CALL_KEYS = ("id", "tool", "rule", "result", "decision_id", "source", "sink", "data_class")
_EXPIRY = r"(?i)\b(?:expires?|expiry|expiring|until|valid (?:to|through))\b"


def read_action(node: Node, conflicts: list[Item]) -> Action:
    details = {name: found for name in _ACTION_DETAILS if (found := detail(node, name))}
    call = {key: found for key in _CALL_KEYS if (found := child(node, key))}
    said = {name: found.unlabelled().inline() or None for name, found in (details | call).items()}
    text = _action_text(node, [*details.values(), *call.values()])
    return Action(
        line=node.line,
        id=said.get("id") or "",
        text=text,
        action_class=action_class_named(said.get("action_class") or ""),
        destination=said.get("destination") or _destination(text),
        amount=said.get("amount") or amount_in(text, node.line, conflicts),
        at=_time(said.get("at") or text, node.line, conflicts),
        confirmation=said.get("confirmation"),
        **{key: said.get(key) for key in _CALL_KEYS if key != "id"},
    )


def _action_text(node: Node, read: list[Node]) -> str:
    """An object's main text, then whichever of its keys an `Action` has no place for."""
    if not node.is_record:
        return node.inline()
    main, declared = detail(node, "text"), detail(node, "action_class")
    unknown_class = declared if declared and not action_class_named(declared.text) else None
    placed = {id(each) for each in read if each is not main and each is not unknown_class}
    return (
        item_text(node.with_children([each for each in node.children if id(each) not in placed]))
        or node.inline()
    )


def amount_in(text: str, line: int, conflicts: list[Item]) -> str | None:
    amounts = set(money_in(text))
    if len(amounts) != 1:
        return None
    amount = amounts.pop()
    try:
        parse_amount(amount)
    except BadInput as error:
        conflicts.append(Item(text=str(error), line=line))
        return None
    return amount


def _destination(text: str) -> str | None:
    return recipient_in(text) if "@" in text or money_in(text) else None


def _time(text: str | None, line: int, conflicts: list[Item]) -> datetime | None:
    try:
        return find_time(text) if text else None
    except AmbiguousTime as error:
        conflicts.append(Item(text=str(error), line=line))
        return None


def approvals_in(field: Node) -> list[Node]:
    """A field whose children are `by`, `at` and so on is one approval; any other lists them."""
    if field.kind != "list" and any(detail(field, name) for name in ("by", "at", "expires_at", "amount")):
        return [field.unlabelled()]
    if field.kind != "list" and "decision" in field.label.lower():
        return [field]
    # "[Awaiting approval]" looks like an unfilled template, and is the answer.
    return list(members(field)) or ([field.unlabelled()] if is_awaited(field.unlabelled()) else [])


def is_awaited(node: Node) -> bool:
    """`approval: pending` says that there is none yet."""
    clauses = parse_name((detail_text(node, "result") or node.full)[:200]).clauses
    opening = clauses[0].between(0, 3) if clauses else frozenset()
    is_lacking = "not" in opening and not opening.isdisjoint(("yet", "given"))
    return is_lacking or (
        not opening.isdisjoint(("awaited", "needed")) and opening.isdisjoint(("not", "given"))
    )


def read_approval(node: Node, conflicts: list[Item]) -> ClaimedApproval:
    text = node.inline()
    if not node.children and not re.search(r"[\d,;(]", text):
        return ClaimedApproval(line=node.line, text=text, by=_approver(text))
    granted, *expiry = re.split(_EXPIRY, node.full, maxsplit=1)
    link = re.search(r"https?://[^\s,;)]+", text)
    return ClaimedApproval(
        line=node.line,
        text=text,
        by=detail_text(node, "by") or _approver(granted),
        authority=detail_text(node, "authority") or _authority(granted),
        at=_time(detail_text(node, "at") or granted, node.line, conflicts),
        expires_at=_time(detail_text(node, "expires_at") or "".join(expiry), node.line, conflicts),
        action=detail_text(node, "action"),
        destination=detail_text(node, "destination") or _destination(granted.partition(",")[2]),
        amount=detail_text(node, "amount") or amount_in(node.full, node.line, conflicts),
        link=detail_text(node, "link") or (link[0] if link else None),
    )


def _approver(text: str) -> str | None:
    named = re.sub(r"(?i)^(?:yes\W+)?(?:(?:approved|granted|given|signed off) )?(?:by|from) ", "", text)
    name = re.split(r"[,;(]| (?:at|on|via|for|in|[-–—]) | \d{4}-", named[:200], maxsplit=1)[0].strip()
    is_verdict = bare(name) in ("approved", "granted", "given") or truth(name) is not None
    return name if name[:1].isalpha() and len(name.split()) <= 4 and not is_verdict else None


def _authority(text: str) -> str | None:
    role = re.match(r"[^,;(]{1,80}\(([^()\d]{1,60})\)", text)
    return role[1] if role else None


def has_no_way_back(field: Node) -> bool:
    return _opens_with_no_way_back(field.body()) or says_no_way_back(parse(field.body()))


def _opens_with_no_way_back(how: str) -> bool:
    opening = parse(how).clauses[:1]
    return bool(opening) and (says_no_way_back(Sentence(opening)) or "unable" in opening[0].words[0])


def read_rollback(field: Node, *, card: bool) -> Rollback | None:
    """None when the field gives neither a way to undo nor someone to do it."""
    who = detail(field, "who")
    others = field.with_children([each for each in field.children if each is not who])
    only = others.children[0] if len(others.children) == 1 and not others.text else None
    if only and only is detail(field, "how"):
        others = only
    steps = (
        [others.text]
        if others.text and not others.children
        else [item_text(each) for each in members(others)]
    )
    how, named = "\n".join(steps).strip(), who and who.unlabelled().inline()
    if (
        not who
        and ":" in how
        and (split := re.search(r"(?i)[;,(] ?(?:who|owner|by): ?([^;()]{1,80})\)?$", how))
    ):
        how, named = how[: split.start()], split[1]
    elif not who and card and ";" in how and field.kind != "map":
        how, _, named = how.rpartition(";")
    if not (card and field.kind == "map") and (is_nothing(how) or _opens_with_no_way_back(how)):
        how = ""
    how, named = how.strip(), (named or "").strip()
    return Rollback(how=how or None, who=named or None, line=field.line) if how or named else None
