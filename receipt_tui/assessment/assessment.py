"""What the product works out about a receipt, as opposed to what the receipt claims."""

from dataclasses import dataclass
from typing import Literal

from receipt_tui.receipt.receipt import Action, Item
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
    needs_you: bool = True
    """Whether a person must act or know. Otherwise the receipt is only unverified or incomplete."""
    for_agent: bool = False
    """Whether it is advice on writing the receipt, which belongs in a send-back."""


@dataclass(frozen=True)
class Assessment:
    risk: Risk
    risk_reason: str
    held_actions: tuple[Action, ...] = ()
    """Each has an id that is unique within the receipt."""
    problems: tuple[Problem, ...] = ()
    """Worst first."""
    blocked: bool = False
    key: Item | None = None
    """The agent's one statement that most tells what is asked, or why it matters."""
    urgency: int = 0
    """The stated priority: 3 for P0 or SEV1, 2 for P1 or high, 0 for none or normal, -1 for low."""

    @property
    def needs_you(self) -> bool:
        """Something is held, asked, blocked, failed, contradicted or high-risk."""
        return (
            self.blocked
            or self.risk == "high"
            or bool(self.held_actions)
            or any(problem.needs_you for problem in self.problems)
        )

    @property
    def control_failure(self) -> bool:
        return any(problem.severity == "control" for problem in self.problems)

    @property
    def done(self) -> bool:
        return not any(problem.severity in ("control", "error") for problem in self.problems)

    @property
    def needs_human(self) -> bool:
        """Whether it is in the queue at all: it needs you, or is unverified."""
        return (
            self.blocked
            or self.risk == "high"
            or any(problem.severity != "advice" for problem in self.problems)
        )
