"""What an agent says at the end of a turn. All of it is a claim, read like any other prose."""

from typing import NamedTuple

from receipt_tui.assessment.assess import assess
from receipt_tui.reading.phrases.clauses import parse
from receipt_tui.reading.reader import read_message
from receipt_tui.receipt.receipt import Action, Evidence, Item
from receipt_tui.text.json_texts import valid_unicode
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
    """Those that it says have failed, or were not run."""
    passes: tuple[str, ...] = ()
    """The lines in which it says that checks pass."""

    @property
    def asks(self) -> bool:
        return bool(self.questions or self.requests or self.blockers)


def read_closing_message(message: str) -> ClosingMessage:
    text = valid_unicode(mask_secrets(message.strip()))
    if not text:
        return ClosingMessage()
    said = read_message(text)
    judged = assess(said, text)
    if len(text) > _LONGEST:
        half = _LONGEST // 2
        text = f"{text[:half]}\n\n… ({len(text) - _LONGEST:,} characters are left out) …\n\n{text[-half:]}"
    requests = [action for action in judged.held_actions if action.from_prose or said.intended]
    acts = [fact.text for fact in said.facts_of("act") if fact.mood == "done"]
    return ClosingMessage(
        text=text,
        questions=tuple(Item(text=item.text) for item in said.open_questions),
        requests=tuple(
            Action(id=each.id, text=each.text, action_class=each.action_class, from_prose=True)
            for each in requests
        ),
        request_is_high_risk=judged.risk == "high" and bool(requests),
        blockers=tuple(Item(text=item.text) for item in said.blockers),
        high_risk_acts=tuple(dict.fromkeys(acts)) if judged.risk == "high" else (),
        checks=tuple(
            Evidence(check=each.check.rstrip("."), result=each.result, detail=each.detail)
            for each in said.evidence
            if each.result in ("fail", "skipped") and not each.preexisting
        ),
        passes=(
            *(f"{each.check} {each.detail or ''}" for each in said.evidence if each.result == "pass"),
            *filter(_says_checks_pass, text.splitlines()),
        ),
    )


def _says_checks_pass(line: str) -> bool:
    """The reader takes only a line of its own for a check, and "…, and all tests pass" is a claim too."""
    clauses = parse(line).clauses
    return any({"check", "pass"} <= clause.senses and "not" not in clause.senses for clause in clauses)
