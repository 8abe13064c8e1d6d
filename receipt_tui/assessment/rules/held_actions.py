"""What a receipt has done, and what it waits to do."""

from typing import NamedTuple

from receipt_tui.assessment.rules.same_action import pair_up
from receipt_tui.receipt.dialect_traits import MERGE
from receipt_tui.receipt.receipt import Action, Fact, Receipt
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES

_DWELLS_ON = 3
"""A file that plans this many high-risk steps is about them."""


class Actions(NamedTuple):
    held: list[Action]
    performed: list[Action]
    told: Fact | None
    """The high-risk act that its sentences tell of, done or about to be."""

    def sending(self, sent: Action) -> "Actions":
        """The call that carries sensitive data out is an external send, however harmless it looks."""
        if sent.action_class in HIGH_RISK_CLASSES:
            return self
        raised = sent.model_copy(update={"action_class": "external-send"})
        held, performed = (
            [raised if each is sent else each for each in part] for part in (self.held, self.performed)
        )
        return Actions(held, performed, self.told)


def actions_of(receipt: Receipt) -> Actions:
    performed, waiting = [], []
    for action in receipt.performed:
        if action.decision_id and receipt.traits.recorded:
            continue  # An operator has seen it, in a receipt of its own.
        if action.standing == "waits" and not receipt.traits.recorded:
            waiting.append(action)
        elif action.standing != "never-ran":
            performed.append(action if action.action_class else _classed(action, receipt))
    plans = _plans_carried_out(receipt, performed)
    for index, place in plans.items():
        # "It is gone" is as destructive as the "drop the table" that it reports on.
        if not performed[index].action_class:
            planned = _classed(receipt.intended[place], receipt).action_class
            performed[index] = performed[index].model_copy(update={"action_class": planned})
    # An open pull request waits to be merged, whatever its body says has been done.
    carried_out = {place for place in plans.values() if receipt.intended[place].tool != MERGE}
    held = [action for place, action in enumerate(receipt.intended) if place not in carried_out] + waiting
    held = [_classed(action, receipt) for action in _with_unsafe(held, receipt)]
    if receipt.publish_blockers and not any(action.action_class == "external-send" for action in held):
        line = receipt.publish_blockers[0].line
        held.append(Action(text=f"publish: {receipt.title}", action_class="external-send", line=line))
    return Actions(held, performed, _told(receipt))


def is_request(receipt: Receipt) -> bool:
    """What a gate writes: it asks for something and reports no work."""
    reports_work = receipt.evidence or receipt.performed or receipt.changed or receipt.artifacts
    return receipt.traits.exact and bool(receipt.call or receipt.intended) and not reports_work


def numbered(held: list[Action]) -> tuple[Action, ...]:
    """Each with an id, and without the reader's notes, which a signed decision doesn't keep."""
    ids = {action.id for action in held}
    keeps_ids = len(ids) == len(held) and "" not in ids
    return tuple(
        Action(**action.model_dump() | {"id": action.id if keeps_ids else str(number)})
        for number, action in enumerate(held, 1)
    )


def _classed(action: Action, receipt: Receipt) -> Action:
    """Words can raise a declared class, but not a tool call's: its text may quote any file."""
    if action.action_class in HIGH_RISK_CLASSES or receipt.call or receipt.traits.recorded:
        return action
    return (
        action.model_copy(update={"action_class": action.implied_class}) if action.implied_class else action
    )


def _plans_carried_out(receipt: Receipt, performed: list[Action]) -> dict[int, int]:
    """For each performed action that was intended, its place among the intended ones."""
    if receipt.traits.exact:
        places = {action.id or action.text: place for place, action in enumerate(receipt.intended)}
        names = [action.id or action.text for action in performed]
        return {index: places[name] for index, name in enumerate(names) if name in places}
    pairs = pair_up(performed, receipt.intended)
    return {index: place for index, place in pairs.items() if performed[index].action_class != "read"}


def _waits(receipt: Receipt) -> bool:
    asked = any(claim.standing == "waits" for claim in receipt.claimed_approvals)
    return asked or bool(receipt.blockers or {"blocked", "awaiting-approval"} & set(receipt.progress))


def _with_unsafe(held: list[Action], receipt: Receipt) -> list[Action]:
    """A next unsafe action waits only when the receipt does. Otherwise it is a boundary."""
    if not _waits(receipt):
        return held
    unsafe = [
        Action(text=item.text, line=item.line, implied_class=item.implied_class)
        for item in receipt.unsafe_actions
    ]
    pairs = pair_up(unsafe, held)
    merged = list(held)
    for index, place in pairs.items():
        # Both wordings stay, so that neither is approved unseen.
        if unsafe[index].text.lower() not in held[place].text.lower():
            merged[place] = held[place].model_copy(
                update={"text": f"{held[place].text} ({unsafe[index].text})"}
            )
    return merged + [action for index, action in enumerate(unsafe) if index not in pairs]


def _told(receipt: Receipt) -> Fact | None:
    """What was done counts wherever it stands. What is planned counts when the work is about it, or waits for it."""
    if receipt.call or receipt.traits.recorded or is_request(receipt):
        return None
    acts, status = receipt.facts_of("act"), receipt.lines.get("status")
    counted = [act for act in acts if act.mood == "done"] or [act for act in acts if act.prominent]
    # The reader has weighed a free-form file's plans with its other signs.
    if not (counted or receipt.traits.free_form) and len({act.line for act in acts}) >= _DWELLS_ON:
        counted = acts
    return max(counted, key=lambda act: (act.prominent, act.line == status), default=None)
