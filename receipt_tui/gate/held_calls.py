"""Turns a tool call that policy holds into a request for the gate."""

from contextlib import suppress
from pathlib import Path

from receipt_tui.errors import Refused, Unreadable
from receipt_tui.gate.disk import may_quote, surroundings_of
from receipt_tui.gate.redaction import action_text
from receipt_tui.policy.judge import Ruling
from receipt_tui.policy.standing import held_steps
from receipt_tui.receipt.calls import Call, Edit, Request
from receipt_tui.storage.files import read_file
from receipt_tui.storage.store import Store
from receipt_tui.text.diffs import diff_texts
from receipt_tui.text.visible import first_line


def as_held(call: Call, ruling: Ruling) -> Call:
    """The call with what the policy found, for its receipt."""
    call = call._replace(rule=ruling.rule, policy_version=ruling.policy_version, risk=ruling.risk)
    try:
        return call._replace(held_steps=held_steps(ruling))
    except Refused as refusal:
        return call._replace(not_standing=str(refusal))


def request_for(call: Call, ruling: Ruling, agent: str | None = None) -> Request:
    action = action_text(call)
    return Request(
        task=first_line(action),
        action=action,
        action_class=ruling.action_class,
        destination=ruling.destination,
        amount=ruling.amount,
        owner=agent or call.host or None,
        reason=ruling.reason,
        call=call,
    )


def with_current_diffs(store: Store, call: Call) -> Call:
    """A tool that writes a whole file is shown as a diff against what the file holds now."""
    return call._replace(edits=tuple(_against_current_file(store, call, edit) for edit in call.edits))


def _against_current_file(store: Store, call: Call, edit: Edit) -> Edit:
    if edit.content is None:
        return edit
    path = Path(surroundings_of(store, call).locate(edit.path, call.cwd or ".")[1])
    diff = f"@@ replaces the whole file, whose present text is not shown @@\n{edit.diff}"
    if not path.exists():
        diff = edit.diff
    elif may_quote(store, call, edit.path):
        with suppress(Unreadable, UnicodeDecodeError):
            diff = diff_texts(read_file(path, None).data.decode(), edit.content) or diff
    return edit._replace(diff=diff, content=None)
