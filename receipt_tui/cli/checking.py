"""`check` and `schema`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from receipt_tui.cli.options import json_option, pass_desk
from receipt_tui.cli.output import emit, emit_all, emit_json, progress, say
from receipt_tui.core.assessment import Problem
from receipt_tui.core.claims import Finding
from receipt_tui.core.errors import BadInput
from receipt_tui.core.limits import MAX_BYTES
from receipt_tui.core.receipt import NATIVE_VERSION, Receipt
from receipt_tui.desk.cases import Case
from receipt_tui.desk.desk import Desk
from receipt_tui.desk.named import Named, case_in_hand, cases_named

_PREFIXES = {"control": "CONTROL FAILURE: ", "error": "", "review": "review: ", "advice": "advice: "}

CHECK_EXAMPLES = """\b
Examples:
  receipt-tui check handoff.md
  receipt-tui check --probe inbox/
  gh pr view --json body --jq .body | receipt-tui check -
"""


@click.command("check", epilog=CHECK_EXAMPLES)
@click.argument("names", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--probe", is_flag=True, help="Also compare the claims with the disk, under the configured roots."
)
@json_option
@pass_desk
def check_command(desk: Desk, names: tuple[str, ...], probe: bool, as_json: bool) -> None:
    """Say what is missing or unproven. This is completeness, not permission.

    FILE is a file, FILE#N, a folder, or - for standard input.
    Exit 0: every receipt is DONE. 1: one is NOT DONE. 2: one could not be read.
    """
    found, missing = _gather(desk, names)
    checked = [(name, *(_probed(desk, case) if probe else (case, []))) for name, case in found]
    unreadable = [f"{name}: {case.unreadable}" for name, case in found if case.unreadable]
    say(*(f"receipt-tui: {cause}" for cause in (*missing, *unreadable)))
    done = sum(case.assessment.done for _, case, _ in checked)
    total = len(checked) + len(missing)
    if as_json:
        emit_json([_as_json(*each) for each in checked])
    elif total > 1:
        for name, case, findings in checked:
            emit(f"{name}:", *_report(case, findings), "")
        emit(f"{done} of {total} done", "DONE" if done == total else "NOT DONE")
    elif checked and not unreadable:
        emit_all(_report(*checked[0][1:]))
    sys.exit(2 if missing or unreadable else 0 if done == total else 1)


def _gather(desk: Desk, names: tuple[str, ...]) -> tuple[list[Named], list[str]]:
    """The receipts, and why the other names gave none. One wrong name doesn't hide the rest."""
    found, missing = [], []
    with progress("Checking") as report:
        for name in dict.fromkeys(names):
            try:
                if name == "-":
                    found.append(case_in_hand(desk, sys.stdin.buffer.read(MAX_BYTES + 1)))
                else:
                    found += cases_named(desk, name, report)
            except BadInput as error:
                missing.append(str(error))
    if any(case.receipt.trace_id for _, case in found):
        from receipt_tui.desk.traces import with_seams

        cases = with_seams(desk, [case for _, case in found])
        found = [Named(name, case) for (name, _), case in zip(found, cases, strict=True)]
    return found, missing


def _probed(desk: Desk, case: Case) -> tuple[Case, list[Finding]]:
    from receipt_tui.desk.probing import contradictions, probe

    findings = probe(desk, case)
    return case.with_problems(contradictions(findings, case.receipt), case.state), findings


def _report(case: Case, findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        if finding.verdict != "contradicted":
            yield f"  {finding.verdict}: {finding.claim}: {finding.why}"
    yield from map(problem_line, case.assessment.problems)
    yield "DONE" if case.assessment.done else "NOT DONE"


def problem_line(problem: Problem) -> str:
    where = f", line {problem.line}" if problem.line else ""
    bullet = "- " if problem.listed else "  also: "
    return f"{bullet}{_PREFIXES[problem.severity]}{problem.message} [{problem.code}{where}]"


def _as_json(name: str, case: Case, findings: list[Finding]) -> dict[str, Any]:
    return {
        "path": name,
        "done": case.assessment.done,
        "risk": case.assessment.risk,
        "risk_reason": case.assessment.risk_reason,
        "unreadable": case.unreadable,
        "problems": [asdict(problem) for problem in case.assessment.problems],
        "claims": [finding._asdict() for finding in findings],
    }


@click.command("schema", epilog="\b\nExample:\n  receipt-tui schema > receipt.schema.json")
@json_option
def schema_command(as_json: bool) -> None:
    """Print the JSON Schema of a native receipt."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Receipt.model_json_schema()}
    # The model serves every dialect, but a file is native only when it carries the version.
    schema["properties"]["receipt_tui"] = {"const": NATIVE_VERSION, "description": "The format version."}
    schema["required"].insert(0, "receipt_tui")
    schema["description"] = "A native receipt-tui receipt."
    print(json.dumps(schema, indent=2))
