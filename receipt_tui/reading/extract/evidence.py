"""Checks and their results, from lists, tables, objects, prose and code blocks."""

import re
from collections.abc import Iterator

from receipt_tui.reading.labels.fields import FieldNode
from receipt_tui.reading.labels.vocabulary import detail, detail_keys, detail_text, key_of
from receipt_tui.reading.phrases.check_lines import (
    checks_in_code,
    evidence_of,
    line_result,
    split_check,
)
from receipt_tui.reading.phrases.clauses import parse, parse_name
from receipt_tui.reading.phrases.commands import commands_in, is_command
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.results import result_of
from receipt_tui.reading.phrases.wording import bare, is_nothing, truth
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Evidence, Item
from receipt_tui.receipt.terms import Result

_ATTACHMENT = r"https?://\S+|[\w./~-]{1,200}\.(?:log|png|jpe?g|gif|txt|html|pdf|har|out|xml|csv)"
_ATTACHMENT_LABELS = {
    key_of(label) for label in ("log", "log file", "screenshot", "source", "link", "report")
}
_COUNTED = (
    r"(?:tests? |total |num )?(pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|errors?|skip(?:ped)?)(?: count| tests)?"
)
_SKIPPED_LABELS = {
    key_of(label) for label in ("skipped", "not run", "checks skipped", "not tested", "not verified")
}
_MAY_BE_BEFORE = cue("earlier before wanted")
_EXIT_LABELS = {key_of(label) for label in ("exit", "exit code", "rc", "return code")}

Found = Iterator[Evidence | Item]
"""An `Item` is a log, screenshot or source that is cited."""


def read_evidence(field: Node) -> list[Evidence | Item]:
    if field.kind in ("heading", "prose") and not field.text:
        return list(_group(field))
    return list(_checks(field, top=True))


def with_counts_apart(entries: list[FieldNode]) -> tuple[list[Evidence], list[FieldNode]]:
    """`tests_run: 12` beside `tests_passed: 10` is one check, which failed. The other entries come second."""
    counts = {key_of(each.node.label): each.node for each in entries if each.node.text.isdecimal()}
    ran, passed = (counts.get(key_of(label)) for label in ("tests run", "tests passed"))
    if not (ran and passed):
        return [], entries
    said = f"{passed.text}/{ran.text} passed"
    others = [each for each in entries if each.node is not ran and each.node is not passed]
    return [evidence_of("tests", result_of(said), said, ran.line)], others


def with_counts(found: list[Evidence | Item], counts: list[Evidence]) -> list[Evidence | Item]:
    """Counts beside one command with no result are that command's."""
    bare_commands = [each for each in found if isinstance(each, Evidence) and each.result == "unclear"]
    if not counts or len(bare_commands) != 1 or bare_commands[0].detail:
        return [*counts, *found]
    merged = counts[0].model_copy(update={"check": bare_commands[0].check})
    return [merged if each is bare_commands[0] else each for each in found]


def share_overall_result(checks: list[Evidence]) -> list[Evidence]:
    """A list of commands followed by one `Result: passed` gives that result to each."""
    if len(checks) < 2 or any(check.result != "unclear" or check.detail for check in checks[:-1]):
        return checks
    last = checks[-1]
    if not re.fullmatch(r"(?:all )?(?:pass|passed|passing|green)", bare(last.detail or last.check)):
        return checks
    if last.detail and "result" not in last.check.lower():
        return checks
    return [check.model_copy(update={"result": "pass", "detail": last.detail}) for check in checks[:-1]]


def _checks(node: Node, *, top: bool = False) -> Found:
    if node.kind == "code":
        yield from checks_in_code(node)
    elif node.label and not top and _is_before_the_fix(node):
        return
    elif key_of(node.label) in _SKIPPED_LABELS and not node.text.isdigit():
        yield from listed_checks(node, "skipped")
    elif node.children and not node.is_record and (counts := _counts(node)):
        yield evidence_of(node.label or "tests", result_of(counts), counts, node.line)
        yield from (found for each in node.children if each.children for found in _checks(each))
    elif _describes_one_check(node):
        check = _record(node)
        within = list(_failures_within(node)) if check.result != "fail" else []
        yield from within or [check]
    elif not node.children:
        yield from _line(node, top=top)
    else:
        yield from _parent(node, top=top)


def _is_before_the_fix(node: Node) -> bool:
    """What failed under a label such as "Before" or "Pre-fix state" isn't failing. Nor is what "Expected" lists."""
    if len(node.label) > 40 or "`" in node.label or not cues_in(node.label) & _MAY_BE_BEFORE:
        return False
    senses = parse_name(node.label).senses
    is_expected = {"order", "wanted"} <= senses and bool(node.children) and node.kind == "prose"
    return is_expected or (not senses.isdisjoint(("earlier", "before")) and "again" not in senses)


