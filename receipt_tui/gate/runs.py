"""What is remembered of an agent run. The gate relies on the ledger alone; the run receipt is for people."""

import hashlib
import json
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING

from receipt_tui.policy.judge import Ruling
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.entries import Chain, plain_entry
from receipt_tui.storage.inbox import run_logs
from receipt_tui.storage.store import Store

if TYPE_CHECKING:
    from receipt_tui.storage.interfaces import Ledger

_RECENT_CALLS = 10_000


def record(
    store: Store, call: Call, ruling: Ruling, text: str, agent: str | None, decision_id: str | None
) -> None:
    """A denied call is in the ledger only, since it did nothing."""
    run_id = _run_id(call)
    facts = {
        "tool": call.tool,
        "text": text,
        "action_class": ruling.action_class,
        "rule": ruling.rule,
        "policy_version": ruling.policy_version,
        "decision_id": decision_id,
        "source": ruling.source,
        "sink": ruling.sink,
        "data_class": ruling.data_class,
    }
    where = {"host": call.host, "project": call.project, "effect": ruling.effect}
    went_through = ruling.effect != "deny"
    now = store.clock.now()
    if (
        went_through
        and ruling.sensitive_read
        and ruling.sensitive_read not in sensitive_reads(store.ledger, call)
    ):
        store.ledger.note(
            plain_entry("call", now, {"read": ruling.sensitive_read}, _key("sensitive", run_id))
        )
    store.ledger.note(plain_entry("call", now, {"run_id": run_id, **run_logs.loggable(facts | where)}))
    if went_through:
        name = agent or call.host or "agent"
        title = f"Tool calls of {name}" + (f" in {call.project}" if call.project else "")
        run_logs.append_call(
            store.inbox, run_id, {"agent": name, "title": title, "workspace": call.project}, facts
        )


def sensitive_reads(ledger: "Ledger", call: Call) -> list[str]:
    return [json.loads(entry.body)["read"] for entry in ledger.keyed(_key("sensitive", _run_id(call)))]


def last_call_at(ledger: "Ledger", host: str, project: str) -> datetime | None:
    """Looks among the latest calls only."""
    for entry in islice(ledger.newest("call"), _RECENT_CALLS):
        facts = json.loads(entry.body)
        if (facts.get("host"), facts.get("project")) == (host, project):
            return datetime.fromisoformat(facts["at"])
    return None


def note_running(store: Store, call: Call, token: object, use_id: str) -> None:
    key = _key("running", call.run_id, call.tool, token)
    store.ledger.note(plain_entry("call", store.clock.now(), {"started": use_id}, key))


def take_running(store: Store, call: Call, token: object) -> str | None:
    """The use that the newest such call spent, if its result is still to come. It is handed out once."""
    key = _key("running", call.run_id, call.tool, token)
    while True:
        seen = store.ledger.versions(Chain("key", key))
        notes = [json.loads(entry.body) for entry in store.ledger.keyed(key)]
        ended = {note.get("ended") for note in notes}
        running: list[str] = [note["started"] for note in notes if note.get("started") not in (None, *ended)]
        if not running:
            return None
        if store.ledger.add_if_unchanged(
            plain_entry("call", store.clock.now(), {"ended": running[-1]}, key), seen
        ):
            return running[-1]


def _run_id(call: Call) -> str:
    return call.run_id or f"{call.host or 'agent'}-{datetime.now(UTC).date()}"


def _key(topic: str, *parts: object) -> str:
    return f"{topic}:{hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()}"
