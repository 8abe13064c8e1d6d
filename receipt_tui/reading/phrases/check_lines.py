"""What one line says of a check: its name, its result and who ran it."""

import re
from collections.abc import Iterator

from receipt_tui.reading.phrases.clauses import parse
from receipt_tui.reading.phrases.commands import is_command
from receipt_tui.reading.phrases.cues import cue, cues_in
from receipt_tui.reading.phrases.results import result_of, was_failing_before
from receipt_tui.reading.phrases.wording import without_backticks
from receipt_tui.reading.syntax.outline import Node
from receipt_tui.receipt.receipt import Evidence
from receipt_tui.receipt.terms import Result

_SEPARATOR = r": |：| ?(?:→|⇒|=>|->) ?| [—–-] | # "
_RESULT_AFTER_COMMAND = r"\d (?:pass|fail)| (?:\w+ed|ok|OK|PASS|FAIL|passes|fails|green)\b|[^\x00-\x7f]"
_MAY_BE_MARKED = cue("cross tick fail pass skip")
_CHECKER = r"[,;(] ?(?:checked |verified )?by:? ([^,;()]{1,80})"


def evidence_of(
    check: str, result: Result | None, said: str | None, line: int, by: str | None = None
) -> Evidence:
    old = was_failing_before(f"{check} {said}") if result == "fail" else None
    return Evidence(
        check=without_backticks(check),
        result=result or "unclear",
        detail=said,
        checked_by=by,
        preexisting=old,
        line=line,
    )


def split_check(text: str, node: Node) -> tuple[str, str | None, str | None]:
    """The check, what is said of it, and who checked."""
    if "by" in text and (checker := re.search(_CHECKER, text)):
        rest = text[checker.end() :].lstrip(",;) ")
        check, said, _ = split_check(text[: checker.start()], node) if checker.start() else (text, None, None)
        return check, ", ".join(filter(None, (said, rest))) or None, checker[1].strip()
    if node.kind in ("string", "literal") and node.label and text == node.full:
        return node.label, node.text.strip() or None, None
    outside_code = re.sub(r"`[^`]*+`", lambda code: "x" * len(code[0]), text) if "`" in text else text
    if separator := re.search(_SEPARATOR, outside_code):
        check, said = text[: separator.start()].strip(), text[separator.end() :].strip()
        if check and said:
            return check, said, None
    return text, None, None


def line_result(check: str, said: str | None) -> Result | None:
    """The words after the separator decide, since a check's name may hold any word."""
    if said is None:
        # In `npm run clean` and `make test-ok`, the last word is part of the command.
        is_bare_command = is_command(check) and not re.search(_RESULT_AFTER_COMMAND, check)
        return None if is_bare_command else result_of(check)
    after = result_of(said)
    if not after:
        return result_of(f"{check}: {said}")
    if not cues_in(check) & _MAY_BE_MARKED:
        return after
    named = parse(check)
    opens_with_result = named.clauses and not named.clauses[0].words[0].isdisjoint(("fail", "pass", "skip"))
    if not opens_with_result and named.senses.isdisjoint(("cross", "tick", "number", "not")):
        return after
    whole = result_of(f"{check}: {said}")
    return whole if whole == "fail" or "tick" in named.senses else after


def checks_in_code(node: Node) -> Iterator[Evidence]:
    """Commands, each with the result in its comment or in the output below it."""
    command: Evidence | None = None
    for number, line in enumerate(node.text.split("\n"), node.line):
        line = line.strip()
        if is_command(line):
            if command:
                yield command
            check, said, _ = split_check(line.removeprefix("$ "), node)
            command = evidence_of(check, result_of(said) if said else None, said, number)
            continue
        said = line.lstrip("#/= ").rstrip("= ")
        result = result_of(said) if said else None
        if result not in ("pass", "fail"):
            continue
        if not command:
            yield evidence_of(said, result, None, number)
        elif command.result != "fail":
            command = evidence_of(command.check, result, said, command.line or number)
    if command:
        yield command
