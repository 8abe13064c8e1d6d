"""From a filled-in form to signed decisions, and telling the operator what came of them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from receipt_tui.console.content.lines import clock
from receipt_tui.console.forms.identity import SetUpForm, UnlockForm
from receipt_tui.console.keyed import KeyedApp
from receipt_tui.errors import ReceiptError
from receipt_tui.review import operators
from receipt_tui.review.cases import Case
from receipt_tui.review.deciding import Recorded
from receipt_tui.review.histories import Histories
from receipt_tui.review.operators import Signer
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import counted, first_few
from receipt_tui.trust.states import settled_state

Decide = Callable[[Signer, Case], Recorded]

_MOST_TOLD = 4


def require_able_to_sign(app: KeyedApp) -> None:
    """Refuses before a form is filled in for nothing. An account with no identity is offered one later."""
    if not app.signer and operators.current_operator(app.store):
        operators.require_operator(app.store)


def sign(app: KeyedApp, cases: Sequence[Case], decide: Decide) -> None:
    """Each case gets a decision of its own, and one that fails doesn't stop the others."""

    async def sign_each(signer: Signer) -> None:
        app.decided_here = {case.digest for case in cases}
        outcomes = []
        for number, case in enumerate(cases, 1):
            app.tell(f"Signing {number:,} of {len(cases):,}…" if len(cases) > 1 else "Signing…", "dim")
            outcomes.append(await asyncio.to_thread(_attempt, decide, signer, case))
        _report(app, outcomes, await asyncio.to_thread(_still_short, app.store, outcomes, cases))
        for screen in app.screens:
            screen.after_signing()

    _with_signer(app, sign_each)


def sign_remark(app: KeyedApp, remark: Callable[[Signer], object], done: str) -> None:
    async def sign_it(signer: Signer) -> None:
        await asyncio.to_thread(remark, signer)
        app.tell(f"✓ {done}", "good strong")

    _with_signer(app, sign_it)


def _with_signer(app: KeyedApp, work: Callable[[Signer], Awaitable[None]]) -> None:
    """Unlocks the key if need be, and does the work in the background. Nothing else is signed meanwhile."""

    async def unlock_and_work() -> None:
        try:
            app.signer = app.signer or await _unlock(app)
            if app.signer:
                await work(app.signer)
            else:
                app.tell("Nothing was signed")
        except ReceiptError as error:
            _report(app, [error])
        finally:
            app.signing = False

    app.signing = True
    app.run_worker(unlock_and_work())


async def _unlock(app: KeyedApp) -> Signer | None:
    operator = operators.current_operator(app.store)
    if operator and operator.needs_passphrase:
        return await app.push_screen_wait(UnlockForm(app.store, operator.identity))
    if operator:
        return await asyncio.to_thread(operators.unlock, app.store)
    signer = await app.push_screen_wait(SetUpForm(app.store, operators.suggested_identity()))
    if signer:
        operators.require_operator(app.store)
    return signer


def _attempt(decide: Decide, signer: Signer, case: Case) -> Recorded | ReceiptError:
    try:
        return decide(signer, case)
    except ReceiptError as error:
        return error


def _still_short(store: Store, outcomes: Sequence[Recorded | ReceiptError], cases: Sequence[Case]) -> bool:
    """Whether an approval that was just signed still waits for another person's."""
    histories, now = Histories(store), store.clock.now()
    approved = (
        histories.of(case.digest, at=case.path)
        for outcome, case in zip(outcomes, cases, strict=True)
        if isinstance(outcome, Recorded) and outcome.decision.verdict == "approved"
    )
    return any(each.people_needed(each.approvals) > 1 and not settled_state(each, now) for each in approved)


def _report(app: KeyedApp, outcomes: Sequence[Recorded | ReceiptError], still_short: bool = False) -> None:
    signed = [outcome for outcome in outcomes if isinstance(outcome, Recorded)]
    failures = [str(outcome) for outcome in outcomes if not isinstance(outcome, Recorded)]
    notices = [f"{each.decision.title}: {notice}" for each in signed for notice in each.notices]
    notices += [
        f"{each.decision.title}: the decision stands, but in the ledger only: {each.ledger_only}"
        for each in signed
        if each.ledger_only
    ]
    if failures:
        app.toast("Not signed:", *_first(failures, app), severity="error")
    if notices:
        app.toast(*_first(notices, app), severity="warning")
    if signed:
        app.tell(_confirmation(signed, len(failures), still_short), "good strong")
    else:
        app.tell("Nothing was signed", "bad strong")


def _confirmation(signed: list[Recorded], failed: int, still_short: bool) -> str:
    decision = signed[0].decision
    until = f" until {clock(decision.expires_at)}" if decision.expires_at and len(signed) == 1 else ""
    what = f": {decision.title}" if len(signed) == 1 else f" {counted(len(signed), 'receipt')}"
    done = "Signed, but not yet approved" if still_short else decision.verdict.capitalize() + until
    return f"✓ {done}{what}" + (f"; {failed:,} not signed" if failed else "")


def _first(lines: list[str], app: KeyedApp) -> list[str]:
    return [line.replace(f"{app.store.inbox}/", "") for line in first_few(_MOST_TOLD, lines)]
