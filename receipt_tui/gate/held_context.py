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
from receipt_tui.receipt.calls import Call
from receipt_tui.receipt.receipt import Receipt, Rollback, Section
from receipt_tui.storage.store import Store
from receipt_tui.text.brevity import first_few
from receipt_tui.text.secrets import mask_secrets
from receipt_tui.workspace.previews.call_previews import preview_call, preview_words
from receipt_tui.workspace.previews.preview import Preview
from receipt_tui.workspace.repository import Checkout

_MOST_LINES = 80
_MOST_NAMED = 4
# A timeout's message names its receipt by a long path, which says nothing to the operator.
_ON_A_HELD_RECEIPT = r" on \S+-sha-[0-9a-f]{16}\.json\b"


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

    quotable = partial(may_quote, store, call)
    preview = (
        preview_call(call, quotable) if receipt.call else preview_words(action.text, os.getcwd(), quotable)
    )
    way_back = (receipt.rollback and receipt.rollback.how) or " ".join(preview.way_back)
    project, branch = _project_and_branch(call, is_named=bool(receipt.call))
    shown = receipt.model_copy(
        update={
            "title": hide(receipt.title),
            "risk_reason": receipt.risk_reason and hide(receipt.risk_reason),
            "intended": [action.model_copy(update={"text": hide(action.text)})],
            "call": receipt.call and without_values(call, also=mask_secrets),
            "project": project,
            "branch": branch,
            "rollback": Rollback(how=hide(way_back)) if way_back else None,
            "sections": _sections(store, call, preview, hide),
            "bound_to": list(preview.bindings),
        }
    )
    short, left_out = shortened(shown)
    return InContext(short, left_out + hide_values(preview.patch))


def _project_and_branch(call: Call, is_named: bool) -> tuple[str | None, str | None]:
    if not (folder := call.cwd or call.project):
        return None, None
    here = Checkout(folder)
    home = Checkout(call.project) if call.project and call.project != folder else here
    return home.project(is_named), here.branch()


def would_do(call: Call, preview: Preview) -> list[str]:
    """Not masked yet."""
    lines = list(preview.lines[:_MOST_LINES])
    if bound := list(dict.fromkeys(each.describe().replace(f"{call.cwd}/", "") for each in preview.bindings)):
        lines.append(f"An approval lapses if these change: {'; '.join(first_few(_MOST_NAMED, bound))}.")
    return lines


def _sections(store: Store, call: Call, preview: Preview, hide: Callable[[str], str]) -> list[Section]:
    run = run_context(store, call)
    texts = {
        "Task": run.task,
        "What it would do": "\n".join(would_do(call, preview)),
        "Last checks": "\n".join(run.checks),
        "Last calls": re.sub(_ON_A_HELD_RECEIPT, "", "\n".join(run.calls)),
    }
    return [Section(label=label, text=hide(text)) for label, text in texts.items() if text]
