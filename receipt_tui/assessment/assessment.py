"""What the product works out about a receipt, as opposed to what the receipt claims."""

from dataclasses import dataclass
from typing import Literal

from receipt_tui.receipt.receipt import Action
from receipt_tui.receipt.terms import Risk

Severity = Literal["control", "error", "review", "advice"]
"""`control` and `error` make a receipt NOT DONE, `review` sends it to a human, `advice` does neither."""


@dataclass(frozen=True)
class Problem:
    code: str
    severity: Severity
    message: str
    line: int | None = None
    listed: bool = True
    """Whether `check` prints it as a `- ` line. For a card, those are the card checker's problems alone."""


@dataclass(frozen=True)
class Assessment:
    risk: Risk
    risk_reason: str
    held_actions: tuple[Action, ...] = ()
    """Each has an id that is unique within the receipt."""
    problems: tuple[Problem, ...] = ()
    """Worst first."""
    blocked: bool = False

    @property
    def control_failure(self) -> bool:
        return any(problem.severity == "control" for problem in self.problems)

    @property
    def done(self) -> bool:
        return not any(problem.severity in ("control", "error") for problem in self.problems)

    @property
    def needs_human(self) -> bool:
        return (
            self.blocked
            or self.risk == "high"
            or any(problem.severity != "advice" for problem in self.problems)
        )
