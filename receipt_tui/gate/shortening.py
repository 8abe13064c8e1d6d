"""Moves the long texts of a held call out of its receipt and into the diff file beside it.

A call's text is repeated in its arguments, its action and each decision on it, and a receipt has a limit.
"""

from receipt_tui.errors import BadInput
from receipt_tui.receipt.receipt import Receipt
from receipt_tui.text.diffs import diff_texts
from receipt_tui.text.json_texts import with_texts
from receipt_tui.workspace.patches import MAX_PATCH_BYTES, part_of

LONGEST_TEXT = 50_000
_KEPT_AT_EACH_END = 2_000


def shortened(receipt: Receipt) -> tuple[Receipt, str]:
    """The receipt, and a patch with all that it no longer holds. Raises `BadInput` when that is too long too."""
    call, [action] = receipt.call, receipt.intended
    if not call:
        return receipt, ""
    long_texts: dict[str, None] = {}

    def short(text: str) -> str:
        if len(text) > LONGEST_TEXT:
            long_texts[text] = None
        return _ends_of(text)

    brief = call._replace(
        command=call.command and short(call.command), arguments=with_texts(call.arguments, short)
    )
    if not long_texts and all(
        len(text) <= LONGEST_TEXT for text in (action.text, *(e.diff for e in call.edits))
    ):
        return receipt, ""
    brief = brief._replace(
        held_steps=(), editable=False, edits=tuple(e._replace(diff=_ends_of(e.diff)) for e in call.edits)
    )
    # An edit's diff says all that its long arguments do.
    parts = [
        part_of(edit.path, edit.diff, "deleted" if edit.deletes else "changed") for edit in call.edits
    ] or [
        part_of(
            "the command" if text == call.command else f"long argument {number}",
            diff_texts("", text),
            "added",
        )
        for number, text in enumerate(long_texts, 1)
    ]
    patch = "".join(parts)
    if (size := len(patch.encode(errors="replace"))) > MAX_PATCH_BYTES:
        raise BadInput(
            f"the request has {size:,} bytes; a human can't be shown more than {MAX_PATCH_BYTES:,}"
        )
    intended = [action.model_copy(update={"text": _ends_of(action.text)})]
    return receipt.model_copy(update={"call": brief, "intended": intended}), patch


def _ends_of(text: str) -> str:
    if len(text) <= LONGEST_TEXT:
        return text
    left_out = len(text) - 2 * _KEPT_AT_EACH_END
    gap = f"@@ {left_out:,} characters are left out here: see the diff (D, or show --diff) @@"
    return f"{text[:_KEPT_AT_EACH_END]}\n{gap}\n{text[-_KEPT_AT_EACH_END:]}"
