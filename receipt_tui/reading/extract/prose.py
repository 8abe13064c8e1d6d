"""What a handoff says in its sentences: acts, requests, results, what blocks it and how to undo it."""

from itertools import islice

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.extract.key_statement import key_statement
from receipt_tui.reading.extract.operations import facts_of_operation
from receipt_tui.reading.extract.requests import read_asks
from receipt_tui.reading.extract.statements import Statement
from receipt_tui.reading.extract.told_acts import facts_of_acts, facts_of_steps
from receipt_tui.reading.phrases.acts import GUARDED_CUES, tells_of_a_deed
from receipt_tui.reading.phrases.asks import tells_of_approval
from receipt_tui.reading.phrases.cues import cue
from receipt_tui.reading.phrases.moods import mood_of
from receipt_tui.reading.phrases.results import is_counted, result_of, was_failing_before
from receipt_tui.reading.phrases.wording import is_not_blocking, is_nothing, is_settled, says_no_way_back
from receipt_tui.reading.syntax.outline import Node, last_line
from receipt_tui.receipt.receipt import Evidence, Fact, Item, Rollback

_NARRATIVE = frozenset(
    {None, "summary", "status", "task", "title", "risks", "checklist", "changed", "resume", "review_notes"}
    | {"scope", "goal", "subject", "artifacts", "commit", "branch", "handed_off_at", "owner", "workspace"}
)
_NOT_NOW = frozenset({"guide", "history", "before", "earlier", "undo"})
_NOTEWORTHY = cue("irreversible approved approval")
_DENIED, _DENIAL = cue("reversal untouched"), cue("not unable not-after dry-run")
_RESULT, _FAILURE, _CHECK = cue("pass fail exit"), cue("fail"), cue("check exit number")
_BLOCKED, _NEXT, _UNDO = cue("blocked blocker unable"), cue("next"), cue("undo")
_NARRATED = _RESULT | _BLOCKED | _NEXT
_MOST_DEEDS = 10


def read_prose(draft: Draft, statements: list[Statement], nodes: list[Node]) -> None:
    """Acts and requests are read in any dialect. A sentence stands in for a field only where no label gives it."""
    acts = facts_of_acts(statements, draft.values.get("evidence", ()), draft.lines.get("title"))
    acts += facts_of_steps(draft.fields.nodes("next_actions"))
    for fact in acts:
        draft.add("facts", fact)
    for statement in statements:
        if statement.cues & _NOTEWORTHY or (statement.cues & _DENIED and statement.cues & _DENIAL):
            _note_facts(draft, statement)
    if draft.traits.has_prose:
        _stand_in_for_fields(draft, statements)
    if draft.traits.free_form and not acts and "finished" in draft.progress:
        _hint_at_a_deed(draft, statements)
    if not draft.traits.own_checker:
        read_asks(draft, statements, acts, nodes)
    if draft.traits.free_form:
        for fact in facts_of_operation(draft, statements, nodes):
            draft.add("facts", fact)
        if key := key_statement(draft, statements, last_line(nodes)):
            draft.add("facts", key)


def _stand_in_for_fields(draft: Draft, statements: list[Statement]) -> None:
    narrative = [each for each in statements if each.cues & _NARRATED and each.setting.field in _NARRATIVE]
    current = [each for each in narrative if each.setting.above.isdisjoint(_NOT_NOW)]
    _results(draft, [each for each in current if each.cues & _RESULT and each.node.kind != "heading"])
    for statement in current:
        if statement.cues & _BLOCKED and "blockers" not in draft.fields.found:
            _blocker(draft, statement)
        may_be_next = statement.cues & _NEXT and "next_actions" not in draft.fields.found
        if may_be_next and "next" in statement.sentence.senses:
            draft.add("next_actions", Item(text=statement.text, line=statement.line))
    if "rollback" not in draft.values:
        _way_back(draft, [each for each in statements if each.cues & _UNDO])
    _unticked_boxes(draft)
    is_blocked = "blocked" in draft.progress and draft.traits.free_form and "status" in draft.values
    if is_blocked and "blockers" not in draft.values:
        draft.add("blockers", Item(text=f"Status: {draft.values['status']}", line=draft.lines["status"]))


def _hint_at_a_deed(draft: Draft, statements: list[Statement]) -> None:
    """No list has every verb, so a deed that the reader can't name keeps a file from being done."""
    for each in islice((each for each in statements if each.cues & GUARDED_CUES), _MOST_DEEDS):
        if each.setting.field in _NARRATIVE and tells_of_a_deed(each.sentence):
            _hint(draft, each)
            return


def _note_facts(draft: Draft, statement: Statement) -> None:
    sentence, setting = statement.sentence, statement.setting
    if setting.field in ("aside", "claimed_approvals") or "guide" in setting.above:
        return
    if not sentence.senses.isdisjoint(("irreversible", "reversal")) and says_no_way_back(sentence):
        draft.add("facts", Fact(kind="irreversible", text=statement.text, line=statement.line))
    if not sentence.senses.isdisjoint(("approved", "approval")) and tells_of_approval(sentence):
        draft.add("facts", Fact(kind="approved", text=statement.text, line=statement.line))
    if "untouched" in sentence.senses:
        draft.add("facts", Fact(kind="untouched", text=statement.text, line=statement.line))


