"""The policy's answer to one call: the strictest answer to any of its steps."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from receipt_tui.policy import defaults
from receipt_tui.policy.command import Command
from receipt_tui.policy.kinds import CLASSES_MILDEST_FIRST
from receipt_tui.policy.places import Surroundings
from receipt_tui.policy.rules import EFFECTS, Effect, Policy, Rule
from receipt_tui.policy.self_protection import threat_to_gate
from receipt_tui.policy.steps import Step, steps_of
from receipt_tui.receipt.terms import RISKS, ActionClass, Risk, risk_of_class

if TYPE_CHECKING:
    from receipt_tui.receipt.calls import Call

_OUTSIDE = "the outside"


class Ruling(NamedTuple):
    effect: Effect
    action_class: ActionClass | None
    risk: Risk
    rule: str
    reason: str
    policy_version: str
    profile: str
    answers: tuple[tuple[Step, Rule], ...] = ()
    """Each step, with the rule that answers for it."""
    source: str | None = None
    sink: str | None = None
    data_class: str | None = None
    destination: str | None = None
    amount: str | None = None

    @property
    def sensitive_read(self) -> str | None:
        if self.data_class is None or self.data_class.lower() == "public":
            return None
        return f"{self.data_class} from {self.source}"

    @property
    def sends_out(self) -> bool:
        return self.sink is not None

    @property
    def checks(self) -> list[Command]:
        """The tests, builds and lints among its commands."""
        commands = (step.command for step, _ in self.answers if step.command)
        return [command for command in commands if command.check and not command.is_elsewhere]


def judge(call: "Call", policy: Policy, surroundings: Surroundings) -> Ruling:
    profile = "strict" if policy.profile == "strict" else call.profile
    steps = steps_of(call, policy, profile, surroundings)
    if threat := threat_to_gate(call, steps, surroundings):
        steps.insert(0, Step("tool", defaults.GUARD._replace(reason=threat), "the gate itself"))
    answers = [_answer(step, call, policy, surroundings) for step in steps]
    deciding = _strictest(answers)
    # An unknown tool doesn't become a read because a file is named to it.
    classes = [each.action_class for each in answers if each.action_class != "read" or deciding.action_class]
    ruling = Ruling(
        effect=deciding.effect,
        action_class=_gravest_class(classes),
        risk=_highest_risk(
            each.risk for each in answers if each.effect != "allow" or deciding.effect == "allow"
        ),
        rule=deciding.name,
        reason=deciding.reason or f"the policy says to {deciding.effect} it",
        policy_version=policy.version,
        profile=profile,
        answers=tuple(zip(steps, answers, strict=True)),
    )
    labelling = []
    if policy.rules:
        from receipt_tui.policy.matching import labels

        labelling = [
            rule
            for rule in policy.rules
            if any(labels(rule, step, call.tool, surroundings) for step in steps)
        ]
    return _with_labels(ruling, [deciding, *labelling, *answers, *(step.default for step in steps)], call)


def after_reading(ruling: Ruling, sensitive_reads: list[str]) -> Ruling:
    """Each call may look harmless, but what was read earlier in the run can leave with this one."""
    reads = [*sensitive_reads, *filter(None, [ruling.sensitive_read])]
    if not (reads and ruling.sends_out) or ruling.effect == "deny":
        return ruling
    listed = "; ".join(list(dict.fromkeys(reads))[:5])
    reason = f"this run reads sensitive data ({listed}), and this call sends to {ruling.sink}"
    flow = defaults.DATA_FLOW._replace(reason=reason)
    # An install of what the project declares, or a health check, has little room for data.
    sending = [step.command for step, _ in ruling.answers if step.sends]
    if (
        sending
        and ruling.sink == _OUTSIDE
        and all(each and (each.sends_little or each.kind.name == "install") for each in sending)
    ):
        flow = flow._replace(risk="medium")
    return ruling._replace(
        effect="hold",
        action_class=_gravest_class([ruling.action_class, flow.action_class]),
        risk=_highest_risk([ruling.risk, flow.risk]),
        rule=flow.name,
        reason=f"{ruling.reason}; {reason}" if ruling.effect == "hold" else reason,
        answers=(*ruling.answers, (Step("tool", flow, "what this run has read"), flow)),
    )


def _answer(step: Step, call: "Call", policy: Policy, surroundings: Surroundings) -> Rule:
    if not policy.rules:
        return step.default
    from receipt_tui.policy.matching import matching_rules

    matching = matching_rules(policy.rules, step, call.tool, surroundings)
    if not matching or (
        step.default.name in defaults.NEEDS_OWN_DECISION and all(rule.effect == "hold" for rule in matching)
    ):
        return step.default
    rule = _strictest(matching)
    # A rule that calls a tool a read, or a source of data, knows better than our guess that it may send.
    if call.command is None and not call.acts_like and (rule.action_class == "read" or rule.data_class):
        step.sends = False
    if rule.action_class:
        return rule._replace(risk=risk_of_class(rule.action_class))
    return rule._replace(action_class=step.default.action_class, risk=step.default.risk)


def _strictest(rules: list[Rule]) -> Rule:
    """Of several with the same effect, the one whose reason tells the operator most."""
    return max(
        rules,
        key=lambda rule: (
            EFFECTS.index(rule.effect),
            rule.name == defaults.GUARD.name,
            rule.name != defaults.READ.name,
            rule.risk == "high",
            rule.name in defaults.NEEDS_OWN_DECISION,
            CLASSES_MILDEST_FIRST.index(rule.action_class or "exec"),
        ),
    )


def _gravest_class(classes: Iterable[ActionClass | None]) -> ActionClass | None:
    return max(filter(None, classes), key=CLASSES_MILDEST_FIRST.index, default=None)


def _highest_risk(risks: Iterable[Risk]) -> Risk:
    return max(risks, key=RISKS.index)


def _with_labels(ruling: Ruling, rules: list[Rule], call: "Call") -> Ruling:
    reading = max(rules, key=lambda rule: (rule.data_class or "public").lower() != "public")
    destination = _argument(call, (rule.destination_argument for rule in rules))
    sink = _first(rule.sink for rule in rules)
    if sink is None and any(
        step.sends or rule.action_class == "external-send" for step, rule in ruling.answers
    ):
        sink = destination or _OUTSIDE
    return ruling._replace(
        source=reading.source or (call.tool if reading.data_class else None),
        data_class=reading.data_class,
        sink=sink,
        destination=destination,
        amount=_argument(call, (rule.amount_argument for rule in rules)),
    )


def _argument(call: "Call", names: Iterable[str | None]) -> str | None:
    name = _first(names)
    value = call.arguments.get(name) if name else None
    return None if value is None else str(value)


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)
