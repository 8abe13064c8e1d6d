"""Looking closer at the receipt on show."""

import asyncio
from functools import partial

from receipt_tui.console.app import ConsoleApp
from receipt_tui.console.content.code import diff_entries, numbered_entries
from receipt_tui.console.content.lines import span
from receipt_tui.console.forms.prompts import Option, Picker
from receipt_tui.console.pages.decision_log import HistoryPage
from receipt_tui.console.pages.text import TextPage
from receipt_tui.console.pages.timeline import TimelinePage
from receipt_tui.console.pages.trace import TracePage
from receipt_tui.errors import ReceiptError
from receipt_tui.receipt.receipt import Item
from receipt_tui.receipt.terms import counted
from receipt_tui.review import probing
from receipt_tui.review.cases import Case
from receipt_tui.review.past_decisions import changes_since_decision


async def open(app: ConsoleApp) -> None:
    triage = app.triage
    entry, case = triage.panes.current.current, triage.selection.case
    if not triage.panes.entered:
        triage.enter_pane(triage.panes.index)
    elif entry and entry.attachment is not None:
        await _open_attachment(app, case, case.receipt.attachments[entry.attachment])
    elif entry and entry.line:
        await raw(app)
    else:
        triage.tell(f"That has no line of its own in the file: {app.keymap.key_of('raw')} shows all of it")


async def raw(app: ConsoleApp) -> None:
    entry, case = app.triage.panes.current.current, app.triage.selection.case
    line = case.raw_line(entry.line) if entry and entry.line else None
    await app.push_screen(TextPage("Raw file", str(case.path), lambda: numbered_entries(case.raw), line))


async def log(app: ConsoleApp) -> None:
    case = app.triage.selection.case
    attachments = case.receipt.attachments
    if len(attachments) == 1:
        await _open_attachment(app, case, attachments[0])
    else:
        picker = Picker("Logs and sources", [Option(item, item.text) for item in attachments])
        await app.ask(picker, partial(_open_attachment, app, case))


async def probe(app: ConsoleApp) -> None:
    app.triage.tell("Checking the claims…", "dim")
    app.run_worker(_probe(app, app.triage.selection.case))


async def changes(app: ConsoleApp) -> None:
    case = app.triage.selection.case
    decision = case.earlier[-1].decision
    heading = f"Changes since {decision.identity} {decision.verdict} it"
    page = TextPage(
        heading, case.receipt.title, lambda: diff_entries(changes_since_decision(app.store, case))
    )
    await app.push_screen(page)


async def trace(app: ConsoleApp) -> None:
    selection = app.triage.selection
    await app.push_screen(TracePage(selection.case.receipt.trace_id or "", selection.listing.snapshot.rows))


async def timeline(app: ConsoleApp) -> None:
    selection = app.triage.selection
    if selection.shown:
        await app.push_screen(TimelinePage(selection.shown.row, selection.listing.snapshot.rows))


async def history(app: ConsoleApp) -> None:
    await app.push_screen(HistoryPage())


async def copy_path(app: ConsoleApp) -> None:
    _copy(app, "the path", span(str(app.triage.selection.case.reference)).text)


async def copy_summary(app: ConsoleApp) -> None:
    if shown := app.triage.selection.shown:
        lines = [[span(shown.case.receipt.title)], *shown.summary, [span(str(shown.case.reference))]]
        _copy(app, "the summary", "\n".join("".join(each.text for each in line).strip() for line in lines))


def _copy(app: ConsoleApp, what: str, text: str) -> None:
    app.copy_to_clipboard(text)
    app.triage.tell(f"✓ Sent {what} to the terminal's clipboard", "good")


async def _open_attachment(app: ConsoleApp, case: Case, item: Item) -> None:
    page = TextPage(
        "Log", item.text, lambda: numbered_entries(probing.read_attachment(app.store, case, item))
    )
    await app.push_screen(page)


async def _probe(app: ConsoleApp, case: Case) -> None:
    triage = app.triage
    try:
        findings = await asyncio.to_thread(probing.probe, app.store, case)
    except ReceiptError as error:
        app.toast(str(error), severity="error")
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
