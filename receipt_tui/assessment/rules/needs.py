"""What each tier needs a receipt to say. A dialect is never faulted for a field that it has no place for."""

from collections.abc import Iterator, Sequence

from receipt_tui.assessment.assessment import Problem
from receipt_tui.assessment.rules.codes import problem
from receipt_tui.assessment.rules.held_actions import Actions
from receipt_tui.receipt.receipt import ClaimedApproval, Fact, Receipt
from receipt_tui.receipt.terms import Risk


def undo_problems(receipt: Receipt, actions: Actions, risk: Risk) -> Iterator[Problem]:
    how, line = receipt.rollback and receipt.rollback.how, receipt.lines.get("rollback")
    changes = receipt.changed or receipt.commit or any(a.action_class != "read" for a in actions.performed)
    # In passing, "permanent" may be said of anything. It counts in the rollback, and beside a high-risk act.
    final = [
        fact for fact in receipt.facts_of("irreversible") if risk == "high" or _is_of_rollback(fact, receipt)
    ]
    if final:
        yield problem("no-undo", f"it can't be undone, so is that acceptable? {final[0].text}", final[0].line)
    elif how or receipt.traits.own_checker or "rollback" not in receipt.traits.places:
        return
    elif risk == "high" or (changes and not receipt.commit and (line or receipt.traits.lists_calls)):
        yield problem(
            "no-undo", "no way to undo it is given: how would it be rolled back, and by whom?", line
        )
    elif changes and not receipt.commit and "tier_details" in receipt.traits.places:
        yield problem("no-rollback", "add how to undo the change, or the commit to revert")


def _is_of_rollback(fact: Fact, receipt: Receipt) -> bool:
    return not receipt.traits.free_form or fact.line == receipt.lines.get("rollback")


def location_problems(receipt: Receipt, actions: Actions) -> Iterator[Problem]:
    if "artifact" not in receipt.traits.places or actions.performed:
        return
    has_artifact = receipt.artifacts or receipt.changed or receipt.commit
    has_place = (
        receipt.commit or receipt.branch or receipt.workspace or "workspace" not in receipt.traits.places
    )
    if not (has_artifact and has_place) and not receipt.facts_of("untouched"):
        if not has_artifact:
            yield problem("no-artifact", "add the artifact: the file, link or commit that the work produced")
        if not has_place:
            message = "add where the work lives: a branch, commit or workspace, or that nothing was written"
            yield problem("no-location", message)
    if receipt.pushed is False and not receipt.blockers and not receipt.facts_of("why-unpushed"):
        yield problem("unpushed-unexplained", "say why the commit is not pushed", receipt.lines.get("commit"))


def tier_problems(
    receipt: Receipt,
    actions: Actions,
    risk: Risk,
    approvals: Sequence[ClaimedApproval],
    approved: bool,
) -> Iterator[Problem]:
    """One problem for all that is essential and missing, and one for all that would help."""
    if "tier_details" not in receipt.traits.places:
        return
    essential: dict[str, object] = {}
    helpful: dict[str, object] = {"a summary": receipt.summary or "title" in receipt.lines}
    if risk != "low":
        helpful |= _medium_needs(receipt)
    if risk == "high" and actions.performed:
        essential["a confirmation id"] = any(action.confirmation for action in actions.performed)
        helpful |= _needs_after_acting(receipt, actions, approvals)
    elif risk == "high":
        waits = (
            receipt.blockers or receipt.boundaries or {"blocked", "awaiting-approval"} & set(receipt.progress)
        )
        essential["the intended effect"] = actions.held or actions.told
        essential["the approval state"] = approved or receipt.claimed_approvals or waits
        helpful |= _needs_before_acting(receipt, actions)
    if risk == "high":
        essential["a rollback or mitigation"] = receipt.rollback and receipt.rollback.how
    if receipt.traits.free_form:
        helpful, essential = essential | helpful, {}
    for code, needs in (("high-needs", essential), ("tier-needs", helpful)):
        if missing := [need for need, given in needs.items() if not given]:
            yield problem(code, f"for {risk} risk, add: {', '.join(missing)}")


def _medium_needs(receipt: Receipt) -> dict[str, object]:
    return {
        "a task id": receipt.task_id,
        "the commit or branch": receipt.commit
        or receipt.branch
        or not (receipt.changed or receipt.artifacts),
        "the systems and links touched": receipt.links
        or receipt.changed
        or receipt.artifacts
        or receipt.performed,
        "the next action": receipt.next_actions or "next_actions" in receipt.lines,
        "the release boundary": receipt.boundaries or receipt.unsafe_actions or receipt.scope,
    }


def _needs_before_acting(receipt: Receipt, actions: Actions) -> dict[str, object]:
    has_limits = receipt.scope or any(action.destination or action.amount for action in actions.held)
    return {
        "a log or screenshot": receipt.attachments,
        "the credential's limits": has_limits,
    }


def _needs_after_acting(
    receipt: Receipt, actions: Actions, approvals: Sequence[ClaimedApproval]
) -> dict[str, object]:
    needs: dict[str, object] = {
        "when it was performed": all(action.at for action in actions.performed),
        "what was not done": receipt.not_done or "not_done" in receipt.lines,
    }
    if not approvals:
        return needs  # That is a control failure already.
    approval = approvals[-1]
    spends = any(action.action_class == "spend" for action in actions.performed)
    sends = any(action.destination for action in actions.performed)
    return needs | {
        "the approver": approval.by,
        "their authority": approval.authority,
        "the approval's time": approval.at,
        "its expiry": approval.expires_at,
        "a link to it": approval.link,
        "the approved action": approval.action or receipt.intended,
        "the approved amount": not spends or approval.amount or receipt.scope,
        "the approved destination": not sends or approval.destination or receipt.intended,
    }
