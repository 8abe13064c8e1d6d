"""What an operator fills in to approve, and what they must face first."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from receipt_tui.assessment.rules.held_actions import actions_of
from receipt_tui.errors import BadInput, Refused
from receipt_tui.reading.phrases.acts import class_of_action
from receipt_tui.receipt.amounts import parse_amount
from receipt_tui.receipt.receipt import Action
from receipt_tui.receipt.terms import RISKS, ActionClass, Risk
from receipt_tui.review.cases import Case, as_judged
from receipt_tui.text.durations import format_duration
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.trust.authority import Requirement, requirement
from receipt_tui.trust.coverage import grant_names
from receipt_tui.trust.decisions import Answer, Scope, StandingGrant

DEFAULT_SECONDS = 3_600
ALWAYS_SECONDS = 3_650 * 86_400
"""Every approval has an expiry, so "always" is ten years, or until it is revoked."""


@dataclass(frozen=True)
class Replacement:
    """An operator's edit of a held call, as policy judges it."""

    text: str
    action_class: ActionClass | None
    risk: Risk
    would_do: tuple[str, ...] = ()
    """The lines of its preview."""
    bound_to: tuple[str, ...] = ()
    """The digests of the files and commits that the preview tells of."""


@dataclass(frozen=True)
class Terms:
    actions: tuple[str, ...] | None = None
    """Ids of held actions; None is all of them."""
    seconds: float | None = None
    """None is an hour, or as long as policy allows if that is less."""
    uses: int | None = 1
    """None is no limit, which only a standing approval may have."""
    destination: str | None = None
    amount: str | None = None
    conditions: str | None = None
    note: str | None = None
    answers: Mapping[int, str] = field(default_factory=dict)
    """By the question's number, from 1."""
    override: str | None = None
    """Why the operator takes on the failed checks and the unanswered questions."""
    standing: StandingGrant | None = None
    replacement: Replacement | None = None


@dataclass(frozen=True)
class Obstacle:
    kind: Literal["question", "failed check", "failed seam"]
    text: str
    number: int | None = None
    """A question's key in `Terms.answers`."""

    def __str__(self) -> str:
        return f"{self.kind} {self.number}: {self.text}" if self.number else f"{self.kind}: {self.text}"


def obstacles(case: Case) -> list[Obstacle]:
    receipt = case.receipt
    return [
        *(Obstacle("question", item.text, number) for number, item in enumerate(receipt.open_questions, 1)),
        *(Obstacle("failed check", check.check) for check in receipt.evidence if check.result == "fail"),
        *(
            Obstacle("failed seam", each.message)
            for each in case.assessment.problems
            if each.code.startswith("seam-")
        ),
    ]


def requirement_for(case: Case, terms: Terms) -> Requirement:
    """What policy asks of this approval: roles, the longest time, and how many people."""
    rules = case.history.rules
    return requirement(rules, risk_for(case, terms), classes_for(case, terms) if rules else [])


def risk_for(case: Case, terms: Terms) -> Risk:
    """An edit of the call can raise the tier, and never lowers it."""
    risks = [case.assessment.risk, *([terms.replacement.risk] if terms.replacement else [])]
    return max(risks, key=RISKS.index)


def classes_for(case: Case, terms: Terms) -> list[ActionClass]:
    """Every class that the approval may allow, so that naming one class doesn't dodge the rules for another."""
    receipt, actions = as_judged(case.receipt, case.history), _chosen_actions(case, terms)
    classes = [action.action_class for action in actions]
    if receipt.call:
        classes += [receipt.call.known_class, *(step.action_class for step in receipt.call.held_steps)]
    elif actions:
        classes += [class_of_action(action.text) for action in actions]
    else:
        # The approval is for the receipt as a whole, which may tell of its action as if it were done.
        _, performed, told = actions_of(receipt)
        classes += [*(action.action_class for action in performed), told.action_class if told else None]
    if terms.replacement:
        classes.append(terms.replacement.action_class)
    return sorted({known for known in classes if known})


def seconds_for(case: Case, terms: Terms) -> float:
    return terms.seconds or min(DEFAULT_SECONDS, requirement_for(case, terms).longest or DEFAULT_SECONDS)


