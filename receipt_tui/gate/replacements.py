"""An operator's edit of a held call.

The new call is judged by policy, and bound to the files and commits that it depends on, when the operator
writes it. The gate does both again before it runs.
"""

import json
import re
import shlex
from functools import partial

from receipt_tui.errors import BadInput, Changed, Denied, Refused
from receipt_tui.gate.disk import may_quote
from receipt_tui.gate.held_context import would_do
from receipt_tui.gate.holding import bindings_in
from receipt_tui.gate.permits import Permit, record_outcome
from receipt_tui.gate.redaction import value_hider
from receipt_tui.gate.tool_calls import judge_call, require_not_denied
from receipt_tui.policy.judge import Ruling
from receipt_tui.receipt.calls import Call
from receipt_tui.review.approval_terms import Replacement
from receipt_tui.review.cases import Case
from receipt_tui.review.documents import document_holding
from receipt_tui.review.histories import Histories
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import MASK, mask_secrets
from receipt_tui.text.strict_json import read_json
from receipt_tui.trust.authority import meets_rules_for
from receipt_tui.workspace.previews.call_previews import preview_call
from receipt_tui.workspace.previews.preview import Preview

_LITERAL = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"$`\\])*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\n]|(?:^|\s)[~#]")


def editable_call(case: Case) -> Call:
    """Raises `Refused`, with the reason, when the operator can't change what is held."""
    call = case.receipt.call
    if not call or not case.history.held_by_gate:
        raise Refused("only a call that a gate holds can be changed; reject this one and say what you want")
    if call.edits or call.reads:
        raise Refused("a read or edit of a file can't be changed here; reject it and say what you want")
    if not call.editable:
        raise Refused(f"{call.host} runs this call only as it was asked; reject it and say what you want")
    return call


def text_to_edit(case: Case) -> str:
    """The command or JSON arguments to start from. A second signer starts from what the first one signed."""
    call, approvals = editable_call(case), case.history.approvals
    signed = approvals[-1].scope.replacement if approvals else None
    return signed or mask_secrets(_text_of(call))


def replacement_for(store: Store, case: Case, text: str) -> Replacement | None:
    """None when the text leaves the call as it is."""
    held = editable_call(case)
    call = _with_text(held, text)
    text = _text_of(call)
    if text == mask_secrets(_text_of(held)):
        return None
    if MASK in text or mask_secrets(text) != text:
        raise BadInput("the new call would be signed into the receipt, so it can't hold a secret or a mask")
    ruling = judge_call(store, call)
    if ruling.effect == "deny":
        raise Refused(f"policy denies the new call ({ruling.rule}): {ruling.reason}")
    # The files of an agent on another machine can't be seen from here.
    preview, hide = Preview() if case.sender else _preview_of(store, call), value_hider(call)
    lines = tuple(mask_secrets(hide(line)) for line in would_do(call, preview))
    digests = tuple(binding.digest for binding in preview.bindings)
    return Replacement(text, ruling.action_class, ruling.risk, lines, digests)


def call_in_its_place(store: Store, held: Call, permit: Permit) -> tuple[Call, Ruling]:
    """What to run under a permit with a replacement. The gate's own policy has the last word."""
    assert permit.replacement
    call = _with_text(held, permit.replacement)
    ruling = judge_call(store, call)
    try:
        require_not_denied(ruling)
        _require_rules_met(store, ruling, permit)
        _require_state_shown(store, call, permit)
    except Denied as denial:
        record_outcome(store, permit, error=f"not run: {denial}")
        raise
    return call, ruling


def _require_rules_met(store: Store, ruling: Ruling, permit: Permit) -> None:
    rules = Histories(store).rules
    if not all(meets_rules_for(each, rules, ruling.risk, ruling.action_class) for each in permit.decisions):
        raise Denied(
            "the approval rules for the operator's new call are stricter than those it was signed under"
        )


def _require_state_shown(store: Store, call: Call, permit: Permit) -> None:
    """Each approver must have seen all that the new call depends on, in the receipt or when they wrote it."""
    document = document_holding(store, permit.ticket.reference.path, permit.ticket.digest)
    in_receipt = {binding.digest for binding in bindings_in(document)} if document else set()
    signed = [(each.scope and each.scope.bound_to) or () for each in permit.decisions]
    for binding in _preview_of(store, call).bindings:
        if binding.digest not in in_receipt and not all(binding.digest in digests for digests in signed):
            raise Changed(
                f"the operator wants this in its place: {permit.replacement} — but they have not seen the "
                f"present state of {binding.describe()}, so nothing was run: ask for that as a new call"
            )


def _preview_of(store: Store, call: Call) -> Preview:
    return preview_call(call, partial(may_quote, store, call))


def _text_of(call: Call) -> str:
    return json.dumps(call.arguments, ensure_ascii=False) if call.command is None else call.command


def _with_text(call: Call, text: str) -> Call:
    if not text.strip():
        raise BadInput("the new call is empty")
    if call.command is None:
        arguments = read_json(text)
        if not isinstance(arguments, dict):
            raise BadInput('give the new arguments as a JSON object, as in {"order": 7}')
        return call._replace(arguments=arguments)
    if call.host == "run":
        return call._replace(command=shlex.join(_plain_words(text)), known_class=None, arguments={})
    return call._replace(command=text.strip(), arguments={**call.arguments, "command": text.strip()})


def _plain_words(command: str) -> list[str]:
    """`run` starts no shell, so an operator or a variable would reach the program as a mere word."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise BadInput(f"the new command can't be read: {str(error).lower()}") from None
    if _SHELL_SYNTAX.search(_LITERAL.sub("x", command.strip())):
        raise BadInput("`run` starts no shell: quote that character, or write sh -c '…'")
    return words
