"""What the copy of a ledger record says in a receipt."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from receipt_tui.text.visible import one_line
from receipt_tui.trust.decisions import Decision, Outcome

_SHOWN = {
    *("version", "id", "verdict", "identity", "decided_at", "expires_at"),
    *("scope", "note", "answers", "override", "digest"),
}


class Copy(NamedTuple):
    data: dict[str, Any]
    """For JSON and YAML."""
    as_prose: Callable[[], str]
    """For text and Markdown."""


def copy_of_decision(decision: Decision, statement: str, signature: str) -> Copy:
    """The statement and the signature are there so that the copy can be verified away from the ledger."""
    data = {name: value for name, value in json.loads(statement).items() if name in _SHOWN}
    return Copy(
        {**data, "statement": statement, "signature": signature},
        partial(_decision_as_prose, decision, statement, signature),
    )


def copy_of_outcome(outcome: Outcome) -> Copy:
    return Copy(
        {"runtime_evidence": "recorded by the gate", **outcome.model_dump(mode="json", exclude_none=True)},
        partial(_outcome_as_prose, outcome),
    )


def _decision_as_prose(decision: Decision, statement: str, signature: str) -> str:
    fields = [
        ("Receipt", decision.title),
        ("Identity", decision.identity),
        ("Decided", _time(decision.decided_at)),
        ("Expires", decision.expires_at and _time(decision.expires_at)),
        ("Scope", decision.scope and decision.scope.describe()),
        ("Reason" if decision.verdict == "rejected" else "Note", decision.note),
        *(("Answer", f"{each.question} → {each.answer}") for each in decision.answers),
        ("Override", decision.override),
        ("Record", f"{decision.id}, format {decision.version}"),
    ]
    proof = (f"    {line}" for line in [statement, *signature.splitlines()])
    return "\n".join([_section(f"Receipt decision: {decision.verdict}", fields), "", *proof])


def _outcome_as_prose(outcome: Outcome) -> str:
    fields = [
        ("Time", _time(outcome.at)),
        ("Happened", outcome.describe()),
        ("Record", f"{outcome.id}, format {outcome.version}"),
    ]
    return _section("Receipt outcome: runtime evidence, recorded by the gate", fields)


def _section(heading: str, fields: list[tuple[str, Any]]) -> str:
    return "\n".join(
        [f"## {heading}", "", *(f"- {label}: {one_line(value)}" for label, value in fields if value)]
    )


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"
