"""Looking closer at the receipt on show."""

import asyncio
from functools import partial

from receipt_tui.console.content.code import diff_text, numbered_text
from receipt_tui.console.content.lines import span
from receipt_tui.console.content.origins import is_recorded
from receipt_tui.console.content.panes import advice_text
from receipt_tui.console.content.paragraphs import GAP, Paragraph
from receipt_tui.console.forms.prompts import Option, Picker
from receipt_tui.console.pages.decision_log import HistoryPage
from receipt_tui.console.pages.text import TextPage
from receipt_tui.console.pages.timeline import TimelinePage
from receipt_tui.console.pages.trace import TracePage
from receipt_tui.console.pages.triage import Triage
from receipt_tui.console.widgets.pane_views import PANES
from receipt_tui.errors import ReceiptError
from receipt_tui.receipt.receipt import Item
from receipt_tui.review import probing
from receipt_tui.review.cases import Case
from receipt_tui.review.gist import key_of
from receipt_tui.review.past_decisions import changes_since_decision
from receipt_tui.text.brevity import counted


async def open_selected(triage: Triage) -> None:
    paragraph, case = triage.panes.current.current, triage.selection.case
    if not triage.panes.entered:
        await _open_key_line(triage, case)
    elif paragraph and paragraph.attachment is not None:
        await _open_attachment(triage, case, case.receipt.attachments[paragraph.attachment])
    elif paragraph and paragraph.line:
        await raw(triage)
    else:
        triage.tell(
            f"That has no line of its own in the file: {triage.console.keymap.key_of('raw')} shows all of it"
        )


async def raw(triage: Triage) -> None:
    paragraph, case = triage.panes.current.current, triage.selection.case
    await _open_file(triage, case, case.raw_line(paragraph.line) if paragraph and paragraph.line else None)


async def diff(triage: Triage) -> None:
    from receipt_tui.console.pages.diff import DiffPage  # It loads the lexers.

    await triage.app.push_screen(DiffPage(triage.selection.case))


async def advice(triage: Triage) -> None:
    case, key = triage.selection.case, triage.console.keymap.key_of("send_back")
    about = Paragraph("", f"Back in the queue, {key} sends the receipt back with this advice.", tone="found")
    page = TextPage("Advice for the agent", case.receipt.title, lambda: [*advice_text(case), GAP, about])
    await triage.app.push_screen(page)


async def log(triage: Triage) -> None:
    case = triage.selection.case
    attachments = case.receipt.attachments
    if len(attachments) == 1:
        await _open_attachment(triage, case, attachments[0])
    else:
        picker = Picker("Logs and sources", [Option(item, item.text) for item in attachments])
        await triage.console.ask(picker, partial(_open_attachment, triage, case))


async def probe(triage: Triage) -> None:
    triage.tell("Checking the claims…", "dim")
    triage.app.run_worker(_probe(triage, triage.selection.case))


async def changes(triage: Triage) -> None:
    case = triage.selection.case
    decision = case.earlier[-1].decision
    heading = f"Changes since {decision.identity} {decision.verdict} it"
    page = TextPage(
        heading, case.receipt.title, lambda: diff_text(changes_since_decision(triage.console.store, case))
    )
    await triage.app.push_screen(page)


async def trace(triage: Triage) -> None:
    selection = triage.selection
    await triage.app.push_screen(
        TracePage(selection.case.receipt.trace_id or "", selection.listing.snapshot.rows)
    )


async def timeline(triage: Triage) -> None:
    selection = triage.selection
    if selection.shown:
        await triage.app.push_screen(TimelinePage(selection.shown.row, selection.listing.snapshot.rows))


async def history(triage: Triage) -> None:
    await triage.app.push_screen(HistoryPage())


async def copy_path(triage: Triage) -> None:
    _copy(triage, "the path", span(str(triage.selection.case.reference)).text)


async def copy_summary(triage: Triage) -> None:
    if shown := triage.selection.shown:
        lines = [[span(shown.case.receipt.title)], *shown.layout.summary, [span(str(shown.case.reference))]]
        _copy(triage, "the summary", "\n".join("".join(each.text for each in line).strip() for line in lines))


def _copy(triage: Triage, what: str, text: str) -> None:
    triage.console.copy_to_clipboard(text)
    triage.tell(f"✓ Sent {what} to the terminal's clipboard", "good")


async def _open_key_line(triage: Triage, case: Case) -> None:
    """What our own programs wrote reads better in the panes than in its file."""
    key = key_of(case)
    if key and key.line and not is_recorded(case):
        await _open_file(triage, case, key.line)
    else:
        triage.enter_pane(PANES.index("boundaries") if case.assessment.held_actions else triage.panes.index)


async def _open_file(triage: Triage, case: Case, line: int | None) -> None:
    await triage.app.push_screen(TextPage("Raw file", case.path.name, lambda: numbered_text(case.raw), line))


async def _open_attachment(triage: Triage, case: Case, item: Item) -> None:
    page = TextPage(
        "Log", item.text, lambda: numbered_text(probing.read_attachment(triage.console.store, case, item))
    )
    await triage.app.push_screen(page)


async def _probe(triage: Triage, case: Case) -> None:
    try:
        findings = await asyncio.to_thread(probing.probe, triage.console.store, case)
    except ReceiptError as error:
        triage.console.toast(str(error), severity="error")
        return
    triage.selection.probed = {case.digest: findings}
    triage.case_view.follow(triage.queue.current, again=True)
    if not triage.panes.entered:
        triage.panes.select(0, entered=False)
    verdicts = [finding.verdict for finding in findings]
    tally = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))
    tone = "bad strong" if "contradicted" in verdicts else "accent"
    triage.tell(
        f"{counted(len(findings), 'claim')}: {tally}" if findings else "It claims nothing checkable", tone
    )
