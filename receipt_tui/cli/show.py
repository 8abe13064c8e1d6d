"""`show`."""

import click

from receipt_tui.cli.options import json_option, pass_store
from receipt_tui.cli.output import emit, emit_all, emit_json, progress
from receipt_tui.errors import BadInput
from receipt_tui.storage.store import Store


@click.command(epilog="Example: receipt-tui show inbox/handoff.md --brief")
@click.argument("file", type=click.Path(readable=False))
@click.option("--brief", is_flag=True, help="Facts, constraints and open questions, for the next agent.")
@click.option("--diff", is_flag=True, help="The changes that it is about, file by file.")
@json_option
@pass_store
def show_command(store: Store, file: str, brief: bool, diff: bool, as_json: bool) -> None:
    """Sum up one receipt on one screen. FILE#N is one receipt of a log."""
    from receipt_tui.cli.summaries import brief_lines, case_json, case_lines
    from receipt_tui.queue.context import open_in_context
    from receipt_tui.review.cases import open_case, require_readable

    if diff and brief:
        raise BadInput("give --brief or --diff, not both")
    if diff:
        from receipt_tui.cli.diff_output import show_diff

        return show_diff(store, require_readable(open_case(store, file)), as_json)
    if brief:
        lines = brief_lines(require_readable(open_case(store, file)))
        return emit_json({"brief": lines}) if as_json else emit(*lines)
    with progress("reading the inbox") as report:
        case = open_in_context(store, file, report)
    if as_json:
        emit_json(case_json(case))
    require_readable(case)
    return None if as_json else emit_all(case_lines(case))
