"""`check` and `schema`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import click

from receipt_tui.assessment.assessment import Problem
from receipt_tui.cli.options import json_option, pass_store_as_it_is
from receipt_tui.cli.output import emit, emit_all, emit_json, progress, say
from receipt_tui.queue.checking import Checked, check_all
from receipt_tui.receipt.limits import MAX_BYTES
from receipt_tui.receipt.receipt import NATIVE_VERSION, Receipt
from receipt_tui.storage.store import Store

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
@pass_store_as_it_is
def check_command(store: Store, names: tuple[str, ...], probe: bool, as_json: bool) -> None:
    """Say what is missing or unproven. This is completeness, not permission.

    FILE is a file, FILE#N, a folder, or - for standard input.
    Exit 0: every receipt is DONE. 1: one is NOT DONE. 2: one could not be read.
    """
    with progress("Checking") as report:
        checked, missing = check_all(
            store, names, probe, lambda: sys.stdin.buffer.read(MAX_BYTES + 1), report
        )
    unreadable = [f"{each.name}: {each.unreadable}" for each in checked if each.unreadable]
    say(*(f"receipt-tui: {cause}" for cause in (*missing, *unreadable)))
    done, total = sum(each.done for each in checked), len(checked) + len(missing)
    all_done = 0 < done == total
    if as_json:
        emit_json([_as_json(each) for each in checked])
    elif total > 1:
        emit_all(line for each in checked for line in (f"{each.name}:", *_report(each), ""))
        emit(f"{done} of {total} done", "DONE" if all_done else "NOT DONE")
    elif checked and not unreadable:
        emit_all(_report(checked[0]))
    sys.exit(2 if missing or unreadable else 0 if all_done else 1)


def _report(checked: Checked) -> Iterator[str]:
    for finding in checked.findings:
        if finding.verdict != "contradicted":
            yield f"  {finding.verdict}: {finding.claim}: {finding.why}"
    yield from map(problem_line, checked.problems)
    yield "DONE" if checked.done else "NOT DONE"


def problem_line(problem: Problem) -> str:
    where = f", line {problem.line}" if problem.line else ""
    bullet = "- " if problem.listed else "  also: "
    return f"{bullet}{_PREFIXES[problem.severity]}{problem.message} [{problem.code}{where}]"


def _as_json(checked: Checked) -> dict[str, Any]:
    return {
        "path": checked.name,
        "done": checked.done,
        "risk": checked.risk,
        "risk_reason": checked.risk_reason,
        "unreadable": checked.unreadable,
        "problems": list(map(vars, checked.problems)),
        "claims": [finding._asdict() for finding in checked.findings],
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
