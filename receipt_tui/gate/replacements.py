"""An operator's edit of a held call. Policy judges the new call when it is signed, and again before it runs."""

import json
import re
import shlex

from receipt_tui.errors import BadInput, Denied, Refused
from receipt_tui.gate.permits import Permit
from receipt_tui.gate.tool_calls import judge_call, require_not_denied
from receipt_tui.policy.judge import Ruling
from receipt_tui.receipt.calls import Call, Replacement
from receipt_tui.review.cases import Case
from receipt_tui.review.histories import Histories
from receipt_tui.storage.store import Store
from receipt_tui.text.secrets import MASK, mask_secrets
from receipt_tui.text.strict_json import read_json
from receipt_tui.trust.authority import meets_rules_for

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
    return Replacement(text, ruling.action_class, ruling.risk)


def call_in_its_place(store: Store, held: Call, permit: Permit) -> tuple[Call, Ruling]:
    """What to run under a permit with a replacement. The gate's own policy has the last word."""
    assert permit.replacement
    call = _with_text(held, permit.replacement)
    ruling, rules = judge_call(store, call), Histories(store).rules
    require_not_denied(ruling)
    if not all(meets_rules_for(each, rules, ruling.risk, ruling.action_class) for each in permit.decisions):
        raise Denied(
            "the approval rules for the operator's new call are stricter than those it was signed under"
        )
    return call, ruling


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
