"""Whether signed approvals cover an attempt. This is the gate's whole decision, and it does no I/O.

In order:
1. The latest decision is not a rejection, revocation or dismissal, and none came after the approval.
2. The approval is signed by a current signer, whom policy allows to give it, for the file as it is read now.
3. It has a use left, has not expired, and is not dated in the future.
4. It names the action.
5. The destination and the amount are within its limits, or else were shown. A limit that can't be checked denies.
6. As many different people as policy asks for have given such an approval.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from receipt_tui.errors import Answered, BadInput, Denied, Rejected
from receipt_tui.policy.kinds import CLASSES_MILDEST_FIRST
from receipt_tui.receipt.amounts import exceeds, money_in
from receipt_tui.receipt.calls import Attempt, Call, HeldStep
from receipt_tui.receipt.receipt import Action
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES, RISKS
from receipt_tui.trust.authority import ApprovalRule, meets_rules_for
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

    breaches = [_breach(approval, attempt) for approval in for_action]
    within = [approval for approval, breach in zip(for_action, breaches, strict=True) if not breach]
    if not within:
        raise Denied(breaches[-1])
    if chosen := history.quorum(within):
        return chosen
    raise Undecided(f"policy wants approvals from {history.people_needed(within)} different people")


def grant_names(grant: StandingGrant, call: Call, step: HeldStep) -> bool:
    """Whether the step is one of the grant's commands, in its run or project."""
    in_place = (grant.run_id, grant.project) in ((call.run_id, None), (None, call.project))
    return bool(in_place and (grant.run_id or grant.project)) and any(
        words and words == (step.words[: len(words)] if grant.prefix else step.words)
        for words in grant.commands()
    )


def stands_for(approval: Decision, call: Call, step: HeldStep, rules: Sequence[ApprovalRule]) -> bool:
    """A standing approval covers nothing riskier than the call that it was given on. One on `git gc` covers no push."""
    grant = approval.scope and approval.scope.standing
    if not grant or not grant_names(grant, call, step) or RISKS.index(step.risk) > RISKS.index(approval.risk):
        return False
    if step.risk == "high" and grant.kinds and step.kind not in grant.kinds:
        return False
    action_class, rank = step.action_class or "exec", CLASSES_MILDEST_FIRST.index
    if action_class in HIGH_RISK_CLASSES:
        is_no_riskier = action_class in approval.classes
    else:
        is_no_riskier = any(rank(action_class) <= rank(given) for given in approval.classes)
    return is_no_riskier and meets_rules_for(approval, rules, step.risk, action_class)


def _refusal(decision: Decision) -> str:
    remarks = " | ".join(decision.remarks())
    return f"{decision.verdict} by {decision.identity}" + (f": {remarks}" if remarks else "")


def _lapse(history: History, approval: Signed, now: datetime) -> str:
    match history.status(approval, now):
        case "used":
            return "the approval has been used up"
        case "expired":
            return f"the approval expired at {approval.decision.expires_at:%Y-%m-%d %H:%M:%S %Z}"
    if approval.is_postdated(now):
        return f"the approval is dated in the future, {approval.decision.decided_at:%Y-%m-%d %H:%M:%S %Z}"
    return history.objection(approval) or "the approval is void"


def _actions(scope: Scope, action_id: str | None) -> list[Action] | None:
    """The approved actions that the attempt means; None when the approval leaves one of them out."""
    if action_id is None:
        return None if scope.partial else scope.actions
    return [action for action in scope.actions if action.id == action_id] or None


def _breach(approval: Signed, attempt: Attempt) -> str | None:
    """What the operator saw in the held action is a limit too, unless they set another."""
    scope = approval.scope
    if scope.replacement and not attempt.editable:
        return f"the approval is only for this, in place of the held call: {scope.replacement}"
    for action in _actions(scope, attempt.action) or [Action(text="")]:
        shown = action.text, approval.decision.title
        # An empty value is a script's unset variable, and must not pass for what was held.
        destination = action.destination if attempt.destination is None else attempt.destination
        amount = action.amount if attempt.amount is None else attempt.amount
        breach = _wrong_destination(destination, scope.destination or action.destination, shown)
        if breach := breach or _wrong_amount(amount, scope.amount or action.amount, shown):
            return breach
    return None


def _wrong_destination(destination: str | None, allowed: str | None, shown: tuple[str, ...]) -> str | None:
    if allowed and destination != allowed:
        asked = f"not {destination}" if destination else "and none was given"
        return f"the approval is only for the destination {allowed}, {asked}"
    if destination and not allowed and not any(_names(text, destination) for text in shown):
        return f"the operator was not shown the destination {destination}: hold it again with --destination"
    return None


def _wrong_amount(amount: str | None, limit: str | None, shown: tuple[str, ...]) -> str | None:
    if not amount:
        return f"the approval is for at most {limit}, and no amount was given" if limit else None
    # Where the words name several sums, nobody can tell which one was approved, so each is a limit.
    limits = [limit] if limit else next(filter(None, map(money_in, shown)), [])
    if not limits and not any(_names(text, amount) for text in shown):
        return f"the operator was not shown the amount {amount}: hold it again with --amount"
    try:
        over = [each for each in limits if amount != each and exceeds(amount, each)]
    except BadInput as error:
        return f"the approved amount can't be checked: {error}"
    return f"{amount} is over the approved {over[0]}" if over else None


def _names(text: str, value: str) -> bool:
    """Whether the text has the whole value: `K-1` is not in `K-10`, nor `example.com` in `a@example.com`."""
    return bool(re.search(rf"(?<![\w@./-])(?<!\d,){re.escape(value)}(?![\w@/-]|[.:]\w|,\d)", text))
