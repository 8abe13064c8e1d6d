"""Deciding on a file and trying the gate, in process."""

import json
import sqlite3
from contextlib import closing

from receipt_tui.errors import Denied
from receipt_tui.gate import gate
from receipt_tui.receipt.calls import Attempt, Request
from receipt_tui.review import deciding
from receipt_tui.review.approval_terms import Terms
from receipt_tui.review.cases import open_case
from receipt_tui.storage.entries import NewEntry, plain_entry
from tests.support.receipts import HELD_TEXT, card

SUFFIXES = (".json", ".yaml", ".md", ".txt")


def write(path, text=HELD_TEXT):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def hold(store, action="refund the charge", action_class="spend", **more):
    return gate.hold(store, Request("FIN-88 Refund", action, action_class, **more)).reference.path


def approve(store, signer, name, **terms):
    return deciding.approve(store, signer, open_case(store, name), Terms(**terms))


def reject(store, signer, name, reason="not now"):
    return deciding.reject(store, signer, open_case(store, name), reason)


def revoke(store, signer, name):
    return deciding.revoke(store, signer, open_case(store, name))


def state(store, name):
    return open_case(store, name).state


def denial(store, name, **attempt):
    """Why the gate is closed; None when it is open."""
    try:
        gate.verify(store, gate.pin(store, name), Attempt(**attempt))
    except Denied as denied:
        return str(denied)
    return None


def spend(store, name, **attempt):
    """The permit for a use that is now spent; None where the gate would wait."""
    with gate.Waiter(store, gate.pin(store, name), 60, Attempt(**attempt)) as waiter:
        return waiter.poll()


def set_policy(store, text):
    store.policy_file.write_text(text)


def log_call(store, run_id):
    store.ledger.note(plain_entry("call", store.clock.now(), {"run_id": run_id}))


def force_entry(store, id, kind, body, **columns):
    """Adds an entry that nothing has judged, as someone who can write the home could."""
    store.ledger.add_if_unchanged(NewEntry(id, kind, body, **columns), {})


def edit_ledger(store, script):
    with closing(sqlite3.connect(store.ledger.path)) as connection:
        connection.executescript(script)


def task_entry(task, note="ready"):
    """One entry of a Markdown log."""
    return (
        f"## {task} handoff\n\nTask: {task}\nStatus: approval-blocked\nSummary: {note}\n"
        f"Before action:\n  - intended side effect: refund the charge of {task}\n\n"
    )


def held_receipt(inbox, number, suffix):
    """A held receipt in that format, unlike that of any other number."""
    data = card(task=f"Drop the unused table carts_{number}")
    text = {
        ".json": json.dumps(data, indent=2) + "\n",
        ".yaml": "".join(f"{key}: {json.dumps(value)}\n" for key, value in data.items()),
        ".md": "# Handoff\n\n" + task_entry(f"OPS-{number}"),
        ".txt": HELD_TEXT.replace("OPS-7", f"OPS-{number}"),
    }[suffix]
    return write(inbox / f"{number}{suffix}", text)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def in_transaction(database):
    connection = database._local.connection
    return bool(connection and connection.in_transaction)
