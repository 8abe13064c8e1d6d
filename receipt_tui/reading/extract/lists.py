"""The values that a receipt has many of: items, open matters, checks, actions and approvals."""

import re

from receipt_tui.reading.extract import stated_actions
from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.evidence import (
    is_check,
    listed_checks,
    read_evidence,
    share_overall_result,
    with_counts,
    with_counts_apart,
)
from receipt_tui.reading.extract.items import as_item, does_not_block, is_closed, item_text, members
from receipt_tui.reading.labels.fields import FieldNode
from receipt_tui.reading.labels.vocabulary import child_text, detail_text, key_of
from receipt_tui.reading.phrases.clauses import Sentence, parse
from receipt_tui.reading.phrases.commands import commands_in
from receipt_tui.reading.phrases.results import result_of
from receipt_tui.reading.phrases.statuses import progress_of
from receipt_tui.reading.phrases.wording import bare, is_nothing, may_be_something, truth, without_backticks
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Evidence, Fact, Item

_LIMITS = frozenset({"unsafe_actions", "boundaries", "scope", "not_done"})
_PLAIN_LISTS = _LIMITS | {"artifacts", "changed", "links", "attachments", "resume"}
_VERDICT = frozenset({"fail", "past", "counted", "cross"})
_TO_DO = r"open|todo|to do|pending|not started|planned|next|queued|in progress|ready|remaining"


def read_lists(draft: Draft) -> None:
    for name in _PLAIN_LISTS.intersection(draft.fields.found):
        for node in draft.fields.nodes(name):
            # "Nothing is released" is a limit, where "nothing is blocked" is no blocker.
            for member in members(node, literal=name in _LIMITS):
                draft.add(name, Item(text=without_backticks(item_text(member)), line=member.line))
    for name in ("blockers", "publish_blockers", "open_questions", "next_actions"):
        for node in draft.fields.nodes(name):
            _open_matters(draft, name, node)
    for doubt in draft.fields.possible_blockers:
        draft.add("possible_blockers", Item(text=doubt.text, line=doubt.line))
    _review_questions(draft)
    _work_items(draft)
    _evidence(draft)
    _actions(draft)
    _approvals(draft)
    _rollback(draft)


def _open_matters(draft: Draft, name: str, node: Node) -> None:
    # In a card's or a note's own list, whatever is listed is open, however it is worded.
    literal = (draft.traits.own_checker or draft.traits.has_slots) and name == "open_questions"
    over = []
    if name == "blockers" and draft.traits.free_form and (notes := _headings_after_none(node)):
        doubt = f"'{notes[0].full[:80]}' stands under a blocker heading that says none: give it its own"
        draft.add("possible_blockers", Item(text=doubt, line=notes[0].line))
        draft.unused += notes
        node = node.with_children([child for child in node.children if child.kind != "heading"])
    is_ticked_off = draft.traits.free_form and node.kind == "heading" and "tick" in parse(node.label).senses
    for member in members(node, literal=literal):
        if not literal and (
            (is_ticked_off and name == "blockers")
            or is_closed(member)
            or (name.endswith("blockers") and does_not_block(member))
        ):
            over.append(member)
            continue
        if name == "open_questions" and _asks_nothing(draft, node, member):
            draft.add("facts", Fact(kind="hint", text=item_text(member), line=member.line))
            continue
        draft.add(name, as_item(member))
        if name == "publish_blockers" or (
            name != "blockers" and truth(detail_text(member, "blocking") or "")
        ):
            draft.add("blockers", as_item(member))
    if over:
        draft.unused.append(Node("list", over[0].line, f"{node.label} (marked as not open)", children=over))
    elif name not in draft.values:
        if len(node.body().split()) > 4:
            draft.unused.append(node)
        if name == "blockers":
            _doubt_no_blocker(draft, node)


