"""The words that go to a board. Each line starts with a label of ours, so that none is a command to a bot."""

from datetime import UTC

from receipt_tui.adapters.boards.board import Act, Post
from receipt_tui.text.brevity import cut_to
from receipt_tui.text.inert import without_references
from receipt_tui.text.visible import one_line
from receipt_tui.trust.decisions import Decision, Scope

_LONGEST_QUOTE = 400
_MOST_ACTIONS = 20
_MEANINGS: dict[Act, str] = {
    "approve": "Approved by {}.",
    "approve in part": "Approved in part by {}. Only what is listed under Scope may be done.",
    "answer": "Answered by {}. This approves no action: ask again before anything that needs approval.",
    "reject": "Rejected by {}. Do not go on with the action that was held.",
}


def decision_post(decision: Decision) -> Post:
    acts: dict[str, Act] = {"approved": "approve", "answered": "answer", "rejected": "reject"}
    scope = decision.scope
    act = "approve in part" if scope and scope.partial else acts[decision.verdict]
    expires = decision.expires_at
    lines = [
        _MEANINGS[act].format(decision.identity),
        f"Decision: {decision.id}",
        expires
        and f"Expires: {expires.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC, and allows nothing after that",
        *(_scope_lines(scope, decision.title) if scope else ()),
        decision.note and f"{'Reason' if act == 'reject' else 'Note'}: {decision.note}",
        *(f"Answer to '{_quote(each.question)}': {each.answer}" for each in decision.answers),
        decision.override and f"Accepted despite open points: {decision.override}",
        "Signed with receipt-tui. Its ledger is the authority, and this is a copy.",
    ]
    return Post(act, decision.id, tuple(one_line(line) for line in lines if line))


def withdrawal_post(approval: Decision, why: Decision | str) -> Post:
    """`why` is the decision that cancelled it, or the cause in words."""
    if isinstance(why, Decision):
        cause = f"{why.verdict} by {why.identity} ({why.id})" + (f": {why.note}" if why.note else "")
    else:
        cause = why
    lines = (f"Approval {approval.id} is withdrawn: {cause}", "Do not act on that approval.")
    return Post("withdraw", approval.id, tuple(map(one_line, lines)), isinstance(why, Decision))


def _scope_lines(scope: Scope, title: str) -> list[str | None]:
    actions = [action.text for action in scope.actions] or [f"what this handoff asks: {title}"]
    left_out = len(actions) - _MOST_ACTIONS
    return [
        *(f"Scope: {_quote(text)}" for text in actions[:_MOST_ACTIONS]),
        f"Scope: {left_out} more actions, which the receipt lists" if left_out > 0 else None,
        scope.destination and f"Only to: {scope.destination}",
        scope.amount and f"At most: {scope.amount}",
        f"Uses: {scope.uses}" if scope.uses and scope.uses > 1 else None,
        scope.conditions and f"Conditions: {scope.conditions}",
    ]


def _quote(text: str) -> str:
    """For the agent's words. The operator's stay whole, as a worker has to act on them."""
    return cut_to(_LONGEST_QUOTE, without_references(text))