def _parent(node: Node, *, top: bool) -> Found:
    own = [] if not node.text and (top or not result_of(node.label)) else list(_line(node, top=top))
    below = list(_group(node))
    if own and not _has_result(own) and node.kind == "item" and len(below) == 1 and _has_result(below):
        yield below[0].model_copy(update={"check": node.full, "detail": node.children[0].inline()})
    elif own and _has_result(own):
        yield from own
        yield from (each for each in below if isinstance(each, Item) or each.result != "unclear")
    else:
        yield from own if not _has_result(below) else ()
        yield from below


def _group(node: Node) -> Found:
    """Once something here has a result, the prose around it is commentary."""
    read = _joined([(child, list(_checks(child))) for child in node.children])
    any_result = any(_has_result(found) for _, found in read)
    for child, found in read:
        is_commentary = child.kind == "prose" and not child.children and not _has_result(found)
        if not (any_result and is_commentary and not _is_doubtful_or_command(child)):
            yield from found


def _joined(read: list[tuple[Node, list[Evidence | Item]]]) -> list[tuple[Node, list[Evidence | Item]]]:
    """A result with no name of its own belongs to the commands just above it."""
    waiting: list[Evidence] = []
    for _, found in read:
        checks = [each for each in found if isinstance(each, Evidence)]
        if waiting and checks and _is_bare_result(checks[0]):
            covers_all = checks[0].result == "pass" and "number" not in parse(checks[0].worded).senses
            for command in waiting if covers_all else waiting[-1:]:
                command.result, command.preexisting = checks[0].result, checks[0].preexisting
                command.detail = checks[0].detail or checks[0].check
            found.remove(checks[0])
            waiting = []
        elif checks:
            bare_commands = [each for each in checks if each.result == "unclear" and not each.detail]
            waiting = [*waiting, *bare_commands] if len(bare_commands) == len(checks) else bare_commands
            waiting = [each for each in waiting[-20:] if is_command(each.check.lstrip("`"))]
    return read


def _is_bare_result(check: Evidence) -> bool:
    if check.result == "unclear":
        return False
    words = [word for clause in parse(check.check.replace("`", "")).clauses for word in clause.words]
    return all(word and "name" not in word and "tool" not in word for word in words)


def is_check(check: Evidence, *, under_exact_label: bool) -> bool:
    """A line is a check only if it has a command or a result, be it one that we can't read."""
    if check.result != "unclear" or (check.detail and under_exact_label) or check.checked_by:
        return True
    return result_of(check.worded) is not None or _names_a_command(check.check)


def _names_a_command(text: str) -> bool:
    return is_command(text.lstrip("`")) or bool(commands_in(text))


def _is_doubtful_or_command(node: Node) -> bool:
    return result_of(node.full) is not None or is_command(node.full.lstrip("`"))


def _has_result(found: list[Evidence | Item]) -> bool:
    return any(isinstance(each, Evidence) and each.result != "unclear" for each in found)


def _describes_one_check(node: Node) -> bool:
    if node.kind == "row":
        return True
    if node.kind == "list" or not node.children:
        return False
    result = detail(node, "result")
    if node.kind == "map":
        return not result.children if result else node.is_record and detail(node, "text") is not None
    keys = [key_of(each.label) for each in node.children]
    repeats = len(set(keys)) < len(keys)
    return node.kind == "item" and result is not None and not result.children and not repeats


def _record(node: Node) -> Evidence:
    result, checker, old = detail(node, "result"), detail(node, "checked_by"), detail(node, "preexisting")
    details = [
        each for each in node.children if each is not result and each is not checker and each is not old
    ]
    name = None
    if node.kind == "item":
        check = node.text if key_of(node.label) in detail_keys("text") else node.full
    else:
        name = detail(node, "text")
        if (not name and not node.label) or (name and name.text.isdigit()):
            name = next((each for each in details if not each.text.isdigit()), None)
        check = (name and name.unlabelled().inline()) or node.label
    others = [each for each in details if each is not name and each.body()]
    said = "; ".join(filter(None, [result.text if result else "", *(each.inline() for each in others)]))
    found = evidence_of(
        check or said or "a check with no name", _record_result(node, result, others), said or None, node.line
    )
    found.checked_by = (checker and checker.body()) or None
    if old and truth(old.text) is not None:
        found.preexisting = truth(old.text)
    return found


