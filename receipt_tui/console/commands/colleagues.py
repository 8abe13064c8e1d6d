"""Taking a receipt, and leaving a note on it. Neither decides anything."""

from receipt_tui.console.content.subjects import title_paragraph
from receipt_tui.console.forms.form import Subject
from receipt_tui.console.forms.prompts import Prompt
from receipt_tui.console.forms.refusal import NoteForm
from receipt_tui.console.pages.triage import Triage
from receipt_tui.console.signing import require_able_to_sign, sign_remark
from receipt_tui.review import operators, remarks
from receipt_tui.review.operators import Signer


async def take(triage: Triage) -> None:
    """A second press gives it back."""
    app, case = triage.console, triage.selection.case
    require_able_to_sign(app)
    me, taker = app.signer or operators.current_operator(app.store), case.history.taken_by

    def take_over(note: str) -> None:
        def both(signer: Signer) -> None:
            remarks.take(app.store, signer, case)
            if note.strip():
                remarks.leave_note(app.store, signer, case, note)

        sign_remark(app, both, "You have it")

    if not taker:
        take_over("")
    elif me and taker == me.identity:
        sign_remark(app, lambda signer: remarks.give_back(app.store, signer, case), "Given back")
    else:
        subject = Subject.of((), [title_paragraph(case)])
        await app.ask(NoteForm("Take over", "Take over", subject, f"{taker} has it now"), take_over)


async def note(triage: Triage) -> None:
    app, case = triage.console, triage.selection.case
    require_able_to_sign(app)

    def leave(text: str) -> None:
        sign_remark(app, lambda signer: remarks.leave_note(app.store, signer, case, text), "Noted")

    await app.ask(Prompt("Leave a note", title_paragraph(case), "Note", "", remarks.checked_note), leave)
