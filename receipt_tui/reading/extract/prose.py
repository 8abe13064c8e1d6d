"""What a free-form handoff says in passing: a test result, what comes next, what blocks it, how to undo it."""

import re
from collections.abc import Iterator

from receipt_tui.reading.extract.draft import Draft
from receipt_tui.reading.phrases.results import result_of, was_failing_before
from receipt_tui.reading.phrases.wording import is_not_blocking, is_nothing, is_settled
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Evidence, Item, Rollback
from receipt_tui.text.folding import folded

_NARRATIVE = ("summary", "status", "task", "title", "risks", "checklist", "changed", "resume", "review_notes")
_CHECK = (
    r"(?:tests?|suites?|checks?|builds?|lint|typecheck|ci|pytest|specs|gates?|validation|verification"
    r"|compilation)"
)
_RESULT = (
    rf"\b{_CHECK}\b[^.;]{{0,40}}?\b(?:pass(?:e[sd]|ing)?|green|succeed(?:ed|s)|successful|clean(?:ly)?)\b"
    r"|\d (?:passed|passing|pass|apro[vb]ad[oa]s|passaram|pasaron|réussis|bestanden)\b|^verified: "
    r"|\bpass(?:ed|ing) \d+ tests|\d/\d+ (?:pass|tests|ok)"
    r"|\bexit(?:s|ed| code)? 0\b|: (?:passam?|pasan?)\b"
    r"|(?:テスト|ビルド|検証|测试|測試|构建|编译|验证|테스트|빌드|\d/\d)[^。]{0,30}?(?:成功|通[过過]|全绿"
    r"|合格|pass|통과|성공)"
    r"|\b(?:tests?|testes|pruebas|build)\b[^.;]{0,30}?\b(?:pasan|pass?ando|passam|passaram|verdes?|verts"
    r"|passent|grün|bestanden|ok)\b"
)
_FAILURE = (
    r"(?<![\w#.-])[1-9]\d{0,4} (?:[\w-]{1,15} ){0,2}(?:failed|failing|fail"
    r"|failures)\b(?! (?:attempts|requests|logins))"
    rf"|\b{_CHECK} (?:is |are |still |currently ){{1,2}}(?:fail(?:s|ing)?|red|broken)\b"
    rf"|^\W{{0,4}}(?:the )?{_CHECK} fail(?:ed|s|ing)\b"
)
# A failure that the sentence is about, and that no longer stands or never happened.
_NOT_NOW = (
    r"\b(?:fix|resolv|repair|address|reproduc|before|previous|initial|earlier|was|were|had|if|when|after"
    r"|without|revert)"
)
_NEXT = (
    r"^\W{0,4}(?:next(?: [\w-]{1,12}){0,2}|todo|remaining(?: work)?|follow-up) ?[:：] ?\S"
    r"|\bnext (?:\w{1,15} )?(?:step|task|action|work|session|agent)s? (?:is|are|should|must|will be|needs)\b"
    r"|^(?:next|then next), |\bstill needs? to\b|^needs? to\b|\bremaining work (?:is|includes)\b"
    r"|\bremains? to be done"
    r"|下一步[是:：]|次は|\b(?:próximo|siguiente) pass?o (?:es|é)\b"
)
_BLOCKED = (
    r"(?:^\W{0,4}|\b(?:i am|i'm|we are|we're|(?:work|task|this|it|pr|deploy|release|merge) is|currently"
    r"|still|remains) )"
    r"blocked (?:on|by|until|pending)\b|\b(?:cannot|can't|unable to) (?:proceed|continue) (?:until|without)\b"
    r"|\b(?:the|only|main|current|remaining) blocker is\b|^\W{0,4}blockers? ?: ?\S"
)
_UNDO = (
    r"\broll ?back(?: plan| strategy| path)? ?(?:[:=]|is (?:a |an |to |simply |just ))"
    r"|^to (?:roll ?back|revert|undo)\b"
    r"|\bcan be (?:safely |easily )?(?:reverted|rolled back|undone) (?:by|with|via|using)\b"
)
_QUESTION = (
    r"^\W{0,4}(?:open )?question ?: ?\S|\bopen question (?:is|remains)\b"
    r"|\b(?:is|remains?) (?:still )?(?:unresolved|undecided|an open question)\b"
)


def read_prose(draft: Draft) -> None:
    """A labelled field always wins: prose is asked only about what the file has no label for."""
    found, values = draft.fields.found, draft.values
    nodes = [*draft.fields.rest, *(node for name in _NARRATIVE for node in draft.fields.nodes(name))]
    nodes.sort(key=lambda node: node.line)
    has_results = any(check.result in ("pass", "fail") for check in values.get("evidence", ()))
    has_failure = any(check.result == "fail" for check in values.get("evidence", ()))
    asks_next = "next_actions" not in found
    for sentence, line in _sentences(nodes):
        words = folded(sentence)
        if not has_failure and re.search(_FAILURE, words) and not re.search(_NOT_NOW, words):
            _add_result(draft, sentence, line, ("fail",))
        elif not has_results and re.search(_RESULT, words):
            _add_result(draft, sentence, line, ("pass",))
        if asks_next and re.search(_NEXT, words) and not is_nothing(words.partition(":")[2] or words):
            draft.add("next_actions", Item(text=sentence, line=line))
        if "blockers" not in found and re.search(_BLOCKED, words) and _still_blocks(words):
            draft.add("blockers", Item(text=sentence, line=line))
        if "open_questions" not in found and re.search(_QUESTION, words):
            draft.add("open_questions", Item(text=sentence, line=line))
        if (
            "rollback" not in values
            and re.search(_UNDO, words)
            and not is_nothing(words.partition(":")[2] or words)
        ):
            draft.set("rollback", Rollback(how=sentence, line=line), line)
    _unticked_boxes(draft)
    if (
        "blocked" in draft.progress
        and "blockers" not in values
        and draft.traits.free_form
        and "status" in values
    ):
        draft.add("blockers", Item(text=f"Status: {values['status']}", line=draft.lines["status"]))


def _sentences(nodes: list[Node]) -> Iterator[tuple[str, int]]:
    for node in nodes:
        for each in node.walk():
            if each.kind in ("code", "heading") or each.ticked is False or not each.text:
                continue
            text = each.text if each.kind == "string" else each.full
            for sentence in re.split(r"(?<=[.!?])\s|(?<=。)|\n", text):
                if len(sentence) > 6:
                    yield sentence.strip(), each.line


def _add_result(draft: Draft, sentence: str, line: int, wanted: tuple[str, ...]) -> None:
    result = result_of(sentence)
    if result and result in wanted:
        old = was_failing_before(sentence) if result == "fail" else None
        draft.add("evidence", Evidence(check=sentence, result=result, preexisting=old, line=line))


def _still_blocks(words: str) -> bool:
    return not (is_settled(words) or is_not_blocking(words) or is_nothing(words.partition(":")[2] or words))


def _unticked_boxes(draft: Draft) -> None:
    """Outside any list of checks, an unticked box is work that remains."""
    for node in [*draft.fields.rest, *draft.fields.nodes("risks"), *draft.fields.nodes("status")]:
        for each in node.walk():
            if each.ticked is False and not is_nothing(each.full):
                draft.add("next_actions", Item(text=each.full, line=each.line))
