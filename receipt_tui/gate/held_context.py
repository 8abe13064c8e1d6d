"""What an operator needs beside a held call: where it is made, what led to it, what it would do and the way back."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from receipt_tui.gate.disk import may_quote
from receipt_tui.gate.redaction import value_hider, without_values
from receipt_tui.gate.shortening import shortened
from receipt_tui.gate.turns.run_context import run_context
from receipt_tui.receipt.calls import Call, Edit
from receipt_tui.receipt.receipt import Receipt, Rollback, Section
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.workspace.credentials import hides_values
from receipt_tui.workspace.previews.command_previews import preview_command
from receipt_tui.workspace.previews.preview import Preview, joined
from receipt_tui.workspace.previews.removals import preview_removal
from receipt_tui.workspace.repository import branch_of, project_name

_MOST_LINES = 80
_MOST_QUOTED_COMMANDS = 5


class InContext(NamedTuple):
    receipt: Receipt
    patch: str
    """For the diff file beside it."""


def in_context(store: Store, receipt: Receipt) -> InContext:
    """The receipt as it is to be written, with no secret in it."""
    [action] = receipt.intended
    call = receipt.call or Call("shell", command=action.text, cwd=os.getcwd())
    hide_values = value_hider(call)

    def hide(text: str) -> str:
        return mask_secrets(hide_values(text))

    preview = _preview(call, action.text if not receipt.call else None, partial(may_quote, store, call))
    folder, way_back = call.cwd or call.project, hide(" ".join(preview.way_back))
    shown = receipt.model_copy(
        update={
            "title": hide(receipt.title),
            "intended": [action.model_copy(update={"text": hide(action.text)})],
            "call": receipt.call and without_values(call, also=mask_secrets),
            "project": folder and project_name(call.project or folder, is_named=bool(receipt.call)),
            "branch": folder and branch_of(folder),
            "rollback": receipt.rollback or (Rollback(how=way_back) if way_back else None),
            "sections": _sections(store, call, preview, hide),
            "bound_to": list(preview.bindings),
        }
    )
    short, left_out = shortened(shown)
    return InContext(short, left_out + hide_values(preview.patch))


def _preview(call: Call, action: str | None, may_quote: Callable[[str], bool]) -> Preview:
    """An `action` is in the agent's own words, which may be a command or quote some."""
    cwd = os.path.realpath(call.cwd or call.project or ".")
    if action:
        commands = re.findall(r"`([^`\n]+)`", action)[:_MOST_QUOTED_COMMANDS] or [action]
        return joined([preview_command(command, cwd, may_quote) for command in commands])
    if call.command:
        return preview_command(call.command, cwd, may_quote)
    deleted = [edit.path for edit in call.edits if edit.deletes]
    removal = [preview_removal(cwd, deleted)] if deleted else []
    return joined(
        [*removal, Preview(way_back=[_undoing(edit, cwd) for edit in call.edits if not edit.deletes])]
    )


def _undoing(edit: Edit, cwd: str) -> str:
    if not os.path.lexists(os.path.join(cwd, os.path.expanduser(edit.path))):
        return f"Delete {edit.path}, which is new."
    if hides_values(edit.path) or edit.diff.startswith("@@ replaces"):
        return f"Copy {edit.path} before you approve: its present text is not recorded."
    return "Put back the lines that the diff shows as removed."


def _sections(store: Store, call: Call, preview: Preview, hide: Callable[[str], str]) -> list[Section]:
    lines = list(preview.lines[:_MOST_LINES])
    if bound := list(dict.fromkeys(each.describe().replace(f"{call.cwd}/", "") for each in preview.bindings)):
        more = f" and {len(bound) - 3} more files" if len(bound) > 4 else ""
        lines.append(
            f"An approval holds only for {', '.join(bound[: 3 if more else 4])}{more} as they are now."
        )
    run = run_context(store, call)
    texts = {
        "Task": run.task,
        "What it would do": "\n".join(lines),
        "Last checks": "\n".join(run.checks),
        "Last calls": "\n".join(run.calls),
    }
    return [Section(label=label, text=hide(text)) for label, text in texts.items() if text]