def _failures_within(node: Node) -> Found:
    """An overall pass doesn't cover for a failure among its parts."""
    for each in node.children if node.kind == "map" else ():
        is_remark = key_of(each.label) in detail_keys("why") or key_of(each.label) in detail_keys("text")
        if each.children or not (is_remark or node.is_record):
            yield from (
                found for found in _checks(each) if isinstance(found, Evidence) and found.result == "fail"
            )


def _record_result(node: Node, result: Node | None, others: list[Node]) -> Result | None:
    counted = result_of(_counts(node))
    if counted == "fail" or any(_contradicts(each) for each in node.children):
        return "fail"
    if result and not (result.text.isdigit() and counted):
        return _value_result(result)
    # A tick or cross under a heading such as `Required` answers that question, not whether it passed.
    words = [
        each.text
        for each in others
        if len(each.text) > 2
        and key_of(each.label) not in detail_keys("expected")
        and not _is_before_the_fix(each)
    ]
    return counted or result_of(" ".join(words))


def _contradicts(node: Node) -> bool:
    return key_of(node.label) in _EXIT_LABELS and node.text.isdigit() and node.text != "0"


def _value_result(node: Node) -> Result | None:
    """The result in a value, which may be a boolean or an exit code."""
    if node.text in ("pass", "fail"):
        return result_of(node.text)
    if key_of(node.label) in _EXIT_LABELS and node.text.lstrip("-").isdigit():
        return "pass" if node.text == "0" else "fail"
    if (answer := truth(node.text)) is not None:
        asked = result_of(re.sub("(?<=[a-z])(?=[A-Z])", " ", node.label))
        if asked == "fail":
            return "fail" if answer else None
        if asked == "pass" or key_of(node.label) in detail_keys("result"):
            return "pass" if answer else "fail"
        return None
    return result_of(node.text)


def _counts(node: Node) -> str:
    """`{passed: 4, failed: 1}` as `4 passed, 1 failed`."""
    numbers = [each for each in node.children if each.text.isdigit()]
    labels = [(each, re.fullmatch(_COUNTED, bare(each.label).replace("_", " "))) for each in numbers]
    return ", ".join(f"{each.text} {kind[1]}" for each, kind in labels if kind)


def _line(node: Node, *, top: bool) -> Found:
    """One line: `command: result`, a sentence or a check box."""
    text = node.text.strip()
    if not node.full or (not text and node.label and not _is_check_without_result(node, top=top)):
        return
    is_cited = key_of(node.label) in _ATTACHMENT_LABELS or (
        " " not in text and re.fullmatch(_ATTACHMENT, text.strip("`"))
    )
    if text and is_cited and not result_of(text):
        yield Item(text=text.strip("`"), line=node.line)
        return
    if "\n" in text:
        yield from _block_of_lines(node, top=top)
        return
    is_flag = bool(node.label) and truth(text) is not None
    if (top or not node.label) and is_nothing(text) and not is_flag and result_of(text) != "pass":
        return
    is_generic = (
        top and re.search(r"evidence|validat|verif|^check", node.label.lower()) and len(text.split()) > 3
    )
    check, said, by = split_check(text if is_generic else node.full, node)
    result = _value_result(node) if truth(text) is not None or text.isdigit() else line_result(check, said)
    if node.ticked is not None:
        result = (
            result_of(f"✓ {node.full}") if node.ticked else result if result in ("fail", "skipped") else None
        )
    yield evidence_of(check, result, said, node.line, by)


def _is_check_without_result(node: Node, *, top: bool) -> bool:
    """`lint: null` is one, and `errors: null` or `note: null` is not."""
    if node.kind not in ("string", "literal"):
        return node.kind == "item"
    is_remark = key_of(node.label) in detail_keys("why") or key_of(node.label) in _ATTACHMENT_LABELS
    return not (top or is_remark or re.search("error|fail|warn", node.label.lower()))


def _block_of_lines(node: Node, *, top: bool) -> Found:
    lines = [line.strip().removeprefix("- ") for line in node.text.splitlines()]
    children = [Node("prose", node.line, text=line) for line in lines if line]
    for found in _group(node.with_children(children)):
        if node.label and not top and isinstance(found, Evidence):
            found.check = f"{node.label}: {found.check}"
        yield found


def listed_checks(field: Node, result: Result) -> Iterator[Evidence]:
    """Checks that take their result from their label, as under `Failed tests`."""
    for node in [field.unlabelled().with_children([]), *field.children]:
        if node.is_record and node.children:
            check = detail_text(node, "text") or node.children[0].inline()
            yield evidence_of(check, result, detail_text(node, "why"), node.line)
        elif not is_nothing(text := node.inline()):
            check, said, _ = split_check(text, node)
            yield evidence_of(check, result, said, node.line)
