"""The policy's answer to one call: the strictest answer to any of its steps."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from receipt_tui.policy import defaults
from receipt_tui.policy.classes import gravest
from receipt_tui.policy.matching import applies, labels, searches_into
from receipt_tui.policy.places import Surroundings, is_within
from receipt_tui.policy.rules import EFFECTS, Effect, Policy, Rule
from receipt_tui.policy.self_protection import threat_to_gate
from receipt_tui.policy.shell import read_script
from receipt_tui.policy.steps import Step, steps_of
from receipt_tui.receipt.calls import Call
from receipt_tui.receipt.terms import ActionClass


@dataclass(frozen=True)
class Ruling:
    effect: Effect
    action_class: ActionClass | None
    rule: str
    reason: str
    policy_version: str
    simple_words: tuple[str, ...] = ()
    """Empty unless a standing approval may cover the call."""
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


def judge(call: Call, policy: Policy, surroundings: Surroundings) -> Ruling:
    script = None if call.command is None else read_script(call.command, surroundings.user_home)
    steps = steps_of(call, script, surroundings)
    answers = [_answer(step, call, policy, surroundings) for step in steps]
    if threat := threat_to_gate(call, steps, surroundings):
        answers.insert(0, replace(defaults.GUARD, reason=threat))
    deciding = _strictest(answers)
    ruling = Ruling(
        effect=deciding.effect,
        action_class=gravest(answer.action_class for answer in answers if _counts(answer, deciding)),
        rule=deciding.name,
        reason=deciding.reason or f"the policy says to {deciding.effect} it",
        policy_version=policy.version,
    )
    may_stand = ruling.effect == "hold" and defaults.NEEDS_OWN_DECISION.isdisjoint(
        answer.name for answer in answers
    )
    if may_stand and script and script.is_simple and is_within(surroundings.cwd, surroundings.project):
        ruling = replace(ruling, simple_words=tuple(word.text for word in script.commands[0]))
    labelling = [
        rule for rule in policy.rules if any(labels(rule, step, call.tool, surroundings) for step in steps)
    ]
    return _with_labels(
        ruling, [deciding, *labelling, *answers, *(step.default for step in steps)], answers, call
    )


def after_reading(ruling: Ruling, sensitive_reads: list[str]) -> Ruling:
    """Each call may look harmless, but what was read earlier in the run can leave with this one."""
    reads = [*sensitive_reads, *filter(None, [ruling.sensitive_read])]
    if not (reads and ruling.sends_out) or ruling.effect == "deny":
        return ruling
    listed = "; ".join(list(dict.fromkeys(reads))[:5])
    reason = f"this run reads sensitive data ({listed}), and this call sends to {ruling.sink}"
    return replace(
        ruling,
        effect="hold",
        action_class=gravest([ruling.action_class, defaults.DATA_FLOW.action_class]),
        rule=defaults.DATA_FLOW.name,
        reason=f"{ruling.reason}; {reason}" if ruling.rule == defaults.GUARD.name else reason,
        simple_words=(),
    )


def _answer(step: Step, call: Call, policy: Policy, surroundings: Surroundings) -> Rule:
    matching = [rule for rule in policy.rules if applies(rule, step, call.tool, surroundings)]
    matching += [
        replace(rule, effect="hold", reason=f"the search can reach {', '.join(rule.paths)}")
        for rule in policy.rules
        if rule.effect != "allow" and searches_into(rule, step, call.tool, surroundings)
    ]
    if step.default.name in defaults.NEEDS_OWN_DECISION and all(rule.effect == "hold" for rule in matching):
        return step.default
    rule = _strictest(matching or [step.default])
    return replace(rule, action_class=rule.action_class or step.default.action_class)


def _strictest(rules: list[Rule]) -> Rule:
    """Among equals, the first that says more than that something is read."""
    return max(rules, key=lambda rule: (EFFECTS.index(rule.effect), rule.name != defaults.READ.name))


def _counts(answer: Rule, deciding: Rule) -> bool:
    """An unknown tool doesn't become a read because a file is named to it."""
    return answer.action_class != "read" or deciding.action_class is not None


def _with_labels(ruling: Ruling, rules: list[Rule], answers: list[Rule], call: Call) -> Ruling:
    reading = max(rules, key=lambda rule: (rule.data_class or "public").lower() != "public")
    destination = _argument(call, (rule.destination_argument for rule in rules))
    sink = _first(rule.sink for rule in rules)
    if sink is None and any(answer.action_class == "external-send" for answer in answers):
        sink = destination or "the outside"
    return replace(
        ruling,
        source=reading.source or (call.tool if reading.data_class else None),
        data_class=reading.data_class,
        sink=sink,
        destination=destination,
        amount=_argument(call, (rule.amount_argument for rule in rules)),
    )


def _argument(call: Call, names: Iterable[str | None]) -> str | None:
    name = _first(names)
    value = call.arguments.get(name) if name else None
    return None if value is None else str(value)


def _first(values: Iterable[str | None]) -> str | None:
    return next(filter(None, values), None)
