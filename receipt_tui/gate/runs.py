"""What is remembered of an agent run. The gate relies on the ledger alone; the run receipt is for people."""

import hashlib
import json
from datetime import UTC, datetime
from itertools import islice

from receipt_tui.policy.judge import Ruling
from receipt_tui.receipt.calls import Call
from receipt_tui.storage.inbox import run_logs
from receipt_tui.storage.local.sqlite_ledger import new_id
from receipt_tui.storage.store import Store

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
    with store.ledger.transaction():
        store.ledger.log_call(run_id, run_logs.loggable(facts | where))
        if (
            went_through
            and ruling.sensitive_read
            and ruling.sensitive_read not in sensitive_reads(store, call)
        ):
            _note(store, _key("sensitive", run_id), read=ruling.sensitive_read)
    if went_through:
        name = agent or call.host or "agent"
        title = f"Tool calls of {name}" + (f" in {call.project}" if call.project else "")
        run_logs.append_call(
            store.inbox, run_id, {"agent": name, "title": title, "workspace": call.project}, facts
        )


def sensitive_reads(store: Store, call: Call) -> list[str]:
    return [json.loads(entry.body)["read"] for entry in store.ledger.keyed(_key("sensitive", _run_id(call)))]


def last_call_at(store: Store, host: str, project: str) -> datetime | None:
    """Looks among the latest calls only."""
    for entry in islice(store.ledger.newest("call"), _RECENT_CALLS):
        facts = json.loads(entry.body)
        if (facts.get("host"), facts.get("project")) == (host, project):
            return datetime.fromisoformat(facts["at"])
    return None


def note_running(store: Store, call: Call, token: object, use_id: str) -> None:
    _note(store, _key("running", call.run_id, call.tool, token), started=use_id)


def take_running(store: Store, call: Call, token: object) -> str | None:
    """The use that the newest such call spent, if its result is still to come. It is handed out once."""
    key = _key("running", call.run_id, call.tool, token)
    if store.ledger.last_keyed(key, "call") is None:
        return None
    with store.ledger.transaction():
        notes = [json.loads(entry.body) for entry in store.ledger.keyed(key)]
        ended = {note.get("ended") for note in notes}
        started: list[str] = [note["started"] for note in notes if "started" in note]
        if use_id := next((each for each in reversed(started) if each not in ended), None):
            _note(store, key, ended=use_id)
    return use_id


def _run_id(call: Call) -> str:
    return call.run_id or f"{call.host or 'agent'}-{datetime.now(UTC).date()}"


def _key(topic: str, *parts: object) -> str:
    return f"{topic}:{hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()}"


def _note(store: Store, key: str, **facts: object) -> None:
    note = {"version": 1, "id": new_id(), "at": datetime.now(UTC).isoformat(), **facts}
    store.ledger.append(str(note["id"]), "call", json.dumps(note), key=key)
