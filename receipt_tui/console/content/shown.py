"""One receipt, read and laid out for the main screen."""

from collections.abc import Sequence
from typing import NamedTuple

from receipt_tui.console.content.layout import Layout
from receipt_tui.console.content.panes import boundaries_pane, evidence_pane, rollback_pane
from receipt_tui.console.content.paragraphs import TextBlock
from receipt_tui.console.content.summary import summary_lines, title_of
from receipt_tui.errors import Refused
from receipt_tui.queue.context import case_of_row
from receipt_tui.queue.rows import Row
from receipt_tui.review.cases import Case
from receipt_tui.storage.store import Store
from receipt_tui.text.durations import utc_now
from receipt_tui.workspace.findings import Finding


class Shown(NamedTuple):
    """Every action applies to this case, never to whatever stands at the cursor's row number."""

    row: Row
    case: Case
    layout: Layout
    has_diff: bool
    why_not_edit: str | None


def read_shown(store: Store, row: Row, rows: Sequence[Row], probed: dict[str, list[Finding]]) -> Shown:
    from receipt_tui.review.case_diffs import has_diff  # The first screen needs only `layout_of`.

    case = case_of_row(store, row, rows)
    return Shown(row, case, layout_of(case, probed.get(case.digest, [])), has_diff(case), why_not_edit(case))


def layout_of(case: Case, findings: Sequence[Finding] = ()) -> Layout:
    panes = evidence_pane(case, findings), boundaries_pane(case, utc_now()), rollback_pane(case)
    blocks = [TextBlock(paragraphs) for paragraphs in panes]
    return Layout(
        title_of(case), summary_lines(case), blocks, "boundaries" if case.receipt.call else "evidence"
    )


def why_not_edit(case: Case) -> str | None:
    if not case.receipt.call:
        return "Only a call that a gate holds can be changed: reject this one and say what you want"
    from receipt_tui.gate.replacements import editable_call  # It loads the policy.

    try:
        editable_call(case)
    except Refused as error:
        return f"It can't be changed: {error}"
    return None
