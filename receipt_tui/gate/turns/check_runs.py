"""The tests, builds and lints that a turn ran, and what they prove about the code as it is now."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from receipt_tui.gate.runs import Note
from receipt_tui.gate.turns.turn_record import RecordedCall
from receipt_tui.receipt.terms import Result
from receipt_tui.text.visible import first_line

_COMMAND_NOT_FOUND = (126, 127)
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The closing lines of the common runners. Test names and tracebacks use the same words, so shape matters.
_BAD_SUMMARY = re.compile(
    r"\b[1-9]\d* (?:(?:tests?|specs?) )?(?:fail|failed|failing|failures?|errors?)\b(?! \([1-9]\d* fixed, 0 rem)"
    r"|^(?:FAIL(?:ED|URES)?\b|--- FAIL|not ok \d|npm (?:ERR!|error)|make.*\*\*\*|[#ℹ] fail [1-9])"
    r"|BUILD FAIL|result: FAILED|\b(?:Failures|Errors|Failed): +[1-9]"
)
_GOOD_SUMMARY = re.compile(
    r"\b[1-9]\d* (?:(?:tests?|specs?) )?pass(?:ed|ing)?\b|\b[1-9]\d* (?:tests?|examples?|runs),.* 0 failures"
    r"|^(?:OK\b|ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests)|PASS$|Success: |All checks passed|Finished .* in )"
    r"|BUILD SUCCESS|\bFailures: 0, Errors: 0|^[#ℹ] pass [1-9]|Compiled successfully|✓ built in|^Passed!"
)
_ERROR = re.compile(r"^(?:error(?:\[\w+\])?:|Traceback \()|\berror TS\d")
_NOTHING_RAN = re.compile(r"(?i)\bno tests? (?:ran|to run|found|files)|^Ran 0 tests|\bcollected 0 items")
_COUNTS = re.compile(r"\b[1-9]\d* (?:pass|fail|error)|^Ran \d|^(?:--- )?FAIL")
# A wrong command line says nothing about the code.
_NEVER_STARTED = re.compile(
    r"python[\d.]*: No module named|\bcd: .*(?:No such file|can't cd)|: (?:command )?not found$|Missing script: "
    r"|file or directory not found: |No rule to make target|error: unrecognized arguments|Could not read package.json"
)


class CheckRun(NamedTuple):
    kind: str
    command: str
    programs: frozenset[str]
    """What was run and where, without its options. A failed chain has several, since any may be to blame."""
    result: Result
    said: str
    filtered: bool
    call: RecordedCall

    @property
    def shown(self) -> str:
        """As the agent typed it, if that is one short line about this check alone."""
        typed = self.call.text
        is_whole = len(self.call.note["checks"]) == len(self.programs) and first_line(typed) == typed
        return typed if is_whole else first_line(self.command)

    @property
    def operands(self) -> set[str]:
        return {word for word in self.command.split()[1:] if not word.startswith("-") and word != "."}

    @property
    def name(self) -> str:
        """The same for each run of this check, whatever its options."""
        return " ".join(
            [*sorted(self.programs), *sorted(self.operands), *(["in part"] if self.filtered else [])]
        )

    def describe(self, is_current: bool) -> str:
        verdict = {"pass": "passed", "fail": "failed"}.get(self.result, "result unknown")
        extent = "only some tests" if self.filtered else "in full"
        return f"{verdict} ({self.said}), {extent}, {'after' if is_current else 'before'} the last edit"


def check_runs(calls: Iterable[RecordedCall]) -> list[CheckRun]:
    return [run for call in calls if not call.refusal and not call.escaped_the_gate for run in _runs_in(call)]


def _runs_in(call: RecordedCall) -> Iterator[CheckRun]:
    steps, code = call.note.get("checks", []), call.result.get("exit_code")
    if not steps or code in _COMMAND_NOT_FOUND:
        return
    printed, line = printed_result(call.result.get("output", ""))
    # An exit code is the last step's, and a pipe or `|| true` hides even that.
    exited_zero = [step for step in steps if code == 0 and not step["masked"]]
    for step in exited_zero:
        result: Result = "unclear" if printed == "unclear" and step["kind"] == "test" else "pass"
        said = line if line and step is steps[-1] and printed != "fail" else "exit 0"
        yield CheckRun(step["kind"], step["command"], _programs([step]), result, said, step["filtered"], call)
    if rest := [step for step in steps if step not in exited_zero]:
        result, said = _result_without_exit_zero(call, rest, printed, line)
        command = " && ".join(step["command"] for step in rest)
        filtered = any(step["filtered"] for step in rest)
        yield CheckRun(rest[-1]["kind"], command, _programs(rest), result, said, filtered, call)


def _result_without_exit_zero(
    call: RecordedCall, steps: list[Note], printed: Result | None, line: str
) -> tuple[Result, str]:
    """For checks whose command failed, or whose exit code is hidden or unknown."""
    code = call.result.get("exit_code")
    is_last = call.text.rstrip().removesuffix("2>&1").rstrip().endswith(steps[-1]["command"].split()[-1])
    # After a printed pass, a failure is that of a later step, such as the commit.
    is_theirs = not all(step["masked"] for step in steps) and (printed != "pass" or is_last)
    if code and is_theirs and printed != "unclear":
        return "fail", f"{line}; exit {code}" if printed == "fail" else f"exit {code}"
    return printed or "unclear", line or (call.outcome() if code is None else "its exit code is hidden")


def printed_result(output: str) -> tuple[Result | None, str]:
    """What the end of a check's output says, and the line that says it."""
    lines = [line.strip("= \r") for line in reversed(_COLOURS.sub("", output).split("\n"))]
    if never_started := _first(lines, _NEVER_STARTED) if not _first(lines, _COUNTS) else None:
        return "unclear", never_started[:120]
    good = None if any(line.startswith("Ran 0 tests") for line in lines) else _first(lines, _GOOD_SUMMARY)
    # A test may print an error and pass. One that comes after the summary is the runner's own.
    bad = _first(lines, _BAD_SUMMARY) or _first(lines[: lines.index(good)] if good else lines, _ERROR)
    found: dict[Result, str | None] = {"fail": bad, "pass": good, "unclear": _first(lines, _NOTHING_RAN)}
    return next(
        ((result, " ".join(line.split())[:120]) for result, line in found.items() if line), (None, "")
    )


def _first(lines: list[str], pattern: re.Pattern[str]) -> str | None:
    return next(filter(pattern.search, lines), None)


def _programs(steps: list[dict[str, str]]) -> frozenset[str]:
    return frozenset(
        f"{step['kind']} {os.path.basename(step['command'].split()[0])} in {step.get('folder', '')}"
        for step in steps
    )


def is_current(run: CheckRun, last_edit: float) -> bool:
    return run.call.ended_at.timestamp() >= last_edit


def latest_runs(runs: list[CheckRun]) -> list[CheckRun]:
    """Leaves out each run that a later one replaces, such as a failure that was then fixed."""
    kept: list[CheckRun] = []
    for run in reversed(runs):
        if not any(_takes_place_of(later, run) for later in kept):
            kept.append(run)
    return kept[::-1]


def _takes_place_of(later: CheckRun, earlier: CheckRun) -> bool:
    if later.result == "unclear" and earlier.result != "unclear":
        return False
    is_same_program = not later.programs.isdisjoint(earlier.programs)
    if later.kind != "test":  # `npm run lint` and `npm run typecheck` are two checks.
        is_same_program &= later.operands >= earlier.operands or later.operands <= earlier.operands
    return is_same_program and (
        not later.filtered or (earlier.filtered and later.operands == earlier.operands)
    )
