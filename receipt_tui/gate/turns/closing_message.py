"""What an agent says at the end of a turn. All of it is a claim, read like any other prose."""

from typing import NamedTuple

from receipt_tui.assessment.assess import assess
from receipt_tui.reading.reader import read_message
from receipt_tui.receipt.receipt import Action, Evidence, Item
from receipt_tui.text.secrets import mask_secrets

_LONGEST = 30_000


class ClosingMessage(NamedTuple):
    text: str = ""
    questions: tuple[Item, ...] = ()
    requests: tuple[Action, ...] = ()
    request_is_high_risk: bool = False
    blockers: tuple[Item, ...] = ()
    high_risk_acts: tuple[str, ...] = ()
    checks: tuple[Evidence, ...] = ()

    @property
    def asks(self) -> bool:
        return bool(self.questions or self.requests or self.blockers)


def read_closing_message(message: str) -> ClosingMessage:
    text = mask_secrets(message.strip()).encode(errors="backslashreplace").decode()
    if not text:
        return ClosingMessage()
    said = read_message(text)
    judged = assess(said, text)
    if len(text) > _LONGEST:
        half = _LONGEST // 2
        text = f"{text[:half]}\n\n… ({len(text) - _LONGEST:,} characters are left out) …\n\n{text[-half:]}"
    requests = [action for action in judged.held_actions if action.from_prose or said.intended]
    is_high = judged.risk == "high"
    return ClosingMessage(
        text=text,
        questions=tuple(Item(text=item.text) for item in said.open_questions),
        requests=tuple(
            Action(id=each.id, text=each.text, action_class=each.action_class, from_prose=True)
            for each in requests
        ),
        request_is_high_risk=is_high and bool(requests),
        blockers=tuple(Item(text=item.text) for item in said.blockers),
        high_risk_acts=(judged.risk_reason,) if is_high and not requests else (),
        checks=tuple(said.evidence),
    )
