"""`seam` and `trace`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from receipt_tui.assessment.seams import check_seam
from receipt_tui.assessment.trace_table import Difference, TraceTable, compare_traces, trace_table
from receipt_tui.cli.check import problem_line
from receipt_tui.cli.options import RECEIPT_FILE, json_option, pass_store
from receipt_tui.cli.output import emit, emit_all, emit_json, fit, width_of
from receipt_tui.review.cases import open_case, require_readable
from receipt_tui.storage.store import Store
from receipt_tui.text.visible import one_line

_WIDEST_CELL = 40

TRACE_EXAMPLES = """\b
Examples:
  receipt-tui trace venue-77                       a trace in the inbox
  receipt-tui trace runs/today --good runs/good    compare with a saved good trace
  receipt-tui trace venue-77 --shadow solo.json    compare with one agent's shadow run
"""


@click.command("seam", epilog="\b\nExample:\n  receipt-tui seam 2-scout.yaml 3-booker.yaml")
@click.argument("before", type=RECEIPT_FILE)
@click.argument("after", type=RECEIPT_FILE)
@json_option
@pass_store
def seam_command(store: Store, before: str, after: str, as_json: bool) -> None:
    """Compare two handoff notes. Exit 1 when something was dropped or is unsourced."""
    problems = check_seam(*(require_readable(open_case(store, name)).receipt for name in (before, after)))
    if as_json:
        emit_json({"passed": not problems, "problems": [asdict(problem) for problem in problems]})
    else:
        emit(*map(problem_line, problems), "FAIL" if problems else "PASS")
    sys.exit(1 if problems else 0)


@click.command("trace", epilog=TRACE_EXAMPLES)
@click.argument("names", metavar="TRACE_ID | FOLDER | FILE...", nargs=-1, required=True, type=RECEIPT_FILE)
@click.option(
    "--good", type=click.Path(exists=True), help="A saved good trace: a folder, or one agent's note."
)
@click.option("--shadow", type=click.Path(exists=True), help="The note of one agent's shadow run.")
@json_option
@pass_store
def trace_command(
    store: Store, names: tuple[str, ...], good: str | None, shadow: str | None, as_json: bool
) -> None:
    """Replay a chain of notes seam by seam. Exit 1 when a seam fails or a comparison differs."""
    from receipt_tui.queue.traces import trace_named

    links = trace_named(store, names)
    chain = [link.receipt for link in links]
    table = trace_table(chain)
    comparisons = {
        path: compare_traces(chain, [link.receipt for link in trace_named(store, [path])])
        for path in (good, shadow)
        if path
    }
    passed = table.passes and not any(comparisons.values())
    if as_json:
        notes = {"trace_id": chain[0].trace_id, "passed": passed, "notes": [link.name for link in links]}
        emit_json(notes | _as_json(table, comparisons))
    else:
        emit_all([*_grid(table), "", *_findings(table, comparisons), "PASS" if passed else "FAIL"])
    sys.exit(0 if passed else 1)


def _grid(table: TraceTable) -> Iterator[str]:
    rows = [["", "", *table.agents]]
    rows += [[row.kind, row.text, *(cell.label for cell in row.cells)] for row in table.rows]
    widths = [
        min(_WIDEST_CELL, max(width_of(one_line(cell)) for cell in column))
        for column in zip(*rows, strict=True)
    ]
    for row in rows:
        yield "  ".join(fit(cell, width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _findings(table: TraceTable, comparisons: dict[str, list[Difference]]) -> Iterator[str]:
    if table.opening:
        yield f"{table.agents[0]}'s note: failed"
        yield from map(problem_line, table.opening)
    for place, problems in enumerate(table.seams):
        yield f"{table.agents[place]} → {table.agents[place + 1]}: {'failed' if problems else 'passed'}"
        yield from map(problem_line, problems)
    for path, differences in comparisons.items():
        yield f"against {path}: {'differs' if differences else 'the same'}"
        yield from (f"- {agent}: {message}" for agent, message in differences)


def _as_json(table: TraceTable, comparisons: dict[str, list[Difference]]) -> dict[str, Any]:
    return {
        "agents": table.agents,
        "items": [row._asdict() | {"cells": [cell._asdict() for cell in row.cells]} for row in table.rows],
        "opening_problems": [asdict(problem) for problem in table.opening],
        "seams": [
            {
                "from": table.agents[place],
                "to": table.agents[place + 1],
                "problems": list(map(asdict, problems)),
            }
            for place, problems in enumerate(table.seams)
        ],
        "differences": [
            {"against": path, **difference._asdict()}
            for path, differences in comparisons.items()
            for difference in differences
        ],
    }