def _headings_after_none(field: Node) -> list[Node]:
    """The sections that follow a plain "None", as in a file whose title is the label."""
    first, *others = field.children or [field]
    return [node for node in others if node.kind == "heading"] if is_nothing(first.full) else []


def _asks_nothing(draft: Draft, field: Node, member: Node) -> bool:
    """A free-form file's bare "Questions" may as well say where to take them."""
    if (
        not draft.traits.free_form
        or field.kind not in ("heading", "prose")
        or "?" in (said := member.inline())
        or "？" in said
    ):
        return False
    if member.kind == "code":
        return True
    heading = parse(field.label).senses
    is_bare = "matter" in heading and heading.isdisjoint(
        ("opening", "awaited", "needed", "person", "you", "handover")
    )
    return is_bare and parse(said).senses.isdisjoint(("decision", "that", "awaited", "offer"))


def _doubt_no_blocker(draft: Draft, field: Node) -> None:
    """No word list can tell "None. The vault is sealed" from a harmless remark, so a human does."""
    for node in field.walk():
        if may_be_something(node.text):
            doubt = f"'{node.text.strip()[:80]}' may hold a blocker: write 'none' alone, or the blocker alone"
            draft.add("possible_blockers", Item(text=doubt, line=node.line))


def _review_questions(draft: Draft) -> None:
    for node in draft.fields.nodes("review_notes"):
        for each in node.walk():
            if re.search(r"[?？](?:\s|$)", each.text):
                draft.add("open_questions", Item(text=each.full, line=each.line))


def _work_items(draft: Draft) -> None:
    """Nested items with a status of their own. They also stay in their section."""
    for node, status in draft.fields.work_items:
        said = bare(status.text).replace("_", " ")
        if "blocked" in progress_of(said):
            draft.add("blockers", as_item(node))
        elif re.match(r"(?:pass|fail)(?:ed|ing|ure)?\b", said):
            check = node.full or detail_text(node, "text") or item_text(node)
            draft.add(
                "evidence",
                Evidence(
                    check=check, result=result_of(said) or "unclear", detail=status.text, line=node.line
                ),
            )
        elif re.fullmatch(_TO_DO, said):
            draft.add("next_actions", as_item(node))


def _evidence(draft: Draft) -> None:
    nodes = draft.fields.nodes
    found: list[Evidence | Item] = []
    counts, others = with_counts_apart(draft.fields.found.get("evidence", []))
    for entry in others:
        node, read = entry.node, read_evidence(entry.node)
        if draft.traits.has_prose and node.kind in ("heading", "prose", "item"):
            read = _only_checks(draft, read, entry)
        found += read
        if draft.with_sections:
            _keep_commentary(draft, node, {each.line for each in read})
    found = with_counts(found, counts)
    found += [check for node in nodes("failed_checks") for check in listed_checks(node, "fail")]
    found += [check for node in nodes("skipped_checks") for check in listed_checks(node, "skipped")]
    for node in nodes("checklist"):
        found += [Evidence(check=box.full, line=box.line) for box in node.walk() if box.ticked is False]
    for check in share_overall_result([each for each in found if isinstance(each, Evidence)]):
        draft.add("evidence", check)
    for attachment in (each for each in found if isinstance(each, Item)):
        draft.add("attachments", attachment)


def _only_checks(draft: Draft, read: list[Evidence | Item], entry: FieldNode) -> list[Evidence | Item]:
    """What is left out is still shown. If it may tell of trouble, the receipt is not taken as done."""
    unticked = {node.line for node in entry.node.walk() if node.ticked is False}
    kept: list[Evidence | Item] = []
    for each in read:
        if isinstance(each, Evidence) and not entry.exact and _only_names_trouble(each, entry.node):
            draft.add("facts", Fact(kind="hint", text=each.worded, line=each.line))
        elif isinstance(each, Item) or each.line in unticked or is_check(each, under_exact_label=entry.exact):
            kept.append(each)
        elif entry.exact:
            draft.add("facts", Fact(kind="hint", text=each.worded, line=each.line))
    return kept


