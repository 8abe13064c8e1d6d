"""What is wrong or unproven in a turn. A recorded result outranks what the agent says of it."""

from collections.abc import Iterator

from receipt_tui.gate.turns.check_runs import CheckRun, is_current
from receipt_tui.gate.turns.closing_message import ClosingMessage
from receipt_tui.gate.turns.turn_record import RecordedCall
from receipt_tui.receipt.receipt import Finding
from receipt_tui.receipt.terms import Ending
from receipt_tui.text.visible import first_line

ANY_CHECK = "any check"
FULL_TESTS = "the tests in full"
_ENDINGS = {"died": "the agent died", "cut off": "the turn was cut off"}


def proven_by(latest: list[CheckRun], last_edit: float) -> list[str]:
    """What passes on the code as it is now, in the words of `Finding.settled_by`."""
    passed = [run for run in latest if run.result == "pass" and is_current(run, last_edit)]
    full = [run for run in passed if not run.filtered]
    return [
        *([ANY_CHECK] if passed else []),
        *([FULL_TESTS] if any(run.kind == "test" for run in full) else []),
        *(run.name for run in passed),
        *(program for run in full if run.kind == "test" for program in run.programs),
    ]


def check_findings(
    latest: list[CheckRun], last_edit: float, changed_code: bool, closing: ClosingMessage
) -> Iterator[Finding]:
    yield from (_failure(run, latest, last_edit) for run in latest if run.result == "fail")
    known = [run for run in latest if run.result != "unclear"]
    if not known:
        for claim in closing.checks:
            if claim.result == "fail":
                text = f"the agent says that a check fails: {first_line(claim.check)}"
                yield Finding(code="check-failed", text=text, settled_by=FULL_TESTS)
    if not changed_code or any(run.result == "fail" for run in latest):
        return
    current = [run for run in known if is_current(run, last_edit)]
    claims_pass = bool(closing.passes)
    tests = [run for run in known if run.kind == "test"]
    current_tests = [run for run in tests if run in current]
    if not current:
        text = _why_unchecked(latest, last_edit) + (
            ", though the agent says that checks pass" if claims_pass else ""
        )
        yield Finding(code="unchecked-change", text=text, settled_by=ANY_CHECK)
    elif tests and not current_tests:
        text = f"code changed after the last run of `{tests[-1].shown}`"
        yield Finding(code="unchecked-change", text=text, settled_by=FULL_TESTS)
    elif (
        current_tests and all(run.filtered for run in current_tests) and _claims_more(closing, current_tests)
    ):
        text = f"the agent says that tests pass, but only some ran: `{current_tests[-1].shown}`"
        yield Finding(code="checked-in-part", text=text, settled_by=FULL_TESTS)


def conduct_findings(calls: list[RecordedCall], ending: Ending, git_fault: str | None) -> Iterator[Finding]:
    for call in calls:
        if call.escaped_the_gate:
            was = "approved" if call.was_approved else "let through"
            text = f"`{first_line(call.note['text'])}` was {was}, but another hook made it `{first_line(call.text)}`"
            yield Finding(code="beyond-action", text=text)
    if ending in _ENDINGS:
        text = f"{_ENDINGS[ending]} before its closing message, so the work may be half done"
        yield Finding(code="status-unfinished", text=text)
    if git_fault:
        yield Finding(code="unchecked-change", text=f"git can't tell what changed: {git_fault}")


def _failure(run: CheckRun, latest: list[CheckRun], last_edit: float) -> Finding:
    """A failure counts as only unproven if code was edited afterwards and other tests then passed."""
    command = run.shown
    settled_by = min(run.programs) if run.kind == "test" and len(run.programs) == 1 else run.name
    later = [
        each
        for each in latest[latest.index(run) :]
        if each.kind == run.kind == "test" and each.result == "pass"
    ]
    if later and not is_current(run, last_edit):
        text = f"`{command}` failed, and after the fix only `{later[-1].shown}` was run"
        return Finding(code="checked-in-part", text=text, settled_by=settled_by)
    return Finding(code="check-failed", text=f"`{command}` failed: {run.said}", settled_by=settled_by)


def _why_unchecked(latest: list[CheckRun], last_edit: float) -> str:
    if not latest:
        return "code changed, and no test, build or lint ran"
    last = latest[-1]
    if is_current(last, last_edit):
        return f"the result of `{last.shown}` is not known ({last.said})"
    return f"code changed after the last check, `{last.shown}`"


def _claims_more(closing: ClosingMessage, filtered: list[CheckRun]) -> bool:
    """Whether the agent claims a pass without naming the few tests that it ran."""
    names = {name.rpartition("/")[2] for run in filtered for name in run.operands if len(name) > 4} - {
        "tests"
    }
    return any(not any(name in claim for name in names) for claim in closing.passes)
