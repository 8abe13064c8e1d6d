"""`policy.toml` as rules. A mistake in it is an error, never a rule that quietly matches nothing."""

import hashlib
import json
import shlex
from dataclasses import dataclass
from typing import Any, Literal

from receipt_tui.errors import BadInput
from receipt_tui.receipt.terms import ACTION_CLASSES, ActionClass, action_class_named

Effect = Literal["allow", "hold", "deny"]
EFFECTS: tuple[Effect, ...] = ("allow", "hold", "deny")
"""Mildest first."""
DEFAULT_VERSION = "default-1"

_SELECTORS = ("tools", "commands", "paths")
_TEXTS = ("name", "reason", "source", "sink", "data_class", "destination_argument", "amount_argument")
_CHOICES = {"effect": EFFECTS, "access": ("read", "write"), "class": ACTION_CLASSES}


@dataclass(frozen=True)
class Rule:
    name: str
    effect: Effect
    action_class: ActionClass | None = None
    reason: str | None = None
    tools: tuple[str, ...] = ()
    commands: tuple[tuple[str, ...], ...] = ()
    paths: tuple[str, ...] = ()
    access: Literal["read", "write"] | None = None
    source: str | None = None
    sink: str | None = None
    data_class: str | None = None
    destination_argument: str | None = None
    amount_argument: str | None = None


@dataclass(frozen=True)
class Policy:
    rules: tuple[Rule, ...] = ()
    version: str = DEFAULT_VERSION


def read_policy(table: dict[str, Any]) -> Policy:
    """The `approval` key says who may approve, which is the gate's business."""
    ours = {key: value for key, value in table.items() if key != "approval"}
    if not ours:
        return Policy()
    if unknown := sorted(ours.keys() - {"version", "rule"}):
        raise BadInput(f"'{unknown[0]}' is not a policy key: use version, [[rule]] or approval")
    entries = ours.get("rule", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise BadInput("write each rule under its own [[rule]], with double brackets")
    rules = tuple(_read_rule(entry, number) for number, entry in enumerate(entries, 1))
    digest = hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()[:8]
    return Policy(rules, f"{ours['version']}+{digest}" if "version" in ours else digest)


def _read_rule(entry: dict[str, Any], number: int) -> Rule:
    try:
        values = {key: _read_value(key, value) for key, value in entry.items()}
        if "effect" not in values:
            raise ValueError('it needs effect = "allow", "hold" or "deny"')
        if values.keys().isdisjoint(_SELECTORS):
            raise ValueError("it needs tools, commands or paths to match")
        if "access" in values and ("commands" in values or "paths" not in values):
            raise ValueError("access goes with paths, and not with commands")
    except ValueError as error:
        raise BadInput(f"rule {number}: {error}") from None
    values.setdefault("name", f"rule {number}")
    return Rule(action_class=values.pop("class", None), **values)


def _read_value(key: str, value: object) -> Any:
    if key in _SELECTORS:
        members: list[Any] = value if isinstance(value, list) else [value]
        if not members or not all(isinstance(member, str) and member.strip() for member in members):
            raise ValueError(f"{key} must be a list of texts, none of them empty")
        return tuple(map(_read_prefix, members)) if key == "commands" else tuple(members)
    if key not in _TEXTS and key not in _CHOICES:
        raise ValueError(
            f"'{key}' is not a key of a rule: use {', '.join((*_SELECTORS, *_CHOICES, *_TEXTS))}"
        )
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key} must be a text")
    if key in _TEXTS:
        return value
    choice = action_class_named(value) if key == "class" else value.strip().lower()
    if choice not in _CHOICES[key]:
        raise ValueError(f"{key} is '{value}', which is not one of {', '.join(_CHOICES[key])}")
    return choice


def _read_prefix(command: str) -> tuple[str, ...]:
    words = tuple(shlex.split(command))
    if any("*" in word or word in ("|", "&&", "||", ";") for word in words):
        raise ValueError(f"'{command}' must be the first whole words of one command, with no * or operator")
    return words