def _only_names_trouble(check: Evidence, field: Node) -> bool:
    """Under a heading that only mentions tests, "Error" or "Corrupted data" is a case, and no check that failed."""
    if check.result != "fail":
        return False
    is_history = not parse(field.label).senses.isdisjoint(("earlier", "history"))
    return is_history or not (_names_what_failed(parse(check.worded)) or commands_in(check.check))


def _names_what_failed(sentence: Sentence) -> bool:
    if "fail" not in sentence.senses and sentence.senses.isdisjoint(("exit", "ratio")):
        return {"cross", "check"} <= sentence.senses and "name" not in sentence.senses
    stands_alone = sentence.clauses[-1].senses <= _VERDICT
    return stands_alone or any(
        not clause.senses.isdisjoint(("exit", "ratio", "cross"))
        or any(
            clause.has_before(place, 3, "check", "number", "still") or clause.has_after(place, 1, "number")
            for place in clause.places("fail")
        )
        for clause in sentence.clauses
    )


def _keep_commentary(draft: Draft, field: Node, lines_read: set[int | None]) -> None:
    """Output, and the prose around the checks."""
    left, pending = [], [field]
    while pending:
        node = pending.pop()
        if node.kind == "code" or (node.text and node.line not in lines_read and not is_nothing(node.text)):
            left.append(node.with_children([]))
        if not (node.kind in ("map", "row") and node.line in lines_read):
            pending += reversed(node.children)
    if left:
        draft.unused.append(Node("list", left[0].line, field.label, children=left))


def _actions(draft: Draft) -> None:
    for name in ("intended", "performed"):
        for node in draft.fields.nodes(name):
            for member in [node.unlabelled()] if node.text and node.children else members(node):
                draft.add(name, stated_actions.read_action(member, draft.conflicts))
    for node in draft.fields.nodes("actions"):
        calls = [
            each for each in node.children if child_text(each, "tool") or detail_text(each, "action_class")
        ]
        if draft.traits.lists_calls:
            calls = list(members(node))
            draft.lines.setdefault("performed", node.line)
        elif len(calls) < len(node.children) or not calls:
            draft.unused.append(node)
        for call in calls:
            draft.add("performed", stated_actions.read_action(call, draft.conflicts))
    if confirmation := draft.single("confirmation"):
        performed = draft.values.get("performed", [])
        if len(performed) == 1 and not performed[0].confirmation and not is_nothing(confirmation.text):
            performed[0].confirmation = confirmation.text
        else:
            draft.unused.append(confirmation)


def _approvals(draft: Draft) -> None:
    for node in draft.fields.nodes("claimed_approvals"):
        for claim in stated_actions.approvals_in(node):
            if not draft.traits.own_checker and stated_actions.is_awaited(claim):
                draft.progress.append("awaiting-approval")
                draft.unused.append(Node("string", claim.line, node.label, claim.inline()))
            else:
                draft.add("claimed_approvals", stated_actions.read_approval(claim, draft.conflicts))


def _rollback(draft: Draft) -> None:
    for entry in sorted(draft.fields.found.get("rollback", ()), key=lambda entry: entry.rank):
        node = entry.node
        # Beside a list of risks, a mitigation lessens a risk; it doesn't undo the work.
        lessens = (
            key_of(node.label) == key_of("mitigation") and draft.traits.free_form and "risks" in draft.values
        )
        rollback = None if lessens else stated_actions.read_rollback(node, card=draft.traits.own_checker)
        if not (rollback and rollback.how) and stated_actions.has_no_way_back(node):
            draft.add("facts", Fact(kind="irreversible", text=node.inline(), line=node.line))
        if rollback and "rollback" not in draft.values:
            draft.set("rollback", rollback, node.line)
        else:
            draft.unused.append(node)
