"""`policy.toml` as rules. A mistake in it is an error, never a rule that quietly matches nothing."""

import json
import shlex
from typing import Any

from receipt_tui.errors import BadInput
from receipt_tui.policy.kinds import KINDS
from receipt_tui.policy.rules import EFFECTS, Policy, Rule
from receipt_tui.receipt.terms import ACTION_CLASSES, PROFILES, action_class_named
from receipt_tui.text.hashing import sha256_of

_SELECTORS = ("tools", "commands", "paths", "does")
_TEXTS = ("name", "reason", "source", "sink", "data_class", "destination_argument", "amount_argument")
_CHOICES = {"effect": EFFECTS, "access": ("read", "write"), "class": ACTION_CLASSES}


def read_policy(table: dict[str, Any]) -> Policy:
    """The `approval` key says who may approve, which is the gate's business."""
    if unknown := sorted(table.keys() - {"version", "profile", "rule", "tool", "approval"}):
        raise BadInput(
            f"'{unknown[0]}' is not a policy key: use version, profile, [[rule]], [[tool]] or approval"
        )
    if (profile := table.get("profile")) not in (None, *PROFILES):
        raise BadInput(f"profile is {profile!r}, which is not one of {', '.join(PROFILES)}")
    rules, tools = _read_all(table, "rule"), _read_all(table, "tool")
    if table.keys() <= {"profile", "approval"}:
        return Policy(profile=profile)
    written = [*table.get("rule", []), *table.get("tool", [])]
    digest = sha256_of(json.dumps(written, sort_keys=True).encode())[:8]
    return Policy(rules, tools, profile, f"{table['version']}+{digest}" if "version" in table else digest)


def _read_all(table: dict[str, Any], key: str) -> tuple[Rule, ...]:
    entries = table.get(key, [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise BadInput(f"write each {key} under its own [[{key}]], with double brackets")
    rules = []
    for number, entry in enumerate(entries, 1):
        try:
            values = (_rule_values if key == "rule" else _tool_values)(entry)
        except ValueError as error:
            raise BadInput(f"{key} {number}: {error}") from None
        values.setdefault("name", f"{key} {number}")
        rules.append(Rule(action_class=values.pop("class", None), **values))
    return tuple(rules)


def _rule_values(entry: dict[str, Any]) -> dict[str, Any]:
    values = {key: _read_value(key, value) for key, value in entry.items()}
    if "effect" not in values:
        raise ValueError('it needs effect = "allow", "hold" or "deny"')
    if values.keys().isdisjoint(_SELECTORS):
        raise ValueError("it needs tools, commands or paths to match, or does")
    if "access" in values and ("commands" in values or "paths" not in values):
        raise ValueError("access goes with paths, and not with commands")
    return values


def _tool_values(entry: dict[str, Any]) -> dict[str, Any]:
    if unknown := sorted(entry.keys() - {"commands", "tools", "does"}):
        raise ValueError(f"'{unknown[0]}' is not a key of a tool: use commands, tools and does")
    values = {key: _read_value(key, value) for key, value in entry.items()}
    if len(values.get("does", ())) != 1 or len(values) < 2:
        raise ValueError("it needs commands or tools, and one word under does")
    return values | {"effect": "hold"}


def _read_value(key: str, value: object) -> Any:
    if key in _SELECTORS:
        members: list[Any] = value if isinstance(value, list) else [value]
        if not members or not all(isinstance(member, str) and member.strip() for member in members):
            raise ValueError(f"{key} must be a list of texts, none of them empty")
        if key == "does":
            return tuple(_chosen(key, member, member.strip().lower(), tuple(KINDS)) for member in members)
        return tuple(map(_read_prefix, members)) if key == "commands" else tuple(members)
    if key not in _TEXTS and key not in _CHOICES:
        raise ValueError(
            f"'{key}' is not a key of a rule: use {', '.join((*_SELECTORS, *_CHOICES, *_TEXTS))}"
        )
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key} must be a text")
    if key in _TEXTS:
        return value
    return _chosen(
        key, value, action_class_named(value) if key == "class" else value.strip().lower(), _CHOICES[key]
    )


def _chosen(key: str, written: str, choice: str | None, choices: tuple[str, ...]) -> str:
    if choice is None or choice not in choices:
        raise ValueError(f"{key} is '{written}', which is not one of {', '.join(choices)}")
    return choice


def _read_prefix(command: str) -> tuple[str, ...]:
    words = tuple(shlex.split(command))
    if not words or any("*" in word or word in ("|", "&&", "||", ";") for word in words):
        raise ValueError(f"'{command}' must be the first whole words of one command, with no * or operator")
    return words
