"""Who may approve what, for how long, and with whom: the `[[approval]]` rules of `policy.toml`."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from receipt_tui.errors import BadInput
from receipt_tui.receipt.terms import RISKS, Risk, action_class_named
from receipt_tui.text.durations import format_duration, parse_duration
from receipt_tui.trust.decisions import Decision


class ApprovalRule(NamedTuple):
    """Applies where both the tier and the class match; an empty list matches all."""

    risks: tuple[str, ...] = ()
    classes: tuple[str | None, ...] = ()
    roles: tuple[str, ...] = ()
    longest: float | None = None
    people: int = 1


class Requirement(NamedTuple):
    """All the rules that apply to one approval. Each of them must be met."""

    rules: tuple[ApprovalRule, ...]

    @property
    def people(self) -> int:
        return max((rule.people for rule in self.rules), default=1)

    @property
    def longest(self) -> float | None:
        return min((rule.longest for rule in self.rules if rule.longest), default=None)

    def objection_to_signer(self, identity: str, roles: Collection[str], owner: str | None) -> str | None:
        if owner and _names(owner, identity):
            return f"{identity} owns this handoff, so somebody else must approve it"
        for rule in self.rules:
            if rule.roles and not set(rule.roles) & set(roles):
                return (
                    f"policy wants the role {' or '.join(rule.roles)} for this, which {identity} doesn't have"
                )
        return None

    def objection(self, approval: Decision, roles: Collection[str]) -> str | None:
        if not approval.expires_at or not approval.scope:
            return "the approval has no scope or no expiry"
        if self.longest and (approval.expires_at - approval.decided_at).total_seconds() > self.longest:
            return f"policy allows this approval for {format_duration(self.longest)} at most"
        return self.objection_to_signer(approval.identity, roles, approval.owner)


def requirement(rules: Sequence[ApprovalRule], risk: Risk, classes: Collection[str]) -> Requirement:
    return Requirement(
        tuple(
            rule
            for rule in rules
            if (not rule.risks or risk in rule.risks)
            and (not rule.classes or not set(rule.classes).isdisjoint(classes))
        )
    )


def meets_rules_for(
    approval: Decision, rules: Sequence[ApprovalRule], risk: Risk, action_class: str | None
) -> bool:
    """Whether the approval was given under every rule that an action of this risk and class would need."""
    needed = requirement(rules, risk, [action_class] if action_class else [])
    return set(needed.rules) <= set(requirement(rules, approval.risk, approval.classes).rules)


def parse_approval_rules(tables: Any) -> tuple[ApprovalRule, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise BadInput("write each approval rule under [[approval]]")
    return tuple(ApprovalRule(**dict(map(_setting, table.items()))) for table in tables)


def _setting(pair: tuple[str, Any]) -> tuple[str, Any]:
    name, value = pair
    listed = value if isinstance(value, list) else [value]
    words = tuple(listed) if all(isinstance(word, str) for word in listed) else ()
    if name == "risk" and words and set(words) <= set(RISKS):
        return "risks", words
    if name == "class" and words and all(map(action_class_named, words)):
        return "classes", tuple(map(action_class_named, words))
    if name == "roles" and words:
        return "roles", words
    if name == "max_for" and isinstance(value, str):
        return "longest", parse_duration(value)
    if name == "people" and type(value) is int and value > 0:
        return "people", value
    raise BadInput(
        f"[[approval]] can't use {name} = {value!r}; it takes risk, class, roles, max_for and people"
    )


def _names(owner: str, identity: str) -> bool:
    """`Lead`, `@lead` and `Lead <lead@example.com>` name lead@example.com, and `On Call` names on.call@."""
    identity, owner = identity.casefold(), owner.casefold()
    account = identity.partition("@")[0]
    names = {name.strip("@.") for name in re.findall(r"[\w.+@-]+", owner)}
    return not names.isdisjoint({identity, account}) or _letters(owner) == _letters(account)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))
