"""`check` and `schema`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import click

from receipt_tui.assessment.assessment import Assessment, Problem
from receipt_tui.cli.options import json_option, pass_store
from receipt_tui.cli.output import emit, emit_all, emit_json, progress, say
from receipt_tui.errors import BadInput
from receipt_tui.queue.named import Named, case_in_hand, cases_named
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.receipt.receipt import NATIVE_VERSION, Receipt
from receipt_tui.review.cases import Case
from receipt_tui.storage.store import Store
from receipt_tui.workspace.findings import Finding

_PREFIXES = {"control": "CONTROL FAILURE: ", "error": "", "review": "review: ", "advice": "advice: "}

CHECK_EXAMPLES = """\b
Examples:
  receipt-tui check handoff.md
  receipt-tui check --probe inbox/
  gh pr view --json body --jq .body | receipt-tui check -
"""


class _Checked(NamedTuple):
    """All that is kept of a receipt, so that a large folder is not held in memory."""

    name: str
    assessment: Assessment
    unreadable: str | None
    findings: list[Finding]


@click.command("check", epilog=CHECK_EXAMPLES)
@click.argument("names", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--probe", is_flag=True, help="Also compare the claims with the disk, under the configured roots."
)
@json_option
@pass_store
def check_command(store: Store, names: tuple[str, ...], probe: bool, as_json: bool) -> None:
    """Say what is missing or unproven. This is completeness, not permission.

    FILE is a file, FILE#N, a folder, or - for standard input.
    Exit 0: every receipt is DONE. 1: one is NOT DONE. 2: one could not be read.
    """
    checked, missing = _check_all(store, names, probe)
    unreadable = [f"{each.name}: {each.unreadable}" for each in checked if each.unreadable]
    say(*(f"receipt-tui: {cause}" for cause in (*missing, *unreadable)))
    done, total = sum(each.assessment.done for each in checked), len(checked) + len(missing)
    all_done = 0 < done == total
    if as_json:
        emit_json([_as_json(each) for each in checked])
    elif total > 1:
        for each in checked:
            emit(f"{each.name}:", *_report(each), "")
        emit(f"{done} of {total} done", "DONE" if all_done else "NOT DONE")
    elif checked and not unreadable:
        emit_all(_report(checked[0]))
    sys.exit(2 if missing or unreadable else 0 if all_done else 1)


def _check_all(store: Store, names: tuple[str, ...], probe: bool) -> tuple[list[_Checked], list[str]]:
    """The results, and why the other names gave none. One wrong name doesn't hide the rest."""
    checked: dict[int, _Checked] = {}
    traced: dict[int, Named] = {}
    missing: list[str] = []
    for place, named in enumerate(_gather(store, names, missing)):
        if named.case.receipt.trace_id:
            traced[place] = named
        else:
            checked[place] = _check(store, *named, probe)
    if traced:
        from receipt_tui.queue.context import in_context

        cases = in_context(store, [named.case for named in traced.values()])
        for (place, named), case in zip(traced.items(), cases, strict=True):
            checked[place] = _check(store, named.name, case, probe)
    return [checked[place] for place in range(len(checked))], missing


def _gather(store: Store, names: tuple[str, ...], missing: list[str]) -> Iterator[Named]:
    with progress("Checking") as report:
        for name in dict.fromkeys(names):
            try:
                if name == "-":
                    yield case_in_hand(store, sys.stdin.buffer.read(MAX_BYTES + 1))
                else:
                    yield from cases_named(store, name, report)
            except BadInput as error:
                missing.append(str(error))


def _check(store: Store, name: str, case: Case, probe: bool) -> _Checked:
    findings = []
    if probe:
        from receipt_tui.review import probing

        findings = probing.probe(store, case)
        case = case.with_problems(probing.contradictions(findings, case.receipt), case.state)
    return _Checked(name, case.assessment, case.unreadable, findings)


def _report(checked: _Checked) -> Iterator[str]:
    for finding in checked.findings:
        if finding.verdict != "contradicted":
            yield f"  {finding.verdict}: {finding.claim}: {finding.why}"
    yield from map(problem_line, checked.assessment.problems)
    yield "DONE" if checked.assessment.done else "NOT DONE"


def problem_line(problem: Problem) -> str:
    where = f", line {problem.line}" if problem.line else ""
    bullet = "- " if problem.listed else "  also: "
    return f"{bullet}{_PREFIXES[problem.severity]}{problem.message} [{problem.code}{where}]"


def _as_json(checked: _Checked) -> dict[str, Any]:
    name, assessment, unreadable, findings = checked
    return {
        "path": name,
        "done": assessment.done,
        "risk": assessment.risk,
        "risk_reason": assessment.risk_reason,
        "unreadable": unreadable,
        "problems": [asdict(problem) for problem in assessment.problems],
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
