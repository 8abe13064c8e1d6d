"""What is remembered of an agent run: its prompts, calls and results, as notes in this machine's ledger.

The gate and the turn receipts rely on these notes alone. The run log in the inbox is for people.
"""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from receipt_tui.receipt.calls import Call
from receipt_tui.receipt.terms import HIGH_RISK_CLASSES
from receipt_tui.storage.entries import plain_entry
from receipt_tui.storage.inbox import run_logs
from receipt_tui.storage.store import Store
from receipt_tui.text.hashing import digest_of

if TYPE_CHECKING:
    from receipt_tui.gate.gate import Permit
    from receipt_tui.policy.judge import Ruling
    from receipt_tui.storage.local.sqlite_ledger import SqliteLedger

OPEN_TURNS = "turns"
"""A folder in the home. It has a subfolder for each run that is in the middle of a turn."""
_RECENT_CALLS = 10_000
# A host may fill these in or change them, and they don't change what a call does.
_COSMETIC_ARGUMENTS = ("description", "timeout")

Note = dict[str, Any]
"""Its `what` is `prompt`, `call`, `result` or `end`."""


def record(
    store: Store,
    call: Call,
    text: str,
    ruling: "Ruling",
    agent: str | None,
    permit: "Permit | None" = None,
    *,
    token: str | None = None,
    refusal: str | None = None,
) -> None:
    """Notes the call in the ledger and in the run log. A refused call did nothing, so the log leaves it out."""
    run_id = run_id_of(call)
    facts = run_logs.loggable(
        {
            "tool": call.tool,
            "text": text,
            "action_class": ruling.action_class,
            "rule": ruling.rule,
            "policy_version": ruling.policy_version,
            "decision_id": permit.decisions[0].id if permit else None,
            "source": ruling.source,
            "sink": ruling.sink,
            "data_class": ruling.data_class,
        }
    )
    read = ruling.sensitive_read
    if not refusal and read and read not in sensitive_reads(store.notes, call):
        store.notes.note(plain_entry("call", datetime.now(UTC), {"read": read}, _key("sensitive", run_id)))
    details = {
        "host": call.host,
        "project": call.project,
        "effect": ruling.effect,
        "risk": ruling.risk,
        "token": token,
        "fingerprint": fingerprint(call),
        "use_id": permit and permit.use_id,
        "approved_by": permit and [decision.identity for decision in permit.decisions],
        "edits": [edit.path for edit in call.edits],
        "checks": [
            run_logs.loggable({"kind": step.check, "command": step.text(), "folder": step.folder})
            | {"filtered": step.filtered, "masked": step.masked}
            for step in ruling.checks
        ],
    }
    add_note(store.notes, run_id, "call", facts | run_logs.loggable({"refusal": refusal}) | details)
    if not refusal:
        name = agent or call.host or "agent"
        title = f"Tool calls of {name}" + (f" in {call.project}" if call.project else "")
        heading = {"agent": name, "title": title, "workspace": call.project}
        if folder_of(store.home, run_id).exists():
            heading[run_logs.TOLD_IN] = "a receipt for each turn"
        # The log states the tier only where the class alone would give its reader another one.
        tier = ruling.risk if (ruling.risk == "high") != (ruling.action_class in HIGH_RISK_CLASSES) else None
        run_logs.append_call(store.inbox, run_id, heading, {**facts, "risk": tier})


def add_note(ledger: "SqliteLedger", run_id: str, what: str, facts: Mapping[str, object]) -> None:
    """Dated by this machine's clock, since turn receipts compare these times with those of files."""
    stated = {name: value for name, value in facts.items() if value not in (None, [], "")}
    body = {"run_id": run_id, "what": what, **stated}
    ledger.note(plain_entry("call", datetime.now(UTC), body, _key("run", run_id)))


def notes_of(ledger: "SqliteLedger", run_id: str) -> Iterator[Note]:
    """Newest first, read as far as the caller goes."""
    return (json.loads(entry.body) for entry in ledger.newest_keyed(_key("run", run_id)))


def folder_of(home: Path, run_id: str) -> Path:
    return home / OPEN_TURNS / digest_of(run_id)[:32]


def fingerprint(call: Call) -> str:
    cosmetic = _COSMETIC_ARGUMENTS if call.command else ()
    given = {name: value for name, value in call.arguments.items() if name not in cosmetic}
    return digest_of(call.tool, given)[:32]


def sensitive_reads(ledger: "SqliteLedger", call: Call) -> list[str]:
    return [json.loads(entry.body)["read"] for entry in ledger.keyed(_key("sensitive", run_id_of(call)))]


def last_call_at(ledger: "SqliteLedger", host: str, project: str) -> datetime | None:
    """Looks among the latest calls only."""
    for entry in islice(ledger.newest("call"), _RECENT_CALLS):
        facts = json.loads(entry.body)
        if (facts.get("host"), facts.get("project")) == (host, project):
            return datetime.fromisoformat(facts["at"])
    return None


def run_id_of(call: Call) -> str:
    return call.run_id or f"{call.host or 'agent'}-{datetime.now(UTC).date()}"


def _key(topic: str, *parts: object) -> str:
    return f"{topic}:{digest_of(*parts)}"
