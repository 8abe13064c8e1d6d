"""Receipts for tests that are about something other than reading."""

import json

from receipt_tui.storage.files import diff_path
from receipt_tui.storage.inbox.own_files import write_own_file
from receipt_tui.workspace.diff_files import stored_form

HELD_TEXT = """\
Task: OPS-7
Owner: deploy-bot
Status: approval-blocked
Summary: Refund the duplicate charge
Validation:
  - make test: 12 passed
Before action:
  - intended side effect: refund the duplicate charge to the customer
Rollback: raise a correcting invoice
"""


def card(**changes):
    """High risk, and complete but for its approval."""
    return {
        "task": "Drop the unused carts table",
        "claimed_result": "Migration rehearsed on a copy",
        "risk_tier": "human-approval",
        "risk_reason": "deletes production data",
        "evidence": [{"check": "the snapshot restores", "checked_by": "restore job", "result": "pass"}],
        "changed": ["db/0141.sql"],
        "rollback": {"how": "restore the snapshot", "who": "database on-call"},
        "open_items": [],
        "approved_by": "",
        **changes,
    }


def write_card(folder, name="card.json", **changes):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(card(**changes), indent=2) + "\n")
    return path


def write_native(folder, title, day=10, **changes):
    """Medium risk, holding one action. A lower `day` makes it older."""
    receipt = {
        "receipt_tui": 1,
        "id": title,
        "title": title,
        "handed_off_at": f"2024-01-{day:02}T00:00:00Z",
        "intended": [{"id": "1", "text": "rebuild the index", "action_class": "exec"}],
        **changes,
    }
    path = folder / f"{title}.json"
    path.write_text(json.dumps(receipt, indent=2) + "\n")
    return path


def write_diff(receipt_path, patch, inbox):
    """Stores a diff beside a receipt, as the gate does, and returns its SHA-256."""
    data, digest = stored_form(patch)
    write_own_file(diff_path(receipt_path), data, inbox, replace=True)
    return digest
