"""One receipt, read and laid out for the main screen."""

from collections.abc import Sequence
from typing import NamedTuple

from receipt_tui.console.content.lines import Line
from receipt_tui.console.content.panes import boundaries_pane, evidence_pane, rollback_pane
from receipt_tui.console.content.paragraphs import TextBlock
from receipt_tui.console.content.summary import summary_lines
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
    summary: list[Line]
    panes: list[TextBlock]


def read_shown(store: Store, row: Row, rows: Sequence[Row], probed: dict[str, list[Finding]]) -> Shown:
    case = case_of_row(store, row, rows)
    findings = probed.get(case.digest, [])
    panes = evidence_pane(case, findings), boundaries_pane(case, utc_now()), rollback_pane(case)
    return Shown(row, case, summary_lines(case), [TextBlock(paragraphs) for paragraphs in panes])