def _results(draft: Draft, statements: list[Statement]) -> None:
    known = {check.result for check in draft.values.get("evidence", ())}
    failures: list[Statement] = []
    for statement in statements:
        may_pass = statement.cues & _CHECK and (failures or known.isdisjoint(("pass", "fail")))
        if statement.node.ticked is False or not (may_pass or statement.cues & _FAILURE):
            continue
        senses = statement.sentence.senses
        if (
            senses.isdisjoint(("check", "exit"))
            and not is_counted(statement.sentence, "pass", "fail")
            and not _is_of_a_check(statement)
        ):
            continue
        result = result_of(statement.text)
        if result == "fail" and "fail" not in known and _is_of_a_check(statement):
            failures.append(statement)
        elif result == "pass":
            # A failure that is followed by "now all pass", or by any pass in finished work, was on the way there.
            if failures and ("finished" in draft.progress or not senses.isdisjoint(("again", "all"))):
                _hint(draft, failures[-1])
                failures = []
            if known.isdisjoint(("pass", "fail")):
                draft.add("evidence", Evidence(check=statement.text, result="pass", line=statement.line))
        elif result in ("fail", "skipped") or "fail" in senses:
            _hint(draft, statement)
    for failure in failures:
        old = was_failing_before(failure.text)
        draft.add("evidence", Evidence(check=failure.text, result="fail", preexisting=old, line=failure.line))


def _is_of_a_check(statement: Statement) -> bool:
    """In passing, a failure counts only when it follows the check or its number, and nothing says it was mended."""
    sentence = statement.sentence
    if not sentence.senses.isdisjoint(("fixed", "will", "if")) or "fail" not in sentence.senses:
        return False
    is_summary = statement.setting.field == "summary" and statement.setting.depth == 0
    if is_summary and {"fail", "past"} <= sentence.clauses[0].words[0]:
        return True
    opening = sentence.clauses[0]
    if "job" in opening.words[0] and {"fail", "past"} <= opening.at(1):
        return True
    return any(
        clause.has_before(place, 3, "check", "number", "still", "deploy", "migrate")
        and "check" not in clause.at(place + 1)
        for clause in sentence.clauses
        for place in clause.places("fail")
    )


def _hint(draft: Draft, statement: Statement) -> None:
    draft.add("facts", Fact(kind="hint", text=statement.text, line=statement.line))


def _blocker(draft: Draft, statement: Statement) -> None:
    sentence = statement.sentence
    if sentence.senses.isdisjoint(("blocked", "blocker")):
        unable = [clause for clause in sentence.clauses if {"self", "unable"} <= clause.between(0, 3)]
        if any("myself" in clause.words[-1] for clause in unable):
            draft.add("blockers", Item(text=statement.text, line=statement.line))
        elif unable:
            _hint(draft, statement)
        return
    said = statement.text.partition(":")[2] or statement.text
    if is_settled(statement.text) or is_not_blocking(statement.text) or is_nothing(said):
        return
    for index, clause in enumerate(sentence.clauses):
        for place in (*clause.places("blocked"), *clause.places("blocker")):
            mood = mood_of(sentence, index, place)
            # In "no access, can't go on", the first denial is the cause.
            is_real = not mood or (mood == "negated" and "unable" in clause.words[place] and not place)
            if not is_real or (statement.node.kind == "heading" and len(sentence) < 3):
                continue
            before, after = clause.between(place - 2, place), clause.at(place + 1)
            if "blocker" in clause.words[place]:
                stands = "is" in after
            else:
                has_cause = not after.isdisjoint(("on", "by", "until", "awaited", "with"))
                is_own = place == 0 or not before.isdisjoint(("self", "still", "work", "cross", "doubt"))
                has_cause = has_cause or (len(clause.words) == 1 and clause.end == ":")
                stands = "unable" in clause.words[place] or (is_own and (has_cause or place > 0))
            if stands and statement.setting.field != "status":
                draft.add("blockers", Item(text=statement.text, line=statement.line))
            else:
                _hint(draft, statement)
            return


def _way_back(draft: Draft, statements: list[Statement]) -> None:
    for statement in statements:
        sentence, node = statement.sentence, statement.node
        if (
            "undo" not in sentence.senses
            or statement.setting.field == "rollback"
            or says_no_way_back(sentence)
        ):
            continue
        opening = sentence.clauses[0]
        names_it = "undo" in opening.between(0, 2) and len(opening.words) <= 3
        if names_it and len(sentence.clauses) == 1 and node.children:
            how = node.body()
        elif any("means" in clause.senses for clause in sentence.clauses) or (
            names_it and sentence.clauses[1:]
        ):
            how = statement.text
        else:
            continue
        if not is_nothing(how.partition(": ")[2] or how):
            draft.set("rollback", Rollback(how=how, line=statement.line), statement.line)
            return


def _unticked_boxes(draft: Draft) -> None:
    """Outside any list of checks, an unticked box is work that remains."""
    pending = [*draft.fields.rest, *draft.fields.nodes("risks"), *draft.fields.nodes("status")][::-1]
    while pending:
        node = pending.pop()
        if node.children:
            pending += reversed(node.children)
        if node.ticked is False and not is_nothing(node.full):
            draft.add("next_actions", Item(text=node.full, line=node.line))
