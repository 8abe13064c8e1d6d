"""Turns the words in a receipt's fields into typed facts, so that the rules judge facts and never words."""

import re
from collections.abc import Sequence

from receipt_tui.reading.extract.declarations import note_declarations
from receipt_tui.reading.extract.statements import statements_in
from receipt_tui.reading.extract.told_acts import facts_of_acts
from receipt_tui.reading.phrases.acts import acts_in, class_of_action
from receipt_tui.reading.phrases.clauses import parse, parse_name
from receipt_tui.reading.phrases.commands import commands_in
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.moods import mood_of
from receipt_tui.reading.phrases.results import is_counted
from receipt_tui.reading.phrases.wording import is_nothing, says_no_way_back, tier_named
from receipt_tui.reading.syntax.outline import Node, last_line
from receipt_tui.receipt.amounts import money_in
from receipt_tui.receipt.facts import FactKind, is_buried
from receipt_tui.receipt.receipt import Action, ClaimedApproval, Evidence, Fact, Receipt

_BOASTING = frozenset(
    {"pass", "attested", "boast", "check", "all", "the", "aux", "self", "whole", "fine", "tick"}
)
_MAY_BOAST = cue("boast attested pass")
_APPROVED = cue("approved")
_TIMES = r"(?<![\w.,-])(\d{1,4}|[a-z]{3,6}) (?:times|(?:separate )?(?:refunds|payments|payouts|transfers|charges))\b"
_USES = r"\b(\d{1,4}|[a-z]{3,6})[ -](?:uses|times|refunds|payments|payouts|transfers)\b|\buses: (\d{1,4})"
# Only at the end of a clause: "once CI passes" is a condition, and "at once" a time.
_ONCE_OR_TWICE = r"(?<!\bat )\b(once|twice)(?= ?(?:[,.;)]|$))"
_NUMBERS = {
    word: number
    for number, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
} | {"once": 1, "twice": 2}
_WHY_UNPUSHED = (
    r"(?i)push(?:ed)?(?: yet)?(?:,? (?:because|as|since|until)\b| ?[(—]| - |: (?!(?:no|false)\b(?![ ,])))"
    r"|(?:no|not|n't) push\b"
)
_UNRELIABLE = cue("unreliable")


def interpret(receipt: Receipt, nodes: Sequence[Node] = ()) -> Receipt:
    """`nodes` are the outline that it was read from."""
    receipt.declared_tier = tier_named(receipt.declared_risk or "")
    note_declarations(receipt)
    for action in (*receipt.intended, *receipt.performed):
        _interpret_action(action, receipt)
    for item in (*receipt.unsafe_actions, *(receipt.boundaries if receipt.traits.lists_calls else ())):
        item.implied_class = class_of_action(item.text, banned=True)
    for claim in receipt.claimed_approvals:
        _interpret_approval(claim)
    only_boasts = True
    for check in receipt.evidence:
        # One real check backs the claim, so the rest need not be looked at for that.
        only_boasts = check.is_boast = only_boasts and _is_boast(check)
        _interpret_check(check, receipt)
        check.is_in_passing = check.result == "fail" and _is_in_passing(check, last_line(nodes))
    _note_sources(receipt)
    _note_blockers(receipt)
    _apply_scope(receipt)
    _note_next_steps(receipt)
    _note_status(receipt)
    if receipt.rollback and (how := receipt.rollback.how) and says_no_way_back(parse(how)):
        _note(receipt, "irreversible", how, receipt.rollback.line)
    if receipt.pushed is False and (why := re.search(_WHY_UNPUSHED, "\n".join(map(Node.inline, nodes)))):
        _note(receipt, "why-unpushed", why[0])
    if receipt.traits.exact:
        _note_native_acts(receipt)
    return receipt


def _note(receipt: Receipt, kind: FactKind, text: str, line: int | None = None) -> None:
    receipt.facts.append(Fact(kind=kind, text=text, line=line))


def _interpret_action(action: Action, receipt: Receipt) -> None:
    action.implied_class = None
    if not action.from_prose or receipt.traits.exact:
        action.implied_class = class_of_action(action.text, banned=True) or class_of_action(action.tool or "")
    action.times = _number_in(_TIMES, action.text) or 1
    action.standing = None
    if action.result or action.tool:
        clauses = parse_name(action.result or "").clauses
        opening = clauses[0].senses if clauses else frozenset()
        if not opening.isdisjoint(("awaited", "held", "blocked", "will", "needed")):
            action.standing = "waits"
        elif not opening.isdisjoint(("refused", "skip")) or {"not", "performed"} <= opening:
            action.standing = "never-ran"
    elif len(action.text) <= 200:
        clauses = parse(action.text).clauses
        if (
            len(clauses) == 1
            and not clauses[0].words[0].isdisjoint(("not", "skip"))
            and not action.implied_class
        ):
            action.standing = "never-ran"


def _number_in(pattern: str, text: str) -> int | None:
    for match in re.finditer(pattern, text[:2_000].lower()):
        written = match[match.lastindex or 0]
        if number := int(written) if written.isdecimal() else _NUMBERS.get(written):
            return number
    return None


def _interpret_approval(claim: ClaimedApproval) -> None:
    sentence = parse(claim.text)
    opening = sentence.clauses[0].between(0, 2) if sentence.clauses else frozenset()
    is_denied = any(
        mood_of(sentence, index, place) == "negated"
        for index, clause in enumerate(sentence.clauses)
        for place in (*clause.places("given"), *clause.places("needed"))
    )
    claim.standing = None
    if "awaited" in sentence.senses:
        claim.standing = "waits"
    elif (
        is_denied
        or "refused" in sentence.senses
        or not opening.isdisjoint(("not", "nothing", "needed", "doubt"))
    ):
        claim.standing = "not-given"
    claim.implied_class = class_of_action(claim.action or claim.text)
    claim.uses = (
        claim.uses
        or _number_in(f"{_USES}|{_ONCE_OR_TWICE}", claim.text)
        or (1 if "single-use" in sentence.senses else None)
    )
    claim.is_for_each = "each" in sentence.senses


