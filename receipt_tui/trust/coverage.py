"""Whether signed approvals cover an attempt. This is the gate's whole decision, and it does no I/O.

In order:
1. The latest decision is not a rejection, revocation or dismissal, and none came after the approval.
2. The approval is signed by a current signer, whom policy allows to give it, for the file as it is read now.
3. It has a use left and has not expired.
4. It names the action.
5. The destination and the amount are within its limits. A limit that can't be checked denies.
6. As many different people as policy asks for have given such an approval.
"""

from datetime import datetime

from receipt_tui.errors import Answered, BadInput, Denied, Rejected
from receipt_tui.receipt.amounts import exceeds
from receipt_tui.receipt.calls import Attempt, Call
from receipt_tui.receipt.receipt import Action
from receipt_tui.trust.decisions import Decision, Scope, StandingGrant
from receipt_tui.trust.history import History, Signed


class Undecided(Denied):
    """Nothing covers the attempt yet, so it makes sense to wait."""


def covering(history: History, attempt: Attempt, now: datetime) -> list[Signed]:
    """The approvals whose uses the attempt would spend. Raises `Denied`, with the reason, when there are none."""
    if not history.decisions:
        raise Undecided("no signed approval covers this content")
    if not history.approvals:
        last = history.decisions[-1].decision
        raise (Answered if last.verdict == "answered" else Rejected)(_refusal(last))
    live = history.live(now)
    if not live:
        raise Undecided(_lapse(history, history.approvals[-1], now))

    for_action = [approval for approval in live if _actions(approval.scope, attempt.action) is not None]
    if not for_action:
        asked = f"not action {attempt.action}" if attempt.action else "so name one with --action"
        raise Undecided(f"the approval covers only {live[-1].scope.describe()}, {asked}")

    breaches = [_breach(approval.scope, attempt) for approval in for_action]
    within = [approval for approval, breach in zip(for_action, breaches, strict=True) if not breach]
    if not within:
        raise Denied(breaches[-1])
    if chosen := history.quorum(within):
        return chosen
    raise Undecided(f"policy wants approvals from {history.people_needed(within)} different people")


def grant_covers(grant: StandingGrant, call: Call) -> bool:
    words = call.simple_words[: len(grant.words)] if grant.prefix else call.simple_words
    in_place = (grant.run_id, grant.project) in ((call.run_id, None), (None, call.project))
    return bool(grant.words and (grant.run_id or grant.project)) and words == grant.words and in_place


def _refusal(decision: Decision) -> str:
    remarks = " | ".join(decision.remarks())
    return f"{decision.verdict} by {decision.identity}" + (f": {remarks}" if remarks else "")


def _lapse(history: History, approval: Signed, now: datetime) -> str:
    match history.status(approval, now):
        case "used":
            return "the approval has been used up"
        case "expired":
            return f"the approval expired at {approval.decision.expires_at:%Y-%m-%d %H:%M:%S %Z}"
    return history.objection(approval) or "the approval is void"


def _actions(scope: Scope, action_id: str | None) -> list[Action] | None:
    """The approved actions that the attempt means; None when the approval leaves one of them out."""
    if action_id is None:
        return None if scope.partial else scope.actions
    return [action for action in scope.actions if action.id == action_id] or None


def _breach(scope: Scope, attempt: Attempt) -> str | None:
    """What the operator saw in the held action is a limit too, unless they set another."""
    for action in _actions(scope, attempt.action) or [Action(text="")]:
        # An empty value is a script's unset variable, and must not pass for what was held.
        destination = action.destination if attempt.destination is None else attempt.destination
        amount = action.amount if attempt.amount is None else attempt.amount
        allowed, limit = scope.destination or action.destination, scope.amount or action.amount
        if allowed and destination != allowed:
            return f"the approval is only for the destination {allowed}, " + (
                f"not {destination}" if destination else "and none was given"
            )
        if limit and not amount:
            return f"the approval is for at most {limit}, and no amount was given"
        try:
            if limit and amount and amount != limit and exceeds(amount, limit):
                return f"{amount} is over the approved {limit}"
        except BadInput as error:
            return f"the approved amount can't be checked: {error}"
    return None
