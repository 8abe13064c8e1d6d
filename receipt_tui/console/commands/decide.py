"""Approve, reject, send back, answer, dismiss and revoke: the receipt on show, or the marked ones."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from receipt_tui.console.content import subjects
from receipt_tui.console.content.panes import held_text
from receipt_tui.console.content.paragraphs import Paragraph
from receipt_tui.console.content.shown import why_not_edit
from receipt_tui.console.forms.approve_forms import ApprovalForm, BulkApprovalForm
from receipt_tui.console.forms.form import Form, Subject
from receipt_tui.console.forms.refusal import AnswerForm, NoteForm, RejectionForm, Reply, SendBackForm
from receipt_tui.console.keyed import KeyedApp
from receipt_tui.console.pages.triage import Triage
from receipt_tui.console.selection import MOST_MARKS
from receipt_tui.console.signing import require_able_to_sign, sign
from receipt_tui.errors import BadInput, Refused
from receipt_tui.gate.replacements import replacement_for, text_to_edit
from receipt_tui.queue.context import case_of_row
from receipt_tui.queue.rows import Row
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Replacement, obstacles
from receipt_tui.review.cases import Case
from receipt_tui.review.deciding import Recorded
from receipt_tui.review.gist import needs_you
from receipt_tui.review.operators import Signer
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import counted

T = TypeVar("T")
Objection = Callable[[Case], str | None]
Describe = Callable[[Case], Iterable[Paragraph]]


async def approve(triage: Triage) -> None:
    marked, shown = list(triage.selection.marks.values()), triage.selection.shown
    # One mark, on the receipt that is on show, is no reason to deny it the whole form.
    if marked and not (shown and marked == [shown.row]):
        cases, subject = await _chosen(triage, subjects.allowed_text, _needs_its_own_form, essential=True)
        await _ask(triage.console, BulkApprovalForm(cases, subject), cases, deciding.approve)
    else:
        app, case = triage.console, triage.selection.case
        await _approve(app, case, await asyncio.to_thread(_replacement_to_countersign, app.store, case))


async def edit(triage: Triage) -> None:
    await _edit(triage.console, triage.selection.case)


async def _approve(app: KeyedApp, case: Case, replacement: Replacement | None) -> None:
    # What the gate worked out beforehand is about the held call, not about a new one.
    background = subjects.approval_text(case) if replacement else subjects.background_text(case)
    subject = await asyncio.to_thread(Subject.of, subjects.allowed_text(case, replacement), background)
    edit = None if why_not_edit(case) else partial(_edit, app, case, replacement)
    await _ask(app, ApprovalForm(case, subject, replacement, edit), [case], deciding.approve)


async def _edit(app: KeyedApp, case: Case, so_far: Replacement | None = None) -> None:
    from receipt_tui.console.forms.edit_form import EditForm  # Textual's editor is slow to import.

    require_able_to_sign(app)
    subject = Subject.of((), [subjects.title_paragraph(case), *held_text(case)])
    text = so_far.text if so_far else text_to_edit(case)
    await app.ask(
        EditForm(subject, text, partial(replacement_for, app.store, case)), partial(_approve, app, case)
    )


def _replacement_to_countersign(store: Store, case: Case) -> Replacement | None:
    """Two people agree only when they sign the same call."""
    signed = [each.scope.replacement for each in case.history.live(store.clock.now())]
    return replacement_for(store, case, signed[-1]) if signed and signed[-1] else None


async def reject(triage: Triage) -> None:
    cases, subject = await _chosen(triage, subjects.refusal_text)
    await _ask(triage.console, RejectionForm(_heading("Reject", cases), subject), cases, deciding.reject)


async def send_back(triage: Triage) -> None:
    cases, subject = await _chosen(triage, subjects.problem_text, _has_no_problems)
    form = SendBackForm(_heading("Send back", cases), subject)
    await _ask(
        triage.console, form, cases, lambda store, signer, case, _: deciding.send_back(store, signer, case)
    )


async def answer(triage: Triage) -> None:
    case = triage.selection.case
    subject = await asyncio.to_thread(Subject.of, (), subjects.asking_text(case))
    await _ask(triage.console, AnswerForm(case, subject), [case], _answer)


async def dismiss(triage: Triage) -> None:
    await _dismiss(triage.console, *await _chosen(triage, _dismissal_text))


async def dismiss_unverified(triage: Triage) -> None:
    rows = list(islice(triage.selection.unverified(), MOST_MARKS))
    await _dismiss(triage.console, *await _chosen(triage, _dismissal_text, _needs_a_look, rows=rows))


async def _dismiss(app: KeyedApp, cases: Sequence[Case], subject: Subject) -> None:
    effect = "Seen, nothing to approve: it leaves the queue, and no action is allowed"
    await _ask(app, NoteForm(_heading("Dismiss", cases), "Dismiss", subject, effect), cases, deciding.dismiss)


async def revoke(triage: Triage) -> None:
    await revoke_case(triage.console, triage.selection.case)


async def revoke_case(app: KeyedApp, case: Case) -> None:
    heading = [subjects.title_paragraph(case), *subjects.posting_text(case, "revoked")]
    subject = Subject.of((), chain(heading, subjects.approval_text(case)))
    effect = "The gate lets nothing more through on it. What has already run is not undone"
    await _ask(app, NoteForm("Revoke", "Revoke", subject, effect), [case], deciding.revoke)


async def _ask(
    app: KeyedApp, form: Form[T], cases: Sequence[Case], decide: Callable[[Store, Signer, Case, T], Recorded]
) -> None:
    def filled_in(result: T) -> None:
        sign(app, cases, lambda signer, case: decide(app.store, signer, case, result))

    require_able_to_sign(app)
    await app.ask(form, filled_in)


async def _chosen(
    triage: Triage,
    describe: Describe,
    objection: Objection = lambda _: None,
    essential: bool = False,
    rows: Sequence[Row] = (),
) -> tuple[list[Case], Subject]:
    """Those rows, or the marked ones, as far as they are still as they were; or else the receipt on show."""
    selection = triage.selection
    marked, inbox = rows or list(selection.marks.values()), selection.listing.snapshot.rows
    on_show = [] if marked else [selection.case]

    def read() -> tuple[list[Case], Subject]:
        found = [(row, _as_marked(triage.console.store, row, inbox, objection)) for row in marked]
        cases = on_show + [case for _, case in found if isinstance(case, Case)]
        left_out = [(row.title, why) for row, why in found if isinstance(why, str)]
        if not cases:
            reasons, back = "; ".join(map(": ".join, left_out[:3])), triage.console.keymap.key_of("back")
            raise Refused(f"Each one is left out. {reasons}" + f". {back} takes the marks off" * (not rows))
        paragraphs = chain(subjects.left_out_text(left_out), *map(describe, cases))
        return cases, Subject.of(paragraphs) if essential else Subject.of((), paragraphs)

    return await asyncio.to_thread(read)


def _as_marked(store: Store, row: Row, rows: Sequence[Row], objection: Objection) -> Case | str:
    """Returns the case, or the reason why it is left out."""
    try:
        case = case_of_row(store, row, rows)
    except BadInput:
        return "its file has gone"
    if case.digest != row.digest:
        return "it changed after you marked it"
    if case.state != row.state:
        return f"it is {case.state} by now"
    return objection(case) or case


def _needs_its_own_form(case: Case) -> str | None:
    if case.unreadable:
        return "it can't be read"
    if case.assessment.risk == "high":
        return "high risk is approved one at a time"
    if any(action.from_prose for action in case.assessment.held_actions):
        return "its request was read from a sentence, so read it yourself"
    if any(each.scope.replacement for each in case.history.approvals):
        return "a colleague has changed its call"
    return "it has an open question or a failure to take on" if obstacles(case) else None


def _dismissal_text(case: Case) -> Iterable[Paragraph]:
    return subjects.refusal_text(case, "dismissed")


def _needs_a_look(case: Case) -> str | None:
    return "it needs you by now" if needs_you(case) else None


def _has_no_problems(case: Case) -> str | None:
    return None if case.assessment.problems else "it has no problems to send back"


def _answer(store: Store, signer: Signer, case: Case, reply: Reply) -> Recorded:
    return deciding.answer(store, signer, case, reply.answers, reply.note)


def _heading(verb: str, cases: Sequence[Case]) -> str:
    return verb if len(cases) == 1 else f"{verb} {counted(len(cases), 'receipt')}"