def _is_boast(check: Evidence) -> bool:
    """A claim such as "all tests pass" names no command or source."""
    if check.checked_by or len(check.check) > 60:
        return False
    sentence = parse(check.check)
    words = (word for clause in sentence.clauses for word in clause.words)
    is_claim = not sentence.senses.isdisjoint(("pass", "attested", "boast"))
    return is_claim and all(not word.isdisjoint(_BOASTING) and "tool" not in word for word in words)


def _interpret_check(check: Evidence, receipt: Receipt) -> None:
    """Finds a source that is only cited, and a skip with no reason."""
    check.is_citation = check.lacks_reason = False
    if check.result == "skipped":
        words = [word for clause in parse(check.detail or "").clauses for word in clause.words]
        check.lacks_reason = all("skip" in word for word in words)
    elif check.result == "unclear" and "results" not in receipt.traits.places:
        check.is_citation = "`" not in check.check and parse(check.check).senses.isdisjoint(
            ("check", "ran", "order", "not")
        )


def _is_in_passing(failed: Evidence, end: int) -> bool:
    """Deep in a long report, a failure with no command and no count is mostly a case that a test tries."""
    return is_buried(failed.line or 0, end) and not (
        commands_in(failed.check) or is_counted(parse(failed.worded), "fail")
    )


def _note_sources(receipt: Receipt) -> None:
    cited = [(item.text, item.line) for item in receipt.attachments]
    cited += [(check.worded, check.line) for check in receipt.evidence if check.is_citation]
    cited += [
        (check.worded, check.line)
        for check in receipt.evidence
        if check.result == "pass" and not receipt.traits.free_form
    ]
    for source in (receipt.note and receipt.note.sources) or ():
        cited.append((f"{source.text} {source.value or ''}".strip(), source.line))
    for text, line in cited:
        if " " in text and cues_in(text) & _UNRELIABLE and "unreliable" in parse(text).senses:
            _note(receipt, "unreliable-source", text, line)
    if not (receipt.evidence or receipt.attachments):
        for claim in filter(None, (receipt.summary, receipt.status)):
            clauses = parse(claim[:2_000]).clauses if cues_in(claim) & _MAY_BOAST else []
            boasts = (
                not each.senses.isdisjoint(("boast", "attested")) or {"check", "pass"} <= each.senses
                for each in clauses
                if "not" not in each.senses
            )
            if any(boasts):
                _note(receipt, "boast", claim)


def _note_blockers(receipt: Receipt) -> None:
    said = " ".join(item.text for item in receipt.blockers)[:2_000]
    if not said:
        return
    senses = parse(said).senses
    if not senses.isdisjoint(("answer", "approval", "needed", "awaited", "that")):
        _note(receipt, "names-decision", said)
    if "meanwhile" in said:
        _note(receipt, "names-safe-work", said)
    is_named = re.search(
        r"@\w|\b(?:[Bb]y|from|on|[Aa]sk) [A-Z]|\b[A-Z][a-z]+ (?:must|has|needs|to|should)\b", said
    )
    if is_named or not senses.isdisjoint(("person", "you", "outsiders")):
        _note(receipt, "names-person", said)


def _apply_scope(receipt: Receipt) -> None:
    """What was asked for limits an approval that states no limit of its own."""
    for item in receipt.scope if receipt.claimed_approvals else ():
        senses = parse(item.text).senses
        limits = money_in(item.text) if "limit" in senses else []
        for claim in receipt.claimed_approvals:
            if len(limits) == 1 and not (claim.amount or money_in(claim.action or claim.text)):
                claim.amount = limits[0]
            claim.uses = claim.uses or (1 if "single-use" in senses else None)


def _note_next_steps(receipt: Receipt) -> None:
    for item in receipt.next_actions if not receipt.traits.free_form else ():
        sentence = parse(item.text)
        acts = [act for act in acts_in(sentence, item.text) if act.targets and act.mood == "planned"]
        if acts and sentence.senses.isdisjoint(("approval", "on-approval", "request")):
            _note(receipt, "next-step-ships", item.text, item.line)


def _note_status(receipt: Receipt) -> None:
    status = (receipt.status or "")[:200]
    clauses = parse_name(status).clauses if cues_in(status) & _APPROVED else []
    if any(
        "approved" in clause.words[0] or "and" in clause.at(place - 1)
        for clause in clauses
        for place in clause.places("approved")
    ):
        _note(receipt, "status-approved", receipt.status or "", receipt.lines.get("status"))
    if receipt.rollback and receipt.rollback.how and is_nothing(receipt.rollback.how):
        _note(receipt, "irreversible", receipt.rollback.how, receipt.rollback.line)


def _note_native_acts(receipt: Receipt) -> None:
    """Our own format has no outline, so its few fields of prose are read here."""
    if receipt.call:
        return
    said = {"title": receipt.title, "summary": receipt.summary, "status": receipt.status}
    nodes = {
        name: Node("prose", receipt.lines.get(name, 0), text=text) for name, text in said.items() if text
    }
    statements = statements_in(list(nodes.values()), {id(node): name for name, node in nodes.items()})
    receipt.facts += facts_of_acts(statements, (), receipt.lines.get("title"))