def standing_grant(case: Case, prefix: str | None = None, whole_project: bool = False) -> StandingGrant:
    """For the call's held commands, in this agent run or its project.

    With no `prefix` they must be repeated exactly. An empty one stands for each one's program and subcommand.
    """
    call = case.receipt.call
    if not call or not case.history.held_by_gate:
        raise Refused("a standing approval is only for a call that a gate has held, and none held this one")
    if not call.held_steps:
        raise Refused(
            f"this call needs its own decision: {call.not_standing or 'its command is not recorded in full'}"
        )
    if not (call.project if whole_project else call.run_id):
        raise Refused(f"this call names no {'project' if whole_project else 'agent run'}")
    if prefix and prefix.strip():
        commands = [tuple(prefix.split())]
    else:
        commands = list(
            dict.fromkeys(step.words[: None if prefix is None else step.start] for step in call.held_steps)
        )
    grant = StandingGrant(
        words=commands[0],
        also=tuple(commands[1:]) or None,
        prefix=prefix is not None,
        run_id=None if whole_project else call.run_id,
        project=call.project if whole_project else None,
    )
    if not (kinds := {step.kind for step in call.held_steps if grant_names(grant, call, step)}):
        raise BadInput(f"'{prefix}' is not the first whole words of a held command")
    if mask_secrets(grant.describe()) != grant.describe():
        raise Refused("a standing approval can't name a secret: use a shorter prefix")
    return grant.model_copy(update={"kinds": tuple(sorted(kinds))})


def lasting_grant(case: Case, prefix: str = "") -> StandingGrant:
    """For "always in this project". Give it `ALWAYS_SECONDS`."""
    grant = standing_grant(case, prefix, whole_project=True)
    if case.assessment.risk == "high":
        raise Refused("a high-risk call is approved for a limited time only")
    if longest := requirement_for(case, Terms()).longest:
        raise Refused(f"policy allows this approval for {format_duration(longest)} at most")
    return grant


def scope_for(case: Case, terms: Terms) -> Scope:
    """Exactly what would be allowed. Raises `BadInput` for terms that make no sense."""
    actions = _chosen_actions(case, terms)
    if (terms.uses is None and not terms.standing) or (terms.uses is not None and terms.uses < 1):
        raise BadInput("the number of uses must be 1 or more")
    if terms.replacement and (terms.standing or terms.amount or terms.destination):
        raise BadInput(
            "a changed call is approved exactly as written: it takes no limits, and can't be standing"
        )
    if terms.amount:
        parse_amount(terms.amount)
    kept = {"id", "action_class", "destination", "amount"}
    return Scope(
        actions=[
            Action(text=mask_secrets(action.text), **action.model_dump(include=kept)) for action in actions
        ],
        partial=len(actions) < len(case.assessment.held_actions),
        destination=terms.destination or None,
        amount=terms.amount or None,
        uses=terms.uses,
        conditions=terms.conditions or None,
        standing=terms.standing,
        replacement=terms.replacement.text if terms.replacement else None,
        bound_to=(terms.replacement.bound_to or None) if terms.replacement else None,
    )


def answers_for(case: Case, terms: Terms) -> list[Answer]:
    questions = case.receipt.open_questions
    if unknown := [number for number in terms.answers if not 1 <= number <= len(questions)]:
        raise BadInput(f"{case.reference} has no open question {unknown[0]}: it has {len(questions)}")
    return [
        Answer(question=mask_secrets(questions[number - 1].text), answer=answer.strip())
        for number, answer in sorted(terms.answers.items())
        if answer.strip()
    ]


def unmet(case: Case, terms: Terms) -> list[Obstacle]:
    """What only an override gets past."""
    return [each for each in obstacles(case) if not terms.answers.get(each.number or 0, "").strip()]


def _chosen_actions(case: Case, terms: Terms) -> list[Action]:
    held = case.assessment.held_actions
    if terms.actions is None:
        return list(held)
    ids = [action.id for action in held]
    if unknown := [id for id in terms.actions if id not in ids]:
        raise BadInput(
            f"{case.reference} holds no action '{unknown[0]}': it holds {', '.join(ids) or 'none'}"
        )
    if held and not terms.actions:
        raise BadInput("choose at least one held action")
    return [action for action in held if action.id in terms.actions]
