"""The tests, builds and lints that a turn ran, and what they prove about the code as it is now."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from receipt_tui.gate.turns.turn_record import RecordedCall
from receipt_tui.receipt.terms import Result

_COMMAND_NOT_FOUND = (126, 127)
_WRITING_ENDINGS = (".md", ".mdx", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".log")
_WRITING_NAMES = ("readme", "changelog", "license", "licence", "notice", "authors", ".gitignore")
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The closing lines of the common runners. Test names and tracebacks use the same words, so shape matters.
_BAD_LINE = re.compile(
    r"\b[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?)\b(?! \([1-9]\d* fixed, 0 rem)"
    r"|^(?:FAIL(?:ED|URES)?\b|--- FAIL|not ok \d|error(?:\[\w+\])?:|Traceback \(|npm (?:ERR!|error)|make.*\*\*\*)"
    r"|BUILD FAIL|result: FAILED|\b(?:Failures|Errors|Failed): +[1-9]|^[#ℹ] fail [1-9]|\berror TS\d"
)
_GOOD_LINE = re.compile(
    r"\b[1-9]\d* (?:\w+ )?(?:passed|passing)\b|\b[1-9]\d* (?:tests?|examples?|runs), .*\b0 failures"
    r"|^(?:OK\b|ok\s+\S+\s+(?:[\d.]+s|\(cached\))$|PASS$|Success: |All checks passed|\s*Finished .* in )"
    r"|BUILD SUCCESS|\bFailures: 0, Errors: 0|^[#ℹ] pass [1-9]|Compiled successfully|✓ built in|^Passed!"
)
_NOTHING_RAN = re.compile(r"(?i)\bno tests? (?:ran|to run|found|files)|^Ran 0 tests|\bcollected 0 items")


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


def is_code(path: str) -> bool:
    """Documents and pictures need no check."""
    name = os.path.basename(path).lower()
    is_note = name.endswith(".txt") and not name.startswith(("requirements", "constraints", "cmakelists"))
    return not (name.endswith(_WRITING_ENDINGS) or is_note or name in _WRITING_NAMES)


def check_runs(calls: Iterable[RecordedCall]) -> list[CheckRun]:
    return [run for call in calls if not call.refusal and not call.escaped_the_gate for run in _runs_in(call)]


def _runs_in(call: RecordedCall) -> Iterator[CheckRun]:
    steps, code = call.note.get("checks", []), call.result.get("exit_code")
    if not steps or code in _COMMAND_NOT_FOUND:
        return
    printed, line = _printed_result(call.result.get("output", ""))
    # An exit code is the last step's, and a pipe or `|| true` hides even that.
    vouched = [step for step in steps if code == 0 and not step["masked"]]
    for step in vouched:
        result: Result = "unclear" if printed == "unclear" and step["kind"] == "test" else "pass"
        said = line if line and step is steps[-1] and printed != "fail" else "exit 0"
        yield CheckRun(step["kind"], step["command"], _programs([step]), result, said, step["filtered"], call)
    if rest := [step for step in steps if step not in vouched]:
        is_last = call.text.rstrip().removesuffix("2>&1").rstrip().endswith(rest[-1]["command"].split()[-1])
        if code and (printed != "pass" or is_last):
            result, said = "fail", f"{line}; exit {code}" if printed == "fail" else f"exit {code}"
        else:
            result, said = (
                printed or "unclear",
                line or (call.outcome() if code is None else "its exit code is hidden"),
            )
        command, filtered = (
            " && ".join(step["command"] for step in rest),
            any(step["filtered"] for step in rest),
        )
        yield CheckRun(rest[-1]["kind"], command, _programs(rest), result, said, filtered, call)


def _printed_result(output: str) -> tuple[Result | None, str]:
    lines = [line.strip("= \r") for line in reversed(_COLOURS.sub("", output).split("\n"))]
    patterns: dict[Result, re.Pattern[str]] = {"fail": _BAD_LINE, "pass": _GOOD_LINE, "unclear": _NOTHING_RAN}
    if any(line.startswith("Ran 0 tests") for line in lines):
        del patterns["pass"]
    for result, pattern in patterns.items():
        if line := next((line for line in lines if pattern.search(line)), None):
            return result, " ".join(line.split())[:120]
    return None, ""


def _programs(steps: list[dict[str, str]]) -> frozenset[str]:
    return frozenset(
        f"{step['kind']} {_program(step['command'])} in {step.get('folder', '')}" for step in steps
    )


def _program(command: str) -> str:
    """`python -m pytest -q` and `.venv/bin/pytest` are one program."""
    words = command.split()
    return os.path.basename(words[2] if words[1:2] == ["-m"] and words[2:] else words[0])


def last_edit_time(calls: Iterable[RecordedCall]) -> float:
    """Of the edits to code that the host's own tools made. The files' own times tell of the others."""
    edits = (
        call
        for call in calls
        if not call.refusal and "error" not in call.result and any(map(is_code, call.note.get("edits", ())))
    )
    return max((call.at.timestamp() for call in edits), default=0)


def is_current(run: CheckRun, last_edit: float) -> bool:
    return run.call.ended_at.timestamp() >= last_edit


def latest_runs(runs: list[CheckRun]) -> list[CheckRun]:
    """Without those that a later run has taken the place of, so a failure that was fixed isn't among them."""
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
